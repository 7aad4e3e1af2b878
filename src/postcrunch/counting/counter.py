"""For each group of items, add the items' codes into one dense counter and keep the best few."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from postcrunch.counting.codes import Lists, costs_of, running_total
from postcrunch.native import Int32s, Int64s, helper, inline, kernel
from postcrunch.native.primitives import get, prefetch, put

Doubles = NDArray[np.float64]
COUNT, JACCARD, NPMI = range(3)
SCORES = {"count": COUNT, "jaccard": JACCARD, "npmi": NPMI}
ASIDE_BITS = 32  # a weighted count is in the high half, with a count on the side in the low half
AHEAD = 6  # items fetched before they are counted
_NONE = np.empty(0, np.int64)


class Scoring(NamedTuple):
    """`jaccard` and `npmi` take group i to be the items that hold code i, as in `related`."""

    name: str = "count"
    least: int = 1  # a lower count is no result
    skip_own: bool = False  # leave code i out of group i


class Best(NamedTuple):
    """Each group's codes, best first and then by code, with their counts."""

    codes: Lists
    counts: Int64s
    asides: Int64s
    scores: Doubles
    totals: Int64s  # of the codes that each group has at all


@inline
def add_to(counter: Int32s | Int64s, touched: Int32s, count: int, code: int, weight: int) -> int:
    """`touched` lists the `count` codes whose counters are above 0. Returns the new count."""
    before = get(counter, code)
    put(counter, code, before + weight)
    put(touched, count, code)
    return count + (before == 0)


@inline
def _add_up(
    groups: tuple[Int64s, Int32s],
    group: int,
    items: tuple[Int64s, Int32s],
    weights: Int64s,
    counter: Int32s | Int64s,
    touched: Int32s,
) -> int:
    (offsets, codes), members, count = items, groups[1], 0
    at, stop = get(groups[0], group), get(groups[0], group + 1)
    while at < stop:
        prefetch(offsets, get(members, min(at + 2 * AHEAD, len(members) - 1)))
        prefetch(codes, get(offsets, get(members, min(at + AHEAD, len(members) - 1))))
        item, run = get(members, at), 1
        weight = get(weights, at) if len(weights) else 1
        # Items in a row are one stretch of codes, which spares a mispredicted end for each.
        while not len(weights) and at + run < stop and get(members, at + run) == item + run:
            run += 1
        at += run
        for place in range(get(offsets, item), get(offsets, item + run)):
            count = add_to(counter, touched, count, get(codes, place), weight)
    return count


@inline
def _share(kind: int, both: int, offsets: Int64s, one: int, other: int, total: int) -> float:
    ones = get(offsets, one + 1) - get(offsets, one)
    others = get(offsets, other + 1) - get(offsets, other)
    if kind == JACCARD:
        return both / (ones + others - both)
    if both == total:
        return 1.0
    return math.log(float(both) * total / (float(ones) * others)) / math.log(total / both)


@inline
def _is_worse(score: float, code: int, scores: Doubles, codes: Int32s, at: int) -> bool:
    return score < scores[at] or (score == scores[at] and code > get(codes, at))


@helper
def _sink(heap: tuple[Doubles, Int32s, Int64s], base: int, size: int, at: int) -> None:
    """Restore a heap whose root is its worst entry."""
    scores, codes, sums = heap
    score, code, total = scores[base + at], get(codes, base + at), get(sums, base + at)
    while 2 * at + 1 < size:
        child = base + 2 * at + 1
        if 2 * at + 2 < size:
            child += _is_worse(scores[child + 1], get(codes, child + 1), scores, codes, child)
        if _is_worse(score, code, scores, codes, child):
            break
        _set(heap, base + at, scores[child], get(codes, child), get(sums, child))
        at = child - base
    _set(heap, base + at, score, code, total)


@inline
def _set(
    heap: tuple[Doubles, Int32s, Int64s], at: int, score: float, code: int, total: int
) -> None:
    heap[0][at] = score
    put(heap[1], at, code)
    put(heap[2], at, total)


