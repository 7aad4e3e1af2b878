"""A CSV file's cells, from where they are to Arrow's strings."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.dialects.tables import csv_kernel
from postcrunch.dialects.tables.sheet import Sheet
from postcrunch.native import Bytes, Int32s, Int64s
from postcrunch.native.arrays import offsets_of, pooled, to_strings
from postcrunch.native.primitives import SPAN

LONGEST_BLANK = 6  # "<NA>" in quotes


class Cells(NamedTuple):
    """Rows of a window. The positions of a row that was mended are in `mended`, after `data`."""

    data: Bytes
    mended: Bytes
    starts: Int32s
    ends: Int32s  # of every cell, row by row
    state: Int64s

    @property
    def _width(self) -> int:
        return int(self.state[csv_kernel.WIDTH])

    def measured(self, column: int) -> tuple[int, int]:
        """The bytes of a column's cells, with their quotes: in all, and of the shortest."""
        least = np.zeros(1, np.int64)
        return csv_kernel.measure(self.starts, self.ends, self._width, column, least), int(least[0])

    def column(self, column: int) -> pa.Array:
        copies = Copies({column: self.measured(column)[0]}, len(self.starts))
        copies.add(self)
        return copies.column(column)

    def rows(self, chosen: np.ndarray) -> "Cells":
        ends = self.ends.reshape(-1, self._width)[chosen].ravel()
        return self._replace(starts=self.starts[chosen], ends=ends)


class Copies:
    """Columns that are copied as their rows are found. `sizes` has the room for each."""

    def __init__(self, sizes: dict[int, int], rows: int) -> None:
        self._columns, self._share, self._count = list(sizes), rows + 1, 0
        limits = offsets_of(np.array([size + SPAN for size in sizes.values()], np.int64))
        self._plan = np.column_stack([self._columns, limits[1:]]).astype(np.int64).ravel()
        self._offsets = pooled(len(sizes) * self._share, np.int32)
        self._given = pooled(len(sizes) * self._share, np.uint8)
        self._offsets[:: self._share], self._out = limits[:-1], pooled(int(limits[-1]), np.uint8)

    def add(self, cells: Cells) -> None:
        if self._columns:
            found = self._plan, self._offsets, self._out, self._given
            csv_kernel.copy_cells(*cells[:4], self._count, cells.state, *found)
        self._count = len(cells.starts)

    def holds(self, column: int) -> bool:
        return column in self._columns and bool(self._plan[2 * self._columns.index(column) + 1])

    def column(self, column: int) -> pa.Array:
        """In buffers of its own, so that it does not keep the others' in memory."""
        first = self._columns.index(column) * self._share
        offsets = self._offsets[first:][: self._count + 1]
        given = self._given[first:][: self._count]
        data = pooled(int(offsets[-1] - offsets[0]), np.uint8)
        data[:] = self._out[offsets[0] : offsets[-1]]
        own = np.subtract(offsets, offsets[0], out=pooled(len(offsets), np.int32))
        return to_strings(own, data, given.view(bool))


class CsvSheet(Sheet):
    """`likely` hears of the columns that are read, and of their shares of the bytes."""

    def __init__(
        self,
        cells: Cells,
        copies: Copies,
        names: tuple[str, ...],
        numbers: Int64s,
        likely: dict[int, float],
    ) -> None:
        super().__init__(numbers)
        self.cells, self._copies, self._names, self._likely = cells, copies, names, likely

    def read(self, column: str) -> pa.Array:
        if self._copies.holds(index := self._names.index(column)):
            return self._copies.column(index)
        size = max(int(self.cells.ends[-1] - self.cells.starts[0]), 1)
        if len(self.cells.data) > self.cells.ends[-1] > self.cells.starts[0]:  # neither was mended
            self._likely[index] = min(self.cells.measured(index)[0] / size, 1)
        return self.cells.column(index)

    def is_full(self, column: str) -> bool:
        return self.cells.measured(self._names.index(column))[1] > LONGEST_BLANK
