"""The tokenizer: texts to spans of bytes, split much as the English Web Treebank splits them.

Each `_..._end` function says where its kind of token would end, or gives `start` if none starts
there. None checks for the end of the text, because a space follows each one.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.native import Bytes, Int32s, helper, inline, kernel
from postcrunch.native.arrays import (
    list_offsets,
    offsets_of,
    string_buffers,
    strings,
    to_arrow,
    to_numpy,
    whole_strings,
)
from postcrunch.native.primitives import get, put
from postcrunch.scan.syntax import is_digit, is_letter
from postcrunch.text.characters import (
    DIGIT,
    PICTURE,
    PUNCTUATION,
    SPACE,
    UPPER,
    character_table,
    read,
    spelled,
    spelling,
)

# The kinds from MENTION up are names, whose spelling says nothing about the sentence.
WORD, MARK, SYMBOL, MENTION, HASHTAG, LINK = range(6)
PADDING = 24  # so that whole words can be loaded at the last token
SLICE_BYTES = 1 << 19  # so that what passes between the kernels stays in the processor's cache
COMBINING = 0xCC  # in UTF-8, a combining accent starts with this byte or with 0xCD

BLANK, APOSTROPHE, DOT, HYPHEN, SLASH, AT, AMPERSAND, LESS = b" '.-/@&<"
COLON, SEMICOLON, UNDERSCORE, THREE, LETTER_N, LETTER_W = b":;_3nw"
AT_SIGNS, HASH_SIGNS, STOPS = (tuple(map(ord, x)) for x in ("@＠", "#＃", ".!?…"))
LINK_BREAKS, LINK_TRAILERS, HOST_JOINERS = tuple(b'"<>()[]'), tuple(b".,!?:;'"), tuple(b".-@")
NUMBER_JOINERS, EYES, NOSES = tuple(b".,:/"), tuple(b":;="), tuple(b"-'")
MOUTHS, WIDE_EYES = tuple(b")(][/\\|*dpo"), tuple(b"-^>")
SCHEMES, ENTITIES = spelled("http https"), spelled("amp lt gt quot")
DOMAINS = spelled("com org net edu gov social")
CLITICS = spelled("s m d re ve ll")
TITLES = spelled("mr mrs ms dr st jr sr ft vs")
UNITS = spelled("am pm k h hr hrs hour hours min mins day days yr yrs lb lbs km mph oz")
WWW, URL, LETTER_T = spelled("www url t")


class Tokens(NamedTuple):
    """The tokens of text `n` are those from `offsets[n]` to `offsets[n + 1]`."""

    data: Bytes
    offsets: Int32s
    starts: Int32s
    ends: Int32s
    kinds: Bytes


def tokenize(texts: pa.Array) -> Tokens:
    """Split an Arrow string array. A null has no tokens."""
    return _split(*_space_out(texts))


def _composed(texts: pa.Array) -> pa.Array:
    """A text that has an accent apart from its letter is put in NFC, which the models have seen."""
    offsets, data = string_buffers(texts)
    is_mark = data[offsets[0] : offsets[-1]] & 0xFE == COMBINING
    if not is_mark.any():
        return texts
    marks = offsets[0] + np.flatnonzero(is_mark)
    rows = to_arrow(np.unique(np.searchsorted(offsets, marks, "right") - 1))
    typed = texts.take(rows)
    if (joined := pc.utf8_normalize(typed, "NFC")).equals(typed):  # as most marks adorn a face
        return texts
    places = np.arange(len(texts))
    places[to_numpy(rows)] = len(texts) + np.arange(len(rows))
    return pa.concat_arrays([texts, joined]).take(to_arrow(places))


def in_slices(texts: pa.Array, scale: int = 1, as_typed: bool = False) -> Iterator[Tokens]:
    """Those of some texts at a time, and at least once."""
    texts = whole_strings(texts)
    offsets = list_offsets(texts)
    cuts = np.searchsorted(offsets, np.arange(offsets[0], offsets[-1], scale * SLICE_BYTES)[1:])
    for first, last in itertools.pairwise([0, *dict.fromkeys(cuts.tolist()), len(texts)]):
        yield tokenize(texts[first:last] if as_typed else _composed(texts[first:last]))


def from_lists(texts: list[list[str]]) -> Tokens:
    """Tokens that are split already. Each takes the kind that the tokenizer finds at its start."""
    data, bounds = _space_out(strings(itertools.chain.from_iterable(texts)))
    parts = _split(data, bounds)
    kinds = np.append(parts.kinds, np.uint8(MARK))[parts.offsets[:-1]]
    kinds[np.diff(parts.offsets) == 0] = MARK
    offsets = offsets_of(np.array([len(text) for text in texts], np.int32))
    return Tokens(data, offsets, bounds[:-1], bounds[1:] - 1, kinds)


def _space_out(texts: pa.Array) -> tuple[Bytes, Int32s]:
    """A copy of the texts with a space after each, and where each starts in it."""
    offsets, source = string_buffers(texts)
    valid = np.frombuffer(texts.buffers()[0] if texts.null_count else b"", np.uint8)
    data = np.full(int(offsets[-1] - offsets[0]) + len(texts) + PADDING, BLANK, np.uint8)
    bounds = np.zeros(len(offsets), np.int32)
    _copy_texts(source, offsets, valid, texts.offset, data, bounds)
    return data, bounds


def _split(data: Bytes, bounds: Int32s) -> Tokens:
    starts, ends = np.empty(len(data), np.int32), np.empty(len(data), np.int32)
    found = Tokens(data, np.zeros_like(bounds), starts, ends, np.empty_like(data))
    count = _find_tokens(bounds, character_table(), *found)
    return Tokens(data, found.offsets, starts[:count], ends[:count], found.kinds[:count])


@kernel
def _copy_texts(
    source: Bytes, offsets: Int32s, valid: Bytes, first_bit: int, data: Bytes, bounds: Int32s
) -> int:
    for text in range(len(offsets) - 1):
        start, to, bit = get(offsets, text), get(bounds, text), first_bit + text
        size = get(offsets, text + 1) - start
        if len(valid) and not get(valid, bit >> 3) >> (bit & 7) & 1:
            size = 0
        for step in range(size):
            put(data, to + step, get(source, start + step))
        put(bounds, text + 1, to + size + 1)
    return 0


@kernel
def _find_tokens(
    bounds: Int32s,
    table: Int32s,
    data: Bytes,
    offsets: Int32s,
    starts: Int32s,
    ends: Int32s,
    kinds: Bytes,
) -> int:
    count = 0
    for text in range(len(bounds) - 1):
        at, limit = get(bounds, text), get(bounds, text + 1)
        while at < limit:
            code, group, end = read(data, at, table)
            if group != SPACE:
                if group >= DIGIT:
                    end, kind = _word_token(data, at, table)
                else:
                    end, kind = _mark_token(data, at, code, group, end, table)
                put(starts, count, at)
                put(ends, count, end)
                put(kinds, count, kind)
                count += 1
            at = end + (get(data, end) == BLANK and end < limit)
        put(offsets, text + 1, count)
    return count


@helper
def _run_end(data: Bytes, at: int, table: Int32s) -> int:
    """The end of the letters and digits at `at`."""
    while True:
        _, group, end = read(data, at, table)
        if group < DIGIT:
            return at
        at = end


@inline
def _word_token(data: Bytes, start: int, table: Int32s) -> tuple[int, int]:
    at = start
    while is_letter(get(data, at)):
        at += 1
    if get(data, at) == BLANK:  # most tokens
        return at, WORD
    run = _run_end(data, at, table)
    end = _link_end(data, start, run, table)
    if end > start:
        return end, LINK
    end = _abbreviation_end(data, start, run, table)
    if end == start:
        end = _number_end(data, start, table)
    if end == start:
        end = _word_end(data, start, run, table)
    return end, WORD


@helper
def _link_end(data: Bytes, start: int, run: int, table: Int32s) -> int:
    name, after = spelling(data, start, run), get(data, run)
    if (after == COLON and get(data, run + 1) == SLASH and name in SCHEMES) or (
        after == DOT and name == WWW
    ):
        return _path_end(data, run, table)
    if spelling(data, start, start + 3) == URL:  # URL123, as anonymised collections write links
        at = start + 3
        while is_digit(get(data, at)):
            at += 1
        if start + 3 < at == run:
            return run
    end = _host_end(data, run, table)
    if end == run:
        return start
    return _path_end(data, end, table) if get(data, end) == SLASH else end


@helper
def _host_end(data: Bytes, start: int, table: Int32s) -> int:
    """The rest of a host or an e-mail address. The limit on its parts keeps the time linear."""
    at = found = start
    for _ in range(5):
        if get(data, at) not in HOST_JOINERS:
            break
        end = _run_end(data, at + 1, table)
        if end == at + 1:
            break
        country = is_letter(get(data, at + 1)) and is_letter(get(data, at + 2))
        shortened = country and end == at + 3 and get(data, end) == SLASH
        if get(data, at) == DOT and (shortened or spelling(data, at + 1, end) in DOMAINS):
            found = end
        at = end
    return found


@helper
def _path_end(data: Bytes, at: int, table: Int32s) -> int:
    """The rest of a link, without the punctuation of the sentence around it."""
    kept = at
    while True:
        code, group, end = read(data, at, table)
        if group == SPACE or code in LINK_BREAKS or (end > at + 1 and group < DIGIT):
            return kept
        if code not in LINK_TRAILERS:
            kept = end
        at = end


@helper
def _abbreviation_end(data: Bytes, start: int, run: int, table: Int32s) -> int:
    """Mr., a.m., U.S, w/ and b/c."""
    if get(data, run) == DOT and spelling(data, start, run) in TITLES:
        return run + 1
    if run > start + 1 or not is_letter(get(data, start)):
        return start
    joiner, at = get(data, run), run
    if joiner not in (DOT, SLASH):
        return start
    while get(data, at) == joiner and is_letter(get(data, at + 1)):
        if read(data, at + 2, table)[1] >= DIGIT:
            break
        at += 2
    if at > run:
        return at + (get(data, at) == joiner)
    return run + 1 if joiner == SLASH and get(data, start) | 0x20 == LETTER_W else start


@helper
def _number_end(data: Bytes, start: int, table: Int32s) -> int:
    """4,000 and 6:30, with any letters that follow (2nd) unless they are a unit (2hrs)."""
    at = start
    while is_digit(get(data, at)):
        at += 1
        if get(data, at) in NUMBER_JOINERS and is_digit(get(data, at + 1)):
            at += 1
    if at == start:
        return start
    end = _run_end(data, at, table)
    return at if spelling(data, at, end) in UNITS else end


@helper
def _word_end(data: Bytes, start: int, at: int, table: Int32s) -> int:
    """A word goes on through O'Hare and AT&T, and stops before 's and n't."""
    while True:
        code, _, after = read(data, at, table)
        if code != APOSTROPHE and code != AMPERSAND:
            return at
        end = _run_end(data, after, table)
        rest = spelling(data, after, end)
        if code == AMPERSAND:
            if end != after + 1 or read(data, after, table)[1] != UPPER:
                return at
        elif end == after or rest in CLITICS:
            return at
        elif rest == LETTER_T and at > start + 1 and get(data, at - 1) | 0x20 == LETTER_N:
            return at - 1
        at = end


