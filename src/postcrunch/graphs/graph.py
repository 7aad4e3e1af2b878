"""A directed graph as a list of edges."""

from typing import NamedTuple

import numpy as np

from postcrunch.native import Int32s, Int64s


class Graph(NamedTuple):
    """Nodes are numbered from 0, and each has an edge. Weights are above 0, and no edge loops."""

    size: int
    sources: Int32s
    targets: Int32s
    weights: Int64s

    def in_degrees(self) -> Int64s:
        return np.bincount(self.targets, self.weights, self.size).astype(np.int64)

    def out_degrees(self) -> Int64s:
        return np.bincount(self.sources, self.weights, self.size).astype(np.int64)
