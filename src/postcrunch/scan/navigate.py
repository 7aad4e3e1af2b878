"""Kernels that step from many values on the tape to their members, items and matches at once.

A value is named by its tape entry, by minus its position if it has no entry, or by 0 if missing.
"""

from postcrunch.native import Bytes, Int32s, inline, kernel
from postcrunch.native.primitives import get, prefetch, put, shift_down, wrapping_mul
from postcrunch.scan.keys import MIXER
from postcrunch.scan.record import AFTER, ENTRY, KEY, POSITION
from postcrunch.scan.syntax import (
    CLOSE_ARRAY,
    COMMA,
    OPEN_ARRAY,
    OPEN_OBJECT,
    QUOTE,
    is_null,
    peek,
    peek_word,
    skip_space,
    value_end,
)


@inline
def position_of(tape: Int32s, value: int) -> int:
    return -value if value < 0 else get(tape, value + POSITION)


@inline
def visit(data: Bytes, tape: Int32s, values: Int32s, row: int) -> int:
    """The position of a row's value, or -1. The bytes have left the cache, so fetch ahead."""
    if row + 12 < len(values):
        prefetch(data, position_of(tape, get(values, row + 12)))
    return position_of(tape, get(values, row)) if get(values, row) else -1


@kernel
def spread_members(tape: Int32s, values: Int32s, column_of: Int32s, out: Int32s) -> int:
    """Fill out[column, row] with each object's members. Of a repeated key, the last counts."""
    for row in range(len(values)):
        value = get(values, row)
        if value > 0:
            member = value + ENTRY
            while member < get(tape, value + AFTER):
                put(out, get(column_of, get(tape, member + KEY)) * len(values) + row, member)
                member = get(tape, member + AFTER)
    return 0


@inline
def _add(out: Int32s, count: int, value: int) -> int:
    if count < len(out):
        put(out, count, value)
    return count + 1


@kernel
def list_objects(data: Bytes, tape: Int32s, values: Int32s, offsets: Int32s, out: Int32s) -> int:
    """The objects in each array; a lone object is a list of one. Returns the room needed."""
    count = 0
    for row in range(len(values)):
        value, first = get(values, row), peek(data, visit(data, tape, values, row))
        if first == OPEN_OBJECT:
            count = _add(out, count, value)
        elif first == OPEN_ARRAY and value > 0:
            item = value + ENTRY
            while item < get(tape, value + AFTER):
                count = _add(out, count, item)
                item = get(tape, item + AFTER)
        put(offsets, row + 1, count)
    return count


@kernel
def list_elements(data: Bytes, tape: Int32s, values: Int32s, offsets: Int32s, out: Int32s) -> int:
    """Every element of each array, read from its bytes; anything else is a list of one."""
    count = 0
    for row in range(len(values)):
        at = visit(data, tape, values, row)
        if peek(data, at) == OPEN_ARRAY:
            at = skip_space(data, at + 1)
            while at < len(data) and get(data, at) != CLOSE_ARRAY:
                count = _add(out, count, 0 if is_null(data, at) else -at)
                at = skip_space(data, value_end(data, at))
                if peek(data, at) != COMMA:
                    break
                at = skip_space(data, at + 1)
        elif at >= 0:
            count = _add(out, count, get(values, row))
        put(offsets, row + 1, count)
    return count


@inline
def _bare_span(data: Bytes, at: int) -> tuple[int, int]:
    """A scalar without its quotes, so that "12" matches 12."""
    end = value_end(data, at)
    return (at + 1, end - 1) if get(data, at) == QUOTE else (at, end)


@inline
def _part(data: Bytes, at: int, end: int) -> int:
    word = peek_word(data, at)
    return word if end - at >= 8 else word & ~(-1 << 8 * (end - at))


@inline
def _slot(
    data: Bytes, at: int, group: int, table: Int32s, tape: Int32s, keys: Int32s, groups: Int32s
) -> int:
    """The slot of the key that equals the value at `at` within its group, or an empty one."""
    start, end = _bare_span(data, at)
    mixed = group
    for i in range(start, end, 8):
        mixed = wrapping_mul(mixed ^ _part(data, i, end), MIXER)
        mixed ^= shift_down(mixed, 32)
    slot = shift_down(wrapping_mul(mixed, MIXER), 33) & (len(table) - 1)
    while get(table, slot):
        row = get(table, slot) - 1
        if get(groups, row) == group:
            other, other_end = _bare_span(data, position_of(tape, get(keys, row)))
            same = other_end - other == end - start
            for i in range(0, end - start if same else 0, 8):
                same &= _part(data, start + i, end) == _part(data, other + i, other_end)
            if same:
                break
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def match_values(
    data: Bytes,
    tape: Int32s,
    wanted: Int32s,
    wanted_groups: Int32s,
    keys: Int32s,
    groups: Int32s,
    table: Int32s,
    out: Int32s,
) -> int:
    """For each wanted value, one more than the row of an equal key in the same group, or 0."""
    for row in range(len(keys)):
        at = visit(data, tape, keys, row)
        if at >= 0:
            put(table, _slot(data, at, get(groups, row), table, tape, keys, groups), row + 1)
    for row in range(len(wanted)):
        at = visit(data, tape, wanted, row)
        if at >= 0:
            slot = _slot(data, at, get(wanted_groups, row), table, tape, keys, groups)
            put(out, row, get(table, slot))
    return 0


@kernel
def starts_with(data: Bytes, tape: Int32s, values: Int32s, prefix: Bytes, out: Bytes) -> int:
    for row in range(len(values)):
        at, same = visit(data, tape, values, row), 0
        while at >= 0 and same < len(prefix) and peek(data, at + same) == get(prefix, same):
            same += 1
        put(out, row, same == len(prefix))
    return 0


@kernel
def find_ends(data: Bytes, tape: Int32s, values: Int32s, out: Int32s) -> int:
    for row in range(len(values)):
        put(out, row, value_end(data, position_of(tape, get(values, row))))
    return 0
