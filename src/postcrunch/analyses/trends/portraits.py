"""The posts behind each entry of a list: which they are, their tones, and the most typical."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.analyses.trends.rows import Rows, Terms
from postcrunch.counting import Lists
from postcrunch.counting.codes import running_total
from postcrunch.model.tones import TONES
from postcrunch.native import Bytes, Int32s, Int64s, helper, inline, kernel
from postcrunch.native.arrays import string_buffers, to_arrow
from postcrunch.native.primitives import get, put

# A row's marks are its tone, or NONE, then its grade, and then whether it is an original.
NONE, TONE_BITS, ORIGINAL = len(TONES), 2, 1 << 4
REPOSTS, TYPICAL, FIGURES = NONE + 1, NONE + 2, NONE + 3  # of an entry, after a count for each tone
DAMPING = 2  # terms added to each post's own, so that one common term does not make a post typical
SCALE, LIKENESS_BITS = 1 << 10, 56


class Uses(NamedTuple):
    """For each entry, the rows that have its term, and where in the terms' values that is."""

    rows: Lists
    places: Lists


def uses_of(members: Lists, terms: Terms, entries: Lists, counts: Int64s) -> Uses:
    """`members` are each report's rows, `entries` its codes, and `counts` their rows' numbers."""
    offsets = running_total(counts)
    rows, places = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.int32)
    cursors = np.full(len(terms.names), -1, np.int64)
    _find_uses(*members, *terms.lists, *entries, offsets, cursors, rows, places)
    return Uses(Lists(offsets, rows), Lists(offsets, places))


@kernel
def _find_uses(
    member_offsets: Int64s,
    members: Int32s,
    term_offsets: Int64s,
    terms: Int32s,
    entry_offsets: Int64s,
    entries: Int32s,
    starts: Int64s,
    cursors: Int64s,
    rows: Int32s,
    places: Int32s,
) -> int:
    for report in range(len(entry_offsets) - 1):
        own = range(get(entry_offsets, report), get(entry_offsets, report + 1))
        if not len(own):
            continue
        for entry in own:
            put(cursors, get(entries, entry), get(starts, entry))
        for at in range(get(member_offsets, report), get(member_offsets, report + 1)):
            row = get(members, at)
            for place in range(get(term_offsets, row), get(term_offsets, row + 1)):
                cursor = get(cursors, get(terms, place))
                if cursor >= 0:
                    put(rows, cursor, row)
                    put(places, cursor, place)
                    put(cursors, get(terms, place), cursor + 1)
        for entry in own:
            put(cursors, get(entries, entry), -1)
    return 0


class Portraits:
    """The typical post has the commonest tone, and is an original of the best grade if any is.

    Of those it has the most in common with the others of that tone, and then is the earliest.
    """

    def __init__(self, rows: Rows, topics: Terms, words: Terms) -> None:
        self._rows, self._codes = rows, (len(topics.names), len(words.names))
        self._topics, self._words = topics.lists, words.lists
        self._marks = np.minimum(rows.tone, NONE) | rows.grade << TONE_BITS
        self._marks |= np.uint8(ORIGINAL) * ~rows.repost

    def of(self, entries: Lists) -> dict[str, pa.Array]:
        """The fields for these lists of rows."""
        rows, figures = self._rows, np.zeros(entries.size * FIGURES, np.int64)
        counters = np.zeros(self._codes[0], np.int64), np.zeros(self._codes[1], np.int64)
        order = rows.time, *string_buffers(rows.id), rows.digest
        given = *entries, self._marks, *self._topics, *self._words, *counters, *order
        _portray(*given, figures)
        columns = figures.reshape(-1, FIGURES).T
        typical = to_arrow(columns[TYPICAL], columns[TYPICAL] >= 0)
        return {
            "reposts": to_arrow(columns[REPOSTS]),
            **{tone: to_arrow(columns[at]) for at, tone in enumerate(TONES)},
            "typical_id": rows.id.take(typical),
            "typical_text": rows.texts_at(columns[TYPICAL]),
        }


