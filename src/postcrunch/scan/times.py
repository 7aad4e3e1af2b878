"""Times as the platforms spell them, to microseconds since 1970.

ISO 8601, Twitter's `Tue Oct 19 10:00:00 +0000 2021`, RFC 2822, and Unix time in seconds,
milliseconds or microseconds. Each step returns -1 for what it cannot read.
"""

import numpy as np

from postcrunch.native import Bytes, Int32s, Int64s, helper, inline, kernel
from postcrunch.native.primitives import get, put
from postcrunch.scan.decode import BAD, GOOD, MISSING, closes, unquoted
from postcrunch.scan.extended import MILLISECONDS
from postcrunch.scan.layout import COPY, SIZE, field
from postcrunch.scan.syntax import (
    COLON,
    COMMA,
    DOT,
    MINUS,
    PLUS,
    QUOTE,
    SPACE,
    ZERO,
    is_digit,
    peek,
    peek_word,
    skip_digits,
)

MICROSECONDS = 1_000_000
FIRST_YEAR, LAST_YEAR = 1900, 2999
LOWER_T, LOWER_Z = b"tz"
UTC, GMT = (int.from_bytes(name, "little") for name in (b"UTC", b"GMT"))
MONTHS = np.array(
    [
        int.from_bytes(name, "little")
        for name in b"Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
    ]
)
MONTH_LENGTHS = np.array([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])


@inline
def _pair(data: Bytes, at: int) -> int:
    tens, ones = peek(data, at), peek(data, at + 1)
    return (tens - ZERO) * 10 + ones - ZERO if is_digit(tens) and is_digit(ones) else -1


@helper
def _year(data: Bytes, at: int) -> int:
    return _pair(data, at) * 100 + _pair(data, at + 2) if _pair(data, at + 2) >= 0 else -1


@helper
def _month(data: Bytes, at: int) -> int:
    name = peek_word(data, at) & 0xFFFFFF
    for month in range(12):
        if get(MONTHS, month) == name:
            return month + 1
    return -1


@inline
def fraction(data: Bytes, at: int) -> tuple[int, int]:
    if peek(data, at) != DOT:
        return 0, at
    end, micros = skip_digits(data, at + 1), 0
    for i in range(at + 1, at + 7):
        micros = micros * 10 + (get(data, i) - ZERO if i < end else 0)
    return micros, end


@helper
def _clock(data: Bytes, at: int) -> tuple[int, int]:
    """`HH:MM[:SS[.fraction]]` as microseconds, and where it ends."""
    hour, minute, second, micros = _pair(data, at), _pair(data, at + 3), 0, 0
    if peek(data, at + 2) != COLON:
        return -1, at
    at += 5
    if peek(data, at) == COLON:
        second = _pair(data, at + 1)
        micros, at = fraction(data, at + 3)
    if not (0 <= hour < 24 and 0 <= minute < 60 and 0 <= second <= 60):
        return -1, at
    return ((hour * 60 + minute) * 60 + second) * MICROSECONDS + micros, at


@helper
def _zone(data: Bytes, start: int) -> tuple[int, int]:
    """Minutes east of UTC, and where the zone ends: at `start` if there is none."""
    at = start + (peek(data, start) == SPACE)
    sign, name = peek(data, at), peek_word(data, at) & 0xFFFFFF
    if sign | 32 == LOWER_Z:
        return 0, at + 1
    if name in (UTC, GMT):
        return 0, at + 3
    hours = _pair(data, at + 1)
    if sign not in (PLUS, MINUS) or not 0 <= hours < 24:
        return 0, start
    minutes_at = at + 3 + (peek(data, at + 3) == COLON)
    minutes, end = _pair(data, minutes_at), minutes_at + 2
    if not 0 <= minutes < 60:
        minutes, end = 0, at + 3
    return (hours * 60 + minutes) * (1 if sign == PLUS else -1), end


@inline
def days_since_1970(year: int, month: int, day: int) -> tuple[bool, int]:
    if not (FIRST_YEAR <= year <= LAST_YEAR and 1 <= month <= 12):
        return False, 0
    leap = month == 2 and year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    real = 1 <= day <= get(MONTH_LENGTHS, month) + leap
    # Counting from March puts the leap day last.
    year, month = year - (month < 3), (month + 9) % 12
    leap_days = year // 4 - year // 100 + year // 400
    return real, year * 365 + leap_days + (153 * month + 2) // 5 + day - 719_469


@inline
def _unix(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """The unit is plain from the length, for any time from 2002 to 2286."""
    value = 0
    for i in range(at, end):
        value = value * 10 + get(data, i) - ZERO
    micros, after = fraction(data, end)
    if end - at <= 10 and peek(data, end) != MILLISECONDS:
        return value * MICROSECONDS + micros, after
    return value * 1000 if end - at <= 13 else value, after


@inline
def time_at(data: Bytes, at: int, zoned: int) -> tuple[int, int]:
    """A time and where it ends, which is -1 if there is none."""
    digits = skip_digits(data, at) - at
    if digits in (9, 10, 13, 16) or (0 < digits < 13 and peek(data, at + digits) == MILLISECONDS):
        return _unix(data, at, at + digits)
    if digits == 4 and peek(data, at + 4) == MINUS == peek(data, at + 7):
        year, month, day = _year(data, at), _pair(data, at + 5), _pair(data, at + 8)
        timed = peek(data, at + 10) | 32 == LOWER_T or peek(data, at + 10) == SPACE
        clock, after = _clock(data, at + 11) if timed else (0, at + 10)
        east, end = _zone(data, after)
    elif peek(data, at + 3) == COMMA:
        year, month, day = _year(data, at + 12), _month(data, at + 8), _pair(data, at + 5)
        clock, after = _clock(data, at + 17)
        east, end = _zone(data, after)
    else:
        clock, after = _clock(data, at + 11)
        east, end = _zone(data, after)
        year, month, day = _year(data, end + 1), _month(data, at + 4), _pair(data, at + 8)
        end += 5
    real, days = days_since_1970(year, month, day)
    if not real or clock < 0 or (zoned and end == after):
        return 0, -1
    return (days * 86_400 - east * 60) * MICROSECONDS + clock, end


@kernel
def read_times(tape: Bytes, values: Int32s, zoned: int, out: Int64s, verdicts: Bytes) -> int:
    """A time with no zone is UTC, or bad if `zoned` is set."""
    for row in range(len(values)):
        verdict, time = MISSING, 0
        at, quoted = unquoted(tape, get(values, row) + COPY)
        if get(values, row) and peek(tape, at) != QUOTE:
            time, end = time_at(tape, at, zoned)
            size = field(tape, get(values, row), SIZE)
            inside = (
                0 <= end <= get(values, row) + COPY + size
            )  # fixed steps may pass a short value
            verdict = GOOD if inside and closes(tape, end, quoted) else BAD
        put(out, row, time)
        put(verdicts, row, verdict)
    return 0
