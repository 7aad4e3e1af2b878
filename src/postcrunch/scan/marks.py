"""Stage one: where the brackets and colons are, 64 bytes at a time.

The masks are those of simdjson's first stage (Langdale and Lemire, 2019). Each block gives two:
its colons, and its marks. Marks are the brackets and whatever may prove damage: a newline inside a
string, and a colon that does not directly follow a quote.
"""

import numpy as np

from postcrunch.native import Bytes, Int64s, helper, inline
from postcrunch.native.primitives import (
    classify,
    get,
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
# From BLOCKS on come the strip's blocks, and TAKEN and LISTED are slots among those.
NEXT_BLOCK, IN_STRING, ESCAPED, TAKEN, LISTED, STARVED, BLOCKS = range(7)
BASE, MARKS, COLONS = range(3)
BLOCK = 3

Marks = tuple[Int64s, Bytes]  # the cursor, and room for a ragged last block


def new_marks() -> Marks:
    return np.zeros(BLOCKS + BLOCK * (STRIP // 64 + 1), np.int64), np.empty(64, np.uint8)


@inline
def forget(marks: Marks) -> None:
    """Drop what is listed, so that marking starts afresh at the next record."""
    put(marks[0], NEXT_BLOCK, 0)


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
def _block(data: Bytes, at: int, in_string: int, escaped: int) -> tuple[int, int, int, int]:
    quotes, slashes, marks = classify(data, at)
    hidden, escaped = _escapes(slashes & ~marks, escaped)
    text = _between(quotes & ~(marks | hidden)) ^ in_string
    # Marks count outside strings, except the newline (which is among `slashes`): only inside.
    found = marks & ~(text ^ slashes)
    colons = found & quotes
    return found & ~(colons & (quotes & ~marks) << 1), colons, text >> 63, escaped


@inline
def _keep(cursor: Int64s, slot: int, at: int, marks: int, colons: int) -> int:
    put(cursor, slot + BASE, at)
    put(cursor, slot + MARKS, marks)
    put(cursor, slot + COLONS, colons)
    return slot + BLOCK * (marks | colons != 0)


@helper
def mark_strip(data: Bytes, marks: Marks) -> int:
    """List the next strip's blocks that hold anything. Returns their last slot, or -1 at the end.

    The loop has no branch to mispredict, which would throw away the vector work in flight.
    """
    out_of_line()
    cursor, ragged = marks
    at, in_string, escaped = get(cursor, NEXT_BLOCK), get(cursor, IN_STRING), get(cursor, ESCAPED)
    if at >= len(data):
        put(cursor, STARVED, 1)
        return -1
    listed, last = BLOCKS, min(at + STRIP, len(data)) - 64
    if at > last:
        for i in range(64):
            put(ragged, i, max(peek(data, at + i), 0))
        found, colons, _, _ = _block(ragged, 0, in_string, escaped)
        listed, at = _keep(cursor, listed, at, found, colons), at + 64
    while at <= last:
        prefetch(data, at + 2048)
        found, colons, in_string, escaped = _block(data, at, in_string, escaped)
        listed, at = _keep(cursor, listed, at, found, colons), at + 64
    put(cursor, NEXT_BLOCK, at)
    put(cursor, IN_STRING, in_string)
    put(cursor, ESCAPED, escaped)
    put(cursor, LISTED, listed)
    return listed


@inline
def marks_after(cursor: Int64s, at: int) -> tuple[int, int, int, int]:
    """The next block's slot, and the base and masks of what is left of the one that holds `at`.

    `at` must be an opening brace outside any string, unless what was listed has been forgotten.
    """
    if get(cursor, NEXT_BLOCK) <= at:
        put(cursor, NEXT_BLOCK, at + 1)
        for slot in (IN_STRING, ESCAPED, LISTED):
            put(cursor, slot, 0)
        return 0, 0, 0, 0
    taken = get(cursor, TAKEN)
    while get(cursor, taken + BASE) + 64 <= at:
        taken += BLOCK
    base = get(cursor, taken + BASE)
    later = -2 << at - base
    return (
        taken + BLOCK,
        base,
        get(cursor, taken + MARKS) & later,
        get(cursor, taken + COLONS) & later,
    )
