"""The most used languages."""

from dataclasses import dataclass

from postcrunch.analyses.base import Ranking, Result, of_posts
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.post_counts import counted
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.roles import roles_of


@dataclass(frozen=True, kw_only=True)
class Languages(Counting, Ranking):
    """Each language of a post counts.

    Example: postcrunch languages tweets.jsonl

    >>> tweets.languages(top=1).to_pylist()
    [{'lang': 'en', 'posts': 867}]
    """

    roles, in_report = roles_of(harmless="lang"), True
    groups_at_once = True

    def relies_on(self) -> list[fields.Field]:
        return [fields.LANGUAGE]

    def needs(self) -> Needs:
        return of_posts("langs")

    def answer(self, db: Tables) -> Result:
        return counted(db, "langs", "lang", self.top)
