"""The teacher: the same CRF with features that are too slow, or not free, to ship.

It sees Brown clusters, which carry what is known of one word over to its kin, and how often each
word is capitalised in the unlabelled posts.
"""

import collections
import itertools
import re
import zlib
from collections.abc import Iterator

import numpy as np

from postcrunch.native import Int32s, Int64s
from postcrunch.text.tokens import LINK, MENTION, Tokens, from_lists
from training.encoding import encode

ROWS = 1 << 22
_DEPTHS = (2, 4, 6, 8, 10, 12, 16)
_STAND_INS = {MENTION: "<@mention>", LINK: "<url-t.co>"}


class TeacherView:
    """Turns sentences into the teacher's rows of features."""

    def __init__(self, clusters: dict[str, str], unlabelled: list[list[str]]) -> None:
        self.clusters = clusters
        inner = (
            word
            for words in unlabelled
            for before, word in itertools.pairwise(words)
            if before.islower()
        )
        self.spellings = collections.Counter(inner)

    def encode(self, sentences: list[list[str]]) -> tuple[Tokens, Int32s]:
        tokens = from_lists(sentences)
        own = encode(tokens, ROWS)
        columns = [
            (column * 1_000_003 + number * 7_919_993) % ROWS
            for number, column in enumerate(self._columns(sentences, tokens, own.words % ROWS))
        ]
        return tokens, np.column_stack([own.rows, *(x.astype(np.int32) for x in columns)])

    def _columns(
        self, sentences: list[list[str]], tokens: Tokens, words: Int64s
    ) -> Iterator[Int64s]:
        sizes = np.diff(tokens.offsets)
        texts = np.repeat(np.arange(len(sizes)), sizes)
        *paths, case, habit = self._facts(sentences, tokens)
        at_depth = dict(zip(_DEPTHS, paths, strict=True))

        def near(values: Int64s, offset: int) -> Int64s:
            return np.where(np.roll(texts, -offset) == texts, np.roll(values, -offset), 0)

        yield from paths
        for offset in (-1, 1):
            yield from (near(at_depth[depth], offset) for depth in (4, 8, 12, 16))
            yield from (near(at_depth[depth], 2 * offset) for depth in (4, 8))
            for depth in (6, 10):
                yield _join(at_depth[depth], near(at_depth[depth], offset))
            yield _join(words, near(at_depth[8], offset))
            yield _join(at_depth[8], near(words, offset))
            yield _join(near(at_depth[6], offset), near(at_depth[6], 2 * offset))
            yield _join(case, near(case, offset), near(habit, offset))
        yield _join(near(at_depth[6], -1), near(at_depth[6], 1))
        yield _join(case, habit)
        yield _join(case, at_depth[8])
        capitals = np.bincount(texts, case > 1) / np.maximum(np.bincount(texts, case > 0), 1)
        yield _join(case, (4 * capitals).astype(np.int64)[texts])

    def _facts(self, sentences: list[list[str]], tokens: Tokens) -> Int64s:
        """For each token: its cluster at each depth, its case, and its usual case."""
        numbers: dict[str, int] = {}
        words = zip(itertools.chain.from_iterable(sentences), tokens.kinds.tolist(), strict=True)
        keys = [
            numbers.setdefault(_STAND_INS.get(kind, word), len(numbers)) for word, kind in words
        ]
        return np.array([self._facts_of(word) for word in numbers])[keys].T

    def _facts_of(self, word: str) -> list[int]:
        plain = word.lower().replace("’", "'")
        forms = plain, *(re.sub(r"(.)\1{2,}", x, plain.lstrip("#")) for x in (r"\1\1", r"\1"))
        path = next((self.clusters[x] for x in forms if x in self.clusters), "?")
        case = 0 if not word[0].isalpha() else 3 if word.isupper() else 1 + word[0].isupper()
        small, capital = self.spellings[plain], self.spellings[plain.capitalize()]
        habit = 0 if small + capital < 3 else 1 + round(5 * capital / (small + capital))
        return [*(zlib.crc32(path[:depth].encode()) for depth in _DEPTHS), case, habit]


def _join(*columns: Int64s) -> Int64s:
    joined = np.zeros_like(columns[0])
    for column in columns:
        joined = (joined * 1_000_003 + column) % 2_147_483_647
    return joined
