"""Stage two: follow one record's marks, check its structure, and write wanted values to the tape.

The tape is the wanted part of a document, in order. An entry is three integers: where the value
starts, its key's node (0 for an array's item), and the entry that follows its subtree. Beside it
is a copy of the value's first bytes: going back to the input for each short value would miss the
cache.
"""

from postcrunch.native import Bytes, Int32s, Int64s, helper, inline
from postcrunch.native.primitives import get, load_word, out_of_line, put, store_word
from postcrunch.scan.keys import (
    BRANCH,
    ENVELOPE,
    NODE,
    ROLE,
    ROOT,
    WRAPPER,
    Tables,
    find_key,
    is_unwanted_key,
)
from postcrunch.scan.marks import (
    LISTED,
    NEXT_BLOCK,
    STARVED,
    STRIP,
    TAKEN,
    Marks,
    forget,
    mark_strip,
    marks_after,
)
from postcrunch.scan.syntax import (
    CLOSE_ARRAY,
    CLOSE_OBJECT,
    COLON,
    COMMA,
    NEWLINE,
    OPEN_ARRAY,
    OPEN_OBJECT,
    QUOTE,
    SPACE,
    is_null,
    is_opener,
    peek,
    peek_word,
    skip_space,
    skip_space_back,
)

MAX_RECORD_BYTES = 64 << 20
MAX_DEPTH = 256

POSITION, KEY, AFTER = range(3)
ENTRY = 4
HEAD_BYTES = 32
HEAD_STEP = HEAD_BYTES // ENTRY  # an entry's copy is at this many times its index

WHOLE, OPENS_ENVELOPE, TAPE_FULL = 0, -1, -2
CUT, OPEN_STRING, UNBALANCED, TOO_DEEP, TOO_LONG, NOT_JSON = range(1, 7)
CAUSES = {
    CUT: "the record is cut short",
    OPEN_STRING: "a string is not closed on its line",
    UNBALANCED: "brackets or quotes do not balance",
    TOO_DEEP: f"the record is nested more than {MAX_DEPTH} levels deep",
    TOO_LONG: f"the record is longer than {MAX_RECORD_BYTES >> 20} MB",
    NOT_JSON: "not a JSON record",
}

# Scalars and commas leave no marks, so these are all the states that can be told apart.
BEFORE_KEY, IN_ARRAY, AFTER_COLON = range(3)

Scanner = tuple[Tables, Marks, Int64s]  # the last is the stack of open containers
Output = tuple[Int32s, Bytes, Bytes]  # the tape, its copies, and a flag for each node that it holds


@inline
def write_entry(tape: Int32s, used: int, position: int, key: int) -> int:
    put(tape, used + POSITION, position)
    put(tape, used + KEY, key)
    put(tape, used + AFTER, used + ENTRY)
    return used + ENTRY


@inline
def write_value(data: Bytes, output: Output, used: int, position: int, key: int) -> int:
    whole = position + HEAD_BYTES <= len(data)
    for i in range(0, HEAD_BYTES, 8):
        word = load_word(data, position + i) if whole else peek_word(data, position + i)
        store_word(output[1], used * HEAD_STEP + i, word)
    return write_entry(output[0], used, position, key)


@inline
def _opens_records(data: Bytes, value: int) -> bool:
    if peek(data, value) != OPEN_ARRAY:
        return False
    return peek(data, skip_space(data, value + 1)) == OPEN_OBJECT


@inline
def look_ahead(data: Bytes, at: int, cursor: Int64s) -> int:
    """The next position that is not white space, noting if the data ran out first."""
    at = skip_space(data, at)
    if at >= len(data):
        put(cursor, STARVED, 1)
    return at


@inline
def _closed_early(data: Bytes, end: int, cursor: Int64s) -> bool:
    """Whether more of the same record follows, as it does when an opening bracket was lost."""
    if peek(data, end) == NEWLINE and get(data, end - 2) > SPACE:
        return False  # a one-line record: the next line is not its concern
    at = look_ahead(data, end, cursor)
    if peek(data, at) == COMMA:
        return peek(data, look_ahead(data, at + 1, cursor)) == QUOTE
    return peek(data, at) == CLOSE_OBJECT or peek(data, end) == QUOTE


