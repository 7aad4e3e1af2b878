"""Lists and objects inside cells, as JSON, Python, NumPy and R print them.

    ["a", "b"]   ['a', 'b']   ['a' 'b']   [a, b]   c("a", "b")   {'id': 1, 'at': datetime(2021, 1)}

Nothing is rejected: what is not well formed is read as far as it goes.
"""

import numpy as np

from postcrunch.native import Bytes, Int32s, helper, inline, kernel
from postcrunch.native.primitives import byte_set, get, put
from postcrunch.scan.decode import hex_number, unescape
from postcrunch.scan.syntax import (
    BACKSLASH,
    COLON,
    COMMA,
    OPEN_OBJECT,
    QUOTE,
    SPACE,
    append,
    find,
    peek,
    peek_word,
    same_bytes,
    skip_space,
    word_before,
)
from postcrunch.scan.utf8 import put_utf8

APOSTROPHE, OPEN_ROUND, BAR, SEMICOLON = b"'(|;"
LOWER_B, LOWER_C, LOWER_U, LOWER_X, UPPER_U = b"bcuxU"
HTTP = int.from_bytes(b"http", "little")
NULL_WORDS = ("NA", "None", "null", "NULL", "nan", "NaN", "<NA>", "N/A", "NaT", r"\N")
_NULLS = np.array([int.from_bytes(x.encode(), "little") for x in NULL_WORDS])
_EMPTY_VECTOR = int.from_bytes(b"characte", "little")  # R's character(0)
_STRING_STOPS = byte_set(b"\"'\\")
_NESTING = np.zeros(256, np.int64)
_NESTING[list(b"[{(")], _NESTING[list(b"]})")] = 1, -1


@inline
def _opening_quote(cell: Bytes, at: int) -> int:
    """Where the quote is of a string that starts at `at`, perhaps as u'' or b'', or else -1."""
    at += peek(cell, at) in (LOWER_U, LOWER_B)
    return at if peek(cell, at) in (QUOTE, APOSTROPHE) else -1


@helper
def _string_end(cell: Bytes, opening: int) -> int:
    at = find(cell, opening + 1, _STRING_STOPS)
    while at < len(cell) and get(cell, at) != get(cell, opening):
        at = find(cell, at + 1 + (get(cell, at) == BACKSLASH), _STRING_STOPS)
    return min(at + 1, len(cell))


@helper
def _value_end(cell: Bytes, at: int) -> int:
    """After a string; or at the comma or bracket that follows anything else."""
    if _opening_quote(cell, at) >= 0:
        return _string_end(cell, _opening_quote(cell, at))
    depth = 0
    while at < len(cell):
        byte = get(cell, at)
        if depth and byte in (QUOTE, APOSTROPHE):
            at = _string_end(cell, at)
            continue
        depth += get(_NESTING, byte)
        if depth < 0 or (byte == COMMA and not depth):
            break
        at += 1
    return at


@helper
def _copy_escape(cell: Bytes, at: int, is_bytes: bool, out: Bytes, used: int) -> tuple[int, int]:
    """Returns where the escape ends, and the new length of `out`."""
    letter, digits = peek(cell, at + 1), 2 if peek(cell, at + 1) == LOWER_X else 8
    if letter in (LOWER_X, UPPER_U):
        code, end = hex_number(cell, at + 2, digits), at + 2 + digits
    elif letter == APOSTROPHE:
        code, end = APOSTROPHE, at + 2
    else:
        code, end = unescape(cell, at)
    if not 0 <= code <= 0x10FFFF or 0xD800 <= code < 0xE000:
        code, end = BACKSLASH, at + 1
    if is_bytes and letter == LOWER_X:
        put(out, used, code)
        return end, used + 1
    return end, put_utf8(out, used, code)


@helper
def _copy_string(cell: Bytes, opening: int, end: int, out: Bytes, used: int) -> int:
    is_bytes, at = peek(cell, opening - 1) == LOWER_B, opening + 1
    end -= end > at and get(cell, end - 1) == get(cell, opening)
    while at < end:
        stop = min(find(cell, at, _STRING_STOPS), end)
        if stop < end and get(cell, stop) == BACKSLASH:
            at, used = _copy_escape(cell, stop, is_bytes, out, append(cell, at, stop, out, used))
        else:
            at, used = stop + 1, append(cell, at, min(stop + 1, end), out, used)
    return used


@inline
def _is_null(data: Bytes, start: int, end: int) -> bool:
    if end - start > 4:
        return end - start == 12 and peek_word(data, start) == _EMPTY_VECTOR
    word, found = word_before(data, start, end), start == end
    for index in range(len(_NULLS)):
        found |= word == get(_NULLS, index)
    return found


@inline
def _copy_bare(data: Bytes, start: int, end: int, out: Bytes, used: int) -> int:
    """Returns the new length of `out`, or -1 for a null."""
    while start < end and get(data, start) <= SPACE:
        start += 1
    while start < end and get(data, end - 1) <= SPACE:
        end -= 1
    return -1 if _is_null(data, start, end) else append(data, start, end, out, used)


