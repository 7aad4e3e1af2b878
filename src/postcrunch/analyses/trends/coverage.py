"""How much of a period and of the one before the input covers, and whether they compare."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.analyses.trends.period import TIME, Period
from postcrunch.engine.tables import Tables
from postcrunch.native import Bools, Int64s
from postcrunch.native.arrays import strings, to_arrow
from postcrunch.output.readable import amount
from postcrunch.output.trends import WHOLE

UNITS = {"day": 86_400_000_000, "hour": 3_600_000_000, "minute": 60_000_000}
FEWEST_UNITS = 3
NO_PERIOD = "not compared: only --month, or --since with --until, has a period before"
NO_POSTS = "not compared: the subject has no posts in the period"


class Span(NamedTuple):
    """From a period's first post to its last, in whole units."""

    covered: int
    length: int
    unit: str

    @property
    def share(self) -> float:
        return self.covered / self.length

    def __str__(self) -> str:
        return f"{self.covered:,} of the {amount(self.length, self.unit)}"


class Coverage(NamedTuple):
    """Of all the posts that pass the filters. A subject's own may be too few to tell."""

    now: Span | None = None
    before: Span | None = None
    posts: str = ""  # in words

    @classmethod
    def of(cls, db: Tables, period: Period) -> "Coverage":
        if period.before == period.start:
            return cls()
        each = f"""
            select {TIME} < {period.start} as is_before, min({TIME}) as first, max({TIME}) as last
            from posts_of_any_time where {period.with_before()} group by all"""
        query = "select is_before, min(first), max(last) from {} group by all"
        [found] = db.cached(
            ("coverage", period), 1, lambda: [db.table(query.format(db.broadcast(each)))]
        )
        ends = {x: times for x, *times in zip(*found.to_pydict().values(), strict=True)}
        fitting = (x for x, y in UNITS.items() if period.end - period.start >= FEWEST_UNITS * y)
        unit = next(fitting, "minute")
        return cls(
            _span(ends.get(False), period.start, period.end, unit),
            _span(ends.get(True), period.before, period.start, unit),
            "the posts that pass the filters" if db.options.active() else "the input's posts",
        )

    @property
    def _is_fair(self) -> bool:
        """A sliver of a period says what went on that evening, and not what is usual."""
        return bool(self.now and self.before and 2 * self.before.share >= self.now.share)

    def _verdict(self) -> str:
        assert self.now and self.before
        if not self._is_fair:
            return f"not compared: {self.posts} span only {self.before} of the period before"
        spans = {"that period": self.before, "this one": self.now}
        gaps = " and ".join(f"{x} of {name}" for name, x in spans.items() if x.share < WHOLE)
        caveat = f". Counts may mislead, as {self.posts} span only {gaps}"
        return "compared with the period before, by share of posts" + caveat * bool(gaps)

    def compares(self, posts: Int64s, earlier: Int64s) -> Bools:
        """For reports with so many posts in each period."""
        return (posts > 0) & (earlier > 0) & self._is_fair

    def fields(self, posts: Int64s, earlier: Int64s) -> dict[str, pa.Array]:
        verdicts = (
            [f"{NO_POSTS} before", NO_POSTS, self._verdict()] if self.now else [NO_PERIOD] * 3
        )
        known = np.full(len(posts), bool(self.now))
        now, before = (np.full(len(posts), x.share if x else 0.0) for x in (self.now, self.before))
        return {
            "coverage": to_arrow(now, known),
            "coverage_before": to_arrow(before, known),
            "compared": to_arrow(self.compares(posts, earlier)),
            "comparison": strings(verdicts).take(to_arrow((earlier > 0) * (1 + (posts > 0)))),
        }


def _span(ends: list[int] | None, start: int, end: int, unit: str) -> Span:
    """A change of the clocks makes no period a day longer."""
    length = max(round((end - start) / UNITS[unit]), 1)
    if not ends:
        return Span(0, length, unit)
    first, last = ((x - start) * length // (end - start) for x in ends)
    return Span(last - first + 1, length, unit)
