"""A directed graph as a list of edges."""

from typing import NamedTuple

from postcrunch.counting.codes import tally
from postcrunch.native import Int32s, Int64s


class Graph(NamedTuple):
    """Nodes are numbered from 0, and each has an edge. Weights are above 0, and no edge loops.

    The edges are in order of their targets.
    """

    size: int
    sources: Int32s
    targets: Int32s
    weights: Int64s

    def in_degrees(self) -> Int64s:
        return tally(self.targets, self.size, self.weights)

    def out_degrees(self) -> Int64s:
        return tally(self.sources, self.size, self.weights)