@helper
def _copy_value(cell: Bytes, at: int, end: int, out: Bytes, used: int) -> int:
    if _opening_quote(cell, at) >= 0:
        return _copy_string(cell, _opening_quote(cell, at), end, out, used)
    return _copy_bare(cell, at, end, out, used)


@inline
def _add(ends: Int32s, count: int, used: int) -> int:
    """Count the item that now ends at `used`, unless it is null or empty."""
    if used <= get(ends, count):
        return count
    put(ends, count + 1, used)
    return count + 1


@helper
def _bracketed_items(cell: Bytes, at: int, ends: Int32s, out: Bytes, count: int) -> int:
    at = skip_space(cell, at)
    while at < len(cell) and get(_NESTING, get(cell, at)) >= 0:
        end = _value_end(cell, at)
        count = _add(ends, count, _copy_value(cell, at, end, out, get(ends, count)))
        at = skip_space(cell, end)
        at = skip_space(cell, at + (peek(cell, at) == COMMA))
    return count


@inline
def _separates(data: Bytes, at: int, end: int, of_links: int) -> bool:
    """An address may hold a comma or a semicolon."""
    if get(data, at) not in (COMMA, SEMICOLON):
        return get(data, at) == BAR
    if not of_links or at + 1 == end:
        return True
    return get(data, at + 1) <= SPACE or peek_word(data, at + 1) & 0xFFFFFFFF == HTTP


@inline
def _separated_items(
    data: Bytes, start: int, end: int, of_links: int, ends: Int32s, out: Bytes, count: int
) -> int:
    """Spaces separate only as a last resort."""
    first = start
    for at in range(start, end):
        if _separates(data, at, end, of_links):
            count = _add(ends, count, _copy_bare(data, start, at, out, get(ends, count)))
            start = at + 1
    for at in range(start, end if start == first else start):
        if get(data, at) <= SPACE:
            count = _add(ends, count, _copy_bare(data, start, at, out, get(ends, count)))
            start = at + 1
    return _add(ends, count, _copy_bare(data, start, end, out, get(ends, count)))


@inline
def _is_object(cell: Bytes) -> bool:
    """Not one of Python's sets."""
    key = _opening_quote(cell, skip_space(cell, 1))
    return key >= 0 and peek(cell, skip_space(cell, _string_end(cell, key))) == COLON


@kernel
def split_items(
    offsets: Int32s, data: Bytes, of_links: int, lists: Int32s, ends: Int32s, out: Bytes
) -> int:
    """Each cell's items, without nulls. A lone object is a list of one. Returns their number."""
    count = 0
    for row in range(len(offsets) - 1):
        start, end = get(offsets, row), get(offsets, row + 1)
        while start < end and get(data, start) <= SPACE:
            start += 1
        if start < end:
            first = get(data, start)
            is_vector = first == LOWER_C and start + 1 < end and get(data, start + 1) == OPEN_ROUND
            if first == OPEN_OBJECT and _is_object(data[start:end]):
                count = _add(ends, count, append(data, start, end, out, get(ends, count)))
            elif is_vector or get(_NESTING, first) > 0:
                count = _bracketed_items(data[start:end], 1 + is_vector, ends, out, count)
            else:
                count = _separated_items(data, start, end, of_links, ends, out, count)
        put(lists, row + 1, count)
    return count


@helper
def _copy_member(cell: Bytes, key: Bytes, out: Bytes, used: int) -> int:
    at = skip_space(cell, 0)
    if peek(cell, at) != OPEN_OBJECT:
        return -1
    while True:
        opening = _opening_quote(cell, skip_space(cell, at + 1))
        if opening < 0:
            return -1
        closed = _string_end(cell, opening)
        at = skip_space(cell, skip_space(cell, closed) + 1)
        end = _value_end(cell, at)
        if same_bytes(cell, opening + 1, closed - 1, key, 0, len(key)):
            return _copy_value(cell, min(at, len(cell)), min(end, len(cell)), out, used)
        at = skip_space(cell, end)
        if peek(cell, at) != COMMA:
            return -1


@kernel
def find_members(offsets: Int32s, data: Bytes, key: Bytes, ends: Int32s, out: Bytes) -> int:
    """What each cell's object has under a key: a string's text, or anything else as it stands."""
    used = 0
    for row in range(len(offsets) - 1):
        cell = data[get(offsets, row) : get(offsets, row + 1)]
        used = max(used, _copy_member(cell, key, out, used))
        put(ends, row + 1, used)
    return used


@kernel
def unquote_bytes(offsets: Int32s, data: Bytes, ends: Int32s, out: Bytes) -> int:
    """The contents of cells like b'caf\\xc3\\xa9'. Any other cell is copied."""
    used = 0
    for row in range(len(offsets) - 1):
        cell = data[get(offsets, row) : get(offsets, row + 1)]
        if peek(cell, 0) == LOWER_B and _opening_quote(cell, 0) == 1:
            used = _copy_string(cell, 1, len(cell), out, used)
        else:
            used = append(cell, 0, len(cell), out, used)
        put(ends, row + 1, used)
    return used
