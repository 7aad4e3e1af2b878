"""The part of the atlas that a map takes with it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from postcrunch.pages.map import atlas
from postcrunch.pages.map.atlas import LEVELS, Level, Tile
from postcrunch.pages.map.view import Box, Size, View

DETAIL_BYTES = 80_000  # of each finer level, in a map with no server
AROUND_A_MARK = Size(360, 360)  # pixels that have a level's detail, once that is shown


class Sheet(NamedTuple):
    """Tiles of one level. They cover the coarser sheets, from the level's zoom on."""

    level: Level
    tiles: list[Tile]


def sheet_of(area: Box, zoom: float) -> Sheet:
    level = atlas.level_at(zoom)
    return Sheet(level, list(atlas.tiles_in(area, level)))


def finer_sheets(base: Level, spots: Sequence[Sequence[float]]) -> Iterator[Sheet]:
    """For zooming in on the marks. The first of them are served first."""
    for level in LEVELS[LEVELS.index(base) + 1 :]:
        boxes = (View(level.zoom, x, y).box(AROUND_A_MARK) for x, y in spots)
        tiles, size = dict[Tile, None](), 0
        for box in boxes:
            new = [x for x in atlas.tiles_in(box, level) if x not in tiles]
            tiles |= dict.fromkeys(new)
            size += sum(len(path) for x in new for path in x.paths().values())
            if size > DETAIL_BYTES:
                break
        yield Sheet(level, list(tiles))


def places_in(box: Box, zoom: float) -> list[int]:
    """The numbers of the places that are worth a label at this zoom."""
    x, y = atlas.points().T
    inside = ((x - box.left) % 1 <= box.right - box.left) & (box.top <= y) & (y <= box.bottom)
    return [at for at in np.flatnonzero(inside).tolist() if atlas.places()[at].zoom <= zoom]
