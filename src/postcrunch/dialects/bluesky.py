"""Bluesky's views: posts, feed items, threads, profiles and pages of follows.

The Python SDK writes them in snake_case, with `py_type` for `$type`.
"""

from collections.abc import Iterator

import pyarrow as pa

from postcrunch.dialects import media, values
from postcrunch.dialects.base import (
    Dialect,
    Hints,
    Page,
    Reading,
    Table,
    accounts,
    edges,
    posts,
)
from postcrunch.dialects.values import either_case
from postcrunch.native.arrays import to_arrow, to_numpy
from postcrunch.scan import Column, Path, Rows, Test, apply, struct

PLATFORM = "bluesky"
EARLIEST = 1_136_073_600_000_000  # 2006
DAY = 86_400_000_000
PERMALINK = r"^at://([^/]+)/app\.bsky\.feed\.post/", r"https://bsky.app/profile/\1/post/"
PICTURES, VIDEOS = "https://cdn.bsky.app/img/feed_fullsize/plain/", "https://video.bsky.app/watch/"


def did_of(uri: Column) -> Column:
    return values.matched(uri, r"^at://(?P<x>[^/]+)")


def permalink_of(uri: Column) -> Column:
    return values.absolute(values.replaced(uri, *PERMALINK))


def author_of(uri: Path) -> Column:
    return did_of(uri.text())


def believable_time(claimed: Path, seen: Column) -> Column:
    """`createdAt` is whatever the client says, so an impossible one gives way to the seen time."""

    def choose(said: pa.Array, saw: pa.Array) -> pa.Array:
        times, limits, seen_known = to_numpy(said), to_numpy(saw), to_numpy(saw.is_valid())
        believed = to_numpy(said.is_valid()) & (times >= EARLIEST)
        believed &= ~seen_known | (times <= limits + DAY)
        return to_arrow(limits + (times - limits) * believed, believed | seen_known).view(said.type)

    return apply(choose, claimed.time(zoned=True, quiet=True), seen)


def _embedded(embed: Path) -> tuple[Rows, Path]:
    """The pictures, and what may be a video. Beside a quote they are one step further in."""
    shown = embed["media"] | embed
    return shown.any("images", "items").items(), shown


def _as_media(pictures: Rows, address: Column, video: Path, playlist: Column) -> Column:
    def medium(rows: Path, kind: str, url: Column) -> Column:
        return media.medium(values.label(rows, kind, rows.exists()), url)

    photos = pictures.collect(medium(pictures, "photo", address))
    return values.either(photos, values.single(medium(video, "video", playlist)))


def _recorded_media(record: Path, did: Column) -> Column:
    """A record names each file by its hash. These are the addresses that a view would give."""
    pictures, shown = _embedded(record["embed"])
    picture, video = (
        x.any("ref.$link", "ref.link", "cid").text() for x in (pictures["image"], shown["video"])
    )
    owner = values.spread(did, pictures)
    address = values.joined(PICTURES, owner, "/", picture, "@jpeg")
    escaped = values.replaced(values.only(did, shown.has("video")), ":", "%3A")
    playlist = values.joined(VIDEOS, escaped, "/", video, "/playlist.m3u8")
    return _as_media(pictures, address, shown["video"], playlist)


def _viewed_media(view: Path) -> Column:
    pictures, shown = _embedded(view["embed"])
    playlist = shown["playlist"]
    return _as_media(pictures, pictures["fullsize"].text(), playlist, playlist.text())


def content_columns(record: Path, uri: Column, did: Column, repost: Test) -> dict[str, Column]:
    """What the `app.bsky.feed.post` record of this URI and author says."""
    facets = record["facets"].items()
    features = facets["features"].items()

    def marked(kind: str, key: str) -> Path:
        return features[key].where(
            features.any("$type", "py_type").equals(f"app.bsky.richtext.facet#{kind}")
        )

    def gathered(column: Column) -> Column:
        return facets.collect(features.collect(column))

    card = record["embed.external"] | record["embed.media.external"]
    urls = values.chained(gathered(marked("link", "uri").text()), values.single(card["uri"].text()))
    parent = record["reply.parent.uri"].where(~repost)
    quoted = record["embed.record.record.uri"] | record["embed.record.uri"]
    quoted = quoted.where(values.contains(quoted.text(), r"/app\.bsky\.feed\.post/") & ~repost)
    nobody = values.missing(features).text()
    thread = values.either(record["reply.root.uri"].text(), values.only(uri, ~parent.exists()))
    return {
        "kind": values.kind(repost=repost, reply=parent.exists(), quote=quoted.exists()),
        "text": record["text"].text(),
        "langs": values.listed(record["langs"]),
        "tags": values.chained(
            gathered(marked("tag", "tag").text()), values.listed(record["tags"])
        ),
        "mentions": gathered(struct(id=marked("mention", "did").text(), handle=nobody)),
        "links": values.titled_links(urls, card["uri"].text(), card["title"].text()),
        "reply_to_id": parent.text(),
        "reply_to_author_id": author_of(parent),
        "quote_of_id": quoted.text(),
        "conversation_id": values.only(thread, ~repost),
        "url": permalink_of(values.only(uri, ~repost)),
        "media": _recorded_media(record, did),
        "quote_of_author_id": author_of(quoted),
    }


