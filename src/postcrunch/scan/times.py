"""Times as the platforms spell them, to microseconds since 1970.

ISO 8601, Twitter's `Tue Oct 19 10:00:00 +0000 2021`, RFC 2822, and Unix time in seconds,
milliseconds or microseconds. Each step returns -1 for what it cannot read.
"""

import numpy as np

from postcrunch.native import Bytes, Int32s, Int64s, helper, inline, kernel
from postcrunch.native.primitives import get, put
from postcrunch.scan.decode import BAD, GOOD, MISSING, closes, unquoted
from postcrunch.scan.extended import MILLISECONDS
from postcrunch.scan.layout import COPY, SIZE, field, value_of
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
def _pair(word: int) -> int:
    """The two digits that a word starts with."""
    tens, ones = word & 0xFF, word >> 8 & 0xFF
    return (tens - ZERO) * 10 + ones - ZERO if is_digit(tens) & is_digit(ones) else -1


@inline
def _year(word: int) -> int:
    return _pair(word) * 100 + _pair(word >> 16) if _pair(word >> 16) >= 0 else -1


@inline
def _month(word: int) -> int:
    """0 if there is none. Leaving the loop early would cost more than it saves."""
    month = 0
    for i in range(12):
        month += (i + 1) * (get(MONTHS, i) == word & 0xFFFFFF)
    return month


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
    word = peek_word(data, at)
    hour, minute, second, micros = _pair(word), _pair(word >> 24), 0, 0
    if word >> 16 & 0xFF != COLON:
        return -1, at
    at += 5
    if word >> 40 & 0xFF == COLON:
        second = _pair(word >> 48)
        micros, at = fraction(data, at + 3)
    if not (0 <= hour < 24 and 0 <= minute < 60 and 0 <= second <= 60):
        return -1, at
    return ((hour * 60 + minute) * 60 + second) * MICROSECONDS + micros, at


@helper
def _zone(data: Bytes, start: int) -> tuple[int, int]:
    """Minutes east of UTC, and where the zone ends: at `start` if there is none."""
    at = start + (peek(data, start) == SPACE)
    word = peek_word(data, at)
    sign, name = word & 0xFF, word & 0xFFFFFF
    if sign | 32 == LOWER_Z:
        return 0, at + 1
    if name in (UTC, GMT):
        return 0, at + 3
    hours = _pair(word >> 8)
    if sign not in (PLUS, MINUS) or not 0 <= hours < 24:
        return 0, start
    skipped = 3 + (word >> 24 & 0xFF == COLON)
    minutes, end = _pair(word >> 8 * skipped), at + skipped + 2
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
    head, rest = peek_word(data, at), peek_word(data, at + 8)
    if digits == 4 and head >> 32 & 0xFF == MINUS == head >> 56:
        year, month, day = _year(head), _pair(head >> 40), _pair(rest)
        timed = rest >> 16 & 0xFF | 32 == LOWER_T or rest >> 16 & 0xFF == SPACE
        clock, after = _clock(data, at + 11) if timed else (0, at + 10)
        east, end = _zone(data, after)
    elif head >> 24 & 0xFF == COMMA:
        year, month, day = _year(rest >> 32), _month(rest), _pair(head >> 40)
        clock, after = _clock(data, at + 17)
        east, end = _zone(data, after)
    else:
        clock, after = _clock(data, at + 11)
        east, end = _zone(data, after)
        year, month, day = _year(peek_word(data, end + 1)), _month(head >> 32), _pair(rest)
        end += 5
    real, days = days_since_1970(year, month, day)
    if not real or clock < 0 or (zoned and end == after):
        return 0, -1
    return (days * 86_400 - east * 60) * MICROSECONDS + clock, end


@kernel
def read_times(tape: Bytes, values: Int32s, zoned: int, out: Int64s, verdicts: Bytes) -> int:
    """A time with no zone is UTC, or bad if `zoned` is set."""
    for row in range(len(values)):
        value, verdict, time = value_of(tape, values, row), MISSING, 0
        at, quoted = unquoted(tape, value + COPY)
        if value and peek(tape, at) != QUOTE:
            time, end = time_at(tape, at, zoned)
            # Fixed steps may pass a short value.
            inside = 0 <= end <= value + COPY + field(tape, value, SIZE)
            verdict = GOOD if inside and closes(tape, end, quoted) else BAD
        put(out, row, time)
        put(verdicts, row, verdict)
    return 0
