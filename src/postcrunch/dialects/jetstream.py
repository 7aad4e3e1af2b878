"""Bluesky's Jetstream: one event for each change to any account's records."""

from collections.abc import Iterator

from postcrunch.dialects import values
from postcrunch.dialects.base import Dialect, Hints, Reading, accounts, deletions, edges, posts
from postcrunch.dialects.bluesky import (
    PLATFORM,
    author_of,
    believable_time,
    content_columns,
    members_only,
)
from postcrunch.scan import Column, Path, Test


def _about(event: Path, collection: str) -> Test:
    return event["commit.collection"].equals(f"app.bsky.{collection}")


def _uri(event: Path) -> Column:
    did, collection, key = (event[x].text() for x in ("did", "commit.collection", "commit.rkey"))
    return values.joined("at://", did, "/", collection, "/", key)


def claims(record: Path, _: Hints) -> Test:
    return record.has("did") & record.has("time_us")


def tables(event: Path, _: Hints) -> Iterator[Reading]:
    written = event.has("commit.record")
    posted = event.keep(_about(event, "feed.post") | _about(event, "feed.repost"))
    post = posted.keep(posted.has("commit.record"))
    record, repost = post["commit.record"], _about(post, "feed.repost")
    original = record["subject.uri"].where(repost)
    yield posts(
        PLATFORM,
        post,
        id=_uri(post),
        created_at=believable_time(record["createdAt"], post["time_us"]),
        author_id=post["did"],
        **content_columns(record, repost),
        repost_of_id=original,
        repost_of_author_id=author_of(original),
        sentiment=post["sentiment.score"] | post["sentiment"],
        public=values.truth(post.exists()),
    )
    deleted = posted.keep(posted["commit.operation"].equals("delete"))
    yield deletions(PLATFORM, deleted, _uri(deleted))
    like = event.keep(written & _about(event, "feed.like"))
    liked = like["commit.record.subject.uri"]
    yield edges(
        PLATFORM,
        like,
        kind=values.constant(like, "likes"),
        source_id=like["did"],
        target_id=author_of(liked),
        post_id=liked,
    )
    follow = event.keep(written & _about(event, "graph.follow"))
    yield edges(
        PLATFORM,
        follow,
        kind=values.constant(follow, "follows"),
        source_id=follow["did"],
        target_id=follow["commit.record.subject"],
    )
    change = event.keep(event.has("identity.handle") | (written & _about(event, "actor.profile")))
    yield accounts(
        PLATFORM,
        change,
        id=change["did"],
        seen_at=change["time_us"],
        handle=change["identity.handle"],
        name=change["commit.record.displayName"],
        description=change["commit.record.description"],
        protected=values.truth(
            members_only(change["commit.record.labels.values"]), change.has("commit.record")
        ),
    )


DIALECT = Dialect(claims, tables, rank=31, sure_keys=("commit.collection",))
