"""A grid's cells as SVG paths. No tiles lie under them, so lines of degrees give the bearings."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from postcrunch.output.reply import Reply
from postcrunch.pages.cards import Card, Row

WIDTH, HEIGHT, MARGIN = 640, 640, 48
SHADES = 5
MOST_EMPTY_CELLS = 3000
Ring = Sequence[Sequence[float]]


class Shape(NamedTuple):
    name: str
    path: str
    posts: int
    shade: int  # 0 for no posts
    tags: list[str]
    href: str | None
    middle: tuple[float, float] | None  # if there is room for a label


@dataclass
class Map(Card):
    shapes: Sequence[Shape] = ()
    meridians: Sequence[tuple[float, str]] = ()
    parallels: Sequence[tuple[float, str]] = ()
    most: int = 0
    size = WIDTH, HEIGHT
    assets = ("map.css",)


def _rings(geometry: dict[str, Any]) -> list[Ring]:
    parts = geometry["coordinates"]
    return parts if geometry["type"] == "Polygon" else [ring for part in parts for ring in part]


def _lines(low: float, high: float, limit: int, letters: str) -> Iterator[tuple[float, str]]:
    steps = (size * 10.0**power for power in range(-7, 3) for size in (1, 2, 5))
    step = next(x for x in steps if (high - low) / x <= 7)
    for multiple in range(math.ceil(low / step), math.floor(high / step) + 1):
        if abs(at := round(multiple * step, 7)) <= limit:
            yield at, f"{abs(at):g}°{letters[at > 0] if at else ''}"


def draw(card: Map, reply: Reply, link: Callable[[str], str | None]) -> Map:
    counts: dict[str, Row] = {row["cell"]: row for row in reply.rows}
    with_empty = len(reply.shapes) <= MOST_EMPTY_CELLS
    cells = {name: _rings(x) for name, x in reply.shapes.items() if with_empty or name in counts}
    if not counts:
        return card
    points = [point for rings in cells.values() for ring in rings for point in ring]
    (west, east), (south, north) = (
        (min(x[axis] for x in points), max(x[axis] for x in points)) for axis in (0, 1)
    )
    lon, lat = (west + east) / 2, (south + north) / 2
    squeeze = max(math.cos(math.radians(lat)), 0.2)
    down = min(
        (WIDTH - 2 * MARGIN) / max((east - west) * squeeze, 1e-6),
        (HEIGHT - 2 * MARGIN) / max(north - south, 1e-6),
    )
    across, card.most = down * squeeze, max(row["posts"] for row in reply.rows)

    def place(point: Sequence[float]) -> tuple[float, float]:
        x, y = WIDTH / 2 + (point[0] - lon) * across, HEIGHT / 2 - (point[1] - lat) * down
        return round(x, 1), round(y, 1)

    def shape(name: str, rings: list[Ring]) -> Shape:
        drawn = [list(dict.fromkeys(map(place, ring))) for ring in rings]
        xs, ys = zip(*drawn[0], strict=True)
        roomy = max(xs) - min(xs) > 70 and max(ys) - min(ys) > 64
        row = counts.get(name, {"posts": 0, "tags": []})
        return Shape(
            name,
            "".join("M" + " ".join(f"{x},{y}" for x, y in ring) + "Z" for ring in drawn),
            row["posts"],
            math.ceil(SHADES * math.sqrt(row["posts"] / card.most)),
            [f"#{x['tag']}" for x in row["tags"]],
            link(name) if row["posts"] else None,
            ((min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2) if roomy else None,
        )

    card.shapes = [shape(name, rings) for name, rings in cells.items()]
    wide, high = (WIDTH / 2 - MARGIN) / across, (HEIGHT / 2 - MARGIN / 2) / down
    meridians = _lines(lon - wide, lon + wide, 360, "WE")
    card.meridians = [(place((at, lat))[0], label) for at, label in meridians]
    parallels = _lines(lat - high, lat + high, 90, "SN")
    card.parallels = [(place((lon, at))[1], label) for at, label in parallels]
    return card
