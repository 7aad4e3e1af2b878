"""Pictures, videos and sounds, in one vocabulary of types for every platform."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.dialects import values
from postcrunch.native.arrays import list_offsets, strings, to_arrow, to_lists, to_numpy
from postcrunch.scan import Column, apply, struct

# Each type by a platform's word or MIME type, by the start of X's media key, or by an address.
_SIGNS = {
    "gif": r"^(animated_)?gifv?$|^image/gif|^16_|/tweet_video/|\.gif(\?|$)",
    "video": r"^video|^(7|13)_|\.(mp4|m3u8|webm|mov)(\?|$)",
    "audio": r"^audio|\.(mp3|ogg|m4a|wav|flac)(\?|$)",
    "photo": r"^photo|^image|^3_|twimg\.com/media/|\.(jpe?g|png|webp|avif)(\?|$)",
}
TYPES = (*_SIGNS, "other")
KEY = r"^\d+_\d+$"


def types_of(signs: pa.Array, urls: pa.Array) -> pa.Array:
    coded = pc.coalesce(signs, urls).dictionary_encode()
    shown = [
        to_numpy(pc.match_substring_regex(coded.dictionary, pattern, ignore_case=True))
        for pattern in _SIGNS.values()
    ]
    found = np.select(shown, range(len(_SIGNS)), len(_SIGNS))
    return strings(TYPES).take(to_arrow(found)).take(coded.indices)


def medium(sign: Column, url: Column) -> Column:
    """With no sign of its type, the address tells. With neither there is no item."""
    return struct(type=apply(types_of, sign, url), url=url)


def first_filled(*columns: Column) -> Column:
    """For each row, the first list that has an item."""

    def filled(lists: pa.Array) -> pa.Array:
        offsets = list_offsets(lists)
        return to_lists(offsets, lists.values, np.diff(offsets) > 0)

    return values.either(*(apply(filled, x) for x in columns))
