"""A grid's cells as GeoJSON features."""

import json
from typing import Any, BinaryIO

from postcrunch.output.answer import Answer


def features(answer: Answer) -> dict[str, Any]:
    """A GIS styles and labels by flat properties, so the top tag and language get their own."""
    assert answer.shapes
    found, rows = [], answer.rows.read_all().to_pylist()
    shapes = answer.shapes([row["cell"] for row in rows])
    for row in rows:
        row["top_tag"] = row["tags"][0]["tag"] if row["tags"] else None
        row["top_language"] = row["languages"][0]["lang"] if row["languages"] else None
        found.append({"type": "Feature", "properties": row, "geometry": shapes[row["cell"]]})
    return {"type": "FeatureCollection", "features": found}


def write_geojson(answer: Answer, file: BinaryIO) -> None:
    file.write(json.dumps(features(answer), ensure_ascii=False).encode() + b"\n")
