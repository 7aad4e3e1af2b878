"""Kernels that step from many values on the tape to their members, items and matches at once.

A value is named by its tape entry, by minus its position if it has no entry, or by 0 if missing.
"""

from postcrunch.native import Bytes, Int32s, Int64s, inline, kernel
from postcrunch.native.primitives import (
    get,
    leading_zeros,
    load_word,
    lowest_bit,
    prefetch,
    put,
    shift_down,
    wrapping_mul,
)
from postcrunch.scan.keys import MIXER
from postcrunch.scan.record import AFTER, ENTRY, HEAD_BYTES, HEAD_STEP, KEY, POSITION
from postcrunch.scan.syntax import (
    BACKSLASH,
    CLOSE_ARRAY,
    COMMA,
    OPEN_ARRAY,
    OPEN_OBJECT,
    QUOTE,
    bytes_equal_to,
    is_null,
    is_opener,
    peek,
    peek_word,
    same_bytes,
    skip_space,
    value_end,
    word_before,
)

Buffers = tuple[Bytes, Int32s, Bytes]  # the input, the tape, and the copies of values' heads
WHOLE = 1 << 30


@inline
def position_of(tape: Int32s, value: int) -> int:
    return -value if value < 0 else get(tape, value + POSITION)


@inline
def _is_whole(heads: Bytes, at: int) -> bool:
    """Whether a copy holds all of its value: a string to its quote, a number to the next field."""
    first = get(heads, at)
    stop = QUOTE if first == QUOTE else COMMA
    stops = slashes = 0
    for i in range(0, HEAD_BYTES, 8):
        word = load_word(heads, at + i) & (-1 if i else ~0xFF)
        stops |= bytes_equal_to(word, stop)
        slashes |= bytes_equal_to(word, BACKSLASH)
    return stops != 0 and not slashes and not is_opener(first)


@inline
def start_of(buffers: Buffers, value: int, wanted: int) -> tuple[Bytes, int]:
    """Where to read a value's first bytes, or all of them if WHOLE are wanted. -1 if missing."""
    data, tape, heads = buffers
    if value <= 0:
        return data, -value if value else -1
    if wanted <= HEAD_BYTES or _is_whole(heads, value * HEAD_STEP):
        return heads, value * HEAD_STEP
    return data, get(tape, value + POSITION)


@inline
def _later(values: Int32s, row: int) -> int:
    """A value to fetch ahead: the tape has left the nearest caches by the time it is read."""
    return get(values, min(row + 24, len(values) - 1))


@inline
def fetch_ahead(buffers: Buffers, values: Int32s, row: int) -> None:
    """For values that are likely to be too long for their copies."""
    position = position_of(buffers[1], get(values, min(row + 8, len(values) - 1)))
    prefetch(buffers[0], position)
    prefetch(buffers[0], position + 64)
    prefetch(buffers[0], position + 128)


@inline
def visit(buffers: Buffers, values: Int32s, row: int, wanted: int) -> tuple[Bytes, int]:
    prefetch(buffers[1], _later(values, row))
    prefetch(buffers[2], _later(values, row) * HEAD_STEP)
    return start_of(buffers, get(values, row), wanted)


@kernel
def spread_members(tape: Int32s, values: Int32s, column_of: Int32s, out: Int32s) -> int:
    """Fill out[column, row] with each object's members. Of a repeated key, the last counts."""
    for row in range(len(values)):
        value = get(values, row)
        prefetch(tape, _later(values, row))
        prefetch(tape, _later(values, row) + 16)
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
def list_objects(
    data: Bytes, tape: Int32s, heads: Bytes, values: Int32s, offsets: Int32s, out: Int32s
) -> int:
    """The objects in each array; a lone object is a list of one. Returns the room needed."""
    count = 0
    for row in range(len(values)):
        value = get(values, row)
        first = peek(*visit((data, tape, heads), values, row, 1))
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
def list_elements(
    data: Bytes, tape: Int32s, heads: Bytes, values: Int32s, offsets: Int32s, out: Int32s
) -> int:
    """Every element of each array, read from its bytes; anything else is a list of one."""
    count = 0
    for row in range(len(values)):
        value = get(values, row)
        if peek(*visit((data, tape, heads), values, row, 1)) == OPEN_ARRAY:
            fetch_ahead((data, tape, heads), values, row)
            at = skip_space(data, position_of(tape, value) + 1)
            while at < len(data) and get(data, at) != CLOSE_ARRAY:
                count = _add(out, count, 0 if is_null(data, at) else -at)
                at = skip_space(data, value_end(data, at))
                if peek(data, at) != COMMA:
                    break
                at = skip_space(data, at + 1)
        elif value:
            count = _add(out, count, value)
        put(offsets, row + 1, count)
    return count


