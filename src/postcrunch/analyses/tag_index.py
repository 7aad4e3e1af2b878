"""Items as lists of tag codes, and for each tag the items that hold it."""

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.analyses.urls import link_rows
from postcrunch.counting import Lists, inverted
from postcrunch.counting.coder import Coder
from postcrunch.counting.codes import sorted_names
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.native.arrays import list_offsets, strings, table_of, to_arrow, to_numpy, whole

MAX_TAGS = 1000  # on one record, whose pairs grow with the square
NAMED = 10


class TagIndex(NamedTuple):
    names: pa.Array  # sorted, so that a lower code wins a tie
    items: Lists
    holders: Lists
    notes: list[str]

    def tables(self) -> list[pa.Table]:
        numbers = (
            to_arrow(x)
            for lists in (self.items, self.holders)
            for x in (lists.offsets, lists.values)
        )
        return [table_of(x=x) for x in (self.names, strings(self.notes), *numbers)]

    @classmethod
    def of(cls, tables: list[pa.Table]) -> "TagIndex":
        names, notes, *arrays = (whole(table[0]) for table in tables)
        numbers = [to_numpy(array) for array in arrays]
        return cls(names, Lists(*numbers[:2]), Lists(*numbers[2:]), notes.to_pylist())


def tag_index(db: Tables, per: str) -> TagIndex:
    """The index is not partitioned, since any tag may meet any other."""
    return TagIndex.of(db.cached(("tag index", per), 6, lambda: _build(db, per).tables()))


def _oversized(db: Tables) -> list[str]:
    found = db.broadcast(f"select id::varchar as id from posts where len(tags) > {MAX_TAGS}")
    rows = db.rows(f"select id, count(*) over () from {found} order by id limit {NAMED}")
    ids = ", ".join(id for id, _ in rows)
    return [f"left out {count:,} with over {MAX_TAGS:,} tags: {ids}" for _, count in rows[:1]]


def _link_tags(rows: str) -> str:
    pairs = f"select distinct url, tag from (select url, unnest(tags) as tag from {rows})"
    return f"select list(tag) as tags from ({pairs}) group by url"


def _build(db: Tables, per: str) -> TagIndex:
    notes, source = _oversized(db), f"(from posts where len(tags) between 1 and {MAX_TAGS})"
    if per == "link":
        source = db.in_passes(link_rows(db, source), "url", _link_tags, 1000)
        source = db.materialized(f"from {source}")
    source = db.broadcast(f"select tags from {source}")
    [(count, size)] = db.rows(f"select count(*), coalesce(sum(len(tags)), 0) from {source}")
    if count >= 1 << 31:
        raise InputError(
            "related takes at most 2,147,483,647 tagged items: use --since and --until"
        )
    folder = db.folder if 8 * (count + size) > db.budget.held else None
    items = Lists(_room(count + 1, np.int64, folder), _room(size, np.int32, folder))
    coder, done = Coder(), 0
    for batch in db.stream(f"from {source}"):
        start, ends = items.offsets[done], list_offsets(batch[0]).astype(np.int64)
        items.offsets[done : done + len(ends)] = start + ends - ends[0]
        items.values[start : start + ends[-1] - ends[0]] = coder.codes(batch[0].flatten())
        done += len(batch)
    ranks, names = sorted_names(coder.names())
    for start in range(0, size, 1 << 20):
        codes = items.values[start : start + (1 << 20)]
        codes[:] = ranks.take(codes)
    return TagIndex(names, items, inverted(items, len(names), _room(size, np.int32, folder)), notes)


def _room(size: int, kind: Any, folder: Path | None) -> np.ndarray:
    """Zeros in memory, or in a file whose pages the system may put out."""
    if not folder or not size:
        return np.zeros(size, kind)
    with tempfile.TemporaryFile(dir=folder) as file:  # it goes when it is no longer mapped
        # Writing to a hole on a full disk would kill the process, so the space is taken first.
        zeros = bytes(1 << 20)
        file.writelines(zeros for _ in range((size * np.dtype(kind).itemsize >> 20) + 1))
        file.flush()
        return np.asarray(np.memmap(file, kind, "r+", shape=size))
