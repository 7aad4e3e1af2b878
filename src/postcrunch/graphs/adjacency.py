"""A graph without its directions, as a symmetric matrix in compressed rows."""

from typing import NamedTuple

import numpy as np

from postcrunch.graphs.graph import Graph
from postcrunch.native import Int32s, Int64s, kernel
from postcrunch.native.primitives import get, put


class Adjacency(NamedTuple):
    """Each node's neighbours are in order, once each."""

    starts: Int64s
    neighbours: Int32s
    weights: Int64s


@kernel
def _into_rows(
    rows: Int32s, columns: Int32s, weights: Int64s, ends: Int64s, found: Int32s, weighed: Int64s
) -> int:
    """A counting sort, which keeps the order of each row's cells."""
    for cell in range(len(rows)):
        at = get(ends, get(rows, cell))
        put(ends, get(rows, cell), at + 1)
        put(found, at, get(columns, cell))
        put(weighed, at, get(weights, cell))
    return 0


def undirected(graph: Graph) -> Adjacency:
    ends = np.concatenate([graph.sources, graph.targets])
    sizes = np.bincount(ends, minlength=graph.size)
    starts, rows = np.cumsum(sizes) - sizes, np.arange(graph.size, dtype=np.int32).repeat(sizes)

    def gathered(rows: Int32s, columns: Int32s, weights: Int64s) -> tuple[Int32s, Int64s]:
        found = np.empty(len(ends), np.int32), np.empty(len(ends), np.int64)
        _into_rows(rows, columns, weights, starts.copy(), *found)
        return found

    columns, weights = gathered(ends, np.roll(ends, len(ends) // 2), np.tile(graph.weights, 2))
    columns, weights = gathered(columns, rows, weights)  # the transpose is the same, but in order
    is_first = np.diff(columns, prepend=-1) != 0
    is_first[starts] = True
    firsts = np.flatnonzero(is_first)
    starts = np.searchsorted(firsts, np.append(starts, len(ends)))
    return Adjacency(starts, columns[firsts], np.add.reduceat(weights, firsts))
