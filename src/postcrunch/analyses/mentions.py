"""The most mentioned handles."""

from dataclasses import dataclass

from postcrunch.analyses.base import Ranking, Result, of_posts
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.people import MENTIONED
from postcrunch.analyses.post_counts import counted
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.roles import roles_of


@dataclass(frozen=True, kw_only=True)
class Mentions(Counting, Ranking):
    """These are the ones to ask trends about.

    Example: postcrunch mentions tweets.jsonl --top 20

    >>> tweets.mentions(top=1).to_pylist()
    [{'handle': 'example_air', 'posts': 307}]
    """

    roles = roles_of(handle="handle")
    groups_at_once = True

    def relies_on(self) -> list[fields.Field]:
        return [fields.MENTION]

    def needs(self) -> Needs:
        return of_posts("mentions")

    def answer(self, db: Tables) -> Result:
        return counted(db, MENTIONED, "handle", self.top)
