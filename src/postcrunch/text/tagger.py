"""The part-of-speech tagger: a first-order conditional random field, decoded by Viterbi."""

import itertools
from typing import NamedTuple

import numpy as np

from postcrunch.native import Bytes, Int32s, Int64s, helper, inline, kernel
from postcrunch.native.primitives import (
    add_lanes,
    best_lane,
    get,
    load_lanes,
    load_word,
    max_lanes,
    prefetch,
    put,
    same_lanes,
    store_lanes,
)
from postcrunch.text.characters import character_table
from postcrunch.text.features import (
    CONTEXT_FEATURES,
    REACH,
    WINDOW,
    WORD_FEATURES,
    context_features,
    describe,
    mix,
    row_of,
    word_feature,
)
from postcrunch.text.model import EDGE, LANES, PUNCT, STATES, Model, Scores, Weights, load_model
from postcrunch.text.tokens import MENTION, SYMBOL, Tokens

# The cache holds, for the spellings seen last, the sum of their features for each place in the
# window. Its key is the whole spelling, never a hash of it, so it cannot change an answer.
CACHED = 1 << 16
LONGEST_KEY = 15
KEY_LOW, KEY_HIGH, ITS_WORD, ITS_SHAPE, FIELDS = range(5)
SUMS = WINDOW * LANES


class Tagged(NamedTuple):
    tags: Bytes
    words: Int64s  # the hash that `describe` gives each token


class Tagger:
    """A model with its cache, for one thread at a time."""

    def __init__(self, model: Model) -> None:
        self.model = model
        # The last slot is for tokens too long to have a key.
        self.entries = np.zeros((CACHED + 1) * FIELDS, np.int64)
        self.sums = np.zeros((CACHED + 1) * SUMS, np.int16)

    def tag(self, tokens: Tokens) -> Tagged:
        count, longest = len(tokens.starts), int(np.diff(tokens.offsets).max(initial=0))
        tagged = Tagged(np.empty(count, np.uint8), np.empty(count, np.int64))
        scores = np.empty((longest + 2 * REACH) * LANES, np.int16)
        shapes, rows = np.empty(longest, np.int64), np.empty(longest * CONTEXT_FEATURES, np.int64)
        model, cache = self.model[:3], (self.entries, self.sums)
        _tag_texts(*tokens, character_table(), *model, *cache, scores, shapes, rows, *tagged)
        return tagged


_idle: list[Tagger] = []  # a pool, so that a warm cache outlives the thread that filled it


def tag(tokens: Tokens) -> Tagged:
    """Tag with the model that ships. Safe to call from several threads."""
    try:
        tagger = _idle.pop()
    except IndexError:
        tagger = Tagger(load_model())
    tagged = tagger.tag(tokens)
    _idle.append(tagger)
    return tagged


def name_tags(tokens: Tokens, tags: Bytes) -> list[list[str]]:
    states = np.where((tags == PUNCT) & (tokens.kinds == SYMBOL), LANES, tags)
    names = np.array([*STATES, "SYM"], object)[states].tolist()
    return [names[first:last] for first, last in itertools.pairwise(tokens.offsets.tolist())]


@kernel
def _tag_texts(
    data: Bytes,
    offsets: Int32s,
    starts: Int32s,
    ends: Int32s,
    kinds: Bytes,
    table: Int32s,
    weights: Weights,
    leaving: Scores,
    entering: Scores,
    entries: Int64s,
    sums: Scores,
    scores: Scores,
    shapes: Int64s,
    rows: Int64s,
    tags: Bytes,
    words: Int64s,
) -> int:
    tokens = Tokens(data, offsets, starts, ends, kinds)
    for text in range(len(offsets) - 1):
        first, count = get(offsets, text), get(offsets, text + 1) - get(offsets, text)
        if not count:
            continue
        for place in range(count + 2 * REACH):
            store_lanes(scores, place * LANES, same_lanes(0))
        for place in range(count):
            slot = _look_up(tokens, first + place, table, weights, entries, sums)
            put(words, first + place, get(entries, slot * FIELDS + ITS_WORD))
            put(shapes, place, get(entries, slot * FIELDS + ITS_SHAPE))
            for offset in range(WINDOW):
                _add_row(scores, place + offset, sums, slot * WINDOW + offset)
        _add_context(words, first, shapes, count, weights, rows, scores)
        _score_paths(scores, count, leaving)
        _trace_back(scores, count, entering, tags, first)
    return 0


@inline
def _add_row(target: Scores, row: int, source: Scores | Weights, source_row: int) -> None:
    total = add_lanes(load_lanes(target, row * LANES), load_lanes(source, source_row * LANES))
    store_lanes(target, row * LANES, total)


