"""Text, counts, flags, and lists and structs of them as JSON, faster than DuckDB spells them."""

import json
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from postcrunch import model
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
from postcrunch.output.joining import as_words, joined
from postcrunch.scan.syntax import append

QUOTE, OPEN, COMMA, CLOSE = b'"[,]'


def _escaped(byte: int) -> bytes:
    text = json.dumps(chr(byte))[1:-1].encode() if byte < 0x7F else bytes([byte])
    return text[:2] + text[2:].upper()


_SPELLINGS = as_words(map(_escaped, range(256)))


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


def is_plain(kind: pa.DataType) -> bool:
    """Whether `as_json` takes it."""
    if pa.types.is_struct(kind):
        return all(is_plain(field.type) for field in kind)
    if pa.types.is_list(kind):
        return is_plain(kind.value_type)
    return kind in (model.TEXT, model.COUNT, model.FLAG)


def objects(members: Iterable[tuple[str, pa.Array]], rows: int, around: str = "{}") -> pa.Array:
    """From members that are JSON or null. `around` has the place of each object as {}."""
    pieces: list[pa.Array | str] = []
    for name, values in members:
        pieces.append(f"{',' * bool(pieces)}{json.dumps(name, ensure_ascii=False)}:")
        pieces.append("null" if values.null_count == rows else _or_null(values))
    before, _, after = around.partition("{}")
    return joined([before + "{", *pieces, "}" + after], rows)


def as_json(values: pa.Array) -> pa.Array:
    """A null stays a null."""
    if values.type in (model.COUNT, model.FLAG):
        return values.cast(model.TEXT)
    valid, ends = to_numpy(values.is_valid()), np.zeros(len(values) + 1, np.int32)
    if pa.types.is_struct(values.type):
        members = zip(values.type.names, map(as_json, values.flatten()), strict=True)
        return to_strings(*string_buffers(objects(members, len(values))), valid)
    if pa.types.is_list(values.type):
        lists = list_offsets(values)
        offsets, data = string_buffers(_or_null(as_json(values.values[lists[0] : lists[-1]])))
        out = pooled(len(data) + len(offsets) + 2 * len(values) + SPAN, np.uint8)
        used = _enclose(lists - lists[0], offsets, data, ends, out)
    else:
        offsets, data = string_buffers(values)
        out = pooled(6 * int(offsets[-1] - offsets[0]) + 2 * len(values) + 8, np.uint8)
        used = _quote(offsets, data, ends, out)
    return to_strings(ends, out[:used], valid)


def _or_null(spelled: pa.Array) -> pa.Array:
    return spelled.fill_null(string("null")) if spelled.null_count else spelled
