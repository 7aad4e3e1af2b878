"""UTF-8 bytes to characters, with the class and the lower case of each."""

import functools
import unicodedata

import numpy as np

from postcrunch.native import Bytes, Int32s, helper, inline
from postcrunch.native.primitives import get, load_word
from postcrunch.scan.utf8 import read_wide

# Words are made of the classes from DIGIT up. LOWER is every letter that is not a capital.
SPACE, PUNCTUATION, SIGN, PICTURE, DIGIT, UPPER, LOWER = range(7)
_CLASS_BITS = 3
_PLANE = 0x10000
_CATEGORIES = {"Lu": UPPER, "Lt": UPPER, "Nd": DIGIT, "No": PICTURE, "Co": PICTURE}
_GROUPS = {"L": LOWER, "M": LOWER, "N": LOWER, "P": PUNCTUATION, "S": PICTURE}
_EXCEPTIONS = {
    LOWER: "_\u00ad\u200c",  # the soft hyphen and the non-joiner stand inside words
    SIGN: "$%+=^|",
    PUNCTUATION: "<>`~",
    PICTURE: "\u200d\u20e3\ufe0e\ufe0f\u2139\u203c\u2049\u3030\u303d",  # emoji and their parts
}
_CASE_BITS = 0x2020202020202020


@functools.cache
def character_table() -> Int32s:
    """For each character of the basic plane, its lower case above its class."""
    lower, classes = np.arange(_PLANE, dtype=np.int32), np.full(_PLANE, LOWER, np.int32)
    classes[0xE000:0xF900] = PICTURE
    for first, last in (0, 0x3400), (0xFB00, _PLANE):  # between them: letters and private use
        categories = list(map(unicodedata.category, map(chr, range(first, last))))
        known = {x: _CATEGORIES.get(x, _GROUPS.get(x[0], SPACE)) for x in set(categories)}
        classes[first:last] = np.frombuffer(bytes(map(known.__getitem__, categories)), np.uint8)
    for group, characters in _EXCEPTIONS.items():
        classes[list(map(ord, characters))] = group
    for code in np.flatnonzero(classes == UPPER).tolist():
        small = chr(code).lower()
        if len(small.encode()) == len(chr(code).encode()):  # so a word is folded in place
            lower[code] = ord(small)
    lower[ord("’")] = ord("'")
    return lower << _CLASS_BITS | classes


def lower_case(text: str) -> str:
    """As the kernels write it. `str.lower` differs, as on "İ" and a final "Σ"."""
    if text.isascii():  # spares making the table
        return text.lower()
    table = character_table()
    return "".join(chr(table[x] >> _CLASS_BITS if x < _PLANE else x) for x in map(ord, text))


@helper
def _beyond_ascii(data: Bytes, at: int, table: Int32s) -> tuple[int, int, int]:
    code, end = read_wide(data, at)
    if code < _PLANE:
        return get(table, code) >> _CLASS_BITS, get(table, code) & 7, end
    return code, PICTURE if 0x1F000 <= code < 0x20000 or code >= 0xE0000 else LOWER, end


@inline
def read(data: Bytes, at: int, table: Int32s) -> tuple[int, int, int]:
    """The character at `at`: its lower case or plain apostrophe, its class, and its end."""
    byte = get(data, at)
    if byte >= 0x80:
        return _beyond_ascii(data, at, table)
    return get(table, byte) >> _CLASS_BITS, get(table, byte) & 7, at + 1


@inline
def spelling(data: Bytes, start: int, end: int) -> int:
    """Up to seven ASCII letters in any case as one number, which `spelled` also gives; else 0."""
    if end - start > 7:
        return 0
    return (load_word(data, start) | _CASE_BITS) & (1 << 8 * (end - start)) - 1


def spelled(words: str) -> tuple[int, ...]:
    return tuple(int.from_bytes(word.encode(), "little") for word in words.split())
