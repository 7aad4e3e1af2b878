"""Where the map looks. The world is Mercator's unit square, and repeats to the east and west."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from postcrunch.errors import InputError

Floats = NDArray[np.float64]
WORLD_PIXELS = 256  # at zoom 0; each zoom doubles it
CLOSEST_ZOOM = 16
EDGE_LATITUDE = 85.0511
EQUATOR_KM = 40_075
SQUATNESS = 1.6  # the world without its poles is this much wider than high
PADDING = 0.88  # of the frame, which a fitted box fills


class Size(NamedTuple):
    width: float
    height: float


USUAL_SIZE = Size(1194, 540)  # as on a wide screen. The script says what a window has.


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


def project(degrees: ArrayLike) -> Floats:
    """Rows of longitude and latitude to rows of x and y."""
    lon, lat = np.asarray(degrees, float).reshape(-1, 2).T
    rise = np.arcsinh(np.tan(np.radians(lat.clip(-EDGE_LATITUDE, EDGE_LATITUDE))))
    return np.column_stack([lon / 360 + 0.5, 0.5 - rise / math.tau])


def latitude(y: float) -> float:
    return math.degrees(math.atan(math.sinh((0.5 - y) * math.tau)))


def kilometres(y: float) -> float:
    """How long one unit is, this far down the world."""
    return EQUATOR_KM * math.cos(math.radians(latitude(y)))


class View(NamedTuple):
    zoom: float
    x: float
    y: float

    @classmethod
    def parse(cls, text: str) -> "View":
        try:
            zoom, lat, lon = map(float, text.split(","))
            if 0 <= zoom <= CLOSEST_ZOOM and abs(lat) <= 90 and abs(lon) <= 180:
                return cls(zoom, *project([lon, lat])[0].tolist())
        except ValueError:
            pass
        raise InputError(
            f"view takes a zoom of 0 to {CLOSEST_ZOOM}, a latitude and a longitude, "
            "such as 9,-37.81,144.96"
        )

    def __str__(self) -> str:
        return f"{self.zoom:.2f},{latitude(self.y):.4f},{self.x % 1 * 360 - 180:.4f}"

    @classmethod
    def fitting(cls, box: Box, size: Size) -> "View":
        spans = box.right - box.left, box.bottom - box.top
        scale = PADDING * min(x / max(span, 1e-9) for x, span in zip(size, spans, strict=True))
        middle = (box.left + box.right) / 2, (box.top + box.bottom) / 2
        return cls(math.log2(scale / WORLD_PIXELS), *middle).held(size)

    @property
    def scale(self) -> float:
        """Pixels to a unit."""
        return WORLD_PIXELS * 2**self.zoom

    def held(self, size: Size) -> "View":
        """No further out than shows the peopled world, and not past a pole."""
        least = min(size.width, SQUATNESS * size.height)
        zoom = min(max(self.zoom, math.log2(least / WORLD_PIXELS)), CLOSEST_ZOOM)
        half = min(size.height / 2 / (WORLD_PIXELS * 2**zoom), 0.5)
        return View(zoom, self.x, min(max(self.y, half), 1 - half))

    def moved(self, closer: float, right: float, down: float) -> "View":
        return View(self.zoom + closer, self.x + right / self.scale, self.y + down / self.scale)

    def box(self, size: Size) -> Box:
        across, down = (x / 2 / self.scale for x in size)
        return Box(self.x - across, self.y - down, self.x + across, self.y + down)

    def pixels(self, points: Floats) -> Floats:
        """From the middle of the frame, to the nearest copy of each point."""
        offsets = points - (self.x, self.y)
        offsets[:, 0] -= np.rint(offsets[:, 0])
        return offsets * self.scale


def around(boxes: Floats) -> Box:
    """The narrowest box that holds them all, which may run on across the antimeridian."""
    lefts = boxes[:, 0] % 1
    order = np.argsort(lefts)
    lefts, rights = lefts[order], (lefts + boxes[:, 2] - boxes[:, 0])[order]
    reach = np.maximum.accumulate(np.maximum(rights, rights.max() - 1))
    gaps = np.append(lefts[1:], lefts[0] + 1) - reach
    # Readers expect a map of most of the world to be cut at the Pacific.
    cut = len(gaps) - 1 if gaps.max() < 0.3 and gaps[-1] > 0 else int(gaps.argmax())
    left = float(lefts[(cut + 1) % len(lefts)])
    top, bottom = float(boxes[:, 1].min()), float(boxes[:, 3].max())
    return Box(left, top, left + 1 - max(float(gaps[cut]), 0), bottom)
