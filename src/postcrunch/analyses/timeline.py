"""Posts by hour, day, week or month on the clock of a time zone."""

from dataclasses import dataclass
from typing import Annotated, Literal

from postcrunch.analyses.base import (
    BY_MOOD,
    POSTS,
    SENTIMENT,
    Result,
    limit,
    of_posts,
    weighed,
)
from postcrunch.analyses.groups import Counting
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model import fields, sql
from postcrunch.model.roles import roles_of
from postcrunch.options.declaration import Option

Length = Annotated[Literal["hour", "day", "week", "month"], Option("The length of a period.")]
ORDERS = {"time": "start", "posts": "posts desc", **BY_MOOD}


@dataclass(frozen=True, kw_only=True)
class Timeline(Counting):
    """Periods follow the clock of the time zone, and those with no posts have no row.

    Example: postcrunch timeline tweets.jsonl --by hour --tz Australia/Melbourne

    >>> tweets.timeline(by="month").select(["period", "posts"]).to_pylist()[0]
    {'period': '2021-01-01', 'posts': 370}
    """

    positional, roles, in_report = ("by", "sort", "top"), roles_of(harmless="period"), True
    tally = "quarters"
    by: Length = "day"
    sort: Annotated[
        Literal["time", "posts", "happiest", "saddest"], Option("The order.", in_report=False)
    ] = "time"
    top: Annotated[
        int | None,
        Option("How many; 0 for all. Default: all by time, else 10.", "N", in_report=False),
    ] = None

    def relies_on(self) -> list[fields.Field]:
        return [fields.TIME] + [fields.SENTIMENT] * (self.sort in BY_MOOD)

    def needs(self) -> Needs:
        return of_posts("created_at", "sentiment")

    def answer(self, db: Tables) -> Result:
        # Posts are first counted by quarter hours, so that only those are converted.
        counts = db.aggregate(
            "posts",
            f"{sql.QUARTER} as quarter",
            posts=weighed(db, POSTS),
            sentiment=weighed(db, SENTIMENT),
        )
        quarters = db.materialized(f"from {db.gather(f'from {counts}')}")
        undated = db.rows(f"select posts from {quarters} where quarter is null")
        notes = [f"{posts:,} posts have no time, and are left out" for (posts,) in undated]
        top = (0 if self.sort == "time" else 10) if self.top is None else self.top
        period = f"strftime(date_trunc('{self.by}', clock), '%Y-%m-%d')"
        if self.by == "hour":  # the offset tells apart the two hours that share a name
            period = (
                "strftime(clock, '%Y-%m-%dT%H:00:00') || zone_offset(epoch(clock) - epoch(start))"
            )
        query = f"""
            select period, posts, sentiment::double as sentiment from (
                select {period} as period, min(start) as start, sum(posts)::bigint as posts,
                    sum(sentiment) as sentiment
                from (
                    select *, {sql.QUARTER_START} as start,
                        start::timestamp as clock
                    from {quarters} where quarter not null)
                group by all)
            where {ORDERS[self.sort].split()[0]} not null
            order by {ORDERS[self.sort]}, start {limit(top)}"""
        return Result(query, notes)
