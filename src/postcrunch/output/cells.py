"""Text as CSV cells that stay text in a spreadsheet.

A spreadsheet runs text that starts like a formula, unless an apostrophe comes first. Text with
apostrophes before such a start gets one more, so that reading back can always remove one.
"""

import numpy as np
import pyarrow as pa

from postcrunch.native import Bytes, Int32s, inline, kernel
from postcrunch.native.arrays import pooled, string_buffers, to_numpy, to_strings
from postcrunch.native.primitives import SPAN, byte_set, get, put
from postcrunch.scan.syntax import append, find

QUOTE, APOSTROPHE = b"\"'"
REPLACEMENT = tuple("\ufffd".encode())  # for NUL, at which some readers stop
NEED_QUOTES, CHANGED = byte_set(b'",;\t\r\n\0'), byte_set(b'"\0')
AT_START, FORMULA = 1, 2  # a first byte that needs quotes, and one that starts a formula
_TRAITS = np.zeros(256, np.uint8)
_TRAITS[list(b"-=+@ '")] |= AT_START
_TRAITS[list(b"-=+@\t\r")] |= FORMULA


@inline
def _is_formula(data: Bytes, at: int, end: int) -> bool:
    while at < end and get(data, at) == APOSTROPHE:
        at += 1
    return at < end and get(_TRAITS, get(data, at)) & FORMULA != 0


@inline
def _quote(
    data: Bytes, start: int, end: int, changed: int, out: Bytes, used: int
) -> tuple[int, int]:
    """`changed` is the next quote or NUL. Returns the new length, and the next after the cell."""
    put(out, used, QUOTE)
    put(out, used + 1, APOSTROPHE)
    used += 1 + _is_formula(data, start, end)
    while changed < end:
        used = append(data, start, changed, out, used)
        if get(data, changed):
            put(out, used, QUOTE)
            put(out, used + 1, QUOTE)
            used += 2
        else:
            for part in REPLACEMENT:
                put(out, used, part)
                used += 1
        start, changed = changed + 1, find(data, changed + 1, CHANGED)
    used = append(data, start, end, out, used)
    put(out, used, QUOTE)
    return used + 1, changed


@kernel
def _spell(offsets: Int32s, data: Bytes, valid: Bytes, ends: Int32s, out: Bytes) -> int:
    used, special, changed = 0, -1, find(data, get(offsets, 0), CHANGED)
    for row in range(len(offsets) - 1):
        start, end = get(offsets, row), get(offsets, row + 1)
        if special < start:
            special = find(data, start, NEED_QUOTES)
        if not get(valid, row):
            changed = find(data, end, CHANGED) if changed < end else changed
        elif start < end <= special and not get(_TRAITS, get(data, start)) & AT_START:
            used = append(data, start, end, out, used)
        else:
            used, changed = _quote(data, start, end, changed, out, used)
        put(ends, row + 1, used)
    return used


def text_cells(texts: pa.Array) -> pa.Array:
    """An empty text is a pair of quotes, and a null is an empty cell."""
    offsets, data = string_buffers(texts)
    data, room = data[: offsets[-1]], 3 * (int(offsets[-1] - offsets[0]) + len(offsets)) + SPAN
    ends, out = np.zeros(len(offsets), np.int32), pooled(room, np.uint8)
    valid = to_numpy(texts.is_valid()).view(np.uint8)
    return to_strings(ends, out[: _spell(offsets, data, valid, ends, out)])