@inline
def _mark_token(
    data: Bytes, start: int, code: int, group: int, after: int, table: Int32s
) -> tuple[int, int]:
    if code in AT_SIGNS or code in HASH_SIGNS or code in (APOSTROPHE, AMPERSAND):
        end = _run_end(data, after, table)
        if end > after and code in AT_SIGNS:
            return _handle_end(data, end, table), MENTION
        if end > after and code in HASH_SIGNS:
            return end, HASHTAG
        if code == APOSTROPHE and spelling(data, after, end) in CLITICS:
            return end, WORD
        if code == AMPERSAND and get(data, end) == SEMICOLON:  # noqa: SIM102
            if spelling(data, after, end) in ENTITIES:
                return end + 1, MARK
    end = _emoticon_end(data, start, table)
    if end > start:
        return end, SYMBOL
    return _marks_end(data, after, code, group, table), MARK if group == PUNCTUATION else SYMBOL


@helper
def _handle_end(data: Bytes, at: int, table: Int32s) -> int:
    """The rest of @name.bsky.social or @name@any.server."""
    if get(data, at) != AT:
        return _host_end(data, at, table)
    while get(data, at) in HOST_JOINERS:
        end = _run_end(data, at + 1, table)
        if end == at + 1:
            break
        at = end
    return at


