"""The array types of kernels, and views between them and Arrow that copy nothing.

`pyarrow.array` and `to_numpy` import pandas where it is installed, which costs 0.3 s.
"""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Bools = NDArray[np.bool_]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Words = NDArray[np.uint64]
Floats = NDArray[np.float32]


def pooled(size: int, kind: Any) -> NDArray[Any]:
    """`np.empty` from Arrow's pool, which aligns to cache lines and hands freed pages out again."""
    return np.frombuffer(pa.allocate_buffer(size * np.dtype(kind).itemsize), kind)


def _bitmap(flags: Bools) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def _validity(valid: Bools | None) -> pa.Buffer | None:
    return None if valid is None or valid.all() else _bitmap(valid)


def to_arrow(values: NDArray[Any], valid: Bools | None = None) -> pa.Array:
    """Numbers or booleans, null where `valid` is false."""
    values = np.ascontiguousarray(values)
    data = _bitmap(values) if values.dtype == np.bool_ else pa.py_buffer(values)
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [_validity(valid), data])


def to_strings(offsets: Int32s, data: Bytes, valid: Bools | None = None) -> pa.Array:
    buffers = [_validity(valid), pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def to_lists(offsets: Int32s, values: pa.Array, valid: Bools | None = None) -> pa.Array:
    buffers = [_validity(valid), pa.py_buffer(offsets)]
    return pa.Array.from_buffers(
        pa.list_(values.type), len(offsets) - 1, buffers, children=[values]
    )


def strings(texts: Iterable[str | None]) -> pa.Array:
    encoded = [None if text is None else text.encode(errors="replace") for text in texts]
    sizes = np.array([len(text or b"") for text in encoded], np.int32)
    data = np.frombuffer(b"".join(filter(None, encoded)), np.uint8)
    return to_strings(offsets_of(sizes), data, np.array([x is not None for x in encoded], bool))


@functools.lru_cache(256)
def string(text: str | None) -> pa.Scalar:
    return strings([text])[0]


def offsets_of(sizes: NDArray[Any]) -> Int32s:
    offsets = np.zeros(len(sizes) + 1, np.int32)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks) if column.num_chunks else pa.nulls(0, column.type)


def whole_strings(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """In the layout that kernels read. Even an idle cast would import `pyarrow.compute`."""
    array = whole(column)
    return array if array.type == pa.string() else array.cast(pa.string())


def to_numpy(column: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """Numbers or booleans, read-only. A null boolean is false; a null number is undefined."""
    array = whole(column)
    span = slice(array.offset, array.offset + len(array))
    if pa.types.is_boolean(array.type):
        flags = np.ones(len(array), bool)
        for bits in filter(None, array.buffers()):
            unpacked = np.unpackbits(np.frombuffer(bits, np.uint8), bitorder="little")
            flags &= unpacked[span].view(bool)
        return flags
    letter = "f" if pa.types.is_floating(array.type) else "i"
    letter = "u" if pa.types.is_unsigned_integer(array.type) else letter
    kind = f"{letter}{array.type.byte_width}"
    return np.frombuffer(array.buffers()[1] or b"", kind, span.stop)[span]


def list_offsets(array: pa.Array) -> Int32s:
    """Where each string or list starts in the buffer or child array behind it."""
    if not len(array):
        return np.zeros(1, np.int32)
    return np.frombuffer(array.buffers()[1], np.int32, len(array) + 1, 4 * array.offset)


def string_buffers(array: pa.Array) -> tuple[Int32s, Bytes]:
    return list_offsets(array), np.frombuffer(array.buffers()[2] or b"", np.uint8)


def bytes_of(array: pa.Array) -> Bytes:
    """Those of all its strings, one after another."""
    offsets, data = string_buffers(array)
    return data[offsets[0] : offsets[-1]]


def monotonic_range(values: pa.ChunkedArray) -> tuple[Any, ...]:
    """The least and the greatest if they only rise or only fall, and otherwise nothing."""
    import pyarrow.compute as pc

    if not len(values) or values.null_count:
        return ()
    first, last = values[0].as_py(), values[-1].as_py()
    follows = pc.less if first < last else pc.greater
    if any(pc.all(follows(x[:-1], x[1:])).as_py() is False for x in (values[:100], values)):
        return ()
    return min(first, last), max(first, last)


def table_of(**columns: pa.Array) -> pa.Table:
    return pa.Table.from_arrays(list(columns.values()), list(columns))
