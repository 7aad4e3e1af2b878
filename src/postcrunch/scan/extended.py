"""MongoDB's Extended JSON, which wraps a scalar in an object: `{"$numberLong": "12"}`.

The scalar goes to the tape in its wrapper's place, so every test and decoder sees a plain value.
"""

from postcrunch.native import Bytes, helper, inline
from postcrunch.native.primitives import get, out_of_line, put, rarely
from postcrunch.scan.layout import COPY, Output, add_value
from postcrunch.scan.syntax import (
    CLOSE_OBJECT,
    COLON,
    MINUS,
    OPEN_OBJECT,
    QUOTE,
    SPACE,
    is_digit,
    peek,
    peek_word,
    skip_space,
    string_end,
    value_end,
    word_before,
)

MILLISECONDS = 1  # ends the copy of a date's number, as a blank that JSON does not have
OID, DATE, NUMBER = (int.from_bytes(x, "little") for x in (b'"$oid"', b'"$date"', b'"$number'))
KEY_STARTS = tuple(key & 0xFFFFFFFF for key in (OID, DATE, NUMBER))


@inline
def _may_wrap(data: Bytes, at: int) -> bool:
    """A quick and certain no for most values."""
    if get(data, at) != OPEN_OBJECT:
        return False
    return rarely(peek_word(data, skip_space(data, at + 1)) & 0xFFFFFFFF in KEY_STARTS)


@helper
def _only_member(data: Bytes, at: int) -> tuple[int, int]:
    """The key's first eight bytes and where the value is, or 0 if the object has another key."""
    out_of_line()
    key = skip_space(data, at + 1)
    key_end = string_end(data, key)
    colon = skip_space(data, key_end)
    value = skip_space(data, colon + 1)
    alone = peek(data, skip_space(data, value_end(data, value))) == CLOSE_OBJECT
    return word_before(data, key, key_end) if alone and peek(data, colon) == COLON else 0, value


@helper
def _wrapped_scalar(data: Bytes, at: int) -> tuple[int, int, int]:
    """The start and size of the scalar in the object at `at`, and a byte to end it: 0 for none."""
    out_of_line()
    key, start = _only_member(data, at)
    last = MILLISECONDS if key == DATE else SPACE
    if key == DATE and peek(data, start) == OPEN_OBJECT:
        key, start = _only_member(data, start)
    size, first = value_end(data, start) - start, peek(data, start)
    if key not in (OID, DATE, NUMBER) or not (first in (QUOTE, MINUS) or is_digit(first)):
        return at, 0, 0
    if key == NUMBER and first == QUOTE:
        is_number = is_digit(peek(data, start + 1)) or peek(data, start + 1) == MINUS
        return start + is_number, size - 2 * is_number, last
    return start, size, last


@inline
def add_unwrapped(
    source: Bytes, at: int, size: int, position: int, members: int, node: int, output: Output
) -> int:
    """As `add_value`. A wrapper keeps its members, so a path may still name `$oid`."""
    last = 0
    if _may_wrap(source, at):
        start, inner_size, last = _wrapped_scalar(source, at)
        if last:
            at, size, position = start, inner_size, position + start - at
    value = add_value(source, at, size, position, members, node, output)
    if rarely(last > 0) and value:
        put(output[0], value + COPY + size, last)
    return value
