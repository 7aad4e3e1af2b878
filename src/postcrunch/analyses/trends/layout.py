"""Mention rows laid out by handle: for one run in its temporary folder, or for good in a store."""

import contextlib
import itertools
import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch import system
from postcrunch.analyses.trends.mentions import BUCKETS, bucket_of, by_bucket, mention_rows, no_rows
from postcrunch.analyses.trends.rows import Rows
from postcrunch.counting import code_of
from postcrunch.engine.collector import TASK_BITS
from postcrunch.engine.tables import Tables
from postcrunch.errors import PostcrunchError
from postcrunch.model import tones
from postcrunch.native import Bools, Int64s
from postcrunch.native.arrays import to_arrow, to_numpy, whole
from postcrunch.sources.threads import in_order
from postcrunch.store import Store, disk
from postcrunch.store.table_file import Damaged, read_table, write_tables

VERSION = 4  # raise it when the tagger's model or rules, or the rows, change
SEGMENT_BATCHES = 128  # of posts in one file, which bounds the memory that a bucket takes


class Layout(NamedTuple):
    """Files with a table for each bucket, which hold every post before position `covered`.

    A later commit than `generation` may have deleted or withdrawn some of those `posts`.
    """

    covered: int = 0
    files: tuple[Path, ...] = ()
    generation: int = 0
    posts: int = 0

    def bucket(self, number: int) -> list[pa.Table]:
        try:
            return [read_table(path, number) for path in self.files]
        except Damaged as error:
            advice = "`ingest --topics` will make them again"
            raise PostcrunchError(f"the stored topics are damaged ({error}): {advice}") from error

    def rows_of(self, key: str) -> Iterator[pa.Table]:
        for table in filter(len, self.bucket(bucket_of(key))):
            handles = whole(table["handle"])
            if (code := code_of(handles.dictionary, key)) is not None:
                start, stop = np.searchsorted(to_numpy(handles.indices), [code, code + 1])
                yield table.slice(start, stop - start)


def _folder(store: Store) -> Path:
    return store.cache / f"topics-{VERSION}-{tones.VERSION}"


def stored_layout(store: Store | None) -> Layout:
    """Empty if there is none, or if it is of a later commit than this reader's."""
    with contextlib.suppress(OSError, ValueError):
        if store:
            checksum, _, text = (_folder(store) / "index").read_bytes().partition(b" ")
            covered, names, generation, posts = json.loads(text)
            if int(checksum) == zlib.crc32(text) and generation <= store.manifest.generation:
                files = tuple(_folder(store) / Path(name).name for name in names)
                return Layout(covered, files, generation, posts)
    return Layout()


def spilled(db: Tables, tables: Iterable[pa.Table], prefix: str) -> Layout:
    """Each table on a temporary file of its own."""

    def write(numbered: tuple[int, pa.Table]) -> Path:
        write_tables(path := db.folder / f"{prefix}-{numbered[0]}", by_bucket(numbered[1]))
        return path

    return Layout(0, tuple(in_order(write, enumerate(tables), 1)))


def _is_sound(layout: Layout) -> bool:
    with contextlib.suppress(PostcrunchError):
        return all(layout.bucket(number) is not None for number in range(BUCKETS))
    return False


def live_positions(db: Tables, only: str = "") -> Int64s:
    """Sorted, and never empty. `only` is SQL that narrows the posts."""
    positions = db.broadcast(f"select position from posts_of_any_time {only} union all select -1")
    return to_numpy(db.table(f"from {positions} order by 1")[0])


def is_among(positions: Int64s, live: Int64s | None) -> Bools:
    """With no `live` ones given, all are."""
    if live is None:
        return np.ones(len(positions), bool)
    return live.take(np.searchsorted(live, positions), mode="clip") == positions


def update(db: Tables, store: Store, tag_new_posts: bool) -> None:
    """Take out of the store's layout the posts that are gone, and perhaps add the new ones."""
    layout, end = stored_layout(store), store.manifest.tasks << TASK_BITS
    layout = db.once(lambda: layout if _is_sound(layout) else Layout())
    files, covered = list(layout.files), end if tag_new_posts else layout.covered
    tests = (f"count_if(position < {x})" for x in (layout.covered, covered))
    left, posts = db.total(f"select {', '.join(tests)} from posts")
    if left != layout.posts:
        live = live_positions(db)
        files = db.once(lambda: [_pruned(db, path, live) for path in files])
    if covered > layout.covered:
        files += db.collect(_tagged(db, store, layout.covered))
    db.once(lambda: _commit(store, Layout(covered, tuple(files), store.manifest.generation, posts)))


def _written(db: Tables, folder: Path, bucket: Callable[[int], list[pa.Table]]) -> Path:
    """Coding the rows afresh also leaves out every word that none of them has."""
    path = folder / os.urandom(8).hex()
    coded = in_order(
        lambda x: Rows.of([no_rows(), *bucket(x)]).table(), range(BUCKETS), db.budget.workers
    )
    write_tables(path, coded)
    return path


def _pruned(db: Tables, path: Path, live: Int64s) -> Path:
    def kept(number: int) -> Bools:
        return is_among(to_numpy(read_table(path, number)["position"]), live)

    if all(kept(number).all() for number in range(BUCKETS)):
        return path
    return _written(db, path.parent, lambda x: [read_table(path, x).filter(to_arrow(kept(x)))])


def _tagged(db: Tables, store: Store, first: int) -> list[Path]:
    tables, added = mention_rows(db, f"position >= {first}"), []
    while (loose := spilled(db, itertools.islice(tables, SEGMENT_BATCHES), "mentions")).files:
        added.append(_written(db, _folder(store), loose.bucket))
    return added


def _commit(store: Store, layout: Layout) -> None:
    (folder := _folder(store)).mkdir(parents=True, exist_ok=True)
    text = json.dumps(layout._replace(files=[x.name for x in layout.files])).encode()  # type: ignore[arg-type]
    disk.replace(folder / "index", b"%d %s" % (zlib.crc32(text), text))
    for stray in set(folder.iterdir()) - {*layout.files, folder / "index"}:
        system.patiently(stray.unlink)
    for older in set(folder.parent.glob("topics-*")) - {folder}:
        shutil.rmtree(older)


def is_out_of_date(store: Store) -> bool:
    """Whether it has a layout that may hold posts which are gone."""
    has_one = any(_folder(store).parent.glob("topics-*"))
    return has_one and stored_layout(store).generation != store.manifest.generation
