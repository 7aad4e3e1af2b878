"""Sentences to rows of feature numbers, by the same code that the tagger runs."""

from typing import NamedTuple

import numpy as np

from postcrunch.native import Bytes, Int32s, Int64s, kernel
from postcrunch.native.primitives import get, put
from postcrunch.text.characters import character_table
from postcrunch.text.features import (
    CONTEXT_FEATURES,
    WORD_FEATURES,
    context_features,
    describe,
    row_of,
    word_feature,
)
from postcrunch.text.tokens import Tokens

FEATURES = WORD_FEATURES + CONTEXT_FEATURES


class Encoded(NamedTuple):
    rows: Int32s  # tokens by features, -1 where a neighbour is missing
    words: Int64s


def encode(tokens: Tokens, size: int) -> Encoded:
    """The rows that each token reads, in a table of `size`."""
    count = len(tokens.starts)
    encoded = Encoded(np.full((count, FEATURES), -1, np.int32), np.empty(count, np.int64))
    shapes = np.empty(count, np.int64)
    _list_rows(*tokens, character_table(), size, shapes, encoded.rows.ravel(), encoded.words)
    return encoded


@kernel
def _list_rows(
    data: Bytes,
    offsets: Int32s,
    starts: Int32s,
    ends: Int32s,
    kinds: Bytes,
    table: Int32s,
    size: int,
    shapes: Int64s,
    rows: Int32s,
    words: Int64s,
) -> int:
    for text in range(len(offsets) - 1):
        first, last = get(offsets, text), get(offsets, text + 1)
        for token in range(first, last):
            parts = describe(data, get(starts, token), get(ends, token), get(kinds, token), table)
            put(words, token, parts[0])
            put(shapes, token - first, parts[1])
            for number in range(WORD_FEATURES):
                feature, offset = word_feature(number, parts)
                if first <= token + offset < last:
                    put(rows, (token + offset) * FEATURES + number, row_of(feature, size))
        for token in range(first, last):
            features = context_features(words, first, shapes, token - first, last - first)
            for number in range(CONTEXT_FEATURES):
                put(rows, token * FEATURES + WORD_FEATURES + number, row_of(features[number], size))
    return 0
