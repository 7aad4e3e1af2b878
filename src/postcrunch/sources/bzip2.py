"""bzip2 on several threads, and through a decoder five times as fast as libbz2.

A stream is blocks and a trailer. Each starts with a magic number, at any bit, and a checksum. The
input is cut at every magic, and a few blocks at a time are wrapped as a stream of their own. A
magic may also be there by chance: what it cuts does not decode, and is joined to what follows.
"""

import contextlib
import io
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from postcrunch.sources.codecs import BZIP2
from postcrunch.sources.members import in_turn
from postcrunch.sources.streams import Block, Blocks, Views, new_buffer, trimmed
from postcrunch.sources.threads import Share

BLOCK, TRAILER = 0x314159265359, 0x177245385090
HEADER = b"BZh9"  # the largest block size admits all others
MAGIC_BITS, OPENING_BITS = 48, 80  # the second with the checksum
LONGEST_BLOCK_BYTES = 3 << 20  # 900,000 codes of up to 20 bits, and their tables
MOST_FALSE_MAGICS = 32  # in one block. By chance, there is one in 17 TB.
# Starting the fast decoder takes as long as a block does.
RUN_STRETCHES, RUN_BYTES, FAST_BYTES = 10, 128 << 10, 24 << 10
MOST_RUN_OUTPUT = 24 << 20  # one block can hold 46 MB
_NEXT_STREAM = re.compile(rb"\0*BZh[1-9]")


