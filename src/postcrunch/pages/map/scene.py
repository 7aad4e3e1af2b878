"""A map laid out for one view, in pixels from its middle. The template only spells it out.

A served scene reaches a little past its frame, and the script asks for another when that is not
enough. A report's must hold all that it will ever show.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from postcrunch.pages.frame.names import shortened
from postcrunch.pages.map import atlas, ground, labels, symbols
from postcrunch.pages.map.labels import Wish
from postcrunch.pages.map.marks import Mark
from postcrunch.pages.map.view import CLOSEST_ZOOM, USUAL_SIZE, Box, Floats, Size, View, kilometres

MOST_MARKS, MOST_NAMED_MARKS, MOST_PLACES = 2000, 300, 800
TINY = 4  # pixels: a narrower cell is shown by a dot
# Those of map.css, with a little more for bold type and capitals.
FONTS = {"town": 11.5, "city": 13.5, "country": 14, "state": 11.5, "sea": 12, "named": 13.8}


class Text(NamedTuple):
    kind: str
    x: float
    y: float
    words: str
    figure: str = ""
    gap: float = 0  # from its point
    side: str = ""
    since: float = 0


class Drawn(NamedTuple):
    mark: Mark
    x: float
    y: float
    path: str
    shade: int
    slices: list[symbols.Slice]
    dot_until: float | None


class Scene:
    def __init__(
        self, marks: Sequence[Mark], view: View, size: Size, is_grouped: bool, is_alone: bool
    ) -> None:
        """The busiest marks come first."""
        room = min(math.prod(size) / math.prod(USUAL_SIZE), 1)
        self.view, self.size, self.scale = view, size, symbols.Scale(marks[0].posts, room)
        self._is_grouped, self.has_circles = is_grouped, is_grouped or not marks[0].outline
        self._is_alone = is_alone
        if is_alone:  # with room for a phone, which sees the same data from further out
            self.furthest, self.closest = -2.2, max(min(11 - view.zoom, 9), 2)
            self.area = view.box(Size(*[size.width * 1.7] * 2))
        else:
            self.furthest, self.closest = -0.3, 0.3
            self.area = view.box(Size(size.width + 500, size.height + 400))
        self.closest = min(self.closest, CLOSEST_ZOOM - view.zoom)
        self._digits = max(math.ceil(self.closest * math.log10(2)), 1)
        boxes = np.array([x.box for x in marks])
        spots, halves = view.pixels((boxes[:, :2] + boxes[:, 2:]) / 2), self._halves(boxes)
        near = (abs(spots) - halves <= self._halves(np.array([self.area]))).all(axis=1)
        chosen = np.arange(len(marks)) if is_alone else np.flatnonzero(near)
        most = int(MOST_MARKS * max(room, 0.2)) if self.has_circles else MOST_MARKS
        self.left_out = sum(bool(marks[at].posts) for at in chosen[most:])
        self.marks = [self._drawn(marks[at], spots[at], halves[at]) for at in chosen[:most]]
        self.sheets = [ground.sheet_of(Box(*self.settings["reach"]), view.zoom - 0.5 * is_alone)]
        numbers = ground.places_in(self.area, view.zoom + 0.3)[: MOST_PLACES * 3 // 4]
        if is_alone:
            middles = spots[:most] / view.scale + (view.x, view.y)
            self.sheets += ground.finer_sheets(self.sheets[0].level, middles.tolist())
            for level, tiles in self.sheets[1:]:
                numbers += (x for y in tiles for x in ground.places_in(y.box, level.zoom + 0.6))
        self.texts = self._texts(list(dict.fromkeys(numbers))[:MOST_PLACES])

    def _halves(self, boxes: Floats) -> Floats:
        return (boxes[:, 2:] - boxes[:, :2]) / 2 * self.view.scale

    def _drawn(self, mark: Mark, spot: Floats, half: Floats) -> Drawn:
        corner, path = np.array(mark.box[:2]), ""
        for ring in mark.outline:
            points = ((ring - corner) * self.view.scale + spot - half).round(self._digits)
            kept = points[np.append(True, np.diff(points, axis=0).any(axis=1))]
            path += "M" + " ".join(map(str, kept.ravel().tolist())) + "Z"
        until = None
        if mark.posts and not self.has_circles and 2 * half[0] * 2**self.furthest < TINY:
            until = round(math.log2(TINY / max(2 * half[0], 1e-9)), 2)
        counts = mark.counts if self.has_circles else {}
        pie = list(symbols.slices(counts, self.scale.radius(mark.posts)))
        shade = 0 if self.has_circles else self.scale.shade(mark.posts)
        x, y = spot.round(self._digits).tolist()
        return Drawn(mark, x, y, path, shade, pie, until)

    def _wishes_of(self, drawn: Drawn) -> Iterator[tuple[Wish, Text | None]]:
        mark, x, y = drawn[:3]
        words = shortened(mark.label, 30)
        figure = f"{mark.posts:,}" if mark.posts and not self._is_grouped else ""
        if drawn.slices:
            radius = self.scale.radius(mark.posts)
            sides = labels.beside(
                labels.width_of(f"{words} {figure}", FONTS["named"]), 14, radius + 3
            )
            if self._is_alone and x > 0:  # a phone's frame is narrower, and would cut it
                sides = {"left": sides["left"]} | sides
            if words:
                yield Wish(x, y, sides), Text("named", x, y, words, figure, radius + 3)
            yield Wish(x, y, labels.centred(1.8 * radius, 1.8 * radius), is_fixed=True), None
        elif words or figure:
            width = max(labels.width_of(words, 11), labels.width_of(figure, 14))
            height = 14 * (bool(words) + bool(figure))
            across, down = np.maximum(2 * self._halves(np.array([mark.box]))[0], 1e-9)
            since = math.log2(max(max(width + 10, 40) / across, (height + 10) / down))
            text = Text("figure", x, y, words, figure)
            yield Wish(x, y, labels.centred(width, height), since), text
            # From so far out a country's name would hide the busiest cells.
            if drawn.shade == symbols.SHADES and self.view.zoom + self.closest < 3:
                yield Wish(x, y, labels.centred(6, 6), is_fixed=True), None

    def _wish_of(self, place: atlas.Place, x: float, y: float) -> tuple[Wish, Text]:
        kind = "city" if place.kind == "town" and place.zoom < atlas.CITY_ZOOM else place.kind
        words = place.name.upper() if kind in ("country", "state") else place.name
        width = labels.width_of(words, FONTS[kind])
        sides = labels.beside(width, 13, 6) if place.kind == "town" else labels.centred(width, 14)
        return Wish(x, y, sides, place.zoom - self.view.zoom), Text(kind, x, y, words, gap=6)

    def _texts(self, numbers: list[int]) -> list[Text]:
        pairs = [x for drawn in self.marks[:MOST_NAMED_MARKS] for x in self._wishes_of(drawn)]
        numbers.sort()
        spots = self.view.pixels(atlas.points()[numbers]).round(self._digits).tolist()
        pairs += (self._wish_of(atlas.places()[x], *y) for x, y in zip(numbers, spots, strict=True))
        found = labels.arranged([wish for wish, _ in pairs], self.size, self.furthest, self.closest)
        return [
            text._replace(side=side, since=math.ceil(since * 100) / 100)
            for (_, text), (side, since) in zip(pairs, found, strict=True)
            if text and since <= self.closest
        ]

    def pixels(self, box: Box) -> list[float]:
        """Its left, top, width and height."""
        left, top, right, bottom = (np.array(box) - self.view[1:] * 2) * self.view.scale
        return [round(float(x), self._digits + 1) for x in (left, top, right - left, bottom - top)]

    def paths(self, tiles: Sequence[atlas.Tile]) -> Iterator[tuple[str, str, str]]:
        """Layer by layer, since a tile's land reaches a little over its neighbour's."""
        for layer, tile in itertools.product(atlas.LAYERS, tiles):
            if path := tile.paths().get(layer):
                left, top, *_ = self.pixels(tile.box)
                scale = self.view.scale / tile.level.tiles / tile.level.units
                yield layer, f"translate({left} {top}) scale({scale:.8g})", path

    @property
    def margins(self) -> list[Box]:
        """They hide the land that would repeat with no marks on it."""
        x, is_whole = self.view.x, self.area.right - self.area.left > 1
        return [Box(x - 2, 0, x - 0.5, 1), Box(x + 0.5, 0, x + 2, 1)] * is_whole

    @property
    def settings(self) -> dict[str, Sequence[float]]:
        """For the script. Each mark is drawn once, so the scene reaches round the world once."""
        (left, top, right, bottom), x = self.area, self.view.x
        reach = max(left, x - 0.5), max(top, 0), min(right, x + 0.5), min(bottom, 1)
        return {"view": self.view, "reach": reach}

    @property
    def ruler(self) -> tuple[float, str]:
        """A round distance in the middle of the map: its pixels, and its name."""
        each = kilometres(self.view.y) / self.view.scale
        far = symbols.round_down(100 * each)
        return round(far / each, 1), f"{far:,.0f} km" if far >= 1 else f"{far * 1000:.0f} m"
