"""Well-formed CSV rows to cells. It stops at any other row, which `csv_mending` then looks at."""

from postcrunch.native import Bytes, Int32s, Int64s, helper, inline, kernel
from postcrunch.native.primitives import (
    SPAN,
    byte_set,
    first_among,
    get,
    load_word,
    put,
    store_word,
)

QUOTE, SPACE, RETURN, FEED = b'" \r\n'
SEPARATORS = ",;\t|"
_QUOTED_STOPS = byte_set(b'"\r\n')
_PLAIN_STOPS = byte_set(SEPARATORS.encode() + b"\r\n")

# The slots of `state`: the next row's start and line, the rows so far, and the layout.
AT, LINE, ROWS, SEPARATOR, NEWLINE, SPACED, KEPT, MAX_ROW, SLOTS = range(9)
DONE, FULL, ODD = range(3)
PADDING = 8  # cells are copied a word at a time


@inline
def _skip(data: Bytes, at: int, stops: int) -> int:
    """To the first of the stops, or to where too few bytes are left for a vector."""
    while at + SPAN <= len(data):
        step = first_among(data, at, stops)
        at += step
        if step < SPAN:
            break
    return at


@inline
def _plain_end(data: Bytes, at: int, separator: int, newline: int) -> int:
    while True:
        at = _skip(data, at, _PLAIN_STOPS)
        if at == len(data) or get(data, at) == separator or get(data, at) == newline:
            return at
        at += 1


@inline
def _closing_quote(data: Bytes, at: int, newline: int) -> tuple[int, int, int]:
    """Where it is, or the end of the data; and the line breaks and doubled quotes before it."""
    breaks = doubled = 0
    while True:
        at = _skip(data, at, _QUOTED_STOPS)
        if at == len(data):
            return at, breaks, doubled
        if get(data, at) == QUOTE:
            if at + 1 == len(data) or get(data, at + 1) != QUOTE:
                return at, breaks, doubled
            doubled += 1
            at += 1
        breaks += get(data, at) == newline
        at += 1


@helper
def _may_hold_rows(cell: Bytes, column: int, width: int, state: Int64s) -> bool:
    """Whether a line of the cell has as many separators as a row would, and not only prose's."""
    wanted, found, tight = width - 1 - column, 0, False
    at = _skip(cell, 0, _PLAIN_STOPS)
    while at < len(cell):
        if get(cell, at) == get(state, SEPARATOR):
            found += 1
            tight |= at + 1 == len(cell) or get(cell, at + 1) != SPACE or get(state, SPACED) > 0
        elif get(cell, at) == get(state, NEWLINE):
            if tight and found == wanted:
                return True
            wanted, found, tight = width - 1, 0, False
        at = _skip(cell, at + 1, _PLAIN_STOPS)
    return tight and found == column


@inline
def _plain_stretch(data: Bytes, start: int, end: int) -> int:
    """The end of a stretch in which only the last byte can be a quote."""
    return min(_skip(data, start, _QUOTED_STOPS) + 1, end)


@inline
def _copy(data: Bytes, start: int, end: int, doubled: int, out: Bytes, used: int) -> int:
    while start < end:
        stop = _plain_stretch(data, start, end) if doubled else end
        if stop + PADDING <= len(data):
            for step in range(0, stop - start, 8):
                store_word(out, used + step, load_word(data, start + step))
        else:
            for step in range(stop - start):
                put(out, used + step, get(data, start + step))
        used += stop - start
        start = stop + (get(data, stop - 1) == QUOTE)  # past the second of a pair
    return used


@inline
def _row(
    data: Bytes, state: Int64s, kept: Bytes, out: Bytes, offsets: Int32s, given: Bytes
) -> tuple[int, int]:
    """Write a row's kept cells. Returns its end, or -1 if it is odd, and its line breaks."""
    at, separator, newline = get(state, AT), get(state, SEPARATOR), get(state, NEWLINE)
    cell, lines = get(state, ROWS) * get(state, KEPT), 0
    for column in range(len(kept)):
        if get(state, SPACED) and at < len(data) and get(data, at) == SPACE:
            at += 1
        quoted, last = at < len(data) and get(data, at) == QUOTE, column == len(kept) - 1
        start, doubled = at + quoted, 0
        if quoted:
            end, breaks, doubled = _closing_quote(data, start, newline)
            if end == len(data):
                return -1, 0
            if breaks and _may_hold_rows(data[start:end], column, len(kept), state):
                return -1, 0
            at, lines = end + 1, lines + breaks
            while newline == FEED and at < len(data) and get(data, at) == RETURN:
                at += 1
        else:
            at = end = _plain_end(data, at, separator, newline)
            while last and end > start and get(data, end - 1) == RETURN:
                end -= 1
        if (get(data, at) if at < len(data) else newline) != (newline if last else separator):
            return -1, 0
        if get(kept, column):
            put(offsets, cell + 1, _copy(data, start, end, doubled, out, get(offsets, cell)))
            put(given, cell, 1 if quoted or end > start else 0)
            cell += 1
        at += 1
    return min(at, len(data)), lines


@inline
def _past_empty_line(data: Bytes, at: int, newline: int) -> int:
    """0 if the line is not empty."""
    while newline == FEED and at < len(data) and get(data, at) == RETURN:
        at += 1
    return at + 1 if at < len(data) and get(data, at) == newline else 0


@kernel
def split_rows(
    data: Bytes,
    stop: int,
    state: Int64s,
    kept: Bytes,
    out: Bytes,
    offsets: Int32s,
    given: Bytes,
    starts: Int32s,
    lines: Int64s,
) -> int:
    """Add the rows that start before `stop`. A row's room must follow that, or else the file's end.

    `kept` says which columns are wanted. Their cells go to `out` and `offsets` row by row, and
    `given` is false for an empty cell with no quotes. `starts` and `lines` place each row.
    """
    while get(state, AT) < stop:
        at, row = get(state, AT), get(state, ROWS)
        if row == len(starts):
            return FULL
        end, breaks = _past_empty_line(data, at, get(state, NEWLINE)), 0
        if not end:
            end, breaks = _row(data[: at + get(state, MAX_ROW)], state, kept, out, offsets, given)
            if end < 0 or end - at >= get(state, MAX_ROW):
                return ODD
            put(starts, row, at)
            put(lines, row, get(state, LINE))
            put(state, ROWS, row + 1)
        put(state, AT, end)
        put(state, LINE, get(state, LINE) + breaks + 1)
    return DONE
