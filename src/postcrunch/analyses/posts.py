"""The posts themselves."""

from dataclasses import dataclass
from typing import Annotated, Literal

from postcrunch import model
from postcrunch.analyses.base import Ranking, Result, Top, of_posts
from postcrunch.analyses.choice import Choice
from postcrunch.analyses.paging import EVERY_COLUMN, ORDERS, Paging
from postcrunch.engine.duplicates import COUNTS
from postcrunch.engine.ordering import Ordered
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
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
    raw: Annotated[
        bool,
        Option(
            "The JSON records themselves, one on a line, in input order unless sorted by a count.",
            in_report=False,
            in_api=False,
        ),
    ] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.raw and self.page:
            raise InputError("--raw has no pages: use --top")

    def relies_on(self) -> list[fields.Field]:
        return self.chosen_by() + [SORTED_BY[self.sort]] * (not self.raw or self.sort != "time")

    def why_empty(self) -> str:
        return "no post is in the row that was asked for"

    def needs(self) -> Needs:
        whole = combined(EVERY_COLUMN, of_posts(*model.AUTHOR))
        if not self.raw:
            return whole
        return combined(of_posts(model.RAW, *COUNTS), whole if self.chosen_by() else {})

    def shortlist(self) -> tuple[int, frozenset[str]]:
        is_plain = not (self.raw or self.page or self.chosen_by())
        return self.top * is_plain, frozenset({ORDERS[self.sort].split()[0]})

    def answer(self, db: Tables) -> Result:
        if self.raw:
            order = f"p.{ORDERS[self.sort]}, " * (self.sort != "time") + "p.position"
            return Result(Ordered(f"p.{model.RAW}", self.chosen_posts(db), "p", order, self.top))
        return self.listing(db, self.chosen_posts(db), self.sort, self.top)
