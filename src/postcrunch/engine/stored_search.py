"""Which posts of a stored part have a query's terms: by the part's word index, or by its text.

The first search of a part writes its index. A part never changes, so the index stays true.
"""

import contextlib
import functools
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch import model
from postcrunch.engine.batches import pages
from postcrunch.engine.partitions import Partition
from postcrunch.model import sql
from postcrunch.native import Bools
from postcrunch.native.arrays import table_of, to_arrow, to_numpy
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


class Index(NamedTuple):
    """A part's, as the tables of one file. It spares a search the opening of the part."""

    positions: pa.Table
    segments: list[tuple[pa.Table, int]]  # each with the number of posts that it covers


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
    path, lookups = Path(partition.rows), list(filter(None, map(_lookup_for, names)))

    def texts() -> Iterator[pa.Array]:
        return _texts(store.checked(part, ["text"]) if store else path, batch_bytes)

    may_help = len(lookups) == len(names) and part.rows >= LEAST_ROWS
    if store and may_help and (index := _index_of(store, part, texts)):
        positions, found = index.positions, _looked_up(index, names, lookups, texts)
    else:
        positions = read_part(path, [model.ORDER])
        found = np.hstack(list(map(search_for(names), texts())))
    rows = np.flatnonzero(np.logical_or.reduce(found))
    columns = {name: to_arrow(x[rows]) for name, x in zip(names, found, strict=True)}
    hits = table_of(position=to_arrow(to_numpy(positions[0])[rows]), **columns)
    held = (*partition.columns, *((x, sql.name(x)) for x in names))
    return partition._replace(columns=held, beside=hits)


def _texts(path: Path, batch_bytes: int) -> Iterator[pa.Array]:
    import pyarrow.parquet as pq

    batches = pq.ParquetFile(path).iter_batches(BATCH_ROWS, columns=["text"], use_threads=False)
    for page in pages(batches, batch_bytes, word_index.MOST_ROWS):
        yield pa.concat_arrays([batch[0] for batch in page])


def _looked_up(
    index: Index, names: tuple[str, ...], lookups: list[word_index.Lookup], texts: Texts
) -> Bools:
    found = np.hstack([word_index.candidates(*segment, lookups) for segment in index.segments])
    doubted = np.logical_or.reduce(found[[not lookup.is_exact for lookup in lookups]])
    start = 0
    for some in texts() if doubted.any() else ():
        rows = np.flatnonzero(doubted[start : start + len(some)])
        found[:, start + rows] = search_for(names)(some.take(to_arrow(rows)))
        start += len(some)
    return found


def _index_of(store: Store, part: Part, texts: Texts) -> Index | None:
    # The checksums tell it from a part of the same name in a store that was here before.
    checksums = (part.checks[column][2] for column in ("text", model.ORDER))
    ending = "-".join(map(str, [*checksums, unicodedata.unidata_version, VERSION]))
    with contextlib.suppress(Damaged):
        return _read(store.index_of(part, ending))
    with contextlib.suppress(OSError):  # read-only or full, or a writer has removed the file
        _write(store.index_of(part, ending), store, part, texts)
        return _read(store.index_of(part, ending))
    return None


def _read(path: Path) -> Index:
    index = Index(read_table(path), [])
    while sum(size for _, size in index.segments) < len(index.positions):
        table = read_table(path, 1 + len(index.segments))
        index.segments.append((table, int(table.schema.metadata[b"posts"])))
    return index


def _write(path: Path, store: Store, part: Part, texts: Texts) -> None:
    def tables() -> Iterator[pa.Table]:
        yield read_part(store.folder / part.path, [model.ORDER]).combine_chunks()
        for some in texts():
            yield word_index.index_of(some).replace_schema_metadata({"posts": str(len(some))})

    write_tables(path, tables())
    if not store.still_has(part):  # `forget` has not waited for this reader
        path.unlink()
