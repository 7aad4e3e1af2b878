"""Columns of text joined row by row. Arrow's own join takes five times as long."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from postcrunch.native import Bytes, Int32s, Int64s, kernel
from postcrunch.native.arrays import pooled, string_buffers, strings, to_strings
from postcrunch.native.primitives import SPAN, get, put
from postcrunch.scan.syntax import append


def as_words(spellings: Iterable[bytes]) -> Int64s:
    """For a kernel to append each in one step. A word's last byte is the length, at most seven."""
    return np.frombuffer(b"".join(x.ljust(7, b"\0") + bytes([len(x)]) for x in spellings), np.int64)


@kernel
def _join(offsets: Int32s, data: Bytes, columns: int, ends: Int32s, out: Bytes) -> int:
    """The texts are those of each column in turn, and then the glue."""
    rows, used = len(ends) - 1, 0
    glue = rows * columns
    for row in range(rows):
        for column in range(columns + 1):
            at = glue + column
            used = append(data, get(offsets, at), get(offsets, at + 1), out, used)
            if column < columns:
                at = column * rows + row
                used = append(data, get(offsets, at), get(offsets, at + 1), out, used)
        put(ends, row + 1, used)
    return used


def joined(pieces: Sequence[pa.Array | str], rows: int) -> pa.Array:
    """Each row has its text of every array, and every plain string. A null must hold no bytes."""
    columns, glue = [], [""]
    for piece in pieces:
        if isinstance(piece, str):
            glue[-1] += piece
        else:
            columns.append(piece)
            glue.append("")
    # The padding lets even the last glue be copied a span at a time.
    offsets, data = string_buffers(pa.concat_arrays([*columns, strings([*glue, " " * SPAN])]))
    room = int(offsets[-1]) + rows * len("".join(glue).encode())
    ends, out = np.zeros(rows + 1, np.int32), pooled(room, np.uint8)
    return to_strings(ends, out[: _join(offsets, data, len(columns), ends, out)])