@inline
def _bare_span(buffers: Buffers, value: int) -> tuple[Bytes, int, int]:
    """A scalar without its quotes, so that "12" matches 12."""
    data, at = start_of(buffers, value, WHOLE)
    if get(data, at) != QUOTE:
        return data, at, value_end(data, at)
    end = at + 1
    while end < len(data):
        word = peek_word(data, end)
        plain = lowest_bit(bytes_equal_to(word, QUOTE) | bytes_equal_to(word, BACKSLASH)) >> 3
        end += plain
        if plain < 8:
            break
    return data, at + 1, end if peek(data, end) == QUOTE else value_end(data, at) - 1


@inline
def _slot(buffers: Buffers, value: int, keys: Int32s, table: Int32s, size: int) -> int:
    """The slot of the key that equals a value, or an empty one."""
    data, start, end = _bare_span(buffers, value)
    mixed = 0
    for at in range(start, end, 8):
        mixed = wrapping_mul(mixed ^ word_before(data, at, end), MIXER)
        mixed ^= shift_down(mixed, 32)
    slot = mixed & size - 1
    while get(table, slot):
        if same_bytes(data, start, end, *_bare_span(buffers, get(keys, get(table, slot) - 1))):
            break
        slot = slot + 1 & size - 1
    return slot


@kernel
def match_values(
    data: Bytes,
    tape: Int32s,
    heads: Bytes,
    wanted: Int32s,
    wanted_offsets: Int32s,
    keys: Int32s,
    key_offsets: Int32s,
    table: Int32s,
    out: Int32s,
) -> int:
    """For each wanted value, one more than the row of an equal key in the same group, or 0."""
    buffers = data, tape, heads
    for group in range(len(key_offsets) - 1):
        first, last = get(key_offsets, group), get(key_offsets, group + 1)
        size = 2 << 64 - leading_zeros(last - first)
        for slot in range(size):
            put(table, slot, 0)
        for row in range(first, last):
            prefetch(heads, _later(keys, row) * HEAD_STEP)
            if get(keys, row):
                put(table, _slot(buffers, get(keys, row), keys, table, size), row + 1)
        for row in range(get(wanted_offsets, group), get(wanted_offsets, group + 1)):
            prefetch(heads, _later(wanted, row) * HEAD_STEP)
            if get(wanted, row):
                put(out, row, get(table, _slot(buffers, get(wanted, row), keys, table, size)))
    return 0


@kernel
def starts_with(
    data: Bytes, tape: Int32s, heads: Bytes, values: Int32s, prefix: Bytes, out: Bytes
) -> int:
    for row in range(len(values)):
        source, at = visit((data, tape, heads), values, row, len(prefix))
        same = 0
        while at >= 0 and same < len(prefix) and peek(source, at + same) == get(prefix, same):
            same += 1
        put(out, row, same == len(prefix))
    return 0


@kernel
def find_ends(data: Bytes, tape: Int32s, values: Int32s, out: Int32s) -> int:
    for row in range(len(values)):
        put(out, row, value_end(data, position_of(tape, get(values, row))))
    return 0


@kernel
def read_field(tape: Int32s, values: Int32s, field: int, out: Int32s) -> int:
    for row in range(len(values)):
        prefetch(tape, _later(values, row))
        value = get(values, row)
        put(out, row, -value if value < 0 else get(tape, value + field))
    return 0


@kernel
def find_owners(offsets: Int32s | Int64s, out: Int32s) -> int:
    for row in range(len(offsets) - 1):
        for at in range(get(offsets, row), get(offsets, row + 1)):
            put(out, at, row)
    return 0
