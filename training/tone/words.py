"""Which words the model has a row for, and what each says of a text's language."""

import collections
from collections.abc import Iterable

import numpy as np

from postcrunch.native import Int64s
from postcrunch.native.arrays import strings
from postcrunch.text.stop_words import SURE_LISTS, stop_lists
from postcrunch.text.tokens import HASHTAG, SYMBOL, from_lists, tokenize
from postcrunch.text.tone.pieces import Signs, hashes_of
from training.tone.glosses import GLOSSES

TAG_WEIGHT = 0.2  # a rare hashtag is better read by its pieces
COMMON_WORDS, FAMILIAR_WORDS, ENGLISH_WORDS = 1_500, 4_000, 25_000  # by rank


def _counted(texts: list[str]) -> dict[str, float]:
    tokens = tokenize(strings(texts))
    data, counts = tokens.data.tobytes(), collections.defaultdict[str, float](float)
    for start, end, kind in zip(*(x.tolist() for x in tokens[2:]), strict=True):
        token = data[start:end].decode()
        if kind == HASHTAG:
            counts[token[1:]] += TAG_WEIGHT
        else:
            for word in token if kind == SYMBOL and not token.isascii() else [token]:
                counts[word] += 1
    return counts


def hashes(words: Iterable[str]) -> Int64s:
    return hashes_of(from_lists([list(words)]))


def choose_words(texts: list[str], also_known: list[str], count: int) -> list[str]:
    """The commonest, each in its commonest spelling, after a stand-in for every unknown word.

    `also_known` lists words of ordinary English, commonest first, which these texts may lack.
    """
    counts = collections.Counter(_counted(texts))
    counts.update({word: 1.5 + 10_000 / (100 + rank) for rank, word in enumerate(also_known)})
    counts.update(dict.fromkeys(GLOSSES, 50))
    spellings, totals = dict[int, str](), collections.Counter[int]()
    ranked = counts.most_common()
    for (word, uses), key in zip(ranked, hashes(x for x, _ in ranked).tolist(), strict=True):
        spellings.setdefault(key, word)
        totals[key] += uses
    return ["", *(spellings[key] for key, _ in totals.most_common(count - 1))]


def language_signs(words: list[str]) -> Signs:
    """A common word tells of English, unless it is another language's stop word."""
    english, *others = stop_lists().values()
    surely_foreign, foreign = (set().union(*x) for x in (others[: SURE_LISTS - 1], others))

    def sign(rank: int, word: str) -> int:
        if not word.isalpha() or not word.isascii():
            return -word.isalpha()
        if rank < COMMON_WORDS or word in english:
            return len(word) > 1 and word not in surely_foreign
        if word in foreign:
            return -(rank > FAMILIAR_WORDS and words[rank].islower())
        return rank < ENGLISH_WORDS and len(word) > 3

    return np.array([sign(rank, word.lower()) for rank, word in enumerate(words)], np.int8)
