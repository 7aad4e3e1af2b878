"""Reads the polygons of a GeoJSON file, and says what is wrong with one that is no grid."""

import json
import re
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from postcrunch.errors import InputError
from postcrunch.geo.polygon_index import Polygons
from postcrunch.native.arrays import offsets_of

Rings = list[list[list[float]]]  # one polygon: its outline, then its holes

# Web Mercator, the Australian MGA2020 zones, and the EPSG block that holds UTM and national grids.
_PROJECTED = re.compile(r"EPSG\D+(3857|900913|78(4[6-9]|5\d)|[23]\d{4})$", re.IGNORECASE)
_MOST_LATITUDE = 90.001  # tools round the poles outwards


@dataclass(frozen=True)
class Cells:
    names: list[str]
    parts: list[list[Rings]]  # the polygons of each cell, as the file has them
    polygons: Polygons


def read_cells(path: Path, id_property: str) -> Cells:
    """Features that share an id make one cell. Features that are no polygons are left out."""
    document = _read_json(path)
    try:
        features = _features(document)
        shapes = [_polygons_of(feature.get("geometry")) for feature in features]
        if not any(shapes):
            raise InputError(f"{path} holds no polygons: a grid is GeoJSON Polygon features")
        by_name: dict[str, list[Rings]] = {}
        for name, shape in zip(_names(features, id_property, path), shapes, strict=True):
            if shape:
                by_name.setdefault(name, []).extend(shape)
        parts = list(by_name.values())
        polygons = _flatten(parts)
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not valid GeoJSON: {error}") from error
    _check_degrees(polygons, document, path)
    return Cells(list(by_name), parts, polygons)


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read the grid {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON ({error}): a grid must be GeoJSON") from error


def _features(document: Any) -> list[dict[str, Any]]:
    if not isinstance(document, dict):
        raise TypeError("it must be a FeatureCollection, a Feature or a polygon")
    if document.get("type") == "Topology":
        raise TypeError("it is TopoJSON, which must be converted first")
    features = document.get("features", [document])
    if not isinstance(features, list) or not all(isinstance(each, dict) for each in features):
        raise TypeError('"features" must be a list of objects')
    return [each if "geometry" in each else {"geometry": each} for each in features]


def _polygons_of(geometry: Any) -> list[Rings]:
    kind = geometry.get("type") if isinstance(geometry, dict) else None
    if kind == "GeometryCollection":
        return [
            rings for member in geometry.get("geometries", ()) for rings in _polygons_of(member)
        ]
    if kind not in ("Polygon", "MultiPolygon"):
        return []
    if not isinstance(coordinates := geometry.get("coordinates"), list):
        raise TypeError(f"a {kind} has no list of coordinates")
    return [rings for rings in ([coordinates] if kind == "Polygon" else coordinates) if rings]


def _names(features: list[dict[str, Any]], id_property: str, path: Path) -> list[str]:
    properties = [feature.get("properties") or {} for feature in features]
    ids = [each.get(id_property) for each in properties]
    if all(each is None for each in ids):
        if id_property != "id":
            known = ", ".join(dict.fromkeys(chain.from_iterable(properties))) or "none"
            raise InputError(f'{path} has no property "{id_property}"; its properties: {known}')
        ids = [feature.get("id") for feature in features]
    return [
        f"feature {number}" if each is None or each == "" else _as_text(each)
        for number, each in enumerate(ids, 1)
    ]


def _as_text(value: Any) -> str:
    """QGIS writes whole numbers as 23.0."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _flatten(parts: list[list[Rings]]) -> Polygons:
    polygons = list(chain.from_iterable(parts))
    rings = list(chain.from_iterable(polygons))
    try:
        points = list(chain.from_iterable(rings))
        x, y = (np.array([point[axis] for point in points]) for axis in (0, 1))
        sound = all(v.ndim == 1 and v.dtype.kind in "if" and np.isfinite(v).all() for v in (x, y))
    except (LookupError, TypeError, ValueError):
        sound = False
    if not sound:
        raise ValueError("a polygon must be a list of rings of [longitude, latitude] numbers")
    if min(map(len, rings)) < 3:
        raise ValueError("a ring has fewer than three corners")
    ring_starts = offsets_of(np.array([len(ring) for ring in rings]))
    first_rings = offsets_of(np.array([len(polygon) for polygon in polygons]))
    cells = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return Polygons(x.astype(float), y.astype(float), ring_starts, ring_starts[first_rings], cells)


def _check_degrees(polygons: Polygons, document: dict[str, Any], path: Path) -> None:
    x, y = float(np.abs(polygons.x).max()), float(np.abs(polygons.y).max())
    found = re.search(r"EPSG\W+\d+", str(document.get("crs")), re.IGNORECASE)
    if max(x, y) > 360 or (found and _PROJECTED.match(found[0])):
        crs = re.sub(r"\W+", ":", found[0]) if found else f"coordinates reach {max(x, y):.0f}"
        raise InputError(
            f"{path} is in a projected coordinate system ({crs}), not longitude and latitude; "
            "convert it with: ogr2ogr -t_srs EPSG:4326 out.geojson in.geojson"
        )
    if y > _MOST_LATITUDE:
        cause = "has latitude and longitude swapped" if x <= 90 else "is not in degrees"
        raise InputError(f"{path} {cause}: a latitude reaches {y:g}; GeoJSON puts longitude first")
