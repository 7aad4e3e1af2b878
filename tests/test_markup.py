"""Entities against the standard library's."""

import html

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from postcrunch.text.markup import decode_entities

ENTITIES = ["&amp;", "&lt;", "&gt;", "&quot;", "&#39;", "&eacute;", "&#x1F600;", "&#8230;"]
PLAIN = ["& ", "lt;", "amp;", "é", "x" * 31, "&copy=2 ", "&nosuchthing; ", "&am "]
texts = st.none() | st.lists(st.sampled_from(ENTITIES + PLAIN), max_size=8)


@given(st.lists(texts, max_size=8), st.integers(0, 2))
def test_each_entity_is_decoded_once_and_nothing_else(rows, skipped):
    def spelled(spell):
        return [None if row is None else "".join(map(spell, row)) for row in rows]

    decoded = decode_entities(pa.array(spelled(str), pa.string())[skipped:])
    expected = spelled(lambda x: html.unescape(x) if x in ENTITIES else x)
    assert decoded.to_pylist() == expected[skipped:]


def test_a_rare_entity_changes_only_its_own_text():
    texts = ["&eacute;", None, *["a &amp; b"] * 2000, "&copy;", "c"]
    expected = ["é", None, *["a & b"] * 2000, "©", "c"]
    assert decode_entities(pa.array(texts)).to_pylist() == expected
