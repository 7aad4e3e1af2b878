"""Dates as people and spreadsheets spell them: numbers, names and a clock, in any order."""

import numpy as np

from postcrunch.native import Bytes, Int32s, Int64s, helper, inline, kernel
from postcrunch.native.primitives import get, put
from postcrunch.scan.decode import BAD, GOOD, MISSING
from postcrunch.scan.syntax import (
    COLON,
    DOT,
    MINUS,
    PLUS,
    ZERO,
    is_digit,
    is_letter,
    peek,
    skip_digits,
    word_before,
)
from postcrunch.scan.times import MICROSECONDS, days_since_1970, fraction, time_at

# Further verdicts: a date that shows its order, and one that needs to be told it.
DAY_WAS_FIRST, MONTH_WAS_FIRST, AMBIGUOUS = range(3, 6)
ORDERS = ("", "dmy", "mdy", "ymd", "ydm")
UNKNOWN, DMY, MDY, YMD, YDM = range(5)
LONGEST = 100
HOUR = 3600 * MICROSECONDS

# The slots of `parts`: up to three numbers of a date, and what else the cell says.
NUMBERS, COUNT, MONTH, CLOCK, HALF, EAST, HAS_OFFSET, DOTTED, NAME, NAME_END, SLOTS = (
    0,
    *range(3, 13),
)
_LOWER_CASE = 0x2020202020202020


def _words(names: str) -> Int64s:
    return np.array([int.from_bytes(x.encode(), "little") for x in names.split()])


_MONTHS = _words("jan feb mar apr may jun jul aug sep oct nov dec")
_WEEKDAYS = _words("mon tue wed thu fri sat sun")
_HALVES = _words("am pm a.m. p.m.")
_FILLERS = _words("t z at of st nd rd th")
_NO_BREAK, _DOT_ABOVE, _NARROW = 0xA0C2, 0xB7C2, 0xAF80E2  # spaces and a dot, in UTF-8


@helper
def _index_in(words: Int64s, cell: Bytes, start: int, end: int) -> int:
    """From 1, in any case; or 0."""
    if end - start < 8:
        word = (word_before(cell, start, end) | _LOWER_CASE) & ~(-1 << 8 * (end - start))
        for index in range(len(words)):
            if get(words, index) == word:
                return index + 1
    return 0


@inline
def _number(cell: Bytes, at: int) -> tuple[int, int]:
    """Of up to four digits, or else -1; and where it ends."""
    end, value = skip_digits(cell, at), 0
    for i in range(at, min(end, at + 4)):
        value = value * 10 + get(cell, i) - ZERO
    return value if 0 < end - at <= 4 else -1, end


@helper
def _take_clock(cell: Bytes, at: int, parts: Int64s) -> int:
    hour, at = _number(cell, at)
    minute, at = _number(cell, at + 1)
    second = micros = 0
    if peek(cell, at) == COLON:
        second, at = _number(cell, at + 1)
        micros, at = fraction(cell, at)
    if get(parts, CLOCK) >= 0 or not (0 <= hour < 24 and 0 <= minute < 60 and 0 <= second <= 60):
        return -1
    put(parts, CLOCK, ((hour * 60 + minute) * 60 + second) * MICROSECONDS + micros)
    return at


@helper
def _take_offset(cell: Bytes, sign_at: int, parts: Int64s) -> int:
    hours, at = _number(cell, sign_at + 1)
    minutes = 0
    if at - sign_at > 3:
        hours, minutes = hours // 100, hours % 100
    elif peek(cell, at) == COLON:
        minutes, at = _number(cell, at + 1)
    put(parts, EAST, (hours * 60 + minutes) * (1 if get(cell, sign_at) == PLUS else -1))
    put(parts, HAS_OFFSET, 1)
    return at if 0 <= hours < 24 and 0 <= minutes < 60 else -1


@helper
def _take_number(cell: Bytes, at: int, parts: Int64s) -> int:
    """A year of four digits is kept below zero, which tells it from a day."""
    value, end = _number(cell, at)
    count = get(parts, COUNT)
    if value < 0 or count == 3:
        return -1
    put(parts, NUMBERS + count, -value if end - at == 4 else value)
    put(parts, COUNT, count + 1)
    put(parts, DOTTED, get(parts, DOTTED) | (count == 0 and peek(cell, end) == DOT))
    return end


