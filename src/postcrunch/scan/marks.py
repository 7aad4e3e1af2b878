"""Stage one: where the brackets and colons are, 64 bytes at a time.

The masks are those of simdjson's first stage (Langdale and Lemire, 2019). A newline inside a
string is listed too, since it proves damage.
"""

import numpy as np

from postcrunch.native import Bytes, Int32s, Int64s, helper, inline
from postcrunch.native.primitives import (
    classify,
    count_bits,
    get,
    lowest_bit,
    out_of_line,
    prefetch,
    put,
    shift_down,
    wrapping_sub,
)
from postcrunch.scan.syntax import peek

STRIP = 8192  # bytes marked at a time, so that stage two finds them in the first-level cache
ODD_BITS = 0xAAAAAAAAAAAAAAAA - (1 << 64)

# The slots of `cursor`. IN_STRING is all ones or zero, and ESCAPED one or zero: what the last
# block carries into the next. STARVED is set by any step that wanted bytes past the end.
# From MASKS on come the position and mask of each block of the strip that has marks.
NEXT_BLOCK, IN_STRING, ESCAPED, TAKEN, LISTED, STARVED, MASKS = range(7)

Marks = tuple[Int32s, Int64s, Bytes]  # positions, cursor, room for a ragged last block


def new_marks() -> Marks:
    cursor = np.zeros(MASKS + STRIP // 32, np.int64)
    return np.empty(STRIP + 72, np.int32), cursor, np.empty(64, np.uint8)


@inline
def forget(marks: Marks) -> None:
    """Drop what is listed, so that marking starts afresh at the next record."""
    for slot in (NEXT_BLOCK, TAKEN, LISTED):
        put(marks[1], slot, 0)


@inline
def _escapes(slashes: int, escaped: int) -> tuple[int, int]:
    """The bytes that follow an odd run of backslashes, and whether the next block's first does."""
    starts = slashes & ~escaped
    runs = wrapping_sub((starts << 1) | ODD_BITS, starts) ^ ODD_BITS
    return runs ^ (slashes | escaped), shift_down(runs & slashes, 63)


@inline
def _between(quotes: int) -> int:
    """A running xor: set from each opening quote up to its closing one."""
    quotes ^= quotes << 1
    quotes ^= quotes << 2
    quotes ^= quotes << 4
    quotes ^= quotes << 8
    quotes ^= quotes << 16
    return quotes ^ (quotes << 32)


@inline
def _block(data: Bytes, at: int, in_string: int, escaped: int) -> tuple[int, int, int]:
    quotes, slashes, marks = classify(data, at)
    hidden, escaped = _escapes(slashes & ~marks, escaped)
    text = _between(quotes & ~hidden) ^ in_string
    # Marks count outside strings, except the newline (which is among `slashes`): only inside.
    return marks & ~(text ^ slashes), text >> 63, escaped


@inline
def _list_some(positions: Int32s, listed: int, at: int, bits: int, count: int) -> int:
    for i in range(count):
        put(positions, listed + i, at + lowest_bit(bits))
        bits &= wrapping_sub(bits, 1)
    return bits


@inline
def _list(positions: Int32s, listed: int, at: int, bits: int) -> int:
    """Write a fixed number of positions whether or not they exist: that is faster than asking."""
    total = listed + count_bits(bits)
    bits = _list_some(positions, listed, at, bits, 6)
    listed += 6
    while bits:
        bits = _list_some(positions, listed, at, bits, 6)
        listed += 6
    return total


@inline
def _keep(cursor: Int64s, slot: int, at: int, bits: int) -> int:
    put(cursor, slot, at)
    put(cursor, slot + 1, bits)
    return slot + 2 * (bits != 0)


@helper
def mark_strip(data: Bytes, marks: Marks) -> int:
    """List the marks of the next strip, and return how many there are, or -1 at the end."""
    out_of_line()
    positions, cursor, ragged = marks
    at, in_string, escaped = get(cursor, NEXT_BLOCK), get(cursor, IN_STRING), get(cursor, ESCAPED)
    if at >= len(data):
        put(cursor, STARVED, 1)
        return -1
    kept = MASKS
    last = min(at + STRIP, len(data)) - 64
    if at > last:
        for i in range(64):
            put(ragged, i, max(peek(data, at + i), 0))
        kept = _keep(cursor, kept, at, _block(ragged, 0, in_string, escaped)[0])
        at += 64
    while at <= last:
        prefetch(data, at + 2048)
        bits, in_string, escaped = _block(data, at, in_string, escaped)
        kept = _keep(cursor, kept, at, bits)
        at += 64
    put(cursor, NEXT_BLOCK, at)
    put(cursor, IN_STRING, in_string)
    put(cursor, ESCAPED, escaped)
    # A loop of its own: a mispredicted branch above would throw away the vector work in flight.
    listed = 0
    for slot in range(MASKS, kept, 2):
        listed = _list(positions, listed, get(cursor, slot), get(cursor, slot + 1))
    return listed


@inline
def marks_after(data: Bytes, at: int, marks: Marks) -> tuple[int, int]:
    """The index of the first mark past `at`, which is in no string, and the number listed."""
    positions, cursor, _ = marks
    taken, listed = get(cursor, TAKEN), get(cursor, LISTED)
    while taken < listed and get(positions, taken) <= at:
        taken += 1
    if get(cursor, NEXT_BLOCK) <= at:
        put(cursor, NEXT_BLOCK, at + 1)
        put(cursor, IN_STRING, 0)
        put(cursor, ESCAPED, 0)
    return taken, listed
