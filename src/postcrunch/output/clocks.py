"""Times in UTC as text, in a tenth of the time that a query takes to spell them."""

import numpy as np
import pyarrow as pa

from postcrunch.native import Bytes, Int32s, Int64s, inline, kernel
from postcrunch.native.arrays import pooled, to_numpy, to_strings
from postcrunch.native.primitives import get, put

DASH, LETTER_T, COLON, DOT, LETTER_Z, ZERO = b"-T:.Z0"
LONGEST = len("2021-01-01T00:00:00.000001Z")
SECOND, DAY = 1_000_000, 86_400_000_000
# The years 1 and 10000. Counted from March of the year 0, a leap day is the last of its year.
FIRST, END, MARCH_0 = -719_162 * DAY, 2_932_897 * DAY, -719_468 * DAY


@inline
def _date(days: int) -> tuple[int, int, int]:
    """Howard Hinnant's `civil_from_days`."""
    era, day = days // 146_097, days % 146_097
    year = (day - day // 1460 + day // 36_524 - day // 146_096) // 365
    day -= 365 * year + year // 4 - year // 100
    month = (5 * day + 2) // 153
    return 400 * era + year + (month > 9), (month + 2) % 12 + 1, day - (153 * month + 2) // 5 + 1


@inline
def _put_pair(out: Bytes, used: int, number: int, mark: int, is_marked: int) -> int:
    """Two digits, and perhaps a mark before them."""
    put(out, used, mark)
    put(out, used + is_marked, ZERO + number // 10)
    put(out, used + is_marked + 1, ZERO + number % 10)
    return used + is_marked + 2


@inline
def _put_fraction(out: Bytes, used: int, micros: int) -> int:
    """With no zeros at its end."""
    put(out, used, DOT)
    used += micros > 0
    while micros:
        put(out, used, ZERO + micros // 100_000)
        used, micros = used + 1, micros % 100_000 * 10
    return used


@kernel
def _spell_times(times: Int64s, valid: Bytes, is_iso: int, ends: Int32s, out: Bytes) -> int:
    used = 0
    for row in range(len(times)):
        if get(valid, row):
            time = get(times, row) - MARCH_0
            (year, month, day), seconds = _date(time // DAY), time % DAY // SECOND
            used = _put_pair(out, _put_pair(out, used, year // 100, 0, 0), year % 100, 0, 0)
            used = _put_pair(out, _put_pair(out, used, month, DASH, is_iso), day, DASH, is_iso)
            used = _put_pair(out, used, seconds // 3600, LETTER_T, is_iso)
            used = _put_pair(out, used, seconds // 60 % 60, COLON, is_iso)
            used = _put_pair(out, used, seconds % 60, COLON, is_iso)
            if is_iso:
                used = _put_fraction(out, used, time % SECOND) + 1
                put(out, used - 1, LETTER_Z)
        put(ends, row + 1, used)
    return used


def time_texts(times: pa.Array, *, is_iso: bool = True) -> pa.Array:
    """In ISO 8601, or else as fourteen digits. Null where four digits cannot hold the year."""
    micros, ends = to_numpy(times), np.zeros(len(times) + 1, np.int32)
    valid = to_numpy(times.is_valid()) & (micros >= FIRST) & (micros < END)
    out = pooled(LONGEST * len(times), np.uint8)
    return to_strings(
        ends, out[: _spell_times(micros, valid.view(np.uint8), is_iso, ends, out)], valid
    )
