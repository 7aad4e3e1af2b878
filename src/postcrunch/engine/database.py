"""DuckDB for one process, held to its memory budget."""

import contextlib
import functools
import itertools
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from postcrunch.engine.batches import Batch, pages
from postcrunch.engine.lengths import LONG_COLUMNS, Lengths
from postcrunch.engine.ordering import keyed
from postcrunch.engine.partitions import Partition, Spiller, relation
from postcrunch.engine.resources import Budget
from postcrunch.engine.sorting import SPELLED_ROWS, Sorter, Spell
from postcrunch.engine.views import Views
from postcrunch.errors import InputError
from postcrunch.model import sql
from postcrunch.sources.threads import in_order
from postcrunch.stopping import check_running

SPILL = "spill"  # DuckDB's own folder within the temporary one
BATCH_ROWS = 1 << 17
FETCH_ROWS = 1 << 13  # of text, which is then cut or joined by its bytes
# With ample memory, a short answer is not worth measuring all texts for. It comes in small batches.
SHORT_ANSWER_ROWS, CAUTIOUS_FETCH_ROWS = 1 << 14, 256
COPIES_IN_AGGREGATE = 10  # of a text: as read, grouped, combined and handed out, each rounded up
Made = TypeVar("Made")
_FRUGAL = """
    set allocator_flush_threshold = '16MB';
    set allocator_bulk_deallocation_flush_threshold = '32MB'"""


def _has_fixed_width(result: Any) -> bool:
    return not re.search(r"VARCHAR|BLOB|JSON|\[", " ".join(map(str, result.types)))


def temporary_folder(within: str | None) -> tempfile.TemporaryDirectory[str]:
    try:
        return tempfile.TemporaryDirectory(None, "postcrunch-", within, True)
    except OSError as error:
        raise InputError(f"no temporary folder can be made: {error}. Set --temp-dir") from error


def open_database(budget: Budget, folder: Path) -> Any:
    limit, spill = f"{budget.database}B", str(folder / SPILL)
    database = sql.connect(threads=budget.workers, memory_limit=limit, temp_directory=spill)
    if budget.tight:  # DuckDB's limit does not count what its allocator keeps
        database.execute(_FRUGAL)
    return database


