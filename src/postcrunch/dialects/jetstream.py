"""Bluesky's records and the changes to them, from Jetstream, Tap and `listRecords`."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.dialects import values
from postcrunch.dialects.base import (
    Dialect,
    Hints,
    Reading,
    accounts,
    deletions,
    edges,
    notices,
    posts,
)
from postcrunch.dialects.bluesky import (
    PLATFORM,
    author_of,
    believable_time,
    content_columns,
    members_only,
)
from postcrunch.dialects.values import either_case
from postcrunch.native.arrays import string, string_buffers, to_arrow, to_numpy
from postcrunch.scan import Column, Path, Test, apply

_DIGITS = np.zeros(256, np.int64)
_DIGITS[list(b"234567abcdefghijklmnopqrstuvwxyz")] = range(32)


class Change(NamedTuple):
    """The parts of an event, wherever its layout has them."""

    did: Column
    uri: Column
    is_in: Callable[[str], Test]  # a collection
    record: Path
    operation: Path
    seen_at: Column
    handle: Path
    account: Path  # says whether it is active


def _revision_times(revisions: pa.Array) -> pa.Array:
    """A revision is a TID: 11 digits of microseconds in base 32, then two that name a clock."""
    valid = to_numpy(pc.match_substring_regex(revisions, "^[2-7ab][2-7a-z]{12}$"))
    offsets, data = string_buffers(pc.if_else(to_arrow(valid), revisions, string("2" * 13)))
    digits = _DIGITS[data[offsets[0] : offsets[-1]].reshape(-1, 13)[:, :11]]
    return to_arrow(digits @ 32 ** np.arange(10, -1, -1), valid).view(model.TIME)


def _commit(
    did: Path, commit: Path, operation: str, seen_at: Column, identity: Path, account: Path
) -> Change:
    collection = commit["collection"]
    uri = values.joined("at://", did.text(), "/", collection.text(), "/", commit["rkey"].text())
    parts = commit["record"], commit[operation], seen_at, identity["handle"], account
    return Change(did.text(), uri, collection.equals, *parts)


def _of_jetstream(event: Path) -> Change:
    about = event["time_us"].time(), event["identity"], event["account"]
    return _commit(event["did"], event["commit"], "operation", *about)


def _of_frame(frame: Path) -> Change:
    event = frame["payload"]
    about = event["time"].time(), event["identity"], event["account"]
    return _commit(event["did"], event, "operation", *about)


def _of_tap(event: Path) -> Change:
    did, identity = event.any("record.did", "identity.did"), event["identity"]
    seen_at = apply(_revision_times, event["record.rev"].text())
    return _commit(did, event["record"], "action", seen_at, identity, identity)


def _of_listing(item: Path) -> Change:
    uri, never = item["uri"], values.missing(item)

    def is_in(collection: str) -> Test:
        return values.contains(uri.text(), f"^at://[^/]+/{collection}/")

    parts = item["value"], never, never.time(), never, never
    return Change(author_of(uri), uri.text(), is_in, *parts)


def _activity(account: Path) -> Path:
    return account.any("active", "is_active", "isActive")


def _tables(events: Path, change_of: Callable[[Path], Change]) -> Iterator[Reading]:
    def kept(test: Test, among: Path = events) -> tuple[Path, Change]:
        return (rows := among.keep(test)), change_of(rows)

    event = change_of(events)
    written = event.record.exists()
    posted, of_post = kept(event.is_in("app.bsky.feed.post") | event.is_in("app.bsky.feed.repost"))
    rows, post = kept(of_post.record.exists(), posted)
    repost = post.is_in("app.bsky.feed.repost")
    original = post.record["subject.uri"].where(repost)
    yield posts(
        PLATFORM,
        rows,
        id=post.uri,
        created_at=believable_time(either_case(post.record, "created_at"), post.seen_at),
        author_id=post.did,
        **content_columns(post.record, post.uri, post.did, repost),
        repost_of_id=original,
        repost_of_author_id=author_of(original),
        sentiment=values.sentiment(rows),
        public=values.truth(rows.exists()),
        edited_at=values.only(post.seen_at, post.operation.equals("update")),
        seen_at=post.seen_at,
    )
    rows, deleted = kept(of_post.operation.equals("delete"), posted)
    yield deletions(PLATFORM, rows, deleted.uri, seen_at=deleted.seen_at)
    rows, notice = kept(_activity(event.account).exists())
    inactive, status = _activity(notice.account).begins("false"), notice.account["status"]
    yield notices(
        PLATFORM,
        rows,
        id=notice.did,
        seen_at=notice.seen_at,
        deleted=values.truth(inactive & status.equals("deleted", "takendown")),
        suspended=values.truth(inactive),
    )
    rows, like = kept(written & event.is_in("app.bsky.feed.like"))
    liked = like.record["subject.uri"]
    yield edges(
        PLATFORM,
        rows,
        kind=values.constant(rows, "likes"),
        source_id=like.did,
        target_id=author_of(liked),
        post_id=liked,
    )
    rows, follow = kept(written & event.is_in("app.bsky.graph.follow"))
    yield edges(
        PLATFORM,
        rows,
        kind=values.constant(rows, "follows"),
        source_id=follow.did,
        target_id=follow.record["subject"],
    )
    rows, account = kept(event.handle.exists() | (written & event.is_in("app.bsky.actor.profile")))
    profile = account.record
    yield accounts(
        PLATFORM,
        rows,
        id=account.did,
        seen_at=account.seen_at,
        handle=account.handle,
        name=either_case(profile, "display_name"),
        description=profile["description"],
        protected=values.truth(members_only(profile["labels.values"]), profile.exists()),
    )


def _dialect(
    claims: Callable[[Path], Test], change_of: Callable[[Path], Change], rank: int, sure_key: str
) -> Dialect:
    def tables(events: Path, _: Hints) -> Iterator[Reading]:
        return _tables(events, change_of)

    return Dialect(lambda record, _: claims(record), tables, rank=rank, sure_keys=(sure_key,))


def _is_event(record: Path) -> Test:
    return record.has("did") & record.has("time_us")


def _is_frame(record: Path) -> Test:
    return record["payload.$type"].begins('"network.bsky.jetstream.')


def _is_tap_event(record: Path) -> Test:
    return record.has("type") & record.has("record.rkey", "identity.did")


def _is_listed(record: Path) -> Test:
    return record["uri"].begins('"at:') & record["value"].begins("{")


DIALECT = _dialect(_is_event, _of_jetstream, 31, "commit.collection")
# These come after the common dialects, which therefore never pay for their keys.
FRAME_DIALECT = _dialect(_is_frame, _of_frame, 70, "payload.rkey")
TAP_DIALECT = _dialect(_is_tap_event, _of_tap, 71, "record.rkey")
LISTING_DIALECT = _dialect(_is_listed, _of_listing, 72, "cid")
