"""Many small JSON files, read straight into one buffer: plain, gzipped, or in a zip or a tar.

This is only a shorter way. An entry that is anything else, or has anything wrong with it, is
handed back for `containers.py` to open.
"""

import itertools
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from postcrunch.native import Bools, Bytes, Int64s
from postcrunch.native.arrays import pooled
from postcrunch.sources import frames
from postcrunch.sources.entries import SCRIPT, Entry
from postcrunch.sources.indexes import TAR_MAGIC_AT, is_tar
from postcrunch.sources.inflating import gzip_members
from postcrunch.sources.streams import HEAD_BYTES, concatenated
from postcrunch.sources.system_calls import is_worth_batching, read_into

FEWEST_JOINED = 8  # fewer neighbours are better bundled with whatever is around them
NEWLINE = ord("\n")
_GZIP_HEADER, _GZIP_TRAILER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff", struct.Struct("<II")
_GZIPPED_NEWLINE = _GZIP_HEADER + b"\xe3\2\0\x93\6\xd7\x32\1\0\0\0"
_ZIP_HEADER = struct.Struct("<4s22xHH")  # its magic, and the sizes of the name and the extras
_ZIP_HEADER_ROOM = 512
_STORED_BLOCK, _STORED_BYTES = struct.Struct("<?HH"), 0xFFFF


class Joined(NamedTuple):
    """Entries' contents, each followed by a newline."""

    entries: Sequence[Entry]
    data: Bytes
    starts: Int64s  # and the end

    def part(self, first: int, stop: int) -> "Joined":
        start, end = self.starts[[first, stop]]
        starts = self.starts[first : stop + 1] - start
        return Joined(self.entries[first:stop], self.data[start:end], starts)

    def contents(self) -> list[memoryview]:
        data = self.data.data
        return [data[start : end - 1] for start, end in itertools.pairwise(self.starts.tolist())]

    def bytes_at(self, offset: int) -> Bytes:
        """Of each, or its newline if it is shorter."""
        return self.data[np.minimum(self.starts[:-1] + offset, self.starts[1:] - 1)]


Found = Iterator[Joined | Entry]


def gathered(entries: Sequence[Entry], most: int, advance: Callable[[int], None]) -> Found:
    """The same entries in order, with runs of small JSON ones joined, to about `most` bytes."""
    if not is_worth_batching(len(entries)):
        yield from entries
        return
    sizes = np.array([_size_to_read(x) for x in entries])
    for first, stop, is_small in _runs(sizes > 0):
        if not is_small or stop - first < FEWEST_JOINED:
            yield from entries[first:stop]
            continue
        for start, end in _batches(sizes[first:stop], most):
            some = slice(first + start, first + end)
            for found in _read(entries[some], sizes[some], most):
                if isinstance(found, Joined):
                    advance(sum([x.size or 0 for x in found.entries]))
                elif found.opened and found.member:
                    advance(found.size or 0)
                yield found


def _size_to_read(entry: Entry) -> int:
    if not entry.size or entry.size > HEAD_BYTES:
        return 0
    if entry.number is None:
        return entry.size
    is_usual = entry.zipped and not entry.member.endswith(SCRIPT)  # scripts need the zip's index
    return entry.size + _ZIP_HEADER_ROOM if is_usual else 0


def _runs(kinds: Bools | Int64s) -> Iterator[tuple[int, int, int]]:
    """The start, stop and value of each run of equal values."""
    cuts = [0, *(np.flatnonzero(kinds[1:] != kinds[:-1]) + 1).tolist(), len(kinds)]
    return ((first, stop, int(kinds[first])) for first, stop in itertools.pairwise(cuts))