@helper
def _emoticon_end(data: Bytes, start: int, table: Int32s) -> int:
    """:-) ;P <3 (: and -_-, unless a word goes on from there."""
    first, second, at = get(data, start), get(data, start + 1), start + 1
    if first in EYES:
        at += second in NOSES
        if read(data, at, table)[0] not in MOUTHS:
            return start
        at = _repeat_end(data, at)
    elif first == LESS and second == THREE:
        at = _repeat_end(data, at)
    elif first in WIDE_EYES and second == UNDERSCORE:
        at = _repeat_end(data, at) + 1
        if get(data, at - 1) not in WIDE_EYES:
            return start
    elif first == MOUTHS[1] and second in EYES:
        at += 1
    else:
        return start
    return at if read(data, at, table)[1] < DIGIT else start


@inline
def _repeat_end(data: Bytes, start: int) -> int:
    at = start + 1
    while get(data, at) == get(data, start):
        at += 1
    return at


@inline
def _marks_end(data: Bytes, at: int, first: int, first_group: int, table: Int32s) -> int:
    """A run of emoji, of full stops and their like, or of one other mark."""
    while True:
        code, group, end = read(data, at, table)
        if first_group == PICTURE:
            joins = group == PICTURE
        elif first in STOPS:
            joins = code in STOPS
        else:
            joins = code == first and first not in AT_SIGNS and first not in HASH_SIGNS
        if not joins:
            return at
        at = end
