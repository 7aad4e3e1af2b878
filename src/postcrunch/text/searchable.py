"""Texts as queries and word counts see them: case-folded, with one barrier byte for each link."""

import functools
import re
import unicodedata
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.errors import LimitError
from postcrunch.model.terms import searchable
from postcrunch.native import Bytes, Int32s, Int64s, helper, inline, kernel
from postcrunch.native.arrays import pooled, string, string_buffers, to_numpy
from postcrunch.native.primitives import (
    get,
    load_word,
    lowest_bit,
    put,
    shift_down,
    store_word,
    wrapping_sub,
)
from postcrunch.scan.syntax import COLON, HIGH_BITS, NINE, ONES, SPACE, ZERO
from postcrunch.scan.utf8 import read_wide, start_before

# A word is made of LETTERs, which take in marks, digits and _. UNSPACED letters are those of the
# scripts that are written without spaces.
GAP, PICTURE, LETTER, UNSPACED = range(4)
LINK = 1  # the barrier. No other byte below a space is left.
PADDING = 16  # zeros after the last text
CODES = 0x20000  # beyond them are only ideographs, and then tags and private use
UNSPACED_RANGES = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u1950-\u19df\u1a20-\u1aaf\u3005-\u3007\u3040-\u30ff"
    "\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\ua000-\ua48f\uf900-\ufaff\uff66-\uff9f"
)
_NOT_LETTERS = [*range(0xFE00, 0xFE10), 0x20E3]  # variation selectors and the keycap are marks
_GROWTH = 3
_SLASHES, _HTTP = (int.from_bytes(x, "little") for x in (b"://", b"http"))
LETTER_A, LETTER_S, LETTER_Z, UNDERSCORE = b"asz_"


class Characters(NamedTuple):
    classes: Bytes
    foldings: Int64s  # UTF-8, with its length in the top byte; 0 for no change


class Searchable(NamedTuple):
    offsets: Int32s
    data: Bytes


@functools.cache
def characters(count: int = CODES) -> Characters:
    """For the first so many code points."""
    each = list(map(chr, range(count)))
    categories = list(map(unicodedata.category, each))
    known = {x: LETTER if x[0] in "LMN" else PICTURE if x == "So" else GAP for x in {*categories}}
    classes = np.frombuffer(bytes(map(known.__getitem__, categories)), np.uint8).copy()
    classes[ord("_")] = LETTER
    foldings = np.zeros(count, np.int64)
    if count == CODES:
        classes[_NOT_LETTERS] = GAP
        classes[0x1F000:0x1FB00] = PICTURE  # with the emoji that are newer than Python
        for first, last in re.findall("(.)-(.)", UNSPACED_RANGES):
            some = classes[ord(first) : ord(last) + 1]
            some[some == LETTER] = UNSPACED
        blocks = ("".join(each[at : at + 128]) for at in range(0, count, 128))
        for one in (x for block in blocks if searchable(block) != block for x in block):
            folded = searchable(one).encode()
            foldings[ord(one)] = int.from_bytes(folded, "little") | len(folded) << 56
    return Characters(classes, foldings)


def characters_of(data: Bytes) -> Characters:
    """The full tables take 40 ms to make."""
    return characters(CODES if data.max(initial=0) > 127 else 128)


@inline
def _class_of(code: int, classes: Bytes) -> int:
    if code < len(classes):
        return get(classes, code)
    return UNSPACED if code < 0x40000 else GAP


@inline
def class_at(data: Bytes, at: int, classes: Bytes) -> tuple[int, int]:
    """The class of the character that starts at `at`, and its end."""
    if get(data, at) < 0x80:
        return get(classes, get(data, at)), at + 1
    code, end = read_wide(data, at)
    return _class_of(code, classes), end


@inline
def class_before(data: Bytes, at: int, classes: Bytes) -> int:
    return class_at(data, start_before(data, 0, at), classes)[0]


@inline
def _between(word: int, low: int, high: int) -> int:
    """The high bit of each byte whose other bits are in this range. Its low bits mean nothing."""
    seven = word & ~HIGH_BITS
    return wrapping_sub(seven, (low - 128) * ONES) & ~wrapping_sub(seven, (high - 127) * ONES)


@inline
def letters_end(data: Bytes, at: int, end: int, classes: Bytes) -> int:
    """The end of the LETTERs from `at` on, in a searchable text."""
    while at < end:
        word = load_word(data, at)
        plain = _between(word, LETTER_A, LETTER_Z) | _between(word, ZERO, NINE)
        count = lowest_bit((~plain | word) & HIGH_BITS) >> 3
        at += count
        if count < 8:
            if at >= end or get(data, at) < UNDERSCORE:
                break
            kind, after = class_at(data, at, classes)
            if kind != LETTER:
                break
            at = after
    return min(at, end)


