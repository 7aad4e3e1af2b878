"""Weighted PageRank, by power iteration.

It is computed in fixed point: sums of integers are the same in any order and on any machine, so
nodes that stand alike tie exactly.
"""

import numpy as np
from numpy.typing import NDArray

from postcrunch.counting.codes import running_total, tally
from postcrunch.graphs.graph import AHEAD, Graph, node_ahead
from postcrunch.native import Int32s, Int64s, kernel
from postcrunch.native.primitives import get, prefetch, put
from postcrunch.stopping import check_running

DAMPING_PERCENT = 85
ONE = 1 << 62
TOLERANCE = ONE // 10**10  # for the sum of all changes in a step
MOST_STEPS = 200  # by which 0.85 to that power is far below the tolerance
DECIMALS = 14


@kernel
def _step(
    starts: Int64s,
    sources: Int32s,
    weights: Int64s,
    divisors: Int64s,
    shares: Int64s,
    received: Int64s,
    ranks: Int64s,
) -> int:
    """A node's edges in are from its start to the next. Returns the sum of all changes."""
    for node in range(len(ranks)):
        put(shares, node, get(ranks, node) // 100 * DAMPING_PERCENT // get(divisors, node))
    left = ONE
    for node in range(len(ranks)):
        total = 0
        for edge in range(get(starts, node), get(starts, node + 1)):
            prefetch(shares, node_ahead(sources, edge, AHEAD))
            total += get(weights, edge) * get(shares, get(sources, edge))
        put(received, node, total)
        left -= total
    changes, even_share = 0, left // len(ranks)
    for node in range(len(ranks)):
        changes += abs(get(received, node) + even_share - get(ranks, node))
        put(ranks, node, get(received, node) + even_share)
    return changes


def pagerank(graph: Graph) -> NDArray[np.float64]:
    """What no edge passes on, as from a node with no way out, goes evenly to all."""
    if not graph.size:
        return np.zeros(0)
    divisors = np.maximum(graph.out_degrees(), 1)
    starts = running_total(tally(graph.targets, graph.size))
    ranks = np.full(graph.size, ONE // graph.size)
    scratch = np.empty_like(ranks), np.empty_like(ranks)
    for _ in range(MOST_STEPS):
        check_running()
        if _step(starts, graph.sources, graph.weights, divisors, *scratch, ranks) < TOLERANCE:
            break
    return np.round(ranks / ONE, DECIMALS)
