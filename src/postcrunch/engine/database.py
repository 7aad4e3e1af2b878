"""DuckDB for one rank, and the steps that make one query serve any number of ranks.

Each step takes a query and returns something to select from. Alone, most return the query itself.
"""

import functools
import itertools
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from postcrunch import sql
from postcrunch.engine.batches import pages
from postcrunch.engine.executors import in_order
from postcrunch.engine.harvest import Batch
from postcrunch.engine.lengths import LONG_COLUMNS, Lengths
from postcrunch.engine.ordering import Ordered, keyed
from postcrunch.engine.parcels import Keeper, Parcel, relation
from postcrunch.engine.resources import Budget
from postcrunch.engine.sorting import Sorter
from postcrunch.engine.team import Team
from postcrunch.errors import PostcrunchError
from postcrunch.native.arrays import to_arrow, to_numpy

BATCH_ROWS = 1 << 17
FETCH_ROWS = 1 << 13  # of text, which is then cut or joined by its bytes
# With ample memory, a short answer is not worth measuring all texts for. It comes in small batches.
SHORT_ANSWER_ROWS, CAUTIOUS_FETCH_ROWS = 1 << 14, 256
COPIES_IN_AGGREGATE = 10  # of a text: as read, grouped, combined and handed out, each rounded up
TOP_N_SLACK = 10_240  # rows that DuckDB's top-N may hold on each thread before it drops any
_FRUGAL = """
    set allocator_flush_threshold = '16MB';
    set allocator_bulk_deallocation_flush_threshold = '32MB'"""
_COMBINED_BY = {"count": "sum({})::bigint", "sum": "sum({})", "min": "min({})", "max": "max({})"}


def _has_fixed_width(result: Any) -> bool:
    return not re.search(r"VARCHAR|BLOB|JSON|\[", " ".join(map(str, result.types)))


