"""JSON's bytes, and the small steps over them that every scan kernel shares."""

from postcrunch.native import Bytes, helper, inline
from postcrunch.native.primitives import (
    SPAN,
    byte_set,
    first_among,
    get,
    load_word,
    out_of_line,
    put,
    rarely,
    shift_down,
    store_word,
)

QUOTE, BACKSLASH, COLON, COMMA, NEWLINE, SPACE, TAB = b'"\\:,\n \t'
OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY = b"{}[]"
PLUS, MINUS, DOT, ZERO, NINE = b"+-.09"
LOWER_A, LOWER_Z = b"az"
NULL = int.from_bytes(b"null", "little")
# How a string starts that holds a JSON record, or an array of them. Each has four bytes.
ENCODED = r'"{\"', r'"{\n', r'"{\r', r'"{\u', '"{ \\', '"[{\\', r'"[\n', r'"[\r'
ENCODED_WORDS = tuple(int.from_bytes(x.encode(), "little") for x in ENCODED)
END = -1  # what `peek` gives outside the data

STRING_STOPS = byte_set(b'"\\')
SCALAR_STOPS = byte_set(b",]} \t\r\n")
CONTAINER_STOPS = byte_set(b'"{}[]\\')

ONES = 0x0101010101010101
LOW_BITS = 0x7F * ONES
HIGH_BITS = ~LOW_BITS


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
def copy_span(data: Bytes, at: int, out: Bytes, used: int) -> None:
    words = (
        load_word(data, at),
        load_word(data, at + 8),
        load_word(data, at + 16),
        load_word(data, at + 24),
    )
    for i in range(4):
        store_word(out, used + 8 * i, words[i])


@inline
def append(data: Bytes, start: int, end: int, out: Bytes, used: int) -> int:
    """Copy a stretch to `out`, which has a SPAN to spare, and return the new length."""
    if rarely(end + SPAN > len(data)):
        for i in range(end - start):
            put(out, used + i, get(data, start + i))
    else:
        done = 0
        while done < end - start:
            copy_span(data, start + done, out, used + done)
            done += SPAN
    return used + end - start


@inline
def find(data: Bytes, at: int, members: int) -> int:
    """Where the next byte of a `byte_set` is, or the end of the data."""
    while not rarely(at + SPAN > len(data)):
        distance = first_among(data, at, members)
        if distance < SPAN:
            return at + distance
        at += SPAN
    return _ragged_find(data, at, members)


@helper
def _ragged_find(data: Bytes, start: int, members: int) -> int:
    out_of_line()
    for at in range(start, len(data)):
        for shift in range(0, 64, 8):
            if get(data, at) == shift_down(members, shift) & 0xFF:
                return at
    return len(data)


@inline
def is_digit(byte: int) -> bool:
    return (byte >= ZERO) & (byte <= NINE)


@inline
def is_letter(byte: int) -> bool:
    return LOWER_A <= byte | 32 <= LOWER_Z


@inline
def is_opener(byte: int) -> bool:
    return byte | 32 == OPEN_OBJECT


@inline
def is_filler(byte: int) -> bool:
    return byte <= SPACE or byte == COMMA


@inline
def is_null(data: Bytes, at: int) -> bool:
    return peek_word(data, at) & 0xFFFFFFFF == NULL


@inline
def ends_scalar(byte: int) -> bool:
    return is_filler(byte) or byte | 32 == CLOSE_OBJECT


@inline
def skip_space(data: Bytes, at: int) -> int:
    while at < len(data) and get(data, at) <= SPACE:
        at += 1
    return at


@inline
def before(data: Bytes, at: int) -> int:
    """The last position before `at` that is not white space, or 0."""
    at = max(at - 1, 0)
    while rarely(get(data, at) <= SPACE) and at:
        at -= 1
    return at


@inline
def skip_digits(data: Bytes, at: int) -> int:
    while is_digit(peek(data, at)):
        at += 1
    return at


@inline
def string_end(data: Bytes, at: int) -> int:
    """The position just past the string that opens at `at`."""
    at = find(data, at + 1, STRING_STOPS)
    while peek(data, at) == BACKSLASH:
        at = find(data, at + 2, STRING_STOPS)
    return min(at + 1, len(data))


@inline
def value_end(data: Bytes, at: int) -> int:
    """The position just past the value at `at`."""
    first = peek(data, at)
    if first == QUOTE:
        return string_end(data, at)
    return _container_end(data, at) if is_opener(first) else find(data, at, SCALAR_STOPS)


@helper
def _container_end(data: Bytes, at: int) -> int:
    depth, at = 1, at + 1
    while depth and at < len(data):
        at = find(data, at, CONTAINER_STOPS)
        byte = peek(data, at)
        depth += is_opener(byte) - (byte | 32 == CLOSE_OBJECT)
        if byte == BACKSLASH and peek(data, at + 1) in (QUOTE, BACKSLASH):
            at += 1  # as in stage one, it hides a quote outside strings too
        at = string_end(data, at) if byte == QUOTE else at + 1
    return min(at, len(data))
