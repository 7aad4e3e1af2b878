"""Where periods lie on an axis of true time, and the round values that label the two axes."""

import itertools
import math
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from postcrunch.options.periods import next_month

MINUTES = {"minute": 1, "5min": 5, "15min": 15, "hour": 60}
MOST_TICKS = 8
_DAY = 1440
_STEP_MINUTES = 1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, _DAY, 2 * _DAY, 7 * _DAY, 14 * _DAY
_STEP_MONTHS = 1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 2400, 6000, 12_000, 24_000


class Span(NamedTuple):
    start: float  # in seconds since 1970
    end: float
    until: str  # its end, as `--until` takes it

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


def _end(start: datetime, by: str) -> datetime:
    if by in MINUTES:
        return start.astimezone(UTC) + timedelta(minutes=MINUTES[by])
    if by in ("day", "week"):
        return start + timedelta(7 if by == "week" else 1)  # on the wall clock
    return next_month(start) if by == "month" else start.replace(start.year + 1)


def span_of(period: str, by: str, zone: ZoneInfo) -> Span:
    """A day on which the clocks change has 23 or 25 hours."""
    start = datetime.fromisoformat(period)
    start = start.replace(tzinfo=start.tzinfo or zone)
    try:
        end = _end(start, by).astimezone(zone)
    except (OverflowError, ValueError):  # the calendar ends first
        return Span(start.timestamp(), start.timestamp() + 86_400, "")
    until = end.isoformat() if by in MINUTES else end.date().isoformat()
    return Span(start.timestamp(), end.timestamp(), until)


def spans_of(periods: Sequence[str], by: str, zone: ZoneInfo) -> dict[str, Span]:
    """In order of time. A period that a change of the clocks cuts short ends at the next."""
    spans = sorted((span_of(x, by, zone), x) for x in periods)
    nexts = [*(span.start for span, _ in spans[1:]), math.inf]
    return {
        x: span._replace(end=min(span.end, y)) for (span, x), y in zip(spans, nexts, strict=False)
    }


def time_ticks(start: float, end: float, by: str, zone: ZoneInfo) -> list[tuple[float, str]]:
    """Round times on the zone's clock. A day, month or year is named under its middle."""
    first, last = (_clock(x, zone) for x in (start, end))
    least = max((end - start) / 60 / MOST_TICKS, MINUTES.get(by, _DAY) * (7 if by == "week" else 1))
    minutes = next((x for x in _STEP_MINUTES if x >= least), None)
    if minutes and by not in ("month", "year"):
        step, midnight = timedelta(minutes=minutes), first.replace(hour=0, minute=0, second=0)
        midnight -= timedelta(first.weekday() * (minutes >= 7 * _DAY))
        moments = (midnight + x * step for x in range((last - midnight) // step + 1))
        labelled = [(x, f"{x:%H:%M}" if x.hour or x.minute else f"{x.day} {x:%b}") for x in moments]
    else:
        months = next(
            x for x in _STEP_MONTHS if x * 31 * _DAY >= least and (x >= 12 or by != "year")
        )
        labelled = [
            (x, f"{x:%b} " * (months < 12) + str(x.year)) for x in _months(first, last, months)
        ]
    spans = {span_of(x.isoformat(), by, zone): label for x, label in labelled}
    is_named = by in ("day", "month", "year")
    ticks = {x.middle if is_named else x.start: label for x, label in spans.items()}
    return [(at, label) for at, label in ticks.items() if start <= at < end]


def _clock(seconds: float, zone: ZoneInfo) -> datetime:
    inside = min(max(seconds, -62_134_000_000), 253_402_000_000)  # of the calendar, in any zone
    return (
        (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=inside))
        .astimezone(zone)
        .replace(tzinfo=None)
    )


def _months(first: datetime, last: datetime, step: int) -> Iterator[datetime]:
    low, high = (12 * x.year + x.month - 1 for x in (first, last))
    return (datetime(x // 12, x % 12 + 1, 1) for x in range(low + -low % step, high + 1, step))


def count_ticks(most: int) -> range:
    """From 0 to a round number that is at least `most`, in up to four steps."""
    steps = (size * 10**power for power in itertools.count() for size in (1, 2, 5))
    step = next(x for x in steps if 4 * x >= most)
    return range(0, max(most, 1) + step, step)
