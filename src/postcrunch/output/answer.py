"""What a writer is given."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from postcrunch.engine.batches import pages


class Answer(NamedTuple):
    name: str  # of the analysis
    rows: pa.RecordBatchReader
    single: bool = False  # one object, not a list of rows
    workers: int = 1
    shapes: Callable[[Sequence[str]], Mapping[str, Any]] | None = None  # of a grid's cells
    labels: pa.Table | None = None  # platform, id and handle of a graph's nodes
    lines: pa.RecordBatchReader | None = None  # in the place of the rows, if they come spelled


def in_pages(
    rows: pa.RecordBatchReader, size: int, most_bytes: int = 32 << 20
) -> Iterator[pa.Table]:
    """Pages of `size` rows, or fewer if they are long, whatever batches the rows came in."""
    return map(pa.Table.from_batches, pages(rows, most_bytes, size))
