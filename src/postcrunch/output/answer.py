"""What a writer is given."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from postcrunch.engine.batches import pages


class Look(NamedTuple):
    """What an answer's rows are, and so how a person is shown them."""

    form: Literal["table", "posts", "tree", "bars", "reports"] = "table"
    columns: Sequence[str] = ()  # if a terminal has room for only these. Other formats have all.


class Answer(NamedTuple):
    name: str  # of the analysis
    rows: pa.RecordBatchReader
    single: bool = False  # one object, not a list of rows
    workers: int = 1
    shapes: Callable[[Sequence[str]], Mapping[str, Any]] | None = None  # of a grid's cells
    lines: pa.RecordBatchReader | None = None  # in the place of the rows, if they come spelled
    is_chosen: bool = False  # the user named its columns
    edges: pa.RecordBatchReader | None = None  # of a graph, whose nodes are the rows
    is_directed: bool = True
    look: Look = Look()

    def with_first(self, count: int) -> "Answer":
        """Only so many of its columns, which the user named."""
        schema = pa.schema(list(self.rows.schema)[:count])
        batches = (batch.select(range(count)) for batch in self.rows)
        rows = pa.RecordBatchReader.from_batches(schema, batches)
        return self._replace(rows=rows, is_chosen=True, look=Look())


def in_pages(
    rows: pa.RecordBatchReader, size: int, most_bytes: int = 32 << 20
) -> Iterator[pa.Table]:
    """Pages of `size` rows, or fewer if they are long, whatever batches the rows came in."""
    return map(pa.Table.from_batches, pages(rows, most_bytes, size))
