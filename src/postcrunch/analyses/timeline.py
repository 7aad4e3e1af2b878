"""Posts by hour, day, week or month on the clock of a time zone."""

from dataclasses import dataclass

from postcrunch.analyses.base import BY_MOOD, POSTS, SENTIMENT, USUAL, Ranking, limit, of_posts
from postcrunch.engine.options import one_of
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run

PERIODS = "hour", "day", "week", "month"
ORDERS = {"time": "start", "posts": "posts desc", **BY_MOOD}
# Every zone's offset and clock changes fall on a quarter hour, so posts are first counted by those
# and only the quarters are converted.
QUARTER = 900_000_000
AHEAD = 1 << 30  # quarters, to keep times before 1970 above zero, where division rounds down


@dataclass
class Timeline(Ranking):
    name = "timeline"
    top: int = USUAL
    by: str = "day"
    sort: str = "time"

    def __post_init__(self) -> None:
        one_of("period", self.by, *PERIODS)
        one_of("sort", self.sort, *ORDERS)
        if self.top == USUAL:
            self.top = 0 if self.sort == "time" else 10
        super().__post_init__()

    def needs(self) -> Needs:
        return of_posts("created_at", "sentiment")

    def query(self, run: Run) -> str:
        quarter = f"(epoch_us(created_at) + {AHEAD * QUARTER}) // {QUARTER} - {AHEAD} as quarter"
        counts = run.tally("posts", quarter, posts=POSTS, sentiment=SENTIMENT)
        quarters = run.saved(f"from {run.gather(f'from {counts}')}")
        if undated := run.rows(f"select posts from {quarters} where quarter is null"):
            run.notes.append(f"{undated[0][0]:,} posts have no time, and are left out")
        period = f"strftime(date_trunc('{self.by}', clock), '%Y-%m-%d')"
        if self.by == "hour":  # the offset tells apart the two hours that share a name
            period = (
                "strftime(clock, '%Y-%m-%dT%H:00:00') || zone_offset(epoch(clock) - epoch(start))"
            )
        return f"""
            select period, posts, sentiment::double as sentiment from (
                select {period} as period, min(start) as start, sum(posts)::bigint as posts,
                    sum(sentiment) as sentiment
                from (
                    select *, make_timestamptz(quarter * {QUARTER}) as start,
                        start::timestamp as clock
                    from {quarters} where quarter not null)
                group by all)
            where {ORDERS[self.sort].split()[0]} not null
            order by {ORDERS[self.sort]}, start {limit(self.top)}"""
