"""JSON's bytes, and the small steps over them that every scan kernel shares."""

from postcrunch.native import Bytes, helper, inline
from postcrunch.native.primitives import get, load_word, out_of_line, wrapping_sub

QUOTE, BACKSLASH, COLON, COMMA, NEWLINE, SPACE, TAB = b'"\\:,\n \t'
OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY = b"{}[]"
PLUS, MINUS, DOT, ZERO, NINE = b"+-.09"
NULL = int.from_bytes(b"null", "little")
END = -1  # what `peek` gives outside the data

ONES = 0x0101010101010101
LOW_BITS = 0x7F * ONES


@inline
def peek(data: Bytes, at: int) -> int:
    return get(data, at) if 0 <= at < len(data) else END


@inline
def peek_word(data: Bytes, at: int) -> int:
    """Eight bytes from `at`, with zeros for those outside the data."""
    if 0 <= at <= len(data) - 8:
        return load_word(data, at)
    return _ragged_word(data, at)


@helper
def _ragged_word(data: Bytes, at: int) -> int:
    out_of_line()
    word = 0
    for i in range(8):
        word |= max(peek(data, at + i), 0) << 8 * i
    return word


@inline
def word_before(data: Bytes, at: int, end: int) -> int:
    """Up to eight bytes from `at`, with zeros from `end` on."""
    word = peek_word(data, at)
    return word if end - at >= 8 else word & ~(-1 << 8 * (end - at))


@inline
def same_bytes(
    data: Bytes, start: int, end: int, others: Bytes, other: int, other_end: int
) -> bool:
    if end - start != other_end - other:
        return False
    for i in range(0, end - start, 8):
        if word_before(data, start + i, end) != word_before(others, other + i, other_end):
            return False
    return True


@inline
def bytes_equal_to(word: int, byte: int) -> int:
    """The top bit of each byte of `word` that is `byte`."""
    rest = word ^ (byte * ONES)
    return ~(wrapping_sub(rest & LOW_BITS, -LOW_BITS) | rest | LOW_BITS)


@inline
def is_digit(byte: int) -> bool:
    return ZERO <= byte <= NINE


@inline
def is_opener(byte: int) -> bool:
    return byte | 32 == OPEN_OBJECT


@inline
def is_null(data: Bytes, at: int) -> bool:
    return peek_word(data, at) & 0xFFFFFFFF == NULL


@inline
def ends_scalar(byte: int) -> bool:
    return byte <= SPACE or byte == COMMA or byte | 32 == CLOSE_OBJECT


@inline
def skip_space(data: Bytes, at: int) -> int:
    while at < len(data) and get(data, at) <= SPACE:
        at += 1
    return at


@inline
def skip_space_back(data: Bytes, at: int) -> int:
    while at >= 0 and get(data, at) <= SPACE:
        at -= 1
    return at


@inline
def skip_digits(data: Bytes, at: int) -> int:
    while is_digit(peek(data, at)):
        at += 1
    return at


@helper
def value_end(data: Bytes, at: int) -> int:
    """The position just past the value at `at`, a byte at a time: for short values."""
    first = peek(data, at)
    if first != QUOTE and not is_opener(first):
        while not ends_scalar(peek(data, at)):
            at += 1
        return at
    depth = 0
    while at < len(data):
        byte = get(data, at)
        at += 1
        if byte == QUOTE:
            while at < len(data) and get(data, at) != QUOTE:
                at += 2 if get(data, at) == BACKSLASH else 1
            at += 1
        elif is_opener(byte):
            depth += 1
        elif byte | 32 == CLOSE_OBJECT:
            depth -= 1
        if depth == 0:
            break
    return min(at, len(data))