class Database:
    def __init__(self, budget: Budget, folder: Path, zone: str) -> None:
        self.budget, self.folder, self.zone = budget, folder, zone
        self.keep = Spiller(folder, budget)
        self.lent: Any = None  # a database that is open already, and outlasts the run
        self._lent_bytes, self._has_run_out = 0, False
        self._views = Views()
        self._names = (f"t{number}" for number in itertools.count())
        self._lengths = Lengths(self._has_read, self._lasting_rows)

    @property
    def connection(self) -> Any:
        """With every table and view."""
        return self._for(" ".join(self._views.names))

    def open(self) -> None:
        """Ahead of the first query, by a thread that would otherwise wait."""
        _ = self._opened

    def _for(self, query: str) -> Any:
        """The connection. It is opened only once a query needs it, and many answers do not."""
        check_running()
        self._views.create_for(query, self._opened)
        return self._opened

    @functools.cached_property
    def _opened(self) -> Any:
        connection = self.lent.cursor() if self.lent else open_database(self.budget, self.folder)
        sql.set_zone(connection, self.zone)
        return connection

    def interrupt(self) -> None:
        """From any thread: make the query that is running fail."""
        if "_opened" in vars(self):
            import duckdb

            with contextlib.suppress(duckdb.ConnectionException):  # the run has just ended
                self._opened.interrupt()

    def close(self) -> None:
        if "_opened" in vars(self):
            self._opened.close()

    def _limit_memory(self) -> None:
        left = min(self.budget.for_arrays - self._lent_bytes, self.budget.database)
        left += self.budget.for_arrays * self._has_run_out
        self._opened.execute(f"set memory_limit = '{left}B'")

    def _run(self, statement: Callable[[], Made]) -> Made:
        """DuckDB cannot always spill its way into a small limit. Passing it is the lesser fault."""
        try:
            return statement()
        except Exception as error:
            if self._has_run_out or not self.budget.withheld or not sql.is_out_of_memory(error):
                raise
        self._has_run_out = True
        self._limit_memory()
        # It must spill as early as before, or it would be as short of room.
        self._opened.execute(f"set operator_memory_limit = '{self.budget.database}B'")
        return statement()

    def table(self, query: str) -> pa.Table:
        return self._run(lambda: self._for(query).sql(query).to_arrow_table())

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return self._run(lambda: self._for(query).execute(query).fetchall())

    def _has_read(self, view: str, column: str) -> bool:
        """Whether a view of the rows as they were read has this column."""
        return False

    def _lasting_rows(self, query: str) -> list[tuple[Any, ...]]:
        """Of a query that depends on nothing but which rows were read."""
        return self.rows(query)

    def stream(self, query: str, rows: int = BATCH_ROWS) -> pa.RecordBatchReader:
        """Batches of at most `rows` rows, and of the budget's bytes but for their last row."""
        if _has_fixed_width(result := self._for(query).sql(query)):
            return self._run(lambda: result.to_arrow_reader(rows))
        if LONG_COLUMNS.keys() & result.columns and (
            unsorted := keyed(self._opened, query, result)
        ):
            return self._bounded(self._sorted(unsorted), rows)
        return self._bounded(self._fetch(query, result=result), rows)

    def _bounded(self, found: pa.RecordBatchReader, rows: int) -> pa.RecordBatchReader:
        def batches() -> Iterator[pa.RecordBatch]:
            for page in pages(found, self.budget.batch, rows):
                check_running()
                yield pa.concat_batches(page) if len(page) > 1 else page[0]

        return pa.RecordBatchReader.from_batches(found.schema, batches())

    def _fetch(
        self, query: str, most_rows: int = FETCH_ROWS, result: Any = None
    ) -> pa.RecordBatchReader:
        """So few rows at a time that even the longest fit in a window."""
        result = self._for(query).sql(query) if result is None else result
        limit = re.search(r"\blimit\s+(\d+)[\s;]*$", query, re.IGNORECASE)
        if limit and self._is_short(int(limit[1])):
            return self._run(lambda: result.to_arrow_reader(CAUTIOUS_FETCH_ROWS))
        self._lengths.measure(" ".join([query, *result.columns]))
        rows = min(most_rows, self._lengths.rows_within(self.budget.window))
        return self._run(lambda: result.to_arrow_reader(rows))

    def _is_short(self, rows: int) -> bool:
        return rows <= SHORT_ANSWER_ROWS and not self.budget.tight

    def _sorted(
        self, keyed_query: str, top: int = 0, spell: Spell | None = None
    ) -> pa.RecordBatchReader:
        rows = self._fetch(keyed_query, SPELLED_ROWS if spell else FETCH_ROWS)
        return Sorter(self.folder, self.budget).sort(rows, top, spell)

    def register(self, table: pa.Table) -> str:
        self._views.define(name := next(self._names), table)
        return name

    def view(self, name: str, query: str) -> None:
        self._views.define(name, query)

    def materialized(self, query: str) -> str:
        """Computed once, for a result that is used more than once."""
        name = next(self._names)
        self._run(lambda: self._for(query).execute(f"create temp table {name} as {query}"))
        return name

    def drop(self, *tables: str) -> None:
        """Materialized ones. Else DuckDB would keep them in memory, and then write them out."""
        self._opened.execute("".join(f"drop table {x};" for x in tables))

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
        partitions = [self._kept([batch]) for batch in batches]
        return self._held(partitions, self._types(query(source)))

    def derive(
        self, query: str, compute: Callable[[pa.RecordBatch], pa.Table], rows: int = BATCH_ROWS
    ) -> str:
        """Rows that Python computes from a query's, a batch at a time on each worker."""
        batches = self.stream(query, rows)
        return self._derived(([x] for x in batches), batches.schema, compute)

    def _derived(
        self,
        shares: Iterable[Iterable[pa.RecordBatch]],
        schema: pa.Schema,
        compute: Callable[[pa.RecordBatch], pa.Table],
        ahead: int | None = None,
    ) -> str:
        empty = pa.RecordBatch.from_arrays([pa.nulls(0, x.type) for x in schema], schema=schema)

        def kept(batch: pa.RecordBatch) -> Partition:
            check_running()
            return self.keep(Batch("", "", compute(batch)))

        def work(share: Iterable[pa.RecordBatch]) -> list[Partition]:
            return list(map(kept, share))

        done = in_order(work, shares, self.budget.workers, ahead=ahead, meanwhile=self.open)
        partitions = self.keep.in_one_place([x for theirs in done for x in theirs])
        if self.budget.tight:  # what the workers used, before a query takes its share
            pa.default_memory_pool().release_unused()
        return self._held(partitions, {x.name: sql.type_of(x.type) for x in compute(empty).schema})

    def _types(self, query: str) -> dict[str, str]:
        return {name: kind for name, kind, *_ in self.rows(f"describe {query}")}

    def _kept(self, batches: list[pa.RecordBatch]) -> Partition:
        return self.keep(Batch("", "", pa.Table.from_batches(batches)))

    def _held(self, partitions: list[Partition], types: dict[str, str]) -> str:
        self.view(name := next(self._names), relation(partitions, types, self.register))
        return name
