"""Which words or phrases each text counts for, and how many texts count for each."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.counting.coder import distinct
from postcrunch.native import Bytes, Int32s, Int64s, kernel
from postcrunch.native.arrays import list_offsets, pooled, table_of, to_arrow, to_lists, to_numpy
from postcrunch.native.primitives import get, prefetch, put, rarely
from postcrunch.text.stop_words import mark_stop_words
from postcrunch.text.words import MINOR, NAMED, STOP, phrases_of, words_of

WORD, SET, POSTS, IN_NAMES, FIELDS = range(5)  # of one word's count in one set of texts
AHEAD = 4  # texts whose counts are fetched before they are added to


class Uses(NamedTuple):
    """Text i has those from `rows[i]` to `rows[i + 1]`, one for each of its distinct words.

    A use is twice the word's code, and NAMED if the text has the word only as part of a name.
    """

    rows: Int32s
    uses: Int32s
    names: pa.Array

    @classmethod
    def of(cls, batch: pa.RecordBatch, size: int = 1, keep_stop_words: bool = False) -> "Uses":
        """Of the batch's `text` and `langs`."""
        words, left_out = words_of(batch["text"]), 0 if keep_stop_words else STOP | MINOR
        if size == 1 or not keep_stop_words:
            codes, names = distinct(words.spellings)
        if not keep_stop_words:
            mark_stop_words(words, codes, names, batch["langs"])
        if size > 1:
            words = phrases_of(words, size, left_out)
            codes, names = distinct(words.spellings)
        rows, uses = np.zeros_like(words.rows), pooled(len(codes), np.int32)
        places = np.full(len(names), -1, np.int32)
        count = _list_uses(words.rows, codes, words.flags, left_out, places, rows, uses)
        return cls(rows, uses[:count], names)

    def holders(self, code: int) -> Int64s:
        return np.searchsorted(self.rows, np.flatnonzero(self.uses >> 1 == code), "right") - 1

    def recoded(self, codes: Int32s) -> pa.Array:
        """As a list for each text, where each name has one of these codes instead."""
        uses = 2 * codes.take(self.uses >> 1) | self.uses & NAMED
        return to_lists(self.rows, to_arrow(uses))

    def counted(self, sets: Int64s) -> pa.Table:
        """For each `set` of the texts and each `word`, its `posts`, and those `in_names` only."""
        order = np.argsort(sets, kind="stable")
        sets = sets[order]
        most = min(len(self.uses), len(self.names) * (1 + int(np.count_nonzero(np.diff(sets)))))
        places, counts = np.full(len(self.names), -1, np.int64), pooled(most * FIELDS, np.int32)
        filled = _count_sets(order, sets, self.rows, self.uses, places, counts)
        word, number, posts, in_names = map(to_arrow, counts[:filled].reshape(-1, FIELDS).T)
        return table_of(set=number, word=self.names.take(word), posts=posts, in_names=in_names)


def add_uses(lists: pa.Array, texts: Int64s, posts: Int32s, in_names: Int32s) -> None:
    """To the counts of each code, for these texts of `Uses.recoded`."""
    _add_uses(list_offsets(lists), to_numpy(lists.values), texts, posts, in_names)


@kernel
def _list_uses(
    rows: Int32s,
    codes: Int32s,
    flags: Bytes,
    left_out: int,
    places: Int32s,
    new_rows: Int32s,
    uses: Int32s,
) -> int:
    """`places` has where each code's last use is. Returns the number of uses."""
    count = 0
    for row in range(len(rows) - 1):
        for word in range(get(rows, row), get(rows, row + 1)):
            code, flag = get(codes, word), get(flags, word)
            if flag & left_out:
                continue
            if rarely(get(places, code) >= get(new_rows, row)):
                put(uses, get(places, code), get(uses, get(places, code)) & (flag | ~NAMED))
            else:
                put(places, code, count)
                put(uses, count, 2 * code | flag & NAMED)
                count += 1
        put(new_rows, row + 1, count)
    return count


@kernel
def _count_sets(
    order: Int64s, sets: Int64s, rows: Int32s, uses: Int32s, places: Int64s, counts: Int32s
) -> int:
    """`order` lists the texts, each set's together. Returns how much of `counts` it has filled."""
    filled = own = 0
    for step in range(len(order)):
        row = get(order, step)
        if step and get(sets, step) != get(sets, step - 1):
            own = filled
        for use in range(get(rows, row), get(rows, row + 1)):
            code = get(uses, use) >> 1
            at = get(places, code)
            if at < own:
                at, filled = filled, filled + FIELDS
                put(places, code, at)
                put(counts, at + WORD, code)
                put(counts, at + SET, get(sets, step))
                put(counts, at + POSTS, 0)
                put(counts, at + IN_NAMES, 0)
            put(counts, at + POSTS, get(counts, at + POSTS) + 1)
            put(counts, at + IN_NAMES, get(counts, at + IN_NAMES) + (get(uses, use) & NAMED))
    return filled


@kernel
def _add_uses(rows: Int32s, uses: Int32s, texts: Int64s, posts: Int32s, in_names: Int32s) -> int:
    for text in range(len(texts)):
        row, later = get(texts, text), get(texts, min(text + AHEAD, len(texts) - 1))
        for at in range(get(rows, later), get(rows, later + 1)):
            prefetch(posts, get(uses, at) >> 1)
        for at in range(get(rows, row), get(rows, row + 1)):
            code = get(uses, at) >> 1
            put(posts, code, get(posts, code) + 1)
            if rarely(get(uses, at) & NAMED != 0):
                put(in_names, code, get(in_names, code) + 1)
    return 0
