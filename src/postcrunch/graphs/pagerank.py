"""Weighted PageRank, by power iteration.

It is computed in fixed point: sums of integers are the same in any order and on any machine, so
nodes that stand alike tie exactly.
"""

import numpy as np
from numpy.typing import NDArray

from postcrunch.graphs.graph import Graph
from postcrunch.native import Int32s, Int64s, kernel
from postcrunch.native.primitives import get, put

DAMPING_PERCENT = 85
ONE = 1 << 62
TOLERANCE = ONE // 10**10  # for the sum of all changes in a step
MOST_STEPS = 200  # by which 0.85 to that power is far below the tolerance
DECIMALS = 14


@kernel
def _pass_on(sources: Int32s, targets: Int32s, weights: Int64s, shares: Int64s, out: Int64s) -> int:
    for edge in range(len(sources)):
        target = get(targets, edge)
        put(out, target, get(out, target) + get(weights, edge) * get(shares, get(sources, edge)))
    return 0


def pagerank(graph: Graph) -> NDArray[np.float64]:
    """What no edge passes on, as from a node with no way out, goes evenly to all."""
    if not graph.size:
        return np.zeros(0)
    divisors = np.maximum(graph.out_degrees(), 1)
    ranks = np.full(graph.size, ONE // graph.size)
    for _ in range(MOST_STEPS):
        shares, last = ranks // 100 * DAMPING_PERCENT // divisors, ranks
        ranks = np.zeros_like(last)
        _pass_on(graph.sources, graph.targets, graph.weights, shares, ranks)
        ranks += (ONE - int(ranks.sum())) // graph.size
        if np.abs(ranks - last).sum() < TOLERANCE:
            break
    return np.round(ranks / ONE, DECIMALS)
