"""The posts themselves."""

from dataclasses import dataclass
from typing import Annotated, Literal

from postcrunch import model
from postcrunch.analyses.base import Ranking, Result, Top, of_posts
from postcrunch.analyses.choice import Choice
from postcrunch.analyses.paging import EVERY_COLUMN, Paging
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.roles import ROLES
from postcrunch.options.declaration import Option

SORTED_BY = {"time": fields.TIME, "likes": fields.LIKES, "reposts": fields.REPOSTS}


@dataclass(frozen=True, kw_only=True)
class Posts(Choice, Paging, Ranking):
    """All of them, or those behind a count of another analysis.

    Example: postcrunch posts tweets.jsonl --with-tag kelp --out kelp.csv

    >>> tweets.posts(sort="likes", top=1).select(["author_handle", "likes"]).to_pylist()
    [{'author_handle': 'user_15', 'likes': 297}]
    """

    positional, roles = ("sort", "top"), ROLES["posts"]
    top: Top = 0
    sort: Annotated[Literal["time", "likes", "reposts"], Option("The order.", in_report=False)] = (
        "time"
    )

    def relies_on(self) -> list[fields.Field]:
        return [*self.chosen_by(), SORTED_BY[self.sort]]

    def why_empty(self) -> str:
        return "no post is in the row that was asked for"

    def needs(self) -> Needs:
        return combined(EVERY_COLUMN, of_posts(*model.AUTHOR))

    def answer(self, db: Tables) -> Result:
        return self.listing(db, self.chosen_posts(db), self.sort, self.top)
