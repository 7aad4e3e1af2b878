"""What a writer is given."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pyarrow as pa


class Answer(NamedTuple):
    name: str  # of the analysis
    rows: pa.RecordBatchReader
    single: bool = False  # one object, not a list of rows
    workers: int = 1
    shape_of: Callable[[str], Any] | None = None  # a grid cell's geometry
    labels: pa.Table | None = None  # platform, id and handle of a graph's nodes


def in_pages(rows: pa.RecordBatchReader, size: int) -> Iterator[pa.Table]:
    """All but the last have `size` rows, so what is written does not depend on the batches."""
    pending = pa.Table.from_batches([], rows.schema)
    for batch in rows:
        pending = pa.concat_tables([pending, pa.Table.from_batches([batch])])
        while len(pending) >= size:
            yield pending.slice(0, size)
            pending = pending.slice(size)
    if len(pending):
        yield pending
