"""Who posts most, or most happily."""

from dataclasses import dataclass
from typing import Annotated, Literal

from postcrunch.analyses import people
from postcrunch.analyses.base import (
    BY_MOOD,
    POSTS,
    SENTIMENT,
    Ranking,
    Result,
    of_posts,
    weighed,
)
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.roles import roles_of
from postcrunch.options.declaration import Option

ORDERS = {"posts": "posts desc", **BY_MOOD}


@dataclass(frozen=True, kw_only=True)
class Authors(Ranking):
    """Ties share the best rank, and every rank up to the top is kept.

    Example: postcrunch authors tweets.jsonl --top 20

    >>> tweets.authors(top=1).select(["rank", "handle", "posts"]).to_pylist()
    [{'rank': 1, 'handle': 'example_air', 'posts': 37}]
    """

    positional, formats, in_report = ("top", "sort"), ("course",), True
    roles = roles_of(id="author_id", handle="handle", harmless="platform")
    tally = "authors"
    sort: Annotated[
        Literal["posts", "happiest", "saddest"], Option("What to rank by.", in_report=False)
    ] = "posts"

    def relies_on(self) -> list[fields.Field]:
        return [fields.AUTHOR] + [fields.SENTIMENT] * (self.sort in BY_MOOD)

    def needs(self) -> Needs:
        return combined(people.HANDLES, of_posts("sentiment"))

    def answer(self, db: Tables) -> Result:
        counts = db.aggregate(
            f"(from posts where {people.HAS_AUTHOR})",
            people.AUTHOR_KEY,
            posts=weighed(db, POSTS),
            sentiment=weighed(db, SENTIMENT),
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
        ranked = db.materialized(f"""
            select rank() over (order by {order}) as rank, * from {db.broadcast(leaders)}
            {f"qualify rank <= {self.top}" if self.top else ""}""")
        query = f"""
            select rank, platform, author_id::varchar as author_id, handle, posts,
                sentiment::double as sentiment
            from {people.with_handles(db, ranked)} a
            order by rank, {people.by_author(db, "a")}"""
        return Result(query)
