"""Texts split into words, and words joined into phrases. docs/words.md has the rules."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.errors import LimitError
from postcrunch.native import Bytes, Int32s, helper, inline, kernel
from postcrunch.native.arrays import pooled, string_buffers, to_strings
from postcrunch.native.primitives import get, load_word, put, rarely
from postcrunch.scan.syntax import NINE, SPACE, ZERO
from postcrunch.scan.utf8 import read_wide
from postcrunch.text.searchable import (
    LETTER,
    LINK,
    PADDING,
    UNSPACED,
    class_at,
    class_before,
    copy_bytes,
    letters_end,
    searchable_texts,
)

NAMED = 1  # it is part of an @mention or an address
APART = 2  # no phrase joins it to the word before
OVERLAPS = 4  # it starts with the last character of the word before
MINOR = 8  # a number or a lone ASCII letter
STOP = 16
OTHER, IDEOGRAPH, PARTICLE, KATAKANA = range(4)  # the characters of scripts that have no spaces
AT, DOT, HYPHEN, SLASH, APOSTROPHE, LETTER_N, LETTER_O, LETTER_T, LETTER_U = b"@.-/'notu"
COLON, LETTER_R, UNDERSCORE = b":r_"
PLC_DID, WEB_DID = (int.from_bytes(x, "little") for x in (b"did:plc:", b"did:web:"))
WIDE_AT = int.from_bytes("＠".encode(), "little")
CHINESE_PARTICLES = ord("的"), ord("了")  # which would be in most of the commonest pairs


class Words(NamedTuple):
    """Those of text i are from `rows[i]` to `rows[i + 1]`."""

    rows: Int32s
    spellings: pa.Array
    flags: Bytes


@inline
def _is_number(data: Bytes, at: int, end: int) -> bool:
    while at < end and ZERO <= get(data, at) <= NINE:
        at += 1
    return at == end


@helper
def _past_apostrophe(data: Bytes, start: int, at: int, end: int, classes: Bytes) -> int:
    """The end of a word that has come to one. Only those of "don't" and "o'brien" go on."""
    after = letters_end(data, at + 1, end, classes)
    negates = after == at + 2 and get(data, at - 1) == LETTER_N and get(data, at + 1) == LETTER_T
    is_name = after > at + 2 and at == start + 1 and get(data, start) == LETTER_O
    return after if negates or is_name else at


@inline
def _address_end(data: Bytes, at: int, end: int) -> int:
    while at < end and SPACE < get(data, at) < 0x80:
        at += 1
    return at


@helper
def _name_end(data: Bytes, first: int, at: int, end: int, classes: Bytes) -> tuple[int, bool]:
    """Where the words end that single marks join to this one, and whether they are a name."""
    before = get(data, at - 1) if at > first else SPACE
    is_name = before == AT or (at - 3 >= first and load_word(data, at - 3) & 0xFFFFFF == WIDE_AT)
    if before == SLASH and at - 2 >= first:
        kind = get(data, at - 2)
        is_profile = at + 1 < end and get(data, at) == LETTER_U and get(data, at + 1) == UNDERSCORE
        if kind == LETTER_U or (kind == LETTER_R and is_profile):
            is_name = at - 2 == first or class_before(data, at - 2, classes) < LETTER
    if at + 8 < end and load_word(data, at) in (PLC_DID, WEB_DID):
        return _address_end(data, at, end), True
    dots = 0
    at = letters_end(data, at, end, classes)
    while at + 1 < end:
        mark = get(data, at)
        if mark == SLASH and dots:  # a link with no scheme
            return _address_end(data, at, end), True
        if mark not in (AT, DOT, HYPHEN) or class_at(data, at + 1, classes)[0] != LETTER:
            break
        dots, is_name = dots + (mark == DOT), is_name or mark == AT
        at = letters_end(data, at + 1, end, classes)
    return at, is_name or dots > 1


@inline
def _script_at(data: Bytes, at: int, end: int, classes: Bytes) -> tuple[int, int]:
    """Or -1 for any that has spaces; and the character's end."""
    if at >= end or class_at(data, at, classes)[0] != UNSPACED:
        return -1, at
    code, after = read_wide(data, at)
    if 0x3040 <= code < 0x30A0 or code in CHINESE_PARTICLES:  # the former are hiragana
        return PARTICLE, after
    if 0x30A0 <= code < 0x3200 or 0xFF66 <= code < 0xFFA0:
        return KATAKANA, after
    return IDEOGRAPH if code >= 0x3000 else OTHER, after


@helper
def _unspaced(data: Bytes, at: int, end: int, classes: Bytes) -> tuple[int, int, int]:
    """A word's end, where the next starts, and its flags: two ideographs, or a run of a script."""
    script, second = _script_at(data, at, end, classes)
    following, stop = _script_at(data, second, end, classes)
    if following != script:
        return second, second, STOP * (script == PARTICLE)
    if script == IDEOGRAPH:
        return stop, second if _script_at(data, stop, end, classes)[0] == script else stop, 0
    while _script_at(data, stop, end, classes)[0] == script:
        stop = class_at(data, stop, classes)[1]
    return stop, stop, STOP * (script == PARTICLE)


