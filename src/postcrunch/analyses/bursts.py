"""Which counts of a series stand out from those around them. docs/words.md has the method."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from postcrunch.native import Int64s

Doubles = NDArray[np.float64]
LEAST_PERIODS, LEAST_RATIO = 5, 1.5
FALSE_ALARM_ODDS = 20  # against one in a whole series of chance counts, at the least
_SIGMAS_PER_MAD, _STEP, _DAY = 1.4826, 1 << 13, 86_400


class Rhythm(NamedTuple):
    """A period is like those that are a whole number of cycles away on the clock."""

    seconds: int
    cycles: int  # on each side


class Neighbours(NamedTuple):
    reach: int  # periods on each side
    rhythm: Rhythm | None = None


_DAILY, _WEEKLY = Rhythm(_DAY, 7), Rhythm(7 * _DAY, 4)
NEIGHBOURS = {
    "minute": Neighbours(60, _DAILY),
    **dict.fromkeys(("5min", "15min", "hour"), Neighbours(24, _DAILY)),
    "day": Neighbours(14, _WEEKLY),
    **dict.fromkeys(("week", "month", "year"), Neighbours(8)),
}


class Burst(NamedTuple):
    """Periods in a row, by their numbers."""

    peak: int
    first: int
    last: int
    expected: float  # at the peak


def _running_median(values: Doubles, reach: int) -> Doubles:
    """Near an end, the window keeps its size."""
    windows = sliding_window_view(values, min(2 * reach + 1, len(values)))
    medians = [np.median(windows[at : at + _STEP], axis=1) for at in range(0, len(windows), _STEP)]
    return np.concatenate(medians)[np.clip(np.arange(len(values)) - reach, 0, len(windows) - 1)]


def _usual(values: Doubles, clock: Int64s, rhythm: Rhythm) -> Doubles | None:
    """The median of each period's like. The first and last periods are cut short, and are none."""
    order = 1 + np.argsort(clock[1:-1], kind="stable")
    times, known, medians = clock[order], values[order], []
    shifts = np.array([x * rhythm.seconds for x in range(-rhythm.cycles, rhythm.cycles + 1) if x])
    for start in range(0, len(values), _STEP):
        sought = clock[start : start + _STEP, None] + shifts
        at = np.minimum(np.searchsorted(times, sought), len(times) - 1)
        alike = np.sort(np.where(times[at] == sought, known[at], np.inf), axis=1)
        count = np.isfinite(alike).sum(axis=1, keepdims=True)
        middle = np.take_along_axis(alike, np.hstack([(count - 1) // 2, count // 2]), axis=1)
        medians.append(middle.mean(axis=1))
    usual = np.concatenate(medians)
    lacking = np.isinf(usual)
    if np.count_nonzero(lacking) > len(values) // 4:
        return None
    return np.interp(np.arange(len(values)), np.flatnonzero(~lacking), usual[~lacking])


def bursts_in(counts: Int64s, clock: Int64s, by: str) -> list[Burst]:
    """The largest first. `clock` has each period's start in seconds, as its time zone reads it."""
    if len(counts) < LEAST_PERIODS:
        return []
    reach, rhythm = NEIGHBOURS[by]
    values = 2 * np.sqrt(counts + 3 / 8)  # Anscombe's: chance counts of any size then vary by 1
    usual = _usual(values, clock, rhythm) if rhythm else None
    baseline = np.zeros(len(values)) if usual is None else usual
    baseline = np.maximum(
        baseline + _running_median(values - baseline, reach), 2 * math.sqrt(3 / 8)
    )
    spread = np.maximum(_SIGMAS_PER_MAD * _running_median(np.abs(values - baseline), reach), 1)
    expected = np.round(baseline**2 / 4 - 3 / 8, 1) + 0.0  # never -0.0
    threshold = math.sqrt(2 * math.log(FALSE_ALARM_ODDS * len(counts)))
    is_high = (values - baseline >= threshold * spread) & (counts >= LEAST_RATIO * expected)
    excess, found = counts - expected, []
    for first, stop in (
        np.flatnonzero(np.diff(is_high, prepend=0, append=0)).reshape(-1, 2).tolist()
    ):
        peak = first + int(excess[first:stop].argmax())
        found.append(Burst(peak, first, stop - 1, float(expected[peak])))
    return sorted(found, key=lambda burst: -excess[burst.peak])
