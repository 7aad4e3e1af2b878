"""Finds the polygon that holds each point, mostly in one look-up.

A fine lattice of pixels gives the cell outright wherever no edge is near. Elsewhere, a coarser
lattice of tiles lists the nearby polygons, whose edges are filed in horizontal bands, so a point
is tested only against a few edges at its own latitude.
"""

from typing import Any, NamedTuple

import numpy as np

from postcrunch.geo.polygon_kernel import NEAR_BORDER, SCRATCH_SIZE, Doubles, locate_points
from postcrunch.native.arrays import Bools, Int32s, Int64s, offsets_of

_MOST_SLOTS_A_SIDE = 1024
_MOST_TILE_ENTRIES = 2_000_000
_EDGES_A_BAND = 4


class Polygons(NamedTuple):
    x: Doubles
    y: Doubles
    ring_starts: Int32s  # offsets into x and y
    polygon_starts: Int32s  # likewise
    cells: Int64s  # the cell of each polygon, ascending


class Lattice:
    """Equal slots over a box of west, south, east and north."""

    def __init__(self, box: Doubles, divisions: int) -> None:
        self.origin = box[:2]
        self.scale = _scale(divisions, box[2:] - box[:2])
        self.side = divisions + 1  # the far edge is a slot of its own
        self.frame = np.array([*box, *self.scale, self.side])

    def slots(self, points: Doubles) -> Int64s:
        """Rows of column and row, for rows of x and y."""
        return _slot(points, self.origin, self.scale)


class PolygonIndex:
    def __init__(self, polygons: Polygons) -> None:
        points = np.column_stack([polygons.x, polygons.y])
        lows, highs = (
            extreme.reduceat(points, polygons.polygon_starts[:-1])
            for extreme in (np.minimum, np.maximum)
        )
        box = np.concatenate([lows.min(axis=0), highs.max(axis=0)])
        self.east = float(box[2])
        following = np.arange(1, len(points) + 1)
        following[polygons.ring_starts[1:] - 1] = polygons.ring_starts[:-1]
        edges = np.hstack([points, points[following]])
        owners, _ = _spread(np.diff(polygons.polygon_starts).astype(np.int64))
        band_scale, *bands = _bands(edges, owners, lows[:, 1], highs[:, 1])
        boxes = np.column_stack([lows, highs, band_scale]).ravel()
        self._exact: tuple[Any, ...] = (*_tiles(box, lows, highs), boxes, *bands, polygons.cells)
        # Until the pixels are painted, one pixel sends every point to the exact test.
        self._pixels = (Lattice(box, 0).frame, np.array([NEAR_BORDER], np.int32))
        lattice = Lattice(box, min(_MOST_SLOTS_A_SIDE, 32 * int(len(edges) ** 0.5)))
        self._pixels = (lattice.frame, self._paint(lattice, _clear_pixels(lattice, edges)))

    def locate(self, x: Doubles, y: Doubles, prefer_down: bool) -> Int64s:
        codes = np.empty(len(x), np.int64)
        scratch = np.empty(SCRATCH_SIZE)
        locate_points(x, y, int(prefer_down), codes, scratch, *self._pixels, *self._exact)
        return codes

    def _paint(self, lattice: Lattice, clear: Bools) -> Int32s:
        """The cell of each clear pixel. A run of them along a row shares one exact test."""
        opens = clear.copy()
        opens[:, 1:] &= ~clear[:, :-1]
        rows, columns = np.nonzero(opens)
        x, y = (np.array([columns, rows]) + 0.5) / lattice.scale[:, None] + lattice.origin[:, None]
        codes = np.append(NEAR_BORDER, self.locate(x, y, False)).astype(np.int32)
        return codes[np.cumsum(opens, dtype=np.int32) * clear.ravel()]


def _slot(value: Any, origin: Any, scale: Any) -> Int64s:
    """The kernel's own arithmetic, which never decreases, so rounding cannot lose a point."""
    return ((value - origin) * scale).astype(np.int64)