@inline
def _tally(terms: tuple[Int64s, Int32s, Int64s], row: int, stamp: int) -> None:
    """A count below the entry's `stamp` is an earlier entry's."""
    offsets, codes, counter = terms
    for at in range(get(offsets, row), get(offsets, row + 1)):
        put(counter, get(codes, at), max(get(counter, get(codes, at)), stamp) + 1)


@inline
def _shared(terms: tuple[Int64s, Int32s, Int64s], row: int, stamp: int, posts: int) -> int:
    """The roots of how many other posts have each of its terms, so that several common terms
    outweigh the commonest. A term that all have tells none apart.
    """
    (offsets, codes, counter), total = terms, 0
    for at in range(get(offsets, row), get(offsets, row + 1)):
        count = get(counter, get(codes, at)) - stamp
        total += int(SCALE * math.sqrt(count - 1)) if count < posts else 0
    return total


@inline
def _size(terms: tuple[Int64s, Int32s, Int64s], row: int) -> int:
    return get(terms[0], row + 1) - get(terms[0], row)


@helper
def _is_before(order: tuple[Int64s, Int32s, Bytes, Int64s], one: int, other: int) -> bool:
    """By time, and then by id as numbers go. Only its text tells apart two posts of one id."""
    times, offsets, ids, digests = order
    if get(times, one) != get(times, other):
        return get(times, one) < get(times, other)
    mine, theirs = get(offsets, one), get(offsets, other)
    size, their_size = get(offsets, one + 1) - mine, get(offsets, other + 1) - theirs
    if size != their_size:
        return size < their_size
    for step in range(size):
        if get(ids, mine + step) != get(ids, theirs + step):
            return get(ids, mine + step) < get(ids, theirs + step)
    return get(digests, one) < get(digests, other)


@inline
def _count_tones(rows: Int32s, own: range, marks: Bytes, figures: Int64s, base: int) -> int:
    """Gives the commonest, which is the first of equals."""
    for at in own:
        mark = get(marks, get(rows, at))
        put(figures, base + (mark & NONE), get(figures, base + (mark & NONE)) + 1)
        put(figures, base + REPOSTS, get(figures, base + REPOSTS) + (mark < ORIGINAL))
    commonest, most = NONE, 0
    for tone in range(NONE):
        if get(figures, base + tone) > most:
            commonest, most = tone, get(figures, base + tone)
    return commonest


@kernel
def _portray(
    offsets: Int64s,
    rows: Int32s,
    marks: Bytes,
    topic_offsets: Int64s,
    topic_codes: Int32s,
    word_offsets: Int64s,
    word_codes: Int32s,
    topic_counter: Int64s,
    word_counter: Int64s,
    times: Int64s,
    id_offsets: Int32s,
    ids: Bytes,
    digests: Int64s,
    figures: Int64s,
) -> int:
    topics, words = (
        (topic_offsets, topic_codes, topic_counter),
        (word_offsets, word_codes, word_counter),
    )
    for entry in range(len(offsets) - 1):
        own, base = range(get(offsets, entry), get(offsets, entry + 1)), entry * FIGURES
        tone = _count_tones(rows, own, marks, figures, base)
        stamp, posts, best, typical = entry + 1 << 32, get(figures, base + tone), -1, -1
        for at in own:
            if get(marks, get(rows, at)) & NONE == tone:
                _tally(topics, get(rows, at), stamp)
                _tally(words, get(rows, at), stamp)
        for at in own:
            row = get(rows, at)
            merit = get(marks, row) >> TONE_BITS << LIKENESS_BITS
            if get(marks, row) & NONE != tone or merit >> LIKENESS_BITS < best >> LIKENESS_BITS:
                continue
            shared = _shared(topics, row, stamp, posts) + _shared(words, row, stamp, posts)
            merit += shared // (_size(topics, row) + _size(words, row) + DAMPING)
            order = times, id_offsets, ids, digests
            if merit > best or (merit == best and _is_before(order, row, typical)):
                best, typical = merit, row
        put(figures, base + TYPICAL, typical)
    return 0