class Database:
    def __init__(self, team: Team, budget: Budget, folder: Path, zone: str) -> None:
        self.team, self.budget, self.folder, self.zone = team, budget, folder, zone
        self.keep = Keeper(folder, budget)
        self.bytes_sent = 0
        self._pending: deque[Callable[[Any], Any]] = deque()
        self._names = (f"t{number}" for number in itertools.count())
        self._lengths, self._interrupted = Lengths(self.rows), False

    @property
    def connection(self) -> Any:
        """Opened, and told of tables and views, only once a query needs it. Many answers do not."""
        while self._pending:
            self._pending.popleft()(self._opened)
        return self._opened

    @functools.cached_property
    def _opened(self) -> Any:
        connection = sql.connect(
            threads=self.budget.workers,
            memory_limit=f"{self.budget.database}B",
            temp_directory=str(self.folder / "spill"),
        )
        if self.budget.tight:  # DuckDB's limit does not count what its allocator keeps
            connection.execute(_FRUGAL)
        connection.execute(f"set TimeZone = {sql.literal(self.zone)}")
        return connection

    def interrupt(self) -> None:
        """From any thread: make the query that is running fail."""
        self._interrupted = True
        if "_opened" in vars(self):
            self._opened.interrupt()

    def close(self) -> None:
        if "_opened" in vars(self):
            self._opened.close()

    def table(self, query: str) -> pa.Table:
        return self.connection.sql(query).to_arrow_table()

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(query).fetchall()

    def stream(self, query: str | Ordered, rows: int = BATCH_ROWS) -> pa.RecordBatchReader:
        """Batches of at most `rows` rows, and of the budget's bytes but for their last row.

        Every rank must stream an `Ordered` query, and the first gets the rows of all.
        """
        if isinstance(query, Ordered):
            found = self._listed(query)
        elif _has_fixed_width(result := self.connection.sql(query)):
            return result.to_arrow_reader(rows)
        elif LONG_COLUMNS.keys() & result.columns and (unsorted := keyed(self.connection, query)):
            found = self._sorted(unsorted)
        else:
            found = self._fetch(query)
        return pa.RecordBatchReader.from_batches(found.schema, self._bounded(found, rows))

    def _bounded(self, batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.RecordBatch]:
        for page in pages(batches, self.budget.batch, rows):
            if self._interrupted:  # a merge is no query, so DuckDB cannot stop it
                raise PostcrunchError("the run was stopped")
            yield pa.concat_batches(page)

    def _fetch(self, query: str) -> pa.RecordBatchReader:
        """So few rows at a time that even the longest fit in a window."""
        result = self.connection.sql(query)
        limit = re.search(r"\blimit\s+(\d+)[\s;]*$", query, re.IGNORECASE)
        if limit and self._is_short(int(limit[1])):
            return result.to_arrow_reader(CAUTIOUS_FETCH_ROWS)
        self._lengths.measure(" ".join([query, *result.columns]))
        rows = min(FETCH_ROWS, self._lengths.rows_within(self.budget.window))
        return result.to_arrow_reader(rows)

    def _is_short(self, rows: int) -> bool:
        return rows <= SHORT_ANSWER_ROWS and not self.budget.tight

    def _listed(self, query: Ordered) -> pa.RecordBatchReader:
        if all(self.team.everyone(self._top_fits(query))):
            first = self.first(query.source, query.alias, query.order, query.top)
            return self._fetch(f"select {query.columns} {first}")
        return self._sorted(f"from {self.gather(query.keyed())}", query.top)

    def _sorted(self, keyed_query: str, top: int = 0) -> pa.RecordBatchReader:
        return Sorter(self.folder, self.budget).sort(self._fetch(keyed_query), top)

    def _top_fits(self, query: Ordered) -> bool:
        """DuckDB's top-N is the faster, but it cannot spill."""
        if not query.top:
            return False
        if not self._is_short(query.top):
            self._lengths.measure(query.columns)
        room = min(self.budget.database // 4 // self.budget.workers, 1 << 30)
        return 2 * query.top + TOP_N_SLACK <= self._lengths.rows_within(room)

    def register(self, table: pa.Table) -> str:
        name = next(self._names)
        self._pending.append(lambda connection: connection.register(name, table))
        return name

    def view(self, name: str, query: str) -> None:
        statement = f"create or replace temp view {name} as {query}"
        self._pending.append(lambda connection: connection.execute(statement))

    def saved(self, query: str) -> str:
        """Computed once, for a result that is used more than once."""
        self.connection.execute(f"create temp table {(name := next(self._names))} as {query}")
        return name

    def in_passes(
        self, source: str, key: str, query: Callable[[str], str], bytes_per_row: int
    ) -> str:
        """`query` over as many keys at a time as fit: aggregates that hold text cannot spill."""
        rows = self.rows(f"select count(*) from {source}")[0][0]
        self._lengths.measure(query(source))
        size = rows * bytes_per_row + COPIES_IN_AGGREGATE * self._lengths.total
        passes = size // self.budget.database + 1
        if passes == 1:
            return f"({query(source)})"
        parts = (
            f"(from {source} where hash({key}) // 4096 % {passes} = {x})" for x in range(passes)
        )
        batches = (batch for part in parts for batch in self.stream(query(part)))
        parcels = [self._kept([batch]) for batch in batches]
        return self._held(parcels, self._types(query(source)))

    def total(self, query: str) -> list[int]:
        """The sums over all ranks of a query's one row of counts."""
        rows = self.team.everyone(self.rows(query)[0])
        return [sum(count or 0 for count in counts) for counts in zip(*rows, strict=True)]

    def tally(self, source: str, keys: str, *, together: str = "", **measures: str) -> str:
        """`measures` for each value of `keys`, with each group whole on one rank.

        A measure is a count, sum, min or max. Groups that agree on `together` share a rank.
        """
        taken = ", ".join(f"{measure} as {name}" for name, measure in measures.items())
        partial = f"select {keys}, {taken} from {source} group by all"
        if self.team.size == 1:
            return f"({partial})"
        names = self.connection.sql(partial).columns[: -len(measures)]
        combined = (
            f"{_COMBINED_BY[measure.partition('(')[0]].format(name)} as {name}"
            for name, measure in measures.items()
        )
        spread = self.spread(partial, together or ", ".join(names))
        return f"(select {', '.join([*names, *combined])} from {spread} group by all)"

    def spread(self, query: str, by: str) -> str:
        """The same rows, moved so that those that agree on `by` share a rank."""
        return self.send(query, f"hash({by}) % {self.team.size}")

    def gather(self, query: str) -> str:
        """All ranks' rows, on the first."""
        return self.send(query, "0")

    def first(self, source: str, alias: str, order: str, top: int) -> str:
        """From `from` on, a query for all ranks' rows in order, or for the `top` of them."""
        cut = f"{alias} order by {order} {f'limit {top}' if top else ''}"
        if self.team.size > 1:
            source = self.gather(f"from {source} {cut if top else ''}")
        return f"from {source} {cut}"

    def share(self, query: str) -> str:
        """All ranks' rows, on each."""
        return self.send(query, f"unnest(range({self.team.size}))")

    def send(self, query: str, rank: str) -> str:
        """Each row goes to the rank that an expression names, a bounded number at a time."""
        if self.team.size == 1:
            return f"({query})"
        types, parcels = self._types(query), []
        batches: Iterator[pa.RecordBatch] = self.stream(f"select *, {rank} from ({query})")
        while any(self.team.everyone((batch := next(batches, None)) is not None)):
            parts = self._split(batch) if batch is not None else [None] * self.team.size
            if received := [part for part in self.team.exchange(parts) if part is not None]:
                parcels.append(self._kept(received))
        return self._held(parcels, types)

    def _split(self, batch: pa.RecordBatch) -> list[pa.RecordBatch | None]:
        ranks, rows = to_numpy(batch.columns[-1]), batch.remove_column(batch.num_columns - 1)
        chosen = (np.flatnonzero(ranks == rank) for rank in range(self.team.size))
        parts = [rows.take(to_arrow(x)) if len(x) else None for x in chosen]
        others = (x for rank, x in enumerate(parts) if x is not None and rank != self.team.rank)
        self.bytes_sent += sum(part.nbytes for part in others)
        return parts

    def derive(
        self, query: str, compute: Callable[[pa.RecordBatch], pa.Table], rows: int = BATCH_ROWS
    ) -> str:
        """Rows that Python computes from a query's, a batch at a time on each worker."""
        batches = self.stream(query, rows)
        empty = pa.RecordBatch.from_arrays(
            [pa.nulls(0, x.type) for x in batches.schema], schema=batches.schema
        )

        def work(batch: pa.RecordBatch) -> Parcel:
            return self.keep(Batch("", "", compute(batch)))

        parcels = list(in_order(work, batches, self.budget.workers))
        return self._held(parcels, {x.name: sql.type_of(x.type) for x in compute(empty).schema})

    def _types(self, query: str) -> dict[str, str]:
        return {name: kind for name, kind, *_ in self.rows(f"describe {query}")}

    def _kept(self, batches: list[pa.RecordBatch]) -> Parcel:
        return self.keep(Batch("", "", pa.Table.from_batches(batches)))

    def _held(self, parcels: list[Parcel], types: dict[str, str]) -> str:
        self.view(name := next(self._names), relation(parcels, types, self.register))
        return name
