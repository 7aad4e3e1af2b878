"""The most used tags."""

from dataclasses import dataclass

from postcrunch.analyses.base import Ranking, Result, of_posts
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.post_counts import counted
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.roles import roles_of


@dataclass(frozen=True, kw_only=True)
class Tags(Counting, Ranking):
    """A tag counts once for each post, whatever its case.

    Example: postcrunch tags tweets.jsonl --no-reposts

    >>> tweets.tags(top=1).to_pylist()
    [{'tag': 'hpc', 'posts': 70}]
    """

    roles, in_report, tally = roles_of(text="tag"), True, "tags"
    groups_at_once = True

    def relies_on(self) -> list[fields.Field]:
        return [fields.TAG]

    def needs(self) -> Needs:
        return of_posts("tags")

    def answer(self, db: Tables) -> Result:
        return counted(db, "tags", "tag", self.top)
