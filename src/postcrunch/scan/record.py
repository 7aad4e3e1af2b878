"""Stage two: follow one record's marks, check its structure, and write wanted values to the tape.

The tape is the wanted part of a document, in order. An entry is three integers: where the value
starts, its key's node (0 for an array's item), and the entry that follows its subtree. Beside it
is a copy of the value's first bytes: going back to the input for each short value would miss the
cache.
"""

from postcrunch.native import Bytes, Int32s, Int64s, helper, inline
from postcrunch.native.primitives import (
    get,
    load_word,
    lowest_bit,
    out_of_line,
    put,
    rarely,
    store_word,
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
    may_be_wanted,
)
from postcrunch.scan.marks import (
    BASE,
    BLOCK,
    BLOCKS,
    COLONS,
    LISTED,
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
from postcrunch.scan.syntax import (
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

# The slots of the stack. A container that opens at CHILD_AT is wanted, as node CHILD. OUTER and
# ENTRIES have a slot for each depth: what was open before, and the open container's tape entry.
USED, CHILD, CHILD_AT, OUTER = range(4)
ENTRIES = OUTER + MAX_DEPTH + 1
STACK = ENTRIES + MAX_DEPTH + 1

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
def _take(
    data: Bytes, colon: int, node: int, depth: int, tables: Tables, output: Output, stack: Int64s
) -> int:
    """Write a member to the tape if its key is wanted. Returns the next node, or an outcome."""
    out_of_line()
    found = find_key(data, skip_space_back(data, colon - 1) + 1, node, tables)
    if not found:
        return node
    value, role = skip_space(data, colon + 1), get(tables[1], found + ROLE)
    key, used = get(tables[1], found + NODE), get(stack, USED)
    put(stack, CHILD_AT, value if role & BRANCH else -1)
    put(stack, CHILD, key)
    if rarely(role > BRANCH) and depth == 1:
        if role & ENVELOPE and _opens_records(data, value):
            put(stack, CHILD_AT, value)
            return OPENS_ENVELOPE
        if role & WRAPPER and peek(data, value) == OPEN_OBJECT:
            put(stack, USED, get(stack, ENTRIES + 1) + ENTRY)
            put(stack, CHILD_AT, value)
            put(stack, CHILD, ROOT)
            return 0  # the rest of the outer record is not wanted
    if not is_null(data, value):
        if used + 2 * ENTRY > len(output[0]):
            return TAPE_FULL
        put(stack, USED, write_value(data, output, used, value, key))
        put(output[2], key, 1)
    return node


@inline
def _follows(data: Bytes, at: int, byte: int) -> bool:
    before = get(data, at - 1)
    if before <= SPACE:
        before = get(data, at - 2)
        if rarely(before <= SPACE):
            before = peek(data, skip_space_back(data, at - 2))
    return before == byte


@helper
def follow(
    data: Bytes, start: int, node: int, scanner: Scanner, output: Output, used: int
) -> tuple[int, int, int]:
    """Follow the object that opens at `start`, whose own entry is the last one on the tape.

    Returns an outcome, the position reached and the tape's new length. What is checked does not
    depend on what is wanted, so every question sees the same records.
    """
    out_of_line()
    tables, (cursor, _), stack = scanner
    tape = output[0]
    taken, base, marks, colons = marks_after(cursor, start)
    listed, depth = get(cursor, LISTED), 1
    inside = node  # the open container's node, or in an array its complement
    put(stack, USED, used)
    put(stack, CHILD_AT, -1)
    put(stack, ENTRIES + 1, used - ENTRY)
    while True:
        before_mark = wrapping_sub(marks, 1) & ~marks
        keys = colons & before_mark if inside > 0 else 0
        while keys:
            at, keys = base + lowest_bit(keys), keys & wrapping_sub(keys, 1)
            if rarely(at < 8 or may_be_wanted(data, at, inside, tables)):
                inside = _take(data, at, inside, depth, tables, output, stack)
                if rarely(inside < 0):
                    return inside, get(stack, CHILD_AT), 0
        if not marks:
            while rarely(taken >= listed):
                if get(cursor, NEXT_BLOCK) - start > MAX_RECORD_BYTES + STRIP:
                    return TOO_LONG, start, 0
                taken, listed = BLOCKS, mark_strip(data, scanner[1])
                if listed < 0:
                    return CUT, start, 0
            base, marks = get(cursor, taken + BASE), get(cursor, taken + MARKS)
            colons, taken = get(cursor, taken + COLONS), taken + BLOCK
            continue
        at = base + lowest_bit(marks)
        colons &= marks | wrapping_sub(0, marks)
        marks &= wrapping_sub(marks, 1)
        mark = get(data, at)
        if is_opener(mark):
            if rarely(depth == MAX_DEPTH):
                return TOO_DEEP, at, 0
            put(stack, OUTER + depth, inside)
            depth += 1
            if inside >= 0:
                if rarely(not _follows(data, at, COLON)):
                    return UNBALANCED, at, 0
                inside = get(stack, CHILD) if at == get(stack, CHILD_AT) else 0
            else:
                inside = ~inside
                if inside:
                    if rarely(get(stack, USED) + 2 * ENTRY > len(tape)):
                        return TAPE_FULL, at, 0
                    put(stack, USED, write_value(data, output, get(stack, USED), at, 0))
            put(stack, ENTRIES + depth, get(stack, USED) - ENTRY)
            inside ^= (mark >> 5 & 1) - 1
        elif mark == CLOSE_OBJECT + (inside >> 63 << 5):
            if inside ^ inside >> 63:
                put(tape, get(stack, ENTRIES + depth) + AFTER, get(stack, USED))
            depth -= 1
            if rarely(depth == 0):
                break
            inside = get(stack, OUTER + depth)
        elif rarely(mark != COLON or not _follows(data, at, QUOTE)):
            return OPEN_STRING if mark == NEWLINE else UNBALANCED, at, 0
    put(cursor, TAKEN, taken - BLOCK)
    if at - start >= MAX_RECORD_BYTES:
        return TOO_LONG, at, 0
    return UNBALANCED if _closed_early(data, at + 1, cursor) else WHOLE, at + 1, get(stack, USED)


@helper
def check(data: Bytes, start: int, scanner: Scanner, output: Output) -> tuple[int, int]:
    """Follow an object that may be anywhere, and keep nothing of it."""
    forget(scanner[1])
    outcome, end, _ = follow(data, start, 0, scanner, output, 0)
    forget(scanner[1])
    return outcome, end
