"""What it means for two posts to do the same thing: one `Way` for each value of `--by`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.analyses import originals
from postcrunch.analyses.originals import IS_REPOST
from postcrunch.analyses.urls import canonical_urls
from postcrunch.counting.coder import as_strings
from postcrunch.counting.codes import running_total
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.native import Int64s
from postcrunch.native.arrays import list_offsets, to_arrow, to_numpy
from postcrunch.text.words import NAMED, words_of

Keys = tuple[Int64s, pa.Array]  # where each post's keys start, and all of them
_OWN = f"posts where not ({IS_REPOST})"  # a repost only repeats its original's text and links
_SPACE = r"\s\pZ"
# X makes a new t.co address each time that a link is posted.
_ADDRESSES = rf"(?:^|[{_SPACE}])@[^{_SPACE}]*|https?://t\.co/\w*"
_UNEVEN = rf"[{_SPACE}]{{2,}}|[^\S ]|[^\PZ ]"
_PLAIN = f"""trim(regexp_replace(
    regexp_replace(fold(text), '{_ADDRESSES}', ' ', 'g'), '{_UNEVEN}', ' ', 'g'))"""


def _itself(values: pa.Array) -> Keys:
    is_number = pa.types.is_integer(values.type)
    return np.arange(len(values) + 1), as_strings(to_numpy(values)) if is_number else values


def _links(links: pa.Array) -> Keys:
    offsets = list_offsets(links).astype(np.int64)
    return offsets - offsets[0], canonical_urls(links.flatten())


def _words(texts: pa.Array) -> Keys:
    words = words_of(texts)
    is_said = words.flags & NAMED == 0
    return running_total(is_said)[words.rows], words.spellings.filter(to_arrow(is_said))


def _reposts(db: Tables) -> str:
    """The zero sets a text apart from any id."""
    if not originals.has_reposts(db, "posts", without_id=True):
        return f"select *, repost_of_id as subject from posts where {IS_REPOST}"
    told = originals.identified(db, "posts", "(select *, false as is_hidden from posts)")
    return f"""
        select *, coalesce(original_id::varchar, chr(0) || clue) as subject from {told}
        where is_repost and subject not null"""


def _replies(_: Tables) -> str:
    return f"select *, reply_to_id as subject from {_OWN} and reply_to_id not null"


def _texts(_: Tables) -> str:
    return f"from (select * replace ({_PLAIN} as text) from {_OWN}) where text <> ''"


def _linking(_: Tables) -> str:
    urls = "list_filter(list_transform(links, lambda one: one.url), lambda url: url <> '')"
    return f"select *, {urls} as subject from {_OWN} and len(links) > 0"


class Way(NamedTuple):
    relies_on: fields.Field
    columns: frozenset[str]  # of posts, that it reads
    posts: Callable[[Tables], str]  # a query for those that can match
    column: str  # of that query. One that is called `text` is sorted within `--memory`.
    keys_of: Callable[[pa.Array], Keys] = _itself
    shown: str = ""  # what a post and its match have in common, unless it is their text


WAYS = {
    "repost": Way(
        fields.ORIGINAL,
        originals.COLUMNS,
        _reposts,
        "subject",
        shown="repost_of_id::varchar as repost_of_id",
    ),
    "text": Way(fields.TEXT, frozenset({"text"}), _texts, "text"),
    "similar": Way(
        fields.TEXT, frozenset({"text"}), lambda _: f"from {_OWN} and text <> ''", "text", _words
    ),
    "link": Way(
        fields.LINK,
        frozenset({"links"}),
        _linking,
        "subject",
        _links,
        "list_transform(links, lambda one: one.url) as urls",
    ),
    "reply": Way(
        fields.PARENT,
        frozenset({"reply_to_id"}),
        _replies,
        "subject",
        shown="reply_to_id::varchar as reply_to_id",
    ),
}
