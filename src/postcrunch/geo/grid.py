"""Points and boxes to cells: the polygons of a GeoJSON file, or squares that cover the world.

A cell is known by an integer code; -1 is outside. Both kinds of grid are safe to share between
threads.
"""

import math
import os
from abc import ABC, abstractmethod
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal

import numpy as np

from postcrunch.errors import InputError
from postcrunch.geo.geojson_file import Cells, Rings, read_cells
from postcrunch.geo.polygon_index import PolygonIndex
from postcrunch.geo.polygon_kernel import Doubles
from postcrunch.native.arrays import Bools, Int64s

Border = Literal["left-up", "left-down"]
_PREFERS_DOWN = {"left-up": False, "left-down": True}


class BaseGrid(ABC):
    def locate(self, lon: Doubles, lat: Doubles, border: Border = "left-up") -> Int64s:
        """The cell of each point. On a shared border, `border` says which cell takes it."""
        if border not in _PREFERS_DOWN:
            raise InputError(f"the border rule is left-up or left-down, not {border!r}")
        if len(lon) != len(lat):
            raise ValueError("lon and lat differ in length")
        x, y = (np.ascontiguousarray(axis, np.float64) for axis in (lon, lat))
        return self._locate(x, y, _PREFERS_DOWN[border])

    def locate_boxes(
        self,
        west: Doubles,
        south: Doubles,
        east: Doubles,
        north: Doubles,
        border: Border = "left-up",
    ) -> Int64s:
        """The cell that wholly holds each box. A box may touch its cell's border."""
        with np.errstate(all="ignore"):  # infinities are outside, like NaN
            codes = self.locate((west + east) / 2, (south + north) / 2, border)
        codes[(west > east) | (south > north)] = -1
        rows = np.flatnonzero((codes >= 0) & ((west < east) | (south < north)))
        if len(rows):
            boxes = np.column_stack([side[rows] for side in (west, south, east, north)])
            codes[rows[~self._covers(codes[rows], boxes.astype(np.float64))]] = -1
        return codes

    def swapped(self, lon: Doubles, lat: Doubles) -> int:
        """How many points would be inside if the grid's axes were exchanged."""
        return int((self.locate(lat, lon) >= 0).sum())

    @abstractmethod
    def name(self, code: int) -> str: ...

    @abstractmethod
    def geometry(self, code: int) -> dict[str, Any]:
        """The cell as a GeoJSON geometry."""

    @abstractmethod
    def _locate(self, x: Doubles, y: Doubles, prefer_down: bool) -> Int64s: ...

    @abstractmethod
    def _covers(self, codes: Int64s, boxes: Doubles) -> Bools:
        """Whether each cell holds its box, a row of west, south, east and north."""


class Grid(BaseGrid):
    """Any polygons. Codes follow the file's order, and where cells overlap the first wins."""

    def __init__(self, cells: Cells) -> None:
        self._cells = cells
        self._index = PolygonIndex(cells.polygons)
        self._shapes: dict[int, Any] = {}

    @classmethod
    def load(cls, path: str | os.PathLike[str], id_property: str = "id") -> "Grid":
        return cls(read_cells(Path(path), id_property))

    def __len__(self) -> int:
        return len(self._cells.names)

    def name(self, code: int) -> str:
        return self._cells.names[code]

    def geometry(self, code: int) -> dict[str, Any]:
        parts = self._cells.parts[code]
        if len(parts) == 1:
            return {"type": "Polygon", "coordinates": parts[0]}
        return {"type": "MultiPolygon", "coordinates": parts}

    def _locate(self, x: Doubles, y: Doubles, prefer_down: bool) -> Int64s:
        codes = self._index.locate(x, y, prefer_down)
        if self._index.east > 180:  # a grid that runs on across the date line
            rows = np.flatnonzero((codes < 0) & (x < 0))
            codes[rows] = self._index.locate(x[rows] + 360, y[rows], prefer_down)
        return codes

    def _covers(self, codes: Int64s, boxes: Doubles) -> Bools:
        import shapely

        # Posts repeat a few place boxes, so test each once.
        _, firsts, copies = np.unique(boxes.view("V32").ravel(), True, True)
        corners = boxes[firsts].reshape(-1, 2, 2)
        if self._index.east > 180:  # where `_locate` found the middle only by going round
            x, y = np.ascontiguousarray(corners.mean(axis=1).T)
            around = self._index.locate(x, y, False) < 0
            corners[around, :, 0] += 360
        diagonals = shapely.linestrings(corners)
        is_flat = (corners[:, 0] == corners[:, 1]).any(axis=1)
        shapes = np.where(is_flat, diagonals, shapely.envelope(diagonals))
        cells = [self._shape(code) for code in codes[firsts].tolist()]
        return shapely.covers(cells, shapes)[copies]

    def _shape(self, code: int) -> Any:
        import shapely

        if code not in self._shapes:
            parts = [shapely.make_valid(_polygon(rings)) for rings in self._cells.parts[code]]
            self._shapes[code] = parts[0] if len(parts) == 1 else shapely.union_all(parts)
        return self._shapes[code]


