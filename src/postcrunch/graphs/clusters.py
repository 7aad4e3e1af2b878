"""Clusters of high modularity, by graspologic-native's Leiden. Edges count in both directions."""

from typing import NamedTuple

import numpy as np

from postcrunch.graphs.adjacency import Adjacency, undirected
from postcrunch.graphs.graph import Graph
from postcrunch.native import Int32s, Int64s, kernel
from postcrunch.native.primitives import get, put

SEED = 1
# A small graph gets more iterations, and then more trials, until about so many edges are visited.
EFFORT = 500_000
USUAL_ITERATIONS, MOST_ITERATIONS, MOST_TRIALS = 3, 10, 10
# On a large one the first iteration will do, if moving single nodes would then add no more than
# this share to the modularity. A second was found to add at most 1.4% in that case.
SETTLED = 0.004


class Clusters(NamedTuple):
    numbers: Int64s  # each node's: 1 is the largest cluster, and of equals has the first node
    modularity: float


def clusters_of(graph: Graph) -> Clusters:
    if not graph.size:
        return Clusters(np.zeros(0, np.int64), 0)
    places = _hubs_last(graph, _with_leaves_joined(graph))
    ends = places[graph.sources], places[graph.targets]
    matrix = undirected(Graph(int(places.max()) + 1, *ends, graph.weights))
    rounds = 2 * EFFORT // len(matrix.neighbours)
    is_large = rounds < USUAL_ITERATIONS
    labels, modularity = _leiden(matrix, 1 if is_large else rounds)
    if is_large and _slack(matrix, labels) > SETTLED * modularity:
        labels, modularity = _leiden(matrix, USUAL_ITERATIONS)
    return Clusters(_by_size(labels[places]), modularity)


def _with_leaves_joined(graph: Graph) -> Int32s:
    """New numbers, by which all that have one edge, and that with the same node, are one node.

    They belong in that node's cluster anyway, and a graph of reposts has very many.
    """
    ends = np.concatenate([graph.sources, graph.targets])
    others = np.empty(graph.size, np.int64)
    others[ends] = np.roll(ends, len(ends) // 2)
    keys = np.where(np.bincount(ends) == 1, graph.size + others, np.arange(graph.size))
    return (np.cumsum(np.bincount(keys) > 0) - 1).astype(np.int32)[keys]


def _hubs_last(graph: Graph, places: Int32s) -> Int32s:
    """The same numbers, exchanged so that they rise with the count of edges.

    The library takes clusters in order of a leading node, and for each copies a table as large as
    the largest so far. So the large ones had better come last.
    """
    edges = np.bincount(places[np.concatenate([graph.sources, graph.targets])])
    ranks = np.empty(len(edges), np.int32)
    ranks[np.argsort(edges, kind="stable")] = np.arange(len(edges))
    return ranks[places]


def _leiden(matrix: Adjacency, rounds: int) -> tuple[Int64s, float]:
    from graspologic_native import leiden_csr  # type: ignore[attr-defined]

    size = len(matrix.starts) - 1
    modularity, found = leiden_csr(
        matrix.starts,
        matrix.neighbours,
        matrix.weights.astype(np.float64),
        size,
        iterations=min(rounds, MOST_ITERATIONS),
        trials=min(max(rounds // MOST_ITERATIONS, 1), MOST_TRIALS),
        seed=SEED,
    )
    labels = np.empty(size, np.int64)
    labels[np.fromiter(found, np.int64)] = np.fromiter(found.values(), np.int64)
    return labels, modularity


@kernel
def _ties(starts: Int64s, clusters: Int64s, weights: Int64s, sums: Int64s, out: Int64s) -> int:
    """For each cell of the matrix, its row's whole weight to that neighbour's cluster."""
    for node in range(len(starts) - 1):
        first, end = get(starts, node), get(starts, node + 1)
        for cell in range(first, end):
            put(sums, get(clusters, cell), 0)
        for cell in range(first, end):
            put(sums, get(clusters, cell), get(sums, get(clusters, cell)) + get(weights, cell))
        for cell in range(first, end):
            put(out, cell, get(sums, get(clusters, cell)))
    return 0


def _slack(matrix: Adjacency, labels: Int64s) -> float:
    """The modularity that each node would add by moving alone to its best cluster, summed."""
    starts, sizes = matrix.starts[:-1], np.diff(matrix.starts)
    degrees, clusters = np.add.reduceat(matrix.weights, starts), labels[matrix.neighbours]
    totals, whole, ties = np.bincount(labels, degrees), degrees.sum(), np.empty_like(clusters)
    _ties(matrix.starts, clusters, matrix.weights, np.empty(len(totals), np.int64), ties)
    own_ties = np.maximum.reduceat(ties * (clusters == labels.repeat(sizes)), starts)
    staying = own_ties - degrees / whole * (totals[labels] - degrees)
    # Its own cluster, counted here with the node still in it, scores below staying.
    moving = np.maximum.reduceat(ties - (degrees / whole).repeat(sizes) * totals[clusters], starts)
    return float(2 * np.maximum(moving - staying, 0).sum() / whole)


def _by_size(labels: Int64s) -> Int64s:
    _, firsts, codes, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((firsts, -sizes)))[codes] + 1
