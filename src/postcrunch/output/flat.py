"""Rows of the model as Wuclan's flat records."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from postcrunch import model
from postcrunch.dialects.wuclan_flat import FLAGS, LAYOUTS
from postcrunch.model import sql
from postcrunch.native import Bytes, Int32s, inline, kernel
from postcrunch.native.arrays import string_buffers, to_numpy, to_strings, whole
from postcrunch.native.primitives import get, put

# The records that each table's rows become, and which rows. A row that names its `flat_record`
# becomes that one alone.
RECORDS = {
    "posts": {"tweet": "true"},
    "accounts": {
        "twitter_user": "following not null",
        "twitter_user_profile": "following not null",
        "twitter_user_style": "following not null",
        "twitter_user_partial": "following is null",
    },
    "edges": {
        "a_follows_b": "kind = 'follows' and target_id not null",
        "a_favorites_b": "kind = 'likes'",
    },
}
NEEDS = {
    table: frozenset(x for record in records for x in LAYOUTS[record]) | {"kind", "flat_record"}
    for table, records in RECORDS.items()
}

_NAMED = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"}
# Each ASCII character's spelling, in eight bytes of which the last is its length.
_SPELLINGS = np.frombuffer(
    b"".join(
        text.encode().ljust(7) + bytes([len(text)])
        for text in (
            _NAMED.get(chr(x), chr(x) if 32 <= x < 127 and x != ord("\\") else f"&#{x};")
            for x in range(128)
        )
    ),
    np.uint8,
)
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
def _encode(offsets: Int32s, data: Bytes, ends: Int32s, out: Bytes) -> int:
    used = 0
    for row in range(len(offsets) - 1):
        at = get(offsets, row)
        while at < get(offsets, row + 1):
            code = get(data, at)
            following = (code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0)
            if following:
                code &= 0x3F >> following
                for i in range(1, following + 1):
                    code = code << 6 | get(data, at + i) & 0x3F
                used = _put_entity(out, used, code)
            else:
                for i in range(get(_SPELLINGS, 8 * code + 7)):
                    put(out, used, get(_SPELLINGS, 8 * code + i))
                    used += 1
            at += following + 1
        put(ends, row + 1, used)
    return used


def as_ascii(texts: pa.Array) -> pa.Array:
    """With XML entities for markup, control characters, the backslash and all beyond ASCII."""
    offsets, data = string_buffers(texts)
    ends, out = np.zeros(len(offsets), np.int32), np.empty(6 * len(data), np.uint8)
    return to_strings(ends, out[: _encode(offsets, data, ends, out)], to_numpy(texts.is_valid()))


def _cell(name: str) -> str:
    column = sql.name(name)
    if name in FLAGS:
        return f"if({column}, '1', '0')"
    if name.endswith("_at"):
        return f"strftime(make_timestamp(epoch_us({column})), '%Y%m%d%H%M%S')"
    if model.is_id(name):
        return f"lpad({column}::varchar, greatest(10, strlen({column}::varchar))::int, '0')"
    return column


def flat_records(table: str, rows: pa.Table) -> Iterator[tuple[str, pa.Array]]:
    """Each type of record, with a line or a null for every row."""
    columns = {
        name: whole(rows[name]) if name in rows.schema.names else pa.nulls(len(rows), _absent(name))
        for name in sorted(NEEDS[table])
    }
    columns = {x: as_ascii(y) if y.type == model.TEXT else y for x, y in columns.items()}
    lines = (
        f"case when coalesce(flat_record = '{record}', {chosen}) then concat('{record}', chr(9), "
        f"{', chr(9), '.join(map(_cell, LAYOUTS[record]))}, chr(10)) end"
        for record, chosen in RECORDS[table].items()
    )
    batch = pa.Table.from_arrays(list(columns.values()), list(columns))
    return zip(RECORDS[table], sql.select(", ".join(lines), batch), strict=True)


def _absent(name: str) -> pa.DataType:
    if name in ("kind", "flat_record"):
        return model.TEXT
    return model.FLAG if name in FLAGS else model.TIME if name.endswith("_at") else model.COUNT