def _polygon(rings: Rings) -> Any:
    import shapely

    outline, *holes = ([point[:2] for point in ring] for ring in rings)
    return shapely.Polygon(outline, holes)


class SquareGrid(BaseGrid):
    """Squares whose borders are the multiples of `degrees`, read as a decimal."""

    def __init__(self, degrees: float) -> None:
        if not 1e-6 <= degrees <= 180:
            raise InputError(f"the cell size must be from 0.000001 to 180 degrees, not {degrees}")
        self._size = Fraction(degrees).limit_denominator(10**9)
        self._half_columns = math.ceil(180 / self._size)
        self._half_rows = math.ceil(90 / self._size)

    def name(self, code: int) -> str:
        """The south-west corner: "37.95S 144.9E"."""
        west, south, _, _ = self._bounds(code)
        return f"{_compass(south, 'S', 'N')} {_compass(west, 'W', 'E')}"

    def geometry(self, code: int) -> dict[str, Any]:
        west, south, east, north = map(float, self._bounds(code))
        ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
        return {"type": "Polygon", "coordinates": [ring]}

    def _locate(self, x: Doubles, y: Doubles, prefer_down: bool) -> Int64s:
        on_earth = (np.abs(x) <= 180) & (np.abs(y) <= 90)
        columns = self._slots(np.where(on_earth, x, 0), self._half_columns, prefer_lower=True)
        rows = self._slots(np.where(on_earth, y, 0), self._half_rows, prefer_down)
        return np.where(on_earth, rows * (2 * self._half_columns) + columns, -1)

    def _slots(self, values: Doubles, half: int, prefer_lower: bool) -> Int64s:
        """Division may round across a border, so it only picks the border to compare with."""
        nearest = np.rint(values / float(self._size))
        below = (np.less_equal if prefer_lower else np.less)(values, self._border(nearest))
        return np.clip((nearest - below).astype(np.int64) + half, 0, 2 * half - 1)

    def _border(self, multiple: Any) -> Any:
        """The float nearest the true multiple: the product is exact, so it rounds only once."""
        return multiple * self._size.numerator / self._size.denominator

    def _bounds(self, codes: Any) -> tuple[Any, Any, Any, Any]:
        rows, columns = divmod(codes, 2 * self._half_columns)
        rows, columns = rows - self._half_rows, columns - self._half_columns
        west, east = (np.clip(self._border(columns + step), -180, 180) for step in (0, 1))
        south, north = (np.clip(self._border(rows + step), -90, 90) for step in (0, 1))
        return west, south, east, north

    def _covers(self, codes: Int64s, boxes: Doubles) -> Bools:
        cells = np.column_stack(self._bounds(codes))
        within = np.hstack([cells[:, :2] <= boxes[:, :2], boxes[:, 2:] <= cells[:, 2:]])
        return np.asarray(within.all(axis=1))


def _compass(degrees: float, negative: str, positive: str) -> str:
    size = np.format_float_positional(abs(degrees), trim="-")
    return size + (negative if degrees < 0 else positive)
