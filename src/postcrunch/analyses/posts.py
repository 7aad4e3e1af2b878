"""The posts themselves."""

from dataclasses import dataclass

from postcrunch import model, sql
from postcrunch.analyses.base import Ranking, best, of_posts
from postcrunch.engine.harvest import Needs
from postcrunch.engine.options import one_of
from postcrunch.engine.run import Run

ORDERS = {"time": "created_at", "likes": "likes desc", "reposts": "reposts desc"}
COLUMNS = model.SCHEMAS["posts"].names


def as_modelled(table: str, alias: str) -> str:
    """A table's columns with the model's types, whatever they travelled as."""
    fields = model.SCHEMAS[table]
    return ", ".join(f'{alias}."{x.name}"::{sql.type_of(x.type)} as "{x.name}"' for x in fields)


def listing(run: Run, source: str, sort: str = "time", top: int = 0) -> str:
    order = f"p.{ORDERS[sort]}, {run.by_id('p.id')}, p.platform"
    return f"select {as_modelled('posts', 'p')} {best(run, source, order, top, 'p')}"


@dataclass
class Posts(Ranking):
    name = "posts"
    top: int = 0
    sort: str = "time"

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("sort", self.sort, *ORDERS)

    def needs(self) -> Needs:
        return of_posts(*COLUMNS[1:])

    def query(self, run: Run) -> str:
        return listing(run, "posts", self.sort, self.top)
