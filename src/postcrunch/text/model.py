"""The tagger's trained model."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from postcrunch.native import Int64s
from postcrunch.text.array_file import read_arrays

# UPOS has 17 tags and a vector has 16 lanes, so SYM shares the state of PUNCT. The kind of the
# token tells them apart.
STATES = (
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN"),
    *("NUM", "PART", "PRON", "PROPN", "PUNCT", "SCONJ", "VERB", "X"),
)
ADJ, ADP, ADV, AUX, CCONJ, DET, INTJ, NOUN = range(8)
NUM, PART, PRON, PROPN, PUNCT, SCONJ, VERB, X = range(8, 16)
LANES = len(STATES)
EDGE = LANES  # the state before the first token and after the last
PATH = Path(__file__).with_name("tagger.model")

Weights = NDArray[np.int8]
Scores = NDArray[np.int16]


class Model(NamedTuple):
    weights: Weights  # a row of LANES for each hashed feature
    leaving: Scores  # a row for each state and EDGE: the scores of the states that may follow
    entering: Scores  # the same for the states that may come before
    expressions: Int64s  # hashes of the adjective and noun pairs that are fixed expressions


@functools.cache
def load_model(path: Path = PATH) -> Model:
    return Model(*read_arrays(path, len(Model._fields)))
