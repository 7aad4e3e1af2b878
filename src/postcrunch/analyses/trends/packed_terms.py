"""All of a post's coded terms in one list, which takes half the room of a list for each kind.

An item is a code above the bits of its kind. A topic's cloud words follow it.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from postcrunch.analyses.trends.rows import Terms
from postcrunch.counting import Lists
from postcrunch.counting.codes import running_total
from postcrunch.native import Int32s, Int64s, inline, kernel
from postcrunch.native.arrays import (
    list_offsets,
    offsets_of,
    pooled,
    to_arrow,
    to_lists,
    to_numpy,
    whole,
)
from postcrunch.native.primitives import get, prefetch, put

KINDS = "author", "people", "tags", "topics", "words"
AUTHOR, PEOPLE, TAGS, TOPICS, WORDS = range(len(KINDS))
KIND_BITS, KIND_MASK = 3, 7
AHEAD = 24  # items whose ranks are fetched before they are needed


def packed(terms: Sequence[Lists]) -> pa.Array:
    """Of each of the `KINDS`, as `Rows` has them."""
    owners = [x.owners().astype(np.int64) for x in terms]
    # By post, and then by topic. The sort is stable, so a topic comes before its words.
    keys = [x << 32 for x in owners[:WORDS]]
    keys[TOPICS] |= np.arange(len(keys[TOPICS]))
    every = np.concatenate([*keys, keys[TOPICS].take(owners[WORDS])])
    items = np.concatenate([x.values << KIND_BITS | kind for kind, x in enumerate(terms)])
    in_order = items.take(np.argsort(every, kind="stable"))
    return to_lists(offsets_of(np.bincount(every >> 32)), to_arrow(in_order))


def sizes_of(lists: pa.Array, rows: Int64s) -> Int64s:
    """How many terms of each kind these rows have."""
    sizes = np.zeros(len(KINDS), np.int64)
    _count_kinds(list_offsets(lists), to_numpy(lists.values), rows, sizes)
    return sizes


class Unpacker:
    """Fills the terms of rows that come in shares. Threads may each add one."""

    def __init__(self, sizes: Sequence[Int64s], orders: Mapping[str, pa.Table]) -> None:
        """With each share's `sizes_of`, and for each kind a code's `rank` and a rank's `name`."""
        self._names = [whole(orders[x]["name"]) for x in KINDS]
        self._ranks = np.concatenate([to_numpy(orders[x]["rank"]) for x in KINDS])
        self._first_ranks = running_total(np.array(list(map(len, self._names))))
        self._cursors = np.cumsum([np.zeros(len(KINDS), np.int64), *sizes], axis=0)
        totals = self._cursors[-1]
        self._starts, self._values = running_total(totals), pooled(totals.sum(), np.int32)
        owners = (AUTHOR, AUTHOR, AUTHOR, TOPICS)  # a row has one author
        self._offsets = [np.zeros(totals[x] + 1, np.int64) for x in owners]

    def add(self, share: int, lists: pa.Array, rows: Int64s) -> None:
        given = list_offsets(lists), to_numpy(lists.values), rows, self._ranks, self._first_ranks
        _unpack(*given, self._starts, self._cursors[share].copy(), self._values, *self._offsets)

    def terms(self) -> dict[str, Terms]:
        authors, *others = np.split(self._values, self._starts[1:-1])
        lists = map(Lists, self._offsets, others)
        found = Terms.one_each(authors, self._names[AUTHOR]), *map(Terms, lists, self._names[1:])
        return dict(zip(KINDS, found, strict=True))


@kernel
def _count_kinds(offsets: Int32s, items: Int32s, rows: Int64s, sizes: Int64s) -> int:
    for at in range(len(rows)):
        for place in range(get(offsets, get(rows, at)), get(offsets, get(rows, at) + 1)):
            kind = get(items, place) & KIND_MASK
            put(sizes, kind, get(sizes, kind) + 1)
    return 0


@inline
def _place_of(item: int, first_ranks: Int64s) -> int:
    return get(first_ranks, item & KIND_MASK) + (item >> KIND_BITS)


@kernel
def _unpack(
    offsets: Int32s,
    items: Int32s,
    rows: Int64s,
    ranks: Int32s,
    first_ranks: Int64s,
    starts: Int64s,
    cursors: Int64s,
    values: Int32s,
    people: Int64s,
    tags: Int64s,
    topics: Int64s,
    words: Int64s,
) -> int:
    """Each kind has its own stretch of `ranks` and of `values`. No branch depends on the kind."""
    for at in range(len(rows)):
        for place in range(get(offsets, get(rows, at)), get(offsets, get(rows, at) + 1)):
            later = get(items, min(place + AHEAD, len(items) - 1))
            prefetch(ranks, _place_of(later, first_ranks))
            kind = get(items, place) & KIND_MASK
            rank = get(ranks, _place_of(get(items, place), first_ranks))
            put(values, get(starts, kind) + get(cursors, kind), rank)
            put(cursors, kind, get(cursors, kind) + 1)
            put(words, get(cursors, TOPICS), get(cursors, WORDS))
        put(people, get(cursors, AUTHOR), get(cursors, PEOPLE))
        put(tags, get(cursors, AUTHOR), get(cursors, TAGS))
        put(topics, get(cursors, AUTHOR), get(cursors, TOPICS))
    return 0
