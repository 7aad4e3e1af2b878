"""Posts of Threads as Zeeschuimer captures them: Instagram's, with `text_post_app_info`."""

from collections.abc import Iterator
from urllib.parse import unquote

import pyarrow as pa

from postcrunch.dialects import instagram, values, zeeschuimer
from postcrunch.dialects.base import Reading, posts
from postcrunch.native.arrays import strings
from postcrunch.scan import Column, Path, apply, struct

PLATFORM = "threads"
INFO = "text_post_app_info"


def _unescaped(urls: pa.Array) -> pa.Array:
    coded = urls.dictionary_encode()
    return strings(map(unquote, coded.dictionary.to_pylist())).take(coded.indices)


def _card(card: Path) -> Column:
    """Its address is inside a redirect's."""
    url = card["url"].text()
    inner = values.matched(url, r"^https?://l\.[\w.]+/\?(?:.*&)?u=(?P<x>[^&]+)")
    link = struct(url=values.either(apply(_unescaped, inner), url), title=card["title"].text())
    return values.single(link)


def tables(post: Path, seen_at: Path) -> Iterator[Reading]:
    info = post[INFO]
    original, quoted = info["share_info.reposted_post"], info["share_info.quoted_post"]
    addressee, body = info["reply_to_author"], original | post
    is_reply = addressee.exists() | info["is_reply"].begins("true")
    text, handle = body["caption.text"].text(), instagram.about_author(post, "username").text()
    topic = body[INFO]["tag_header.display_name"].text()
    yield posts(
        PLATFORM,
        post,
        **instagram.shared_columns(post, seen_at),
        id=post["pk"].integer(),
        kind=values.kind(repost=original.exists(), reply=is_reply, quote=quoted.exists()),
        text=text,
        bare_text=text,
        tags=values.single(topic),
        links=_card(body[INFO]["link_preview_attachment"]),
        media=instagram.media_of(body),
        reply_to_author_id=addressee.any("pk", "id").integer(),
        reply_to_author_handle=addressee["username"],
        repost_of_id=original["pk"].integer(),
        repost_of_author_id=instagram.author_id(original),
        repost_of_author_handle=instagram.about_author(original, "username"),
        quote_of_id=quoted["pk"].integer(),
        quote_of_author_id=instagram.author_id(quoted),
        reposts=info["repost_count"],
        replies=info["direct_reply_count"],
        quotes=info["quote_count"],
        conversation_id=post["pk"].where(~is_reply & ~original.exists()).integer(),
        url=values.joined("https://www.threads.com/@", handle, "/post/", post["code"].text()),
    )
    for shown in (post, original, quoted):
        yield instagram.author_table(PLATFORM, shown, seen_at)


DIALECT = zeeschuimer.captures("threads.", tables)
