"""The ledger, with how many authors there are and when they posted."""

from dataclasses import dataclass

from postcrunch import model
from postcrunch.analyses import people
from postcrunch.analyses.base import Analysis, Result, of_posts
from postcrunch.analyses.post_counts import count_posts
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model import fields


@dataclass(frozen=True, kw_only=True)
class Summary(Analysis):
    """Read = posts + duplicates + filtered + other + rejected.

    Example: postcrunch summary tweets.jsonl

    >>> tweets.summary().select(["read", "posts", "authors"]).to_pylist()
    [{'read': 1000, 'posts': 1000, 'authors': 600}]
    """

    in_report = True

    @property
    def single(self) -> bool:
        return True

    def relies_on(self) -> list[fields.Field]:
        return [fields.AUTHOR, fields.TIME]

    def needs(self) -> Needs:
        return of_posts(*model.AUTHOR, "created_at")

    def answer(self, db: Tables) -> Result:
        authors = count_posts(db, "posts", people.author_key(db))
        totals = db.gather(f"""
            from (select {people.KNOWN} as authors from {authors}),
                (select min(created_at) as first, max(created_at) as last from posts)""")
        ledger = (f'{count}::bigint as "{name}"' for name, count in db.ledger.counts().items())
        return Result(f"""
            select {", ".join(ledger)}, sum(authors)::bigint as authors,
                min(first) as first, max(last) as last
            from {totals}""")
