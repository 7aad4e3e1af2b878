"""A directed graph as a list of edges."""

from typing import NamedTuple

import numpy as np

from postcrunch.counting.codes import tally
from postcrunch.native import Int32s, Int64s, inline
from postcrunch.native.primitives import get

AHEAD = 32


@inline
def node_ahead(nodes: Int32s, at: int, by: int) -> int:
    """A later one of a list, to prefetch for: the nodes of a large graph outgrow the cache."""
    return get(nodes, min(at + by, len(nodes) - 1))


class Graph(NamedTuple):
    """Nodes are numbered from 0, and each has an edge. Weights are above 0, and no edge loops.

    For `among` and PageRank, the edges must be in order of their targets.
    """

    size: int
    sources: Int32s
    targets: Int32s
    weights: Int64s

    @property
    def nbytes(self) -> int:
        return self.sources.nbytes + self.targets.nbytes + self.weights.nbytes

    def among(self, nodes: Int64s) -> "Graph":
        """Only the edges between two of these, which keep their numbers."""
        chosen = np.zeros(self.size, bool)
        chosen[nodes] = True
        at = np.flatnonzero(np.repeat(chosen, tally(self.targets, self.size)))
        at = at[chosen[self.sources[at]]]
        return Graph(self.size, self.sources[at], self.targets[at], self.weights[at])

    def in_degrees(self) -> Int64s:
        return tally(self.targets, self.size, self.weights)

    def out_degrees(self) -> Int64s:
        return tally(self.sources, self.size, self.weights)
