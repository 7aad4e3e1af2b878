"""How a count is drawn: a cell's shade, a circle's size and its slices, and their legends."""

import bisect
import itertools
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

SHADES = 5
LARGEST_RADIUS, SMALLEST_RADIUS = 22, 2.6
SHARES = 0.015, 0.06, 0.2, 0.6  # of the busiest cell, near which one shade ends


class Slice(NamedTuple):
    group: int
    path: str


def round_down(value: float) -> float:
    """To 1, 2, 3 or 5 times a power of ten."""
    power = 10 ** math.floor(math.log10(value))
    return max(x * power for x in (1, 2, 3, 5) if x == 1 or x * power <= value)


class Scale:
    """For counts of up to `most`."""

    def __init__(self, most: int, room: float = 1) -> None:
        """`room` is the frame's area, as a share of the usual one."""
        self.most, self._largest = most, LARGEST_RADIUS * room**0.25
        self._starts = sorted({1, *(int(round_down(max(most * x, 1))) for x in SHARES)})

    def shade(self, posts: int) -> int:
        """0 for no posts. The busiest cell always has the darkest."""
        rank = bisect.bisect(self._starts, posts)
        return rank and rank + SHADES - len(self._starts)

    def shades(self) -> list[tuple[int, str]]:
        ends = [x - 1 for x in self._starts[1:]] + [self.most]
        spans = zip(self._starts, ends, strict=True)
        return [(self.shade(x), f"{x:,}" + f"–{y:,}" * (y > x)) for x, y in spans]

    def radius(self, posts: int) -> float:
        """Area stands for posts. A map of a few posts does not make them look many."""
        share = posts / max(self.most, 12)
        return round(max(self._largest * math.sqrt(share), SMALLEST_RADIUS), 1)

    def circles(self) -> list[tuple[float, int]]:
        counts = {int(round_down(max(self.most * x, 1))) for x in (0.05, 0.25, 1)}
        return [(self.radius(x), x) for x in sorted(counts)]


def slices(counts: Mapping[int, int], radius: float) -> Iterator[Slice]:
    """Clockwise from the top."""
    ends = [0, *itertools.accumulate(counts.values())]

    def rim(posts: float) -> str:
        angle = math.tau * posts / ends[-1]
        return f"{radius * math.sin(angle):.1f} {-radius * math.cos(angle):.1f}"

    arc = f"A{radius} {radius} 0 0 1 "
    for group, (start, end) in zip(counts, itertools.pairwise(ends), strict=True):
        opening = "M0 0L" if len(counts) > 1 else "M"
        path = f"{opening}{rim(start)}{arc}{rim((start + end) / 2)}{arc}{rim(end)}Z"
        yield Slice(group, path)
