"""Rows of the model as Wuclan's flat records."""

import functools
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.dialects.wuclan_flat import FLAGS, LAYOUTS
from postcrunch.native import Bools, Bytes, Int32s, Int64s, inline, kernel
from postcrunch.native.arrays import (
    bytes_of,
    pooled,
    string,
    string_buffers,
    to_arrow,
    to_numpy,
    to_strings,
    whole,
)
from postcrunch.native.primitives import get, put, rarely, store_word
from postcrunch.output.clocks import time_texts
from postcrunch.output.joining import as_words, joined
from postcrunch.scan.utf8 import read_wide

RECORDS = {
    "posts": ("tweet",),
    "accounts": (
        "twitter_user",
        "twitter_user_profile",
        "twitter_user_style",
        "twitter_user_partial",
    ),
    "edges": ("a_follows_b", "a_favorites_b"),
}
NEEDS = {
    table: frozenset(x for record in records for x in LAYOUTS[record]) | {"kind", "flat_record"}
    for table, records in RECORDS.items()
}

_NAMED = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"}
_SPELLINGS = as_words(
    _NAMED.get(chr(x), chr(x) if 32 <= x < 127 and x != ord("\\") else f"&#{x};").encode()
    for x in range(128)
)
ID_DIGITS = 10  # at least
AMPERSAND, HASH, SEMICOLON, ZERO = b"&#;0"


@inline
def _put_entity(out: Bytes, used: int, code: int) -> int:
    digits = 3 + (code >= 1000) + (code >= 10_000) + (code >= 100_000) + (code >= 1_000_000)
    put(out, used, AMPERSAND)
    put(out, used + 1, HASH)
    for place in range(digits):
        put(out, used + 1 + digits - place, ZERO + code % 10)
        code //= 10
    put(out, used + 2 + digits, SEMICOLON)
    return used + 3 + digits


@kernel
def _encode(offsets: Int32s, data: Bytes, valid: Bytes, ends: Int32s, out: Bytes) -> int:
    used = 0
    for row in range(len(offsets) - 1):
        at, end = get(offsets, row), get(offsets, row + get(valid, row))
        while at < end:
            if rarely(get(data, at) >= 0x80):
                code, at = read_wide(data[:end], at)
                used = _put_entity(out, used, code)
            else:
                spelling = get(_SPELLINGS, get(data, at))
                store_word(out, used, spelling)
                at, used = at + 1, used + (spelling >> 56)
        put(ends, row + 1, used)
    return used


def as_ascii(texts: pa.Array) -> pa.Array:
    """With XML entities for markup, control characters, the backslash and all beyond ASCII."""
    (offsets, data), valid = string_buffers(texts), to_numpy(texts.is_valid())
    ends, out = np.zeros(len(offsets), np.int32), pooled(6 * len(bytes_of(texts)) + 8, np.uint8)
    return to_strings(ends, out[: _encode(offsets, data, valid.view(np.uint8), ends, out)], valid)


def _cells(name: str, column: pa.Array) -> pa.Array | str:
    """A plain string stands for every row's."""
    if column.null_count == len(column):
        return "0" if name in FLAGS else ""
    if name in FLAGS:
        return to_strings(
            np.arange(len(column) + 1, dtype=np.int32), to_numpy(column) + np.uint8(ZERO)
        )
    if column.type == model.TIME:
        return time_texts(column, is_iso=False)
    texts = as_ascii(column) if column.type == model.TEXT else column.cast(model.TEXT)
    return pc.ascii_lpad(texts, ID_DIGITS, "0") if model.is_id(name) else texts


def _becomes(record: str, column: Callable[[str], pa.Array]) -> Bools:
    """Which rows do. One that names its `flat_record` becomes that one alone."""

    def holds(name: str, value: str) -> Bools:
        return to_numpy(pc.equal(column(name), string(value)))

    def has(name: str) -> Bools:
        return to_numpy(column(name).is_valid())

    usual: Bools | bool = True
    if record in RECORDS["accounts"]:
        usual = has("following") != (record == "twitter_user_partial")
    elif record == "a_follows_b":
        usual = holds("kind", "follows") & has("target_id")
    elif record == "a_favorites_b":
        usual = holds("kind", "likes")
    return np.where(has("flat_record"), holds("flat_record", record), usual)


def flat_records(table: str, rows: pa.Table) -> Iterator[tuple[str, pa.Array, Int64s]]:
    """Each type of record that some rows become, with its lines and those rows' positions."""

    def column(name: str) -> pa.Array:
        return whole(rows[name]) if name in rows.schema.names else pa.nulls(len(rows), model.TEXT)

    cells = functools.cache(lambda name: _cells(name, column(name)))
    for record in RECORDS[table]:
        if (chosen := _becomes(record, column)).any():
            pieces = (x for name in LAYOUTS[record] for x in ("\t", cells(name)))
            lines = joined([record, *pieces, "\n"], len(rows))
            lines = lines if chosen.all() else lines.filter(to_arrow(chosen))
            yield record, lines, to_numpy(rows[model.ORDER])[chosen]
