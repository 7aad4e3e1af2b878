"""For each of many 64-bit keys, the row where it first occurs."""

import pyarrow as pa

from postcrunch.counting.coder import key_of
from postcrunch.native import Bytes, Int32s, Int64s, inline, kernel
from postcrunch.native.arrays import string_buffers, to_numpy
from postcrunch.native.primitives import get, prefetch, put, shift_down, wrapping_mul
from postcrunch.scan.keys import MIXER

AHEAD = 16
STEP = 1024
MOST_ROWS = 1 << 30


@kernel
def _hash_strings(offsets: Int32s, data: Bytes, out: Int64s) -> int:
    for row in range(len(out)):
        put(out, row, key_of(data, get(offsets, row), get(offsets, row + 1)))
    return 0


def fill_keys(values: pa.ChunkedArray, out: Int64s) -> None:
    """Integers are their own keys. Equal strings get equal keys, and others seldom do."""
    for chunk in values.chunks:
        some, out = out[: len(chunk)], out[len(chunk) :]
        if pa.types.is_integer(chunk.type):
            some[:] = to_numpy(chunk)
        else:
            _hash_strings(*string_buffers(chunk), some)


@inline
def _mixed(key: int) -> int:
    key = wrapping_mul(key ^ shift_down(key, 32), MIXER)
    return wrapping_mul(key ^ shift_down(key, 32), MIXER)


@inline
def _slot(table: Int64s, mixed: int) -> int:
    return shift_down(mixed, 33) * len(table) >> 31


@kernel
def mark_repeats(
    keys: Int64s, share: int, shares: int, rows: Int32s, table: Int64s, firsts: Int32s
) -> int:
    """Give each repeat one more than its key's first row. Returns how many, or -1 if out of room.

    A thread takes one `share` of the keys, with STEP `rows` and an empty `table` of its own. A slot
    has 32 bits of a mixed key, then a row and 1.
    """
    repeats, room = 0, len(table) * 3 // 4
    for start in range(0, len(keys), STEP):
        count = 0
        for row in range(start, min(start + STEP, len(keys))):
            put(rows, count, row)
            count += (shift_down(_mixed(get(keys, row)), 17) & 0xFFFF) * shares >> 16 == share
        for at in range(count):
            prefetch(table, _slot(table, _mixed(get(keys, get(rows, min(at + AHEAD, count - 1))))))
            row = get(rows, at)
            mixed = _mixed(get(keys, row))
            slot = _slot(table, mixed)
            held = get(table, slot)
            while held and (
                (held ^ mixed << 32) >> 32 or get(keys, (held & 0xFFFFFFFF) - 1) != get(keys, row)
            ):
                slot = slot + 1 if slot + 1 < len(table) else 0
                held = get(table, slot)
            if held:
                put(firsts, row, held & 0xFFFFFFFF)
                repeats += 1
            elif room:
                put(table, slot, mixed << 32 | row + 1)
                room -= 1
            else:
                return -1
    return repeats
