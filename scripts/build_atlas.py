"""Rebuild the map's atlas from Natural Earth's 1:10m shapefiles, which are in the public domain.

    pip install -e '.[atlas]'
    python scripts/build_atlas.py FOLDER

FOLDER holds ne_10m_NAME.shp and .dbf for each of these names:

    land  lakes  rivers_lake_centerlines  geography_marine_polys  urban_areas  roads
    admin_0_countries  admin_0_boundary_lines_land  admin_1_states_provinces_lakes
    admin_1_states_provinces_lines  populated_places_simple

docs/map.md says which copies the shipped file was made from.
"""

import functools
import json
import sys
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapefile
import shapely

from postcrunch.pages.map.atlas import FILE, LAYERS, LEVELS, Level, Place, tiles_in
from postcrunch.pages.map.view import Box, project

Record = dict[str, Any]
OVERLAP = 8  # units by which a tile's areas pass its edge, so that no seam shows
SETTLED = "International boundary (verify)"
TOWN_ZOOMS = 2.6, 3, 3.8, 4.4, 5, 5.5, 5.8, 6.3, 6.8, 7, 7.2  # by Natural Earth's rank
# Names that have changed since the files were made, or that readers know by another spelling.
RENAMED = {
    "Kiev": "Kyiv",
    "Dnipropetrovsk": "Dnipro",
    "Rangoon": "Yangon",
    "Bangalore": "Bengaluru",
    "Sao Paulo": "São Paulo",
    "Bogota": "Bogotá",
    "Shenyeng": "Shenyang",
    "United States of America": "United States",
}


class Source(NamedTuple):
    file: str
    is_shown: Callable[[Record, float], bool]  # up to about this zoom
    tolerance: float = 0.8  # in units of a tile
    least_area: float = 6


def _is_ranked(record: Record, zoom: float) -> bool:
    return (record["min_zoom"] or 0) <= zoom


def _is_main_road(record: Record) -> bool:
    return record["featurecla"] == "Road" and record["scalerank"] <= 8


SOURCES = {
    "land": Source("land", lambda *_: True, least_area=3),
    "urban": Source("urban_areas", lambda x, zoom: zoom > 6 and _is_ranked(x, zoom - 1), 4, 300),
    "river": Source("rivers_lake_centerlines", lambda x, zoom: _is_ranked(x, zoom - 2), 3),
    "lake": Source("lakes", _is_ranked, 1.8),
    "road": Source("roads", lambda x, zoom: zoom > 8 and _is_main_road(x), 5),
    "state": Source(
        "admin_1_states_provinces_lines", lambda x, zoom: zoom > 3 and _is_ranked(x, zoom), 2.5
    ),
    "border": Source("admin_0_boundary_lines_land", lambda x, _: x["featurecla"] == SETTLED),
    "disputed": Source("admin_0_boundary_lines_land", lambda x, _: x["featurecla"] != SETTLED),
}


@functools.cache
def read(name: str) -> list[tuple[Record, Any]]:
    path = Path(sys.argv[1], f"ne_10m_{name}.shp")
    is_old = name == "populated_places_simple" and not path.with_suffix(".cpg").exists()
    encoding = "cp1252" if is_old else "utf-8"
    with shapefile.Reader(path, encoding=encoding, encodingErrors="replace") as file:
        return [
            ({k.lower(): v for k, v in x.record.as_dict().items()}, shapely.geometry.shape(x.shape))
            for x in file
            if x.shape.points
        ]


def _parts(geometry: Any, dimensions: int) -> Any:
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return parts[(shapely.get_dimensions(parts) == dimensions) & ~shapely.is_empty(parts)]


def generalised(source: Source, level: Level) -> Any:
    """Its shapes in the level's units, without what is too small to see."""
    zoom = np.log2(level.tiles) + 2.6 + (level == LEVELS[-1])
    shapes = [shape for record, shape in read(source.file) if source.is_shown(record, zoom)]
    shapes = shapely.transform(shapes, lambda x: project(x) * level.tiles * level.units)
    if len(lines := _parts(shapes, 1)):
        joined = shapely.line_merge(shapely.multilinestrings(lines))
        return shapely.simplify(
            shapely.get_parts(joined), source.tolerance, preserve_topology=False
        )
    areas = _parts(shapes, 2)
    areas = areas[shapely.area(areas) >= source.least_area]
    return _parts(shapely.make_valid(shapely.simplify(areas, source.tolerance)), 2)


