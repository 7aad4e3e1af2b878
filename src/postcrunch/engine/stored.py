"""A store as a source: its parts are partitions already, so nothing is read until a query asks."""

import functools
from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from postcrunch import model
from postcrunch.dialects import bookmarks
from postcrunch.dialects.normalise import TAG_RULES, fold_tags
from postcrunch.engine.batches import Batch
from postcrunch.engine.collector import TASK_BITS
from postcrunch.engine.exchange import ParallelDatabase
from postcrunch.engine.partitions import Partition
from postcrunch.engine.projection import Projection
from postcrunch.engine.stored_tones import with_tones
from postcrunch.engine.tasks import share
from postcrunch.model import kept, sql, terms, tones
from postcrunch.model.identity import (
    FINGERPRINT,
    FINGERPRINT_COLUMNS,
    FINGERPRINT_SQL,
    MADE_ID,
    UNKNOWN_PLATFORM,
)
from postcrunch.model.ledger import Ledger
from postcrunch.native.arrays import whole
from postcrunch.sources.threads import in_order
from postcrunch.store import Part, Store
from postcrunch.store.manifest import TABLES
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


def partition_at(
    path: str, part: Part, first_task: int = 0, fingerprinted: bool = False, typed: bool = False
) -> Partition:
    """A column that the part lacks is null. Unless `typed`, the user's own are spelled."""
    columns = {name: sql.name(name) for name in part.checks if name}
    for name, kind in part.kept.items():
        value = columns.pop(kept.outside(name))
        columns[kept.KEPT + name] = value if typed else kept.spelled(value, kind)
    if first_task:
        columns[model.ORDER] += f" + {first_task << TASK_BITS}"
    if part.unnamed_authors:
        columns[model.HANDLE_AS_ID] = "case when author_id is null then author_handle end"
    if part.table == "posts" and part.platform == bookmarks.PLATFORM:
        columns["tags"] = bookmarks.WITHOUT_PRIVATE_TAGS  # a version 1 store may hold them
    if fingerprinted:
        columns[FINGERPRINT] = FINGERPRINT_SQL
    about = part.table, part.platform, path, part.rows, tuple(columns.items())
    return Partition(*about, text_ids=True, id_range=tuple(part.ids))


def columns_for(part: Part, wanted: Collection[str]) -> set[str]:
    """The columns of a part's file that the wanted ones are made from."""
    columns = part.checks.keys() & wanted
    columns |= {kept.outside(x) for x in part.kept if kept.KEPT + x in wanted}
    if part.unnamed_authors and model.HANDLE_AS_ID in wanted:
        columns.add("author_handle")
    return columns


def needs_fingerprint(path: Path, part: Part) -> bool:
    """Whether an id alone may fail to identify some post of a part."""
    if part.table != "posts" or part.platform == UNKNOWN_PLATFORM:
        return part.table == "posts"
    return _may_have_made_ids(path, list(part.checks).index("id"), part.checks["id"][2])


@functools.lru_cache(1 << 16)
def _may_have_made_ids(path: Path, column: int, checksum: int) -> bool:
    import pyarrow.parquet as pq

    ids = pq.read_metadata(path).row_group(0).column(column).statistics
    return not ids.has_min_max or ids.min[: len(MADE_ID)] <= MADE_ID <= ids.max


def within(part: Part, since: datetime | None, until: datetime | None) -> bool:
    if part.table != "posts" or not (since or until):
        return True
    if part.first is None or part.last is None:
        return False
    early = since and part.last < since.timestamp() * 1e6 - 1
    return not early and not (until and part.first > until.timestamp() * 1e6 + 1)


def own_parts(database: ParallelDatabase, parts: Sequence[Part]) -> list[Part]:
    """This rank's share of each table."""
    mine, comm = [], database.comm
    for table in TABLES:
        found = [part for part in parts if part.table == table]
        mine += found[share([part.rows for part in found], comm.rank, comm.size)]
    return mine


def with_computed(
    partition: Partition,
    part: Part,
    wanted: Collection[str],
    batch_bytes: int,
    store: Store | None = None,
) -> Partition:
    """With the wanted columns that come from its text. A `store` keeps the work for next time."""
    if said := terms.among(wanted):
        from postcrunch.engine.stored_search import searched

        partition = searched(partition, part, said, batch_bytes, store)
    return with_tones(partition, part, batch_bytes, store) if tones.among(wanted) else partition


def as_needed(
    store: Store, part: Part, wanted: Collection[str], first_task: int = 0, typed: bool = False
) -> tuple[Partition, set[str]]:
    """And the columns of its file that the wanted ones are read from, which are not checked yet."""
    columns = columns_for(part, wanted)
    if doubtful := FINGERPRINT in wanted and needs_fingerprint(store.checked(part, ()), part):
        columns |= FINGERPRINT_COLUMNS
    return partition_at(str(store.folder / part.path), part, first_task, doubtful, typed), columns


def partitions(
    database: ParallelDatabase,
    source: Source,
    parts: Sequence[Part],
    projection: Projection,
    typed: bool = False,
) -> list[Partition]:
    """This rank's share of the parts that the projection needs, checked in the columns it needs."""
    needs, store = dict(projection.needs), source.store
    mine = [part for part in own_parts(database, parts) if part.table in needs]

    def open_part(part: Part) -> Partition:
        wanted = {*needs[part.table], model.ORDER}
        partition, stored = as_needed(store, part, wanted, source.first_task, typed)
        retagged = "tags" in stored and projection.tag_rule in TAG_RULES
        path = store.checked(part, columns := stored | {"text"} if retagged else stored)
        partition = with_computed(partition, part, wanted, database.budget.batch, store)
        if not retagged:
            return partition
        rows = read_part(path, sorted(columns - {"tags"}))
        tags = fold_tags(TAG_RULES[projection.tag_rule](whole(rows["text"])))
        if "text" not in stored:
            rows = rows.drop_columns("text")
        held = database.keep(Batch(part.table, part.platform, rows.append_column("tags", tags)))
        shown = tuple(x for x in partition.columns if x[0] in wanted)
        return held._replace(columns=shown, beside=partition.beside)

    return list(in_order(open_part, mine, database.budget.workers, ahead=len(mine)))
