"""Posts in each period, from a minute to a year, on the clock of a time zone."""

from dataclasses import dataclass
from typing import Annotated, Literal

from postcrunch.analyses.base import Result, of_posts, sized
from postcrunch.analyses.groups import Counting, Groups
from postcrunch.analyses.periods import MOST_PERIODS, Length, Periods
from postcrunch.analyses.post_counts import BY_MOOD, MOOD, MOODS, count_posts
from postcrunch.engine.exchange import GROUP
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.errors import LimitError
from postcrunch.model import fields, sql
from postcrunch.model.roles import roles_of
from postcrunch.options.declaration import Option
from postcrunch.output import Look
from postcrunch.output.readable import agreeing

ORDERS = {"time": "start", "posts": "posts desc", **BY_MOOD}
MOST_FILLED_ROWS = 10 * MOST_PERIODS


@dataclass(frozen=True, kw_only=True)
class Timeline(Counting):
    """Periods follow the clock of the time zone. Without --fill, those with no posts have no row.

    Example: postcrunch timeline tweets.jsonl --by hour --tz Australia/Melbourne

    >>> tweets.timeline(by="month").select(["period", "posts"]).to_pylist()[0]
    {'period': '2021-01-01', 'posts': 370}
    """

    positional, roles, in_report = ("by", "sort", "top"), roles_of(harmless="period"), True
    groups_at_once = True
    by: Length = "day"
    sort: Annotated[
        Literal["time", "posts", "happiest", "saddest"], Option("The order.", in_report=False)
    ] = "time"
    top: Annotated[
        int | None,
        Option("How many; 0 for all. Default: all by time, else 10.", "N", in_report=False),
    ] = None
    fill: Annotated[
        bool, Option("Give the empty periods between the first post and the last a row too.")
    ] = False

    @property
    def tally(self) -> str:
        return "quarters" if Periods(self.by).tick_us == sql.QUARTER_US else ""

    def relies_on(self) -> list[fields.Field]:
        return [fields.TIME] + [fields.SENTIMENT] * (self.sort in BY_MOOD)

    @property
    def look(self) -> Look:
        return Look("bars")

    def needs(self) -> Needs:
        return of_posts("created_at", "sentiment")

    def answer(self, db: Tables) -> Result:
        return self._answer(db, None)

    def answer_groups(self, db: Tables, groups: Groups) -> Result:
        return self._answer(db, len(groups.names))

    def _answer(self, db: Tables, groups: int | None) -> Result:
        periods, group = Periods(self.by), db.group_key
        counts = count_posts(db, "posts", f"{periods.tick} as tick", **MOODS)
        ticks = db.materialized(f"from {counts}")
        [undated] = db.total(
            f"select sum(posts) from {ticks} where tick is null"
            if groups is None
            else "select count(*) from ungrouped where created_at is null"
        )
        notes = [agreeing(undated, "post/posts has/have no time, and is/are left out")] * bool(
            undated
        )
        named = f"select *, {periods.name()} as period from {ticks} where tick not null"
        if self.fill:
            named += f" union all by name {_empty_rows(db, periods, groups)}"
        sums = {x: f"sum({x})" for x in ("posts", *MOODS)}
        rows = db.aggregate(f"({named})", "period", start="min(tick)", **sums)
        order = ORDERS[self.sort]
        top = (0 if self.sort == "time" else 10) if self.top is None else self.top
        rows = f"(from {rows} where {order.split()[0]} not null)"
        rows, size = sized(db, rows) if top else (rows, None)
        first = db.first(rows, f"{order}, start", top)
        query = f"select {group} period, posts::bigint as posts, {MOOD} {first}"
        return Result(query, notes, ranked=size)


def _empty_rows(db: Tables, periods: Periods, groups: int | None) -> str:
    """One for each period of each group, on one rank."""
    every = periods.between(db, periods.span(db))
    [(count,)] = db.rows(f"select count(*) from {every}")
    if groups and count * groups > MOST_FILLED_ROWS:
        raise LimitError(
            f"--fill makes up to {MOST_FILLED_ROWS:,} rows, and {groups:,} groups have "
            f"{count:,} periods each: choose a longer --by, or fewer posts with --query"
        )
    each = every if groups is None else f"{every}, range({groups}) g({GROUP})"
    return f"select * exclude (number), 0 as posts from {each} where {db.comm.rank} = 0"
