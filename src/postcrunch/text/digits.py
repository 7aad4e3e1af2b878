"""Whole numbers as text. Arrow's cast takes three times as long over an id's nineteen digits."""

import numpy as np
import pyarrow as pa

from postcrunch.native import Bytes, Int32s, Int64s, inline, kernel
from postcrunch.native.arrays import pooled, to_numpy, to_strings, whole
from postcrunch.native.primitives import get, lowest_bit, put, shift_down, store_word

EIGHT_DIGITS, ZEROS = 10**8, int.from_bytes(b"0" * 8)
LONGEST = 19
_FOUR_DIGITS = np.sum([np.arange(10**4) // 10 ** (3 - x) % 10 << 8 * x for x in range(4)], axis=0)


@inline
def _word(number: int) -> int:
    """Eight digits, one in each byte, the first in the lowest."""
    high = number * 109_951_163 >> 40  # which is // 10,000 below 10**8
    return get(_FOUR_DIGITS, high) | get(_FOUR_DIGITS, number - high * 10**4) << 32


@inline
def _lead(number: int, out: Bytes, used: int) -> int:
    word = _word(number)
    zeros = min(lowest_bit(word) >> 3, 7)
    store_word(out, used, shift_down(word, 8 * zeros) | ZEROS)
    return used + 8 - zeros


@kernel
def _spell(numbers: Int64s, ends: Int32s, out: Bytes) -> int:
    """None may be negative."""
    used = 0
    for row in range(len(numbers)):
        number = get(numbers, row)
        upper = number // EIGHT_DIGITS
        if not upper:
            used = _lead(number, out, used)
        else:
            top = upper // EIGHT_DIGITS
            used = _lead(top if top else upper, out, used)
            if top:
                store_word(out, used, _word(upper - top * EIGHT_DIGITS) | ZEROS)
                used += 8
            store_word(out, used, _word(number - upper * EIGHT_DIGITS) | ZEROS)
            used += 8
        put(ends, row + 1, used)
    return used


def as_text(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    """What a cast to text gives."""
    values = whole(values)
    if values.type != pa.int64() or values.null_count or to_numpy(values).min(initial=0) < 0:
        return values.cast(pa.string())
    ends, out = np.zeros(len(values) + 1, np.int32), pooled(LONGEST * len(values) + 8, np.uint8)
    return to_strings(ends, out[: _spell(to_numpy(values), ends, out)])
