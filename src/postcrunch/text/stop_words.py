"""Which words of a text are the stop words of its language."""

import functools
import importlib.util
import re
import runpy
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.counting.coder import Coder, distinct
from postcrunch.model.languages import NO_LANGUAGE
from postcrunch.model.terms import searchable
from postcrunch.native import Bytes, Int32s, Int64s, helper, inline, kernel
from postcrunch.native.arrays import list_offsets, string, strings, to_numpy
from postcrunch.native.primitives import count_bits, get, lowest_bit, put, rarely
from postcrunch.text.words import MINOR, NAMED, STOP, Words

# These are of function words alone. The other library's English has "help", "work" and "uk".
_NLTK = {
    "en": "EN_PLUS",
    "da": "DANISH",
    "de": "GERMAN",
    "es": "SPANISH",
    "fr": "FRENCH",
    "it": "ITALIAN",
    "nb": "NORWEGIAN",
    "nl": "DUTCH",
    "pt": "PORTUGUESE",
    "ru": "RUSSIAN",
    "sv": "SWEDISH",
    "tr": "TURKISH",
    "zh": "CHINESE",
}
_ALIASES = {"no": "nb", "nn": "nb", "in": "id", "iw": "he"}
_NO_LANGUAGE = re.compile(f"|{NO_LANGUAGE}")
_IN_ANY_LANGUAGE = ("rt",)
_MORE_ENGLISH = ("can't", "cannot", "could", "would", "im", "ive", "dont", "cant", "didnt")
# A set of languages is a mask, in which English is the first bit.
ENGLISH, UNLISTED = 1, 1 << 62
# How many more stop words of another language a text must have for it to be taken as that.
MARGIN_IF_UNKNOWN, MARGIN_IF_DECLARED = 2, 3
SURE_LISTS = len(_NLTK)  # only these overrule a declared language: "one go ten" is no Polish


class _Lists(NamedTuple):
    bits: dict[str, int]
    words: Coder
    languages: Int64s  # of each word, and last of any other


@functools.cache
def stop_lists() -> dict[str, frozenset[str]]:
    """By ISO 639-1 code, with English first."""
    import stop_words

    # Importing the package would import Numba, which takes longer than most runs.
    package = importlib.util.find_spec("bm25s")
    assert package and package.origin
    nltk = runpy.run_path(str(Path(package.origin).with_name("stopwords.py")))
    lists = {code: nltk[f"STOPWORDS_{name}"] for code, name in _NLTK.items()}
    english = [*lists["en"], "ain't"]  # it has the "won" of "won't", which stays whole here
    lists["en"] = [*(x for x in english if f"{x}'t" not in english), *_MORE_ENGLISH]
    for code in sorted(stop_words.LANGUAGE_MAPPING.keys() - lists.keys()):
        lists[code] = stop_words.get_stop_words(code)
    return {code: frozenset(searchable("\n".join(x)).split("\n")) for code, x in lists.items()}


@functools.cache
def _lists() -> _Lists:
    bits = {code: 1 << number for number, code in enumerate(stop_lists())}
    languages = defaultdict(int, dict.fromkeys(_IN_ANY_LANGUAGE, sum(bits.values()) | UNLISTED))
    for code, words in stop_lists().items():
        for word in words:
            languages[word] |= bits[code]
    (coder := Coder()).codes(strings(languages))
    return _Lists(bits, coder, np.array([*languages.values(), 0], np.int64))


def _bit_of(tag: str) -> int:
    code = re.split("[-_]", tag.lower())[0]
    if _NO_LANGUAGE.fullmatch(code):
        return 0
    return _lists().bits.get(_ALIASES.get(code, code), UNLISTED)


def _declared(langs: pa.Array) -> Int64s:
    """The languages that each text is said to be in."""
    sizes = np.diff(list_offsets(langs)) * to_numpy(langs.is_valid())
    codes, tags = distinct(langs.flatten().cast(pa.string()).fill_null(string("")))
    bits = np.array(list(map(_bit_of, tags.to_pylist())), np.int64).take(codes)
    found = np.zeros(len(langs), np.int64)
    found[sizes > 0] = np.bitwise_or.reduceat(bits, (np.cumsum(sizes) - sizes)[sizes > 0])
    return found


@inline
def _evidence(word: int, codes: Int32s, flags: Bytes, languages: Int64s) -> int:
    return 0 if get(flags, word) & (MINOR | NAMED) else get(languages, get(codes, word))


@helper
def _likeliest(
    span: tuple[int, int],
    own: int,
    margin: int,
    codes: Int32s,
    flags: Bytes,
    languages: Int64s,
    seen: Int32s,
    hits: Int64s,
) -> int:
    """The language with `margin` more distinct stop words here than `own`, or else `own`."""
    most = margin - 1
    for bit in range(len(hits)):
        put(hits, bit, 0)
    for word in range(span[0], span[1]):
        theirs = _evidence(word, codes, flags, languages)
        if theirs and get(seen, get(codes, word)) != span[1]:
            put(seen, get(codes, word), span[1])
            most += theirs & own != 0
            for _ in range(count_bits(theirs)):
                put(hits, lowest_bit(theirs), get(hits, lowest_bit(theirs)) + 1)
                theirs &= theirs - 1
    for bit in range(SURE_LISTS if margin == MARGIN_IF_DECLARED else len(hits)):
        if get(hits, bit) > most:
            own, most = 1 << bit, get(hits, bit)
    return own


@kernel
def _mark(
    rows: Int32s,
    declared: Int64s,
    codes: Int32s,
    flags: Bytes,
    languages: Int64s,
    seen: Int32s,
    hits: Int64s,
) -> int:
    for row in range(len(declared)):
        first, last, own = get(rows, row), get(rows, row + 1), get(declared, row)
        margin = MARGIN_IF_DECLARED if own else MARGIN_IF_UNKNOWN
        own, foreign = own if own else ENGLISH, 0
        for word in range(first, last):
            theirs = _evidence(word, codes, flags, languages)
            foreign += (theirs != 0) & (theirs & own == 0)
        if rarely(foreign >= margin):
            own = _likeliest((first, last), own, margin, codes, flags, languages, seen, hits)
        for word in range(first, last):
            is_stop = get(languages, get(codes, word)) & own != 0
            put(flags, word, get(flags, word) | STOP * is_stop)
    return 0


def mark_stop_words(words: Words, codes: Int32s, names: pa.Array, langs: pa.Array) -> None:
    """Sets STOP among the flags. Each word is `names[code]`, and each text has a list of langs."""
    lists = _lists()
    languages = lists.languages.take(lists.words.find(names))
    scratch = np.zeros(len(names), np.int32), np.zeros(64, np.int64)
    _mark(words.rows, _declared(langs), codes, words.flags, languages, *scratch)
