"""Listing posts in order: all of them, or one page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from postcrunch import model
from postcrunch.analyses import originals
from postcrunch.analyses.base import Result, of_posts, size_of
from postcrunch.engine.collector import TASK_BITS
from postcrunch.engine.ordering import Ordered
from postcrunch.engine.tables import Tables
from postcrunch.model.identity import FINGERPRINT
from postcrunch.model.kept import KEPT
from postcrunch.options.declaration import Declaration, Option
from postcrunch.output import Look
from postcrunch.output.notes import Note

MEASURES = {"time": "created_at", "likes": "likes", "reposts": "reposts"}
EVERY_COLUMN = of_posts(*model.SCHEMAS["posts"].names[1:], FINGERPRINT, KEPT)
FEW_POSTS = 20_000  # which are sorted sooner than the first of them are picked out
WIDENING = 64  # how many times as many posts are looked at, while too many of them are copies


@dataclass(frozen=True, kw_only=True)
class Paging(Declaration):
    page: Annotated[
        int | None, Option("Only this page of the posts, from 1.", "N", least=1, in_report=False)
    ] = None
    page_size: Annotated[int, Option("Posts on a page.", "N", least=1, in_report=False)] = 50

    @property
    def look(self) -> Look:
        shown = "group id created_at kind author_handle text likes reposts"
        return Look("posts", shown.split())

    def listing(
        self, db: Tables, source: str, sort: str = "time", top: int = 0, only: Sequence[str] = ()
    ) -> Result:
        """With `only` these columns, if any are named."""
        if self.page:
            return self._page(db, source, sort, top, db.posts_columns("p", only))
        is_whole, size = "true", size_of(db, source) if top else None
        if db.read_whole and sort != "time" and originals.has_reposts(db, source, without_id=True):
            # Their copies are known by their text.
            tasks = f"select distinct position >> {TASK_BITS} << {TASK_BITS} from {source}"
            db.read_whole([at for (at,) in db.rows(f"from {db.broadcast(tasks)}")])
        elif db.read_whole:
            is_whole = db.read_whole(_at(db, ranked(db, source, sort, top), sort, range(top)))
        rows = f"(from {ranked(db, source, sort, top)} where {is_whole})"
        listed = Ordered(db.posts_columns("p", only), rows, "p", _order(db, sort), top)
        return Result(listed, ranked=size)

    def _page(self, db: Tables, source: str, sort: str, top: int, columns: str) -> Result:
        assert self.page
        total = db.count(source)
        total = min(total, top or total)
        rows = range((self.page - 1) * self.page_size, min(self.page * self.page_size, total))
        if sort != "time" or total > FEW_POSTS:
            source = ranked(db, source, sort, rows.stop)
        found = _at(db, source, sort, rows)
        test = _is_among(db.row_key, found)
        on_page = db.numbered(found) if db.resident else f"(from {db.unfiltered} where {test})"
        if sort != "time":
            flags = f"(select position, is_copy from {source} where {test})"
            on_page = f"(from {on_page} join {flags} using (position))"
        note = f"page {self.page:,} of {-(-total // self.page_size):,}: {total:,} posts"
        listed = Ordered(columns, on_page, "p", _order(db, sort), self.page_size)
        return Result(listed, [Note(line=note)], total=total)


def _is_among(column: str, values: list[int]) -> str:
    """The range rules out most posts sooner than the list would."""
    if not values:
        return "false"
    listed = ", ".join(map(str, values))
    return f"{column} between {min(values)} and {max(values)} and {column} in ({listed})"


def leading_order(sort: str) -> str:
    """Of `ranked` posts that are called `p`."""
    return "p.created_at" if sort == "time" else f"p.is_copy, p.{MEASURES[sort]} desc"


def _order(db: Tables, sort: str) -> str:
    return f"{leading_order(sort)}, {db.by_id('p.id')}, p.platform, p.{FINGERPRINT}"


def ranked(db: Tables, source: str, sort: str, top: int) -> str:
    """The posts that may be among the `top`, or all. By a count, each says whether it `is_copy`.

    A repost carries its original's counts, so all but one of a post's copies are put last.
    """
    if sort == "time":
        return _leaders(db, source, "created_at", top)
    measure, looked_at = MEASURES[sort], top * WIDENING
    while True:
        near = _leaders(db, source, measure, looked_at)
        if not originals.has_reposts(db, near):
            return f"(select *, false as is_copy from {near})"
        copies = originals.copies(db, near, source, measure)
        marked = f"(select *, position in (from {copies}) as is_copy from {near})"
        if near == source or db.total(f"select count(*) from {marked} where not is_copy")[0] >= top:
            return marked
        looked_at *= WIDENING


def _leaders(db: Tables, source: str, measure: str, count: int) -> str:
    """At least the first `count` by this alone, for comparing all ids would be slow."""
    if not count:
        return source
    value, sign = ("epoch_us(created_at)", "") if measure == "created_at" else (measure, "desc")
    last = f"select {value} from {source} order by {measure} {sign} limit 1 offset {count - 1}"
    found = [x for rows in db.comm.allgather(db.rows(last)) for (x,) in rows if x is not None]
    if not found:
        return source
    test = f">= {max(found)}" if sign else f"<= make_timestamptz({min(found)})"
    return f"(from {source} where {measure} {test})"


def _at(db: Tables, source: str, sort: str, rows: range) -> list[int]:
    """The `row_key` of each of these rows of a listing. Only the keys are read and sorted."""
    if not rows:
        return []
    order, flag = _order(db, sort), ", is_copy" * (sort != "time")
    keys = f"""(
        select {db.row_key}, platform, id, {FINGERPRINT}, {MEASURES[sort]} {flag} from {source})"""
    first = db.first(keys, order, rows.stop, "p")
    query = f"select {db.row_key} from ({first}) p order by {order} offset {rows.start}"
    return [at for (at,) in db.once(lambda: db.rows(query))]
