"""A post's tone: the columns that are computed from its text, and only when they are asked for."""

from collections.abc import Iterable

VERSION = 4  # raise it when the model, or how it reads a text, changes
TONES = ("negative", "neutral", "positive")
TONE, SCORE = COLUMNS = ("tone", "tone_score")
STEPS = 1000  # a score is a whole number of these in 1
CUT = 400  # a score this far from 0 is no longer neutral


def among(columns: Iterable[str]) -> tuple[str, ...]:
    given = set(columns)
    return tuple(x for x in COLUMNS if x in given)
