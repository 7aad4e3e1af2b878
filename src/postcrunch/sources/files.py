"""Opening a source's file, which may be an object at a URL. Its stamp says which it is."""

import io
import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from postcrunch import system
from postcrunch.sources.entries import STDIN, Entry
from postcrunch.sources.stamps import Stamp, check_unchanged, unchanged
from postcrunch.sources.streams import BLOCK_BYTES, HEAD_BYTES, Block, Views, new_buffer, trimmed
from postcrunch.sources.threads import Item, Result, in_order

if TYPE_CHECKING:
    from postcrunch.sources.remote.objects import Remote

ROOM_BYTES = 16 * HEAD_BYTES  # for small requests that are under way
LEAST_AHEAD_BYTES, MOST_AHEAD_BYTES = 512 << 10, 8 << 20


class _Cursor(threading.local):
    at = 0
    held: tuple[tuple[int, memoryview], ...] = ()  # where each starts, the latest first


class _SharedFile(io.RawIOBase):
    """A file that holds nothing open, so that nobody has to close it.

    Each thread has its own position: in Python 3.12, `zipfile` seeks from the shared one.
    """

    def __init__(self, name: str, size: int) -> None:
        self.name, self._size, self._here = name, size, _Cursor()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (at := offset + (0, self._here.at, self._size)[whence]) < 0:
            raise OSError("before the file's start")
        self._here.at = at
        return at


class _FileByName(_SharedFile):
    def __init__(self, path: str) -> None:
        super().__init__(path, Path(path).stat().st_size)

    def readinto(self, buffer: Any) -> int:
        with Path(self.name).open("rb", buffering=0) as file:
            file.seek(self._here.at)
            size = file.readinto(buffer)
        self._here.at += size
        return size


