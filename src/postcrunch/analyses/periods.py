"""Periods on the clock of the run's time zone: the one that a post is in, and all in a span.

A zone's clock is slow to read. So posts are first counted by ticks, which are the minutes or
quarter hours since 1970, and only the ticks are named. Periods are in the order of their ticks.
"""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal, NamedTuple
from zoneinfo import ZoneInfo

from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError, LimitError
from postcrunch.model import sql
from postcrunch.options.declaration import Option
from postcrunch.options.periods import Period, next_month

Lengths = Literal["minute", "5min", "15min", "hour", "day", "week", "month", "year"]
Length = Annotated[Lengths, Option("The length of a period.")]
MOST_PERIODS = 1_000_000
_MINUTE_US, _DAY = 60_000_000, 1440
_MINUTES = {"minute": 1, "5min": 5, "15min": 15, "hour": 60, "day": _DAY, "week": 7 * _DAY}
_MINUTES |= {"month": 30 * _DAY, "year": 365 * _DAY}  # roughly


class Periods(NamedTuple):
    by: str

    @property
    def tick_us(self) -> int:
        return _MINUTE_US if _MINUTES[self.by] < 15 else sql.QUARTER_US

    @property
    def tick(self) -> str:
        """SQL for a post's tick."""
        return sql.tick(self.tick_us)

    def name(self, tick: str = "tick") -> str:
        """SQL for the name of a tick's period. A post's is `name(periods.tick)`."""
        start, minutes = f"make_timestamptz(({tick})::bigint * {self.tick_us})", _MINUTES[self.by]
        clock = f"{start}::timestamp"
        if minutes >= _DAY:
            return f"strftime(date_trunc('{self.by}', {clock}), '%Y-%m-%d')"
        # The offset tells apart two periods that share a name when the clocks go back.
        return f"""strftime(time_bucket(interval {minutes} minute, {clock}), '%Y-%m-%dT%H:%M:00')
            || zone_offset(epoch({clock}) - epoch({start}))"""

    def span(self, db: Tables) -> range:
        """The ticks from the first post that passes the filters to the last, of any group."""
        ends = "select min(created_at) as first, max(created_at) as last from ungrouped"
        times = f"select unnest([first, last]) as created_at from {db.broadcast(ends)}"
        [(first, last)] = db.rows(f"select min({self.tick}), max({self.tick}) from ({times})")
        return range(0) if first is None else range(first, last + 1)

    def between(self, db: Tables, ticks: range) -> str:
        """A table of each `period` that these ticks touch, its `number` from 0, and a `tick` in it.

        Every rank has all its rows.
        """
        minutes = _MINUTES[self.by]
        if (count := len(ticks) * self.tick_us // _MINUTE_US // minutes) > MOST_PERIODS:
            [(first, last)] = db.rows(
                f"select {self.name(str(ticks[0]))}, {self.name(str(ticks[-1]))}"
            )
            raise LimitError(
                f"the posts run from {first} to {last}, which is about {count:,} periods, and the "
                f"most is {MOST_PERIODS:,}: choose a longer --by, or use --since and --until"
            )
        # A clock change may leave a quarter of an hour, but always over half of a day.
        step = (minutes // 2 if minutes >= _DAY else min(minutes, 15)) * _MINUTE_US // self.tick_us
        spaced = f"range({ticks.start}, {ticks.stop}, {step}) || {list(ticks[-1:])}"
        some = f"select unnest({spaced}) as tick"
        return db.materialized(f"""
            select period, row_number() over (order by tick) - 1 as number, tick
            from (select {self.name()} as period, min(tick) as tick from ({some}) group by all)""")

    def tests(self, period: str, zone: str) -> list[str]:
        """SQL tests that the posts of the period with this name pass, and no others."""
        clock, length = ZoneInfo(zone), timedelta(minutes=_MINUTES[self.by])
        try:
            start = datetime.fromisoformat(period)
            start = start.replace(tzinfo=start.tzinfo or clock)
            if self.by == "year":
                return Period(start, start.replace(start.year + 1, 1, 1)).tests()
            if self.by == "month":
                return Period(start, next_month(start)).tests()
            if length.days:
                return Period(start, start + length).tests()  # on the wall clock
            first = start.astimezone(UTC)
            ends = first, first + length - timedelta.resolution
            is_cut = len({end.astimezone(clock).utcoffset() for end in ends}) > 1
        except (ValueError, OverflowError):
            raise InputError(f'"{period}" is no period of the timeline, like 2021-06-21') from None
        named = f"{self.name(self.tick)} = {sql.literal(start.isoformat())}"
        return Period(first, first + length).tests() + [named] * is_cut