@inline
def _heapify(heap: tuple[Doubles, Int32s, Int64s], base: int, size: int) -> None:
    for at in range(size // 2 - 1, -1, -1):
        _sink(heap, base, size, at)


@inline
def _sort(heap: tuple[Doubles, Int32s, Int64s], base: int, size: int) -> None:
    scores, codes, sums = heap
    for last in range(base + size - 1, base, -1):
        worst = scores[base], get(codes, base), get(sums, base)
        _set(heap, base, scores[last], get(codes, last), get(sums, last))
        _set(heap, last, *worst)
        _sink(heap, base, last - base, 0)


@kernel
def _count_groups(
    group_offsets: Int64s,
    members: Int32s,
    item_offsets: Int64s,
    item_codes: Int32s,
    weights: Int64s,
    first: int,
    top: int,
    kind: int,
    least: int,
    skip_own: int,
    counter: Int32s | Int64s,
    touched: Int32s,
    totals: Int64s,
    sizes: Int64s,
    scores: Doubles,
    codes: Int32s,
    sums: Int64s,
) -> int:
    heap, base, shift = (scores, codes, sums), 0, ASIDE_BITS if len(weights) else 0
    for group in range(first, first + len(sizes)):
        groups, items, size = (group_offsets, members), (item_offsets, item_codes), 0
        bar = least << 32  # most codes fall short of this one comparison, of count and then code
        put(totals, group - first, _add_up(groups, group, items, weights, counter, touched))
        for at in range(get(totals, group - first)):
            code = get(touched, at)
            total = get(counter, code)
            put(counter, code, 0)
            count = total >> shift
            if count << 32 | 0x7FFFFFFF - code < bar or (skip_own and code == group):
                continue
            score = float(count)
            if kind in (JACCARD, NPMI):
                score = _share(kind, count, group_offsets, group, code, len(item_offsets) - 1)
            if size == top and _is_worse(score, code, scores, codes, base):
                continue
            if size == top:
                _set(heap, base, score, code, total)
                _sink(heap, base, size, 0)
            else:
                _set(heap, base + size, score, code, total)
                size += 1
                if size == top:
                    _heapify(heap, base, size)
            if size == top and kind not in (JACCARD, NPMI):
                bar = int(scores[base]) << 32 | 0x7FFFFFFF - get(codes, base)
        if size < top:
            _heapify(heap, base, size)
        _sort(heap, base, size)
        put(sizes, group - first, size)
        base += size
    return base


def best_companions(
    groups: Lists,
    items: Lists,
    codes: int,
    top: int,
    *,
    chosen: range | None = None,
    weights: Int64s = _NONE,
    scoring: Scoring = Scoring(),  # noqa: B008 (immutable)
) -> Best:
    """`groups` lists items, and `items` lists codes below `codes`, each once. `top` 0 keeps all.

    Any `weights` are of the groups' values.
    """
    chosen, top = range(groups.size) if chosen is None else chosen, min(top or codes, codes)
    room = len(chosen) * top
    if room > 1 << 22:  # no more can be found than are counted
        room = int(np.minimum(costs_of(groups, items, chosen), top).sum())
    # Plain counts are kept narrow, so that more of the counter stays in the cache.
    counter: NDArray[Any] = np.zeros(codes, np.int64 if len(weights) else np.int32)
    scores, kept, sums = np.empty(room), np.empty(room, np.int32), np.empty(room, np.int64)
    (totals, sizes), touched = np.zeros((2, len(chosen)), np.int64), np.empty(codes + 1, np.int32)
    rules = chosen.start, top, SCORES[scoring.name], scoring.least, scoring.skip_own
    found = _count_groups(
        *groups, *items, weights, *rules, counter, touched, totals, sizes, scores, kept, sums
    )
    counts, asides = divmod(sums[:found], 1 << ASIDE_BITS if len(weights) else 1)
    return Best(Lists(running_total(sizes), kept[:found]), counts, asides, scores[:found], totals)
