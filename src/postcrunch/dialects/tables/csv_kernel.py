"""Where the cells of well-formed CSV rows end, 64 bytes at a time. No cell is read until asked for.

The masks are simdjson's. It stops at any other row, which `csv_mending` then looks at.
"""

import numpy as np

from postcrunch.native import Bytes, Int32s, Int64s, helper, inline, kernel
from postcrunch.native.primitives import (
    SPAN,
    byte_mask,
    byte_set,
    count_bits,
    get,
    is_ascii,
    lowest_bit,
    out_of_line,
    prefetch,
    put,
    rarely,
    running_xor,
    shift_down,
    wrapping_sub,
)
from postcrunch.scan.syntax import append, find, peek

QUOTE, SPACE, RETURN, FEED = b'" \r\n'
SEPARATORS = ",;\t|"
_QUOTES, _STOPS = byte_set(b'"'), byte_set(SEPARATORS.encode() + b"\r\n")

STRIP = 8192  # bytes marked at a time, so that their rows are checked in the first-level cache
CHECKED = 80  # from a block's start, to take in a character that it ends inside
SPARE_ENDS = STRIP + 64  # a strip's ends are written before its rows are checked
AHEAD = 32  # rows
DONE, FULL, ODD = range(3)

# The slots of `state`: the next row's start, the rows so far, and the framing.
AT, ROWS, SEPARATOR, NEWLINE, SPACED, WIDTH, MAX_ROW = range(7)
# The next block, the ends so far, what the last block carries over, and the first doubtful byte.
BLOCK, USED, INSIDE, CLOSED, MAY_OPEN, DOUBT = range(7, 13)
# A strip's blocks that are not ASCII; then those with line breaks, each with two masks.
FOREIGN = 13
BROKEN = FOREIGN + STRIP // 64 + 1
SLOTS = BROKEN + 3 * (STRIP // 64 + 1)


@inline
def _may_hold_rows(cell: Bytes, column: int, state: Int64s) -> bool:
    """Whether a line of the cell has as many separators as a row would, and not only prose's."""
    width, lines = get(state, WIDTH), 0
    wanted, found, tight = width - 1 - column, 0, False
    at = find(cell, 0, _STOPS)
    while at < len(cell):
        if get(cell, at) == get(state, SEPARATOR):
            found += 1
            tight |= peek(cell, at + 1) != SPACE or get(state, SPACED) > 0
        elif get(cell, at) == get(state, NEWLINE):
            if tight and found == wanted:
                return True
            wanted, found, tight, lines = width - 1, 0, False, lines + 1
        at = find(cell, at + 1, _STOPS)
    return lines > 0 and tight and found == column


@helper
def _may_swallow(
    data: Bytes, start: int, ends: Int32s, first: int, last: int, state: Int64s
) -> bool:
    """For a row with line breaks in its cells, from `first` to `last`."""
    out_of_line()
    for column in range(len(ends)):
        end = get(ends, column)
        if end > first and start < last:
            opening, closing = find(data[:end], start, _QUOTES), end - 1
            while closing > opening and get(data, closing) != QUOTE:
                closing -= 1
            if closing > opening and _may_hold_rows(data[opening + 1 : closing], column, state):
                return True
        start = end + 1
    return False


@inline
def _past_line_end(data: Bytes, at: int, newline: int) -> int:
    """0 if no line ends here."""
    while newline == FEED and peek(data, at) == RETURN:
        at += 1
    return at + 1 if peek(data, at) == newline else 0


@helper
def _misplaced(data: Bytes, at: int, suspects: int, newline: int) -> int:
    """The first of these bytes that is not the end of a line, or else the end of the data."""
    out_of_line()
    while suspects and _past_line_end(data, at + lowest_bit(suspects), newline):
        suspects &= wrapping_sub(suspects, 1)
    return at + lowest_bit(suspects) if suspects else len(data)


@inline
def _list_four(ends: Int32s, used: int, at: int, bits: int) -> int:
    for step in range(4):
        put(ends, used + step, at + lowest_bit(bits))
        bits &= wrapping_sub(bits, 1)
    return bits


@inline
def _spacers(data: Bytes, at: int, stops: int, separator: int, newline: int) -> int:
    """The spaces that a cell starts with, one for each."""
    follows_stop = at == 0 or get(data, at - 1) == separator or get(data, at - 1) == newline
    return byte_mask(data, at, SPACE) & (stops << 1 | follows_stop)


@inline
def _masks(quotes: int, openers: int, inside: int, may_open: int) -> tuple[int, int]:
    """The quotes that count, and the bytes between them. One in the middle of a cell is text."""
    while True:
        text = running_xor(quotes) ^ inside
        starts = ((openers | quotes) & ~text) << 1 | may_open
        strays = quotes & text & ~starts
        if not rarely(strays != 0):
            return quotes, text
        quotes ^= strays & wrapping_sub(0, strays)


@inline
def _is_no_text(data: Bytes, at: int) -> bool:
    """Whether a block may have a NUL, or bytes that are no UTF-8. It compiles to vector code."""
    found, seen = np.uint8(0), data[at - 3 :]
    for index in range(CHECKED):
        byte, last = seen[index + 3], seen[index + 2]
        follows = (last >= 0xC0) | (seen[index + 1] >= 0xE0) | (seen[index] >= 0xF0)
        is_bad = (follows != (np.int8(byte) < -0x40)) | (np.uint8(byte - 1) >= 0xF3)
        is_bad |= np.uint8(byte & 0xFE) == 0xC0
        is_bad |= (last == 0xF0) & (byte < 0x90)
        is_bad |= last == (np.uint8(0xE0) if byte < 0xA0 else np.uint8(0xED))
        found = np.uint8(found | is_bad)
    return found != 0


@helper
def _mark_strip(data: Bytes, state: Int64s, ends: Int32s) -> int:
    """List the next strip's cells, and its blocks with line breaks. Returns their last slot.

    The loop has no branch to mispredict, which would throw away the vector work in flight.
    """
    out_of_line()
    separator, newline, spaced = get(state, SEPARATOR), get(state, NEWLINE), get(state, SPACED)
    at, used, inside = get(state, BLOCK), get(state, USED), get(state, INSIDE)
    closed, may_open = get(state, CLOSED), get(state, MAY_OPEN)
    last, broken, foreign = min(at + STRIP - 64, len(data) - CHECKED), BROKEN, FOREIGN
    while at <= last:
        prefetch(data, at + 2048)
        feeds, separators = byte_mask(data, at, newline), byte_mask(data, at, separator)
        quotes, is_foreign = byte_mask(data, at, QUOTE), not is_ascii(data, at)
        openers = stops = feeds | separators
        if rarely(spaced > 0):
            openers |= _spacers(data, at, stops, separator, newline)
        quotes, text = _masks(quotes, openers, inside, may_open)
        bounds, closing = stops & ~text, quotes & ~text
        suspects = (closing << 1 | closed) & ~(bounds | quotes)
        if rarely(suspects != 0):
            put(state, DOUBT, min(get(state, DOUBT), _misplaced(data, at, suspects, newline)))
        left, listed = _list_four(ends, used + 4, at, _list_four(ends, used, at, bounds)), 8
        while rarely(left != 0):
            left, listed = _list_four(ends, used + listed, at, left), listed + 4
        put(state, broken, at)
        put(state, broken + 1, feeds)
        put(state, broken + 2, text)
        put(state, foreign, at)
        broken, foreign = broken + 3 * (feeds != 0), foreign + is_foreign
        inside, closed = text >> 63, shift_down(closing, 63)
        may_open = shift_down(openers & ~text | closing, 63)
        at, used = at + 64, used + count_bits(bounds)
    for slot in range(FOREIGN, foreign):
        if rarely(get(state, slot) < 3 or _is_no_text(data, get(state, slot))):
            put(state, DOUBT, min(get(state, DOUBT), get(state, slot)))
    put(state, BLOCK, at)
    put(state, USED, used)
    put(state, INSIDE, inside)
    put(state, CLOSED, closed)
    put(state, MAY_OPEN, may_open)
    return broken


@inline
def _is_row(data: Bytes, start: int, end: int, cells: int, state: Int64s, ends: Int32s) -> bool:
    """Whether the line break at `end` closes the last of so many cells, and of a sound row."""
    if cells > get(state, USED) or get(ends, cells - 1) != end:
        return False
    if rarely(end - start < 3) and _past_line_end(data, start, get(state, NEWLINE)):
        return False
    return end < get(state, DOUBT) and end - start < get(state, MAX_ROW)


@inline
def _split(data: Bytes, stop: int, state: Int64s, starts: Int32s, ends: Int32s) -> None:
    """Rows that follow one another, up to the first that is blank or odd."""
    start, row, width = get(state, AT), get(state, ROWS), get(state, WIDTH)
    put(state, BLOCK, start)
    put(state, USED, row * width)
    put(state, INSIDE, 0)
    put(state, CLOSED, 0)
    put(state, MAY_OPEN, 1)
    # `_is_no_text` looks back, and may take a stray byte for the end of a damaged row's character.
    put(state, DOUBT, start if peek(data, start) & 0xC0 == 0x80 else len(data))
    first_break = last_break = -1
    while get(state, BLOCK) <= min(
        len(data) - CHECKED, get(state, DOUBT), start + get(state, MAX_ROW)
    ):
        if get(state, USED) > (row + 1) * width:
            return
        for slot in range(BROKEN, _mark_strip(data, state, ends), 3):
            at, feeds = get(state, slot), get(state, slot + 1)
            while feeds:
                end, feeds = at + lowest_bit(feeds), feeds & wrapping_sub(feeds, 1)
                if shift_down(get(state, slot + 2), end - at) & 1:
                    first_break, last_break = end if first_break < start else first_break, end
                    continue
                if rarely(not _is_row(data, start, end, (row + 1) * width, state, ends)):
                    return
                if first_break >= start and _may_swallow(
                    data, start, ends[row * width :][:width], first_break, last_break, state
                ):
                    return
                put(starts, row, start)
                row, start = row + 1, end + 1
                put(state, ROWS, row)
                put(state, AT, start)
                if rarely(start >= stop or row == len(starts)):
                    return


@kernel
def split_rows(data: Bytes, stop: int, state: Int64s, starts: Int32s, ends: Int32s) -> int:
    """Add the rows that start before `stop`: where each starts, and where its cells end."""
    while get(state, AT) < stop:
        if get(state, ROWS) == len(starts):
            return FULL
        at = get(state, AT)
        put(state, AT, max(at, _past_line_end(data, at, get(state, NEWLINE))))
        if get(state, AT) == at:
            _split(data, stop, state, starts, ends)
        if get(state, AT) == at:
            return ODD
    return DONE


@inline
def _span(starts: Int32s, ends: Int32s, width: int, row: int, column: int) -> tuple[int, int]:
    at = row * width + column
    return get(ends, at - 1) + 1 if column else get(starts, row), get(ends, at)


@kernel
def measure(starts: Int32s, ends: Int32s, width: int, column: int, shortest: Int64s) -> int:
    total, least = 0, 1 << 62
    for row in range(len(starts)):
        start, end = _span(starts, ends, width, row, column)
        total, least = total + end - start, min(least, end - start)
    put(shortest, 0, least)
    return total


@inline
def _copy_quoted(data: Bytes, start: int, end: int, out: Bytes, used: int) -> int:
    """`end` is the closing quote."""
    while start < end:
        stop = find(data, start, _QUOTES)
        start, used = stop + 2, append(data, start, min(stop + 1, end), out, used)
    return used


@kernel
def copy_cells(
    data: Bytes,
    mended: Bytes,
    starts: Int32s,
    ends: Int32s,
    first: int,
    state: Int64s,
    plan: Int64s,
    offsets: Int32s,
    out: Bytes,
    given: Bytes,
) -> int:
    """Some columns' cells from row `first` on. Positions past `data` are in `mended`.

    `plan` has each column and where its room in `out` ends, which becomes 0 if that is too little.
    `offsets` and `given` have an equal share for each. An empty cell with no quotes is not given.
    """
    width, spaced, share = get(state, WIDTH), get(state, SPACED), 2 * len(given) // len(plan)
    for index in range(len(plan) // 2):
        column, room, base = get(plan, 2 * index), get(plan, 2 * index + 1), index * share
        used = get(offsets, base + first)
        for row in range(first, len(starts) if room else first):
            if row + AHEAD < len(starts):
                prefetch(data, _span(starts, ends, width, row + AHEAD, column)[0])
            start, end = _span(starts, ends, width, row, column)
            if rarely(used + end - start + SPAN > room):
                put(plan, 2 * index + 1, 0)
                break
            source = data
            if rarely(start >= len(data)):
                source, start, end = mended, start - len(data), end - len(data)
            while column == width - 1 and end > start and get(source, end - 1) == RETURN:
                end -= 1
            start += spaced > 0 and start < end and get(source, start) == SPACE
            put(given, base + row, start < end)
            if start < end and get(source, start) == QUOTE:
                used = _copy_quoted(source, start + 1, end - 1, out, used)
            else:
                used = append(source, start, end, out, used)
            put(offsets, base + row + 1, used)
    return 0
