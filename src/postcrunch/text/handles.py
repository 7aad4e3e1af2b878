"""Mentions on the platforms whose handles may hold dots, which twitter-text would cut short."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.native.arrays import list_offsets, offsets_of, string, to_arrow, to_lists, to_numpy

_DOTTED = r"\w+(?:\.\w+)*"
PATTERNS = {
    **dict.fromkeys(("instagram", "threads", "tiktok"), _DOTTED),
    "youtube": r"[\pL\pM\pN_]+(?:[.-][\pL\pM\pN_]+)*",
}


def find_handles(texts: pa.Array, platform: str) -> pa.Array:
    """As `entities.find_mentions`. An @ in an email address or a link's path marks none."""
    parts = pc.split_pattern(texts.fill_null(string("")), "@")
    offsets, pieces = list_offsets(parts), parts.values
    follows = np.ones(len(pieces), bool)
    follows[offsets[:-1]] = False
    marked = np.flatnonzero(follows)
    is_joined = pc.match_substring_regex(pieces.take(to_arrow(marked - 1)), r"[\w/]$")
    found = pc.extract_regex(pieces.take(to_arrow(marked)), f"^(?P<x>{PATTERNS[platform]})")
    follows[marked] = kept = to_numpy(found.is_valid()) & ~to_numpy(is_joined)
    return to_lists(offsets_of(follows)[offsets], found.flatten()[0].filter(to_arrow(kept)))