@inline
def copy_bytes(data: Bytes, start: int, end: int, out: Bytes, to: int) -> int:
    """Returns their end in `out`. It may read and write up to seven bytes more."""
    store_word(out, to, load_word(data, start))
    for step in range(8, end - start, 8):
        store_word(out, to + step, load_word(data, start + step))
    return to + end - start


@inline
def _below(word: int, limit: int) -> int:
    """The high bit of the first ASCII byte that is below the limit, and perhaps of later ones."""
    return wrapping_sub(word, limit * ONES) & ~word & HIGH_BITS


@inline
def _lowered(word: int) -> int:
    """Of its ASCII bytes, up to the first that is not."""
    capitals = _between(word, LETTER_A - SPACE, LETTER_Z - SPACE) & HIGH_BITS
    return word | shift_down(capitals, 2)


@inline
def _scheme_before(out: Bytes, start: int, to: int) -> int:
    """Where the http or https starts that has just been written, or -1."""
    at = to - 4 - (to > start and get(out, to - 1) == LETTER_S)
    return at if at >= start and load_word(out, at) & 0xFFFFFFFF == _HTTP else -1


@helper
def _link_end(data: Bytes, at: int, end: int, classes: Bytes) -> int:
    """At a space, or at what follows without one: an emoji, or a script that has none."""
    while at < end and get(data, at) > SPACE:
        if get(data, at) < 0x80:
            at += 1
            continue
        kind, after = class_at(data, at, classes)
        if kind != LETTER:
            break
        at = after
    return at


@kernel
def _fold(
    offsets: Int32s, data: Bytes, classes: Bytes, foldings: Int64s, ends: Int32s, out: Bytes
) -> int:
    """Returns the bytes written, or -1 if `out` is too small."""
    to = 0
    for row in range(len(offsets) - 1):
        at, end, start = get(offsets, row), get(offsets, row + 1), to
        if to + _GROWTH * (end - at) + PADDING > len(out):
            return -1
        while at < end:
            if at + 8 <= len(data):
                word = load_word(data, at)
                odd = word & HIGH_BITS | _below(word, SPACE) | _below(word ^ COLON * ONES, 1)
                store_word(out, to, _lowered(word))
                if not odd and at + 8 <= end:
                    at, to = at + 8, to + 8
                    continue
                plain = min(lowest_bit(odd) >> 3, end - at)
                at, to = at + plain, to + plain
                if at == end:
                    break
            byte = get(data, at)
            if byte >= 0x80:
                code, after = read_wide(data, at)
                folded = get(foldings, code) if code < len(foldings) else 0
                if folded:
                    store_word(out, to, folded)
                    at, to = after, to + (folded >> 56)
                while at < after:
                    put(out, to, get(data, at))
                    at, to = at + 1, to + 1
                continue
            if (
                at + 3 <= end
                and byte | get(data, at + 1) << 8 | get(data, at + 2) << 16 == _SLASHES
            ):
                scheme = _scheme_before(out, start, to)
                if scheme >= 0:
                    put(out, scheme, LINK)
                    at, to = _link_end(data, at, end, classes), scheme + 1
                    continue
            put(out, to, _lowered(max(byte, SPACE)))
            at, to = at + 1, to + 1
        put(ends, row + 1, to)
    store_word(out, to, 0)
    store_word(out, to + 8, 0)
    return to


def searchable_texts(texts: pa.Array) -> tuple[Searchable, Characters]:
    """And the tables that cover its characters. A null text counts as an empty one."""
    offsets, data = string_buffers(texts.fill_null(string("")) if _hides_bytes(texts) else texts)
    size, tables = int(offsets[-1] - offsets[0]), characters_of(data[offsets[0] : offsets[-1]])
    ends, longest = np.zeros(len(offsets), np.int32), int(np.diff(offsets).max(initial=0))
    for room in (size + _GROWTH * longest, _GROWTH * size):  # hardly any text grows
        out = pooled(min(room + PADDING, (1 << 31) - 1), np.uint8)
        if (used := _fold(offsets, data, *tables, ends, out)) >= 0:
            return Searchable(ends, out[: used + PADDING]), tables
    raise LimitError("the texts of one batch are over 2 GB once case-folded: lower --chunk-size")


def _hides_bytes(texts: pa.Array) -> bool:
    """Arrow lets a null keep the bytes of the value that it replaced."""
    if not texts.null_count:
        return False
    return bool(np.diff(string_buffers(texts)[0])[to_numpy(texts.is_null())].any())
