"""Kernels that turn values on the tape into column buffers, with a verdict for each row."""

import numpy as np

from postcrunch.native import Bytes, Int32s, Int64s, helper, inline, kernel
from postcrunch.native.arrays import offsets_of, pooled
from postcrunch.native.primitives import (
    SPAN,
    first_among,
    get,
    load_word,
    lowest_bit,
    put,
    rarely,
    wrapping_mul,
    wrapping_sub,
)
from postcrunch.scan.layout import COPY, SIZE, field, value_of
from postcrunch.scan.syntax import (
    BACKSLASH,
    DOT,
    HIGH_BITS,
    LOW_BITS,
    LOWER_A,
    MINUS,
    NEWLINE,
    ONES,
    PLUS,
    QUOTE,
    STRING_STOPS,
    ZERO,
    append,
    copy_span,
    ends_scalar,
    is_digit,
    peek,
    skip_digits,
)
from postcrunch.scan.utf8 import put_utf8

MISSING, GOOD, BAD = range(3)

LARGEST = (1 << 63) - 1
POWERS = 10 ** np.arange(9)
ESCAPES = np.full(256, -1)
ESCAPES[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
LOWER_E, LOWER_F, LOWER_U = b"efu"
UNREADABLE = ord("?")


@inline
def unquoted(data: Bytes, at: int) -> tuple[int, bool]:
    """Where a number starts, and whether it is in quotes, as archives and databases write them."""
    quoted = get(data, at) == QUOTE
    return at + quoted, quoted


@inline
def closes(data: Bytes, at: int, quoted: bool) -> bool:
    return peek(data, at) == QUOTE if quoted else ends_scalar(peek(data, at))


@inline
def _non_digits(word: int) -> int:
    """The top bit of each byte that is no digit."""
    rest = word ^ ZERO * ONES  # a digit's byte is now its value
    return (wrapping_sub(rest & LOW_BITS, -0x76 * ONES) | rest) & HIGH_BITS


@inline
def are_digits(word: int) -> bool:
    return _non_digits(word) == 0


@inline
def eight_digits(word: int) -> int:
    """Neighbouring digits join into pairs, pairs into fours, and fours into the number."""
    pairs = (word & 0x000F000F000F000F) * 10 + (word >> 8 & 0x000F000F000F000F)
    fours = (pairs * 100 + (pairs >> 16)) & 0x0000FFFF0000FFFF
    return (fours & 0xFFFF) * 10_000 + (fours >> 32)


@inline
def _short_digits(tape: Bytes, at: int) -> tuple[int, int]:
    """The number at `at` and its end, or 0 and `at` if it may not fit.

    Ids differ in length, so a loop over their digits would be mispredicted.
    """
    value, size = 0, 0
    for offset in range(0, 24, 8):  # a page has room for these
        word = load_word(tape, at + offset)
        count = (lowest_bit(_non_digits(word)) >> 3) * (size == offset)
        digits = eight_digits(word << 32 - 4 * count << 32 - 4 * count)
        value, size = wrapping_sub(wrapping_mul(value, get(POWERS, count)), -digits), size + count
    return (0, at) if rarely((size > 19) | (value < 0)) else (value, at + size)


@inline
def _integer(data: Bytes, at: int) -> tuple[int, int]:
    at, quoted = unquoted(data, at)
    if quoted and peek(data, at) == QUOTE:
        return MISSING, 0
    negative = peek(data, at) == MINUS
    first = at + negative
    value, at = _short_digits(data, first)
    value = -value  # gathered below zero, where there is room for one more
    while is_digit(peek(data, at)):
        digit = get(data, at) - ZERO
        if value <= -(LARGEST // 10) and (value < -(LARGEST // 10) or digit > 7 + negative):
            return BAD, 0
        value, at = value * 10 - digit, at + 1
    found = at > first
    if peek(data, at) == DOT and value > -(1 << 53):  # 12.0 has been through a float, unharmed
        at += 1
        while peek(data, at) == ZERO:
            at += 1
    return GOOD if found and closes(data, at, quoted) else BAD, value if negative else -value


@kernel
def read_integers(tape: Bytes, values: Int32s, out: Int64s, verdicts: Bytes) -> int:
    for row in range(len(values)):
        value = value_of(tape, values, row)
        verdict, integer = _integer(tape, value + COPY) if value else (MISSING, 0)
        put(out, row, integer)
        put(verdicts, row, verdict)
    return 0


@helper
def _number_end(data: Bytes, at: int) -> int:
    """Where a decimal number ends, or -1."""
    at += peek(data, at) == MINUS
    end = skip_digits(data, at)
    if end > at and peek(data, end) == DOT:
        at = end + 1
        end = skip_digits(data, at)
    if end > at and peek(data, end) | 32 == LOWER_E:
        at = end + 1 + (peek(data, end + 1) == PLUS or peek(data, end + 1) == MINUS)
        end = skip_digits(data, at)
    return end if end > at else -1


@inline
def hex_number(data: Bytes, at: int, digits: int) -> int:
    """-1 unless all of so many bytes are hexadecimal digits."""
    value = 0
    for i in range(at, at + digits):
        byte = peek(data, i)
        if not is_digit(byte) and not LOWER_A <= byte | 32 <= LOWER_F:
            return -1
        value = value * 16 + (byte & 15) + 9 * (byte >> 6)
    return value


@inline
def _hex(data: Bytes, at: int) -> int:
    """The code unit of a \\uXXXX at `at`, or -1."""
    if peek(data, at) != BACKSLASH or peek(data, at + 1) != LOWER_U:
        return -1
    return hex_number(data, at + 2, 4)


@helper
def unescape(data: Bytes, at: int) -> tuple[int, int]:
    """The code point of the escape at `at` (-1 if it is none), and where the escape ends."""
    code = _hex(data, at)
    if code < 0:
        return get(ESCAPES, peek(data, at + 1) & 0xFF), at + 2
    if 0xD800 <= code < 0xDC00 <= _hex(data, at + 6) < 0xE000:
        return 0x10000 + (code - 0xD800 << 10) + _hex(data, at + 6) - 0xDC00, at + 12
    return 0xFFFD if 0xD800 <= code < 0xE000 else code, at + 6


@inline
def _copy_string(tape: Bytes, at: int, end: int, out: Bytes, used: int) -> int:
    """Returns the new length of `out`, or -1 for a bad escape or no quote before `end`."""
    while at < end:
        copy_span(tape, at, out, used)
        plain = first_among(tape, at, STRING_STOPS)
        if plain == SPAN:
            at, used = at + SPAN, used + SPAN
            continue
        at, used = at + plain, used + plain
        while at < end and get(tape, at) == BACKSLASH:
            code, at = unescape(tape, at)
            if code < 0 or at >= end:
                return -1
            used = put_utf8(out, used, code)
        if at < end and get(tape, at) == QUOTE:
            return used
    return -1


@inline
def _copy_value(tape: Bytes, value: int, only_numbers: int, out: Bytes, used: int) -> int:
    at, quoted = unquoted(tape, value + COPY)
    if quoted and not only_numbers:
        return _copy_string(tape, at, value + COPY + field(tape, value, SIZE), out, used)
    end = _number_end(tape, at)
    if end < 0 or not closes(tape, end, quoted):
        return -1
    return append(tape, at, end, out, used)


@kernel
def room_for_texts(tape: Bytes, values: Int32s) -> int:
    room = 0
    for row in range(len(values)):
        room += field(tape, value_of(tape, values, row), SIZE)
    return room


@kernel
def read_texts(
    tape: Bytes, values: Int32s, only_numbers: int, offsets: Int32s, out: Bytes, verdicts: Bytes
) -> int:
    """A number counts as a string, spelled as it stands."""
    used = 0
    for row in range(len(values)):
        value = value_of(tape, values, row)
        end = _copy_value(tape, value, only_numbers, out, used) if value else used
        used = max(used, end)
        put(offsets, row + 1, used)
        put(verdicts, row, MISSING if not value else BAD if end < 0 else GOOD)
    return used


@kernel
def read_documents(tape: Bytes, values: Int32s, ends: Int64s, out: Bytes) -> int:
    """What each string holds, and a newline. A bad escape gives text that is no JSON."""
    used = 0
    for row in range(len(values)):
        value = value_of(tape, values, row)
        end = _copy_value(tape, value, 0, out, used) if value else used
        if end < 0:
            put(out, used, UNREADABLE)
            end = used + 1
        put(ends, row, end)
        put(out, end, NEWLINE)
        used = end + 1
    return used


@kernel
def _copy_stretches(data: Bytes, starts: Int32s, offsets: Int32s, out: Bytes) -> int:
    for row in range(len(starts)):
        start, used = get(starts, row), get(offsets, row)
        append(data, start, start + get(offsets, row + 1) - used, out, used)
    return 0


def cut_out(data: Bytes, starts: Int32s, sizes: Int32s | Int64s) -> tuple[Int32s, Bytes]:
    """These stretches, one after another, and their offsets."""
    offsets = offsets_of(sizes)
    out = pooled(int(offsets[-1]) + SPAN, np.uint8)
    _copy_stretches(data, np.ascontiguousarray(starts), offsets, out)
    return offsets, out[: offsets[-1]]
