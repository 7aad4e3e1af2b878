"""Reddit's values as columns of the model, whether they came as JSON or as a table."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.dialects import media, values
from postcrunch.model import sql
from postcrunch.native import Bools
from postcrunch.native.arrays import string, string_buffers, strings, table_of, to_arrow, to_numpy
from postcrunch.scan import Column, Test, apply
from postcrunch.text.markup import rewrite_where

PLATFORM, HOST = "reddit", "https://www.reddit.com"
COMMENT, SUBMISSION = "t1_", "t3_"
GONE = "", "[deleted]", "[removed]"
_OWN_MEDIA = r"^https?://(?:[iv]\.redd\.it/|(?:www\.)?reddit\.com/gallery/)"
# Markdown puts brackets around a link, and a link may hold a pair of its own.
_LINK = r'(?i)\b(?:https?://|www\.)(?:[^\s<>()\[\]"`]|\([^\s<>()]*\))+'
_MENTION = r"(?:^|[^\pL\pN_/])/?[uU]/([\w-]{3,20})"
_UNESCAPED = r"replace(text, '\_', '_')"
_LINKS = rf"""list_transform(regexp_extract_all({_UNESCAPED}, {sql.literal(_LINK)}),
    lambda x: {{'url': rtrim(x, '.,;:!?*~''\'), 'title': null::varchar}})"""
_MENTIONS = f"""list_transform(regexp_extract_all({_UNESCAPED}, {sql.literal(_MENTION)}, 1),
    lambda x: {{'id': null::varchar, 'handle': x}})"""


class Thing(NamedTuple):
    """Reddit's word for a comment or a submission. Entities are decoded, and all is text."""

    is_comment: Test
    id: Column
    author: Column
    subreddit: Column
    title: Column
    body: Column
    link_id: Column
    parent_id: Column
    permalink: Column
    url: Column  # what a submission links to
    crosspost_of: Column


def unless_gone(column: Column) -> Column:
    """Null for what Reddit puts in the place of a deleted name or text."""

    def mask(texts: pa.Array) -> pa.Array:
        gone = to_numpy(pc.is_in(texts, strings(GONE)))
        return values.masked(texts, ~gone) if gone.any() else texts

    return apply(mask, column)


def _matching(texts: pa.Array, pattern: str) -> pa.Array:
    return to_arrow(to_numpy(pc.match_substring_regex(texts, pattern)))


def _bare(ids: pa.Array) -> pa.Array:
    return pc.utf8_slice_codeunits(ids, len(COMMENT))


def _prefixed(ids: pa.Array, prefix: pa.Array | pa.Scalar) -> pa.Array:
    """Any prefix that an id has already gives way."""
    if ord("_") in string_buffers(ids)[1]:
        ids = rewrite_where(ids, _matching(ids, "^t[13]_"), _bare)
    return pc.binary_join_element_wise(prefix, ids, string(""))


def _full_ids(ids: pa.Array, is_comment: Bools) -> pa.Array:
    if is_comment.all():
        return _prefixed(ids, string(COMMENT))
    return _prefixed(ids, strings([SUBMISSION, COMMENT]).take(to_arrow(is_comment.view(np.uint8))))


def _parents(given: pa.Array, threads: pa.Array) -> pa.Array:
    """For a time Pushshift gave a comment's id as a number, and nothing for the submission's."""

    def in_base_36(numbers: pa.Array) -> pa.Array:
        whole = (int(x.partition(".")[0]) for x in numbers.to_pylist())
        return strings(COMMENT + np.base_repr(x, 36).lower() for x in whole)

    is_number = _matching(given, r"^\d{1,18}(\.0)?$")
    return pc.coalesce(rewrite_where(given, is_number, in_base_36), threads)


def _text(titles: pa.Array, bodies: pa.Array) -> pa.Array:
    if titles.null_count == len(titles):
        return bodies
    return pc.coalesce(pc.binary_join_element_wise(titles, bodies, string("\n\n")), titles, bodies)


def _found(name: str, query: str, sign: str, texts: Column) -> Column:
    """Lists, searched for only in the texts that show a sign of having any."""

    def find(given: pa.Array) -> pa.Array:
        likely = to_numpy(pc.match_substring_regex(given, sign))
        if not likely.any():
            return pa.nulls(len(given), model.SCHEMAS["posts"].field(name).type)
        [lists] = sql.select(query, table_of(text=given.filter(to_arrow(likely))))
        return lists.take(to_arrow(np.cumsum(likely) - 1, likely))

    return apply(find, texts)


def _permalink(thing: Thing, id: Column, thread: Column) -> Column:
    comment = values.only(values.joined("_/", apply(_bare, id), "/"), thing.is_comment)
    end = values.either(comment, apply(lambda x: pa.repeat(string(""), len(x)), id))
    path = values.joined("/comments/", apply(_bare, thread), "/", end)
    built = values.either(values.joined("/r/", thing.subreddit, path), path)
    given = values.only(thing.permalink, values.contains(thing.permalink, "^/"))
    return values.either(
        values.absolute(thing.permalink), values.joined(HOST, values.either(given, built))
    )


def _attached(thing: Thing, thread: Column) -> tuple[Column, Column]:
    """A submission's link, and its own picture or video. One of text links to itself."""

    def is_elsewhere(_: object, linked: pa.Array, own: pa.Array, original: pa.Array) -> Bools:
        return ~(to_numpy(pc.equal(linked, own)) | to_numpy(pc.equal(linked, original)))

    url = values.only(values.absolute(thing.url), ~thing.is_comment)
    linked = values.joined(SUBMISSION, values.matched(url, r"reddit\.com/.*?comments/(?P<x>\w+)"))
    is_media = values.contains(url, _OWN_MEDIA)
    link = values.only(url, Test(is_elsewhere, linked, thread, thing.crosspost_of) & ~is_media)
    shown = values.only(url, is_media)
    return link, media.medium(values.replaced(shown, r"^https?://v\..*", "video"), shown)


def post_columns(thing: Thing) -> dict[str, Column]:
    """Names never change and are never given twice, so an author is known by handle alone.

    An account's id is missing in whole years, and would split one person in two.
    """
    is_comment, is_crosspost = thing.is_comment, values.contains(thing.crosspost_of, "^t3_")
    id = apply(_full_ids, thing.id, is_comment)
    link_id = apply(lambda x: _prefixed(x, string(SUBMISSION)), thing.link_id)
    top_level = values.only(thing.parent_id, values.contains(thing.parent_id, "^t3_"))
    thread = values.either(values.only(id, ~is_comment), link_id, top_level)
    text = apply(_text, values.only(thing.title, ~is_comment), unless_gone(thing.body))
    link, medium = _attached(thing, thread)
    attached = values.titled_links(values.single(link), link, thing.title)
    return {
        "id": id,
        "kind": values.kind(repost=is_crosspost, reply=is_comment, quote=is_comment),
        "author_handle": unless_gone(thing.author),
        "text": text,
        "mentions": _found("mentions", _MENTIONS, "[uU]/", text),
        "links": values.chained(attached, _found("links", _LINKS, r"(?i)://|www\.", text)),
        "media": values.single(medium),
        "reply_to_id": values.only(apply(_parents, thing.parent_id, thread), is_comment),
        "repost_of_id": values.only(thing.crosspost_of, is_crosspost),
        "conversation_id": thread,
        "community": thing.subreddit,
        "url": _permalink(thing, id, thread),
    }
