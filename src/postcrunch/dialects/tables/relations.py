"""The kind of each post of a table, and what it refers to."""

import functools

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.dialects import tweets, values
from postcrunch.dialects.tables import cells, nested
from postcrunch.dialects.tables.fields import Columns, Fields, differ, first_of, kinds_of
from postcrunch.model.identity import REPOST_PREFIX
from postcrunch.native.arrays import list_offsets, string, to_lists, to_numpy
from postcrunch.scan import Column, Test, apply

REFERENCES = {"repost_of_id": "retweeted", "reply_to_id": "replied_to", "quote_of_id": "quoted"}


def relations(row: Fields, text: Column) -> Columns:
    binding, named = row.binding, row.plain("kind", kinds_of)
    listed = row.items("references", lambda x: x)
    reposted = _reposted_handle(text)
    found: Columns = {}
    shown: dict[str, Test] = {}
    for (field, word), kind in zip(REFERENCES.items(), ("repost", "reply", "quote"), strict=True):
        referenced = listed and apply(functools.partial(_referenced, word), listed)
        found[field] = first_of(row.id(field), referenced)
        signs = row.refers(field), values.given(referenced) if referenced else None
        shown[kind] = values.any_of(row.holds(row.flag(f"is_{kind}")), *filter(None, signs))
    if shared := row.id("shared_id"):
        says_more = values.contains(text, r"\S")
        for kind, test in (("repost", ~says_more), ("quote", says_more)):
            found[f"{kind}_of_id"] = first_of(found[f"{kind}_of_id"], values.only(shared, test))
            shown[kind] |= values.given(shared) & test
    if not binding.has("reply_to_id", "is_reply", "references") and not binding.is_ours:
        shown["reply"] |= _seems_a_reply(row)
    if not binding.is_ours:
        shown["repost"] |= _names_someone(row, "repost_of")
    if binding.text_marks_reposts:
        shown["repost"] |= values.given(reposted)
    derived = values.kind(**shown)
    if not binding.is_ours:
        marked = values.only(reposted, shown["repost"] | row.holds(named, "repost"))
        found["repost_of_author_handle"] = first_of(row.handle("repost_of_author_handle"), marked)
    return found | {"kind": values.either(named, derived) if named else derived}


def _reposted_handle(text: Column) -> Column:
    def find(texts: pa.Array) -> pa.Array:
        likely = cells.without(texts, ~to_numpy(pc.starts_with(texts, "RT @")))
        return pc.extract_regex(likely, REPOST_PREFIX).flatten()[0]

    return apply(find, text)


def _names_someone(row: Fields, relation: str) -> Test:
    handle = row.plain(f"{relation}_author_handle", cells.bare)
    signs = row.refers(f"{relation}_author_id"), values.given(handle) if handle else None
    return values.any_of(values.never(row.rows), *filter(None, signs))


def _seems_a_reply(row: Fields) -> Test:
    """For a table that has lost the ids of its replies' parents."""
    signs = [_names_someone(row, "reply_to")]
    if row.binding.platform == tweets.PLATFORM and (
        thread := row.id("conversation_id", quiet=True)
    ):
        signs.append(Test(differ, thread, row.or_null(row.id("id", quiet=True))))
    return values.any_of(*signs)


def _referenced(relation: str, lists: pa.Array) -> pa.Array:
    kinds, ids = (nested.picked(lists.values, key, or_itself=False) for key in ("type", "id"))
    chosen = to_lists(list_offsets(lists), ids, cells.is_given(lists))
    chosen = values.with_items(chosen, to_numpy(pc.equal(kinds, string(relation))))
    return cells.ids(nested.member(chosen, "0")).values
