"""Text as CSV cells that stay text in a spreadsheet.

A spreadsheet runs text that starts like a formula, unless an apostrophe comes first. Text with
apostrophes before such a start gets one more, so that reading back can always remove one.
"""

import numpy as np
import pyarrow as pa

from postcrunch.native import Bytes, Int32s, inline, kernel
from postcrunch.native.arrays import string_buffers, to_numpy, to_strings
from postcrunch.native.primitives import get, put

QUOTE, APOSTROPHE = b"\"'"
REPLACEMENT = tuple("\ufffd".encode())  # for NUL, at which some readers stop
ANYWHERE, AT_START, FORMULA = 1, 2, 4  # where a byte needs quotes, and whether it starts a formula
_TRAITS = np.zeros(256, np.uint8)
_TRAITS[list(b'",;\t\r\n\0')] |= ANYWHERE
_TRAITS[list(b"-=+@ '")] |= AT_START
_TRAITS[list(b"-=+@\t\r")] |= FORMULA


@inline
def _is_formula(data: Bytes, at: int, end: int) -> bool:
    while at < end and get(data, at) == APOSTROPHE:
        at += 1
    return at < end and get(_TRAITS, get(data, at)) & FORMULA != 0


@inline
def _quote(data: Bytes, start: int, end: int, out: Bytes, used: int) -> int:
    put(out, used, QUOTE)
    put(out, used + 1, APOSTROPHE)
    used += 1 + _is_formula(data, start, end)
    for at in range(start, end):
        byte = get(data, at)
        put(out, used, byte)
        put(out, used + 1, QUOTE)
        used += 1 + (byte == QUOTE)
        if not byte:
            used -= 1
            for part in REPLACEMENT:
                put(out, used, part)
                used += 1
    put(out, used, QUOTE)
    return used + 1


@kernel
def _spell(offsets: Int32s, data: Bytes, ends: Int32s, out: Bytes) -> int:
    used = 0
    for row in range(len(offsets) - 1):
        start, end = get(offsets, row), get(offsets, row + 1)
        plain, at = start < end and not get(_TRAITS, get(data, start)) & AT_START, start
        while plain and at < end:
            plain = not get(_TRAITS, get(data, at)) & ANYWHERE
            put(out, used + at - start, get(data, at))
            at += 1
        used = used + end - start if plain else _quote(data, start, end, out, used)
        put(ends, row + 1, used)
    return used


def text_cells(texts: pa.Array) -> pa.Array:
    """An empty text is a pair of quotes, which tells it from a null."""
    offsets, data = string_buffers(texts)
    size = int(offsets[-1] - offsets[0])
    ends, out = np.zeros(len(offsets), np.int32), np.empty(3 * (size + len(offsets)), np.uint8)
    return to_strings(ends, out[: _spell(offsets, data, ends, out)], to_numpy(texts.is_valid()))
