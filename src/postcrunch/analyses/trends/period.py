"""The stretch of time that a report covers, the one before it, and its days."""

import functools
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from postcrunch.counting import coded
from postcrunch.model.sql import QUARTER_US
from postcrunch.native import Int32s, Int64s
from postcrunch.native.arrays import strings
from postcrunch.options.periods import next_month
from postcrunch.options.shared import Options

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
ALWAYS = 1 << 62
UNDATED = -ALWAYS - 1  # the time of a post that has none: it is in no period but all time
TIME = f"coalesce(epoch_us(created_at), {UNDATED})"


def _micros(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1)


class Period(NamedTuple):
    """In microseconds since 1970. The period before runs from `before` to `start`."""

    before: int
    start: int
    end: int
    zone: str

    @classmethod
    def of(cls, options: Options) -> "Period":
        since, until = options.period()
        if not since and not until:
            return cls(UNDATED, UNDATED, ALWAYS, options.tz)
        start, end = _micros(since) if since else -ALWAYS, _micros(until) if until else ALWAYS
        if not (since and until and since < until and since.year > 1900 and until.year < 3000):
            return cls(start, start, end, options.tz)
        named = any(x.month for x in (options, *options.narrowed_by))
        if named and since.day == 1 and until == next_month(since):
            before = (since - timedelta(1)).replace(day=1)
        else:  # on the wall clock, so that a week before is a week whatever the clocks did
            before = since - (until - since)
        return cls(_micros(before), start, end, options.tz)

    def with_before(self) -> str:
        """SQL for being in the period or the one before."""
        ends = zip((">=", "<"), (self.before, self.end), strict=True)
        tests = (f"created_at {x} make_timestamptz({y})" for x, y in ends if abs(y) < ALWAYS)
        return " and ".join(tests) or "true"

    def spelled(self, micros: int) -> str | None:
        try:
            return _local(micros, self.zone).isoformat()
        except OverflowError:  # ALWAYS, or past the calendar's end
            return None

    def days(self, times: Int64s) -> tuple[Int32s, pa.Array]:
        """Each time's local day as a code, and the days' names."""
        quarters = times // QUARTER_US
        first = int(quarters.min(initial=ALWAYS))
        if len(times) and quarters.max() - first < 4 * len(times):  # spares a sort
            distinct, places = np.arange(first, quarters.max() + 1), quarters - first
        else:
            distinct, places = np.unique(quarters, return_inverse=True)
        codes, names = coded([strings(_day(quarter, self.zone) for quarter in distinct.tolist())])
        return codes.take(places), names


def _local(micros: int, zone: str) -> datetime:
    return (EPOCH + timedelta(microseconds=micros)).astimezone(ZoneInfo(zone))


@functools.lru_cache(1 << 16)
def _day(quarter: int, zone: str) -> str:
    micros = quarter * QUARTER_US
    return _local(micros, zone).date().isoformat() if micros > UNDATED else ""
