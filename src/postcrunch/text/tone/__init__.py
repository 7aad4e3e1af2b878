"""Whether an English text is negative, neutral or positive. docs/tone.md has the model card."""

import functools
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from postcrunch.model import sql
from postcrunch.model.languages import FOREIGN
from postcrunch.model.tones import COLUMNS, CUT, SCORE, STEPS, TONES
from postcrunch.native import Int64s
from postcrunch.native.arrays import string, strings, table_of, to_arrow
from postcrunch.text.tokens import Tokens, in_slices
from postcrunch.text.tone.model import UNIT_BITS, Model, load_model
from postcrunch.text.tone.network import log_odds
from postcrunch.text.tone.pieces import Vocabulary, hashes_of, pieces_of

__all__ = ["TONES", "Judge", "Judged", "find_tones", "judge", "judge_posts"]

NO_TONE = -1
_SURE = 30  # log odds past which nothing changes


class Judged(NamedTuple):
    tones: NDArray[np.int8]  # an index into TONES, or NO_TONE
    scores: NDArray[np.int16]  # in STEPS, and 0 with NO_TONE

    def column(self, name: str) -> pa.Array:
        has_tone = self.tones != NO_TONE
        if name == SCORE:
            return to_arrow(self.scores / STEPS, has_tone)
        return strings(TONES).take(to_arrow(self.tones, has_tone))


class Judge:
    """A model, ready to use. Threads may share it."""

    def __init__(self, model: Model) -> None:
        self._network = model.network
        self._vocabulary = Vocabulary.of(model.hashes, model.languages)

    def __call__(self, tokens: Tokens, words: Int64s | None = None) -> Judged:
        pieces = pieces_of(tokens, hashes_of(tokens) if words is None else words, self._vocabulary)
        odds = log_odds(pieces, self._network) / (1 << UNIT_BITS)
        negative, positive = np.exp(odds.clip(-_SURE, _SURE)).T
        has_tone = pieces.is_english.view(bool) & (np.diff(pieces.offsets) > 0)
        scores = np.rint(STEPS * has_tone * (positive - negative) / (1 + positive + negative))
        tones = np.where(has_tone, 1 + (scores >= CUT) - (scores <= -CUT), NO_TONE)
        return Judged(tones.astype(np.int8), scores.astype(np.int16))

    def of_texts(self, texts: pa.Array) -> Judged:
        return Judged(*map(np.concatenate, zip(*map(self, in_slices(texts)), strict=True)))


@functools.cache
def _shipped() -> Judge:
    return Judge(load_model())


def judge(tokens: Tokens, words: Int64s | None = None) -> Judged:
    """`words` are the tagger's, if it has run: they spare hashing the tokens again."""
    return _shipped()(tokens, words)


def judge_posts(texts: pa.Array, langs: pa.Array | None = None) -> Judged:
    """A post that is said to be in another language has no tone."""
    if langs is not None and langs.null_count < len(langs):
        [is_foreign] = sql.select(FOREIGN, table_of(langs=langs))
        texts = pc.if_else(is_foreign, string(None), texts)
    return _shipped().of_texts(texts)


def find_tones(texts: pa.Array) -> pa.StructArray:
    """Each text's `tone` and `tone_score`, or null if it is blank or plainly not English."""
    judged = judge_posts(texts)
    columns = list(map(judged.column, COLUMNS))
    return pa.StructArray.from_arrays(columns, COLUMNS, mask=to_arrow(judged.tones == NO_TONE))
