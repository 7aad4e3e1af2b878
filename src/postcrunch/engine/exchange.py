"""The steps that merge partial answers, so that one analysis serves any number of ranks.

Every rank takes each step, in the same order. Most take a query and return something to select
from, which for a lone process is the query itself.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from postcrunch.engine.batches import Batch
from postcrunch.engine.communicator import Communicator
from postcrunch.engine.database import BATCH_ROWS, Database
from postcrunch.engine.ordering import Ordered
from postcrunch.engine.resources import Budget
from postcrunch.engine.sorting import Spell
from postcrunch.errors import LimitError
from postcrunch.native.arrays import to_arrow, to_numpy
from postcrunch.sources.threads import in_order
from postcrunch.store.parts import read_part

Item = TypeVar("Item")
Rows: TypeAlias = str | Ordered | pa.RecordBatchReader  # a query, or the rows themselves
GROUP = "group_number"
SORTED_ROW_BYTES, SORTED_TEXT_COPIES = 2000, 4  # what DuckDB's sort takes, at the most
TOP_N_SLACK = 10_240  # rows that DuckDB's top-N may hold on each thread before it drops any
_COMBINED_BY = {"count": "sum({})::bigint", "sum": "sum({})", "min": "min({})", "max": "max({})"}


class ParallelDatabase(Database):
    def __init__(self, comm: Communicator, budget: Budget, folder: Path, zone: str) -> None:
        super().__init__(budget, folder, zone)
        self.comm, self.bytes_sent = comm, 0
        self.by_group = False  # rows have a GROUP, and `aggregate` and `first` keep groups apart

    @property
    def group_key(self) -> str:
        """What goes before a list of keys or columns: GROUP and a comma, or nothing."""
        return f"{GROUP}, " * self.by_group

    def check_lendable(self, size: int, task: str) -> None:
        """For arrays that the first rank needs whole, and that cannot spill."""
        if size > (room := self.once(lambda: self.budget.for_arrays * 3 // 4)):
            raise LimitError(
                f"{task} needs {size / room:.1f} times the memory that this run has: "
                "raise --memory, or choose fewer posts with a filter"
            )

    @contextlib.contextmanager
    def lending(self, size: int, task: str) -> Iterator[None]:
        """Within the block DuckDB does with so many bytes less there, and spills to fit."""
        self.check_lendable(size, task)
        self._lent_bytes = size * (self.comm.rank == 0)
        self._limit_memory()
        yield  # an error ends the run, and may leave a result open, which bars any statement
        self._lent_bytes = 0
        self._limit_memory()

    def total(self, query: str) -> list[int]:
        """The sums over all ranks of a query's one row of counts."""
        rows = self.comm.allgather(self.rows(query)[0])
        return [sum(count or 0 for count in counts) for counts in zip(*rows, strict=True)]

    def aggregate(self, source: str, keys: str, *, together: str = "", **measures: str) -> str:
        """`measures` for each value of `keys`, with each group whole on one rank.

        A measure is a count, sum, min or max, perhaps with a cast. Groups that agree on `together`
        share a rank.
        """
        return self.aggregate_ungrouped(source, self.group_key + keys, together, measures)

    def aggregate_ungrouped(
        self, source: str, keys: str, together: str, measures: dict[str, str]
    ) -> str:
        """By these keys alone, for a source that has no GROUP even while the posts do."""
        taken = ", ".join(f"{measure} as {name}" for name, measure in measures.items())
        partial = f"select {keys}, {taken} from {source} group by all"
        if self.comm.size == 1:
            return f"({partial})"
        names = self._for(partial).sql(partial).columns[: -len(measures)]
        combined = (
            f"{_COMBINED_BY[x.partition('(')[0]].format(name)}{x.rpartition(')')[2]} as {name}"
            for name, x in measures.items()
        )
        spread = self.repartition(partial, together or ", ".join(names))
        return f"(select {', '.join([*names, *combined])} from {spread} group by all)"

    def repartition(self, query: str, by: str) -> str:
        """The same rows, moved so that those that agree on `by` share a rank."""
        return self.send(query, f"hash({by}) % {self.comm.size}")

    def gather(self, query: str) -> str:
        """All ranks' rows, on the first."""
        return self.send(query, "0")

    def first(self, source: str, order: str, top: int, alias: str = "best") -> str:
        """From `from` on, a query for all ranks' rows in order, or for the `top` of them."""
        cut = f"{alias} order by {order} {f'limit {top}' if top else ''}"
        if self.by_group:
            best = f"qualify row_number() over (partition by {GROUP} order by {order}) <= {top}"
            cut = f"{alias} {best * bool(top)} order by {GROUP}, {order}"
        if self.comm.size > 1:
            source = self.gather(f"from {source} {cut if top else ''}")
        return f"from {source} {cut}"

    def broadcast(self, query: str) -> str:
        """All ranks' rows, on each."""
        return self.send(query, f"unnest(range({self.comm.size}))")

    def send(self, query: str, rank: str) -> str:
        """Each row goes to the rank that an expression names, a bounded number at a time."""
        if self.comm.size == 1:
            return f"({query})"
        types, partitions = self._types(query), []
        batches: Iterator[pa.RecordBatch] = self.stream(f"select *, {rank} from ({query})")
        while any(self.comm.allgather((batch := next(batches, None)) is not None)):
            parts = self._split(batch) if batch is not None else [None] * self.comm.size
            if received := [part for part in self.comm.alltoall(parts) if part is not None]:
                partitions.append(self._kept(received))
        return self._held(partitions, types)

    def _split(self, batch: pa.RecordBatch) -> list[pa.RecordBatch | None]:
        ranks, rows = to_numpy(batch.columns[-1]), batch.remove_column(batch.num_columns - 1)
        chosen = (np.flatnonzero(ranks == rank) for rank in range(self.comm.size))
        parts = [rows.take(to_arrow(x)) if len(x) else None for x in chosen]
        others = (x for rank, x in enumerate(parts) if x is not None and rank != self.comm.rank)
        self.bytes_sent += sum(part.nbytes for part in others)
        return parts

    def listed(self, query: Ordered, rows: int, spell: Spell | None = None) -> pa.RecordBatchReader:
        """All ranks' rows in order, or their lines, on the first, whatever their size."""
        if not spell and not self.anywhere(not self._fits(query)):
            first = self.first(query.source, query.order, query.top, query.alias)
            found = self._fetch(f"select {query.columns} {first}")
        else:
            found = self._sorted(f"from {self.gather(query.keyed())}", query.top, spell)
        return self._bounded(found, rows)

    def reader(
        self, rows: Rows, count: int = BATCH_ROWS, spell: Spell | None = None
    ) -> pa.RecordBatchReader:
        """All ranks' rows, on the first, in batches of at most `count`."""
        if isinstance(rows, Ordered):
            return self.listed(rows, count, spell)
        return self.stream(rows, count) if isinstance(rows, str) else rows

    def held(self, rows: Rows) -> pa.RecordBatchReader:
        """Computed now, so that the views may change before they are read."""
        reader = self.reader(rows)
        kept = [self._kept([batch]).rows for batch in reader]
        tables = (read_part(Path(x)) if isinstance(x, str) else x for x in kept)
        batches = (x for table in tables for x in table.cast(reader.schema).to_batches())
        return pa.RecordBatchReader.from_batches(reader.schema, batches)

    def _fits(self, query: Ordered) -> bool:
        """DuckDB's sort and top-N are the faster, but neither keeps to a memory limit."""
        if not query.top:
            [rows] = self.total(f"select count(*) from {query.source}")
            self._lengths.measure(query.columns)
            size = (
                rows * SORTED_ROW_BYTES + SORTED_TEXT_COPIES * self._lengths.total * self.comm.size
            )
            return size < self.budget.database // 2 and not self.budget.tight
        if not self._is_short(query.top):
            self._lengths.measure(query.columns)
        room = min(self.budget.database // 4 // self.budget.workers, 1 << 30)
        return 2 * query.top + TOP_N_SLACK <= self._lengths.rows_within(room)

    def positions_with(self, source: str, column: str, keys: str) -> str:
        """The positions in `source` whose `column` is among `keys`, a query of platform and id."""
        rows = f"select platform, {column} as id, position, {self.comm.rank} as owner from {source}"
        found = f"""
            select position, owner from {self.repartition(f"{rows} where {column} not null", "id")}
            semi join {self.repartition(keys, "id")} using (platform, id)"""
        return f"select position from {self.send(found, 'owner')}"

    def anywhere(self, condition: bool) -> bool:
        return any(self.comm.allgather(condition))

    def has_rows(self, source: str) -> bool:
        """On any rank. The search ends at the first."""
        return self.anywhere(bool(self.rows(f"select 1 from {source} limit 1")))

    def once(self, compute: Callable[[], Item]) -> Item:
        """Computed by the first rank alone, for all. It must take no step itself."""
        return self.comm.broadcast(None if self.comm.rank else compute())  # type: ignore[return-value]

    def collect(self, items: list[Item]) -> list[Item]:
        """All ranks' items, on the first."""
        return [item for theirs in self.comm.gather(items) for item in theirs]

    def map(self, compute: Callable[[Item], pa.Table], items: Sequence[Item]) -> Iterator[pa.Table]:
        """Each item's table, in order, on the first rank. Ranks and threads share the items."""
        comm, workers = self.comm, self.budget.workers
        mine = items[comm.rank :: comm.size]
        kept = list(
            in_order(
                lambda x: self.keep(Batch("", "", compute(x))).rows, mine, workers, ahead=len(mine)
            )
        )
        tables = (read_part(Path(x)) if isinstance(x, str) else x for x in kept)
        rounds = (comm.gather(next(tables, None)) for _ in range(0, len(items), comm.size))
        return (table for found in rounds for table in found if table is not None)

    def reduce_by_number(
        self,
        count: int,
        partial: Callable[[int], list[pa.Table]],
        reduce: Callable[[int, list[pa.Table]], pa.Table],
    ) -> Iterator[pa.Table]:
        """For each number in order, on the first rank, what `reduce` makes of all ranks' tables."""
        comm = self.comm

        def own_share() -> Iterator[tuple[int, list[pa.Table]]]:
            for first in range(0, count, comm.size):
                numbers = range(first, first + comm.size)
                parts = comm.alltoall([partial(x) if x < count else [] for x in numbers])
                yield numbers[comm.rank], [table for theirs in parts for table in theirs]

        def reduced(share: tuple[int, list[pa.Table]]) -> list[pa.Table]:
            return [reduce(*share)] if share[0] < count else []

        for tables in in_order(reduced, own_share(), self.budget.workers):
            yield from self.collect(tables)
