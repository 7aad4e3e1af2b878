"""Tags, mentions and links in plain text, by twitter-text's rules.

Each function maps a string array to a list<string> array of the same length: the entities as
typed, in order, repeats included, without # or @. A null text has none.
"""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np
import pyarrow as pa

from postcrunch.native.arrays import (
    Bools,
    Bytes,
    Int32s,
    list_offsets,
    offsets_of,
    string_buffers,
    strings,
    to_arrow,
    to_lists,
    to_numpy,
    to_strings,
    whole_strings,
)
from postcrunch.scan.decode import cut_out
from postcrunch.text import entity_kernel as rules
from postcrunch.text import link_kernel

# What a tag may hold beside letters, marks and digits: joiners, and some scripts' punctuation.
_TAG_EXTRAS = "_\u200c\u200d\ua67e\u05be\u05f3\u05f4\uff5e\u301c\u309b\u309c\u30a0\u30fb\u3003"
_TAG_EXTRAS += "\u0f0b\u0f0c\u00b7"
LONG_WORD = 500  # too long to remember
# The class bits of every code point, filled a block at a time as texts need them.
_CLASSES = np.zeros(rules.CODE_POINTS, np.uint8)


def find_tags(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    return _find_marked(texts, rules.TAGS)


def find_mentions(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    return _find_marked(texts, rules.MENTIONS)


def find_spaced_tags(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    r"""Each `#\w+` with a space on both sides. Neighbours may share the space between them."""
    return _find_marked(texts, rules.SPACED_TAGS)


def find_links(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Links as typed, so one with no scheme has none."""
    texts = whole_strings(texts)
    offsets, data = string_buffers(texts)
    hits = np.empty((len(offsets), link_kernel.HIT_SIZE), np.int32)
    while (count := link_kernel.find_dotted_words(offsets, data, hits.ravel())) > len(hits):
        hits = np.empty((count, link_kernel.HIT_SIZE), np.int32)
    rows, starts, ends, is_short = _of_valid(texts, hits[:count]).T
    words, others = _cut_out(data, starts, ends), np.flatnonzero(is_short == 0)
    spelled = words.take(to_arrow(others)).dictionary_encode()
    found = [
        (_links_in if len(word) < LONG_WORD else _links_in.__wrapped__)(word)
        for word in spelled.dictionary.to_pylist()
    ]
    # Each word's list: a short link is its own, and the others' come after all of those.
    sizes = np.array([len(x) for x in found], np.int32)
    bounds = offsets_of(np.concatenate([np.ones(len(words), np.int32), sizes]))
    lists = to_lists(bounds, pa.concat_arrays([words, strings(x for y in found for x in y)]))
    chosen = np.arange(len(words))
    chosen[others] = len(words) + to_numpy(spelled.indices)
    links = lists.take(to_arrow(chosen))
    firsts = offsets_of(np.bincount(rows, minlength=len(texts)))
    return to_lists(list_offsets(links)[firsts], links.values)


@lru_cache(1 << 14)  # reposts repeat them
def _links_in(word: str) -> list[str]:
    from postcrunch.text.link_spans import link_spans

    return [word[start:end] for start, end in link_spans(word)]


def _of_valid(texts: pa.Array, hits: Int32s) -> Int32s:
    """A null may have bytes behind it."""
    return hits[to_numpy(texts.is_valid())[hits[:, rules.ROW]]] if texts.null_count else hits


def _cut_out(data: Bytes, starts: Int32s, ends: Int32s) -> pa.Array:
    return to_strings(*cut_out(data, starts, ends - starts))


def _find_marked(texts: pa.Array | pa.ChunkedArray, rule: int) -> pa.Array:
    texts = whole_strings(texts)
    offsets, data = string_buffers(texts)
    hits = _of_valid(texts, _scan(offsets, data, rule))
    if hits[:, rules.MAY_BE_IN_LINK].any():
        hits = hits[~_in_links(hits, offsets, data)]
    counts = np.bincount(hits[:, rules.ROW], minlength=len(texts))
    return to_lists(offsets_of(counts), _cut_out(data, hits[:, rules.START], hits[:, rules.END]))


def _scan(offsets: Int32s, data: Bytes, rule: int) -> Int32s:
    """A row for each hit. Scans again if there was too little room, or a new block of Unicode."""
    room = 2 * len(offsets)
    while True:
        hits = np.empty((room, rules.HIT_SIZE), np.int32)
        unknown = np.zeros(rules.CODE_POINTS // rules.BLOCK, np.uint8)
        count = rules.find_marked(offsets, data, rule, _CLASSES, unknown, hits.ravel())
        if count <= room and not unknown.any():
            return hits[:count]
        room = max(room, count)
        for first in np.flatnonzero(unknown) * rules.BLOCK:
            block = map(chr, range(first, first + rules.BLOCK))
            _CLASSES[first : first + rules.BLOCK] = list(map(_classify, block))


def _classify(character: str) -> int:
    from postcrunch.text.link_spans import is_latin_accent

    category = unicodedata.category(character)
    is_letter = category[0] in "LM"
    return (
        rules.KNOWN
        | rules.LETTER * is_letter
        | rules.IN_TAG * (is_letter or category == "Nd" or character in _TAG_EXTRAS)
        | rules.IN_WORD * (character.isalnum() or character == "_")
        | rules.IN_HANDLE * (character.isascii() and (character.isalnum() or character == "_"))
        | rules.ACCENT * is_latin_accent(character)
    )


def _in_links(hits: Int32s, offsets: Int32s, data: Bytes) -> Bools:
    """Which hits are part of a link, as in "example.com/#top". Few texts get this far."""
    inside = np.zeros(len(hits), bool)
    last_row, link, links = -1, (0, 0), iter(list[tuple[int, int]]())
    for at in np.flatnonzero(hits[:, rules.MAY_BE_IN_LINK]).tolist():
        row, start = int(hits[at, rules.ROW]), int(hits[at, rules.START])
        if row != last_row:
            first, end = int(offsets[row]), int(offsets[row + 1])
            last_row, link, links = row, (0, 0), _link_bytes(data[first:end].tobytes(), first)
        while link[1] < start:
            link = next(links, (start, start))
        inside[at] = link[0] < start
    return inside


def _link_bytes(encoded: bytes, position: int) -> Iterator[tuple[int, int]]:
    """Where the links of a text that begins at `position` start and end, in bytes."""
    from postcrunch.text.link_spans import link_spans

    text = encoded.decode(errors="surrogateescape")
    encode = partial(str.encode, errors="surrogateescape")
    done = 0
    for start, end in link_spans(text):
        first = position + len(encode(text[done:start]))
        position, done = first + len(encode(text[start:end])), end
        yield first, position
