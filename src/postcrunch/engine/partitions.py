"""Rows between reading and querying: in memory within the budget, in Parquet files beyond it."""

import glob
import itertools
import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from postcrunch import model
from postcrunch.engine.batches import Batch, joined
from postcrunch.engine.resources import Budget
from postcrunch.model import sql
from postcrunch.model.kept import KEPT
from postcrunch.native.arrays import monotonic_range

SHARE_ROWS = 1 << 17
TOO_SMALL_TO_WRITE = 4096  # bytes
CHEAP_TO_WRITE = 16  # rows that are this many times smaller than the input that they came from


class Partition(NamedTuple):
    """Rows of one table and platform. `columns` has the SQL for each column that it holds."""

    name: str
    platform: str
    rows: pa.Table | str  # or the path of a Parquet file
    count: int  # type: ignore[assignment]
    columns: tuple[tuple[str, str], ...]
    text_ids: bool
    id_range: tuple[Any, ...] = ()  # of posts, if their ids only rise or only fall
    beside: tuple[pa.Table, ...] = ()  # more of its `columns`, for some of its positions

    def joined(self, more: pa.Table) -> "Partition":
        """With the other columns of a table that has positions."""
        added = ((x, sql.name(x)) for x in more.schema.names if x != model.ORDER)
        return self._replace(columns=(*self.columns, *added), beside=(*self.beside, more))


def partition_of(batch: Batch, rows: pa.Table | str) -> Partition:
    schema = batch.rows.schema
    ids = (x for x in schema if model.is_id(x.name) and not x.name.startswith(KEPT))
    text_ids = any(x.type != model.COUNT for x in ids)
    columns = tuple((name, sql.name(name)) for name in schema.names)
    id_range = monotonic_range(batch.rows["id"]) if batch.name == "posts" else ()
    return Partition(batch.name, batch.platform, rows, len(batch.rows), columns, text_ids, id_range)


def have_distinct_ids(ranges: Iterable[tuple[str, tuple[Any, ...]]]) -> bool:
    """True if the partitions' platforms and ranges prove it, as in a dump that is in order."""
    spans = [(platform, *found) if found else None for platform, found in ranges]
    if not all(spans) or len({type(x[1]) for x in spans if x}) > 1:
        return False
    pairs = itertools.pairwise(sorted(filter(None, spans)))
    return all(one[0] != other[0] or one[2] < other[1] for one, other in pairs)


class Spiller:
    """Turns batches into partitions. Safe to share between threads."""

    def __init__(self, folder: Path, budget: Budget) -> None:
        self._folder, self._budget = folder, budget
        self._lock, self._numbers = threading.Lock(), itertools.count()
        self._held = self._offered = 0

    def __call__(self, batch: Batch, bytes_read: float = math.inf) -> Partition:
        """`bytes_read` is how much input the run has come through."""
        if self._budget.is_small:  # Arrow keeps what was freed for a second, in case it is wanted
            pa.default_memory_pool().release_unused()
        size = batch.rows.get_total_buffer_size()
        with self._lock:
            self._offered += size
            cheap = self._offered * CHEAP_TO_WRITE < bytes_read
            fits = self._held + size <= (self._budget.held if cheap else self._budget.most_held)
            self._held += size * fits
        if fits or not len(batch.rows) or (len(batch.rows) == 1 and size < TOO_SMALL_TO_WRITE):
            return partition_of(batch, batch.rows)
        return partition_of(batch, self._written(batch.rows))

    def in_one_place(self, partitions: list[Partition]) -> list[Partition]:
        """Under a small limit, all on disk if any is.

        DuckDB runs out of memory on an aggregate over two scans that it could spill over one.
        """
        if not (self._budget.is_small and any(isinstance(x.rows, str) for x in partitions)):
            return partitions
        return [
            x if isinstance(x.rows, str) else x._replace(rows=self._written(x.rows))
            for x in partitions
            if x.count
        ]

    def _written(self, rows: pa.Table) -> str:
        import pyarrow.parquet

        path = str(self._folder / f"rows-{next(self._numbers)}.parquet")
        plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}
        pyarrow.parquet.write_table(rows, path, row_group_size=1 << 17, **plain)
        return path


def relation(
    partitions: Iterable[Partition], types: Mapping[str, str], register: Callable[[pa.Table], str]
) -> str:
    """A query for all these rows, with the given columns and SQL types. What is absent is null."""
    groups = defaultdict(list)
    for partition in partitions:
        kind = None if isinstance(partition.rows, str) else partition.rows.schema
        groups[partition.platform, partition.columns, partition.text_ids, kind].append(partition)

    def select(columns: Mapping[str, str]) -> str:
        cells = (
            f"({columns.get(x, 'null')})::{kind} as {sql.name(x)}" for x, kind in types.items()
        )
        return "select " + ", ".join(cells)

    selects = []
    for (platform, columns, _, kind), alike in groups.items():
        rows = [x.rows for x in alike]
        source = register(joined(rows)) if kind else parquet_source(rows)
        for beside in zip(*(x.beside for x in alike), strict=True):
            source += f" left join {register(joined(beside))} using ({model.ORDER})"
        constant = {"platform": sql.literal(platform)} if platform else {}
        selects.append(f"{select(dict(columns) | constant)} from {source}")
    return " union all ".join(selects) or f"{select({})} where false"


def holds_as_is(partition: Partition, names: Iterable[str]) -> bool:
    """Whether none of these columns is computed from what the partition holds."""
    return all(value == sql.name(x) for x, value in partition.columns if x in names)


def shares_of(partitions: list[Partition], schema: pa.Schema) -> list[Iterator[pa.RecordBatch]]:
    """These columns, in shares that are read as they are iterated. What is absent is null.

    A file's tags and languages come dictionary-encoded.
    """

    def filled(tables: Iterable[pa.Table]) -> Iterator[pa.RecordBatch]:
        for table in tables:
            for field in (x for x in schema if x.name not in table.schema.names):
                table = table.append_column(field, pa.nulls(len(table), field.type))
            yield from table.combine_chunks().to_batches(SHARE_ROWS)

    shares, held = [], []
    for partition in partitions:
        names = [name for name, _ in partition.columns if name in (*schema.names, model.ORDER)]
        if isinstance(partition.rows, str):
            shares.append(filled(_row_groups(partition.rows, names)))
        else:
            held.append(partition.rows.select(names))
    if held:  # each batch costs the same in Python, so small ones are joined
        rows = pa.concat_tables(held, promote_options="default")
        shares += (filled([rows.slice(x, SHARE_ROWS)]) for x in range(0, len(rows), SHARE_ROWS))
    return shares


def _row_groups(path: str, names: list[str]) -> Iterator[pa.Table]:
    import pyarrow.parquet

    coded = [f"{name}.list.element" for name in names if name in ("tags", "langs")]
    file = pyarrow.parquet.ParquetFile(path, read_dictionary=coded)
    for group in range(file.num_row_groups):
        yield file.read_row_group(group, names, use_threads=False)


def parquet_source(paths: Iterable[str]) -> str:
    exact = sql.literals(map(glob.escape, paths))
    return f"read_parquet([{exact}], hive_partitioning = false, union_by_name = false)"
