"""Natural Earth as tiles of SVG paths, and its names. scripts/build_atlas.py makes the file."""

import functools
import json
import math
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from postcrunch.geo.names import key_of
from postcrunch.pages.map.view import Box, Floats, kilometres, project

FILE = Path(__file__).with_name("atlas.zip")
LAYERS = "land", "urban", "river", "lake", "road", "state", "border", "disputed"  # bottom first
COMPASS = "east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east"
CITY_ZOOM, CITY_KM = 4, 20  # a town that is named from so far out is a city, and at least so wide


class Level(NamedTuple):
    """The world at one degree of detail."""

    zoom: float  # from which it is shown
    tiles: int  # along each side of the world
    units: int  # along each side of a tile


LEVELS = Level(0, 1, 2048), Level(3, 4, 2048), Level(5.2, 16, 2048), Level(7.2, 64, 4096)


class Tile(NamedTuple):
    level: Level
    column: int  # past either end, the world repeats
    row: int

    @property
    def member(self) -> str:
        return f"{self.level.tiles}/{self.column % self.level.tiles}-{self.row}.json"

    @property
    def box(self) -> Box:
        sides = self.column, self.row, self.column + 1, self.row + 1
        return Box(*(x / self.level.tiles for x in sides))

    def paths(self) -> dict[str, str]:
        """By layer. The open sea has none."""
        return _paths(self.member)


class Place(NamedTuple):
    kind: str  # country, state, sea or town
    name: str
    country: str  # its ISO code
    state: str
    zoom: float  # from which it is worth a label
    lon: float
    lat: float


def level_at(zoom: float) -> Level:
    return max(x for x in LEVELS if x.zoom <= max(zoom, 0))


def tiles_in(box: Box, level: Level) -> Iterator[Tile]:
    left, top, right, bottom = (x * level.tiles for x in box)
    for row in range(max(math.floor(top), 0), min(math.ceil(bottom), level.tiles)):
        yield from (Tile(level, x, row) for x in range(math.floor(left), math.ceil(right)))


@functools.cache
def _archive() -> zipfile.ZipFile:
    return zipfile.ZipFile(FILE)


@functools.lru_cache(256)
def _paths(member: str) -> dict[str, str]:
    try:
        return json.loads(_archive().read(member))
    except KeyError:
        return {}


@functools.cache
def places() -> list[Place]:
    """The most important first."""
    found = [Place(*row) for row in json.loads(_archive().read("places.json"))]
    # A phone sees the world from further out than Natural Earth has any name for.
    first = min(x.zoom for x in found)
    return [x._replace(zoom=0) if x.zoom == first else x for x in found]


@functools.cache
def points() -> Floats:
    """Where each of `places` is."""
    return project([(x.lon, x.lat) for x in places()])


@functools.cache
def _named() -> dict[tuple[str, str], list[Place]]:
    found = defaultdict(list)
    for place in places():
        key = place.country if place.kind == "country" else key_of(place.name)
        found[place.kind, key].append(place)
    return dict(found)


def country(code: str) -> Place | None:
    return next(iter(_named().get(("country", code), ())), None)


def named(kind: str, name: str) -> list[Place]:
    return _named().get((kind, key_of(name)), [])


@functools.cache
def _towns() -> tuple[list[Place], Floats, Floats]:
    held = [at for at, x in enumerate(places()) if x.kind == "town"]
    towns = [places()[at] for at in held]
    # A reader knows a large city from further away.
    return towns, points()[held], 1.45 ** np.array([x.zoom for x in towns])


def whereabouts(box: Box) -> str:
    """In words: "Around Melbourne", or "20 km east of Melbourne". Empty far from any town."""
    towns, where, obscurity = _towns()
    x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    east, north = (x - where[:, 0] + 0.5) % 1 - 0.5, where[:, 1] - y
    inside = (abs(east) <= x - box.left) & (abs(north) <= y - box.top)
    if inside.any():
        town, width = towns[inside.argmax()], (box.right - box.left) * kilometres(y)
        is_part = town.zoom < CITY_ZOOM and width < CITY_KM
        return f"In central {town.name}" if is_part else f"Around {town.name}"
    best = int((np.hypot(east, north) * obscurity).argmin())
    far = math.hypot(east[best], north[best]) * kilometres(y + north[best] / 2)
    side = COMPASS[round(math.atan2(north[best], east[best]) / math.tau * 8) % 8]
    if far < 1:
        return f"In {towns[best].name}"
    return f"{float(f'{round(far):.2g}'):.0f} km {side} of {towns[best].name}" if far < 900 else ""
