"""Where the next record starts, seen from the middle of nowhere.

One search serves two needs: going on after damage, and a worker's guess at its first record.
"""

from postcrunch.native import Bytes, Int64s, helper, inline
from postcrunch.native.primitives import get, out_of_line, put
from postcrunch.scan.lines import (
    MID_LINE,
    after_prefix,
    ends_line,
    follow_encoded,
    goes_on_below,
    indent_of,
    next_on_line,
)
from postcrunch.scan.marks import STARVED
from postcrunch.scan.record import (
    CUT,
    MAX_RECORD_BYTES,
    WHOLE,
    Scanner,
    check,
    look_ahead,
    opens_encoded,
)
from postcrunch.scan.syntax import (
    BACKSLASH,
    CLOSE_ARRAY,
    CLOSE_OBJECT,
    COLON,
    COMMA,
    END,
    NEWLINE,
    OPEN_ARRAY,
    OPEN_OBJECT,
    QUOTE,
    before,
    is_opener,
    peek,
    skip_space,
)

MAX_GAP_BYTES = 2 * MAX_RECORD_BYTES
LONG_RUN_BYTES = 1 << 19  # no list inside a post or page runs this far
LONG_RUN_RECORDS = 16


@helper
def close_array(data: Bytes, at: int, scanner: Scanner) -> tuple[int, int]:
    """Step over the `]` that ends a run of records, and over the rest of its envelope if any."""
    out_of_line()
    cursor = scanner[1][0]
    after = look_ahead(data, at + 1, cursor)
    if peek(data, after) == CLOSE_OBJECT:
        return WHOLE, after + 1
    if peek(data, after) == COMMA and peek(data, look_ahead(data, after + 1, cursor)) == QUOTE:
        return check(data, after, scanner)
    return WHOLE, at + 1


@helper
def _same_first_key(data: Bytes, one: int, other: int) -> bool:
    if peek(data, one) != OPEN_OBJECT:
        return False
    one, other = skip_space(data, one + 1), skip_space(data, other + 1)
    for i in range(64):
        if peek(data, one + i) != peek(data, other + i):
            return False
        if i and peek(data, one + i) == QUOTE:
            break
    return True


@inline
def _may_open_record(data: Bytes, at: int, cursor: Int64s) -> bool:
    """Not a brace or a quote that is seen to be inside a string."""
    if peek(data, at) == OPEN_OBJECT:
        return peek(data, at + 1) != BACKSLASH
    is_quote = peek(data, at) == QUOTE and peek(data, at - 1) != BACKSLASH
    return is_quote and opens_encoded(data, at, cursor)


@helper
def _run_of_records(data: Bytes, first: int, likely: bool, scanner: Scanner) -> tuple[bool, int]:
    """Whether the objects from `first` on are records, not a list within one; and how far they go.

    A list within a record soon ends, and its record goes on. A run that ends in damage or with
    the data could be either, and counts only if it was `likely` to be records anyway.
    """
    cursor = scanner[1][0]
    at, count = first, 0
    while at - first < LONG_RUN_BYTES and not (likely and count == LONG_RUN_RECORDS):
        is_string = get(data, at) == QUOTE
        outcome, end = follow_encoded(data, at, cursor) if is_string else check(data, at, scanner)
        if outcome != WHOLE:
            long = count >= LONG_RUN_RECORDS and outcome != CUT
            return long or (likely and count > 0), max(at - 1, first)
        at, count = look_ahead(data, end, cursor), count + 1
        if peek(data, at) == COMMA:
            at = look_ahead(data, at + 1, cursor)
        if peek(data, at) == CLOSE_ARRAY:
            outcome, end = close_array(data, at, scanner)
            follower = peek(data, look_ahead(data, end, cursor))
            return outcome == WHOLE and (follower == END or is_opener(follower)), at
        if not _may_open_record(data, at, cursor):
            return likely and at >= len(data), at
    return True, at


