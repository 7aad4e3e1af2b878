"""Batches of rows: small ones joined, and large ones cut by their bytes as well as their rows."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.native.arrays import Int64s, list_offsets

VALUE_BYTES = 8  # for a number, or for the offset of a string or list
SMALL_BATCH_ROWS, SMALL_BATCH_BYTES = 4096, 1 << 20


class Batch(NamedTuple):
    """Rows of one table and one platform."""

    name: str
    platform: str
    rows: pa.Table


def merged(batches: Iterable[Batch]) -> list[Batch]:
    """Batches of the same table, platform and types, joined."""
    groups = defaultdict(list)
    for batch in batches:
        groups[batch.name, batch.platform, batch.rows.schema].append(batch.rows)
    return [Batch(name, platform, joined(tables)) for (name, platform, _), tables in groups.items()]


def joined(tables: Sequence[pa.Table]) -> pa.Table:
    """Small batches are slow to scan, so they are copied into larger ones."""
    table = pa.concat_tables(tables)
    few_rows = len(table) < SMALL_BATCH_ROWS * len(tables)
    if not few_rows or table.get_total_buffer_size() > SMALL_BATCH_BYTES * len(tables):
        return table
    if len(tables) == 1:
        return table.combine_chunks()
    larger = map(pa.concat_batches, pages(table.to_batches(), 8 * SMALL_BATCH_BYTES))
    return pa.Table.from_batches(larger, table.schema)


def _bytes_before(array: pa.Array) -> Int64s | None:
    """For each row and for the end, the bytes of all earlier strings and list items, if any."""
    kind = array.type
    if array.null_count == len(array):
        return None
    if pa.types.is_struct(kind):
        return _summed(array.flatten(), len(array))
    if pa.types.is_string(kind) or pa.types.is_binary(kind):
        offsets = list_offsets(array)
        return offsets - np.int64(offsets[0])
    if pa.types.is_list(kind) or pa.types.is_map(kind):
        offsets = list_offsets(array)
        items = array.values[offsets[0] : offsets[-1]]
        return _summed([items], len(items), VALUE_BYTES)[offsets - offsets[0]]
    return None


def _summed(arrays: Iterable[pa.Array], rows: int, bytes_per_row: int = 0) -> Int64s:
    total = np.arange(rows + 1, dtype=np.int64) * bytes_per_row
    for before in map(_bytes_before, arrays):
        if before is not None:
            total += before
    return total


def _offsets(batch: pa.RecordBatch) -> Int64s:
    return _summed(batch.columns, len(batch), VALUE_BYTES * batch.num_columns)


def size_of(batch: pa.RecordBatch) -> int:
    """The bytes that `pages` counts."""
    return int(_offsets(batch)[-1])


def pages(
    batches: Iterable[pa.RecordBatch], most_bytes: int, most_rows: int = sys.maxsize
) -> Iterator[list[pa.RecordBatch]]:
    """The same rows, in pages that end with the row that reaches either limit.

    Where they end depends on the values alone, not on the batches that they came in.
    """
    page, rows, size = [], 0, 0
    for batch in batches:
        before = _offsets(batch)
        start = 0
        while start < len(batch):
            full = int(np.searchsorted(before, before[start] + most_bytes - size))
            stop = min(full, start + most_rows - rows, len(batch))
            page.append(batch[start:stop])
            rows, size = rows + stop - start, size + int(before[stop] - before[start])
            start = stop
            if rows == most_rows or size >= most_bytes:
                yield page
                page, rows, size = [], 0, 0
    if page:
        yield page


def first_rows(batches: Iterable[pa.RecordBatch], count: int) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield batch[:count]
        if (count := count - len(batch)) <= 0:
            return
