"""Trees that are given as each node's parent. Nothing recurses, so any depth takes linear time."""

from typing import NamedTuple

import numpy as np

from postcrunch.native import Int32s, kernel
from postcrunch.native.primitives import get, put

NONE = -1


class Forest(NamedTuple):
    parents: Int32s  # NONE for a root
    roots: Int32s
    depths: Int32s
    cycles: int  # each was cut above its lowest node, which is now a root


@kernel
def _cut_cycles(parents: Int32s, reached_from: Int32s) -> int:
    cycles = 0
    for start in range(len(parents)):
        node = start
        while node != NONE and get(reached_from, node) == NONE:
            put(reached_from, node, start)
            node = get(parents, node)
        if node != NONE and get(reached_from, node) == start:
            lowest, other = node, get(parents, node)
            while other != node:
                lowest, other = min(lowest, other), get(parents, other)
            put(parents, lowest, NONE)
            cycles += 1
    return cycles


@kernel
def _find_roots(parents: Int32s, roots: Int32s, depths: Int32s) -> int:
    """Each climb ends at the first node whose root is known, and is then made again to tell it."""
    for start in range(len(parents)):
        top, steps = start, 0
        while get(roots, top) == NONE and get(parents, top) != NONE:
            top, steps = get(parents, top), steps + 1
        if get(roots, top) == NONE:
            put(roots, top, top)
        node = start
        for step in range(steps):
            put(roots, node, get(roots, top))
            put(depths, node, get(depths, top) + steps - step)
            node = get(parents, node)
    return 0


def forest_of(parents: Int32s) -> Forest:
    """It changes `parents` where they go round in a circle."""
    roots, depths = np.full(len(parents), NONE, np.int32), np.zeros(len(parents), np.int32)
    cycles = _cut_cycles(parents, roots)
    roots.fill(NONE)
    _find_roots(parents, roots, depths)
    return Forest(parents, roots, depths, cycles)


@kernel
def _place(by_depth: Int32s, parents: Int32s, sizes: Int32s, places: Int32s) -> int:
    """Once a node has its place, its size gives way to the place of its next child."""
    for step in range(len(by_depth) - 1, -1, -1):
        node = get(by_depth, step)
        parent = get(parents, node)
        if parent != NONE:
            put(sizes, parent, get(sizes, parent) + get(sizes, node))
    next_tree = 0
    for step in range(len(by_depth)):
        node = get(by_depth, step)
        parent = get(parents, node)
        if parent == NONE:
            place, next_tree = next_tree, next_tree + get(sizes, node)
        else:
            place = get(sizes, parent)
            put(sizes, parent, place + get(sizes, node))
        put(places, node, place)
        put(sizes, node, place + 1)
    return 0


def reading_order(forest: Forest) -> Int32s:
    """Each node's place when its descendants follow it, and siblings keep their order."""
    by_depth = np.argsort(forest.depths, kind="stable").astype(np.int32)
    places = np.empty_like(by_depth)
    _place(by_depth, forest.parents, np.ones_like(by_depth), places)
    return places