def profile_table(profile: Path, seen_at: Path) -> Table:
    return accounts(
        PLATFORM,
        profile,
        id=profile["did"],
        seen_at=seen_at,
        handle=profile["handle"],
        name=either_case(profile, "display_name"),
        created_at=either_case(profile, "created_at").time(quiet=True),
        description=profile["description"],
        followers=either_case(profile, "followers_count"),
        following=either_case(profile, "follows_count"),
        posts=either_case(profile, "posts_count"),
        protected=values.truth(members_only(profile["labels"]), profile.has("labels")),
    )


def members_only(labels: Path) -> Test:
    """The author has asked not to be shown to people who are logged out."""
    each = labels.items()
    return each.first(each.where(each["val"].equals("!no-unauthenticated"))).exists()


def _view(record: Path) -> Path:
    return record["thread.post"] | record["post"] | record


def _is_post(record: Path) -> Test:
    return _view(record).has("author.did") & _view(record).has("record")


def claims(record: Path, _: Hints) -> Test:
    profiles = record.has("subject.did", "profiles") | (record.has("did") & record.has("handle"))
    return _is_post(record) | profiles | record.has("thread.uri", "feed")


def tables(record: Path, _: Hints) -> Iterator[Reading]:
    item = record.keep(_is_post(record))
    view = _view(item)
    reason = item["reason"].where(item["reason"].has("by.did"))
    repost, author = reason.exists(), reason["by"] | view["author"]
    seen = either_case(reason, "indexed_at") | either_case(view, "indexed_at")
    # Older feeds do not name the repost's own record.
    stand_in = values.repost_id(reason["by.did"].text(), view["uri"].where(repost).text())
    content = content_columns(view["record"], view["uri"].text(), view["author.did"].text(), repost)
    content["media"] = values.either(_viewed_media(view), content["media"])
    replied = item.any("reply.parent.author", "thread.parent.post.author").where(~repost)
    created_at = either_case(view["record"], "created_at").where(~repost)
    yield posts(
        PLATFORM,
        item,
        id=values.either(reason["uri"].text(), stand_in, view["uri"].text()),
        created_at=believable_time(created_at, seen.time()),
        author_id=author["did"],
        author_handle=author["handle"],
        **content,
        repost_of_id=view["uri"].where(repost),
        repost_of_author_id=view["author.did"].where(repost),
        sentiment=values.sentiment(item),
        likes=either_case(view, "like_count").where(~repost),
        reposts=either_case(view, "repost_count"),
        replies=either_case(view, "reply_count").where(~repost),
        public=values.truth(
            ~members_only(view["author.labels"]) & ~members_only(reason["by.labels"])
        ),
        quotes=either_case(view, "quote_count").where(~repost),
        reply_to_author_handle=replied["handle"],
        repost_of_author_handle=view["author.handle"].where(repost),
    )
    yield from (profile_table(x, seen) for x in (view["author"], reason["by"]))
    page = record.keep(~_is_post(record))
    subject, listed = page["subject"], page.any("follows", "followers", "profiles").items()
    yield Page(listed)
    yield from (profile_table(x, either_case(x, "indexed_at")) for x in (listed, subject | page))
    owner, outward = listed.outer(subject["did"]), listed.outer(page["follows"]).exists()
    yield edges(
        PLATFORM,
        listed.where(owner.exists()),
        kind=values.constant(listed, "follows"),
        source_id=owner.where(outward) | listed["did"],
        target_id=listed["did"].where(outward) | owner,
    )


DIALECT = Dialect(claims, tables, rank=32, sure_keys=("author.did", "post.author.did"))
