"""From record to record, whatever holds them: lines, arrays, envelopes, or nothing at all.

Between records the walk keeps no state. So a position is all that one worker hands to the next.
"""

import numpy as np
from numpy.typing import NDArray

from postcrunch.native import Bytes, Int32s, Int64s, helper, inline, kernel
from postcrunch.native.primitives import get, put
from postcrunch.scan.boundary import close_array, indent_of, is_bom, next_record
from postcrunch.scan.keys import ROOT
from postcrunch.scan.marks import STARVED, forget
from postcrunch.scan.record import (
    ENTRY,
    NOT_JSON,
    OPENS_ENVELOPE,
    TAPE_FULL,
    WHOLE,
    Output,
    Scanner,
    follow,
    look_ahead,
    write_entry,
    write_value,
)
from postcrunch.scan.syntax import (
    CLOSE_ARRAY,
    COMMA,
    OPEN_ARRAY,
    OPEN_OBJECT,
    QUOTE,
    SPACE,
    ends_scalar,
    is_null,
    peek,
    skip_digits,
)

DONE, NEEDS_BYTES, NEEDS_TAPE, LOST = range(4)

# The slots of `progress`. With GUESS set, AT is anywhere, and records are taken to sit at INDENT.
# FIRST is then where the walk began. INDENT ends as that of the last whole record.
AT, USED, RECORDS, OPEN_ARRAYS, GUESS, INDENT, DAMAGED, FIRST = range(8)


@inline
def _is_filler(data: Bytes, at: int) -> bool:
    return get(data, at) <= SPACE or get(data, at) == COMMA


@helper
def _bare_value(data: Bytes, at: int, cursor: Int64s) -> tuple[int, int]:
    """`null` and whole numbers are well-formed, if empty, records: some streams send lengths."""
    end = at + 4 if is_null(data, at) else skip_digits(data, at)
    after = look_ahead(data, end, cursor)
    if peek(data, after) == COMMA:
        after = look_ahead(data, after + 1, cursor)
    alone = end > at and ends_scalar(peek(data, end)) and peek(data, after) != QUOTE
    return WHOLE if alone else NOT_JSON, end


@inline
def _walk(
    data: Bytes,
    stop: int,
    final: int,
    progress: Int64s,
    scanner: Scanner,
    output: Output,
    records: Int32s,
) -> int:
    cursor, tape = scanner[1][0], output[0]
    at, used = get(progress, AT), get(progress, USED)
    last_whole = -1
    status = DONE
    while True:
        while at < len(data) and _is_filler(data, at):
            at += 1
        if at >= len(data):
            status = DONE if final else NEEDS_BYTES
            break
        byte = get(data, at)
        if byte == OPEN_ARRAY:
            put(progress, OPEN_ARRAYS, get(progress, OPEN_ARRAYS) + 1)
            at += 1
            continue
        if at >= stop and byte != CLOSE_ARRAY:
            break
        if used + 3 * ENTRY > len(tape):
            status = NEEDS_TAPE
            break
        written = write_value(data, output, used, at, 0)
        if byte == OPEN_OBJECT:
            outcome, end, written = follow(data, at, ROOT, scanner, output, written)
        elif byte == CLOSE_ARRAY:
            outcome, end = close_array(data, at, scanner, output)
        elif is_bom(data, at):
            at += 3
            continue
        else:
            outcome, end = _bare_value(data, at, cursor)
        if outcome > WHOLE:  # a damaged record's entry holds its cause, and the next one its end
            end = next_record(data, at, indent_of(data, at), True, scanner, output)
            written = write_entry(tape, write_entry(tape, used, at, -outcome), end, 0)
        if outcome != WHOLE:
            forget(scanner[1])
        if outcome == TAPE_FULL or end < 0 or (get(cursor, STARVED) and not final):
            status = NEEDS_TAPE if outcome == TAPE_FULL else LOST if end < 0 else NEEDS_BYTES
            break
        if byte == CLOSE_ARRAY:
            put(progress, OPEN_ARRAYS, get(progress, OPEN_ARRAYS) - 1)
        if outcome > WHOLE or (outcome != OPENS_ENVELOPE and byte != CLOSE_ARRAY):
            put(records, get(progress, RECORDS), used)
            put(progress, RECORDS, get(progress, RECORDS) + 1)
            put(progress, DAMAGED, get(progress, DAMAGED) + (outcome > WHOLE))
            used, last_whole = written, at if outcome == WHOLE else last_whole
        at = end
    put(progress, AT, at)
    put(progress, USED, used)
    if last_whole >= 0:
        put(progress, INDENT, indent_of(data, last_whole))
    return status


@kernel
def walk(
    data: Bytes,
    stop: int,
    final: int,
    progress: Int64s,
    slots: NDArray[np.uint16],
    spellings: Int32s,
    names: Bytes,
    cursor: Int64s,
    ragged: Bytes,
    stack: Int64s,
    tape: Int32s,
    heads: Bytes,
    seen: Bytes,
    records: Int32s,
) -> int:
    """Put on the tape each record that starts before `stop`. `final` says that no bytes follow."""
    scanner = (slots, spellings, names), (cursor, ragged), stack
    output = tape, heads, seen
    if get(progress, GUESS):
        at, indent = get(progress, AT), get(progress, INDENT)
        at = next_record(data, at - 1, indent, False, scanner, output)
        if at < 0 or (at >= len(data) and not final):
            return LOST
        put(progress, AT, at)
        put(progress, FIRST, at)
        put(progress, GUESS, 0)
    forget(scanner[1])
    put(cursor, STARVED, 0)
    return _walk(data, stop, final, progress, scanner, output, records)
