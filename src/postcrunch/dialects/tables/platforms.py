"""A post's address, and what else a platform's own formats would give for a table's row."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.dialects import bluesky, media, tweets, values, youtube
from postcrunch.dialects.tables import cells, entities
from postcrunch.dialects.tables.fields import Columns, Fields, first_of
from postcrunch.native import Bools
from postcrunch.native.arrays import list_offsets, to_numpy
from postcrunch.scan import Column, Test, apply
from postcrunch.scan.terms import Evaluation

SHORTEST_ID_IN_URL = 5  # a row's number is in many an address by chance


def permalink(row: Fields, id: Column) -> Column | None:
    """A column called `url` may hold any link. The post's own has its id as a step."""

    def has_id(_: Evaluation, urls: pa.Array, given: pa.Array) -> Bools:
        ids, steps = cells.as_text(given), pc.split_pattern_regex(urls, "[/?&=#]")
        owners = pc.list_parent_indices(steps)
        found = np.zeros(len(urls), bool)
        found[to_numpy(owners)[to_numpy(pc.equal(steps.flatten(), ids.take(owners)))]] = True
        telling = np.diff(list_offsets(ids)) >= SHORTEST_ID_IN_URL
        return (found & telling) | to_numpy(pc.equal(urls, ids))

    url, own = (x and values.absolute(x) for x in map(row.word, ("url", "permalink")))
    if row.binding.is_ours or "url" in row.binding.chosen:
        return first_of(url, own)
    return first_of(own, url and values.only(url, Test(has_id, url, id)))


def as_on_its_platform(row: Fields, columns: Columns, platform: Column, html: Column) -> Columns:
    id, original, quoted = (row.or_null(columns[x]) for x in ("id", "repost_of_id", "quote_of_id"))
    if row.binding.platform == bluesky.PLATFORM:
        parent = row.or_null(columns["reply_to_id"])
        return {
            "url": first_of(columns["url"], _text_of(id, bluesky.permalink_of)),
            "reply_to_author_id": _text_of(parent, bluesky.did_of),
            "quote_of_author_id": _text_of(quoted, bluesky.did_of),
        }
    if row.binding.platform == youtube.PLATFORM:  # its anchors are tags and times too
        return {}
    if row.binding.text == "html" and not row.binding.has("links"):
        return {"links": entities.links_in(html), "bare_links": row.or_null(None)}
    if row.binding.platform != tweets.PLATFORM and not row.binding.cells("platform"):
        return {}
    is_tweet = row.holds(platform, tweets.PLATFORM)
    id, original, quoted = (values.only(x, is_tweet) for x in (id, original, quoted))
    handle = row.or_null(columns["author_handle"])
    handle = apply(_unless_a_name, handle)
    built = tweets.permalink(handle, apply(_if_number, id))
    found: Columns = {"url": first_of(columns["url"], built)}
    if links := columns["links"]:
        linked = tweets.linked_media(links, id, original)
        found["links"] = tweets.typed_links(links, id, original, quoted)
        found["media"] = media.first_filled(*filter(None, [columns["media"], linked]))
    return found


def _unless_a_name(handles: pa.Array) -> pa.Array:
    is_spaced = cells.may_hold(handles, b" ")
    return cells.without(handles, cells.has(handles, " ")) if is_spaced else handles


def _if_number(ids: pa.Array) -> pa.Array:
    return cells.without(ids, ~cells.has(ids, r"^\d+$")) if cells.is_text(ids) else ids


def _text_of(ids: Column, derive: Callable[[Column], Column]) -> Column:
    return derive(apply(cells.as_text, ids))
