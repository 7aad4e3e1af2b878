"""Stage two: follow one record's marks, check its structure, and note what is wanted."""

from postcrunch.native import Bytes, Int32s, Int64s, helper, inline
from postcrunch.native.primitives import (
    byte_set,
    get,
    load_word,
    lowest_bit,
    out_of_line,
    put,
    rarely,
    wrapping_sub,
)
from postcrunch.scan.keys import (
    BRANCH,
    ENVELOPE,
    NODE,
    ROLE,
    ROOT,
    WRAPPER,
    Tables,
    find_key,
    first_like,
)
from postcrunch.scan.marks import (
    BASE,
    BLOCK,
    BLOCKS,
    COLONS,
    KEY_END_BYTES,
    MARKS,
    NEXT_BLOCK,
    STARVED,
    STRIP,
    TAKEN,
    Marks,
    forget,
    mark_strip,
    marks_after,
)
from postcrunch.scan.notes import AT, KEY, NOTE, add_note
from postcrunch.scan.syntax import (
    CLOSE_OBJECT,
    COLON,
    COMMA,
    ENCODED_WORDS,
    NEWLINE,
    OPEN_ARRAY,
    OPEN_OBJECT,
    QUOTE,
    SPACE,
    before,
    find,
    is_opener,
    peek,
    peek_word,
    skip_space,
    string_end,
)

MAX_RECORD_BYTES = 64 << 20
MAX_DEPTH = 256
MAX_VALUES = 2_000_000  # each that is wanted costs some 100 bytes

WHOLE, OPENS_ENVELOPE, NOTES_FULL = 0, -1, -2
CUT, OPEN_STRING, UNBALANCED, TOO_DEEP, TOO_LONG, TOO_MANY, NOT_JSON, LATER_LIST = range(1, 9)
CAUSES = {
    CUT: "the record is cut short",
    OPEN_STRING: "a string is not closed on its line",
    UNBALANCED: "brackets or quotes do not balance",
    TOO_DEEP: f"the record is nested more than {MAX_DEPTH} levels deep",
    TOO_LONG: f"the record is longer than {MAX_RECORD_BYTES >> 20} MB",
    TOO_MANY: f"the record holds more than {MAX_VALUES:,} values",
    NOT_JSON: "not a JSON record",
    LATER_LIST: "a second list of posts follows the first: give each a file or a line",
}

# The stack has slots for each depth: the bracket that closes the container that was open before,
# that container's node, and the open container's note.
CLOSERS, NODES, OWNERS, STACK = (x * (MAX_DEPTH + 1) for x in range(4))
TO_CLOSER = CLOSE_OBJECT - OPEN_OBJECT  # the same for square brackets
NEWLINES = byte_set(b"\n")
COUNTED = byte_set(b'",:{[')
ROOM = 68 * NOTE  # more notes than one block can add

Scanner = tuple[Tables, Marks, Int64s, Int32s]  # then the stack of open containers, and the notes


@helper
def opens_encoded(data: Bytes, at: int, cursor: Int64s) -> bool:
    """Whether a string that holds JSON starts at `at`."""
    out_of_line()
    if peek(data, at) != QUOTE:
        return False
    if at + 4 > len(data):
        put(cursor, STARVED, 1)
    return peek_word(data, at) & 0xFFFFFFFF in ENCODED_WORDS


@inline
def opens_key(data: Bytes, at: int, cursor: Int64s) -> bool:
    return rarely(peek(data, at) == QUOTE) and not opens_encoded(data, at, cursor)


@inline
def _opens_records(data: Bytes, value: int, cursor: Int64s) -> bool:
    if peek(data, value) != OPEN_ARRAY:
        return False
    first = skip_space(data, value + 1)
    return peek(data, first) == OPEN_OBJECT or opens_encoded(data, first, cursor)


@inline
def look_ahead(data: Bytes, at: int, cursor: Int64s) -> int:
    """The next position that is not white space, noting if the data ran out first."""
    at = skip_space(data, at)
    if at >= len(data):
        put(cursor, STARVED, 1)
    return at


