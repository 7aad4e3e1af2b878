"""Bluesky's views: posts, feed items, threads, profiles and pages of follows.

The Python SDK writes them in snake_case, with `py_type` for `$type`.
"""

from collections.abc import Iterator

import pyarrow as pa

from postcrunch.dialects import values
from postcrunch.dialects.base import (
    Dialect,
    Hints,
    Page,
    Reading,
    Table,
    Value,
    accounts,
    edges,
    posts,
)
from postcrunch.dialects.values import either_case
from postcrunch.native.arrays import to_arrow, to_numpy
from postcrunch.scan import Column, Path, Test, apply, struct

PLATFORM = "bluesky"
EARLIEST = 1_136_073_600_000_000  # 2006
DAY = 86_400_000_000


def author_of(uri: Path) -> Column:
    return values.matched(uri.text(), r"^at://(?P<x>[^/]+)")


def believable_time(claimed: Path, seen: Path) -> Column:
    """`createdAt` is whatever the client says, so an impossible one gives way to the seen time."""

    def choose(said: pa.Array, saw: pa.Array) -> pa.Array:
        times, limits, seen_known = to_numpy(said), to_numpy(saw), to_numpy(saw.is_valid())
        believed = to_numpy(said.is_valid()) & (times >= EARLIEST)
        believed &= ~seen_known | (times <= limits + DAY)
        return to_arrow(limits + (times - limits) * believed, believed | seen_known).view(said.type)

    return apply(choose, claimed.time(zoned=True, quiet=True), seen.time())


def content_columns(record: Path, repost: Test) -> dict[str, Value]:
    """What an `app.bsky.feed.post` record says."""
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
    nobody = features.where(~features.exists()).text()
    return {
        "kind": values.kind(repost=repost, reply=parent.exists(), quote=quoted.exists()),
        "text": record["text"],
        "langs": values.listed(record["langs"]),
        "tags": values.chained(
            gathered(marked("tag", "tag").text()), values.listed(record["tags"])
        ),
        "mentions": gathered(struct(id=marked("mention", "did").text(), handle=nobody)),
        "links": values.titled_links(urls, card["uri"].text(), card["title"].text()),
        "reply_to_id": parent,
        "reply_to_author_id": author_of(parent),
        "quote_of_id": quoted,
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
    # Older feeds do not name the repost's own record. One account reposts a post only once.
    stand_in = values.joined(reason["by.did"].text(), " reposts ", view["uri"].where(repost).text())
    yield posts(
        PLATFORM,
        item,
        id=values.either(reason["uri"].text(), stand_in, view["uri"].text()),
        created_at=believable_time(either_case(view["record"], "created_at").where(~repost), seen),
        author_id=author["did"],
        author_handle=author["handle"],
        **content_columns(view["record"], repost),
        repost_of_id=view["uri"].where(repost),
        repost_of_author_id=view["author.did"].where(repost),
        sentiment=item["sentiment.score"] | item["sentiment"],
        likes=either_case(view, "like_count").where(~repost),
        reposts=either_case(view, "repost_count"),
        replies=either_case(view, "reply_count").where(~repost),
        public=values.truth(
            ~members_only(view["author.labels"]) & ~members_only(reason["by.labels"])
        ),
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
