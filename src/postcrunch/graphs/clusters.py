"""Clusters of high modularity, by graspologic-native's Leiden. Edges count in both directions."""

from typing import NamedTuple

import numpy as np

from postcrunch.graphs.graph import Graph
from postcrunch.native import Int32s, Int64s

SEED = 1
# A small graph gets more iterations, and then more trials, until about so many edges are visited.
EFFORT = 500_000
LEAST_ITERATIONS, MOST_ITERATIONS, MOST_TRIALS = 2, 10, 10


class Clusters(NamedTuple):
    numbers: Int64s  # each node's: 1 is the largest cluster, and of equals has the first node
    modularity: float


def clusters_of(graph: Graph) -> Clusters:
    from graspologic_native import leiden_csr  # type: ignore[attr-defined]

    if not graph.size:
        return Clusters(np.zeros(0, np.int64), 0)
    starts, neighbours, weights = _undirected(graph)
    rounds = 2 * EFFORT // len(neighbours)
    modularity, found = leiden_csr(
        starts,
        neighbours,
        weights,
        graph.size,
        iterations=min(max(rounds, LEAST_ITERATIONS), MOST_ITERATIONS),
        trials=min(max(rounds // MOST_ITERATIONS, 1), MOST_TRIALS),
        seed=SEED,
    )
    labels = np.empty(graph.size, np.int64)
    labels[np.fromiter(found, np.int64)] = np.fromiter(found.values(), np.int64)
    return Clusters(_by_size(labels), modularity)


def _undirected(graph: Graph) -> tuple[Int64s, Int32s, np.ndarray]:
    """The symmetric matrix in compressed rows, each in order."""
    sources, targets = graph.sources.astype(np.int64), graph.targets.astype(np.int64)
    cells = np.concatenate([sources << 32 | targets, targets << 32 | sources])
    order = np.argsort(cells)
    cells = cells[order]
    firsts = np.flatnonzero(np.diff(cells, prepend=-1))
    weights = np.add.reduceat(graph.weights.take(order, mode="wrap"), firsts)
    cells = cells[firsts]
    starts = np.searchsorted(cells, np.arange(graph.size + 1) << 32)
    return starts, cells.astype(np.int32), weights.astype(np.float64)


def _by_size(labels: Int64s) -> Int64s:
    _, firsts, codes, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((firsts, -sizes)))[codes] + 1