@kernel
def _split(
    offsets: Int32s,
    data: Bytes,
    classes: Bytes,
    rows: Int32s,
    ends: Int32s,
    out: Bytes,
    flags: Bytes,
) -> int:
    """Returns the number of words."""
    count = to = 0
    for row in range(len(offsets) - 1):
        first, end = get(offsets, row), get(offsets, row + 1)
        at, last_stop, looked_to, named, flag = first, -1, first, False, APART
        while at < end:
            kind, after = class_at(data, at, classes)
            if kind < LETTER:
                at, flag = after, flag | APART * (get(data, at) == LINK)
                continue
            start = at
            if rarely(kind == UNSPACED):
                stop, at, own = _unspaced(data, start, end, classes)
                flag |= own | OVERLAPS * (start < last_stop)
                flag |= NAMED * (start > first and get(data, start - 1) == AT)
            else:
                stop = at = letters_end(data, at, end, classes)
                mark, before = get(data, at), get(data, max(start - 1, 0))
                if (mark > SPACE) | (before > SPACE):  # else nothing touches it
                    if mark == APOSTROPHE and at < end:
                        stop = at = _past_apostrophe(data, start, at, end, classes)
                    is_joined = mark in (AT, DOT, HYPHEN, COLON) and get(data, at + 1) > SPACE
                    if start >= looked_to and (is_joined or before in (AT, SLASH, WIDE_AT >> 16)):
                        looked_to, named = _name_end(data, first, start, end, classes)
                    touches = at < end and class_at(data, at, classes)[0] == UNSPACED
                    if rarely(touches or start == last_stop):  # no query finds it as a word
                        flag = APART
                        continue
                at += mark == SPACE
                flag |= NAMED * (named & (start < looked_to)) | MINOR * (stop == start + 1)
                if rarely(get(data, start) <= NINE):
                    flag |= MINOR * _is_number(data, start, stop)
            to, last_stop = copy_bytes(data, start, stop, out, to), stop
            put(ends, count + 1, to)
            put(flags, count, flag)
            count, flag = count + 1, 0
        put(rows, row + 1, count)
    return count


def _room(size: int) -> Bytes:
    if size + PADDING >= 1 << 31:
        raise LimitError("one post has too much text to count its words")
    return pooled(size + PADDING, np.uint8)


def words_of(texts: pa.Array) -> Words:
    """All of them, in order."""
    folded, tables = searchable_texts(texts)
    out = _room(2 * len(folded.data))  # an ideograph is in two pairs
    most = len(folded.data) // 2 + len(texts)
    rows, ends = np.zeros(len(texts) + 1, np.int32), pooled(most + 1, np.int32)
    flags, ends[0] = pooled(most, np.uint8), 0
    count = _split(*folded, tables.classes, rows, ends, out, flags)
    spelled = out[: ends[count] + PADDING]
    return Words(rows, to_strings(ends[: count + 1], spelled), flags[:count])


@inline
def _phrase_flags(flags: Bytes, first: int, size: int, left_out: int) -> int:
    """STOP for words that make no phrase."""
    named, says_something = 0, False
    for word in range(first, first + size):
        flag = get(flags, word)
        if word > first and flag & APART:
            return STOP
        named, says_something = named | flag & NAMED, says_something or not flag & left_out
    at_its_ends = (get(flags, first) | get(flags, first + size - 1)) & left_out & STOP
    return named if says_something and not at_its_ends else STOP


@kernel
def _join(
    rows: Int32s,
    offsets: Int32s,
    data: Bytes,
    flags: Bytes,
    size: int,
    left_out: int,
    new_rows: Int32s,
    ends: Int32s,
    out: Bytes,
    new_flags: Bytes,
) -> int:
    """Returns the number of phrases."""
    count = to = 0
    for row in range(len(rows) - 1):
        for first in range(get(rows, row), get(rows, row + 1) - size + 1):
            flag = _phrase_flags(flags, first, size, left_out)
            if flag == STOP:
                continue
            for word in range(first, first + size):
                start = get(offsets, word)
                if word > first and get(flags, word) & OVERLAPS:
                    start = read_wide(data, start)[1]
                elif word > first:
                    put(out, to, SPACE)
                    to += 1
                to = copy_bytes(data, start, get(offsets, word + 1), out, to)
            put(ends, count + 1, to)
            put(new_flags, count, flag)
            count += 1
        put(new_rows, row + 1, count)
    return count


def phrases_of(words: Words, size: int, left_out: int) -> Words:
    """Each so many words in a row, unless all have a flag that is `left_out` or an end has STOP."""
    offsets, data = string_buffers(words.spellings)
    most, out = len(words.flags), _room(size * (len(data) + len(words.flags)))
    rows, ends = np.zeros_like(words.rows), pooled(most + 1, np.int32)
    flags, ends[0] = pooled(most, np.uint8), 0
    count = _join(words.rows, offsets, data, words.flags, size, left_out, rows, ends, out, flags)
    return Words(rows, to_strings(ends[: count + 1], out), flags[:count])