@inline
def _closed_early(data: Bytes, start: int, end: int, cursor: Int64s) -> bool:
    """Whether more of the same record follows, as it does when an opening bracket was lost."""
    if peek(data, end) == NEWLINE and get(data, end - 2) > SPACE:
        return False
    at = look_ahead(data, end, cursor)
    if peek(data, at) == COMMA:
        at = look_ahead(data, at + 1, cursor)
        more = opens_key(data, at, cursor)
    else:
        more = peek(data, at) == CLOSE_OBJECT or peek(data, end) == QUOTE
    # The next line is no concern of a one-line record.
    return rarely(more) and not end <= find(data[:at], start, NEWLINES) < at


@inline
def _note_key(key: int, colon: int, depth: int, used: int, scanner: Scanner) -> int:
    _, _, stack, notes = scanner
    return add_note(notes, used, colon, key, get(stack, OWNERS + depth)) if key else used


@inline
def _enter(
    data: Bytes, at: int, closer: int, node: int, depth: int, used: int, scanner: Scanner
) -> tuple[int, int, int]:
    """The node of the container that opens at `at`: 0 if it is not wanted, or OPENS_ENVELOPE.

    Then what becomes of the outer container's node, and how much of the notes is used.
    """
    tables, _, stack, notes = scanner
    if closer != CLOSE_OBJECT:  # an item has its array's node
        return node, node, add_note(notes, used, at, 0, get(stack, OWNERS + depth))
    if not node or get(notes, used - NOTE + AT) != before(data, at):
        return 0, node, used
    found = get(notes, used - NOTE + KEY)
    role = get(tables[1], found + ROLE)
    if rarely(role >= WRAPPER) and depth == 1:
        if role & ENVELOPE and _opens_records(data, at, scanner[1][0]):
            return OPENS_ENVELOPE, node, used
        if role & WRAPPER and get(data, at) == OPEN_OBJECT:
            return ROOT, 0, NOTE  # the outer record is not wanted
    return get(tables[1], found + NODE) * (role & BRANCH), node, used


@inline
def _is_key_colon(data: Bytes, at: int) -> bool:
    return get(data, at) == COLON and get(data, before(data, at)) == QUOTE


@inline
def _follows_colon(data: Bytes, at: int) -> bool:
    last = get(data, at - 1)
    return last == COLON or (last <= SPACE and get(data, before(data, at - 1)) == COLON)


@inline
def _fault(data: Bytes, at: int, closer: int, depth: int) -> int:
    """What is wrong with a mark that does not close the open container."""
    if rarely(not is_opener(get(data, at))):
        if _is_key_colon(data, at):
            return WHOLE
        return OPEN_STRING if get(data, at) == NEWLINE else UNBALANCED
    if rarely(depth == MAX_DEPTH):
        return TOO_DEEP
    if closer == CLOSE_OBJECT and rarely(not _follows_colon(data, at)):
        return UNBALANCED
    return WHOLE


@inline
def _next_block(data: Bytes, slot: int, start: int, marks: Marks) -> int:
    """The slot of the next block that holds anything, or minus a cause."""
    slot += BLOCK
    while rarely(get(marks[0], slot + BASE) < 0):
        if get(marks[0], NEXT_BLOCK) - start > MAX_RECORD_BYTES + STRIP:
            return -TOO_LONG
        if not mark_strip(data, marks):
            return -CUT
        slot = BLOCKS
    return slot


@inline
def _skip(
    data: Bytes, start: int, at: int, slot: int, marks: int, floor: int, scanner: Scanner
) -> tuple[int, int, int, int]:
    """Pass over the container that opens at `at`: an outcome, its end, and the marks left."""
    _, (cursor, _), stack, _ = scanner
    closer, depth, base = get(data, at) + TO_CLOSER, floor + 1, get(cursor, slot + BASE)
    while True:
        while not marks:
            slot = _next_block(data, slot, start, scanner[1])
            if rarely(slot < 0):
                return -slot, at, 0, 0
            base, marks = get(cursor, slot + BASE), get(cursor, slot + MARKS)
        at, marks = base + lowest_bit(marks), marks & wrapping_sub(marks, 1)
        mark = get(data, at)
        if mark == closer:
            depth -= 1
            if depth == floor:
                return WHOLE, at, slot, marks
            closer = get(stack, CLOSERS + depth)
            continue
        fault = _fault(data, at, closer, depth)
        if fault:
            return fault, at, 0, 0
        if is_opener(mark):
            put(stack, CLOSERS + depth, closer)
            closer, depth = mark + TO_CLOSER, depth + 1


