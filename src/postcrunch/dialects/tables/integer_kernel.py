"""Cells that hold a whole number, spelled in the one way that it would be printed again."""

from postcrunch.native import Bytes, Int32s, Int64s, inline, kernel
from postcrunch.native.primitives import get, load_word, put
from postcrunch.scan.decode import BAD, GOOD, LARGEST, MISSING, are_digits, eight_digits
from postcrunch.scan.syntax import DOT, MINUS, ZERO, is_digit

MOST_DIGITS, MOST_FLOAT_DIGITS = 19, 15


@inline
def _integer(data: Bytes, at: int, end: int) -> tuple[int, int]:
    negative = get(data, at) == MINUS
    at += negative
    if 2 < end - at <= MOST_FLOAT_DIGITS + 2 and get(data, end - 2) == DOT:
        end -= 2 * (get(data, end - 1) == ZERO)  # pandas writes 12.0 in a column with gaps
    if not 0 < end - at <= MOST_DIGITS or (get(data, at) == ZERO and end - at + negative > 1):
        return BAD, 0
    value = 0
    while at + 8 <= end and are_digits(load_word(data, at)):
        value, at = value * 100_000_000 + eight_digits(load_word(data, at)), at + 8
    while at < end and is_digit(get(data, at)) and value < LARGEST // 10:
        value, at = value * 10 + get(data, at) - ZERO, at + 1
    return GOOD if at == end else BAD, -value if negative else value


@kernel
def read_integers(offsets: Int32s, data: Bytes, out: Int64s, verdicts: Bytes) -> int:
    """Returns how many are bad."""
    bad = 0
    for row in range(len(out)):
        start, end = get(offsets, row), get(offsets, row + 1)
        verdict, value = _integer(data, start, end) if start < end else (MISSING, 0)
        put(out, row, value)
        put(verdicts, row, verdict)
        bad += verdict == BAD
    return bad
