"""The network that turns a text's pieces into the odds of its tones, all in integers.

Each word has three rows. A context runs along the text: a word lowers it by its FADE, and raises it
to at least its CUE. So "not" lasts until a comma, and "very" for one word. What a word signals is
its OWN row plus the context that it meets. Two dense layers read the sums and peaks of the signals.
"""

from typing import NamedTuple

import numpy as np

from postcrunch.native import Int32s, Int64s, inline, kernel
from postcrunch.native.primitives import (
    add_lanes,
    dot_lanes,
    get,
    load_lanes,
    max_lanes,
    prefetch,
    put,
    same_lanes,
    store_lanes,
)
from postcrunch.text.model import LANES, Scores, Weights
from postcrunch.text.tone.pieces import STYLE_BITS, STYLES, Pieces

WIDTH = 3 * LANES
OWN, FADE, CUE, ROW = range(0, 4 * WIDTH, WIDTH)  # where each starts in a word's weights
SUMS, PEAKS, CONTEXT, POOLED = range(0, 4 * WIDTH, WIDTH)
HIDDEN = 32
WINDOW = 64  # pieces. A longer text is the mean of its stretches, so no sum outgrows 16 bits


class Network(NamedTuple):
    words: Weights
    styles: Weights  # added to OWN
    hidden: Scores  # a row of POOLED for each hidden unit
    biases: Int32s  # of the hidden units
    outputs: Int32s  # of each hidden unit: its weights in both log odds


def log_odds(pieces: Pieces, network: Network) -> Int64s:
    """For each text, those of a negative and of a positive tone against a neutral one."""
    odds = np.zeros((len(pieces.offsets) - 1, 2), np.int64)
    _run(pieces.offsets, pieces.values, *network, np.empty(POOLED, np.int16), odds.ravel())
    return odds


@kernel
def _run(
    offsets: Int32s,
    pieces: Int32s,
    words: Weights,
    styles: Weights,
    hidden: Scores,
    biases: Int32s,
    outputs: Int32s,
    pooled: Scores,
    odds: Int64s,
) -> int:
    for text in range(len(offsets) - 1):
        first, count = get(offsets, text), get(offsets, text + 1) - get(offsets, text)
        stretches = max((count + WINDOW - 1) // WINDOW, 1)
        for stretch in range(stretches):
            span = first + count * stretch // stretches, first + count * (stretch + 1) // stretches
            _pool(pieces, span, words, styles, pooled)
            for unit in range(HIDDEN):
                # With no store in this loop, LLVM would widen `pooled` and multiply in 32 bits.
                level = _level(pooled, hidden, unit, get(biases, unit))
                for side in range(2):
                    at = 2 * text + side
                    put(odds, at, get(odds, at) + level * get(outputs, 2 * unit + side))
        for at in range(2 * text, 2 * text + 2):
            put(odds, at, get(odds, at) // stretches)
    return 0


@inline
def _pool(
    pieces: Int32s, span: tuple[int, int], words: Weights, styles: Weights, pooled: Scores
) -> None:
    for at in range(*span):
        ahead = (get(pieces, min(at + 24, len(pieces) - 1)) >> STYLE_BITS) * ROW
        for line in range(0, ROW + 16, 64):
            prefetch(words, ahead + line)
    for lane in range(0, WIDTH, LANES):
        sums = peaks = context = zero = same_lanes(0)
        for at in range(*span):
            row, style = (get(pieces, at) >> STYLE_BITS) * ROW + lane, get(pieces, at) & STYLES - 1
            own = add_lanes(load_lanes(words, row + OWN), load_lanes(styles, style * WIDTH + lane))
            signal = max_lanes(add_lanes(own, context), zero)
            sums, peaks = add_lanes(sums, signal), max_lanes(peaks, signal)
            faded = add_lanes(context, load_lanes(words, row + FADE))
            context = max_lanes(faded, load_lanes(words, row + CUE))
        store_lanes(pooled, SUMS + lane, sums)
        store_lanes(pooled, PEAKS + lane, peaks)
        store_lanes(pooled, CONTEXT + lane, context)


@inline
def _level(pooled: Scores, hidden: Scores, unit: int, bias: int) -> int:
    for at in range(0, POOLED, LANES):
        bias += dot_lanes(load_lanes(pooled, at), load_lanes(hidden, unit * POOLED + at))
    return max(bias, 0)
