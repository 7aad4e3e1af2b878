"""Where a few hundred accounts stand in a drawing, and which have room for a name.

Nothing is left to chance, so the same graph is always drawn the same.
"""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np

from postcrunch.native import Floats, kernel

WIDTH, HEIGHT, MARGIN = 1000, 560, 45
STEPS, UNCROWDING_STEPS = 80, 25
ONE, SLIVER, GAP = np.float32(1), np.float32(0.01), np.float32(7)  # so that sums stay narrow
GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
# The drawing's widths on screen, in pixels, as in network.css, and the most names at each.
LABELS_AT_WIDTH = {290: 8, 540: 16, 1000: 32, 2000: 120, 4000: 300}
LETTER_PIXELS, LINE_PIXELS = 7, 16
HOLDS_A_LABEL = 12  # the radius from which a name stands on its circle, and not under it
Ties = tuple[tuple[int, int, int], ...]  # two accounts, and a weight


def _spiral(turns: np.ndarray) -> np.ndarray:
    return np.sqrt(turns + 0.5) * np.exp(1j * GOLDEN_ANGLE * turns)


@functools.lru_cache(32)
def places_of(clusters: tuple[int, ...], radii: tuple[float, ...], ties: Ties) -> list[complex]:
    """All accounts repel each other. Ties pull, and so do a cluster's middle and the drawing's.

    Leaders are tied to their many followers more than to each other, so the ties among them alone
    would not keep a cluster together.
    """
    count = len(clusters)
    own = np.unique(clusters, return_inverse=True)[1]
    is_alike = own[:, None] == own
    at = _spiral(own) * (count / (own.max() + 1)) ** 0.5 + _spiral(np.tril(is_alike, -1).sum(1)) / 2
    pulls = np.zeros((count, count))
    one, other, weights = np.array(ties, np.int64).reshape(-1, 3).T
    pulls[one, other] = np.log1p(weights) * np.where(is_alike[one, other], 1, 0.1)
    degrees = np.count_nonzero(pulls := pulls + pulls.T, axis=1)
    pulls *= 1.2 / np.sqrt(np.outer(degrees + 1, degrees + 1))
    pulls += 1.3 * is_alike / is_alike.sum(1)
    flat_pulls = pulls.astype(np.float32).ravel()
    for heat in np.linspace(0.15 * count**0.5, 0.02, STEPS):
        push = _pushes(_repel, at, flat_pulls) - (0.5 * at.real + 1j * at.imag)
        at += push * np.minimum(0.2, heat / (abs(push) + 1e-9))
    return _uncrowded(_fitted(at), np.array(radii)).tolist()


@kernel
def _repel(x: Floats, y: Floats, pulls: Floats, push_x: Floats, push_y: Floats) -> int:
    """The inner loop adds to each account's own sum, so it runs on vectors."""
    for other in range(len(x)):
        its_x, its_y, its_pulls = x[other], y[other], pulls[other * len(x) :]
        for one in range(len(x)):
            across, down = x[one] - its_x, y[one] - its_y
            force = ONE / (across * across + down * down + SLIVER) - its_pulls[one]
            push_x[one] += force * across
            push_y[one] += force * down
    return 0


@kernel
def _part(x: Floats, y: Floats, radii: Floats, push_x: Floats, push_y: Floats) -> int:
    """Each of two circles that overlap gives way by half."""
    for other in range(len(x)):
        its_x, its_y, reach = x[other], y[other], radii[other] + GAP
        for one in range(len(x)):
            across, down = x[one] - its_x, y[one] - its_y
            apart = math.sqrt(across * across + down * down) + SLIVER
            if apart < radii[one] + reach:
                force = (radii[one] + reach - apart) / apart / 2
                push_x[one] += force * across
                push_y[one] += force * down
    return 0


def _pushes(add_up: Callable[..., int], at: np.ndarray, given: Floats) -> np.ndarray:
    """On each, from all others."""
    x, y = np.zeros((2, len(at)), np.float32)
    add_up(at.real.astype(np.float32), at.imag.astype(np.float32), given, x, y)
    return x + 1j * y


def _fitted(at: np.ndarray) -> np.ndarray:
    """A small graph does not fill the drawing."""
    reach = min(1, (len(at) / 40) ** 0.5)

    def stretched(values: np.ndarray, size: int) -> np.ndarray:
        middle, span = (values.max() + values.min()) / 2, max(np.ptp(values), 1)
        return size / 2 + (values - middle) / span * (size - 2 * MARGIN) * reach

    return stretched(at.real, WIDTH) + 1j * stretched(at.imag, HEIGHT)


def _uncrowded(at: np.ndarray, radii: np.ndarray) -> np.ndarray:
    for _ in range(UNCROWDING_STEPS):
        at = at + _pushes(_part, at, radii.astype(np.float32))
        at = at.real.clip(radii, WIDTH - radii) + 1j * at.imag.clip(radii, HEIGHT - radii - 15)
    return at


def label_levels(
    places: Sequence[complex], radii: Sequence[float], letters: Sequence[int], order: Sequence[int]
) -> dict[int, int]:
    """For each name, the first of the widths at which it covers no other, and no larger circle."""
    levels, sizes = dict[int, int](), np.array(radii)
    halves, drops = np.array(letters) * LETTER_PIXELS / 2 + 4, sizes < HOLDS_A_LABEL
    for level, (pixels, most) in enumerate(LABELS_AT_WIDTH.items()):
        circles, reach = np.array(places) * pixels / WIDTH, sizes * pixels / WIDTH
        at = circles + 1j * drops * (reach + LINE_PIXELS / 2)
        for one in (x for x in order if x not in levels and len(levels) < most):
            gaps, to_circles = at[shown := list(levels)] - at[one], circles - at[one]
            on_names = (abs(gaps.real) < halves[shown] + halves[one]) & (
                abs(gaps.imag) < LINE_PIXELS
            )
            on_circles = (abs(to_circles.real) < halves[one]) & (abs(to_circles.imag) < reach + 4)
            is_inside = halves[one] <= at[one].real <= pixels - halves[one]
            is_inside &= at[one].imag + LINE_PIXELS / 2 <= HEIGHT * pixels / WIDTH
            if (
                is_inside
                and not on_names.any()
                and not (sizes[on_circles] > 1.5 * sizes[one]).any()
            ):
                levels[one] = level
    return levels
