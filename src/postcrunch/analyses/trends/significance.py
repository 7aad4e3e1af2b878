"""Whether one share is larger than another by more than chance, when many are tested at once."""

import numpy as np

from postcrunch.counting.counter import Doubles
from postcrunch.native import Bools, Int32s, Int64s, inline, kernel
from postcrunch.native.primitives import get

FALSE_DISCOVERIES = 0.05
NEGLIGIBLE, OVERWHELMING = 1e-17, 1e290


def fisher(ours: Int64s, our_size: Int64s, theirs: Int64s, their_size: Int64s) -> Doubles:
    """Fisher's exact test: the chance of `ours` or more, if both shares are the same."""
    out = np.empty(len(ours))
    _fisher(ours, our_size, theirs, their_size, out)
    return out


@inline
def _tail(a: int, b: int, c: int, d: int) -> float:
    """The odds of all tables with a larger `a` against [[a, b], [c, d]], by the ratio of each to
    the last. With no logarithm, every machine gives the same bits.
    """
    odds, total = 1.0, 0.0
    for step in range(min(b, c)):
        odds *= float(b - step) * (c - step) / (float(a + step + 1) * (d + step + 1))
        total += odds
        if odds < NEGLIGIBLE * total or total > OVERWHELMING:
            break
    return total


@kernel
def _fisher(
    ours: Int64s, our_size: Int64s, theirs: Int64s, their_size: Int64s, out: Doubles
) -> int:
    for at in range(len(out)):
        a, c = get(ours, at), get(theirs, at)
        b, d = get(our_size, at) - a, get(their_size, at) - c
        above, below = 1 + _tail(a, b, c, d), _tail(b, a, d, c)
        out[at] = 0.0 if below > OVERWHELMING else above / (above + below)
    return 0


def discoveries(chances: Doubles, families: Int32s, tested: Int64s) -> Bools:
    """Benjamini and Hochberg's rule, within each family.

    `tested` is each family's number of tests, of which those that are not given count as failed.
    """
    order = np.lexsort((chances, families))
    family = families.take(order)
    ranks = np.arange(len(order)) - np.searchsorted(family, family) + 1
    passes = chances.take(order) * tested.take(family) <= FALSE_DISCOVERIES * ranks
    bars = np.full(len(tested), -1.0)
    np.maximum.at(bars, family[passes], chances.take(order)[passes])
    return chances <= bars.take(families)
