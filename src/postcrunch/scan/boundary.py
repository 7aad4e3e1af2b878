"""Where the next record starts, seen from the middle of nowhere.

One search serves two needs: going on after damage, and a worker's guess at its first record.
"""

from postcrunch.native import Bytes, helper, inline
from postcrunch.native.primitives import get, out_of_line, put
from postcrunch.scan.marks import STARVED
from postcrunch.scan.record import CUT, MAX_RECORD_BYTES, WHOLE, Scanner, check, look_ahead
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
    is_opener,
    peek,
    peek_word,
    skip_space,
    skip_space_back,
)

LOOK_BACK = 256  # callers keep this much before a record, so that its indent can be seen
MAX_GAP_BYTES = 2 * MAX_RECORD_BYTES
LONG_RUN_BYTES = 1 << 19  # no list inside a post or page runs this far
LONG_RUN_RECORDS = 16
MID_LINE = -1
BOM = int.from_bytes(b"\xef\xbb\xbf", "little")


@inline
def is_bom(data: Bytes, at: int) -> bool:
    return peek_word(data, at) & 0xFFFFFF == BOM


@helper
def indent_of(data: Bytes, at: int) -> int:
    """How far into its line `at` is, or MID_LINE if more than blanks and a comma come before."""
    out_of_line()
    indent = 0
    for before in range(at - 1, at - LOOK_BACK + 4, -1):
        byte = peek(data, before)
        if byte in (NEWLINE, END) or is_bom(data, before - 2):
            return indent
        if byte in (SPACE, TAB):
            indent += 1
        elif byte != COMMA:
            break
    return MID_LINE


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


@helper
def _run_of_records(data: Bytes, first: int, likely: bool, scanner: Scanner) -> tuple[bool, int]:
    """Whether the objects from `first` on are records, not a list within one; and how far they go.

    A list within a record soon ends, and its record goes on. A run that ends in damage or with
    the data could be either, and counts only if it was `likely` to be records anyway.
    """
    cursor = scanner[1][0]
    at, count = first, 0
    while at - first < LONG_RUN_BYTES and not (likely and count == LONG_RUN_RECORDS):
        outcome, end = check(data, at, scanner)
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
        if peek(data, at) != OPEN_OBJECT:
            return likely and at >= len(data), at
    return True, at


@helper
def next_record(data: Bytes, start: int, indent: int, damaged: bool, scanner: Scanner) -> int:
    """The first record after `start`, where records sit at `indent`. -1 if none is near.

    `damaged` says that a broken record starts at `start`, whose first key the next may share.
    """
    out_of_line()
    at = start + 1
    while at < len(data):
        if at - start > MAX_GAP_BYTES:
            return -1
        byte = get(data, at)
        if byte == OPEN_OBJECT:
            if 0 <= indent_of(data, at) <= max(indent, 0):
                return at
            before = peek(data, skip_space_back(data, at - 1))
            keyed = peek(data, skip_space(data, at + 1)) == QUOTE
            # No JSON has an object after anything else: a writer was cut off and began again.
            glued = keyed and before not in (COLON, COMMA, OPEN_ARRAY)
            if glued or (before == COMMA and indent == MID_LINE):
                likely = glued or (damaged and _same_first_key(data, start, at))
                found, reached = _run_of_records(data, at, likely, scanner)
                if found:
                    return at
                at = reached
        elif byte == NEWLINE and damaged and indent <= 0 and _starts_line(data, start, at + 1):
            return at + 1
        at += 1
    put(scanner[1][0], STARVED, 1)
    return len(data)


@inline
def _starts_line(data: Bytes, start: int, at: int) -> bool:
    """A bracket at the margin belongs to the frame, and each line of stray text counts alone."""
    byte = peek(data, at)
    if byte in (OPEN_ARRAY, CLOSE_ARRAY):
        return True
    return byte > SPACE and byte != CLOSE_OBJECT and peek(data, start) != OPEN_OBJECT
