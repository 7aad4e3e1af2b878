"""The one stage after the dialects: their columns, typed and cleaned by the counting rules."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.counting.coder import distinct, first_in_lists
from postcrunch.dialects.base import Table
from postcrunch.dialects.values import packed
from postcrunch.model.identity import fold_tag
from postcrunch.native import Bytes, Int32s, kernel
from postcrunch.native.arrays import (
    list_offsets,
    offsets_of,
    string,
    string_buffers,
    strings,
    to_arrow,
    to_lists,
    to_numpy,
)
from postcrunch.native.primitives import get, put, rarely
from postcrunch.scan import Column, Path, Tape, apply
from postcrunch.text import entities, handles

SPACE, DELETE = b" \x7f"
LIMITS = {"lon": 180.0, "lat": 90.0, "sentiment": 999_999.0}
# So that every platform and export agree.
NEVER_NULL = ("langs", "tags", "mentions", "links", "media")
TAG_RULES = {"text": entities.find_tags, "spaced": entities.find_spaced_tags}
_DECODERS: dict[Any, Callable[[Path], Column]] = {
    model.TEXT: Path.text,
    model.COUNT: Path.integer,
    model.NUMBER: Path.number,
    model.FLAG: Path.flag,
    model.TIME: Path.time,
}


def column_of(table: Table, name: str, tag_rule: str = "entities") -> Column | None:
    """None if the dialect has no such column."""
    if name == model.HANDLE_AS_ID:
        return _handle_as_id(table)
    given = decoded(table, name)
    if table.name != "posts":
        return given
    if name == "tags" and tag_rule in TAG_RULES:
        text = column_of(table, "text")
        return text and apply(fold_tags, apply(TAG_RULES[tag_rule], text))
    if name in _FINDERS and (bare := table.columns.get("bare_text")):
        found = apply(_finder_for(name, table.platform), table.columns.get(f"bare_{name}", bare))
        given = apply(_given_or_found, given, found) if given else found
    if not given and name in NEVER_NULL:
        kind = model.SCHEMAS["posts"].field(name).type
        given = apply(lambda rows: pa.nulls(len(rows), kind), table.rows)
    if given and name in LIMITS:
        return Column(lambda tape, numbers: _within(tape, numbers, name), given)
    return apply(_CLEANERS[name], given) if given and name in _CLEANERS else given


def decoded(table: Table, name: str) -> Column | None:
    if isinstance(value := table.columns.get(name), Path):
        return _DECODERS[model.SCHEMAS[table.name].field(name).type](value)
    return value


def _handle_as_id(table: Table) -> Column | None:
    ids, handles = (column_of(table, name) for name in ("author_id", "author_handle"))
    if not ids or not handles:
        return handles

    def compute(tape: Tape, found: pa.Array, rows: Int32s) -> pa.Array | None:
        if not found.null_count:
            return None
        needed = to_numpy(found.is_null()) & (rows != 0)
        return pc.if_else(to_arrow(needed), tape[handles], string(None)) if needed.any() else None

    column = Column(compute, ids, table.rows)
    column.may_use = (handles,)
    return column


def _within(tape: Tape, numbers: pa.Array, name: str) -> pa.Array:
    if numbers.null_count == len(numbers):
        return numbers
    valid, inside = to_numpy(numbers.is_valid()), np.abs(to_numpy(numbers)) <= LIMITS[name]
    if outside := np.count_nonzero(valid & ~inside):
        tape.bad_values[name] += int(outside)
    return to_arrow(to_numpy(numbers), valid & inside)


def _finder(find: Callable[[pa.Array], pa.Array], name: str, field: str = "") -> Any:
    kind = model.SCHEMAS["posts"].field(name).type

    def found_in(texts: pa.Array) -> pa.Array:
        if texts.null_count == len(texts):
            return pa.nulls(len(texts), kind)
        lists = find(texts)
        if not field:
            return lists
        items, none = lists.values, pa.nulls(len(lists.values), pa.string())
        members = [items if x.name == field else none for x in kind.value_type]
        return to_lists(
            list_offsets(lists), pa.StructArray.from_arrays(members, fields=list(kind.value_type))
        )

    return found_in


def _finder_for(name: str, platform: str | Column) -> Any:
    if name == "mentions" and isinstance(platform, str) and platform in handles.PATTERNS:
        return _finder(lambda texts: handles.find_handles(texts, platform), name, "handle")
    return _FINDERS[name]


def _given_or_found(given: pa.Array, found: pa.Array) -> pa.Array:
    return pc.coalesce(given, found) if len(found.values) else given


def _compact(lists: pa.Array) -> tuple[Int32s, pa.Array]:
    """Offsets from zero and the values, with a null list as an empty one."""
    lists = packed(lists)
    return list_offsets(lists), lists.values


def _never_null(lists: pa.Array) -> pa.Array:
    return to_lists(*_compact(lists))


def _links(lists: pa.Array) -> pa.Array:
    offsets, links = _compact(lists)
    return _once_each(offsets, links.flatten()[0], links)


def _once_each(offsets: Int32s, names: pa.Array, items: pa.Array | None = None) -> pa.Array:
    """Without the items whose names are empty, or have come before in their list."""
    kept, items = first_in_lists(offsets, names), names if items is None else items
    if kept.all():
        return to_lists(offsets, items)
    return to_lists(offsets_of(kept).take(offsets), items.filter(to_arrow(kept)))


def _each_distinct(texts: pa.Array, change: Callable[[str], str]) -> pa.Array:
    codes, spellings = distinct(texts.fill_null(string("")))
    return strings(map(change, spellings.to_pylist())).take(to_arrow(codes))


@kernel
def _find_unusual(offsets: Int32s, data: Bytes, out: Bytes) -> int:
    """The tags that are not plain ASCII. Returns how many."""
    row = count = 0
    for at in range(get(offsets, 0), get(offsets, len(out))):
        if rarely(not SPACE < get(data, at) < DELETE):
            while get(offsets, row + 1) <= at:
                row += 1
            count += 1 - get(out, row)
            put(out, row, 1)
    return count


def fold_tags(lists: pa.Array) -> pa.Array:
    offsets, tags = _compact(lists)
    unusual = np.zeros(len(tags), np.uint8)
    folded = pc.ascii_lower(pc.ascii_ltrim(tags, "#"))  # as many tables have each tag
    if _find_unusual(*string_buffers(folded), unusual):
        chosen = to_arrow(unusual.view(bool))
        found = _each_distinct(tags.filter(chosen), fold_tag)
        if not found.equals(folded.filter(chosen)):
            folded = pc.replace_with_mask(folded, chosen, found)
    return _once_each(offsets, folded)


def language_code(code: str) -> str:
    """BCP 47's usual case: `en-US`, `zh-Hant`."""
    first, *rest = code.strip().replace("_", "-").split("-")
    return "-".join([first.lower(), *(x.title() if len(x) > 2 else x.upper() for x in rest)])


def _languages(lists: pa.Array) -> pa.Array:
    offsets, codes = _compact(lists)
    return _once_each(offsets, _each_distinct(codes, language_code))


def _boxes(lists: pa.Array) -> pa.Array:
    whole = np.diff(list_offsets(lists)) == 4
    return to_lists(offsets_of(4 * whole), lists.filter(to_arrow(whole)).flatten(), whole)


_FINDERS = {
    "tags": _finder(entities.find_tags, "tags"),
    "mentions": _finder(entities.find_mentions, "mentions", "handle"),
    "links": _finder(entities.find_links, "links", "url"),
}
_CLEANERS = {
    "tags": fold_tags,
    "langs": _languages,
    "mentions": _never_null,
    "media": _never_null,
    "links": _links,
    "place_box": _boxes,
}
