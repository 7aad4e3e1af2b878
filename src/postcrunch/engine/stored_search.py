"""Which posts of a stored part have a query's terms: by the part's word index, or by its text.

The first search of a part writes its index.
"""

import functools
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch import model
from postcrunch.engine.part_files import batches_of, kept_for
from postcrunch.engine.partitions import Partition
from postcrunch.native import Bools
from postcrunch.native.arrays import table_of, to_arrow, to_numpy
from postcrunch.store import Part, Store
from postcrunch.store.parts import read_part
from postcrunch.store.table_file import read_table
from postcrunch.text import word_index
from postcrunch.text.search import search_for

VERSION = 1  # raise it when the index or a word changes
LEAST_ROWS = 1 << 12  # fewer are searched in a millisecond or two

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
    positions, found = matches(Path(partition.rows), part, names, batch_bytes, store)
    rows = np.flatnonzero(np.logical_or.reduce(found))
    columns = {name: to_arrow(x[rows]) for name, x in zip(names, found, strict=True)}
    return partition.joined(table_of(position=to_arrow(to_numpy(positions[0])[rows]), **columns))


def matches(
    path: Path, part: Part, names: tuple[str, ...], batch_bytes: int, store: Store | None
) -> tuple[pa.Table, Bools]:
    """The positions of a part's posts, and for each of these columns whether each post has it."""
    lookups = list(filter(None, map(_lookup_for, names)))

    def texts() -> Iterator[pa.Array]:
        checked = store.checked(part, ["text"]) if store else path
        return (x[0] for x in batches_of(checked, ["text"], batch_bytes, word_index.MOST_ROWS))

    may_help = len(lookups) == len(names) and part.rows >= LEAST_ROWS
    if store and may_help and (index := _index_of(store, part, texts)):
        return index.positions, _looked_up(index, names, lookups, texts)
    return read_part(path, [model.ORDER]), np.hstack(list(map(search_for(names), texts())))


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
    def tables() -> Iterator[pa.Table]:
        yield read_part(store.folder / part.path, [model.ORDER]).combine_chunks()
        for some in texts():
            yield word_index.index_of(some).replace_schema_metadata({"posts": str(len(some))})

    return kept_for(store, part, f"{unicodedata.unidata_version}-{VERSION}", tables, _read)


def _read(path: Path) -> Index:
    index = Index(read_table(path), [])
    while sum(size for _, size in index.segments) < len(index.positions):
        table = read_table(path, 1 + len(index.segments))
        index.segments.append((table, int(table.schema.metadata[b"posts"])))
    return index
