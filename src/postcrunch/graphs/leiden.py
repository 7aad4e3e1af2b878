"""The Leiden method (Traag, Waltman and van Eck, 2019), with nothing left to chance.

Nodes move to their best clusters, well-knit parts of each cluster are contracted, and the smaller
graph is treated likewise. On the way back nodes move again (Rotta and Noack, 2011), which gains
about as much as a second iteration. Ties go to the lowest label, whatever the order of cells.
"""

import numpy as np

from postcrunch.counting.codes import renumbered, tally
from postcrunch.counting.counter import add_to
from postcrunch.graphs.adjacency import Adjacency, contracted
from postcrunch.graphs.graph import AHEAD, node_ahead
from postcrunch.native import Bytes, Int32s, Int64s, inline, kernel
from postcrunch.native.primitives import get, prefetch, put
from postcrunch.stopping import check_running

SETTLED = 0.01  # sweeps end once the nodes that move have no more than this share of all ties
MOST_SWEEPS = 50
STAY = -1


@inline
def _join_best(
    sums: Int64s, met: Int32s, count: int, totals: Int64s, own: int, degree: int, whole: int
) -> int:
    """The label that adds most to the modularity, among those `met`. It clears their sums."""
    put(totals, own, get(totals, own) - degree)
    share = degree / whole
    best, most = STAY, get(sums, own) - share * get(totals, own)
    for at in range(count):
        label = get(met, at)
        gain = get(sums, label) - share * get(totals, label)
        put(sums, label, 0)
        if gain >= most and (gain > most or label < best):
            best, most = label, gain
    best = own if best == STAY else best
    put(totals, best, get(totals, best) + degree)
    return best


@kernel
def _sweep(
    starts: Int64s,
    neighbours: Int32s,
    weights: Int64s,
    degrees: Int64s,
    whole: int,
    labels: Int32s,
    totals: Int64s,
    sums: Int64s,
    met: Int32s,
    is_waiting: Bytes,
) -> int:
    """Returns the degrees of those that moved. Their neighbours elsewhere wait for another turn."""
    moved = 0
    for node in range(len(labels)):
        if not get(is_waiting, node):
            continue
        put(is_waiting, node, 0)
        own = get(labels, node)
        count = add_to(sums, met, 0, len(labels) + node, 0)  # a label with which to be alone
        for cell in range(get(starts, node), get(starts, node + 1)):
            prefetch(labels, node_ahead(neighbours, cell, AHEAD))
            later = get(labels, node_ahead(neighbours, cell, AHEAD // 2))
            prefetch(sums, later)
            prefetch(totals, later)
            label = get(labels, get(neighbours, cell))
            count = add_to(sums, met, count, label, get(weights, cell))
        best = _join_best(sums, met, count, totals, own, get(degrees, node), whole)
        if best != own:
            put(labels, node, best)
            moved += get(degrees, node)
            for cell in range(get(starts, node), get(starts, node + 1)):
                other = get(neighbours, cell)
                put(is_waiting, other, get(is_waiting, other) | (get(labels, other) != best))
    return moved


@kernel
def _refine(
    starts: Int64s,
    neighbours: Int32s,
    weights: Int64s,
    degrees: Int64s,
    whole: int,
    labels: Int32s,
    totals: Int64s,
    sums: Int64s,
    met: Int32s,
    parts: Int32s,
) -> int:
    """Each node that is still alone joins its best part within its cluster."""
    for node in range(len(labels)):
        if get(totals, node) != get(degrees, node):
            continue
        count = 0
        for cell in range(get(starts, node), get(starts, node + 1)):
            other = get(neighbours, cell)
            if get(labels, other) == get(labels, node):
                count = add_to(sums, met, count, get(parts, other), get(weights, cell))
        put(parts, node, _join_best(sums, met, count, totals, node, get(degrees, node), whole))
    return 0


def improved(matrix: Adjacency, degrees: Int64s, labels: Int32s) -> Int32s:
    """One iteration, from these labels. `degrees` count the ties within a contracted node too."""
    size, whole = matrix.size, int(degrees.sum())
    graph = *matrix, degrees, whole
    scratch = np.zeros(2 * size, np.int64), np.empty(size + 3, np.int32)

    def moved(labels: Int32s) -> Int32s:
        totals, is_waiting = tally(labels, 2 * size, degrees), np.ones(size, np.uint8)
        for _ in range(MOST_SWEEPS):
            check_running()
            if _sweep(*graph, labels, totals, *scratch, is_waiting) <= SETTLED * whole:
                break
        return labels

    labels, parts = moved(labels.copy()), np.arange(size, dtype=np.int32)
    _refine(*graph, labels, degrees.copy(), *scratch, parts)
    kept, [parts] = renumbered(size, parts)
    if len(kept) == size:
        return labels
    _, [above] = renumbered(2 * size, labels[kept])
    smaller = contracted(matrix, parts, len(kept))
    return moved(improved(smaller, tally(parts, len(kept), degrees), above)[parts])
