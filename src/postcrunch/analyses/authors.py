"""Who posts most, or most happily."""

from dataclasses import dataclass
from typing import Annotated, Literal

from postcrunch.analyses import people
from postcrunch.analyses.base import Ranking, Result, limit, of_posts, size_of
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.post_counts import BY_MOOD, MOOD, MOODS, count_posts
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.roles import roles_of
from postcrunch.options.declaration import Option

ORDERS = {"posts": "posts desc", **BY_MOOD}


@dataclass(frozen=True, kw_only=True)
class Authors(Counting, Ranking):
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
        signed = f"(from posts where {people.HAS_AUTHOR})"
        counts = count_posts(db, signed, people.author_key(db), spelling=people.SPELLING, **MOODS)
        order = ORDERS[self.sort]
        measure = order.split()[0]
        counts = db.materialized(f"from {counts} where {measure} not null")
        # Millions of authors may tie, so it is the measure's values that are sorted and ranked.
        values = db.aggregate(counts, measure, tied="count(*)")
        best = db.broadcast(f"from {values} order by {order} {limit(self.top)}")
        ranks = db.materialized(f"""
            select {measure}, tied, (sum(tied) over (order by {order}) - tied + 1)::bigint as rank
            from {best} {f"qualify rank <= {self.top}" if self.top else ""}""")
        [(count,)] = db.rows(f"select coalesce(sum(tied), 0) from {ranks}")
        ranked = db.broadcast(f"from {counts} join {ranks} using ({measure})")
        query = f"""
            select rank, platform, author_id::varchar as author_id, handle, posts, {MOOD}
            from {people.with_handles(db, ranked, count)} a
            order by rank, {people.by_author(db, "a")}"""
        return Result(query, ranked=size_of(db, counts))