def path_of(line: Any, corner: Any) -> str:
    points = np.rint(shapely.get_coordinates(line) - corner).astype(int)
    steps = np.diff(points, axis=0)
    steps = steps[steps.any(axis=1)]
    if len(steps) < (3 if line.is_closed else 1):
        return ""
    moves = " ".join(map(str, steps.ravel().tolist())).replace(" -", "-")
    return f"M{points[0, 0]} {points[0, 1]}l{moves}"


def tiles(level: Level) -> Iterator[tuple[str, dict[str, str]]]:
    trees = {x: shapely.STRtree(generalised(SOURCES[x], level)) for x in LAYERS}
    for tile in tiles_in(Box(0, 0, 1, 1), level):
        box, paths = np.array(tile.box) * level.tiles * level.units, {}
        for layer, tree in trees.items():
            shapes = tree.geometries[np.sort(tree.query(shapely.box(*box)))]
            areas = shapely.clip_by_rect(_parts(shapes, 2), *box[:2] - OVERLAP, *box[2:] + OVERLAP)
            rings = shapely.get_rings(shapely.orient_polygons(_parts(areas, 2)))
            lines = _parts(shapely.clip_by_rect(_parts(shapes, 1), *box), 1)
            if path := "".join(path_of(x, box[:2]) for x in (*rings, *lines)):
                paths[layer] = path
        if paths:
            yield tile.member, paths


def places() -> Iterator[Place]:
    codes = {x["adm0_a3"]: x["iso_a2_eh"] for x, _ in read("admin_0_countries")}
    for x, _ in sorted(read("admin_0_countries"), key=lambda x: -x[0]["pop_est"]):
        name = x["name_long"] if "." in x["name"] and len(x["name_long"]) < 23 else x["name"]
        zoom = x["min_label"] - 0.4
        yield Place("country", name, x["iso_a2_eh"], "", zoom, x["label_x"], x["label_y"])
    for x, shape in read("admin_1_states_provinces_lakes"):
        if x["name"] and x["min_label"] <= 5 and shape.area > 1:
            zoom = max(x["min_label"], 3.9)
            yield Place("state", x["name"], x["iso_a2"], "", zoom, x["longitude"], x["latitude"])
    for x, shape in read("geography_marine_polys"):
        if x["name"] and x["featurecla"] not in ("river", "reef"):
            widest = max(shapely.get_parts(shapely.make_valid(shape)), key=shapely.area)
            middle = shapely.maximum_inscribed_circle(widest).coords[0]
            name = " ".join(x["name"].split())
            zoom = x["min_label"] + 0.9
            yield Place("sea", name.title() if name.isupper() else name, "", "", zoom, *middle)
    for x, point in sorted(read("populated_places_simple"), key=lambda x: -x[0]["pop_max"]):
        code, zoom = codes.get(x["adm0_a3"], x["iso_a2"]), TOWN_ZOOMS[x["scalerank"]]
        yield Place("town", x["name"], code, x["adm1name"] or "", zoom, point.x, point.y)


def listed() -> list[Place]:
    found = [
        x._replace(
            name=RENAMED.get(x.name, x.name),
            zoom=round(x.zoom, 1),
            lon=round(x.lon, 3),
            lat=round(x.lat, 3),
        )
        for x in places()
    ]
    return sorted(found, key=lambda x: x.zoom)


def main() -> None:
    members = [("places.json", listed()), *(x for level in LEVELS for x in tiles(level))]
    with zipfile.ZipFile(FILE, "w") as archive:
        for name, value in members:
            text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED, 9)  # with no date
    print(f"{FILE.name}: {len(members):,} members, {FILE.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
