"""From record to record, whatever holds them: lines, arrays, envelopes, or nothing at all.

Between records the walk keeps no state. So a position is all that one worker hands to the next.
"""

import numpy as np
from numpy.typing import NDArray

from postcrunch.native import Bytes, Int32s, Int64s, helper, inline, kernel
from postcrunch.native.primitives import get, out_of_line, put, rarely
from postcrunch.scan.boundary import after_damage, close_array, guess_record
from postcrunch.scan.keys import OF_RECORD
from postcrunch.scan.layout import Output
from postcrunch.scan.lines import (
    MID_LINE,
    after_prefix,
    after_suffix,
    follow_encoded,
    indent_of,
    is_bom,
    next_on_line,
    opens_array,
    opens_object,
)
from postcrunch.scan.marks import STARVED, forget
from postcrunch.scan.notes import add_note, settle
from postcrunch.scan.record import (
    LATER_LIST,
    NOT_JSON,
    NOTES_FULL,
    TOO_MANY,
    WHOLE,
    Scanner,
    follow_record,
    look_ahead,
    opens_encoded,
    opens_key,
)
from postcrunch.scan.syntax import (
    CLOSE_ARRAY,
    COMMA,
    NEWLINE,
    OPEN_ARRAY,
    ends_scalar,
    is_filler,
    is_null,
    peek,
    skip_digits,
)
from postcrunch.scan.syntax import END as NO_BYTE

DONE, NEEDS_BYTES, NEEDS_TAPE, NEEDS_ROOM, LOST = range(5)  # room for notes, records and damage
START, END, CAUSE, DAMAGE = range(4)  # the fields of a damaged record, and how many they are

# The slots of `progress`. With GUESS set, AT is anywhere, and records are taken to sit at INDENT.
# FIRST is then where the walk began. INDENT ends as that of the last whole record.
# The walk also stops once the tape has MOST records, whole or damaged.
# TRIMMED counts the whole records that had text before or after them on their line.
AT, RECORDS, OPEN_ARRAYS, GUESS, INDENT, DAMAGED, DOCUMENT, MOST, TRIMMED, FIRST = range(10)


@helper
def _bare_value(data: Bytes, at: int, cursor: Int64s) -> tuple[int, int]:
    """`null` and whole numbers are well-formed, if empty, records: some streams send lengths."""
    end = at + 4 if is_null(data, at) else skip_digits(data, at)
    after = look_ahead(data, end, cursor)
    if peek(data, after) == COMMA:
        after = look_ahead(data, after + 1, cursor)
    alone = end > at and ends_scalar(peek(data, end)) and not opens_key(data, after, cursor)
    if alone and indent_of(data, at) != MID_LINE:
        alone = peek(data, next_on_line(data, end, cursor)) in (NEWLINE, NO_BYTE, CLOSE_ARRAY)
    return WHOLE if alone else NOT_JSON, end


@helper
def _has_array(data: Bytes, start: int, end: int) -> bool:
    out_of_line()
    while start < end and get(data, start) != OPEN_ARRAY:
        start += 1
    return start < end


@inline
def _read(data: Bytes, at: int, scanner: Scanner) -> tuple[int, int, int, int, bool]:
    """What stands at `at`: an outcome, where the record in it starts, and where it all ends.

    Then how much of the notes is used, and whether there was text around the record.
    """
    _, (cursor, _), _, notes = scanner
    start, is_object = at, opens_object(data, at, cursor)
    if rarely(not is_object):
        if get(data, at) == CLOSE_ARRAY:
            outcome, end = close_array(data, at, scanner)
            return outcome, at, end, 0, False
        if opens_encoded(data, at, cursor):
            outcome, end = follow_encoded(data, at, cursor)
            return outcome, at, end, add_note(notes, 0, at, OF_RECORD, 0), False
        start = after_prefix(data, at, cursor)
        forget(scanner[1])  # a quote in text would turn the marks after it inside out
    used = add_note(notes, 0, start, OF_RECORD, 0)
    if not is_object and start == at:
        outcome, end = _bare_value(data, at, cursor)
        return outcome, at, end, used, False
    outcome, end, used = follow_record(data, start, scanner)
    last = end
    if outcome in (WHOLE, TOO_MANY) and peek(data, end) != NEWLINE:
        last = after_suffix(data, end, cursor)
        if rarely(last > end):
            forget(scanner[1])
    return outcome, start, last, used, start > at or last > end


