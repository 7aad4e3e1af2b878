"""Records of platforms that have no dialect. They are refused, and never half read.

Their keys are usual enough to pass for a table's columns, which would lose authors, take reactions
for posts, and take what is private for public.
"""

from collections.abc import Iterator, Mapping

from postcrunch.dialects import chats
from postcrunch.dialects.base import Broken, Dialect, Hints, Reading
from postcrunch.dialects.direct_messages import ANY, DIRECT, Sign, shows
from postcrunch.dialects.tables.flat import has_named_columns
from postcrunch.scan import Path, Test


def _keys(*groups: str) -> list[Sign]:
    return [dict.fromkeys(group.split(), ANY) for group in groups]


# No sign may be something that a person would give a table of their own.
SIGNS: dict[str, list[Sign]] = {
    "4chan": _keys("no resto"),
    "a bare ActivityPub object": _keys("attributedTo type id"),
    "Discord": _keys("channel_id mention_everyone", "isPinned author.discriminator"),
    "Discourse": _keys("cooked topic_id"),
    "Farcaster": _keys("hash fid", "hash author.fid", "hash hashScheme"),
    "Hacker News": [
        {"by": ANY, "time": ANY, "type": ("story", "comment", "job", "poll", "pollopt")},
        *_keys("objectID _tags", "created_at_i story_id"),
    ],
    "Lemmy": _keys("ap_id creator_id", "creator post.ap_id"),
    "Matrix": _keys("event_id origin_server_ts"),
    "Mattermost": _keys("create_at channel_id"),
    "Misskey": _keys("userId renoteCount", "userId localOnly", "userId visibility fileIds"),
    "Nostr": _keys("pubkey kind sig", "pubkey kind tags content"),
    "Slack": [{"type": ("message",), "ts": ANY}, *_keys("client_msg_id ts")],
    "Threads API": [{"media_product_type": ("THREADS",)}, *_keys("text_post_app_info")],
    "Tumblr": _keys("blog_name reblog_key", "blog_name post_url"),
    "VK": _keys("owner_id from_id date", "post_id from_id parents_stack"),
}
# These have all that makes a tweet, so they are told before Twitter's dialects, by keys it lacks.
LIKE_TWEETS = {"Weibo": _keys("mid idstr", "mid bid", "mid mblogid")}


def _refusing(signs: Mapping[str, list[Sign]], rank: int) -> Dialect:
    def claims(record: Path, _: Hints) -> Test:
        return shows(record, (sign for group in signs.values() for sign in group))

    def tables(record: Path, _: Hints) -> Iterator[Reading]:
        left = ~shows(record, DIRECT)
        for name, group in signs.items():
            yield Broken(record, left & (test := shows(record, group)), _cause(name))
            left &= ~test

    return Dialect(claims, tables, rank=rank, refuses=True)


def _cause(name: str) -> str:
    what = name if name.startswith("a ") else f"a {name} record"
    return (
        f"{what}, which postcrunch has no reader for. "
        "To read such records as a plain table, name their columns, as in --column text=NAME"
    )


def _as_a_table(refusing: Dialect) -> Dialect:
    """`--column` leaves alone a record with a platform's sure key, as some of these have."""

    def claims(record: Path, hints: Hints) -> Test:
        if not hints.named:
            return ~record.exists()
        return refusing.claims(record, hints) & has_named_columns(record, hints)

    return Dialect(claims, chats.tables, rank=refusing.rank - 1)


# Before Twitter's notices, which take direct messages for records of a known format.
DIALECT = _refusing(SIGNS, 79)
LIKE_TWEETS_DIALECT = _refusing(LIKE_TWEETS, 19)
NAMED_DIALECT = _as_a_table(DIALECT)
NAMED_LIKE_TWEETS_DIALECT = _as_a_table(LIKE_TWEETS_DIALECT)
