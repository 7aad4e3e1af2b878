"""Kernels that step from many values on the tape to their members, items and matches at once."""

from postcrunch.native import Bytes, Int32s, Int64s, inline, kernel
from postcrunch.native.primitives import (
    get,
    leading_zeros,
    load_word,
    put,
    rarely,
    shift_down,
    wrapping_mul,
)
from postcrunch.scan.extended import add_unwrapped
from postcrunch.scan.keys import MIXER
from postcrunch.scan.layout import COPY, HEAD_BYTES, POSITION, SIZE, field, members_of, value_of
from postcrunch.scan.syntax import (
    CLOSE_OBJECT,
    COMMA,
    OPEN_ARRAY,
    OPEN_OBJECT,
    QUOTE,
    is_null,
    same_bytes,
    skip_space,
    value_end,
    word_before,
)

TAPE_FULL = -1


@kernel
def spread_members(tape: Bytes, values: Int32s, column_of: Int32s, out: Int32s) -> int:
    """Fill out[column, row] with each object's members. Of a repeated key, the last counts."""
    for row in range(len(values)):
        value = value_of(tape, values, row)
        if get(tape, value + COPY) != OPEN_ARRAY:
            for at in members_of(tape, value):
                node, member = field(tape, at, 0), field(tape, at, 4)
                put(out, get(column_of, node) * len(values) + row, member)
    return 0


@inline
def _add(out: Int32s, count: int, value: int) -> int:
    if count < len(out):
        put(out, count, value)
    return count + 1


@kernel
def list_objects(tape: Bytes, values: Int32s, offsets: Int32s, out: Int32s) -> int:
    """The objects in each array; a lone object is a list of one. Returns the room needed."""
    count = 0
    for row in range(len(values)):
        value = value_of(tape, values, row)
        if get(tape, value + COPY) == OPEN_OBJECT:
            count = _add(out, count, value)
        else:
            for at in members_of(tape, value):
                count = _add(out, count, field(tape, at, 4))
        put(offsets, row + 1, count)
    return count


@inline
def _is_empty_object(tape: Bytes, at: int) -> bool:
    return get(tape, at) == OPEN_OBJECT and get(tape, skip_space(tape, at + 1)) == CLOSE_OBJECT


@kernel
def list_elements(tape: Bytes, pages: Int64s, values: Int32s, offsets: Int32s, out: Int32s) -> int:
    """Every element of each array becomes a value; anything else is a list of one.

    But `{}` is an empty list, as R and PHP write one.
    """
    count = 0
    for row in range(len(values)):
        value = value_of(tape, values, row)
        if get(tape, value + COPY) == OPEN_ARRAY:
            at, last = value + COPY, value + COPY + field(tape, value, SIZE) - 1
            origin = field(tape, value, POSITION) - at
            at = skip_space(tape, at + 1)
            while at < last:
                end, element = min(value_end(tape, at), last), 0
                if count < len(out) and not is_null(tape, at):
                    element = add_unwrapped(tape, at, end - at, origin + at, 0, 0, (tape, pages))
                    if not element:
                        return TAPE_FULL
                count, at = _add(out, count, element), skip_space(tape, end)
                if get(tape, at) != COMMA:
                    break
                at = skip_space(tape, at + 1)
        elif value and not _is_empty_object(tape, value + COPY):
            count = _add(out, count, value)
        put(offsets, row + 1, count)
    return count


@inline
def _span(tape: Bytes, value: int, bare: bool) -> tuple[int, int]:
    """A `bare` scalar has no quotes, so that "12" matches 12."""
    quoted = bare and get(tape, value + COPY) == QUOTE
    return value + COPY + quoted, value + COPY + field(tape, value, SIZE) - quoted


@inline
def _slot(tape: Bytes, value: int, keys: Int32s, table: Int32s, size: int, bare: bool) -> int:
    """The slot of the key that equals a value, or an empty one."""
    start, end = _span(tape, value, bare)
    mixed = 0
    for at in range(start, end, 8):
        mixed = wrapping_mul(mixed ^ word_before(tape, at, end), MIXER)
        mixed ^= shift_down(mixed, 32)
    slot = mixed & size - 1
    while get(table, slot):
        if same_bytes(tape, start, end, tape, *_span(tape, get(keys, get(table, slot) - 1), bare)):
            break
        slot = slot + 1 & size - 1
    return slot


@kernel
def match_values(
    tape: Bytes,
    wanted: Int32s,
    wanted_offsets: Int32s,
    keys: Int32s,
    key_offsets: Int32s,
    table: Int32s,
    out: Int32s,
) -> int:
    """For each wanted value, one more than the row of an equal key in the same group, or 0."""
    for group in range(len(key_offsets) - 1):
        first, last = get(key_offsets, group), get(key_offsets, group + 1)
        size = 2 << 64 - leading_zeros(last - first)
        for slot in range(size):
            put(table, slot, 0)
        for row in range(first, last):
            if get(keys, row):
                put(table, _slot(tape, get(keys, row), keys, table, size, True), row + 1)
        for row in range(get(wanted_offsets, group), get(wanted_offsets, group + 1)):
            if get(wanted, row):
                put(out, row, get(table, _slot(tape, get(wanted, row), keys, table, size, True)))
    return 0


@kernel
def find_distinct(tape: Bytes, values: Int32s, table: Int32s, kept: Int32s, rows: Int32s) -> int:
    """Keep the first of each spelling after a missing value, and give each value its row there."""
    count = 1
    for row in range(len(values)):
        if value_of(tape, values, row):
            slot = _slot(tape, get(values, row), kept, table, len(table), False)
            if not get(table, slot):
                put(kept, count, get(values, row))
                count += 1
                put(table, slot, count)
            put(rows, row, get(table, slot) - 1)
    return count


@kernel
def starts_with(tape: Bytes, values: Int32s, prefix: Bytes, size: int, out: Bytes) -> int:
    """`prefix` has `size` bytes, and zeros up to a whole word."""
    last, mask = size - 1 & -8, shift_down(-1, 8 * (-size & 7))
    first, first_mask = load_word(prefix, 0), -1 if last else mask
    for row in range(len(values)):
        value = value_of(tape, values, row)
        # A value that is too short is taken for the missing one, which starts with no prefix.
        value *= (size <= HEAD_BYTES) | (size <= field(tape, value, SIZE))
        differing = load_word(tape, value + COPY + last) & mask ^ load_word(prefix, last)
        differing |= (load_word(tape, value + COPY) ^ first) & first_mask
        if rarely(last > 8):
            differing |= load_word(tape, value + COPY + 8) ^ load_word(prefix, 8)
            at = 16
            while at < last and not differing:
                differing, at = load_word(tape, value + COPY + at) ^ load_word(prefix, at), at + 8
        put(out, row, differing == 0)
    return 0


@kernel
def find_ends(data: Bytes, positions: Int32s) -> int:
    for row in range(len(positions)):
        start = get(positions, row)
        end = value_end(data, start)
        unwrapped = get(data, end - 1) == QUOTE != get(data, start)  # a `$number` from its quotes
        put(positions, row, end - unwrapped)
    return 0


@kernel
def read_positions(tape: Bytes, values: Int32s, out: Int32s) -> int:
    for row in range(len(values)):
        put(out, row, field(tape, value_of(tape, values, row), POSITION))
    return 0


@kernel
def find_owners(offsets: Int32s | Int64s, out: Int32s) -> int:
    for row in range(len(offsets) - 1):
        for at in range(get(offsets, row), get(offsets, row + 1)):
            put(out, at, row)
    return 0