class Bits(NamedTuple):
    value: int
    size: int

    def then(self, more: "Bits") -> "Bits":
        return Bits(self.value << more.size | more.value, self.size + more.size)

    def whole_bytes(self) -> bytes:
        return (self.value >> self.size % 8).to_bytes(self.size // 8)

    def opens_with(self, magic: int) -> bool:
        return self.size >= OPENING_BITS and self.value >> self.size - MAGIC_BITS == magic

    @property
    def checksum(self) -> int:
        return self.value >> self.size - OPENING_BITS & 0xFFFFFFFF


NO_BITS = Bits(0, 0)


def _bits(data: bytes, start: int, end: int) -> Bits:
    value = int.from_bytes(data[start // 8 : (end + 7) // 8]) >> -end % 8
    return Bits(value & (1 << end - start) - 1, end - start)


# A magic covers a pair of bytes at an even offset, which starts at one of its first 16 bits.
_LEADS: dict[bytes, list[tuple[int, int]]] = {}
for _magic, _lead in itertools.product((BLOCK, TRAILER), range(16)):
    _LEADS.setdefault((_magic >> 32 - _lead & 0xFFFF).to_bytes(2), []).append((_lead, _magic))
_IS_PAIR = np.zeros(1 << 16, bool)
_IS_PAIR[np.frombuffer(b"".join(_LEADS), np.uint16)] = True


def _magics(data: bytes) -> list[int]:
    """The bits at which one starts."""
    hits = np.flatnonzero(_IS_PAIR.take(np.frombuffer(data, np.uint16, len(data) // 2)))
    found = []
    for at in (2 * hits).tolist():
        for lead, magic in _LEADS[data[at : at + 2]]:
            start, end = 8 * at - lead, 8 * at - lead + MAGIC_BITS
            if start >= 0 and end <= 8 * len(data) and _bits(data, start, end).value == magic:
                found.append(start)
    return sorted(found)


def _stretches(blocks: Blocks) -> Iterator[Bits]:
    """From each magic to the next. The last is what is left, or too long to be a block."""
    held, start = b"", 8 * len(HEADER)
    for block in blocks:
        if len(held) > LONGEST_BLOCK_BYTES:
            if not block.strip(b"\0"):  # padding between streams
                continue
            if len(held.rstrip(b"\0")) > LONGEST_BLOCK_BYTES:
                break
        searched = max(len(held) - MAGIC_BITS // 8, 0)
        held += block
        for end in (8 * searched + x for x in _magics(held[searched:])):
            if end > start:
                yield _bits(held, start, end)
                start = end
        done = min(start // 8, len(held))
        held, start = held[done:], start - 8 * done
    yield _bits(held, start, max(8 * len(held), start))


def _runs(stretches: Iterator[Bits]) -> Iterator[list[Bits]]:
    """None has a gap: the records on its two sides must not be joined."""
    run: list[Bits] = []
    size = 0
    for stretch in stretches:
        run.append(stretch)
        size += stretch.size // 8
        is_full = size >= RUN_BYTES * (1 if len(run) >= RUN_STRETCHES else RUN_STRETCHES)
        if is_full or not (stretch.opens_with(BLOCK) or _joins_streams(stretch)):
            yield run
            run, size = [], 0
    yield run


def _combined(checksum: int, block: Bits) -> int:
    return (checksum << 1 & 0xFFFFFFFF | checksum >> 31) ^ block.checksum


def _as_stream(blocks: Sequence[Bits]) -> bytes:
    parts, rest, checksum = [HEADER], NO_BITS, 0
    for block in blocks:
        rest, checksum = rest.then(block), _combined(checksum, block)
        parts.append(rest.whole_bytes())
        rest = Bits(rest.value & (1 << rest.size % 8) - 1, rest.size % 8)
    trailer = Bits(TRAILER << 32 | checksum, OPENING_BITS)
    return b"".join([*parts, rest.then(trailer).then(Bits(0, 7)).whole_bytes()])


def _decoded_quickly(run: list[Bits]) -> Block | None:
    """None unless all its blocks are whole and sound, and worth it, and of a modest size."""
    if len(stream := _as_stream([x for x in run if x.opens_with(BLOCK)])) < FAST_BYTES:
        return None
    import indexed_bzip2

    # The public class, given one thread, decodes with Python's lock held.
    reader = indexed_bzip2._IndexedBzip2FileParallel(io.BytesIO(stream), 1)
    out, size = new_buffer(MOST_RUN_OUTPUT), 0
    with contextlib.closing(reader), contextlib.suppress(RuntimeError, ValueError, IndexError):
        while size < len(out):
            if not (more := reader.readinto(out[size:])):
                return trimmed(out, size)
            size += more
    return None


def _decoded(block: Bits) -> list[Block] | None:
    faults: list[str] = []
    parts = list(in_turn([_as_stream([block])], BZIP2, faults.append))
    return None if faults else parts


def _after_trailer(stretch: Bits) -> bytes:
    size = max(stretch.size - OPENING_BITS, 0) // 8
    return (stretch.value & (1 << 8 * size) - 1).to_bytes(size)


def _joins_streams(stretch: Bits) -> bool:
    return stretch.opens_with(TRAILER) and bool(_NEXT_STREAM.fullmatch(_after_trailer(stretch)))


def unpacked(blocks: Blocks, lose: Callable[[str], None], share: Share) -> Views:
    """Every stream, as far as it can be read."""
    checksum, unsettled, tries = 0, NO_BITS, 0
    runs = _runs(_stretches(blocks))
    for run, data in share.map(lambda x: (x, _decoded_quickly(x)), runs):
        if is_decoded := data is not None and not tries:
            yield data or b""
        for stretch in run:
            unsettled, tries = unsettled.then(stretch), tries + 1
            if _joins_streams(unsettled) and unsettled.checksum == checksum:
                checksum, unsettled, tries = 0, NO_BITS, 0
            elif (
                unsettled.opens_with(BLOCK)
                and (own := [] if is_decoded else _decoded(unsettled)) is not None
            ):
                yield from own
                checksum, unsettled, tries = _combined(checksum, unsettled), NO_BITS, 0
            if tries > MOST_FALSE_MAGICS or unsettled.size > 8 * LONGEST_BLOCK_BYTES:
                yield from _ending(unsettled, checksum, lose)
                return
    yield from _ending(unsettled, checksum, lose)


def _ending(rest: Bits, checksum: int, lose: Callable[[str], None]) -> Views:
    """The last trailer. Of anything else, libbz2 says whether it is cut short or damaged."""
    if not rest.opens_with(TRAILER):
        yield from in_turn([HEADER + rest.whole_bytes()], BZIP2, lose)
    elif rest.checksum == checksum:
        yield from in_turn([_after_trailer(rest)], BZIP2, lose)
    else:
        lose("is damaged: a stream fails its checksum")
