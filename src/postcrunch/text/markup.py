"""HTML entities and fragments to the text that was typed."""

import html
import html.entities
import re
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.native.arrays import strings, to_numpy

_ENTITY = r"&#?[0-9A-Za-z]{1,32};"
_COMMON = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&amp;": "&"}  # "&" last


def rewrite_where(
    texts: pa.Array, chosen: pa.Array, rewrite: Callable[[pa.Array], pa.Array]
) -> pa.Array:
    """Spend the costly step only on the texts that need it."""
    if not chosen.true_count:
        return texts
    return pc.replace_with_mask(texts, chosen, rewrite(texts.filter(chosen)))


def decode_entities(texts: pa.Array) -> pa.Array:
    """Each entity once. Only one that ends in a semicolon counts, so `?a=1&copy=2` is safe."""
    return rewrite_where(texts, pc.match_substring_regex(texts, "&"), _decode)


def _decode(texts: pa.Array) -> pa.Array:
    common = pc.count_substring_regex(texts, "|".join(_COMMON))
    rare = pc.not_equal(pc.count_substring_regex(texts, _ENTITY), common)
    decoded = texts
    for entity, character in _COMMON.items():
        decoded = pc.replace_substring(decoded, entity, character)
    if not to_numpy(rare).any():
        return decoded
    slowly = strings(re.sub(_ENTITY, _character, text) for text in texts.filter(rare).to_pylist())
    return pc.replace_with_mask(decoded, rare, slowly)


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
