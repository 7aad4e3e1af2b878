import json
import math
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from postcrunch.errors import InputError
from postcrunch.geo.grid import Grid, SquareGrid

BORDERS = st.sampled_from(["left-up", "left-down"])
HAIR = Fraction(1, 10**80)


def square(west, south, size=1):
    east, north = west + size, south + size
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def feature(name, *rings):
    return {"properties": {"id": name}, "geometry": {"type": "Polygon", "coordinates": rings}}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("grids") / "grid.json"

    def load(document, **options):
        document = {"features": document} if isinstance(document, list) else document
        path.write_text(document if isinstance(document, str) else json.dumps(document))
        return Grid.load(path, **options)

    return load


def names(grid, points, border="left-up"):
    codes = grid.locate(*np.array(points, float).T, border)
    return [grid.name(code) if code >= 0 else None for code in codes]


def sides(rings):
    exact = [[tuple(map(Fraction, point)) for point in ring] for ring in rings]
    return [(*a, *b) for ring in exact for a, b in zip(ring, ring[1:] + ring[:1], strict=True)]


def holds(edges, x, y):
    spanning = [(ax, ay, bx, by) for ax, ay, bx, by in edges if (ay > y) != (by > y)]
    return sum(x < ax + (y - ay) * (bx - ax) / (by - ay) for ax, ay, bx, by in spanning) % 2


def touches(edges, x, y):
    return any(
        ay != by
        and min(ay, by) <= y <= max(ay, by)
        and (x - ax) * (by - ay) == (y - ay) * (bx - ax)
        for ax, ay, bx, by in edges
    )


def oracle(shapes, point, border):
    """Really moves the point, in exact fractions."""
    x, y = map(Fraction, point)
    rise = HAIR**2 if border == "left-up" else -(HAIR**2)
    trials = [(holds, x + dx, y + dy) for dx in (-HAIR, HAIR) for dy in (rise, -rise)]
    for test, *moved in [*trials, (touches, x, y)]:
        for number, edges in enumerate(shapes):
            if test(edges, *moved):
                return str(number)
    return None


CORNERS = st.tuples(st.integers(0, 6), st.integers(0, 6))
POLYGONS = st.lists(st.lists(CORNERS, min_size=3, max_size=12), min_size=1, max_size=2)


@settings(max_examples=50)
@given(st.lists(POLYGONS, min_size=1, max_size=3), st.sampled_from([1, 0.15, 0.1]), BORDERS)
def test_polygons_agree_with_an_exact_oracle(load, polygons, step, border):
    def place(x, y):
        return (x * step + (144.7 if step == 0.15 else 0), y * step - 2)

    grid_rings = [[[place(*p) for p in ring] for ring in rings] for rings in polygons]
    ring = polygons[-1][0]
    points = [place(x, y) for x in (0, 2, 3, 7) for y in (1, 3, 6)] + grid_rings[0][0]
    for (ax, ay), (bx, by) in pairwise(ring[:5]):
        x, y = place((ax + bx) / 2, (ay + by) / 2)
        points += [(x, y), (x + math.ulp(x or 1), y), place((2 * ax + bx) / 3, (2 * ay + by) / 3)]
    grid = load([feature(number, *rings) for number, rings in enumerate(grid_rings)])
    shapes = [sides(rings) for rings in grid_rings]
    assert names(grid, points, border) == [oracle(shapes, point, border) for point in points]


def test_borders_and_outer_edges(load):
    corners = {"NW": (0, 1), "NE": (1, 1), "SW": (0, 0), "SE": (1, 0)}
    grid = load([feature(name, square(*corner)) for name, corner in corners.items()])
    points = [(1, 1), (1.5, 1), (0, 1), (1, 2), (1, 0), (2, 0), (2.1, 1), (math.nan, 1)]
    assert names(grid, points) == ["NW", "NE", "NW", "NW", "SW", "SE", None, None]
    assert names(grid, points, "left-down") == ["SW", "SE", "SW", "NW", "SW", "SE", None, None]
    assert names(grid, np.empty((0, 2))) == []


@pytest.mark.parametrize("border", ["left-up", "left-down"])
def test_a_file_of_squares_equals_the_square_grid_on_any_thread(load, border):
    squares = SquareGrid(0.15)
    centres = np.mgrid[0:40, 0:40].reshape(2, -1) * 0.15 + [[144.07], [-38.92]]
    codes = squares.locate(*centres)
    grid = load([feature(squares.name(c), *squares.geometry(c)["coordinates"]) for c in codes])
    points = (np.random.default_rng(1).uniform(0.1, 5.9, (1000, 2)) + np.array([144, -39])).round(2)
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lambda each: names(each, points, border), [grid, grid, squares]))
    assert found[0] == found[1] == found[2]


