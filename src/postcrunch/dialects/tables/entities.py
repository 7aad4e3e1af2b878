"""A table's lists: tags, mentions, links, media and languages."""

import functools

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.dialects import mastodon, media, values
from postcrunch.dialects.tables import cells
from postcrunch.dialects.tables.fields import Fields, lists_where, struct_of
from postcrunch.dialects.tables.nested import picked
from postcrunch.native.arrays import list_offsets, strings, to_lists
from postcrunch.scan import Column, apply

_MENTION, _LINK = (model.SCHEMAS["posts"].field(x).type.value_type for x in ("mentions", "links"))
# Where an item is an object, its value is under the first of these.
ITEM_KEYS = {
    "tags": ("tag", "text", "name"),
    "mentions": ("username", "screen_name", "handle", "userName", "acct"),
    "links": ("expanded_url", "url"),
    "media": ("media_url_https", "original", "fullUrl", "url", "preview_image_url", "thumbnailUrl"),
    "langs": (),
}


def _tags(items: pa.Array) -> pa.Array:
    return picked(items, *ITEM_KEYS["tags"])


def _mentions(items: pa.Array) -> pa.Array:
    handles = picked(items, *ITEM_KEYS["mentions"])
    ids = picked(items, "id_str", "id", "did", or_itself=False)
    return struct_of(_MENTION, ids, cells.handles(handles))


def _links(items: pa.Array) -> pa.Array:
    urls = picked(items, *ITEM_KEYS["links"])
    return struct_of(_LINK, urls, picked(items, "title", or_itself=False))


_ITEMS = {"tags": _tags, "mentions": _mentions, "links": _links}


def links_in(html: Column) -> Column:
    def build(lists: pa.Array) -> pa.Array:
        return to_lists(list_offsets(lists), _links(lists.values))

    return apply(build, mastodon.links_in(html))


def _languages(items: pa.Array) -> pa.Array:
    """Some tables spell them out."""
    return cells.by_spelling(items, lambda names: strings(map(_language, names.to_pylist())))


@functools.lru_cache(1 << 10)
def _language(name: str) -> str:
    if len(name) <= 3 or not name.replace(" ", "").isalpha():
        return name
    import pycountry

    found = pycountry.languages.get(name=name)
    return getattr(found, "alpha_2", None) or getattr(found, "alpha_3", name)


def _media(items: pa.Array) -> pa.Array:
    """A column called `media` may name a newspaper, so only objects, addresses and keys count."""
    texts, urls = picked(items), picked(items, *ITEM_KEYS["media"])
    keys = cells.without(texts, ~cells.has(texts, media.KEY))
    urls = cells.without(urls, cells.is_given(texts) & ~cells.has(urls, values.ABSOLUTE))
    types = media.types_of(pc.coalesce(picked(items, "type", or_itself=False), keys), urls)
    return struct_of(model.SCHEMAS["posts"].field("media").type.value_type, types, urls)


def _chosen(own: pa.Array, originals: pa.Array, is_original: np.ndarray) -> pa.Array:
    if not is_original.any():
        return own
    return pc.coalesce(lists_where(originals, is_original), lists_where(own, ~is_original))


def columns(row: Fields, text: Column, original: Column | None) -> dict[str, Column | None]:
    """A repost has its `original`'s lists where it has that text. Those beside it may be cut."""
    shown = filter(None, (row.items(field, _media) for field in ("media", "media_keys")))
    found = {"langs": row.items("langs", _languages), "bare_text": text}
    found["media"] = media.first_filled(*lists) if (lists := list(shown)) else None
    is_original = values.given(original) if original else values.never(row.rows)
    for field, convert in _ITEMS.items():
        given, theirs = row.items(field, convert), row.items(f"original_{field}", convert)
        is_stated = field in row.binding.stated
        needs_text = values.never(row.rows) if is_stated else ~values.given(row.or_null(given))
        if given and original and theirs and row.binding.has(f"original_{field}"):
            given = apply(_chosen, given, theirs, is_original)
            needs_text = needs_text if is_stated else ~values.given(given)
        elif given and original and field != "links":  # the text has only their short forms
            given = apply(lists_where, given, ~is_original)
            needs_text |= is_original
        found |= {field: given, f"bare_{field}": row.only(text, needs_text, model.TEXT)}
    return found