@inline
def _key(tokens: Tokens, token: int) -> tuple[int, int, int]:
    """A token's bytes, size and kind in two words, and its slot in the cache."""
    start, kind = get(tokens.starts, token), get(tokens.kinds, token)
    size = get(tokens.ends, token) - start if kind < MENTION else 0
    if size > LONGEST_KEY:
        return 0, 0, CACHED
    low = load_word(tokens.data, start) & get(_MASKS, size + 8)
    high = load_word(tokens.data, start + 8) & get(_MASKS, size) | (kind + 1 << 4 | size) << 56
    return low, high, row_of(mix(mix(low, 1), high), CACHED)


_MASKS = np.array([0] * 8 + [(1 << 8 * size) - 1 for size in range(8)] + [-1] * 8)


@inline
def _look_up(
    tokens: Tokens, token: int, table: Int32s, weights: Weights, entries: Int64s, sums: Scores
) -> int:
    """The slot of the cache that holds this token, once it is filled."""
    ahead = _key(tokens, min(token + 6, len(tokens.starts) - 1))[2]
    prefetch(entries, ahead * FIELDS)
    for line in range(0, SUMS, 32):
        prefetch(sums, ahead * SUMS + line)
    low, high, slot = _key(tokens, token)
    at = slot * FIELDS
    if slot == CACHED or get(entries, at + KEY_LOW) != low or get(entries, at + KEY_HIGH) != high:
        start, end = get(tokens.starts, token), get(tokens.ends, token)
        parts = describe(tokens.data, start, end, get(tokens.kinds, token), table)
        put(entries, at + KEY_LOW, low)
        put(entries, at + KEY_HIGH, high)
        put(entries, at + ITS_WORD, parts[0])
        put(entries, at + ITS_SHAPE, parts[1])
        _sum_features(parts, weights, sums, slot)
    return slot


@helper
def _sum_features(
    parts: tuple[int, int, int, int], weights: Weights, sums: Scores, slot: int
) -> None:
    for number in range(WORD_FEATURES):
        prefetch(weights, row_of(word_feature(number, parts)[0], len(weights) // LANES) * LANES)
    for offset in range(WINDOW):
        store_lanes(sums, (slot * WINDOW + offset) * LANES, same_lanes(0))
    for number in range(WORD_FEATURES):
        feature, offset = word_feature(number, parts)
        row = row_of(feature, len(weights) // LANES)
        _add_row(sums, slot * WINDOW + REACH + offset, weights, row)


@inline
def _add_context(
    words: Int64s,
    first: int,
    shapes: Int64s,
    count: int,
    weights: Weights,
    rows: Int64s,
    scores: Scores,
) -> None:
    """Two passes, so that all the rows are on their way from memory before the first is read."""
    for place in range(count):
        features = context_features(words, first, shapes, place, count)
        for number in range(CONTEXT_FEATURES):
            row = row_of(features[number], len(weights) // LANES)
            put(rows, place * CONTEXT_FEATURES + number, row)
            prefetch(weights, row * LANES)
    for place in range(count):
        total = load_lanes(scores, (place + REACH) * LANES)
        for number in range(CONTEXT_FEATURES):
            row = get(rows, place * CONTEXT_FEATURES + number)
            total = add_lanes(total, load_lanes(weights, row * LANES))
        store_lanes(scores, (place + REACH) * LANES, total)


@inline
def _score_paths(scores: Scores, count: int, leaving: Scores) -> None:
    """Turn each token's scores into those of the best path that ends there in each state."""
    _add_row(scores, REACH, leaving, EDGE)
    for at in range(REACH * LANES, (REACH + count - 1) * LANES, LANES):
        best = add_lanes(same_lanes(get(scores, at)), load_lanes(leaving, 0))
        for state in range(1, LANES):
            step = load_lanes(leaving, state * LANES)
            best = max_lanes(best, add_lanes(same_lanes(get(scores, at + state)), step))
        # Only differences matter. Taking one lane from all keeps a text of any length in range.
        own = add_lanes(load_lanes(scores, at + LANES), same_lanes(-get(scores, at)))
        store_lanes(scores, at + LANES, add_lanes(best, own))


@inline
def _trace_back(scores: Scores, count: int, entering: Scores, tags: Bytes, first: int) -> None:
    state = EDGE
    for place in range(count - 1, -1, -1):
        paths = load_lanes(scores, (place + REACH) * LANES)
        state = best_lane(add_lanes(paths, load_lanes(entering, state * LANES)))
        put(tags, first + place, state)
