"""Bytes to tapes, a window at a time, with the way back from a position to its source."""

import bisect
import contextlib
import io
import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from postcrunch.errors import InputError
from postcrunch.model.ledger import Rejection
from postcrunch.native import Bytes
from postcrunch.native.arrays import pooled
from postcrunch.scan import RECORD, Keys, Tape
from postcrunch.scan.boundary import MAX_GAP_BYTES
from postcrunch.scan.lines import LOOK_BACK
from postcrunch.scan.record import MAX_RECORD_BYTES
from postcrunch.scan.syntax import COMMA, OPEN_OBJECT
from postcrunch.sources import files
from postcrunch.sources.mapping import CAN_MAP, mapped
from postcrunch.sources.stamps import Stamp, check_unchanged, unchanged
from postcrunch.sources.streams import Blocks, Views, concatenated, first_blocks

SLACK_BYTES = 1 << 20  # past a window's end, for the record that starts inside it
STREAM_WINDOW_BYTES = 16 << 20
WINDOW_RECORDS = 1 << 17  # each costs memory, however few its bytes
VALUE_BYTES = 12  # a window may hold one value for so many of its bytes; posts take 20 or more
NO_STOP = 1 << 62
# Uneven, so that a sample does not fall in step with a pattern in the data.
_SCATTER = np.arange(1024) ** 2 * 2654435761 >> 11


class Piece(NamedTuple):
    """A whole small document, or JSON lines that stand for another format's rows from `line`."""

    name: str
    data: bytes | memoryview
    unit: str = ""
    line: int = 1


@dataclass
class Chunk:
    """A tape, and where in which source each stretch of its bytes came from."""

    tape: Tape
    pieces: Sequence[Piece]
    starts: list[int]
    open_arrays: list[int]
    bounds: tuple[int, int]  # where its first record starts, and the one after its last

    def piece_at(self, position: int) -> int:
        return bisect.bisect_right(self.starts, position) - 1

    def end_of(self, index: int) -> int:
        """Where a piece's bytes end."""
        return self.starts[index + 1] - 1 if index + 1 < len(self.starts) else len(self.tape.data)

    def rejection(self, start: int, end: int, cause: str, exact: bool) -> Rejection:
        """Counting lines takes time, so only an `exact` rejection names one."""
        index = self.piece_at(start)
        piece, origin = self.pieces[index], self.starts[index]
        place = f"byte {start - origin:,}"
        if origin >= 0 and (exact or piece.unit):
            line = piece.line + np.count_nonzero(self.tape.data[origin:start] == ord("\n"))
            place = f"{piece.unit} {line:,}" if piece.unit else f"line {line:,}, {place}"
        raw = self.tape.data[start : min(end, start + MAX_RECORD_BYTES)].tobytes()
        return Rejection(piece.name, place, cause, raw)


