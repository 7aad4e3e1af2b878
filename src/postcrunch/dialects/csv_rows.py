"""The bytes below a CSV header to batches of cells. Each line is blank, in a row, or rejected."""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.dialects import csv_kernel
from postcrunch.dialects.csv_kernel import AT, LINE, ODD, PADDING, ROWS
from postcrunch.dialects.csv_mending import Cells, Layout, Mender
from postcrunch.native.arrays import pooled, to_arrow, to_strings

MAX_ROW_BYTES = 16 << 20
WINDOW_BYTES = 16 << 20
BATCH_CELLS = 1 << 19
NOT_UTF8 = 'not UTF-8 text: save it as "CSV UTF-8"'


class Fault(NamedTuple):
    line: int
    cause: str
    raw: bytes


class Batch(NamedTuple):
    rows: pa.RecordBatch  # column 3 of the file is called c3
    faults: list[Fault]


class Splitter:
    """`columns` are the wanted ones, in order. In those of `keys`, a NUL is damage."""

    def __init__(
        self,
        file: "io.BufferedReader[Any]",
        line: int,
        layout: Layout,
        columns: list[int],
        keys: set[int],
    ) -> None:
        self._file, self._layout, self._columns, self._keys = file, layout, columns, keys
        self._mender = Mender(layout)
        self._kept = np.isin(np.arange(layout.width), columns).astype(np.uint8)
        self._state = state = np.zeros(csv_kernel.SLOTS, np.int64)
        state[csv_kernel.SEPARATOR] = ord(layout.separator)
        state[csv_kernel.NEWLINE] = ord(layout.newline)
        state[csv_kernel.SPACED], state[csv_kernel.KEPT] = layout.spaced, len(columns)
        state[csv_kernel.MAX_ROW], state[LINE] = MAX_ROW_BYTES, line
        self._data = bytearray()

    def __iter__(self) -> Iterator[Batch]:
        """A row's whole room is always in view, so no answer depends on where a window ends."""
        size = WINDOW_BYTES + MAX_ROW_BYTES
        self._data = bytearray(self._file.read(size))
        while len(self._data) == size:
            yield from self._batches(WINDOW_BYTES)
            self._slide()
        yield from self._batches(len(self._data))

    def _slide(self) -> None:
        """In place, since fresh memory costs more than the copy."""
        view, at = memoryview(self._data), int(self._state[AT])
        kept, self._state[AT] = len(view) - at, 0
        view[:kept] = view[at:]
        if (end := kept + self._file.readinto(view[kept:])) < len(view):
            self._data = self._data[:end]

    def _batches(self, stop: int) -> Iterator[Batch]:
        while self._state[AT] < stop:
            yield self._batch(stop)

    def _batch(self, stop: int) -> Batch:
        state, data = self._state, np.frombuffer(self._data, np.uint8)
        room = BATCH_CELLS // len(self._columns) + 1
        cells = _Cells(room, len(self._columns), len(data))
        faults: list[Fault] = []
        state[ROWS] = 0
        while csv_kernel.split_rows(data, stop, state, self._kept, *cells.arrays) == ODD:
            faults += self._mend(cells)
            if len(faults) >= room:
                break
        table, count = cells.strings(int(state[ROWS])), int(state[ROWS])
        sound = np.ones(count, bool)
        for row, cause in self._bad_bytes(table, cells).items():
            start, sound[row] = int(cells.starts[row]), False
            end = self._mender.row(self._data, start, self._limit(start)).end
            faults.append(Fault(int(cells.lines[row]), cause, bytes(self._data[start:end])))
        firsts = np.flatnonzero(sound) * len(self._columns)
        arrays = [table.take(to_arrow(firsts + x)) for x in range(len(self._columns))]
        names = [f"c{x}" for x in self._columns]
        return Batch(pa.RecordBatch.from_arrays(arrays, names), sorted(faults))

    def _limit(self, start: int) -> int:
        return min(start + MAX_ROW_BYTES, len(self._data))

    def _mend(self, cells: "_Cells") -> list[Fault]:
        """Take the row at which the kernel stopped."""
        state, data, newline = self._state, self._data, self._layout.newline
        start, line = int(state[AT]), int(state[LINE])
        limit = self._limit(start)
        if limit - start == MAX_ROW_BYTES and data.find(newline, start, limit) < 0:
            self._skip_line(limit)
            return [
                Fault(line, f"a row is over {MAX_ROW_BYTES >> 20} MB", bytes(data[start:limit]))
            ]
        row = self._mender.row(data, start, limit)
        state[AT], state[LINE] = row.end, line + data.count(newline, start, row.end)
        if row.cells:
            cells.put(int(state[ROWS]), [row.cells[x] for x in self._columns], start, line)
            state[ROWS] += 1
        return [Fault(line, row.cause, bytes(data[start : row.end]))] if row.cause else []

    def _skip_line(self, at: int) -> None:
        newline = self._layout.newline
        end = self._data.find(newline, at) + 1
        self._state[AT] = end or len(self._data)
        self._state[LINE] += 1
        while not end and (ahead := self._file.peek()):
            end = ahead.find(newline) + 1
            self._file.read(end or len(ahead))

    def _bad_bytes(self, table: pa.Array, cells: "_Cells") -> dict[int, str]:
        """Causes by row. Cells are looked at one by one only in a batch that has such a byte."""
        if _is_utf8(table) and cells.text[: cells.offsets[len(table)]].all():
            return {}
        causes = {}
        for index, cell in enumerate(table.view(pa.binary()).to_pylist()):
            row, column = divmod(index, len(self._columns))
            try:
                if cell and "\0" in cell.decode() and self._columns[column] in self._keys:
                    causes[row] = "an id or a handle holds a NUL byte"
            except UnicodeDecodeError:
                causes[row] = NOT_UTF8
        return causes


class _Cells:
    """What the kernel fills: the wanted cells row by row, and where each row is."""

    def __init__(self, rows: int, width: int, size: int) -> None:
        self._width = width
        self.text = pooled(size + PADDING, np.uint8)
        self.offsets = np.zeros(rows * width + 1, np.int32)
        self.given = np.zeros(rows * width, np.uint8)
        self.starts, self.lines = np.zeros(rows, np.int32), np.zeros(rows, np.int64)
        self.arrays = self.text, self.offsets, self.given, self.starts, self.lines

    def put(self, row: int, cells: Cells, start: int, line: int) -> None:
        self.starts[row], self.lines[row] = start, line
        used = int(self.offsets[row * self._width])
        for index, cell in enumerate(cells, row * self._width):
            if cell:
                self.text.data[used : used + len(cell)] = cell
                used += len(cell)
            self.offsets[index + 1], self.given[index] = used, cell is not None

    def strings(self, rows: int) -> pa.Array:
        count = rows * self._width
        return to_strings(self.offsets[: count + 1], self.text, self.given[:count].view(bool))


def _is_utf8(texts: pa.Array) -> bool:
    try:
        texts.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
