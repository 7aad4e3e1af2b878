"""The size and checksum of each input, worked out while the run reads it.

XXH128 takes a fifth of the time of SHA-256, which would slow a report by half.
"""

import itertools
import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash

from postcrunch.engine import stored
from postcrunch.engine.execution import Execution
from postcrunch.engine.read_plan import Step
from postcrunch.engine.tasks import FILE_COST_BYTES, Files, Task, share
from postcrunch.sources.chunks import viewed
from postcrunch.sources.entries import Entry
from postcrunch.sources.files import overlapped
from postcrunch.sources.stamps import Stamp, all_unchanged
from postcrunch.sources.streams import HEAD_BYTES, Block, Views
from postcrunch.sources.system_calls import is_worth_batching, read_into
from postcrunch.sources.urls import is_url
from postcrunch.store import Store

PIECE_BYTES = 4 << 30  # one hash cannot be shared out, so a larger file has one for each piece
WINDOW_BYTES, BATCH_FILES, SMALL_BYTES = 8 << 20, 256, 1 << 16
WORKERS_PER_THREAD = 4

About = dict[str, Any]


class Piece(NamedTuple):
    path: str
    start: int
    size: int
    stamp: Stamp


class _Passing:
    """A pipe's bytes, which cannot be read again."""

    def __init__(self) -> None:
        self.size, self.has_ended, self.hashes = 0, False, [xxhash.xxh3_128()]

    def __call__(self, block: Block) -> None:
        self.has_ended, rest = not block, memoryview(block)
        while rest:
            if not (room := len(self.hashes) * PIECE_BYTES - self.size):
                self.hashes.append(xxhash.xxh3_128())
            self.hashes[-1].update(rest[:room])
            self.size, rest = self.size + len(rest[:room]), rest[room:]

    def about(self) -> About:
        digests = [x.hexdigest() for x in self.hashes]
        return _about(self.size, digests) if self.has_ended else {}


def _about(size: int, digests: list[str]) -> About:
    return {"bytes": size, "xxh128": digests[0] if len(digests) == 1 else digests}


def about_file(path: str) -> About:
    """Of a small file. One that was a pipe is gone."""
    if not Path(path).is_file():
        return {}
    data = Path(path).read_bytes()
    return _about(len(data), [xxhash.xxh3_128_hexdigest(data)])


def _about_store(store: Store) -> About:
    """Its manifest has a checksum of every stored column."""
    manifest = store.manifest
    return {
        "bytes": sum(part.size for part in manifest.parts),
        "commit": manifest.generation,
        "files_ingested": len(manifest.sources),
        "manifest_xxh128": xxhash.xxh3_128_hexdigest(store.manifest_as_read),
    }


