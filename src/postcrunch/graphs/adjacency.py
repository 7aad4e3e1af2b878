"""A graph without its directions, as a symmetric matrix in compressed rows."""

from typing import NamedTuple

import numpy as np

from postcrunch.counting.codes import grouped, running_total, tally
from postcrunch.counting.counter import add_to
from postcrunch.graphs.graph import Graph
from postcrunch.native import Int32s, Int64s, kernel
from postcrunch.native.arrays import pooled
from postcrunch.native.primitives import get, put
from postcrunch.stopping import check_running

EDGES_BETWEEN_CHECKS = 1 << 20


class Adjacency(NamedTuple):
    """Node i has the cells from `starts[i]` up to `starts[i + 1]`, in no order.

    Two may have the same neighbour.
    """

    starts: Int64s
    neighbours: Int32s
    weights: Int64s

    @property
    def size(self) -> int:
        return len(self.starts) - 1


@kernel
def _into_rows(
    rows: Int32s, columns: Int32s, weights: Int64s, ends: Int64s, found: Int32s, weighed: Int64s
) -> int:
    for cell in range(len(rows)):
        at = get(ends, get(rows, cell))
        put(ends, get(rows, cell), at + 1)
        put(found, at, get(columns, cell))
        put(weighed, at, get(weights, cell))
    return 0


def undirected(graph: Graph) -> Adjacency:
    ends = graph.sources, graph.targets
    starts = running_total(np.add(*(tally(x, graph.size) for x in ends)))
    cells, filled = (pooled(starts[-1], np.int32), pooled(starts[-1], np.int64)), starts.copy()
    for first in range(0, len(graph.weights), EDGES_BETWEEN_CHECKS):
        check_running()
        some = slice(first, first + EDGES_BETWEEN_CHECKS)
        for rows, columns in ends, ends[::-1]:
            _into_rows(rows[some], columns[some], graph.weights[some], filled, *cells)
    return Adjacency(starts, *cells)


@kernel
def _contract(
    starts: Int64s,
    neighbours: Int32s,
    weights: Int64s,
    parts: Int32s,
    offsets: Int64s,
    members: Int32s,
    sums: Int64s,
    new_starts: Int64s,
    found: Int32s,
    weighed: Int64s,
) -> int:
    used = 0
    for part in range(len(offsets) - 1):
        first = used
        put(sums, part, 1)  # as if met already, so that it is not listed
        for member in range(get(offsets, part), get(offsets, part + 1)):
            node = get(members, member)
            for cell in range(get(starts, node), get(starts, node + 1)):
                other = get(parts, get(neighbours, cell))
                used = add_to(sums, found, used, other, get(weights, cell))
        for cell in range(first, used):
            put(weighed, cell, get(sums, get(found, cell)))
            put(sums, get(found, cell), 0)
        put(sums, part, 0)
        put(new_starts, part + 1, used)
    return used


def contracted(matrix: Adjacency, parts: Int32s, count: int) -> Adjacency:
    """Each of so many parts as one node, with one cell for each other part that it has ties to."""
    check_running()
    starts, room = np.zeros(count + 1, np.int64), len(matrix.neighbours) + 1
    cells = pooled(room, np.int32), pooled(room, np.int64)
    sums = np.zeros(count, np.int64)
    used = _contract(*matrix, parts, *grouped(parts, count), sums, starts, *cells)
    return Adjacency(starts, *(x[:used] for x in cells))
