"""How values lie on the tape. A value is named by where it starts there, and 0 is a missing one.

Each node fills pages of its own, so that a column is read in one sweep. Going back to the input
for each value, or reading a tape in record order, would miss the cache every time.

A value is four 32-bit fields, a copy of its bytes, and a word for each wanted member or item: its
node, and its value. SIZE is 0 if only the first HEAD_BYTES are copied. Otherwise the copy has that
many bytes, and one more that ends them.
"""

import numpy as np

from postcrunch.native import Bytes, Int32s, Int64s, helper, inline
from postcrunch.native.primitives import (
    SPAN,
    get,
    load_word,
    out_of_line,
    prefetch,
    put,
    rarely,
    store_word,
)
from postcrunch.scan.syntax import append, copy_span

POSITION, SIZE, MEMBERS, MEMBERS_END, COPY = range(0, 20, 4)
HEAD_BYTES = 16
PAGE_BYTES = 1 << 14
ROWS_AHEAD = 96

# `pages` has two slots for each node: where its next value goes, and where its page ends. Those of
# node 0 are for the elements of arrays. The last slot is where the next page goes.
Output = tuple[Bytes, Int64s]  # the tape, and `pages`


def new_pages(nodes: int) -> Int64s:
    pages = np.zeros(2 * nodes + 1, np.int64)
    pages[-1] = 64  # the missing value, all zeros
    return pages


@inline
def field(tape: Bytes, value: int, name: int) -> int:
    return load_word(tape, value + name) & 0xFFFFFFFF


@inline
def value_of(tape: Bytes, values: Int32s, row: int) -> int:
    """For a sweep over the rows. A tape outgrows the caches, so a later value is sent for."""
    later = get(values, min(row + ROWS_AHEAD, len(values) - 1))
    prefetch(tape, later)
    prefetch(tape, later + 48)
    return get(values, row)


@inline
def add_value(
    source: Bytes, at: int, size: int, position: int, members: int, node: int, output: Output
) -> int:
    """A new value with room for so many members, or 0 if the tape is full."""
    tape, pages = output
    copied = size + 8 & -8 if size else HEAD_BYTES
    value, room = get(pages, 2 * node), COPY + copied + 8 * members
    if rarely(value + room > get(pages, 2 * node + 1)):
        value = _new_page(room, node, output)
        if not value:
            return 0
    put(pages, 2 * node, value + room)
    prefetch(tape, value + room + 128)
    if rarely(copied > 2 * SPAN or at + 2 * SPAN > len(source)):
        _copy(source, at, copied, tape, value + COPY)
    else:
        copy_span(source, at, tape, value + COPY)
        if copied > SPAN:
            copy_span(source, at + SPAN, tape, value + COPY + SPAN)
    store_word(tape, value + POSITION, position | size << 32)
    store_word(tape, value + MEMBERS, (value + COPY + copied) * (1 << 32 | 1))
    return value


@helper
def _copy(source: Bytes, at: int, size: int, tape: Bytes, to: int) -> None:
    out_of_line()
    end = append(source, at, min(at + size, len(source)), tape, to)
    if at + size > len(source):
        put(tape, end, 0)  # ends a bare value at the very end of the input


@helper
def _new_page(room: int, node: int, output: Output) -> int:
    """Copying and searching may run up to a SPAN past a page's last value."""
    out_of_line()
    tape, pages = output
    start = get(pages, len(pages) - 1)
    end = start + max(room + SPAN + 63 & -64, PAGE_BYTES)
    if end > len(tape):
        return 0
    put(pages, len(pages) - 1, end)
    put(pages, 2 * node + 1, end - SPAN)
    return start


@inline
def add_member(tape: Bytes, owner: int, node: int, value: int) -> None:
    ends = load_word(tape, owner + MEMBERS)
    store_word(tape, ends >> 32, node | value << 32)
    store_word(tape, owner + MEMBERS, ends + (8 << 32))


@inline
def members_of(tape: Bytes, value: int) -> range:
    """Where each member's word is."""
    return range(field(tape, value, MEMBERS), field(tape, value, MEMBERS_END), 8)
