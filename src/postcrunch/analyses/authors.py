"""Who posts most, or most happily."""

from dataclasses import dataclass

from postcrunch.analyses import people
from postcrunch.analyses.base import BY_MOOD, POSTS, SENTIMENT, Ranking, of_posts
from postcrunch.engine.filters import combined
from postcrunch.engine.options import one_of
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run

ORDERS = {"posts": "posts desc", **BY_MOOD}


@dataclass
class Authors(Ranking):
    name = "authors"
    sort: str = "posts"

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("sort", self.sort, *ORDERS)

    def needs(self) -> Needs:
        return combined(people.HANDLES, of_posts("sentiment"))

    def query(self, run: Run) -> str:
        counts = run.tally(
            f"(from posts where {people.HAS_AUTHOR})",
            people.AUTHOR_KEY,
            posts=POSTS,
            sentiment=SENTIMENT,
            spelling=people.SPELLING,
        )
        order = ORDERS[self.sort]
        measure = order.split()[0]
        leaders = f"from {counts} where {measure} not null"
        if self.top:  # ranking millions would sort them; the last leader's measure is enough
            worst, reaches = ("min", ">=") if order.endswith("desc") else ("max", "<=")
            leaders = f"""
                with counts as materialized ({leaders}) from counts where {measure} {reaches} (
                    select {worst}({measure})
                    from (from counts order by {order} limit {self.top}))"""
        ranked = run.saved(f"""
            select rank() over (order by {order}) as rank, * from {run.share(leaders)}
            {f"qualify rank <= {self.top}" if self.top else ""}""")
        if self.sort in BY_MOOD and not run.rows(f"from {ranked} limit 1"):
            run.notes.append("no post has a sentiment")
        return f"""
            select rank, platform, author_id::varchar as author_id, handle, posts,
                sentiment::double as sentiment
            from {people.with_handles(run, ranked)} a
            order by rank, {people.by_author(run, "a")}"""
