"""HTML entities and fragments to the text that was typed."""

import html
import html.entities
import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.native import Bytes, Int32s, inline, kernel
from postcrunch.native.arrays import pooled, string_buffers, strings, to_arrow, to_numpy, to_strings
from postcrunch.native.primitives import SPAN, byte_set, get, put
from postcrunch.scan.syntax import append, find, word_before

_ENTITY = r"&#?[0-9A-Za-z]{1,32};"
_AMPERSANDS = byte_set(b"&")
_COMMON = {b"&amp;": "&", b"&lt;": "<", b"&gt;": ">", b"&quot;": '"', b"&#39;": "'"}
RARE = 500  # texts for each one that is rewritten
_SPELLINGS = np.array([int.from_bytes(x, "little") for x in _COMMON])
_SIZES = np.array([len(x) for x in _COMMON])
_MEANINGS = np.array([ord(x) for x in _COMMON.values()])


def rewrite_where(
    texts: pa.Array, chosen: pa.Array, rewrite: Callable[[pa.Array], pa.Array]
) -> pa.Array:
    """Spend the costly step only on the texts that need it."""
    if not chosen.true_count:
        return texts
    rewritten = rewrite(texts.filter(chosen))
    if len(rewritten) * RARE > len(texts):
        return pc.replace_with_mask(texts, chosen, rewritten)
    pieces, start = list[pa.Array](), 0  # the stretches between them are copied whole
    for number, row in enumerate(np.flatnonzero(to_numpy(chosen)).tolist()):
        pieces += texts[start:row], rewritten[number : number + 1]
        start = row + 1
    return pa.concat_arrays([*pieces, texts[start:]])


@inline
def _common_entity(data: Bytes, at: int, end: int) -> int:
    for index in range(len(_SIZES)):
        if word_before(data, at, min(at + get(_SIZES, index), end)) == get(_SPELLINGS, index):
            return index
    return -1


@kernel
def _decode_common(offsets: Int32s, data: Bytes, ends: Int32s, out: Bytes, rare: Bytes) -> int:
    """Marks the texts that have any other `&`. Returns how many entities it has decoded."""
    at, used, count = get(offsets, 0), 0, 0
    found = find(data, at, _AMPERSANDS)
    for row in range(len(offsets) - 1):
        end = get(offsets, row + 1)
        while found < end:
            index = _common_entity(data, found, end)
            if index < 0:
                put(rare, row, 1)
            else:
                used = append(data, at, found, out, used) + 1
                put(out, used - 1, get(_MEANINGS, index))
                at, count = found + get(_SIZES, index), count + 1
            found = find(data, found + 1, _AMPERSANDS)
        put(ends, row + 1, used + end - at)
    if count:
        append(data, at, get(offsets, len(offsets) - 1), out, used)
    return count


def decode_entities(texts: pa.Array) -> pa.Array:
    """Each entity once. Only one that ends in a semicolon counts, so `?a=1&copy=2` is safe."""
    if texts.null_count == len(texts):
        return texts
    (offsets, data), valid = string_buffers(texts), to_numpy(texts.is_valid())
    ends, rare = np.zeros(len(offsets), np.int32), np.zeros(len(texts), np.uint8)
    out, decoded = pooled(int(offsets[-1] - offsets[0]) + SPAN, np.uint8), texts
    if _decode_common(offsets, data[: offsets[-1]], ends, out, rare):
        decoded = to_strings(ends, out[: ends[-1]], valid)
    if not (rows := np.flatnonzero(rare & valid)).size:
        return decoded
    rare[rows] = to_numpy(pc.match_substring_regex(texts.take(to_arrow(rows)), _ENTITY))
    chosen = to_arrow(rare.view(bool) & valid)
    # From the text as it came, or `&amp;lt;` would be decoded twice.
    return rewrite_where(decoded, chosen, lambda _: _decode_any(texts.filter(chosen)))


def _decode_any(texts: pa.Array) -> pa.Array:
    return strings(re.sub(_ENTITY, _character, text) for text in texts.to_pylist())


def _character(match: re.Match[str]) -> str:
    entity = match[0]
    if numeric := re.fullmatch(r"&#(\d\d?);", entity):
        return chr(int(numeric[1]))  # `unescape` would drop a control character
    return (
        html.unescape(entity) if entity[1] == "#" else html.entities.html5.get(entity[1:], entity)
    )


def strip_tags(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, "<[^<>]*>", "")


def html_to_text(texts: pa.Array) -> pa.Array:
    """For HTML that a server has sanitised, in which every `<` of the text is an entity."""
    blocks = r"(?i)</(p|blockquote|pre|ul|ol|h[1-6])>\s*<(p|blockquote|pre|ul|ol|h[1-6])\b[^<>]*>"
    texts = pc.replace_substring_regex(texts, blocks, "\n\n")
    texts = pc.replace_substring_regex(texts, r"(?i)<br\s*/?>\n?|</li>\s*<li>", "\n")
    return decode_entities(strip_tags(texts))
