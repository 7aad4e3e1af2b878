"""An inverted index of up to 65,536 texts: a sorted table of each `word` and the `rows` with it.

Its words are the runs of letters that a term can match whole, or the start of. A run ends with its
first character of a script that has no spaces, and is left out if that is all of it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from postcrunch.counting.coder import distinct, once_per_list
from postcrunch.counting.codes import Lists, inverted, sorted_names
from postcrunch.model.terms import PREFIX, terms_of
from postcrunch.native import Bools, Bytes, Int32s, inline, kernel
from postcrunch.native.arrays import (
    list_offsets,
    pooled,
    string_buffers,
    strings,
    table_of,
    to_arrow,
    to_lists,
    to_numpy,
    to_strings,
    whole,
)
from postcrunch.native.primitives import get, put
from postcrunch.text.searchable import (
    LETTER,
    UNSPACED,
    class_at,
    copy_bytes,
    letters_end,
    searchable_texts,
)

MOST_ROWS = 1 << 16


@kernel
def _split(
    offsets: Int32s, data: Bytes, classes: Bytes, rows: Int32s, ends: Int32s, out: Bytes
) -> int:
    count = to = 0
    for row in range(len(offsets) - 1):
        at, end, before = get(offsets, row), get(offsets, row + 1), 0
        while at < end:
            kind, after = class_at(data, at, classes)
            if kind == LETTER and before < LETTER:
                after = letters_end(data, after, end, classes)
                if after < end and class_at(data, after, classes)[0] == UNSPACED:
                    after = class_at(data, after, classes)[1]
                to, count = copy_bytes(data, at, after, out, to), count + 1
                put(ends, count, to)
            at, before = after, kind
        put(rows, row + 1, count)
    return count


def _runs(texts: pa.Array) -> tuple[Int32s, pa.Array]:
    """Where each text's words start, and all the words."""
    folded, tables = searchable_texts(texts)
    rows, out = np.zeros(len(texts) + 1, np.int32), pooled(len(folded.data), np.uint8)
    ends = pooled(len(out) // 2 + len(rows), np.int32)
    ends[0] = 0
    return rows, to_strings(ends[: _split(*folded, tables.classes, rows, ends, out) + 1], out)


def index_of(texts: pa.Array) -> pa.Table:
    rows, words = _runs(texts)
    codes, names = distinct(words)
    places, names = sorted_names(names)
    each = Lists(rows.astype(np.int64), places.take(codes)).keeping(once_per_list(rows, codes))
    offsets, found = inverted(each, len(names))
    listed = to_lists(offsets.astype(np.int32), to_arrow(found.astype(np.uint16)))
    return table_of(word=names, rows=listed)


class Lookup(NamedTuple):
    """A column's terms as words of an index. A text with a term has all the term's words."""

    terms: Int32s  # where each term's words start
    words: pa.Array
    is_prefix: Bytes
    is_exact: bool  # and a text with all of them has the term


def lookup_for(column: str) -> Lookup | None:
    """None if one of its terms has no word that an index holds."""
    terms = terms_of(column)
    stems = [term.removesuffix(PREFIX) for term in terms]
    starts, words = _runs(strings(stems))
    if not np.diff(starts).all():
        return None
    lasts = words.take(to_arrow(starts[1:] - 1)).to_pylist()
    is_prefix = np.zeros(len(words), np.uint8)
    is_prefix[starts[1:] - 1] = [x.endswith(y + PREFIX) for x, y in zip(terms, lasts, strict=True)]
    return Lookup(starts, words, is_prefix, stems == lasts)


@inline
def _compare(data: Bytes, at: int, end: int, sought: Bytes, start: int, stop: int) -> int:
    """-1 or 2 if a word sorts before or after all that start so, 0 if it is equal, or else 1."""
    for step in range(stop - start):
        if at + step == end or get(data, at + step) < get(sought, start + step):
            return -1
        if get(data, at + step) > get(sought, start + step):
            return 2
    return int(end - at > stop - start)


@kernel
def _look_up(
    terms: Int32s,
    ends: Int32s,
    sought: Bytes,
    is_prefix: Bytes,
    offsets: Int32s,
    data: Bytes,
    lists: Int32s,
    rows: NDArray[np.uint16],
    reached: Int32s,
    found: Bytes,
) -> int:
    """A row has `reached` past a word if it has that word and the earlier ones of its term."""
    for term in range(len(terms) - 1):
        first, last = get(terms, term), get(terms, term + 1) - 1
        for word in range(first, last + 1):
            start, stop, low, high = get(ends, word), get(ends, word + 1), 0, len(offsets) - 1
            while low < high:
                at = (low + high) // 2
                if _compare(data, get(offsets, at), get(offsets, at + 1), sought, start, stop) < 0:
                    low = at + 1
                else:
                    high = at
            for at in range(low, len(offsets) - 1):
                order = _compare(data, get(offsets, at), get(offsets, at + 1), sought, start, stop)
                if order > get(is_prefix, word):
                    break
                for item in range(get(lists, at), get(lists, at + 1)):
                    row = get(rows, item)
                    if word == first or get(reached, row) == word:
                        put(reached, row, word + 1)
                        put(found, row, get(found, row) | (word == last))
    return 0


def candidates(index: pa.Table, size: int, lookups: Sequence[Lookup]) -> Bools:
    """A row for each lookup, which says whether each of `size` texts may have one of its terms."""
    lists, found = whole(index["rows"]), np.zeros((len(lookups), size), np.uint8)
    held = *string_buffers(whole(index["word"])), list_offsets(lists), to_numpy(lists.values)
    for lookup, out in zip(lookups, found, strict=True):
        sought = lookup.terms, *string_buffers(lookup.words), lookup.is_prefix
        _look_up(*sought, *held, np.full(size, -1, np.int32), out)
    return found.view(bool)