@helper
def _take_word(cell: Bytes, at: int, parts: Int64s) -> int:
    end = at
    while is_letter(peek(cell, end)):
        end += 1
    is_named, stem = get(parts, NAME_END) > 0, min(at + 3, end)
    if _index_in(_HALVES, cell, at, at + 4) > 2:
        end = at + 4
    if _index_in(_HALVES, cell, at, end):
        put(parts, HALF, (_index_in(_HALVES, cell, at, end) - 1) % 2 + 1)
    elif _index_in(_MONTHS, cell, at, stem) and not get(parts, MONTH) and get(parts, COUNT) < 3:
        put(parts, MONTH, _index_in(_MONTHS, cell, at, stem))
    elif get(parts, CLOCK) < 0:
        is_harmless = _index_in(_WEEKDAYS, cell, at, stem) or _index_in(_FILLERS, cell, at, end)
        return end if is_harmless else -1
    elif is_named or not _index_in(_FILLERS, cell, at, end):
        put(parts, NAME, get(parts, NAME) if is_named else at)
        put(parts, NAME_END, end)
    return end


@helper
def _take_apart(cell: Bytes, parts: Int64s) -> bool:
    for slot in range(SLOTS):
        put(parts, slot, -1 if slot == CLOCK else 0)
    at, number_end = 0, -1
    while 0 <= at < len(cell):
        byte, is_timed = get(cell, at), get(parts, CLOCK) >= 0
        if is_digit(byte) and peek(cell, skip_digits(cell, at)) == COLON:
            at = _take_clock(cell, at, parts)
        elif is_digit(byte):
            at = number_end = _take_number(cell, at, parts)
        elif (
            byte in (PLUS, MINUS) and is_timed and at != number_end and is_digit(peek(cell, at + 1))
        ):
            at = _take_offset(cell, at, parts)
        elif is_letter(byte):
            at = _take_word(cell, at, parts)
        elif word_before(cell, at, at + 2) in (_NO_BREAK, _DOT_ABOVE):
            at += 2
        elif word_before(cell, at, at + 3) == _NARROW:
            at += 3
        else:
            at = at + 1 if byte < 128 else -1  # another script's word may say "afternoon"
    return at >= 0 and get(parts, COUNT) + (get(parts, MONTH) > 0) == 3


@inline
def _in_order(parts: Int64s, order: int) -> tuple[int, int, int, int]:
    """A verdict, and the year, month and day."""
    first, second, third = get(parts, NUMBERS), get(parts, NUMBERS + 1), get(parts, NUMBERS + 2)
    if get(parts, MONTH):
        year_first = first < 0 or (order >= YMD and second >= 0)
        year, day = (first, second) if year_first else (second, first)
        return GOOD, year, get(parts, MONTH), day
    if first < 0 or (order >= YMD and third >= 0):
        return (GOOD, first, third, second) if order == YDM else (GOOD, first, second, third)
    if order == MDY:
        return GOOD, third, first, second
    if order == DMY or get(parts, DOTTED) or first == second:
        return GOOD, third, second, first
    if first > 12:
        return DAY_WAS_FIRST, third, second, first
    return MONTH_WAS_FIRST if second > 12 else AMBIGUOUS, third, first, second


@helper
def _spelled_time(cell: Bytes, order: int, parts: Int64s) -> tuple[int, int]:
    if len(cell) > LONGEST or not _take_apart(cell, parts):
        return BAD, 0
    verdict, year, month, day = _in_order(parts, order)
    real, days = days_since_1970(
        -year if year < 0 else year + (2000 if year < 69 else 1900), month, day
    )
    clock, half = max(get(parts, CLOCK), 0), get(parts, HALF)
    if half and clock < 13 * HOUR:
        clock = clock % (12 * HOUR) + (half - 1) * 12 * HOUR
    return verdict if real else BAD, (days * 86_400 - get(parts, EAST) * 60) * MICROSECONDS + clock


@kernel
def read_times(
    offsets: Int32s,
    data: Bytes,
    order: int,
    parts: Int64s,
    out: Int64s,
    verdicts: Bytes,
    name_ends: Int32s,
    names: Bytes,
) -> int:
    """A zone that is only named is taken for UTC, and its name given. Returns the names' length."""
    used = 0
    for row in range(len(out)):
        cell = data[get(offsets, row) : get(offsets, row + 1)]
        verdict, time = MISSING, 0
        if len(cell):
            time, end = time_at(cell, 0, 0)
            verdict = GOOD
            if end != len(cell) or (order == YDM and skip_digits(cell, 0) == 4):
                verdict, time = _spelled_time(cell, order, parts)
                if verdict != BAD and not get(parts, HAS_OFFSET):
                    for at in range(get(parts, NAME), get(parts, NAME_END)):
                        put(names, used, get(cell, at))
                        used += 1
        put(out, row, time)
        put(verdicts, row, verdict)
        put(name_ends, row + 1, used)
    return used