@helper
def follow(
    data: Bytes, start: int, node: int, scanner: Scanner, output: Output, used: int
) -> tuple[int, int, int]:
    """Follow the object that opens at `start`, whose own entry is the last one on the tape.

    Returns an outcome, the position reached and the tape's new length. What is checked does not
    depend on what is wanted, so every question sees the same records.
    """
    out_of_line()
    tables, marks, stack = scanner
    positions, cursor, _ = marks
    tape, _, seen = output
    taken, listed = marks_after(data, start, marks)
    first = entry = used - ENTRY
    state, depth, child = BEFORE_KEY, 1, 0
    while True:
        while taken == listed:
            if get(cursor, NEXT_BLOCK) - start > MAX_RECORD_BYTES + STRIP:
                return TOO_LONG, start, used
            taken, listed = 0, mark_strip(data, marks)
            if listed < 0:
                return CUT, start, used
        at = get(positions, taken)
        taken += 1
        if state != IN_ARRAY and start >= 7:
            while taken < listed and is_unwanted_key(data, at, node, tables):
                state, child = AFTER_COLON, 0
                at = get(positions, taken)
                taken += 1
        mark = get(data, at)
        if mark == COLON:
            quote = at - 1
            if get(data, quote) != QUOTE:
                quote = skip_space_back(data, quote)
                if peek(data, quote) != QUOTE:
                    return UNBALANCED, at, used
            if state == IN_ARRAY:
                return UNBALANCED, at, used
            state, child = AFTER_COLON, 0
            found = find_key(data, quote, node, tables) if node else 0
            if not found:
                continue
            value, role = skip_space(data, at + 1), get(tables[1], found + ROLE)
            if role & ENVELOPE and depth == 1 and _opens_records(data, value):
                return OPENS_ENVELOPE, value, used
            if role & WRAPPER and depth == 1 and peek(data, value) == OPEN_OBJECT:
                used, node, child = first + ENTRY, 0, ROOT
            elif not is_null(data, value):
                if used + 2 * ENTRY > len(tape):
                    return TAPE_FULL, at, used
                key = get(tables[1], found + NODE)
                used = write_value(data, output, used, value, key)
                put(seen, key, 1)
                child = key if role & BRANCH and is_opener(peek(data, value)) else 0
        elif is_opener(mark):
            if state == BEFORE_KEY:
                return UNBALANCED, at, used
            if depth == MAX_DEPTH:
                return TOO_DEEP, at, used
            put(stack, depth, entry << 32 | node << 1 | state & IN_ARRAY)
            if state == AFTER_COLON:
                node = child
            elif node:
                if used + 2 * ENTRY > len(tape):
                    return TAPE_FULL, at, used
                used = write_value(data, output, used, at, 0)
            entry, depth = used - ENTRY, depth + 1
            state = IN_ARRAY if mark == OPEN_ARRAY else BEFORE_KEY
        elif mark == (CLOSE_ARRAY if state == IN_ARRAY else CLOSE_OBJECT):
            if node:
                put(tape, entry + AFTER, used)
            depth -= 1
            if depth == 0:
                break
            outer = get(stack, depth)
            entry, node, state = outer >> 32, (outer & 0xFFFFFFFF) >> 1, outer & IN_ARRAY
        else:
            return OPEN_STRING if mark == NEWLINE else UNBALANCED, at, used
    put(cursor, TAKEN, taken)
    put(cursor, LISTED, listed)
    if at - start >= MAX_RECORD_BYTES:
        return TOO_LONG, at, used
    return UNBALANCED if _closed_early(data, at + 1, cursor) else WHOLE, at + 1, used


@helper
def check(data: Bytes, start: int, scanner: Scanner, output: Output) -> tuple[int, int]:
    """Follow an object that may be anywhere, and keep nothing of it."""
    forget(scanner[1])
    outcome, end, _ = follow(data, start, 0, scanner, output, 0)
    forget(scanner[1])
    return outcome, end
