"""Mention rows laid out by handle: for one run in its temporary folder, or for good in a store."""

import contextlib
import itertools
import json
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.analyses.trends.mentions import BUCKETS, bucket_of, by_bucket, mention_rows, no_rows
from postcrunch.analyses.trends.rows import Rows
from postcrunch.counting import code_of
from postcrunch.engine.executors import in_order
from postcrunch.engine.reading import TASK_BITS
from postcrunch.engine.run import Run
from postcrunch.errors import PostcrunchError
from postcrunch.native.arrays import to_numpy, whole
from postcrunch.store import Store, disk
from postcrunch.store.shelf import Damaged, read_shelf, write_shelf

VERSION = 1  # raise it when the tagger's model or rules, or the rows, change
SEGMENT_BATCHES = 256  # of posts in one file, which bounds the memory that a bucket takes


class Layout(NamedTuple):
    """Shelves with a table for each bucket, which hold every post before position `covered`."""

    covered: int = 0
    shelves: tuple[Path, ...] = ()

    def bucket(self, number: int) -> list[pa.Table]:
        try:
            return [read_shelf(path, number) for path in self.shelves]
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
    return store.folder / "cache" / f"topics-{VERSION}"


def stored_layout(store: Store | None) -> Layout:
    """Empty if there is none, or if it is of a later commit than this reader's."""
    with contextlib.suppress(OSError, ValueError):
        if store:
            checksum, _, text = (_folder(store) / "index").read_bytes().partition(b" ")
            covered, names = json.loads(text)
            if int(checksum) == zlib.crc32(text) and covered <= store.manifest.tasks << TASK_BITS:
                return Layout(covered, tuple(_folder(store) / Path(name).name for name in names))
    return Layout()


def shelve(run: Run, tables: Iterable[pa.Table], prefix: str) -> Layout:
    """Each table on a temporary shelf of its own."""

    def write(numbered: tuple[int, pa.Table]) -> Path:
        write_shelf(path := run.folder / f"{prefix}-{numbered[0]}", by_bucket(numbered[1]))
        return path

    return Layout(0, tuple(in_order(write, enumerate(tables), 1)))


def _is_sound(layout: Layout) -> bool:
    with contextlib.suppress(PostcrunchError):
        return all(layout.bucket(number) is not None for number in range(BUCKETS))
    return False


def lay_out(run: Run, store: Store) -> None:
    """Tag the posts that the store's layout does not cover yet, and add them to it."""
    layout, end = stored_layout(store), store.manifest.tasks << TASK_BITS
    layout = run.team.from_first(layout if run.team.rank or _is_sound(layout) else Layout())
    if layout.covered == end:
        return
    tables, added = mention_rows(run, f"position >= {layout.covered}"), []
    for segment in itertools.count():
        loose = shelve(run, itertools.islice(tables, SEGMENT_BATCHES), "mentions")
        if not loose.shelves:
            break
        added.append(
            _folder(store)
            / f"{layout.covered >> TASK_BITS}-{end >> TASK_BITS}-{run.team.rank}-{segment}"
        )

        def code(number: int, loose: Layout = loose) -> pa.Table:
            return Rows.of([no_rows(), *loose.bucket(number)]).table()

        write_shelf(added[-1], in_order(code, range(BUCKETS), run.budget.workers))
    shelves = [*layout.shelves, *(path for theirs in run.team.everyone(added) for path in theirs)]
    if run.team.rank == 0:
        _folder(store).mkdir(parents=True, exist_ok=True)
        text = json.dumps([end, [path.name for path in shelves]]).encode()
        disk.replace(_folder(store) / "index", b"%d %s" % (zlib.crc32(text), text))
        for stray in set(_folder(store).iterdir()) - {*shelves, _folder(store) / "index"}:
            stray.unlink()
    run.team.everyone(None)
