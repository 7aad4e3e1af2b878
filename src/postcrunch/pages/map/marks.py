"""What the map counts: the rows of `grid` and `places`, each with where it is."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from postcrunch.geo.areas import areas_named, overlap
from postcrunch.geo.australia import CAPITALS
from postcrunch.geo.names import key_of, parts_of
from postcrunch.output.reply import Reply
from postcrunch.pages.frame.cards import Count, Row
from postcrunch.pages.map import atlas
from postcrunch.pages.map.view import Box, Floats, kilometres, project

Link = Callable[[str], str | None]  # from a cell or a region to its posts
Geometry = Mapping[str, Any]
Spot = tuple[str, float, float]  # a short name, longitude and latitude
MOST_EMPTY_CELLS = 1000
SAME_TOWN_KM = 90  # the middle of a city's box may be this far from its centre
_CAPITAL_OF = {region: city for city, region in CAPITALS.items()}


@dataclass
class Mark:
    key: str
    name: str
    box: Box  # of no size, if it is a point
    counts: Mapping[int, int]  # by the number of the group; with no groups, at 0
    links: Mapping[int, Link]
    outline: Sequence[Floats] = ()  # a cell's rings
    label: str = ""

    def __post_init__(self) -> None:
        self.posts = sum(self.counts.values())

    def count(self, group: int = 0) -> Count:
        return Count(self.counts[group], self.links[group](self.key))


def _rings(geometry: Geometry) -> list[Sequence[Sequence[float]]]:
    parts = geometry["coordinates"]
    return parts if geometry["type"] == "Polygon" else [ring for part in parts for ring in part]


def _outlines(geometries: Sequence[Geometry]) -> Iterator[tuple[Box, list[Floats]]]:
    """Each cell's rings lie on the same side of the antimeridian as its first."""
    cells = [_rings(x) for x in geometries]
    rings = [ring for cell in cells for ring in cell]
    points = project([point[:2] for ring in rings for point in ring])
    starts = np.cumsum([0, *map(len, rings)])
    firsts = np.cumsum([0, *map(len, cells)])
    own, leading = starts[:-1], starts[firsts[:-1]]
    turns = np.rint(points[own, 0] - points[leading, 0].repeat(np.diff(firsts)))
    points[:, 0] -= turns.repeat(np.diff(starts))
    boxes = np.hstack([x.reduceat(points, leading) for x in (np.minimum, np.maximum)])
    drawn = [points[start:end] for start, end in itertools.pairwise(starts.tolist())]
    for box, (first, end) in zip(boxes.tolist(), itertools.pairwise(firsts.tolist()), strict=True):
        yield Box(*box), drawn[first:end]


def box_of(geometry: Geometry) -> Box:
    return next(_outlines([geometry]))[0]


def of_cells(reply: Reply, link: Link) -> list[Mark]:
    """A small grid's empty cells are drawn too."""
    posts = dict(zip(*(reply.table[x].to_pylist() for x in ("cell", "posts")), strict=True))
    if not posts:
        return []
    is_own = not reply.asked.get("cell_size")  # a square's name only repeats where it is
    empty = [x for x in reply.shapes if x not in posts and is_own and not reply.cut]
    names = [*posts, *(empty if len(empty) <= MOST_EMPTY_CELLS else ())]
    outlines = zip(names, _outlines([reply.shapes[x] for x in names]), strict=True)
    return [
        Mark(x, x, box, {0: posts[x]} if x in posts else {}, {0: link}, rings, x * is_own)
        for x, (box, rings) in outlines
    ]


def of_regions(reply: Reply, link: Link, are_countries: bool) -> list[Mark]:
    """Those whose position is known."""

    def spot(row: Row) -> Spot | None:
        own = None if row.get("lon") is None else (row["lon"], row["lat"])
        if not are_countries:
            return _city(row["region"], row["name"], own)
        if country := atlas.country(row["region"]):
            return country.name, country.lon, country.lat
        return own and (row["name"], *own)

    found = [(row, x) for row in reply.rows if (x := spot(row))]
    points = project([x[1:] for _, x in found]).tolist()
    return [
        Mark(row["region"], row["name"], Box(*at, *at), {0: row["posts"]}, {0: link}, label=x[0])
        for (row, x), at in zip(found, points, strict=True)
    ]


@functools.lru_cache(20_000)
def _city(region: str, full_name: str, own: tuple[float, float] | None) -> Spot | None:
    """The atlas's town of that name if the posts bear it out, or else the posts' own position."""
    name, *qualifiers = parts_of(_CAPITAL_OF.get(region) or full_name) or [full_name]
    towns = atlas.named("town", name)
    if own:
        towns = [x for x in towns if _kilometres_between(own, (x.lon, x.lat)) < SAME_TOWN_KM]
    else:
        towns = [x for x in towns if _is_meant(x, region, qualifiers)]
    if len(towns) == 1:
        return towns[0].name, towns[0].lon, towns[0].lat
    return own and (full_name if region in _CAPITAL_OF else name, *own)


def _is_meant(town: atlas.Place, region: str, qualifiers: list[str]) -> bool:
    """By its name alone, which a state or a country must bear out."""
    if region in _CAPITAL_OF:
        return town.country == "AU"
    if not region.startswith(f"{town.country.lower()}/"):
        return False
    states = [x for x in areas_named(key_of(town.state)) if x.startswith(town.country)]
    named = (areas_named(key_of(x)) for x in qualifiers)
    return not states or all(overlap(states, x) for x in named if x)


def _kilometres_between(first: tuple[float, float], second: tuple[float, float]) -> float:
    (x, y), (other_x, other_y) = project([first, second])
    return math.hypot((x - other_x + 0.5) % 1 - 0.5, y - other_y) * kilometres(y)


def merged(groups: Sequence[Sequence[Mark]]) -> list[Mark]:
    """One mark for each place, with every group's count."""
    found: dict[str, Mark] = {}
    for number, marks in enumerate(groups):
        for mark in marks:
            known = found.get(mark.key) or replace(mark, counts={}, links={})
            counts = {**known.counts, number: mark.posts} if mark.posts else known.counts
            links = {**known.links, number: mark.links[0]}
            found[mark.key] = replace(known, counts=counts, links=links)
    return list(found.values())