def _room_in(data: Bytes, window: int) -> int:
    """How many of these bytes hold as many values as a window may, going by a sample of them.

    Memory goes by values, and a list of digits has ten times as many to the byte as posts do.
    """
    step = len(data) // len(_SCATTER) + 1
    places = np.arange(len(_SCATTER)) * step + _SCATTER % step
    sample = data[places[places < len(data)]]
    values = step * np.cumsum((sample == COMMA) | (sample | 32 == OPEN_OBJECT))
    most = max(window // VALUE_BYTES, WINDOW_RECORDS)
    return step * int(np.searchsorted(values, most, "right"))


def joined(
    pieces: Sequence[Piece], keys: Keys, most_records: int = NO_STOP, data: Bytes | None = None
) -> Chunk:
    """Many small documents on one tape, so that they share the cost of each later step.

    `data` is their bytes, a newline apart, if those are at hand.
    """
    if data is None:
        data = np.frombuffer(b"\n".join(piece.data for piece in pieces), np.uint8)
    tape = Tape(data, keys, most_records)
    *starts, _ = limits = [0, *itertools.accumulate(len(piece.data) + 1 for piece in pieces)]
    tape.origins = np.array(starts)
    open_arrays = tape.walk_documents([at - 1 for at in limits[1:]])
    return Chunk(tape, pieces, starts, open_arrays, (0, len(data)))


def bundles(
    pieces: Sequence[Piece], keys: Callable[[], Keys], window: int, data: Bytes | None = None
) -> Iterator[Chunk]:
    """`joined`, in as many chunks as keep to a window's limits. One piece is never split."""
    if len(pieces) <= 1:
        yield from (joined([piece], keys()) for piece in pieces)
        return
    chunk = joined(pieces, keys(), WINDOW_RECORDS, data)
    if not chunk.tape.is_full() and _room_in(chunk.tape.data, window) >= len(chunk.tape.data):
        yield chunk
        return
    del chunk
    yield from bundles(pieces[: len(pieces) // 2], keys, window)
    yield from bundles(pieces[len(pieces) // 2 :], keys, window)


class Viewable(Protocol):
    def view(self, start: int, end: int) -> tuple[Bytes, bool]:
        """The bytes from `start` to about `end`, and whether they are the last."""


class FileView:
    """A file's first `size` bytes. What is made of a view counts only once `check` has passed."""

    def __init__(self, file: io.BufferedReader, size: int, stamp: Stamp | None) -> None:
        self._file, self._size, self._stamp = file, size, stamp
        self._can_map, self._lost = CAN_MAP and not (stamp and stamp.remote), False
        self._last_start, self._last = 0, np.empty(0, np.uint8)

    def view(self, start: int, end: int) -> tuple[Bytes, bool]:
        end = min(end, self._size)
        if self._can_map and start < end:  # far cheaper than reading
            return mapped(self._file.fileno(), start, end, self._lose), end == self._size
        data = pooled(max(end - start, 0), np.uint8)
        # Views overlap, by as much as a record may take.
        known = self._last[start - self._last_start :][: len(data) * (start >= self._last_start)]
        data[: len(known)], rest = known, data[len(known) :]
        self._file.seek(start + len(known))
        if self._file.readinto(rest.data) < len(rest):
            self._lose()
        self._last_start, self._last = start, data
        return data, end == self._size

    def _lose(self) -> None:
        self._lost = True

    def check(self) -> None:
        check_unchanged(self._file.name, self._stamp)
        if self._lost:
            raise InputError(
                f"{self._file.name} shrank, or its disk failed, while it was being read"
            )


@contextlib.contextmanager
def viewed(path: str, size: int, stamp: Stamp | None) -> Iterator[FileView]:
    """It is checked at the end, and a change is the cause to give for any error inside."""
    with unchanged(path, stamp, check_at_end=False), files.opened(path, stamp) as file:
        yield (view := FileView(file, size, stamp))
        view.check()


class StreamView:
    def __init__(self, blocks: Views) -> None:
        self._blocks, self._start, self._held = blocks, 0, memoryview(b"")

    def view(self, start: int, end: int) -> tuple[Bytes, bool]:
        if start > (held_end := self._start + len(self._held)):
            self._take(held_end, start)
        return self._take(start, end)

    def _take(self, start: int, end: int) -> tuple[Bytes, bool]:
        rest = self._held[start - self._start :]
        more = first_blocks(self._blocks, end - start - len(rest) - 1)
        self._start, self._held = start, concatenated([rest, *more])
        return np.frombuffer(self._held[: end - start], np.uint8), len(self._held) < end - start


class Lost(InputError):
    """No record starts within reach."""


def windows(
    name: str,
    source: Viewable,
    keys: Callable[[], Keys],
    start: int = 0,
    stop: int = NO_STOP,
    *,
    window: int = STREAM_WINDOW_BYTES,
    guess_indent: int | None = None,
) -> Iterator[Chunk]:
    """The records that start from `start` and before `stop`."""
    slack, size = SLACK_BYTES, window
    while True:
        size = min(size, window)
        base, limit = max(start - LOOK_BACK, 0), min(stop, start + size)
        data, final = source.view(base, max(start, limit) + slack)
        tape = Tape(data, keys(), WINDOW_RECORDS)
        tape.origins = np.array([-base])
        room = max(_room_in(data[start - base : limit - base], window), 1)
        walk = tape.walk(
            start - base, min(start + room, limit) - base, final=final, guess_indent=guess_indent
        )
        wanting = 0 if walk.finished else len(data) - walk.end
        if walk.lost or wanting > MAX_GAP_BYTES + MAX_RECORD_BYTES:
            raise Lost(
                f"{name}, byte {base + walk.end:,}: a record is damaged or longer than "
                f"{MAX_RECORD_BYTES >> 20} MB, and no other starts within {MAX_GAP_BYTES >> 20} MB"
            )
        yield Chunk(tape, [Piece(name, b"")], [-base], [walk.open_arrays], (walk.first, walk.end))
        slack = SLACK_BYTES + 2 * wanting
        # A window that was full of records or values before its end is followed by a shorter one.
        full = walk.finished and base + walk.end < limit
        size = 2 * (base + walk.end - start) if full else 2 * size
        start, guess_indent = base + walk.end, None
        if walk.finished and (start >= stop or (final and walk.end >= len(data))):
            return
        del data, tape  # so that the next window can have their memory


def parsed_records(name: str, blocks: Blocks, start: int = 0) -> Iterator[Any]:
    """Each record as Python objects, or its Rejection: for formats too small to need paths."""
    raw, keys, source = RECORD.raw(), Keys([]), StreamView(blocks)
    for chunk in windows(name, source, lambda: keys, start):
        tape = chunk.tape
        yield from (chunk.rejection(*damage, exact=False) for damage in tape.damage())
        for at, text in zip(tape.positions(tape[RECORD]), tape[raw].to_pylist(), strict=True):
            try:
                yield json.loads(text or "?", strict=False)
            except ValueError as error:
                yield chunk.rejection(int(at), int(at) + len(text or ""), str(error), exact=False)
