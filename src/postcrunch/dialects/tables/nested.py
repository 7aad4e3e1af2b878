"""The lists, objects and literals inside cells, whether they are spelled out or Parquet's own."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.dialects import values
from postcrunch.dialects.tables import literal_kernel
from postcrunch.dialects.tables.cells import (
    as_text,
    has,
    is_given,
    is_nested,
    is_text,
    may_hold,
    valid_text,
    without,
    words,
)
from postcrunch.native.arrays import (
    list_offsets,
    offsets_of,
    pooled,
    string,
    string_buffers,
    to_arrow,
    to_lists,
    to_numpy,
    to_strings,
)
from postcrunch.native.primitives import SPAN
from postcrunch.text.markup import rewrite_where

DATACLASS = r"[A-Z]\w*\(\w+="


def _rewritten(texts: pa.Array, rewrite: Callable[..., int], *arguments: Any) -> pa.Array:
    offsets, data = string_buffers(texts)
    ends, out = np.zeros(len(offsets), np.int32), pooled(len(data) + SPAN, np.uint8)
    used = rewrite(offsets, data, *arguments, ends, out)
    return without(valid_text(ends, out[:used].copy()), ~is_given(texts))


def from_bytes(texts: pa.Array) -> pa.Array:
    """Text that Python wrote as `b'...'`."""
    return _rewritten(texts, literal_kernel.unquote_bytes)


def member(cells: pa.Array, key: str) -> pa.Array:
    """Of each cell's object. A number is an index into its list."""
    if key.isdecimal():
        lists = items(cells)
        at = (offsets := list_offsets(lists))[:-1] + min(int(key), 1 << 20)
        return lists.values.take(to_arrow(at, at < offsets[1:]))
    if pa.types.is_struct(cells.type) and cells.type.get_field_index(key) >= 0:
        return simplified(pc.struct_field(cells, key))
    if not is_text(cells) or cells.null_count == len(cells):
        return pa.nulls(len(cells), pa.string())
    name = np.frombuffer(key.encode(), np.uint8)
    return _rewritten(_as_dictionaries(cells), literal_kernel.find_members, name)


def _as_dictionaries(texts: pa.Array) -> pa.Array:
    """Python prints a dataclass as `User(id=1)`. The kernels take any bracket for its end."""

    def rewrite(calls: pa.Array) -> pa.Array:
        opened = pc.replace_substring_regex(calls, r"\b[A-Z]\w*\((\w+)=", r"{'\1': ")
        return pc.replace_substring_regex(opened, r", (\w+)=", r", '\1': ")

    if not pc.ends_with(texts, ")").true_count:
        return texts
    return rewrite_where(texts, to_arrow(has(texts, f"^{DATACLASS}")), rewrite)


def simplified(cells: pa.Array) -> pa.Array:
    """Arrow has several types for text, and several for lists."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    kind = cells.type
    if pa.types.is_large_string(kind) or pa.types.is_string_view(kind) or pa.types.is_null(kind):
        return cells.cast(pa.string())
    if pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return cells.cast(pa.list_(kind.value_type))
    return cells


def items(cells: pa.Array, *, of_links: bool = False) -> pa.Array:
    """Each cell as a list: of texts, or of what Parquet has in its own."""
    given = is_given(cells)
    if pa.types.is_list(cells.type):
        lists = values.packed(cells)
        return to_lists(list_offsets(lists), simplified(lists.values), given)
    if is_nested(cells):
        return to_lists(offsets_of(given), cells.drop_null(), given)
    texts = as_text(cells)
    offsets, data = string_buffers(texts.fill_null(string("")) if _hides_bytes(texts) else texts)
    size = int(offsets[-1] - offsets[0])
    lists, ends = np.zeros(len(offsets), np.int32), pooled(size // 2 + len(offsets), np.int32)
    out, ends[0] = pooled(size + SPAN, np.uint8), 0
    count = literal_kernel.split_items(offsets, data, of_links, lists, ends, out)
    build = valid_text if may_hold(texts, b"\\") else to_strings
    found = build(ends[: count + 1].copy(), out[: ends[count]].copy())
    return to_lists(lists, found, given & (np.diff(offsets) > 0))  # quoted or not, it is empty


def _hides_bytes(texts: pa.Array) -> bool:
    return bool(texts.null_count and (np.diff(list_offsets(texts)) * ~is_given(texts)).any())


def picked(found: pa.Array, *keys: str, or_itself: bool = True) -> pa.Array:
    """Of items that are objects, the first of these members that each has."""
    if is_nested(found):
        are_objects = is_given(found)
    else:
        found = _as_dictionaries(as_text(found))
        if not (are_objects := to_numpy(pc.starts_with(found, "{"))).any():
            return found if or_itself else pa.nulls(len(found), pa.string())
    chosen = without(as_text(found), are_objects | (not or_itself))
    for key in keys:
        if chosen.null_count:
            chosen = pc.coalesce(chosen, words(member(found, key), trim=""))
    return chosen
