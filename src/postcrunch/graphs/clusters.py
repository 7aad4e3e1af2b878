"""Clusters of high modularity. Edges count in both directions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from postcrunch.counting.codes import tally
from postcrunch.graphs import leiden
from postcrunch.graphs.adjacency import Adjacency, undirected
from postcrunch.graphs.graph import Graph
from postcrunch.native import Int32s, Int64s, kernel
from postcrunch.native.primitives import get, put
from postcrunch.stopping import check_running

# A small graph gets more iterations, and then more trials, until about so many edges are visited.
EFFORT, MOST_ITERATIONS = 100_000, 3
EDGES_FOR_TRIALS, MOST_TRIALS = 5000, 5
SHUFFLER = np.uint32(0x9E3779B1)
UNREACHED = -1


class Clusters(NamedTuple):
    numbers: Int64s  # each node's: 1 is the largest cluster, and of equals has the first node
    modularity: float


def clusters_of(graph: Graph) -> Clusters:
    """Each is connected."""
    if not graph.size:
        return Clusters(np.zeros(0, np.int64), 0)
    trials = (_trial(graph, order) for order in _orders(graph))
    labels, modularity = max(trials, key=lambda x: x[1])
    return Clusters(_by_size(labels), modularity)


def _orders(graph: Graph) -> Iterator[Int64s]:
    """In which nodes take their turns. If hubs went first, they would join camps for good."""
    degrees = np.minimum(graph.in_degrees() + graph.out_degrees(), 0xFFFF)
    yield np.argsort(degrees.astype(np.uint16), kind="stable")  # in 16 bits it is a radix sort
    keys = np.arange(graph.size, dtype=np.uint32)
    for _ in range(1, min(EDGES_FOR_TRIALS // len(graph.weights), MOST_TRIALS)):
        yield np.argsort(keys := (keys + 1) * SHUFFLER)


def _trial(graph: Graph, order: Int64s) -> tuple[Int32s, float]:
    labels, turns = np.arange(graph.size, dtype=np.int32), np.empty(graph.size, np.int32)
    turns[order] = labels
    matrix = undirected(graph._replace(sources=turns[graph.sources], targets=turns[graph.targets]))
    degrees = np.add.reduceat(matrix.weights, matrix.starts[:-1])
    for _ in range(min(EFFORT // len(graph.weights) + 1, MOST_ITERATIONS)):
        labels = leiden.improved(matrix, degrees, labels)
    labels, modularity = _connected(matrix, degrees, labels)
    return labels[turns], modularity


@kernel
def _flood(
    starts: Int64s,
    neighbours: Int32s,
    weights: Int64s,
    labels: Int32s,
    waiting: Int32s,
    firsts: Int32s,
) -> int:
    """For each node, the first that it reaches within its cluster. Returns the weight within."""
    within = 0
    for first in range(len(labels)):
        count = 0
        if get(firsts, first) == UNREACHED:
            put(firsts, first, first)
            put(waiting, 0, first)
            count = 1
        while count:
            count -= 1
            node = get(waiting, count)
            for cell in range(get(starts, node), get(starts, node + 1)):
                other = get(neighbours, cell)
                is_within = get(labels, other) == get(labels, first)
                within += is_within * get(weights, cell)
                if is_within & (get(firsts, other) == UNREACHED):
                    put(firsts, other, first)
                    put(waiting, count, other)
                    count += 1
    return within


def _connected(matrix: Adjacency, degrees: Int64s, labels: Int32s) -> tuple[Int32s, float]:
    """A node that left may have been all that held its cluster together."""
    check_running()
    firsts, whole = np.full_like(labels, UNREACHED), int(degrees.sum())
    within = _flood(*matrix, labels, np.empty_like(labels), firsts)
    totals = tally(firsts, matrix.size, degrees)
    squares = sum(x * x for x in totals[totals > 0].tolist())  # exact, and so the same anywhere
    return firsts, (within * whole - squares) / whole**2


def _by_size(labels: Int32s) -> Int64s:
    sizes, firsts = np.bincount(labels), np.full(labels.max() + 1, len(labels))
    np.minimum.at(firsts, labels, np.arange(len(labels)))
    used, numbers = np.flatnonzero(sizes), np.empty(len(sizes), np.int64)
    numbers[used[np.lexsort((firsts[used], -sizes[used]))]] = np.arange(len(used)) + 1
    return numbers[labels]