@helper
def follow(data: Bytes, start: int, node: int, scanner: Scanner) -> tuple[int, int, int]:
    """Follow the object that opens at `start`, and has the first note.

    Returns an outcome, the position reached and how much of the notes is used. What is checked does
    not depend on what is wanted, so every question sees the same records.
    """
    out_of_line()
    tables, (cursor, _), stack, notes = scanner
    slot, base, marks, colons = marks_after(cursor, start)
    closer, depth, used = CLOSE_OBJECT, 1, NOTE
    put(stack, OWNERS + 1, 0)
    while True:
        keys = colons & wrapping_sub(marks, 1) & ~marks
        while keys:
            at, keys = base + lowest_bit(keys), keys & wrapping_sub(keys, 1)
            word = load_word(data, at - KEY_END_BYTES)
            if rarely(first_like(word, node, tables) > 0) and closer == CLOSE_OBJECT:
                key = find_key(data, at - 1, word, node, tables)
                used = _note_key(key, at, depth, used, scanner)
        if rarely(used + ROOM > len(notes)):
            return NOTES_FULL, base, 0
        if not marks:
            slot = _next_block(data, slot, start, scanner[1])
            if rarely(slot < 0):
                return -slot, start, 0
            base, marks = get(cursor, slot + BASE), get(cursor, slot + MARKS)
            colons = get(cursor, slot + COLONS)
            continue
        at, marks = base + lowest_bit(marks), marks & wrapping_sub(marks, 1)
        mark = get(data, at)
        fault = WHOLE if mark == closer else _fault(data, at, closer, depth)
        if mark == closer:
            depth -= 1
            if depth == 0:
                break
            closer, node = get(stack, CLOSERS + depth), get(stack, NODES + depth)
        elif fault:
            return fault, at, 0
        elif rarely(mark == COLON):
            if closer == CLOSE_OBJECT:
                quote = before(data, at)
                key = find_key(data, quote, peek_word(data, quote - 8), node, tables)
                used = _note_key(key, at, depth, used, scanner)
        else:
            child, node, used = _enter(data, at, closer, node, depth, used, scanner)
            if rarely(child == OPENS_ENVELOPE):
                return OPENS_ENVELOPE, at, 0
            if child:
                put(stack, CLOSERS + depth, closer)
                put(stack, NODES + depth, node)
                closer, node, depth = mark + TO_CLOSER, child, depth + 1
                put(stack, OWNERS + depth, used - NOTE)
            else:
                fault, at, slot, marks = _skip(data, start, at, slot, marks, depth, scanner)
                if rarely(fault > WHOLE):
                    return fault, at, 0
                base, colons = get(cursor, slot + BASE), get(cursor, slot + COLONS)
        colons &= -2 << (at - base & 63)
    put(cursor, TAKEN, slot)
    if at - start >= MAX_RECORD_BYTES:
        return TOO_LONG, at, 0
    return UNBALANCED if _closed_early(data, start, at + 1, cursor) else WHOLE, at + 1, used


@helper
def check(data: Bytes, start: int, scanner: Scanner) -> tuple[int, int]:
    """Follow an object that may be anywhere, and keep nothing of it."""
    forget(scanner[1])
    outcome, end, _ = follow(data, start, 0, scanner)
    forget(scanner[1])
    return outcome, end


@helper
def _is_crowded(data: Bytes, at: int, end: int) -> bool:
    """Commas are not checked, so keys and containers may be there without them."""
    out_of_line()
    commas = colons = openers = 0
    at = find(data, at, COUNTED)
    while at < end and max(commas, colons, openers) <= MAX_VALUES:
        byte = get(data, at)
        commas, colons = commas + (byte == COMMA), colons + (byte == COLON)
        openers += is_opener(byte)
        at = find(data, string_end(data, at) if byte == QUOTE else at + 1, COUNTED)
    return max(commas, colons, openers) > MAX_VALUES


@inline
def follow_record(data: Bytes, start: int, scanner: Scanner) -> tuple[int, int, int]:
    """As `follow`, within the limit on values. It counts all of them, wanted or not."""
    outcome, end, used = follow(data, start, ROOT, scanner)
    is_long = end - start > 2 * MAX_VALUES  # no value takes less than two bytes
    if rarely(is_long) and outcome <= WHOLE and _is_crowded(data, start, end):
        outcome, end = check(data, start, scanner)
        return outcome or TOO_MANY, end, 0
    return outcome, end, used
