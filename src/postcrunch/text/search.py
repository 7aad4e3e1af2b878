"""Finding a query's terms in many texts at once. docs/search.md has the rules."""

import functools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from postcrunch.model.terms import PREFIX, terms_of
from postcrunch.native import Bools, Bytes, Int32s, helper, inline, kernel
from postcrunch.native.primitives import get, load_word, lowest_bit, put, shift_down, wrapping_mul
from postcrunch.scan.keys import MIXER
from postcrunch.scan.utf8 import is_continuation
from postcrunch.text.searchable import (
    CODES,
    LETTER,
    LINK,
    PICTURE,
    UNSPACED,
    characters,
    class_at,
    class_before,
    searchable_texts,
)

KEY_BYTES, SLOT_BITS, FEW_TERMS = 4, 14, 64
# A term is the next one in its slot, its column, and then its words. A word is where its bytes
# start and end, and its flags.
NEXT, COLUMN, WORDS = range(3)
START, END, FLAGS, WORD = range(4)
CLEAR_BEFORE, CLEAR_AFTER, LAST = 1, 2, 4  # no letter may touch it there; it ends the term


@inline
def _slot(word: int, mask: int) -> int:
    return shift_down(wrapping_mul(word & mask, MIXER), 64 - SLOT_BITS)


@inline
def _word_end(
    data: Bytes,
    at: int,
    row: tuple[int, int],
    word: int,
    terms: Int32s,
    spelled: Bytes,
    kinds: Bytes,
) -> int:
    """Where a word ends if it stands at `at`, or else 0."""
    start, flags = get(terms, word + START), get(terms, word + FLAGS)
    end = at + get(terms, word + END) - start
    if end > row[1]:
        return 0
    for step in range(end - at):
        if get(data, at + step) != get(spelled, start + step):
            return 0
    if flags & CLEAR_BEFORE and at > row[0] and class_before(data, at, kinds) >= LETTER:
        return 0
    if flags & CLEAR_AFTER and end < row[1] and class_at(data, end, kinds)[0] >= LETTER:
        return 0
    return end


@helper
def _stands_at(
    data: Bytes,
    at: int,
    row: tuple[int, int],
    term: int,
    terms: Int32s,
    spelled: Bytes,
    kinds: Bytes,
) -> bool:
    word = term + WORDS
    while at < row[1]:
        end = _word_end(data, at, row, word, terms, spelled, kinds)
        if end and get(terms, word + FLAGS) & LAST:
            return True
        if end:
            at, word = end, word + WORD
            continue
        kind, after = class_at(data, at, kinds)
        if word == term + WORDS or kind >= LETTER or get(data, at) == LINK:
            break
        at = after
    return False


@kernel
def _fill_slots(size: int, starts: Int32s, spelled: Bytes, terms: Int32s, slots: Int32s) -> int:
    for index in range(len(starts)):
        term = get(starts, index)
        slot = _slot(load_word(spelled, get(terms, term + WORDS + START)), (1 << 8 * size) - 1)
        put(terms, term + NEXT, get(slots, slot))
        put(slots, slot, term)
    return 0


@kernel
def _find(
    offsets: Int32s,
    data: Bytes,
    size: int,
    slots: Int32s,
    taken: Bytes,
    terms: Int32s,
    spelled: Bytes,
    kinds: Bytes,
    found: Bytes,
) -> int:
    """Set found[column, row] for the terms that `slots` lists by their first `size` bytes."""
    rows, row, mask = len(offsets) - 1, 0, (1 << 8 * size) - 1
    end = get(offsets, rows)
    for start in range(0, end, 8):
        hits = 0
        for step in range(8):  # with no branch, and in a table that stays in the first cache
            hits |= get(taken, _slot(load_word(data, start + step), mask)) << step
        while hits and start + lowest_bit(hits) < end:
            at, hits = start + lowest_bit(hits), hits & hits - 1
            term = get(slots, _slot(load_word(data, at), mask))
            while get(offsets, row + 1) <= at:
                row += 1
            bounds = get(offsets, row), get(offsets, row + 1)
            while term and not is_continuation(get(data, at)):
                cell = get(terms, term + COLUMN) * rows + row
                if not get(found, cell):
                    put(found, cell, _stands_at(data, at, bounds, term, terms, spelled, kinds))
                term = get(terms, term + NEXT)
    return 0


def needs_clearing(character: str) -> bool:
    """Whether a word may touch no letter at its end that has this character."""
    if character.isascii():
        return True
    # An emoji may end in a variation selector, a keycap or a joiner.
    is_picture_part = ord(character) >= CODES or character in "\ufe0e\ufe0f\u20e3\u200d"
    return not is_picture_part and characters().classes[ord(character)] not in (PICTURE, UNSPACED)


class Search:
    """For these `says:` columns. Threads may share it."""

    def __init__(self, columns: Sequence[str]) -> None:
        self._count = len(columns)
        terms, spelled, starts = [0], bytearray(), defaultdict(list)
        for number, column in enumerate(columns):
            for term in terms_of(column):
                words = term.removesuffix(PREFIX).split(" ")
                starts[min(len(words[0].encode()), KEY_BYTES)].append(len(terms))
                terms += 0, number
                for word in words:
                    start = len(spelled)
                    spelled += word.encode()
                    flags = CLEAR_BEFORE * needs_clearing(word[0])
                    terms += start, len(spelled), flags | CLEAR_AFTER * needs_clearing(word[-1])
                terms[-1] = terms[-1] & ~(CLEAR_AFTER * term.endswith(PREFIX)) | LAST
        if KEY_BYTES - 1 in starts and 0 < len(starts.get(KEY_BYTES, ())) <= FEW_TERMS:
            starts[KEY_BYTES - 1] += starts.pop(KEY_BYTES)  # one pass the fewer
        self._terms = np.array(terms, np.int32)
        self._spelled = np.frombuffer(spelled + bytes(8), np.uint8)
        self._slots = {size: np.zeros(1 << SLOT_BITS, np.int32) for size in starts}
        for size, slots in self._slots.items():
            _fill_slots(size, np.array(starts[size], np.int32), self._spelled, self._terms, slots)

    def __call__(self, texts: pa.Array) -> Bools:
        """A row for each column, which says whether each text has any of its terms."""
        folded, tables = searchable_texts(texts)
        found = np.zeros(self._count * len(texts), np.uint8)
        for size, slots in self._slots.items():
            taken = (slots > 0).view(np.uint8)
            _find(*folded, size, slots, taken, self._terms, self._spelled, tables.classes, found)
        return found.view(bool).reshape(self._count, len(texts))


@functools.lru_cache(8)
def search_for(columns: tuple[str, ...]) -> Search:
    return Search(columns)