class Checksums:
    """Ranks and threads share the files' pieces."""

    def __init__(self, run: Execution) -> None:
        self._run, self._is_over = run, threading.Event()
        self._inputs: dict[str, Stamp | Store | _Passing] = {}
        self._hashing: list[Future[list[tuple[str, str]]]] = []
        self._pool = ThreadPoolExecutor(-(-run.budget.workers // WORKERS_PER_THREAD), "checksum")
        run.cleanup.callback(self._pool.shutdown, cancel_futures=True)
        run.cleanup.callback(self._is_over.set)

    def watch(self, steps: list[Step]) -> list[Step]:
        """The same steps, whose pipes are now hashed as they pass. It starts on the files."""
        steps = list(map(self._noted, steps))
        self._leave_out_earlier_answers()
        pieces = [
            Piece(path, start, min(stamp.size - start, PIECE_BYTES), stamp)
            for path, stamp in self._inputs.items()
            if isinstance(stamp, Stamp)
            for start in range(0, stamp.size or 1, PIECE_BYTES)
        ]
        comm, costs = self._run.comm, [x.size + FILE_COST_BYTES for x in pieces]
        mine = pieces[share(costs, comm.rank, comm.size)] if comm.size > 1 else pieces
        self._hashing = [self._pool.submit(self._hashed, batch) for batch in _batches(mine)]
        return steps

    def _leave_out_earlier_answers(self) -> None:
        """A source's folder may hold them, and they are known to give no rows."""
        outputs = set(map(os.path.realpath, self._run.plan.outputs))
        names = tuple(Path(x).name for x in outputs)
        for path in [x for x in self._inputs if x.endswith(names)]:
            if os.path.realpath(path) in outputs:
                del self._inputs[path]

    def _noted(self, step: Step) -> Step:
        if isinstance(step, stored.Source):
            self._inputs[str(step.store.folder)] = step.store
            return step
        return list(map(self._noted_task, step))

    def _noted_task(self, task: Task) -> Task:
        if isinstance(task, Files):
            return task._replace(entries=tuple(map(self._noted_entry, task.entries)))
        assert task.stamp
        self._inputs[task.path] = task.stamp
        return task

    def _noted_entry(self, entry: Entry) -> Entry:
        if entry.stamp:
            self._inputs[entry.path] = entry.stamp
            return entry
        if entry.path in self._inputs:  # a pipe that is named twice has nothing more to give
            return entry
        self._inputs[entry.path] = passing = _Passing()
        return entry._replace(witness=passing)

    def _hashed(self, pieces: Sequence[Piece]) -> list[tuple[str, str]]:
        paths, is_remote = [x.path for x in pieces], any(x.stamp.remote for x in pieces)
        if is_remote or not is_worth_batching(len(pieces)):
            return list(zip(paths, overlapped(self._digest, pieces, is_remote), strict=True))
        _, offsets, sizes, _ = zip(*pieces, strict=True)
        ends = np.cumsum(sizes)
        out = np.empty(ends[-1], np.uint8)
        with all_unchanged({x.path: x.stamp for x in pieces}):
            counts = read_into(out, ends - sizes, paths, np.array(offsets), np.array(sizes))
        data, digest = out.data, xxhash.xxh3_128_hexdigest
        return [
            (x.path, digest(data[end - count : end]) if count == x.size else self._digest(x))
            for x, end, count in zip(pieces, ends.tolist(), counts.tolist(), strict=True)
        ]

    def _digest(self, piece: Piece) -> str:
        """Of the bytes that the file had when it was listed, which are those that were read."""
        found = xxhash.xxh3_128()
        for block in _blocks(piece, self._run.budget.window):
            if self._is_over.is_set():
                break
            found.update(block)
        return found.hexdigest()

    def inputs(self) -> list[About]:
        """In input order, on the first rank. A path leaves out the folders that all are in."""
        digests: dict[str, list[str]] = {}
        for path, digest in self._run.db.collect([x for y in self._hashing for x in y.result()]):
            digests.setdefault(path, []).append(digest)
        if self._run.comm.rank:
            return []
        spooled = str(self._run.folder)
        named = [x for x, y in self._inputs.items() if not isinstance(y, _Passing)]
        names = _short_names([x for x in named if not (x.startswith(spooled) or is_url(x))])
        names |= {x: x for x in named if is_url(x)}
        found: list[About] = []
        for path, given in self._inputs.items():
            if isinstance(given, _Passing):
                found.append({"kind": "pipe"} | given.about())
            elif isinstance(given, Store):
                found.append({"kind": "store", "name": names[path]} | _about_store(given))
            elif path in names:
                about = _about(given.size, digests[path])
                found.append({"kind": "file", "name": names[path]} | about)
            else:
                found.append({"kind": "table in memory"})
        return found


def _blocks(piece: Piece, room: int) -> Views:
    end = piece.start + piece.size
    if remote := piece.stamp.remote:
        yield from remote.blocks(piece.start, end, room)
        return
    with viewed(piece.path, end, piece.stamp) as view:
        for start in range(piece.start, end, WINDOW_BYTES):
            yield view.view(start, start + WINDOW_BYTES)[0].data


def _batches(pieces: list[Piece]) -> Iterator[list[Piece]]:
    def is_brief(piece: Piece) -> bool:
        return piece.size <= (HEAD_BYTES if piece.stamp.remote else SMALL_BYTES)

    for is_small, run in itertools.groupby(pieces, is_brief):
        while batch := list(itertools.islice(run, BATCH_FILES if is_small else 1)):
            yield batch


def _short_names(paths: list[str]) -> dict[str, str]:
    """Those folders say whose machine it was, and nothing about the data."""
    parts = list(map(os.path.split, paths))
    folders = {x: Path(os.path.abspath(x)) for x in {y for y, _ in parts}}  # noqa: PTH100
    # Folders on two drives of Windows share nothing, and each name then starts with its drive.
    shared = len(os.path.commonprefix([x.parts for x in folders.values()]))  # noqa: RUF071
    inner = {
        x: "".join(z.rstrip(os.sep) + "/" for z in y.parts[shared:]) for x, y in folders.items()
    }
    return {path: inner[x] + name for path, (x, name) in zip(paths, parts, strict=True)}
