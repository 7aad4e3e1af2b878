"""Lists and structs of text as JSON, several times as fast as DuckDB's `to_json` spells them."""

import json

import numpy as np
import pyarrow as pa

from postcrunch.native import Bytes, Int32s, kernel
from postcrunch.native.arrays import (
    list_offsets,
    pooled,
    string,
    string_buffers,
    to_numpy,
    to_strings,
)
from postcrunch.native.primitives import SPAN, get, put, store_word
from postcrunch.output.joining import joined
from postcrunch.scan.syntax import append

QUOTE, OPEN, COMMA, CLOSE = b'"[,]'


def _spelling(byte: int) -> bytes:
    """Six bytes at most, and then their number as the last of eight."""
    text = json.dumps(chr(byte))[1:-1].encode() if byte < 0x7F else bytes([byte])
    return (text[:2] + text[2:].upper()).ljust(7, b"\0") + bytes([len(text)])


_SPELLINGS = np.frombuffer(b"".join(map(_spelling, range(256))), np.int64)


@kernel
def _quote(offsets: Int32s, data: Bytes, ends: Int32s, out: Bytes) -> int:
    used = 0
    for row in range(len(offsets) - 1):
        put(out, used, QUOTE)
        used += 1
        for at in range(get(offsets, row), get(offsets, row + 1)):
            spelling = get(_SPELLINGS, get(data, at))
            store_word(out, used, spelling)
            used += spelling >> 56
        put(out, used, QUOTE)
        used += 1
        put(ends, row + 1, used)
    return used


@kernel
def _enclose(lists: Int32s, offsets: Int32s, data: Bytes, ends: Int32s, out: Bytes) -> int:
    used = 0
    for row in range(len(lists) - 1):
        put(out, used, OPEN)
        used += 1
        for item in range(get(lists, row), get(lists, row + 1)):
            used = append(data, get(offsets, item), get(offsets, item + 1), out, used)
            put(out, used, COMMA)
            used += item + 1 < get(lists, row + 1)
        put(out, used, CLOSE)
        used += 1
        put(ends, row + 1, used)
    return used


def holds_only_text(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind):
        return all(holds_only_text(field.type) for field in kind)
    return holds_only_text(kind.value_type) if pa.types.is_list(kind) else kind == pa.string()


def as_json(values: pa.Array) -> pa.Array:
    """A null stays a null."""
    valid, ends = to_numpy(values.is_valid()), np.zeros(len(values) + 1, np.int32)
    if pa.types.is_struct(values.type):
        pieces: list[pa.Array | str] = []
        for field, members in zip(values.type, values.flatten(), strict=True):
            name = json.dumps(field.name, ensure_ascii=False)
            pieces += f"{',' if pieces else '{'}{name}:", _or_null(members)
        return to_strings(*string_buffers(joined([*pieces, "}"], len(values))), valid)
    if pa.types.is_list(values.type):
        lists = list_offsets(values)
        offsets, data = string_buffers(_or_null(values.values[lists[0] : lists[-1]]))
        out = pooled(len(data) + len(offsets) + 2 * len(values) + SPAN, np.uint8)
        used = _enclose(lists - lists[0], offsets, data, ends, out)
    else:
        offsets, data = string_buffers(values)
        out = pooled(6 * int(offsets[-1] - offsets[0]) + 2 * len(values) + 8, np.uint8)
        used = _quote(offsets, data, ends, out)
    return to_strings(ends, out[:used], valid)


def _or_null(values: pa.Array) -> pa.Array:
    return as_json(values).fill_null(string("null")) if values.null_count else as_json(values)