@helper
def _record_within_line(
    data: Bytes, start: int, at: int, listed: bool, damaged: bool, scanner: Scanner
) -> tuple[bool, int]:
    """Whether the brace or quote at `at` opens a record, and how far the search may skip if not.

    `listed` says that records follow one another on a line, with commas between.
    """
    cursor, last = scanner[1][0], get(data, before(data, at))
    if get(data, at) == QUOTE:
        is_item = listed and last == COMMA
        if (
            damaged
            and is_item
            and get(data, start) == OPEN_OBJECT
            and _may_open_record(data, start, cursor)
        ):
            return _run_of_records(data, at, False, scanner)  # or strings in a list of that object
        return is_item or (damaged and opens_encoded(data, start, cursor)), at
    keyed = peek(data, look_ahead(data, at + 1, cursor)) == QUOTE
    # No JSON has an object after anything else: a writer was cut off and began again.
    glued = keyed and last not in (COLON, COMMA, OPEN_ARRAY)
    if glued and damaged and not listed:
        outcome, end = check(data, at, scanner)
        is_last = outcome == WHOLE and ends_line(data, next_on_line(data, end, cursor), cursor)
        if is_last and peek(data, end) != COMMA:
            return True, at
    if glued or (last == COMMA and listed):
        likely = glued or (damaged and _same_first_key(data, start, at))
        return _run_of_records(data, at, likely, scanner)
    return False, at


@inline
def _starts_afresh(data: Bytes, at: int, indent: int, cursor: Int64s) -> bool:
    """Whether the line whose text begins at `at` is no part of a record that sits at `indent`."""
    depth, byte = indent_of(data, at), peek(data, at)
    if not 0 <= depth <= max(indent, 0):
        return False
    if byte in (OPEN_ARRAY, CLOSE_ARRAY) and indent <= 0:
        return True
    if opens_encoded(data, at, cursor):
        return True
    is_text = byte not in (QUOTE, CLOSE_OBJECT, CLOSE_ARRAY)
    return byte == OPEN_OBJECT or (is_text and after_prefix(data, at, cursor) > at)


@helper
def _search(
    data: Bytes, start: int, at: int, limit: int, indent: int, damaged: bool, scanner: Scanner
) -> int:
    """The first record from `at` on, where records sit at `indent`. -1 if none is near."""
    out_of_line()
    cursor = scanner[1][0]
    # Where members are indented, a brace as far out as the damaged record's own closes it.
    closable = damaged and 0 <= indent < indent_of(data, skip_space(data, at))
    closable = closable and get(data, start) == OPEN_OBJECT
    while at < len(data):
        if at > limit:
            return -1
        if peek(data, at - 1) == NEWLINE:
            at = next_on_line(data, at, cursor)
            if _starts_afresh(data, at, indent, cursor):
                return at
            if closable and peek(data, at) == CLOSE_OBJECT and indent_of(data, at) == indent:
                return at + 1
        if _may_open_record(data, at, cursor):
            if 0 <= indent_of(data, at) <= max(indent, 0):
                return at
            listed = indent == MID_LINE
            found, reached = _record_within_line(data, start, at, listed, damaged, scanner)
            if found:
                return at
            at = reached
        at += 1
    put(cursor, STARVED, 1)
    return len(data)


@inline
def guess_record(data: Bytes, at: int, indent: int, scanner: Scanner) -> int:
    """Where the first record from `at` on seems to start. -1 if none is near."""
    return _search(data, at, at, at + MAX_GAP_BYTES, indent, False, scanner)


@helper
def after_damage(data: Bytes, start: int, indent: int, scanner: Scanner) -> int:
    """Where the damage at `start` ends: with its line, unless it is seen to go on. -1 if far."""
    out_of_line()
    cursor, listed, limit = scanner[1][0], indent == MID_LINE, start + MAX_GAP_BYTES
    at = start + 1
    while not ends_line(data, at, cursor):
        if at > limit:
            return -1
        if _may_open_record(data, at, cursor):
            found, reached = _record_within_line(data, start, at, listed, True, scanner)
            if found:
                return at
            at = _on_same_line(data, at, reached)
        at += 1
    if goes_on_below(data, start, at, cursor):
        return _search(data, start, at, limit, indent, True, scanner)
    if listed:  # a raw newline in a string may have broken an array that has one line
        later = _search(data, start, at, at + LONG_RUN_BYTES, indent, True, scanner)
        if 0 <= later < len(data) and indent_of(data, later) == MID_LINE:
            return later
    return look_ahead(data, at, cursor)


@inline
def _on_same_line(data: Bytes, at: int, goal: int) -> int:
    """As far towards `goal` as the line goes."""
    while at < goal and peek(data, at + 1) not in (NEWLINE, END):
        at += 1
    return at