@given(st.sampled_from(["0.15", "0.1", "0.007", "7", "0.000001"]), st.floats(-0.9, 0.9), BORDERS)
def test_decimal_borders_are_exact(size, share, border):
    step = Decimal(size)
    line = int(Decimal(share) * 80 / step) * step
    grid = SquareGrid(float(size))
    on, above = float(line), math.nextafter(float(line), math.inf)
    codes = grid.locate(np.array([on, above]), np.array([on, above]), border)
    corners = [grid.geometry(code)["coordinates"][0][0] for code in codes]
    before = float(line - step)
    assert corners == [[before, on if border == "left-up" else before], [on, on]]


def test_squares_cover_the_world():
    points = [(-180, 90), (180, -90), (181, 0), (math.inf, math.nan), (144.96, -37.81)]
    expected = ["89.85N 180W", "90S 179.85E", None, None, "37.95S 144.9E"]
    assert names(SquareGrid(0.15), points) == expected
    for size in (0, -1, math.nan, 500):
        with pytest.raises(InputError, match="cell size"):
            SquareGrid(size)


def test_boxes_must_lie_wholly_in_one_cell(load):
    grid = load([feature("ring", square(0, 0, 4), square(1, 1)), feature("east", square(4, 0, 4))])
    boxes = [(4, 0, 8, 4), (2, 2, 3, 3), (2, 2, 3, 3), (0.5, 0.5, 3.9, 3.9), (3, 1, 6, 2)]
    boxes += [(4, 1, 4, 1), (4, 1, 4, 3), (3, 3, 2, 3), (math.nan, 0, 1, 1)]
    columns = np.array(boxes).T
    assert grid.locate_boxes(*columns).tolist() == [1, 0, 0, -1, -1, 0, 0, -1, -1]
    inside = SquareGrid(4).locate_boxes(*columns) >= 0
    assert np.flatnonzero(~inside).tolist() == [4, 7, 8]


def test_ids(load):
    ids = [7, 8.0, None, 7]
    point = {"properties": {"id": "p"}, "geometry": {"type": "Point", "coordinates": [0, 0]}}
    grid = load([feature(name, square(at, 0)) for at, name in enumerate(ids)] + [point])
    assert names(grid, [(at + 0.5, 0.5) for at in range(4)]) == ["7", "8", "feature 3", "7"]
    parts = [[square(0, 0)], [square(3, 0)]]
    assert grid.geometry(0) == {"type": "MultiPolygon", "coordinates": parts}
    single = {"id": "top", "properties": {"label": "L"}, "geometry": grid.geometry(0)}
    assert names(load(single), [(3.5, 0.5), (2, 0.5)]) == ["top", None]
    assert load(single, id_property="label").name(0) == "L"
    assert load(grid.geometry(1)).name(0) == "feature 1"
    with pytest.raises(InputError, match="its properties: label"):
        load(single, id_property="name")


def test_exchanged_axes_and_the_date_line(load):
    grid = load([feature("a", square(51, 0))])
    assert grid.swapped(np.array([0.5, 0.7, 9]), np.array([51.5, 51.5, 9])) == 2
    grid = load([feature("fiji", square(178, -19, 4))])
    assert names(grid, [(-179, -17), (179, -17), (-170, -17)]) == ["fiji", "fiji", None]
    boxes = np.array([(-179.5, -18, -179, -17), (179, -18, 179.5, -17), (-179.5, -18, -177, -17)])
    assert grid.locate_boxes(*boxes.T).tolist() == [0, 0, -1]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([feature("a", square(320_000, 5_800_000))], "projected"),
        (
            {"crs": {"properties": {"name": "EPSG::28355"}}, **feature("a", square(0, 0))},
            r"projected coordinate system \(EPSG:28355\)",
        ),
        ([feature("a", square(-38, 145))], "swapped"),
        ([], "no polygons"),
        ({"type": "Topology"}, "TopoJSON"),
        ("{", "not JSON"),
        ("[1]", "FeatureCollection"),
        ([feature("a", [[0, 0], [1, 1]])], "three corners"),
        ([feature("a", [[0, 0], [1, "1"], [2, 0]])], "numbers"),
        ([feature("a", [[0, 0], [1, math.nan], [2, 0]])], "numbers"),
        ([feature("a", *square(0, 0))], "list of rings"),
    ],
)
def test_unusable_grids(load, document, cause):
    with pytest.raises(InputError, match=cause):
        load(document)
