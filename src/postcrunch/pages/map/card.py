"""The map as a card: where it opens, what it says of itself, and its buttons."""

import dataclasses
import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from postcrunch.errors import InputError
from postcrunch.output.readable import amount
from postcrunch.pages.frame.cards import Card, Name, merged_notes
from postcrunch.pages.frame.visit import Links, Visit
from postcrunch.pages.map import atlas
from postcrunch.pages.map.marks import Mark, merged
from postcrunch.pages.map.scene import Scene
from postcrunch.pages.map.view import (
    CLOSEST_ZOOM,
    EQUATOR_KM,
    PADDING,
    SQUATNESS,
    USUAL_SIZE,
    Box,
    Size,
    View,
    around,
)

STRAYS = 0.02  # of the posts, which may lie outside the opening view
LEAST_SPANS = {"cell": 0, "city": 1 / 160, "country": 1 / 8}  # of the world, in the opening view
PLURALS = {"cell": "cells", "city": "places", "country": "countries"}
MOVES = {  # zooms, and frames to the right and down
    "in": (1, 0, 0),
    "out": (-1, 0, 0),
    "west": (0, -0.3, 0),
    "north": (0, 0, -0.3),
    "south": (0, 0, 0.3),
    "east": (0, 0.3, 0),
}


def size_of(text: str | None) -> Size:
    if text and not re.fullmatch("(1[0-9]|[1-9])[0-9]{2}x[1-9][0-9]{2}", text):
        raise InputError("frame takes the map's width and height in pixels, such as 800x540")
    return Size(*map(int, text.split("x"))) if text else USUAL_SIZE


@dataclass
class Map(Card):
    width: str = "whole"
    noun: str = "cell"  # or city or country
    marks: Sequence[Mark] = ()
    groups: Sequence[str] = ()
    sizes: Sequence[Name] = ()  # other squares
    visit: Visit | None = None
    assets = "map.css", "map.js"

    def __post_init__(self) -> None:
        self.marks = sorted(self.marks, key=lambda x: -x.posts)

    @property
    def is_blank(self) -> bool:
        return not self.marks

    def beside(self, groups: Mapping[str, Card | None], links: Links) -> Card:
        maps = {name: x for name, x in groups.items() if isinstance(x, Map)}
        return dataclasses.replace(
            self,
            marks=merged([maps[x].marks if x in maps else () for x in groups]),
            groups=list(groups),
            visit=links if isinstance(links, Visit) else None,
            notes=merged_notes(groups),
        )

    @functools.cached_property
    def size(self) -> Size:
        return size_of(self.visit.get("frame") if self.visit else None)

    def _around(self, marks: Sequence[Mark]) -> Box:
        left, top, right, bottom = around(np.array([x.box for x in marks]))
        more = max(LEAST_SPANS[self.noun] - max(right - left, bottom - top), 0) / 2
        return Box(left - more, top - more, right + more, bottom + more)

    @functools.cached_property
    def whole(self) -> Box:
        return self._around(self.marks)

    @functools.cached_property
    def core(self) -> Sequence[Mark]:
        """Without a few far posts, if the rest are then four times as large or no view has all."""
        posts = np.array([x.posts for x in self.marks])
        boxes = np.array([x.box for x in self.marks])
        offsets = View(0, *boxes[0, :2]).pixels(boxes[:, :2])
        order = np.argsort(np.hypot(*offsets.T), kind="stable")
        count = np.searchsorted(posts[order].cumsum(), (1 - STRAYS) * posts.sum()) + 1
        near = [self.marks[at] for at in order[:count]]
        close, far = (View.fitting(x, USUAL_SIZE) for x in (self._around(near), self.whole))
        pixels = (self.whole.bottom - self.whole.top) * far.scale
        is_too_tall = int(pixels) > PADDING * USUAL_SIZE.height
        is_own_grid = self.noun == "cell" and self.marks[0].label
        is_better = close.zoom - far.zoom >= 2 or is_too_tall
        return near if is_better and not is_own_grid else self.marks

    @functools.cached_property
    def home(self) -> Box:
        """What it opens on."""
        return self._around(self.core if self.visit else self.marks)

    @functools.cached_property
    def scene(self) -> Scene:
        given = self.visit and self.visit.get("view")
        view = View.parse(given).held(self.size) if given else View.fitting(self.home, self.size)
        return Scene(self.marks, view, self.size, bool(self.groups), is_alone=not self.visit)

    @property
    def summary(self) -> str:
        first, noun = self.marks[0], "place" if self.noun == "city" else self.noun
        where = atlas.whereabouts(first.box) if first.outline else ""
        tied = sum(x.posts == first.posts for x in self.marks) > 1
        opening = f"One of the busiest {PLURALS[self.noun]}" if tied else f"The busiest {noun}"
        name = f"{first.name}, {where[0].lower()}{where[1:]}" if where else first.name
        if self.groups:
            return f"{opening} is {name}. Each slice is a group’s posts."
        return f"{opening} is {name}, with {amount(first.posts, 'post')}."

    @property
    def left_out(self) -> str:
        if not (count := self.scene.left_out):
            return ""
        advice = ": zoom in for the rest" * bool(self.visit)
        drawn = len(self.scene.marks)
        return f"The busiest {drawn:,} of {drawn + count:,} are drawn{advice}."

    @property
    def strays(self) -> str:
        if not self.visit or not (count := len(self.marks) - len(self.core)):
            return ""
        some = f"{count:,} of the {len(self.marks):,} {PLURALS[self.noun]}"
        return f"The opening view has nearly all the posts, and leaves out up to {some}."

    @property
    def settings(self) -> dict[str, object]:
        """For the script. It gets a new scene from the page that has this card alone."""
        scene, visit = self.scene, self.visit
        alone = scene.view.zoom + scene.furthest, scene.view.zoom + scene.closest
        return {
            "source": visit and visit.changed(view=None, frame=None).whole(self.title),
            "zooms": (0, CLOSEST_ZOOM) if visit else alone,
            "home": None if visit and visit.get("view") else self.home,
            "whole": self.whole,
            "moves": MOVES,
            "padding": PADDING,
            "squatness": SQUATNESS,
            "equator": EQUATOR_KM,
        }

    def links(self) -> dict[str, str | None]:
        """Of its buttons, for a browser with no script."""
        size, views = self.size, {}
        for name, (closer, right, down) in MOVES.items():
            views[name] = self.scene.view.moved(closer, right * size.width, down * size.height)
        views["all"] = View.fitting(self.whole, size)
        if not (visit := self.visit):
            return dict.fromkeys(views)
        return {x: visit.varied(view=str(y.held(size))) + "#map" for x, y in views.items()}
