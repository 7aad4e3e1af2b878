"""The exact point-in-polygon test, with the rule for borders.

A point is tested as if nudged in four directions at once: a hair left or right, then a far
smaller hair up or down. A nudged point is on no border, so neighbours never both claim it.
"""

import numpy as np
from numpy.typing import NDArray

from postcrunch.native import Int32s, Int64s, helper, inline, kernel
from postcrunch.native.primitives import get, lowest_bit

Doubles = NDArray[np.float64]

# A bit for each nudge, in order of preference: left-up, left-down, right-up, right-down.
UP, DOWN, LEFT = 0b0101, 0b1010, 0b0011
ON_BORDER = 0b10000  # the last resort, for a sharp corner that no nudge enters
NOWHERE = 64
NEAR_BORDER = -2  # in place of a cell code, for a pixel that an edge may cross

SCRATCH_SIZE = 12
ROUNDING = 4e-16  # bounds the relative error of a determinant in floats
SPLITTER = 2.0**27 + 1


@kernel
def locate_points(
    xs: Doubles,
    ys: Doubles,
    prefer_down: int,
    codes: Int64s,
    scratch: Doubles,
    pixel_frame: Doubles,  # west, south, east, north, slots a degree in x and y, slots a row
    pixels: Int32s,
    tile_frame: Doubles,
    tile_starts: Int32s,
    tile_polygons: Int32s,
    boxes: Doubles,  # of each polygon: west, south, east, north, bands a degree
    first_band: Int32s,
    band_starts: Int32s,
    edges: Doubles,
    cells: Int64s,
) -> int:
    # A pass of its own lets the processor overlap the cache misses.
    for point in range(len(xs)):
        x, y = xs[point], ys[point]
        in_frame = _in_box(pixel_frame, 0, x, y)
        codes[point] = get(pixels, _slot(pixel_frame, x, y)) if in_frame else -1
    for point in range(len(xs)):
        if codes[point] != NEAR_BORDER:
            continue
        x, y = xs[point], ys[point]
        tile = _slot(tile_frame, x, y)
        codes[point], best = -1, NOWHERE
        for entry in range(get(tile_starts, tile), get(tile_starts, tile + 1)):
            polygon = get(tile_polygons, entry)
            box = 5 * polygon
            if not _in_box(boxes, box, x, y):
                continue
            band = get(first_band, polygon) + int((y - boxes[box + 1]) * boxes[box + 4])
            first, end = get(band_starts, band), get(band_starts, band + 1)
            inside = _nudges_inside(edges, first, end, x, y, scratch)
            if prefer_down:
                inside = (inside & UP) << 1 | (inside & DOWN) >> 1 | inside & ON_BORDER
            if lowest_bit(inside) < best:
                codes[point], best = get(cells, polygon), lowest_bit(inside)
                if best == 0:
                    break
    return 0


@inline
def _slot(frame: Doubles, x: float, y: float) -> int:
    return int((y - frame[1]) * frame[5]) * int(frame[6]) + int((x - frame[0]) * frame[4])


@inline
def _in_box(boxes: Doubles, at: int, x: float, y: float) -> bool:
    return (x >= boxes[at]) & (y >= boxes[at + 1]) & (x <= boxes[at + 2]) & (y <= boxes[at + 3])


@inline
def _nudges_inside(
    edges: Doubles, first: int, end: int, x: float, y: float, scratch: Doubles
) -> int:
    """The nudges whose ray to the east crosses an odd number of edges."""
    inside = 0
    for at in range(4 * first, 4 * end, 4):
        low, high = edges[at + 1], edges[at + 3]
        if low <= y <= high:
            level = UP * (y < high) | DOWN * (y > low)
            side = _side(edges[at], low, edges[at + 2], high, x, y, scratch)
            if side > 0:
                inside ^= level
            elif side == 0:
                inside = inside ^ (level & LEFT) | ON_BORDER
    return inside


@inline
def _side(ax: float, ay: float, bx: float, by: float, x: float, y: float, terms: Doubles) -> float:
    """Positive if the point is left of the rising edge from a to b, and zero only if on it."""
    if ax == bx:
        return ax - x
    plus, minus = (ax - x) * (by - y), (ay - y) * (bx - x)
    if abs(plus - minus) > ROUNDING * (abs(plus) + abs(minus)):
        return plus - minus
    return _exact_side(ax, ay, bx, by, x, y, terms)


@helper
def _exact_side(
    ax: float, ay: float, bx: float, by: float, x: float, y: float, terms: Doubles
) -> float:
    """The determinant as a sum of twelve floats, with no rounding (Shewchuk's expansions)."""
    count = 0
    for first, second in ((ax, by), (-ax, y), (-x, by), (-ay, bx), (ay, x), (y, bx)):
        _add_term(terms, count, _product_error(first, second))
        _add_term(terms, count + 1, first * second)
        count += 2
    for at in range(count - 1, 0, -1):
        if terms[at] != 0:
            return terms[at]
    return terms[0]


@inline
def _add_term(terms: Doubles, count: int, value: float) -> None:
    """Keeps the terms ascending and free of shared bits, so the last that is not zero decides."""
    for at in range(count):
        total = value + terms[at]
        taken = total - value
        terms[at] = (value - (total - taken)) + (terms[at] - taken)
        value = total
    terms[count] = value


@inline
def _product_error(first: float, second: float) -> float:
    """What rounding drops from `first * second`."""
    a_high, b_high = _high_half(first), _high_half(second)
    a_low, b_low = first - a_high, second - b_high
    return a_high * b_high - first * second + a_high * b_low + a_low * b_high + a_low * b_low


@inline
def _high_half(value: float) -> float:
    scaled = SPLITTER * value
    return scaled - (scaled - value)
