"""What `grid` and `posts` share: the options that lay out cells, and each post's cell."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
import pyarrow as pa

from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.model import fields
from postcrunch.native import Int64s
from postcrunch.native.arrays import table_of, to_arrow, to_numpy
from postcrunch.options.declaration import Declaration, Option

if TYPE_CHECKING:
    from postcrunch.geo.grid import Grid, SquareGrid

OUTSIDE, NO_POINT, SWAPPED = -1, -2, -3  # the last: outside, but inside with its axes exchanged


def _numbers(column: pa.Array) -> np.ndarray:
    if not column.null_count:
        return to_numpy(column)
    return np.where(to_numpy(column.is_valid()), to_numpy(column), np.nan)


@dataclass(frozen=True, kw_only=True)
class Cells(Declaration):
    grid: Annotated[str | None, Option("GeoJSON polygons.", "FILE", is_input=True)] = None
    cell_size: Annotated[
        float | None, Option("Squares, instead of a file.", "DEGREES", example=0.5)
    ] = None
    id_property: Annotated[str, Option("The property that names a cell.", "NAME", in_api=False)] = (
        "id"
    )
    border: Annotated[
        Literal["left-up", "left-down"], Option("Which cell takes a border point.")
    ] = "left-up"
    locate: Annotated[
        Literal["point", "place"], Option("With place, a place box inside one cell counts too.")
    ] = "point"

    @functools.cached_property
    def cells(self) -> "Grid | SquareGrid":
        from postcrunch.geo.grid import Grid, SquareGrid

        if (self.grid is None) == (self.cell_size is None):
            raise InputError("give either --grid FILE or --cell-size DEGREES")
        if self.grid is None:
            return SquareGrid(self.cell_size or 0)
        return Grid.load(self.grid, self.id_property)

    @property
    def location(self) -> list[str]:
        """The columns that place a post."""
        return ["lon", "lat", "place_box"] if self.locate == "place" else ["lon", "lat"]

    @property
    def position(self) -> fields.Field:
        return fields.POINT_OR_BOX if self.locate == "place" else fields.POINT

    def positions_in(self, db: Tables, cell: str) -> str:
        posts = db.derive(
            f"select position, {', '.join(self.location)} from posts where {self.position.test}",
            lambda batch: table_of(code=to_arrow(self.codes_of(batch)), position=batch["position"]),
        )
        held = db.rows(f"select distinct code from {posts} where code >= 0")
        codes = [str(code) for (code,) in held if self.cells.name(code) == cell]
        return f"select position from {posts} where code in ({', '.join(codes) or 'null'})"

    def has_position(self, batch: pa.RecordBatch) -> pa.Array:
        flags = to_numpy(batch["lon"].is_valid())
        if self.locate == "place":
            flags |= to_numpy(batch["place_box"].is_valid())
        return to_arrow(flags)

    def codes_of(self, batch: pa.RecordBatch) -> Int64s:
        lon, lat = _numbers(batch["lon"]), _numbers(batch["lat"])
        codes, unplaced = self.cells.locate(lon, lat, self.border), np.isnan(lon + lat)
        outside = np.flatnonzero((codes < 0) & ~unplaced)
        codes[outside[self.cells.locate(lat[outside], lon[outside]) >= 0]] = SWAPPED
        codes[unplaced] = NO_POINT
        if self.locate == "place":
            rows = np.flatnonzero(unplaced & to_numpy(batch["place_box"].is_valid()))
            sides = _numbers(batch["place_box"].take(to_arrow(rows)).flatten())
            west, south, east, north = sides.reshape(-1, 4).T
            found = self.cells.locate_boxes(west, south, east, north, self.border)
            codes[rows] = np.where(found < 0, NO_POINT, found)
        return codes
