"""What a writer is given."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pyarrow as pa


class Answer(NamedTuple):
    name: str  # of the analysis
    rows: pa.RecordBatchReader
    single: bool = False  # one object, not a list of rows
    workers: int = 1
    shape_of: Callable[[str], Any] | None = None  # a grid cell's geometry
    labels: pa.Table | None = None  # platform, id and handle of a graph's nodes
