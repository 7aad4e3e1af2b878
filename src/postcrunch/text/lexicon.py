"""The vocabulary as a hash table that kernels can read: from a word or phrase to its traits."""

import functools
from typing import NamedTuple

import numpy as np

from postcrunch.native import Bytes, Int32s, Int64s, inline, kernel
from postcrunch.native.primitives import get, put
from postcrunch.text import tagger, vocabulary
from postcrunch.text.features import pair, row_of
from postcrunch.text.model import load_model
from postcrunch.text.tokens import from_lists

# The traits, one bit each. vocabulary.py says what they mean.
NEVER_TOPIC, EMPTY_NOUN, DEICTIC, APART, EMPTY_WORD = (1 << bit for bit in range(5))
NEGATOR, CONTRAST, ALTERNATIVE, QUESTION = (1 << bit for bit in range(5, 9))
BE, LINKING, CAUSING, TRANSPARENT, PARTICIPLE = (1 << bit for bit in range(9, 14))
KEEPS_ENDING, EXPRESSION, EXPRESSION_GOES_ON = (1 << bit for bit in range(14, 17))
PROPER = 1 << 17  # a proper noun, by the tagger
SINGULAR_SHIFT = 18  # above the traits: where a listed plural's singular is in `singulars`
_TRAITS = {
    NEVER_TOPIC: vocabulary.NEVER_TOPICS,
    EMPTY_NOUN: vocabulary.EMPTY_NOUNS,
    EMPTY_NOUN | APART: vocabulary.ASIDES,
    EMPTY_NOUN | APART | DEICTIC: vocabulary.DEICTICS,
    EMPTY_WORD: vocabulary.EMPTY_WORDS,
    NEGATOR: vocabulary.NEGATORS,
    CONTRAST: vocabulary.CONTRASTS,
    ALTERNATIVE: vocabulary.ALTERNATIVES,
    QUESTION: vocabulary.QUESTION_WORDS,
    LINKING | BE: vocabulary.FORMS_OF_BE,
    LINKING: vocabulary.LINKING_VERBS,
    CAUSING: vocabulary.CAUSING_VERBS,
    TRANSPARENT: vocabulary.TRANSPARENT_VERBS,
    PARTICIPLE: vocabulary.PARTICIPLES,
    KEEPS_ENDING: vocabulary.NOT_PLURALS,
    EXPRESSION | KEEPS_ENDING: vocabulary.EXPRESSIONS,
    EXPRESSION: tuple(x + ("es" if x.endswith("s") else "s") for x in vocabulary.EXPRESSIONS),
}
_SLOTS_A_WORD = 8  # most words are not here, and a sparse table says so at the first try


class Lexicon(NamedTuple):
    slots: Int64s  # pairs of a hash and its traits
    singulars: Bytes  # each with a space before and after it


@functools.cache
def load_lexicon() -> Lexicon:
    entries = [(word, trait) for trait, words in _TRAITS.items() for word in words]
    singulars = b" "
    for plural, singular in vocabulary.PLURALS.items():
        entries.append((plural, len(singulars) << SINGULAR_SHIFT))
        singulars += singular.encode() + b" "
    tokens = from_lists([phrase.split() for phrase, _ in entries])
    pairs, traits = load_model().expressions, np.array([trait for _, trait in entries])
    slots = np.zeros(2 * _SLOTS_A_WORD * (len(tokens.starts) + len(pairs)), np.int64)
    _add_phrases(slots, tagger.tag(tokens).words, tokens.offsets, traits)
    offsets = np.arange(0, len(pairs) + 1, 2, dtype=np.int32)
    _add_phrases(slots, pairs, offsets, np.full(len(pairs) // 2, EXPRESSION | KEEPS_ENDING))
    return Lexicon(slots, np.frombuffer(singulars, np.uint8))


@inline
def find_slot(slots: Int64s, size: int, key: int) -> int:
    """Where `key` is, or would go, among the first `size` pairs of a table with room to spare."""
    slot = row_of(key, size)
    while get(slots, 2 * slot) != key and get(slots, 2 * slot) != 0:
        slot = slot + 1 if slot + 1 < size else 0
    return 2 * slot


@inline
def traits_of(slots: Int64s, key: int) -> int:
    return get(slots, find_slot(slots, len(slots) // 2, key) + 1)


@kernel
def _add_phrases(slots: Int64s, words: Int64s, offsets: Int32s, traits: Int64s) -> int:
    for phrase in range(len(traits)):
        first, last, key = get(offsets, phrase), get(offsets, phrase + 1) - 1, 0
        for token in range(first, last + 1):
            key = get(words, token) if token == first else pair(key, get(words, token))
            at = find_slot(slots, len(slots) // 2, key)
            trait = get(traits, phrase) if token == last else EXPRESSION_GOES_ON
            put(slots, at, key)
            put(slots, at + 1, get(slots, at + 1) | trait)
    return 0
