"""A store as a source: its parts are parcels already, so nothing is read until a query asks."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from postcrunch import model, sql
from postcrunch.dialects.normalise import TAG_RULES, fold_tags
from postcrunch.engine.database import Database
from postcrunch.engine.executors import in_order
from postcrunch.engine.harvest import Batch
from postcrunch.engine.parcels import Parcel
from postcrunch.engine.reading import TASK_BITS
from postcrunch.engine.recipe import Recipe
from postcrunch.engine.tasks import share
from postcrunch.model import Ledger
from postcrunch.native.arrays import whole
from postcrunch.store import Part, Store
from postcrunch.store.parts import read_part


class Source(NamedTuple):
    store: Store
    first_task: int  # its place among the run's sources

    @property
    def ledger(self) -> Ledger:
        ledger = Ledger(recognised=1, **self.store.manifest.ledger)  # type: ignore[arg-type]
        if ledger.rejected:  # a warning, or with --strict an error, as from the files themselves
            ledger.losses.append(
                f"records were rejected on the way into {self.store.folder}: "
                "`postcrunch store rejected` lists them"
            )
        return ledger


def parcel_at(path: str, part: Part, first_task: int = 0) -> Parcel:
    columns = {name: sql.name(name) for name in part.checks if name}
    if first_task:
        columns[model.ORDER] += f" + {first_task << TASK_BITS}"
    if part.unnamed_authors:
        columns[model.HANDLE_AS_ID] = "case when author_id is null then author_handle end"
    return Parcel(part.table, part.platform, path, part.rows, tuple(columns.items()), True)


def within(part: Part, since: datetime | None, until: datetime | None) -> bool:
    if part.table != "posts" or not (since or until):
        return True
    if part.first is None or part.last is None:
        return False
    early = since and part.last < since.timestamp() * 1e6 - 1
    return not early and not (until and part.first > until.timestamp() * 1e6 + 1)


def parcels(
    database: Database, source: Source, parts: Sequence[Part], recipe: Recipe
) -> list[Parcel]:
    """This rank's share of the parts that the recipe needs, checked in the columns it needs."""
    needs, store, team = dict(recipe.needs), source.store, database.team
    mine = []
    for table in needs:
        found = [part for part in parts if part.table == table]
        mine += found[share([part.rows for part in found], team.rank, team.size)]

    def open_part(part: Part) -> Parcel:
        columns = {*needs[part.table], model.ORDER} - {model.HANDLE_AS_ID}
        if part.unnamed_authors and model.HANDLE_AS_ID in needs[part.table]:
            columns.add("author_handle")
        if "tags" not in columns or recipe.tag_rule not in TAG_RULES:
            return parcel_at(str(store.checked(part, columns)), part, source.first_task)
        rows = read_part(store.checked(part, {*columns, "text"}), sorted({*columns, "text"}))
        tags = fold_tags(TAG_RULES[recipe.tag_rule](whole(rows["text"])))
        rows = rows.select(sorted(columns - {"tags"})).append_column("tags", tags)
        kept = database.keep(Batch(part.table, part.platform, rows))
        spelled = parcel_at("", part, source.first_task).columns
        wanted = columns | set(needs[part.table])
        return kept._replace(columns=tuple(x for x in spelled if x[0] in wanted))

    return list(in_order(open_part, mine, database.budget.workers, ahead=len(mine)))