def _scale(slots: Any, extent: Any) -> Any:
    return slots / np.maximum(extent, 1e-6)


def _spread(counts: Int64s) -> tuple[Int64s, Int64s]:
    """Each item's index `counts[item]` times, and beside it the numbers 0 to count - 1."""
    items = np.repeat(np.arange(len(counts)), counts)
    return items, np.arange(len(items)) - offsets_of(counts)[items]


def _file_under(slots: Int64s, items: Int64s, slot_count: int) -> tuple[Int32s, Int64s]:
    """Where each slot's items start, and the items by slot, in their given order."""
    sizes = np.bincount(slots, minlength=slot_count)
    return offsets_of(sizes), items[np.argsort(slots, kind="stable")]


def _clear_pixels(lattice: Lattice, edges: Doubles) -> Bools:
    """The pixels that no edge's box touches: mark each box's corners, then sum both ways."""
    ends = lattice.slots(edges[:, :2]), lattice.slots(edges[:, 2:])
    (left, bottom), (right, top) = np.minimum(*ends).T, np.maximum(*ends).T + 1
    marks = np.zeros((lattice.side + 1, lattice.side + 1), np.int32)
    for rows, columns, sign in (
        (bottom, left, 1),
        (bottom, right, -1),
        (top, left, -1),
        (top, right, 1),
    ):
        np.add.at(marks.ravel(), rows * len(marks) + columns, np.int32(sign))
    return marks.cumsum(0, np.int32).cumsum(1, np.int32)[:-1, :-1] == 0


def _tiles(box: Doubles, lows: Doubles, highs: Doubles) -> tuple[Doubles, Int32s, Int32s]:
    """The lattice's frame, and the polygons whose boxes touch each tile."""
    divisions = min(_MOST_SLOTS_A_SIDE, 64 + 3 * int(len(lows) ** 0.5))
    while True:
        lattice = Lattice(box, divisions)
        firsts = lattice.slots(lows)
        widths, heights = (lattice.slots(highs) - firsts + 1).T
        if (widths * heights).sum() <= _MOST_TILE_ENTRIES + len(lows):
            break
        divisions //= 2  # large boxes overlap
    polygons, step = _spread(widths * heights)
    rows, columns = np.divmod(step, widths[polygons])
    tiles = (firsts[polygons, 1] + rows) * lattice.side + firsts[polygons, 0] + columns
    starts, members = _file_under(tiles, polygons, lattice.side**2)
    return lattice.frame, starts, members.astype(np.int32)


def _bands(
    edges: Doubles, owners: Int64s, south: Doubles, north: Doubles
) -> tuple[Doubles, Int32s, Int32s, Doubles]:
    """Each polygon's bands a degree and first band; each band's first edge; and the edges."""
    sloping = edges[:, 1] != edges[:, 3]  # a level edge crosses no ray
    edges, owners = edges[sloping], owners[sloping]
    edges = np.where(edges[:, 1:2] < edges[:, 3:], edges, edges[:, [2, 3, 0, 1]])  # low end first
    count = len(south)
    # A long edge is filed in every band it crosses, so a jagged polygon gets fewer bands.
    climb = np.bincount(owners, edges[:, 3] - edges[:, 1], count)
    crossings = np.maximum(_scale(climb, north - south), _EDGES_A_BAND)
    scale = _scale(np.bincount(owners, minlength=count) // crossings, north - south)
    first_band = offsets_of(_slot(north, south, scale) + 1)
    low, high = (_slot(edges[:, end], south[owners], scale[owners]) for end in (1, 3))
    filed, step = _spread(high - low + 1)
    bands = (first_band[owners] + low)[filed] + step
    starts, order = _file_under(bands, filed, int(first_band[-1]))
    return scale, first_band, starts, edges[order].ravel()
