"""What is worked out from one stored part, and kept. A part never changes, so it stays true."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

from postcrunch import model
from postcrunch.engine.batches import pages
from postcrunch.store import Part, Store
from postcrunch.store.table_file import Damaged, write_tables

BATCH_ROWS = 1 << 12
T = TypeVar("T")


def kept_for(
    store: Store,
    part: Part,
    version: str,
    make: Callable[[], Iterable[pa.Table]],
    read: Callable[[Path], T],
) -> T | None:
    """What `read` finds in the file of these tables, or None if that cannot be written."""
    # The checksums tell it from a part of the same name in a store that was here before.
    checksums = (str(part.checks[column][2]) for column in ("text", model.ORDER))
    path = store.index_of(part, "-".join([*checksums, version]))
    with contextlib.suppress(Damaged):
        return read(path)
    with contextlib.suppress(OSError):  # read-only or full, or a writer has removed the file
        write_tables(path, make())
        if not store.still_has(part):  # `forget` has not waited for this reader
            path.unlink()
        return read(path)
    return None


def batches_of(
    path: Path, columns: list[str], most_bytes: int, most_rows: int
) -> Iterator[pa.RecordBatch]:
    import pyarrow.parquet as pq

    batches = pq.ParquetFile(path).iter_batches(BATCH_ROWS, columns=columns, use_threads=False)
    return map(pa.concat_batches, pages(batches, most_bytes, most_rows))
