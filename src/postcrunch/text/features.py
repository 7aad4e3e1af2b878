"""What the tagger sees of a token, as hashes. Training and tagging both read it from here."""

import numpy as np

from postcrunch.native import Bytes, Int32s, Int64s, helper, inline
from postcrunch.native.primitives import get, shift_down, wrapping_mul
from postcrunch.text.characters import DIGIT, PICTURE, read
from postcrunch.text.tokens import MENTION

REACH = 2  # a token adds to the scores of this many neighbours on each side
WINDOW = 2 * REACH + 1
_LETTER_BITS, _AFFIX_LETTERS = 12, 5
_AFFIX_MASK = (1 << _LETTER_BITS * _AFFIX_LETTERS) - 1
_MULTIPLIER = -0x61C8864680B583EB


def _template(
    offset: int, *, word: bool = False, shape: bool = False, prefix: int = 0, suffix: int = 0
) -> list[int]:
    """Which neighbour's scores a feature adds to, and masks for the four parts of `describe`."""
    affixes = [(1 << _LETTER_BITS * letters) - 1 for letters in (prefix, suffix)]
    return [offset, -word, -shape, *affixes]


TEMPLATES = np.array(
    [
        *(_template(offset, word=True) for offset in range(-REACH, REACH + 1)),
        *(_template(offset, shape=True) for offset in range(-REACH, REACH + 1)),
        _template(0, word=True, shape=True),
        _template(0, shape=True, suffix=2),
        *(_template(0, prefix=letters) for letters in range(1, 6)),
        *(_template(0, suffix=letters) for letters in range(1, 6)),
        *(_template(offset, suffix=letters) for offset in (-1, 1) for letters in (1, 3)),
    ]
).ravel()
WORD_FEATURES = len(TEMPLATES) // 5
CONTEXT_FEATURES = 5


@inline
def mix(left: int, right: int) -> int:
    mixed = wrapping_mul(left ^ right, _MULTIPLIER)
    return mixed ^ shift_down(mixed, 29)


@inline
def first_hash(kind: int) -> int:
    """That of a token before any of its letters. Each kind of name has its own."""
    return mix(max(kind, MENTION - 1), 1)


@helper
def describe(
    data: Bytes, start: int, end: int, kind: int, table: Int32s
) -> tuple[int, int, int, int]:
    """A token's word, shape, first letters and last letters.

    The word is a hash that ignores case and takes "sooo" as "soo". The shape is the token's kind
    and its first runs of capitals, small letters, digits and marks.
    """
    word, shape, prefix, suffix = first_hash(kind), kind + 1, 0, 0
    letters, last_group, repeats, last = 0, -1, 0, -1
    while start < end and kind < MENTION:
        code, group, start = read(data, start, table)
        if group != last_group and shape < 1 << 15:
            shape = shape << 3 | group
        repeats = repeats + 1 if code == last and group != DIGIT else 0
        if repeats < (1 if group == PICTURE else 2):
            letter = code & (1 << _LETTER_BITS) - 1
            if letters < _AFFIX_LETTERS:
                prefix |= letter << _LETTER_BITS * letters
            word, suffix = mix(word, code), (suffix << _LETTER_BITS | letter) & _AFFIX_MASK
            letters += 1
        last, last_group = code, group
    length = 0 if letters < 2 else 1 if letters < 5 else 2
    return word, shape << 2 | length, prefix, suffix


@inline
def word_feature(number: int, parts: tuple[int, int, int, int]) -> tuple[int, int]:
    """One feature of a token alone, and the offset of the token whose scores it adds to."""
    at = 5 * number
    word, shape = parts[0] & get(TEMPLATES, at + 1), parts[1] & get(TEMPLATES, at + 2)
    affix = parts[2] & get(TEMPLATES, at + 3) | parts[3] & get(TEMPLATES, at + 4)
    return mix(mix(word ^ affix, 0), shape << 8 | number + 1), get(TEMPLATES, at)


@inline
def context_features(
    words: Int64s, first: int, shapes: Int64s, place: int, count: int
) -> tuple[int, int, int, int, int]:
    """The features that join a token to its neighbours, in a text of `count` tokens.

    The text's words start at `first`, and its shapes at 0.
    """
    word, shape = get(words, first + place), get(shapes, place)
    word_before = shape_before = word_after = shape_after = 0
    if place > 0:
        word_before, shape_before = get(words, first + place - 1), get(shapes, place - 1)
    if place + 1 < count:
        word_after, shape_after = get(words, first + place + 1), get(shapes, place + 1)
    return (
        pair(word_before, word),
        mix(pair(word, word_after), 3),
        mix(mix(mix(shape_before, 4), shape), shape_after),
        mix(mix(word_before, 5), shape),
        mix(mix(word_after, 6), shape),
    )


@inline
def pair(first: int, second: int) -> int:
    return mix(mix(first, 7), second)


@inline
def row_of(feature: int, rows: int) -> int:
    """Where a feature's weights are, in a table of any number of rows."""
    return shift_down(feature, 32) * rows >> 32
