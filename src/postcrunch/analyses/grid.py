"""Posts for each cell of a grid, with each cell's tags, languages and sentiment."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.analyses.base import SENTIMENT, Ranking, of_posts
from postcrunch.counting.coder import distinct, distinct_numbers
from postcrunch.engine.options import one_of
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run
from postcrunch.errors import InputError
from postcrunch.native import Int64s
from postcrunch.native.arrays import strings, table_of, to_arrow, to_numpy

OUTSIDE, NO_POINT, SWAPPED = -1, -2, -3  # the last: outside, but inside with its axes exchanged
LISTED = {"tags": "tag", "langs": "lang"}
SUM = "sum(posts)"


def _numbers(column: pa.Array) -> np.ndarray:
    return np.where(to_numpy(column.is_valid()), to_numpy(column), np.nan)


@dataclass
class Grid(Ranking):
    name = "grid"
    top: int = 5  # tags for each cell
    grid: str | None = None
    cell_size: float | None = None
    id_property: str = "id"
    border: str = "left-up"
    locate: str = "point"

    def __post_init__(self) -> None:
        from postcrunch.geo import grid

        super().__post_init__()
        one_of("border", self.border, "left-up", "left-down")
        one_of("way to locate a post", self.locate, "point", "place")
        if (self.grid is None) == (self.cell_size is None):
            raise InputError("give either --grid FILE or --cell-size DEGREES")
        self.cells: Any = (
            grid.SquareGrid(self.cell_size or 0)
            if self.grid is None
            else grid.Grid.load(self.grid, self.id_property)
        )
        self.codes: dict[str, int] = {}  # of the cells in the answer, by name

    def needs(self) -> Needs:
        return of_posts(
            "lon", "lat", "tags", "langs", "sentiment", *["place_box"][: self.locate == "place"]
        )

    def shape_of(self, cell: str) -> dict[str, Any]:
        return self.cells.geometry(self.codes[cell])

    def shapes(self, cells: list[str]) -> dict[str, Any]:
        """Of these cells of the answer, and of all a file's other cells too."""
        codes = range(len(self.cells)) if self.grid else map(self.codes.__getitem__, cells)
        return {self.cells.name(code): self.cells.geometry(code) for code in codes}

    def positions_in(self, run: Run, cell: str) -> str:
        columns = ["position", "lon", "lat", *["place_box"][: self.locate == "place"]]
        posts = run.derive(
            f"select {', '.join(columns)} from posts",
            lambda batch: table_of(code=to_arrow(self._locate(batch)), position=batch["position"]),
        )
        held = run.rows(f"select distinct code from {posts} where code >= 0")
        codes = [str(code) for (code,) in held if self.cells.name(code) == cell]
        return f"select position from {posts} where code in ({', '.join(codes) or 'null'})"

    def _locate(self, batch: pa.RecordBatch) -> Int64s:
        lon, lat = _numbers(batch["lon"]), _numbers(batch["lat"])
        codes, unplaced = self.cells.locate(lon, lat, self.border), np.isnan(lon + lat)
        outside = np.flatnonzero((codes < 0) & ~unplaced)
        codes[outside[self.cells.locate(lat[outside], lon[outside]) >= 0]] = SWAPPED
        codes[unplaced] = NO_POINT
        if self.locate == "place":
            rows = np.flatnonzero(unplaced & to_numpy(batch["place_box"].is_valid()))
            sides = _numbers(batch["place_box"].take(to_arrow(rows)).flatten()).reshape(-1, 4).T
            found = self.cells.locate_boxes(*sides, self.border)
            codes[rows] = np.where(found < 0, NO_POINT, found)
        return codes

    def _counted(self, batch: pa.RecordBatch) -> pa.Table:
        """Posts by cell, and by each cell's tags and languages. Sentiments pass one by one."""
        codes = self._locate(batch)
        cells, names = distinct_numbers(codes)
        felt = batch["sentiment"].is_valid()
        parts = [
            table_of(code=to_arrow(names), posts=to_arrow(np.bincount(cells))),
            table_of(code=to_arrow(codes), sentiment=batch["sentiment"]).filter(felt),
        ]
        for column, key in LISTED.items():
            keys, spellings = distinct(batch[column].flatten())
            owners = cells.take(to_numpy(pc.list_parent_indices(batch[column])))
            pairs, posts = np.unique(owners.astype(np.int64) << 32 | keys, return_counts=True)
            named = {key: spellings.take(to_arrow(pairs & 0xFFFFFFFF))}
            parts.append(
                table_of(code=to_arrow(names[pairs >> 32]), posts=to_arrow(posts), **named)
            )
        return pa.concat_tables(parts, promote_options="default")

    def query(self, run: Run) -> str:
        counts = run.derive(f"select {', '.join(self.needs()['posts'])} from posts", self._counted)
        whole = f"(from {counts} where tag is null and lang is null)"
        totals = run.tally(whole, "code", posts=SUM, sentiment=SENTIMENT)
        cells = run.saved(f"from {run.gather(f'from {totals}')}")
        posts = dict(run.rows(f"select code, posts from {cells}"))
        self._state_the_rest(run, posts)
        self.codes = {self.cells.name(code): code for code in sorted(posts) if code >= 0}
        names = table_of(
            cell=strings(self.codes), code=to_arrow(np.array([*self.codes.values()], np.int64))
        )

        def listed(key: str, top: int) -> str:
            each = f"(from {counts} where code >= 0 and {key} not null)"
            order = f"order by posts desc, {key}"
            cut = f"qualify row_number() over (partition by code {order}) <= {top}" if top else ""
            return run.gather(f"""
                select code, list({{{key}: {key}, posts: posts::bigint}} {order}) as items
                from (from {run.tally(each, f"code, {key}", together="code", posts=SUM)} {cut})
                group by all""")

        return f"""
            select cell, posts::bigint as posts, coalesce(t.items, []) as tags,
                coalesce(l.items, []) as languages, sentiment::double as sentiment
            from {cells} join {run.register(names)} using (code)
                left join {listed("tag", self.top)} t using (code)
                left join {listed("lang", 0)} l using (code)
            order by posts desc, by_number(cell), cell"""

    def _state_the_rest(self, run: Run, counts: dict[int, int]) -> None:
        outside, unplaced, swapped = (counts.get(code, 0) for code in (OUTSIDE, NO_POINT, SWAPPED))
        if swapped > sum(posts for code, posts in counts.items() if code >= 0) == 0:
            raise InputError(
                f"{self.grid}: no post is in the grid, but {swapped:,} would be with latitude and "
                "longitude swapped. GeoJSON puts longitude first"
            )
        lacking = "no point" + " and no place within one cell" * (self.locate == "place")
        outside += swapped
        run.notes.append(f"grid: {outside:,} posts are outside it, and {unplaced:,} have {lacking}")