class RemoteFile(_SharedFile):
    """A request takes as long as many bytes do, so a short read fetches its neighbours too."""

    def __init__(self, remote: "Remote") -> None:
        super().__init__(remote.name, remote.size)
        self._remote, self._expected = remote, list[tuple[int, memoryview]]()

    def expect(self, ranges: Iterable[range]) -> None:
        """Fetch these side by side, in place of the last. Long ones gain nothing by it."""

        def fetched(part: range) -> tuple[int, memoryview]:
            self._remote.read_into(data := new_buffer(len(part)), part.start)
            return part.start, data

        inside = (x for x in ranges if 0 <= x.start < x.stop <= self._size)
        short = _joined(x for x in inside if len(x) <= MOST_AHEAD_BYTES // 2)
        fitting = (x <= 2 * MOST_AHEAD_BYTES for x in itertools.accumulate(map(len, short)))
        self._expected.clear()
        self._expected += overlapped(fetched, itertools.compress(short, fitting), is_remote=True)

    def readinto(self, buffer: Any) -> int:
        start = at = self._here.at
        rest = memoryview(buffer).cast("B")[: max(self._size - at, 0)]
        while rest and (known := self._held_at(at) or self._fetched(at, len(rest))):
            size = min(len(known), len(rest))
            rest[:size], rest, at = known[:size], rest[size:], at + size
        if rest:
            self._remote.read_into(rest, at)
        self._here.at = at + len(rest)
        return self._here.at - start

    def _held_at(self, at: int) -> memoryview | None:
        held = *self._expected, *self._here.held
        return next((x[at - y :] for y, x in held if 0 <= at - y < len(x)), None)

    def _fetched(self, at: int, wanted: int) -> memoryview | None:
        """More each time, while reads follow one another. None if the read is long enough alone."""
        here, start = self._here, at - at % LEAST_AHEAD_BYTES
        before = next((len(x) for y, x in here.held[:1] if y + len(x) == start), 0)
        if wanted >= (size := min(max(2 * before, LEAST_AHEAD_BYTES), MOST_AHEAD_BYTES)):
            return None
        self._remote.read_into(data := new_buffer(min(size, self._size - start)), start)
        totals = itertools.accumulate((len(x) for _, x in here.held), initial=len(data))
        here.held = ((start, data), *here.held)[: sum(x <= MOST_AHEAD_BYTES for x in totals)]
        return data[at - start :]


def _joined(ranges: Iterable[range]) -> list[range]:
    """Neighbours as one, while that is short."""
    joined: list[range] = []
    for part in ranges:
        if (
            joined
            and joined[-1].stop <= part.start < part.stop <= joined[-1].start + LEAST_AHEAD_BYTES
        ):
            part = range(joined.pop().start, part.stop)
        joined.append(part)
    return joined


def opened(path: str, stamp: Stamp | None) -> Any:
    """A binary file, whose reads are whole."""
    return RemoteFile(stamp.remote) if stamp and stamp.remote else Path(path).open("rb")


def shared(path: str, stamp: Stamp | None) -> Any:
    """A binary file for many threads, that need not be closed."""
    return RemoteFile(stamp.remote) if stamp and stamp.remote else _FileByName(path)


def for_library(path: str, stamp: Stamp | None) -> Any:
    """For one that reads a path faster than it does a file of Python's."""
    return RemoteFile(stamp.remote) if stamp and stamp.remote else path


def head_of(entry: Entry) -> bytes:
    """Of a whole file."""
    with unchanged(entry.path, entry.stamp), opened(entry.path, entry.stamp) as file:
        return file.read(min(HEAD_BYTES, entry.size or 0))


def overlapped(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    is_remote: bool,
    room: int = ROOM_BYTES,
) -> Iterator[Result]:
    """`map` of a function that reads about a head. A server is not waited for one at a time."""
    at_once = max(min(room, ROOM_BYTES) // HEAD_BYTES, 2)
    return in_order(function, items, at_once) if is_remote else map(function, items)


def fetched_ahead(
    entries: Iterable[Entry],
    room: int = ROOM_BYTES,
    advance: Callable[[int], None] = lambda _: None,
) -> Iterator[Entry]:
    """The same entries, with the bytes of those that are small and whole objects."""

    def fetched(entry: Entry) -> Entry:
        if not entry.remote or entry.member or entry.remote.size > HEAD_BYTES:
            return entry
        advance(len(data := head_of(entry)))
        return entry._replace(opened=[data])

    return overlapped(fetched, entries, True, room)


def descriptor_of(entry: Entry) -> int:
    """Of a file or a pipe, to be closed. It costs less than a file object."""
    return os.dup(0) if entry.path == STDIN else os.open(entry.path, system.READING)


def blocks_of(entry: Entry, room: int) -> Views:
    """An entry's bytes as they were when it was listed, whatever has been written since.

    About `room` bytes may be fetched ahead.
    """
    start, left = entry.offset or 0, entry.size
    if entry.remote:
        yield from entry.remote.blocks(start, start + (left or 0), room)
        return
    descriptor = descriptor_of(entry)
    try:
        if start:
            os.lseek(descriptor, start, os.SEEK_SET)
        while left != 0 and (block := _next_block(descriptor, left or BLOCK_BYTES)):
            left = left and left - len(block)
            yield block
            if left:  # whoever reads the entry checks at its end, which may be hours away
                check_unchanged(entry.path, entry.stamp)
    finally:
        os.close(descriptor)


def _next_block(descriptor: int, most: int) -> Block:
    if most < BLOCK_BYTES:
        return os.read(descriptor, most)
    buffer = new_buffer(BLOCK_BYTES)  # the system would clear fresh pages for each large `bytes`
    return trimmed(buffer, io.FileIO(descriptor, closefd=False).readinto(buffer))


def beside(entry: Entry, name: str, most: int) -> bytes:
    """The start of another file in its folder, or nothing. At a URL, only one that was listed."""
    if entry.remote:
        other = next((x for x in entry.remote.beside if x.file_name == name), None)
        return RemoteFile(other).read(min(most, other.size)) if other else b""
    try:
        with Path(entry.path).with_name(name).open("rb") as file:
            return b"" if entry.path == STDIN else file.read(most)
    except FileNotFoundError:
        return b""
