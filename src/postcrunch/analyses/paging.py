"""Listing posts in order: all of them, or one page."""

from dataclasses import dataclass
from typing import Annotated

from postcrunch import model
from postcrunch.analyses.base import Result, of_posts
from postcrunch.engine.ordering import Ordered
from postcrunch.engine.tables import Tables
from postcrunch.model.identity import FINGERPRINT
from postcrunch.model.kept import KEPT
from postcrunch.options.declaration import Declaration, Option

ORDERS = {"time": "created_at", "likes": "likes desc", "reposts": "reposts desc"}
EVERY_COLUMN = of_posts(*model.SCHEMAS["posts"].names[1:], FINGERPRINT, KEPT)


@dataclass(frozen=True, kw_only=True)
class Paging(Declaration):
    page: Annotated[
        int | None, Option("Only this page of the posts, from 1.", "N", least=1, in_report=False)
    ] = None
    page_size: Annotated[int, Option("Posts on a page.", "N", least=1, in_report=False)] = 50

    def listing(self, db: Tables, source: str, sort: str = "time", top: int = 0) -> Result:
        if db.read_whole:
            source = f"(from {source} where {db.read_whole(_at(db, source, sort, range(top)))})"
        columns, order = db.posts_columns("p"), _order(db, sort)
        if not self.page:
            return Result(Ordered(columns, source, "p", order, top))
        [total] = db.total(f"select count(*) from {source}")
        total = min(total, top or total)
        rows = range((self.page - 1) * self.page_size, min(self.page * self.page_size, total))
        positions = ", ".join(map(str, _at(db, source, sort, rows)))
        on_page = f"(from posts where position in ({positions or 'null'}))"
        note = f"page {self.page:,} of {-(-total // self.page_size):,}: {total:,} posts"
        return Result(Ordered(columns, on_page, "p", order, self.page_size), [note], total=total)


def _order(db: Tables, sort: str) -> str:
    return f"p.{ORDERS[sort]}, {db.by_id('p.id')}, p.platform, p.{FINGERPRINT}"


def _at(db: Tables, source: str, sort: str, rows: range) -> list[int]:
    """The positions of these rows of a listing. Only the keys are read and sorted."""
    if not rows:
        return []
    measure, reaches = ORDERS[sort].split()[0], ">=" if "desc" in ORDERS[sort] else "<="
    keys = f"(select position, platform, id, {FINGERPRINT}, {measure} from {source})"
    # Comparing ids is slow, so it is spared the posts whose measure alone rules them out.
    last = f"select {measure} from {keys} order by {ORDERS[sort]} limit 1 offset {rows[-1]}"
    near, order = (
        f"(from {keys} where ({measure} {reaches} ({last})) is not false)",
        _order(db, sort),
    )
    first = db.first(near, order, rows.stop, "p")
    query = f"select position from ({first}) p order by {order} offset {rows.start}"
    return [at for (at,) in db.once(lambda: db.rows(query))]
