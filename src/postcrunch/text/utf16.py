"""Parts of texts, by offsets in UTF-16 units."""

import numpy as np
import pyarrow as pa

from postcrunch.native import Bytes, Int32s, Int64s, inline, kernel
from postcrunch.native.arrays import string_buffers, to_numpy, to_strings
from postcrunch.native.primitives import get, put
from postcrunch.scan.decode import cut_out


@inline
def _advance(data: Bytes, at: int, end: int, units: int, wanted: int) -> tuple[int, int]:
    while units < wanted and at < end:
        lead = get(data, at)
        at += 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)
        units += 1 + (lead >= 0xF0)
    return min(at, end), units


@kernel
def _in_bytes(offsets: Int32s, data: Bytes, owners: Int32s, starts: Int64s, sizes: Int64s) -> int:
    row, at, units = -1, 0, 0
    for part in range(len(owners)):
        if get(owners, part) != row or get(starts, part) < units:
            row, at, units = get(owners, part), get(offsets, get(owners, part)), 0
        end = get(offsets, row + 1)
        at, units = _advance(data, at, end, units, get(starts, part))
        put(starts, part, at)
        put(sizes, part, _advance(data, at, end, 0, get(sizes, part))[0] - at)
    return 0


def slices(texts: pa.Array, owners: Int32s, starts: pa.Array, sizes: pa.Array) -> pa.Array:
    """One for each of `owners`, which are rows of `texts`. Null where it would be empty."""
    given = to_numpy(starts.is_valid()) & to_numpy(sizes.is_valid())
    given &= to_numpy(texts.is_valid())[owners]
    (offsets, data), (places, lengths) = string_buffers(texts), np.zeros((2, len(owners)), np.int32)
    firsts, found = to_numpy(starts)[given], to_numpy(sizes)[given]
    _in_bytes(offsets, data, owners[given], firsts, found)
    places[given], lengths[given] = firsts, found
    return to_strings(*cut_out(data, places, lengths), lengths > 0)
