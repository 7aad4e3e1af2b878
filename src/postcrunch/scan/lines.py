"""What a line holds besides a record: a log's prefix or suffix, or more of a damaged record."""

from postcrunch.native import Bytes, Int64s, helper, inline
from postcrunch.native.primitives import get, out_of_line, put
from postcrunch.scan.marks import STARVED, string_stop
from postcrunch.scan.record import (
    CUT,
    MAX_RECORD_BYTES,
    OPEN_STRING,
    TOO_LONG,
    UNBALANCED,
    WHOLE,
    look_ahead,
    opens_encoded,
)
from postcrunch.scan.syntax import (
    CLOSE_ARRAY,
    CLOSE_OBJECT,
    COLON,
    COMMA,
    END,
    NEWLINE,
    OPEN_ARRAY,
    OPEN_OBJECT,
    QUOTE,
    SPACE,
    TAB,
    before,
    is_filler,
    is_opener,
    peek,
    peek_word,
    skip_space,
)

LOOK_BACK = 256  # callers keep this much before a record, so that its indent can be seen
MID_LINE = -1
BOM = int.from_bytes(b"\xef\xbb\xbf", "little")
APOSTROPHE = ord("'")


@inline
def is_bom(data: Bytes, at: int) -> bool:
    return peek_word(data, at) & 0xFFFFFF == BOM


@helper
def indent_of(data: Bytes, at: int) -> int:
    """How far into its line `at` is, or MID_LINE if more than blanks and commas come before."""
    out_of_line()
    indent = 0
    for back in range(at - 1, at - LOOK_BACK + 4, -1):
        byte = peek(data, back)
        if byte in (NEWLINE, END) or is_bom(data, back - 2):
            return indent
        if not is_filler(byte):
            break
        indent += byte in (SPACE, TAB)
    return MID_LINE


@inline
def ends_line(data: Bytes, at: int, cursor: Int64s) -> bool:
    if at >= len(data):
        put(cursor, STARVED, 1)
    return peek(data, at) in (NEWLINE, END)


@helper
def next_on_line(data: Bytes, at: int, cursor: Int64s) -> int:
    """The next position that is not a blank or a comma, or the line's end."""
    while not ends_line(data, at, cursor) and is_filler(get(data, at)):
        at += 1
    return at


@inline
def opens_object(data: Bytes, at: int, cursor: Int64s) -> bool:
    """Not `{'a': 1}` or `{main}`, which are only text."""
    if get(data, at) != OPEN_OBJECT:
        return False
    follower = peek(data, at + 1)
    return follower in (QUOTE, CLOSE_OBJECT) or ends_line(data, at + 1, cursor) or follower <= SPACE


@helper
def follow_encoded(data: Bytes, start: int, cursor: Int64s) -> tuple[int, int]:
    """Step over a string that stands for a record: an outcome, and its end."""
    out_of_line()
    stop = string_stop(data, start)
    if stop - start >= MAX_RECORD_BYTES:
        return TOO_LONG, stop
    if ends_line(data, stop, cursor):
        return CUT if stop == len(data) else OPEN_STRING, stop
    after = next_on_line(data, stop + 1, cursor)
    if peek(data, after) in (NEWLINE, END, CLOSE_ARRAY):
        return WHOLE, stop + 1
    if opens_object(data, after, cursor) or opens_encoded(data, after, cursor):
        return WHOLE, stop + 1
    is_item = indent_of(data, start) == MID_LINE and get(data, skip_space(data, stop + 1)) == COMMA
    return WHOLE if is_item else UNBALANCED, stop + 1


@helper
def _text_end(data: Bytes, at: int, cursor: Int64s) -> int:
    """Where plain text ends: with its line, at a record, or at the colon after a key."""
    out_of_line()
    key_end = QUOTE
    while not ends_line(data, at, cursor):
        byte = get(data, at)
        if byte == OPEN_OBJECT:
            key_end = APOSTROPHE  # as Python prints a dict
        if opens_object(data, at, cursor):
            break
        if opens_encoded(data, at, cursor) and get(data, before(data, at)) in (COMMA, OPEN_ARRAY):
            break
        if byte == COLON and get(data, before(data, at)) in (QUOTE, key_end):
            break
        at += 1
    return at


@helper
def after_prefix(data: Bytes, at: int, cursor: Int64s) -> int:
    """The record after the text that opens a line at `at`, or `at` if there is none."""
    out_of_line()
    if indent_of(data, at) == MID_LINE:
        return at
    end = _text_end(data, at, cursor)
    is_record = peek(data, end) == OPEN_OBJECT and get(data, before(data, end)) != OPEN_ARRAY
    return end if is_record else at


@helper
def after_suffix(data: Bytes, end: int, cursor: Int64s) -> int:
    """The end of the line if only text follows the record that ends at `end`, and else `end`."""
    out_of_line()
    first = next_on_line(data, end, cursor)
    if peek(data, first) in (NEWLINE, END, CLOSE_ARRAY):
        return end
    last = _text_end(data, first, cursor)
    if not ends_line(data, last, cursor):
        return end
    closing = get(data, before(data, last))
    more_items = get(data, end) == COMMA and closing in (COMMA, CLOSE_ARRAY)
    return end if more_items or is_opener(closing) else last


@helper
def opens_array(data: Bytes, at: int, cursor: Int64s) -> bool:
    """Whether a `[` is JSON's, and not the start of a line such as `[10:00] text`."""
    out_of_line()
    if indent_of(data, at) == MID_LINE:
        return True
    first = next_on_line(data, at + 1 + (peek(data, at + 1) == OPEN_ARRAY), cursor)
    if is_opener(peek(data, first)) or peek(data, first) in (NEWLINE, END, CLOSE_ARRAY):
        return True
    if opens_encoded(data, first, cursor):
        return True
    last = before(data, _text_end(data, first, cursor))
    return get(data, last) == COMMA and peek(data, last - 1) != CLOSE_ARRAY


@helper
def goes_on_below(data: Bytes, start: int, newline: int, cursor: Int64s) -> bool:
    """Whether the damage at `start`, whose first line ends at `newline`, is pretty-printed."""
    out_of_line()
    last = before(data, newline)
    if not is_opener(get(data, last)) and get(data, last) != COMMA:
        return False
    below = look_ahead(data, newline, cursor)
    if opens_encoded(data, start, cursor) or opens_encoded(data, below, cursor):
        return False
    quoted, end = peek(data, below) == QUOTE, _text_end(data, below, cursor)
    if peek(data, end) == COLON:
        return get(data, before(data, end)) == QUOTE and (quoted or last == start)
    if peek(data, end) == OPEN_OBJECT and peek(data, end + 1) == QUOTE:
        return False  # a record after a prefix
    # The first key may itself be damaged, or not written yet.
    return quoted and (get(data, last) == OPEN_OBJECT or end == len(data))