@inline
def _walk(
    data: Bytes,
    stop: int,
    final: int,
    progress: Int64s,
    scanner: Scanner,
    output: Output,
    records: Int32s,
    damage: Int32s,
) -> int:
    tables, (cursor, _), _, notes = scanner
    at = get(progress, AT)
    last_whole = -1
    status = DONE
    while True:
        while at < len(data) and is_filler(get(data, at)):
            at += 1
        if at >= len(data):
            status = DONE if final else NEEDS_BYTES
            break
        byte = get(data, at)
        if byte == OPEN_ARRAY and opens_array(data, at, cursor):
            if get(cursor, STARVED) and not final:
                status = NEEDS_BYTES
                break
            put(progress, OPEN_ARRAYS, get(progress, OPEN_ARRAYS) + 1)
            at += 1
            continue
        whole, damaged = get(progress, RECORDS), get(progress, DAMAGED)
        if byte != CLOSE_ARRAY and (at >= stop or whole + damaged // DAMAGE >= get(progress, MOST)):
            break
        if whole == len(records) or damaged + DAMAGE > len(damage):
            status = NEEDS_ROOM
            break
        if rarely(is_bom(data, at)):
            at += 3
            continue
        outcome, start, end, used, trimmed = _read(data, at, scanner)
        if outcome > WHOLE and outcome != TOO_MANY:
            end = after_damage(data, start, indent_of(data, at), scanner)
        if outcome != WHOLE:
            forget(scanner[1])
        if outcome == NOTES_FULL or end < 0 or (get(cursor, STARVED) and not final):
            status = NEEDS_ROOM if outcome == NOTES_FULL else LOST if end < 0 else NEEDS_BYTES
            break
        if byte == CLOSE_ARRAY:
            put(progress, OPEN_ARRAYS, get(progress, OPEN_ARRAYS) - 1)
            if outcome == WHOLE and _has_array(data, at, end):
                outcome = LATER_LIST
        if outcome > WHOLE:
            put(damage, damaged + START, at)
            put(damage, damaged + END, end)
            put(damage, damaged + CAUSE, outcome)
            put(progress, DAMAGED, damaged + DAMAGE)
        elif outcome == WHOLE and byte != CLOSE_ARRAY:
            put(records, whole, settle(data, notes, used, tables, output))
            if not get(records, whole):
                status = NEEDS_TAPE
                break
            put(progress, RECORDS, whole + 1)
            put(progress, TRIMMED, get(progress, TRIMMED) + trimmed)
            last_whole = at
        at = end
    put(progress, AT, at)
    if last_whole >= 0:
        put(progress, INDENT, indent_of(data, last_whole))
    return status


@kernel
def walk(
    data: Bytes,
    stop: int,
    final: int,
    ends: Int64s,
    open_arrays: Int64s,
    progress: Int64s,
    slots: NDArray[np.uint16],
    spellings: Int32s,
    words: Int64s,
    cursor: Int64s,
    ragged: Bytes,
    stack: Int64s,
    notes: Int32s,
    tape: Bytes,
    pages: Int64s,
    records: Int32s,
    damage: Int32s,
) -> int:
    """Put on the tape each record that starts before `stop`. `final` says that no bytes follow.

    The data is documents that end at `ends`, each a newline before the next. `open_arrays` gets how
    many arrays each has left open.
    """
    scanner = (slots, spellings, words), (cursor, ragged), stack, notes
    if get(progress, GUESS):
        at, indent = get(progress, AT), get(progress, INDENT)
        at = guess_record(data[: get(ends, 0)], at, indent, scanner)
        if at < 0 or (at >= get(ends, 0) and not final):
            return LOST
        put(progress, AT, at)
        put(progress, FIRST, at)
        put(progress, GUESS, 0)
    while True:
        document = get(progress, DOCUMENT)
        forget(scanner[1])
        put(cursor, STARVED, 0)
        end = get(ends, document)
        status = _walk(data[:end], stop, final, progress, scanner, (tape, pages), records, damage)
        put(open_arrays, document, get(progress, OPEN_ARRAYS))
        if status != DONE or document == len(ends) - 1:
            return status
        put(progress, DOCUMENT, document + 1)
        put(progress, OPEN_ARRAYS, 0)
        put(progress, AT, end + 1)
