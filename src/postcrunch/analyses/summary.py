"""The ledger, with how many authors there are and when they posted."""

from dataclasses import dataclass

from postcrunch.analyses import people
from postcrunch.analyses.base import Analysis, of_posts
from postcrunch.engine.filters import AUTHOR
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run


@dataclass
class Summary(Analysis):
    name = "summary"
    single = True

    def needs(self) -> Needs:
        return of_posts(*AUTHOR, "created_at")

    def query(self, run: Run) -> str:
        authors = run.tally(
            "posts", people.AUTHOR_KEY, first="min(created_at)", last="max(created_at)"
        )
        totals = run.gather(f"""
            select count(coalesce(author_id::varchar, unnamed)) as authors,
                min(first) as first, max(last) as last
            from {authors}""")
        ledger = (f'{count}::bigint as "{name}"' for name, count in run.ledger.counts().items())
        return f"""
            select {", ".join(ledger)}, sum(authors)::bigint as authors,
                min(first) as first, max(last) as last
            from {totals}"""
