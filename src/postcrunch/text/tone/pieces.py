"""Tokens to the pieces that the model of tone knows, and whether a text reads as English.

A known word is one piece. Anything else is cut into the likeliest known words, which is how
#worstdayever, "unhelpfulness" and a run of emoji are read.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from postcrunch.native import Bytes, Int32s, Int64s, helper, inline, kernel
from postcrunch.native.primitives import get, leading_zeros, prefetch, put
from postcrunch.text.characters import DIGIT, LOWER, UPPER, character_table, read
from postcrunch.text.features import describe, first_hash, mix, row_of
from postcrunch.text.lexicon import find_slot
from postcrunch.text.tokens import HASHTAG, WORD, Tokens

UNKNOWN = 0  # the row of a name or a character that the model has never seen
# A piece is its word's row above its style.
PLAIN, CAPITALISED, SHOUTED, PART, STYLES = range(5)
STYLE_BITS = 2
LONGEST_CUT = 32  # characters of one token that are read, if it must be cut
LONGEST_PART = 14
PART_COST, UNKNOWN_COST = 6, 32  # in bits, to which a known word adds those of its rank
LAST_LATIN = 0x24F
SIEVE_BITS = 1 << 21
CODE, COST, NEXT, ROW, FIELDS = range(5)  # of each character of a token that is being cut

Signs = NDArray[np.int8]


class Vocabulary(NamedTuple):
    slots: Int64s  # pairs of a word's hash and its row. Commoner words have lower rows
    sieve: Bytes  # a bit for each word. Most pieces that are tried are none, and stop here
    languages: Signs  # of each row: 1 if it tells of English, -1 if of another language

    @classmethod
    def of(cls, hashes: Int64s, languages: Signs) -> "Vocabulary":
        slots, sieve = np.zeros(2 * 3 * len(hashes), np.int64), np.zeros(SIEVE_BITS // 8, np.uint8)
        _fill_slots(hashes, slots, sieve)
        return cls(slots, sieve, languages)


class Pieces(NamedTuple):
    """Those of text `n` are from `offsets[n]` to `offsets[n + 1]`."""

    offsets: Int32s
    values: Int32s
    is_english: Bytes


def hashes_of(tokens: Tokens) -> Int64s:
    """What `describe` gives each token, as the tagger also does."""
    hashes = np.empty(len(tokens.starts), np.int64)
    _hash_tokens(tokens.data, tokens.starts, tokens.ends, tokens.kinds, character_table(), hashes)
    return hashes


def pieces_of(tokens: Tokens, hashes: Int64s, vocabulary: Vocabulary) -> Pieces:
    found = Pieces(
        np.zeros_like(tokens.offsets),
        np.empty(len(tokens.data), np.int32),
        np.empty(len(tokens.offsets) - 1, np.uint8),
    )
    letters = np.empty((LONGEST_CUT + 1) * FIELDS, np.int32)
    arguments = *tokens, hashes, character_table(), *vocabulary, letters, *found
    count = _list_pieces(*arguments)
    return found._replace(values=found.values[:count])


@kernel
def _fill_slots(hashes: Int64s, slots: Int64s, sieve: Bytes) -> int:
    for row in range(UNKNOWN + 1, len(hashes)):
        at = find_slot(slots, len(slots) // 2, get(hashes, row))
        put(slots, at, get(hashes, row))
        put(slots, at + 1, row)
        bit = get(hashes, row) & SIEVE_BITS - 1
        put(sieve, bit >> 3, get(sieve, bit >> 3) | 1 << (bit & 7))
    return 0


@kernel
def _hash_tokens(
    data: Bytes, starts: Int32s, ends: Int32s, kinds: Bytes, table: Int32s, hashes: Int64s
) -> int:
    for token in range(len(hashes)):
        parts = describe(data, get(starts, token), get(ends, token), get(kinds, token), table)
        put(hashes, token, parts[0])
    return 0


@inline
def _row(slots: Int64s, word: int) -> int:
    return get(slots, find_slot(slots, len(slots) // 2, word) + 1)


@inline
def _style(data: Bytes, start: int, table: Int32s) -> int:
    _, group, second = read(data, start, table)
    return (group == UPPER) * (CAPITALISED + (read(data, second, table)[1] == UPPER))


@kernel
def _list_pieces(
    data: Bytes,
    offsets: Int32s,
    starts: Int32s,
    ends: Int32s,
    kinds: Bytes,
    hashes: Int64s,
    table: Int32s,
    slots: Int64s,
    sieve: Bytes,
    languages: Signs,
    letters: Int32s,
    bounds: Int32s,
    pieces: Int32s,
    is_english: Bytes,
) -> int:
    count = 0
    for text in range(len(offsets) - 1):
        english = foreign = 0
        for token in range(get(offsets, text), get(offsets, text + 1)):
            ahead = get(hashes, min(token + 8, len(hashes) - 1))
            prefetch(slots, 2 * row_of(ahead, len(slots) // 2))
            start, end, kind = get(starts, token), get(ends, token), get(kinds, token)
            word, style = get(hashes, token), _style(data, start, table)
            if kind == HASHTAG:
                start, style = read(data, start, table)[2], PART
                word = describe(data, start, end, WORD, table)[0]
            row = _row(slots, word)
            if row != UNKNOWN or style == CAPITALISED:  # "Killarney" is no "kill"
                put(pieces, count, row << STYLE_BITS | style)
                count += 1
            else:
                count = _cut(data, start, end, table, slots, sieve, letters, pieces, count)
            if kind == WORD:
                english += get(languages, row) > 0
                foreign += get(languages, row) < 0
                if row == UNKNOWN:
                    foreign += _strangeness(data, start, end, table)
        put(bounds, text + 1, count)
        put(is_english, text, int(foreign <= english + 1))
    return count


@inline
def _strangeness(data: Bytes, start: int, end: int, table: Int32s) -> int:
    """How many foreign words an unknown one counts as. Some scripts have no spaces."""
    code, group, _ = read(data, start, table)
    if code > LAST_LATIN and group > DIGIT:
        return 1 + (end - start) // 6
    return group == LOWER


@helper
def _cut(
    data: Bytes,
    start: int,
    end: int,
    table: Int32s,
    slots: Int64s,
    sieve: Bytes,
    letters: Int32s,
    pieces: Int32s,
    count: int,
) -> int:
    """Add the cheapest pieces that spell a token, and give the new count."""
    size = 0
    while start < end and size < LONGEST_CUT:
        code, _, start = read(data, start, table)
        put(letters, size * FIELDS + CODE, code)
        size += 1
    put(letters, size * FIELDS + COST, 0)
    for first in range(size - 1, -1, -1):
        _choose_piece(first, size, slots, sieve, letters)
    at = 0
    while at < size:
        put(pieces, count, get(letters, at * FIELDS + ROW) << STYLE_BITS | PART)
        at, count = get(letters, at * FIELDS + NEXT), count + 1
    return count


@inline
def _choose_piece(first: int, size: int, slots: Int64s, sieve: Bytes, letters: Int32s) -> None:
    """Note the best piece to start at `first`, given the cost of spelling each shorter rest."""
    word, after, chosen = first_hash(WORD), first + 1, UNKNOWN
    least = UNKNOWN_COST + get(letters, after * FIELDS + COST)
    for last in range(first, min(size, first + LONGEST_PART)):
        word = mix(word, get(letters, last * FIELDS + CODE))
        if get(sieve, (word & SIEVE_BITS - 1) >> 3) >> (word & 7) & 1:
            row = _row(slots, word)
            cost = PART_COST + 64 - leading_zeros(row) + get(letters, (last + 1) * FIELDS + COST)
            if row != UNKNOWN and cost < least:
                least, after, chosen = cost, last + 1, row
    put(letters, first * FIELDS + COST, least)
    put(letters, first * FIELDS + NEXT, after)
    put(letters, first * FIELDS + ROW, chosen)
