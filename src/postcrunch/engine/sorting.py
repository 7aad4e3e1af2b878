"""An external merge sort of Arrow rows, by a binary key in their last column.

DuckDB's own sort runs out of memory on wide rows and on long texts. Here the rows are sorted in
runs of one window each, and a merge holds only one block of each run.
"""

import heapq
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.engine.batches import first_rows, pages
from postcrunch.engine.ordering import KEY
from postcrunch.engine.resources import Budget
from postcrunch.sources.threads import in_order

BLOCKS_IN_RUN, LEAST_BLOCK_BYTES = 256, 128 << 10

SPELLED_ROWS = 1 << 15  # in a run of lines
Spell = Callable[[pa.RecordBatch], pa.Array]  # a line of text for each row


class SortedRun(NamedTuple):
    blocks: Iterator[pa.RecordBatch]
    largest_block: int  # in bytes


class Sorter:
    """One sort. Its runs stay in memory within the budget, and go to files beyond it."""

    def __init__(self, folder: Path, budget: Budget) -> None:
        self._folder, self._budget = folder, budget
        self._block_bytes = max(budget.window // BLOCKS_IN_RUN, LEAST_BLOCK_BYTES)
        self._lock, self._room = threading.Lock(), budget.most_held

    def sort(
        self, rows: pa.RecordBatchReader, top: int = 0, spell: Spell | None = None
    ) -> pa.RecordBatchReader:
        """Reads all the rows at once, and merges as the result is read. That has no key.

        With `spell` it has the rows' lines: one column moves far faster than dozens.
        """
        last = len(rows.schema) - 1
        schema = pa.schema({"line": pa.string()}) if spell else rows.schema.remove(last)

        def make_run(page: list[pa.RecordBatch]) -> SortedRun:
            if spell:
                for at, batch in enumerate(page):
                    columns = [spell(batch.remove_column(last)), batch[KEY]]
                    page[at] = pa.RecordBatch.from_arrays(columns, ["line", KEY])
            return self._kept(_sorted(page, top))

        window = self._budget.window
        cut = pages(rows, window // 2, SPELLED_ROWS) if spell else pages(rows, window)
        runs = deque(in_order(make_run, cut, self._budget.workers))
        group = self._mergeable(runs)
        while runs:
            runs.append(self._spilled(self._merged(group)))
            group = self._mergeable(runs)
        batches = (_filled(batch, schema) for batch in self._merged(group))
        return pa.RecordBatchReader.from_batches(
            schema, first_rows(batches, top) if top else batches
        )

    def _kept(self, rows: pa.RecordBatch) -> SortedRun:
        size = rows.get_total_buffer_size()
        with self._lock:
            fits = size <= self._room
            self._room -= size * fits
        if not fits:
            return self._spilled([rows])
        blocks = deque(self._blocks([rows]))  # each is let go of as the merge passes it
        # These blocks are in memory already, but a merge copies them as it does any others.
        largest = max(self._block_bytes, size // len(blocks))
        return SortedRun((blocks.popleft() for _ in range(len(blocks))), largest)

    def _blocks(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return (block for batch in batches for [block] in pages([batch], self._block_bytes))

    def _spilled(self, batches: Iterable[pa.RecordBatch]) -> SortedRun:
        places = []
        with tempfile.NamedTemporaryFile(dir=self._folder, prefix="run-", delete=False) as file:
            for batch in batches:
                schema = batch.schema
                places += [(schema, file.write(x.serialize())) for x in self._blocks([batch])]
        return SortedRun(_read_back(Path(file.name), places), max(size for _, size in places))

    def _mergeable(self, runs: deque[SortedRun]) -> list[SortedRun]:
        """Takes as many runs as one merge has room for."""
        group, room = list[SortedRun](), self._budget.window
        while runs and (room > 0 or len(group) < 2):
            group.append(runs.popleft())
            room -= group[-1].largest_block
        return group

    def _merged(self, runs: list[SortedRun]) -> Iterator[pa.RecordBatch]:
        if len(runs) == 1:
            return runs[0].blocks
        ranges = _key_ranges([run.blocks for run in runs], self._budget.window // 2)
        return in_order(_sorted, ranges, self._budget.workers)


def _sorted(batches: list[pa.RecordBatch], top: int = 0) -> pa.RecordBatch:
    """Without the columns that are all null, as most are in most dumps. Empties the list."""
    table = pa.concat_tables(
        (pa.Table.from_batches([batch]) for batch in batches), promote_options="default"
    )
    batches.clear()
    names = [name for name in table.schema.names if table[name].null_count < len(table)]
    [rows] = table.select(names).combine_chunks().to_batches()
    del table
    return rows.take(pc.sort_indices(rows[KEY])[: top or None])


def _filled(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    present = batch.schema.names
    columns = [batch[x.name] if x.name in present else pa.nulls(len(batch), x.type) for x in schema]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _read_back(path: Path, places: list[tuple[pa.Schema, int]]) -> Iterator[pa.RecordBatch]:
    """The file is open only for each read: there may be more runs than a process may open."""
    offset = 0
    for schema, size in places:
        with pa.OSFile(str(path)) as file:
            file.seek(offset)
            data = file.read_buffer(size)
        offset += size
        yield pa.ipc.read_record_batch(data, schema)
    path.unlink()


def _key_ranges(
    runs: list[Iterator[pa.RecordBatch]], least_bytes: int
) -> Iterator[list[pa.RecordBatch]]:
    """All runs' rows in one range of keys after another, so that each can be sorted by itself."""
    current: dict[int, pa.RecordBatch] = {}
    ends: list[tuple[bytes, int]] = []  # a heap of the current blocks' last keys

    def advance(run: int) -> None:
        if (block := next(runs[run], None)) is not None:
            current[run] = block
            heapq.heappush(ends, (block[KEY][-1].as_py(), run))

    for run in range(len(runs)):
        advance(run)
    ready, size = [], 0
    while ends:
        _, run = heapq.heappop(ends)
        ready.append(finished := current.pop(run))
        size += finished.nbytes
        if size >= least_bytes or not ends:
            # No row that is still unread comes before the end of this block.
            last = finished[KEY][-1]
            for other, block in current.items():
                cut = pc.search_sorted(block[KEY], last).as_py()
                ready.append(block[:cut])
                current[other] = block[cut:]
            yield ready
            ready, size = [], 0
        advance(run)
