"""Strings as integer codes, and lists of codes."""

import bisect
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.counting.coder import Coder
from postcrunch.native import Bools, Bytes, Int32s, Int64s, Words, kernel
from postcrunch.native.arrays import string_buffers, to_arrow, to_numpy
from postcrunch.native.primitives import get, put
from postcrunch.scan.navigate import find_owners
from postcrunch.scan.syntax import word_before


def running_total(sizes: np.ndarray) -> Int64s:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


@kernel
def _tally(codes: Int32s, weights: Int64s, out: Int64s) -> int:
    for at in range(len(codes)):
        weight = get(weights, at) if len(weights) else 1
        put(out, get(codes, at), get(out, get(codes, at)) + weight)
    return 0


def tally(codes: Int32s, count: int, weights: Int64s | None = None) -> Int64s:
    """Like `np.bincount`, which widens its codes first, and adds weights as floats."""
    out = np.zeros(count, np.int64)
    _tally(codes, out[:0] if weights is None else weights, out)
    return out


def renumbered(count: int, *arrays: Int32s) -> tuple[Int64s, list[Int32s]]:
    """Those of so many codes that are used, and the arrays with each one's place among them."""
    used = np.flatnonzero(sum(tally(x, count) for x in arrays))
    places = np.empty(count, np.int32)
    places[used] = np.arange(len(used))
    return used, [places[x] for x in arrays]


class Lists(NamedTuple):
    """List i is `values[offsets[i]:offsets[i + 1]]`."""

    offsets: Int64s
    values: Int32s

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    def owners(self) -> Int32s:
        owners = np.empty(len(self.values), np.int32)
        find_owners(self.offsets, owners)
        return owners

    def keeping(self, chosen: Bools) -> "Lists":
        offsets = np.empty(len(self.offsets), np.int64)
        _count_before(self.offsets, np.ascontiguousarray(chosen).view(np.uint8), offsets)
        return Lists(offsets, self.values.compress(chosen))


@kernel
def _count_before(offsets: Int32s | Int64s, chosen: Bytes, out: Int64s) -> int:
    count = at = 0
    for row in range(len(offsets)):
        while at < get(offsets, row):
            count, at = count + get(chosen, at), at + 1
        put(out, row, count)
    return 0


def coded(chunks: Iterable[pa.Array]) -> tuple[Int32s, pa.Array]:
    """Codes for strings without nulls, and their names. Codes sort as the names do.

    A chunk may be dictionary-encoded already, and then only the names that it uses are touched.
    """
    coder, found = Coder(), [np.empty(0, np.int32)]
    for chunk in chunks:
        if not pa.types.is_dictionary(chunk.type):
            found.append(coder.codes(chunk))
            continue
        used = np.zeros(len(chunk.dictionary), bool)
        used[indices := to_numpy(chunk.indices)] = True
        codes = np.empty(len(used), np.int32)
        codes[used] = coder.codes(chunk.dictionary.filter(to_arrow(used)))
        found.append(codes.take(indices))
    ranks, names = sorted_names(coder.names())
    return ranks.take(np.concatenate(found)), names


def sorted_names(names: pa.Array) -> tuple[Int32s, pa.Array]:
    """Each name's place once they are sorted, and the sorted names.

    Sorting numbers is far quicker than sorting strings, so the first eight bytes go first.
    """
    heads = np.empty(len(names), np.uint64)
    _read_heads(*string_buffers(names), heads)
    order = np.argsort(heads.byteswap(inplace=True))
    tied = np.append(np.diff(heads.take(order)) == 0, False)[: len(order)]
    places = np.flatnonzero(tied | np.roll(tied, 1))
    order[places] = order[places].take(
        to_numpy(pc.sort_indices(names.take(to_arrow(order[places])))).view(np.int64)
    )
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return ranks, names.take(to_arrow(order))


def code_of(names: pa.Array, name: str) -> int | None:
    """Among sorted names."""
    code = bisect.bisect_left(names, name, key=lambda x: x.as_py())
    return code if code < len(names) and names[code].as_py() == name else None


@kernel
def _read_heads(offsets: Int32s, data: Bytes, out: Words) -> int:
    for row in range(len(out)):
        put(out, row, word_before(data, get(offsets, row), get(offsets, row + 1)))
    return 0


@kernel
def _scatter(offsets: Int64s, values: Int32s, places: Int64s, out: Int32s) -> int:
    for owner in range(len(offsets) - 1):
        for at in range(get(offsets, owner), get(offsets, owner + 1)):
            value = get(values, at)
            put(out, get(places, value), owner)
            put(places, value, get(places, value) + 1)
    return 0


def inverted(lists: Lists, codes: int, out: Int32s | None = None) -> Lists:
    """For each code, the lists that hold it."""
    offsets = running_total(tally(lists.values, codes))
    out = np.empty_like(lists.values) if out is None else out
    _scatter(*lists, offsets[:-1].copy(), out)
    return Lists(offsets, out)


def grouped(groups: Int32s, count: int, chosen: Bools | None = None) -> Lists:
    """For each group, the rows that are in it, or the `chosen` ones."""
    chosen = np.ones(len(groups), bool) if chosen is None else np.ascontiguousarray(chosen)
    offsets, rows = np.zeros(count + 2, np.int64), np.empty(np.count_nonzero(chosen), np.int32)
    _group(groups, chosen.view(np.uint8), offsets, rows)
    return Lists(offsets[:-1], rows)


@kernel
def _group(groups: Int32s, chosen: Bytes, offsets: Int64s, out: Int32s) -> int:
    """A group's size is counted two places on. One place on, its start then moves to its end."""
    for row in range(len(groups)):
        if get(chosen, row):
            put(offsets, get(groups, row) + 2, get(offsets, get(groups, row) + 2) + 1)
    for at in range(2, len(offsets)):
        put(offsets, at, get(offsets, at) + get(offsets, at - 1))
    for row in range(len(groups)):
        if get(chosen, row):
            put(out, get(offsets, get(groups, row) + 1), row)
            put(offsets, get(groups, row) + 1, get(offsets, get(groups, row) + 1) + 1)
    return 0


@kernel
def _add_sizes(offsets: Int64s, members: Int32s, item_offsets: Int64s, out: Int64s) -> int:
    for group in range(len(out)):
        for at in range(get(offsets, group), get(offsets, group + 1)):
            item = get(members, at)
            put(out, group, get(out, group) + get(item_offsets, item + 1) - get(item_offsets, item))
    return 0


def costs_of(groups: Lists, items: Lists, chosen: range | None = None) -> Int64s:
    """How many codes each group's items hold in all."""
    chosen = range(groups.size) if chosen is None else chosen
    out = np.zeros(len(chosen), np.int64)
    _add_sizes(groups.offsets[chosen.start :], groups.values, items.offsets, out)
    return out