def _batches(sizes: Int64s, most: int) -> Iterator[tuple[int, int]]:
    return ((first, stop) for first, stop, _ in _runs((np.cumsum(sizes) - sizes) // most))


def _starts_of(sizes: Int64s) -> Int64s:
    return np.concatenate([[0], np.cumsum(sizes + 1)])


def _read(entries: Sequence[Entry], sizes: Int64s, most: int) -> Found:
    starts, offsets = _starts_of(sizes), np.array([x.offset or 0 for x in entries])
    raw = Joined(entries, pooled(starts[-1], np.uint8), starts)
    counts = read_into(raw.data, starts[:-1], [x.path for x in entries], offsets, sizes)
    raw.data[starts[1:] - 1] = NEWLINE
    is_zipped = np.array([x.number is not None for x in entries])
    is_gzip = (raw.bytes_at(0) == _GZIP_HEADER[0]) & (raw.bytes_at(1) == _GZIP_HEADER[1])
    ways = _unread, _unzipped, _gunzipped, lambda part, _: _json_in(part)
    for first, stop, way in _runs(np.select([counts < sizes, is_zipped, is_gzip], [0, 1, 2], 3)):
        yield from ways[way](raw.part(first, stop), most)


def _unread(raw: Joined, _: int) -> Found:
    return iter(raw.entries)


def _gunzipped(raw: Joined, most: int) -> Found:
    members = raw.contents()
    sizes = np.array([int.from_bytes(x[-4:], "little") for x in members])
    return _inflated(raw.entries, members, sizes, most)


def _unzipped(raw: Joined, most: int) -> Found:
    members = list(map(_as_gzip, raw.entries, raw.contents()))
    sizes = np.array([x.zipped.size if x.zipped else 0 for x in raw.entries])
    return _inflated(raw.entries, members, sizes, most)


def _as_gzip(entry: Entry, data: memoryview) -> bytes:
    """A zip's member has the same deflate stream, checksum and size as a gzip member."""
    assert entry.zipped and entry.size
    magic, name_size, extra_size = _ZIP_HEADER.unpack_from(data)
    body: list[bytes | memoryview] = [
        data[_ZIP_HEADER.size + name_size + extra_size :][: entry.size]
    ]
    if magic != b"PK\3\4":
        body = []
    elif not entry.zipped.is_deflated:
        parts = [body[0][at : at + _STORED_BYTES] for at in range(0, entry.size, _STORED_BYTES)]
        body = []
        for part in parts:
            body += _STORED_BLOCK.pack(part is parts[-1], len(part), len(part) ^ 0xFFFF), part
    trailer = _GZIP_TRAILER.pack(entry.zipped.checksum, entry.zipped.size & 0xFFFFFFFF)
    return b"".join([_GZIP_HEADER, *body, trailer])


def _inflated(
    entries: Sequence[Entry], members: Sequence[bytes | memoryview], sizes: Int64s, most: int
) -> Found:
    """`sizes` are only what the members say, until the newlines come out in their places."""
    for first, stop, is_small in _runs(sizes <= HEAD_BYTES):
        if not is_small:
            yield from entries[first:stop]
            continue
        for start, end in _batches(sizes[first:stop], most // 2):  # the packed bytes are held too
            some = slice(first + start, first + end)
            starts = _starts_of(sizes[some])
            packed, room = _GZIPPED_NEWLINE.join([*members[some], b""]), int(starts[-1]) + 1
            data = np.frombuffer(concatenated(gzip_members(packed, room, room) or ()), np.uint8)
            if len(data) == starts[-1] and (data[starts[1:] - 1] == NEWLINE).all():
                yield from _json_in(Joined(entries[some], data, starts))
            else:
                yield from entries[some]


def _json_in(joined: Joined) -> Found:
    """What `containers.py` would pass on as it is, and opens as JSON does."""
    contents = joined.contents()
    is_json = (joined.bytes_at(0) | 32 == ord("{")) & (joined.bytes_at(1) != 0)  # not UTF-16
    is_json &= np.array([not frames.opening(x) for x in contents])
    for index in np.flatnonzero(joined.bytes_at(TAR_MAGIC_AT) == ord("u")):
        is_json[index] &= not is_tar(contents[index])
    for first, stop, is_plain in _runs(is_json):
        if is_plain and stop - first >= FEWEST_JOINED:
            yield joined.part(first, stop)
            continue
        for entry, content in zip(joined.entries[first:stop], contents[first:stop], strict=True):
            # To open a zip's member again would take reading the zip's index.
            yield entry._replace(number=None, opened=[bytes(content)]) if entry.zipped else entry
