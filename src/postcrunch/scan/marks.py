"""Stage one: where the brackets and colons are, 64 bytes at a time.

The masks are those of simdjson's first stage (Langdale and Lemire, 2019). Each block gives two:
the colons that directly follow a quote, and its marks. Marks are the brackets and whatever needs a
closer look: a newline inside a string, any other colon, and colons at the very start of the data.
"""

import numpy as np

from postcrunch.native import Bytes, Int64s, helper, inline
from postcrunch.native.primitives import (
    classify,
    get,
    lowest_bit,
    out_of_line,
    prefetch,
    put,
    running_xor,
    shift_down,
    wrapping_sub,
)
from postcrunch.scan.syntax import BACKSLASH, NEWLINE, QUOTE, peek

STRIP = 8192  # bytes marked at a time, so that stage two finds them in the first-level cache
AHEAD = 256  # bytes that are classified before they are marked, so that neither step waits
KEY_END_BYTES = 9  # stage two reads as many before a colon
ODD_BITS = 0xAAAAAAAAAAAAAAAA - (1 << 64)

# The slots of `cursor`. IN_STRING is all ones or zero, and ESCAPED one or zero: what the last
# block carries into the next. STARVED is set by any step that wanted bytes past the end.
# From CLASSES on are four slots for each block AHEAD. From BLOCKS on come the strip's blocks, then
# one whose base is -1. TAKEN is a slot among them.
NEXT_BLOCK, IN_STRING, ESCAPED, TAKEN, STARVED = range(5)
CLASSES = 8
BLOCKS = CLASSES + AHEAD // 16
BASE, MARKS, COLONS = range(3)
BLOCK = 3

Classes = tuple[int, int, int]
Carry = tuple[int, int, int]  # IN_STRING, ESCAPED, and the last block's quotes
Marks = tuple[Int64s, Bytes]  # the cursor, and room for a ragged last block


def new_marks() -> Marks:
    return np.zeros(BLOCKS + BLOCK * (STRIP // 64 + 2), np.int64), np.empty(64, np.uint8)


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
def _block(classes: Classes, carried: Carry) -> tuple[int, int, Carry]:
    in_string, escaped, earlier_quotes = carried
    quotes, slashes, marks = classes
    hidden, escaped = _escapes(slashes & ~marks, escaped)
    text = running_xor(quotes & ~(marks | hidden)) ^ in_string
    # Marks count outside strings, except the newline (which is among `slashes`): only inside.
    found = marks & ~(text ^ slashes)
    after_quote = (quotes & ~marks) << 1 | shift_down(earlier_quotes, 63)
    colons = found & quotes & after_quote
    return found ^ colons, colons, (text >> 63, escaped, quotes & ~marks)


@helper
def string_stop(data: Bytes, at: int) -> int:
    """The quote that closes the string at `at`, or else the end of its line or of the data."""
    out_of_line()
    at, escaped = at + 1, 0
    while at + 64 <= len(data):
        quotes, slashes, marks = classify(data, at)
        hidden, escaped = _escapes(slashes & ~marks, escaped)
        stops = quotes & ~(marks | hidden) | slashes & marks
        if stops:
            return at + lowest_bit(stops)
        at += 64
    while at < len(data) and get(data, at) != NEWLINE and (escaped or get(data, at) != QUOTE):
        at, escaped = at + 1, (get(data, at) == BACKSLASH) & ~escaped
    return at


@inline
def _exchange(cursor: Int64s, at: int, later: Classes) -> Classes:
    """The classes of the block at `at`, whose slots go to those of the block AHEAD."""
    slot = CLASSES + (at >> 4 & AHEAD // 16 - 4)
    classes = get(cursor, slot), get(cursor, slot + 2), get(cursor, slot + 1)
    put(cursor, slot, later[0])
    put(cursor, slot + 1, later[2])
    put(cursor, slot + 2, later[1])
    return classes


@inline
def _keep(cursor: Int64s, slot: int, at: int, marks: int, colons: int) -> int:
    put(cursor, slot + BASE, at)
    put(cursor, slot + MARKS, marks)
    put(cursor, slot + COLONS, colons)
    return slot + BLOCK * (marks | colons != 0)


@helper
def mark_strip(data: Bytes, marks: Marks) -> bool:
    """List the next strip's blocks that hold anything. Returns false at the end of the data.

    The loop has no branch to mispredict, which would throw away the vector work in flight.
    """
    out_of_line()
    cursor, ragged = marks
    at, carried = get(cursor, NEXT_BLOCK), (get(cursor, IN_STRING), get(cursor, ESCAPED), 0)
    if at >= len(data):
        put(cursor, STARVED, 1)
        return False
    source, shift, last = data, AHEAD, min(at + STRIP, len(data) - AHEAD) - 64
    if at > last:
        for i in range(64):
            put(ragged, i, max(peek(data, at + AHEAD + i), 0))
        source, shift, last = ragged, -at, at
    listed = BLOCKS
    while at <= last:
        prefetch(source, at + shift + 4096)
        classes = _exchange(cursor, at, classify(source, at + shift))
        found, colons, carried = _block(classes, carried)
        listed, at = _keep(cursor, listed, at, found, colons), at + 64
    if get(cursor, BLOCKS + BASE) < KEY_END_BYTES:
        put(cursor, BLOCKS + MARKS, get(cursor, BLOCKS + MARKS) | get(cursor, BLOCKS + COLONS))
        put(cursor, BLOCKS + COLONS, 0)
    put(cursor, NEXT_BLOCK, at)
    put(cursor, IN_STRING, carried[0])
    put(cursor, ESCAPED, carried[1])
    put(cursor, listed + BASE, -1)
    return True


@inline
def marks_after(cursor: Int64s, at: int) -> tuple[int, int, int, int]:
    """The slot and base of the block that holds `at`, and what is left of its masks.

    `at` must be an opening brace outside any string, unless what was listed has been forgotten.
    """
    if get(cursor, NEXT_BLOCK) > at:
        taken = get(cursor, TAKEN)
        while 0 <= get(cursor, taken + BASE) <= at - 64:
            taken += BLOCK
        base = get(cursor, taken + BASE)
        if 0 <= base <= at:  # it is, unless the file was rewritten after it was marked
            later = -2 << at - base
            return (
                taken,
                base,
                get(cursor, taken + MARKS) & later,
                get(cursor, taken + COLONS) & later,
            )
    for slot in range(CLASSES, BLOCKS):
        put(cursor, slot, 0)
    put(cursor, NEXT_BLOCK, at + 1 - AHEAD)
    put(cursor, IN_STRING, 0)
    put(cursor, ESCAPED, 0)
    put(cursor, BLOCKS + BASE, -1)
    return BLOCKS - BLOCK, 0, 0, 0
