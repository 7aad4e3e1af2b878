"""The posts themselves."""

from dataclasses import dataclass

from postcrunch import model, sql
from postcrunch.analyses.base import Ranking, best, check_count, of_posts
from postcrunch.analyses.choice import Choice
from postcrunch.engine.filters import AUTHOR
from postcrunch.engine.options import one_of
from postcrunch.engine.ordering import Ordered
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run
from postcrunch.errors import InputError

ORDERS = {"time": "created_at", "likes": "likes desc", "reposts": "reposts desc"}
COLUMNS = model.SCHEMAS["posts"].names


def as_modelled(table: str, alias: str) -> str:
    """A table's columns with the model's types, whatever they travelled as."""
    fields = model.SCHEMAS[table]
    return ", ".join(f'{alias}."{x.name}"::{sql.type_of(x.type)} as "{x.name}"' for x in fields)


@dataclass
class Listing(Ranking):
    """An analysis that lists posts: all of them, or one page."""

    page: int | None = None  # from 1
    page_size: int = 50

    def __post_init__(self) -> None:
        super().__post_init__()
        for option, count in (("page", self.page), ("page-size", self.page_size)):
            if count == 0:
                raise InputError(f"--{option} is from 1 up")
            check_count(option, count or 1)

    def listing(self, run: Run, source: str, sort: str = "time", top: int = 0) -> Ordered:
        order = f"p.{ORDERS[sort]}, {run.by_id('p.id')}, p.platform, p.position"
        if self.page:
            keys = f"select position, platform, id, {ORDERS[sort].split()[0]} from {source}"
            source = f"(from posts where {self._on_page(run, keys, sort, order, top)})"
            top = self.page_size
        return Ordered(as_modelled("posts", "p"), source, "p", order, top)

    def _on_page(self, run: Run, keys: str, sort: str, order: str, top: int) -> str:
        """Only the keys are sorted, so that the other columns are read for one page alone."""
        assert self.page
        [total] = run.total(f"select count(*) from ({keys})")
        total = run.rows_in_all = min(total, top or total)
        start, end = (self.page - 1) * self.page_size, min(self.page * self.page_size, total)
        run.notes.append(f"page {self.page:,} of {-(-total // self.page_size):,}: {total:,} posts")
        if start >= end:
            return "false"
        # Comparing ids is slow, so it is spared the posts whose measure alone rules them out.
        measure, reaches = ORDERS[sort].split()[0], ">=" if "desc" in ORDERS[sort] else "<="
        last = f"select {measure} from ({keys}) order by {ORDERS[sort]} limit 1 offset {end - 1}"
        near = f"(from ({keys}) where ({measure} {reaches} ({last})) is not false)"
        first = best(run, near, order, end, "p")
        found = run.rows(f"select position from ({first}) p order by {order} offset {start}")
        return f"position in ({', '.join(str(at) for (at,) in run.team.from_first(found))})"


@dataclass
class Posts(Choice, Listing):
    name = "posts"
    top: int = 0
    sort: str = "time"

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("sort", self.sort, *ORDERS)

    def needs(self) -> Needs:
        return of_posts(*COLUMNS[1:], *(AUTHOR if self.poster else ()))

    def query(self, run: Run) -> Ordered:
        return self.listing(run, self.chosen(run), self.sort, self.top)
