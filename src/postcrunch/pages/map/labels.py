"""Which side of its point each label takes, and the zoom from which it touches no other.

Every label's box holds its own point, so two that are clear of each other stay so as the map is
zoomed in. One number for each label therefore serves all zooms, and the script only compares.
"""

import math
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from postcrunch.pages.map.view import Box, Floats, Size

AIR = 4  # pixels between labels


class Wish(NamedTuple):
    """Something that wants room. Sizes are in pixels, at the zoom that the page is drawn for."""

    x: float
    y: float
    sides: dict[str, Box]  # around its point, the best first
    since: float = -math.inf  # in zooms from the page's own
    is_fixed: bool = False  # it is drawn whatever it touches


def width_of(text: str, size: float) -> float:
    """A little more than a sans-serif font needs."""
    wide = sum(unicodedata.east_asian_width(x) in "WF" or x in "MWmw@" for x in text)
    narrow = sum(x in "iljtfrI.,' " for x in text)
    return size * (0.66 * len(text) + 0.38 * wide - 0.28 * narrow)


def centred(width: float, height: float) -> dict[str, Box]:
    return {"middle": Box(-width / 2, -height / 2, width / 2, height / 2)}


def beside(width: float, height: float, gap: float) -> dict[str, Box]:
    return {
        "right": Box(-2, -height / 2, gap + width, height / 2),
        "left": Box(-gap - width, -height / 2, 2, height / 2),
        "above": Box(-width / 2, -gap - height, width / 2, 2),
        "below": Box(-width / 2, -2, width / 2, gap + height),
    }


def _is_cut(wish: Wish, boxes: Floats, frame: Size) -> NDArray[np.bool_]:
    """Whether each box lies across an edge of the frame."""
    edges, placed = np.array(frame) / 2, boxes + (wish.x, wish.y) * 2
    touches = (placed[:, :2] < edges) & (placed[:, 2:] > -edges)
    return touches.all(axis=1) & (abs(placed) > np.tile(edges, 2)).any(axis=1)


def arranged(
    wishes: Sequence[Wish], frame: Size, furthest: float, closest: float
) -> list[tuple[str, float]]:
    """Each one's side and first zoom, for a map that zooms so far. The earlier have their way."""
    taken = np.empty((len(wishes), 7))  # x, y, the box, and the first scale
    count, found = 0, []
    for wish in wishes:
        boxes, held = np.array(list(wish.sides.values())), taken[: 0 if wish.is_fixed else count]
        apart = held[:, :2] - (wish.x, wish.y)
        needed = np.where(
            apart > 0, boxes[:, None, 2:] - held[:, 2:4], held[:, 4:6] - boxes[:, None, :2]
        )
        clear = ((needed + AIR) / np.maximum(abs(apart), 1e-9)).min(axis=2)
        least = 2 ** max(wish.since, furthest)
        zooms = np.log2(np.where(clear > held[:, 6], clear, 0).max(axis=1, initial=least))
        # The first side that is free now, or else soonest, and if possible is seen whole.
        best = int((np.maximum(zooms, 0) + 1e-6 * _is_cut(wish, boxes, frame)).argmin())
        found.append((list(wish.sides)[best], float(zooms[best])))
        if zooms[best] <= closest:
            taken[count] = wish.x, wish.y, *boxes[best], 2 ** zooms[best]
            count += 1
    return found
