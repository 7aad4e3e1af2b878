"""The bytes below a CSV header to sheets. Each line is blank, in a row, or rejected."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from postcrunch.dialects.tables import csv_kernel
from postcrunch.dialects.tables.csv_cells import Cells, Copies
from postcrunch.dialects.tables.csv_kernel import AT, ODD, ROWS, SPARE_ENDS, split_rows
from postcrunch.dialects.tables.csv_mending import Framing, Mender, Row
from postcrunch.errors import NOT_UTF8
from postcrunch.native import Bytes, Int32s, Int64s
from postcrunch.native.arrays import pooled
from postcrunch.sources.chunks import Viewable

MAX_ROW_BYTES = 16 << 20
WINDOW_BYTES = 32 << 20
SLACK_BYTES = 1 << 19  # in view past a window's end, until a row wants all its room
SHEET_CELLS = 1 << 21
SHEET_ROWS = 1 << 17
NEAR_BYTES = 1 << 16  # an odd row is first looked for in so few
PIECE_BYTES = 1 << 20  # split at a time, so that its cells are copied from the second-level cache
GUESSED_LINES, GUESSED_ROWS = 200, 4


class Fault(NamedTuple):
    start: int
    cause: str
    raw: bytes


class Batch(NamedTuple):
    cells: Cells
    copies: Copies
    offsets: Int64s  # of its rows in the file
    faults: list[Fault]
    end: int


class Splitter:
    """The `checked` columns must be text, and in those of `keys` a NUL is damage."""

    def __init__(self, view: Viewable, framing: Framing, checked: set[int], keys: set[int]) -> None:
        self._view, self._framing, self._checked, self._keys = view, framing, checked, keys
        self._mender = Mender(framing)
        self.state = state = np.zeros(csv_kernel.SLOTS, np.int64)
        state[csv_kernel.SEPARATOR] = ord(framing.separator)
        state[csv_kernel.NEWLINE] = ord(framing.newline)
        state[csv_kernel.SPACED], state[csv_kernel.WIDTH] = framing.spaced, framing.width
        state[csv_kernel.MAX_ROW] = MAX_ROW_BYTES
        self._whole: bytes | None = None
        self._slack, self._lacks_room = min(SLACK_BYTES, MAX_ROW_BYTES), False

    def _room(self, rows: int) -> tuple[Int32s, Int32s]:
        cells = (rows + 1) * self._framing.width + SPARE_ENDS
        return pooled(rows, np.int32), pooled(cells, np.int32)

    def likely_start(self, after: int) -> int:
        """The first line from here on that starts several well-formed rows. It may be in a cell."""
        data, state = self._view.view(after - 1, after + self._slack)[0], self.state
        room = self._room(GUESSED_ROWS)
        lines = np.flatnonzero(data[:NEAR_BYTES] == ord(self._framing.newline)) + 1
        for start in lines[:GUESSED_LINES].tolist():
            state[AT], state[ROWS] = start, 0
            if split_rows(data, len(data), state, *room) != ODD:
                return after - 1 + start
            if state[ROWS] and len(data) - state[AT] < NEAR_BYTES:  # the file's last row
                return after - 1 + start
        return after - 1 + int(lines[0] if len(lines) else len(data))

    def batches(
        self, start: int, stop: int, window: int, likely: Mapping[int, float]
    ) -> Iterator[Batch]:
        """A doubtful row has its whole room in view, so no answer depends on where a window ends.

        `likely` has the columns to copy at once, each with its share of the bytes.
        """
        while start < stop:
            limit = min(stop, start + min(window, WINDOW_BYTES))
            data, is_last = self._view.view(start, limit + (slack := self._slack))
            self.state[AT], self._whole = 0, None
            self._lacks_room = slack < MAX_ROW_BYTES and not is_last
            end, ending = start, min(limit - start, len(data))
            while end - start < ending and slack == self._slack:
                batch = self._batch(data, start, ending, dict(likely))
                yield batch
                end = batch.end
            if is_last and end - start >= len(data):
                return
            start = end

    def _batch(self, data: Bytes, base: int, stop: int, likely: dict[int, float]) -> Batch:
        state, width, size = self.state, self._framing.width, stop - int(self.state[AT])
        starts, ends = self._room(min(SHEET_CELLS // width + 1, SHEET_ROWS, size))
        copies = Copies({x: int(1.25 * size * share) for x, share in likely.items()}, len(starts))
        mended, origins, faults, state[ROWS] = bytearray(), dict[int, int](), list[Fault](), 0

        def cells() -> Cells:
            found = starts[: state[ROWS]], ends[: state[ROWS] * width]
            return Cells(data, np.frombuffer(mended, np.uint8), *found, state)

        while state[AT] < stop and state[ROWS] < len(starts) and len(faults) < SHEET_ROWS:
            limit = min(stop, int(state[AT]) + PIECE_BYTES)
            while len(faults) < SHEET_ROWS and split_rows(data, limit, state, starts, ends) == ODD:
                start, row = int(state[AT]), int(state[ROWS])
                if not (judged := self._mend(data, start)):
                    stop, self._slack = start, MAX_ROW_BYTES  # it starts the next window
                    break
                end, found, cause, _ = judged
                state[AT] = end if end <= len(data) else self._line_end(base + len(data)) - base
                if cause := self._bad_bytes(found) if found else cause:
                    raw = data[start : min(end, start + MAX_ROW_BYTES)].tobytes()
                    faults.append(Fault(base + start, cause, raw))
                elif found:
                    starts[row], origins[row], state[ROWS] = len(data) + len(mended), start, row + 1
                    for index, cell in enumerate(found, row * width):
                        mended += b"" if cell is None else b'"' + cell.replace(b'"', b'""') + b'"'
                        ends[index] = len(data) + len(mended)
                        mended += b","
            copies.add(cells())
        offsets = starts[: state[ROWS]] + np.int64(base)
        offsets[list(origins)] = [base + x for x in origins.values()]
        return Batch(cells(), copies, offsets, faults, base + int(state[AT]))

    def _mend(self, data: Bytes, start: int) -> Row | None:
        """The row at which the kernel stopped, or None if more must be in view to judge it.

        One that is too long ends past the data.
        """
        if not self._whole:
            near = data[start : start + min(NEAR_BYTES, MAX_ROW_BYTES)].tobytes()
            row = self._mender.row(near, 0, len(near))
            is_all = start + len(near) == len(data) and len(near) < MAX_ROW_BYTES
            is_plain = row.end < len(near) and not row.cause and not row.is_loose
            if is_plain or (is_all and not self._lacks_room):
                return row._replace(end=start + row.end)
        if self._lacks_room:
            return None
        whole = self._whole = self._whole or data.tobytes()
        limit = min(start + MAX_ROW_BYTES, len(whole))
        if limit - start == MAX_ROW_BYTES and whole.find(self._framing.newline, start, limit) < 0:
            end = whole.find(self._framing.newline, limit) + 1 or len(whole) + 1
            return Row(end, cause=f"a row is over {MAX_ROW_BYTES >> 20} MB")
        return self._mender.row(whole, start, limit)

    def _line_end(self, at: int) -> int:
        """In the file, for a line that runs past the window."""
        is_last = False
        while not is_last:
            ahead, is_last = self._view.view(at, at + WINDOW_BYTES)
            if end := ahead.tobytes().find(self._framing.newline) + 1:
                return at + end
            at += len(ahead)
        return at

    def _bad_bytes(self, cells: list[bytes | None]) -> str:
        for column in self._checked:
            try:
                if "\0" in (cells[column] or b"").decode() and column in self._keys:
                    return "an id or a handle holds a NUL byte"
            except UnicodeDecodeError:
                return NOT_UTF8
        return ""
