"""Which posts of a stored part have a query's terms: by the part's word index, or by its text.

The first search of a part writes its index. A part never changes, so the index stays true.
"""

import contextlib
import functools
import itertools
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from postcrunch import model
from postcrunch.engine.batches import pages
from postcrunch.engine.partitions import Partition
from postcrunch.model import sql
from postcrunch.native import Bools
from postcrunch.native.arrays import table_of, to_arrow, whole
from postcrunch.store import Part, Store
from postcrunch.store.parts import read_part
from postcrunch.store.table_file import Damaged, read_table, write_tables
from postcrunch.text import word_index
from postcrunch.text.search import search_for

VERSION = 1  # raise it when the index or a word changes
LEAST_ROWS = 1 << 12  # fewer are searched in a millisecond or two
BATCH_ROWS = 1 << 12

Texts = Callable[[], Iterator[pa.Array]]
_lookup_for = functools.lru_cache(256)(word_index.lookup_for)


def searched(
    partition: Partition,
    part: Part,
    names: tuple[str, ...],
    batch_bytes: int,
    store: Store | None = None,
) -> Partition:
    """The same partition with these `says:` columns. With no store, its text has been checked."""
    if part.table != "posts" or not part.rows:
        return partition
    path = Path(partition.rows)

    def texts() -> Iterator[pa.Array]:
        return _texts(store.checked(part, ["text"]) if store else path, batch_bytes)

    found = _by_index(store, part, names, texts) if store else None
    if found is None:
        found = np.hstack(list(map(search_for(names), texts())))
    rows = np.flatnonzero(found.any(axis=0))
    positions = whole(read_part(path, [model.ORDER])[0]).take(to_arrow(rows))
    columns = {name: to_arrow(x[rows]) for name, x in zip(names, found, strict=True)}
    held = (*partition.columns, *((x, sql.name(x)) for x in names))
    return partition._replace(columns=held, beside=table_of(position=positions, **columns))


def _texts(path: Path, batch_bytes: int) -> Iterator[pa.Array]:
    import pyarrow.parquet as pq

    batches = pq.ParquetFile(path).iter_batches(BATCH_ROWS, columns=["text"], use_threads=False)
    for page in pages(batches, batch_bytes, word_index.MOST_ROWS):
        yield pa.concat_arrays([batch[0] for batch in page])


def _by_index(store: Store, part: Part, names: tuple[str, ...], texts: Texts) -> Bools | None:
    """None if no index can tell, or none can be had."""
    lookups = list(filter(None, map(_lookup_for, names)))
    if len(lookups) < len(names) or part.rows < LEAST_ROWS:
        return None
    # The checksum tells it from a part of the same name in a store that was here before.
    path = store.index_of(part, f"{part.checks['text'][2]}-{unicodedata.unidata_version}-{VERSION}")
    try:
        index = list(_read(path, part))
    except Damaged:
        try:
            _write(path, store, part, texts)
            index = list(_read(path, part))
        except OSError:  # the store is read-only or the disk full, or a writer has removed it
            return None
    found = np.hstack([word_index.candidates(*each, lookups) for each in index])
    doubted = np.logical_or.reduce(found[[not lookup.is_exact for lookup in lookups]])
    start = 0
    for some in texts() if doubted.any() else ():
        rows = np.flatnonzero(doubted[start : start + len(some)])
        found[:, start + rows] = search_for(names)(some.take(to_arrow(rows)))
        start += len(some)
    return found


def _read(path: Path, part: Part) -> Iterator[tuple[pa.Table, int]]:
    """Each table, and the number of posts that it covers."""
    numbers, left = itertools.count(), part.rows
    while left:
        table = read_table(path, next(numbers))
        yield table, (size := int(table.schema.metadata[b"posts"]))
        left -= size


def _write(path: Path, store: Store, part: Part, texts: Texts) -> None:
    tables = (
        word_index.index_of(some).replace_schema_metadata({"posts": str(len(some))})
        for some in texts()
    )
    write_tables(path, tables)
    if not store.still_has(part):  # `forget` has not waited for this reader
        with contextlib.suppress(FileNotFoundError):
            path.unlink()
