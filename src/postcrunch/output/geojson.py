"""A grid's cells as GeoJSON features, which keep to RFC 7946 even if the grid's file did not."""

import itertools
import json
import math
from typing import Any, BinaryIO

from postcrunch.output.answer import Answer

Ring = list[list[float]]


def features(answer: Answer) -> dict[str, Any]:
    """A GIS styles and labels by flat properties, so the top tag and language get their own."""
    assert answer.shapes
    found, rows = [], answer.rows.read_all().to_pylist()
    shapes = answer.shapes([row["cell"] for row in rows])
    for row in rows:
        row["top_tag"] = row["tags"][0]["tag"] if row["tags"] else None
        row["top_language"] = row["languages"][0]["lang"] if row["languages"] else None
        geometry = conforming(shapes[row["cell"]])
        found.append({"type": "Feature", "properties": row, "geometry": geometry})
    return {"type": "FeatureCollection", "features": found}


def conforming(geometry: dict[str, Any]) -> dict[str, Any]:
    given = geometry["coordinates"]
    parts = [
        [_wound(ring, is_hole=at > 0) for at, ring in enumerate(piece)]
        for rings in ([given] if geometry["type"] == "Polygon" else given)
        for piece in _cut_at_antimeridian(rings)
    ]
    if len(parts) == 1:
        return {"type": "Polygon", "coordinates": parts[0]}
    return {"type": "MultiPolygon", "coordinates": parts}


def _wound(ring: Ring, is_hole: bool) -> Ring:
    """Closed, and anticlockwise unless a hole: a globe takes the other way for all but the cell."""
    ring = [position[:3] for position in ring]
    if ring[0] != ring[-1] or len(ring) < 4:
        ring.append(ring[0])
    x, y = ring[0][:2]  # from here, a tiny cell far from the origin keeps its digits
    area = math.fsum(
        (a[0] - x) * (b[1] - y) - (b[0] - x) * (a[1] - y) for a, b in itertools.pairwise(ring)
    )
    return ring[::-1] if (area > 0 if is_hole else area < 0) else ring


def _cut_at_antimeridian(rings: list[Ring]) -> list[list[Ring]]:
    """A grid may run on past 180 degrees, and GeoJSON may not."""
    if all(abs(position[0]) <= 180 for position in rings[0]):
        return [rings]
    import shapely

    outline, *holes = ([position[:2] for position in ring] for ring in rings)
    whole = shapely.make_valid(shapely.Polygon(outline, holes))
    return [
        [(shapely.get_coordinates(x) - [turn, 0]).tolist() for x in shapely.get_rings(piece)]
        for turn in (-360, 0, 360)
        for piece in shapely.get_parts(whole & shapely.box(turn - 180, -90, turn + 180, 90))
        if piece.area
    ]


def write_geojson(answer: Answer, file: BinaryIO) -> None:
    file.write(json.dumps(features(answer), ensure_ascii=False).encode() + b"\n")
