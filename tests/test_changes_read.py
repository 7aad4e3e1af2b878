"""What each format says of edits, deletions and accounts, and of other names for them."""

import json

import pytest
from extracted import Extracted, at, extracted
from helpers import CASES, jsonl, tweet

CHAIN = [(1, 1), (2, 1)]
IDS, TIME, MILLISECONDS = ["1", "2"], "2025-03-13T10:02:00Z", "1741860120000"
NOTICE = "id", "seen_at", "deleted", "suspended", "scrubbed_id"
WREN, NUMBERED = "https://social.example/@wren", "https://social.example/ap/users/1140"
STATUS = {
    "id": "7",
    "uri": "https://a.example/1",
    "content": "hi",
    "account": {"url": WREN, "id": 3},
}


def graphql(id, **more):
    legacy = {"full_text": "hi", "created_at": TIME, "user_id_str": "5"}
    return {"rest_id": id, "legacy": legacy} | more


@pytest.mark.parametrize(
    "make",
    [
        lambda id, ids: tweet(id, created_at=TIME, edit_history={"edit_tweet_ids": ids}),
        lambda id, ids: {"id": id, "text": "", "created_at": TIME, "edit_history_tweet_ids": ids},
        lambda id, ids: {
            "data": [{"id": id, "text": "", "created_at": TIME, "edit_history_post_ids": ids}]
        },
        lambda id, ids: graphql(id, edit_control={"edit_tweet_ids": ids}),
        lambda id, ids: graphql(id, edit_control={"edit_control_initial": {"edit_tweet_ids": ids}}),
        lambda id, ids: {
            "id": f"tag:search.twitter.com,2005:{id}",
            "verb": "post",
            "actor": {},
            "postedTime": TIME,
            "edit_history": {"edit_tweet_ids": ids},
        },
    ],
)
def test_only_edited_tweets_have_versions(tmp_path, make):
    rows = extracted(tmp_path, [make("1", IDS), make("2", IDS), make("3", ["3"]), make("4", [])])
    assert set(rows("versions", "id", "first_id")) == set(CHAIN)
    assert rows("posts", "edited_at") == [None, at(2), None, None]


def test_versions_in_an_archive_and_a_table(tmp_path):
    first = {"editTweetIds": IDS}
    infos = {"1": {"initial": first}, "2": {"edit": {"editControlInitial": first}}, "3": 0}
    items = [{"tweet": tweet(x, created_at=TIME, edit_info=infos[x])} for x in infos]
    (tmp_path / "tweets.js").write_text("window.YTD.tweets.part0 = " + json.dumps(items))
    cells = '1,"[""1"", ""2""]"', '2,"[""1"", ""2""]"', '3,"[""3""]"'
    lines = "id,edit_history_tweet_ids,text,created_at", *(f"{x},hi,{TIME}" for x in cells)
    (tmp_path / "tweets.csv").write_text("\n".join(lines))
    for rows in (Extracted(tmp_path / "tweets.js"), Extracted(tmp_path / "tweets.csv")):
        assert set(rows("versions", "id", "first_id")) == set(CHAIN)
        assert rows("posts", "edited_at") == [None, at(2), None]


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: {"data": x}])
def test_an_edit_event(tmp_path, wrap):
    rows = extracted(tmp_path, [wrap({"tweet_edit": {"edit_tweet_ids": IDS}})])
    assert (rows("versions", "id", "first_id"), rows.ledger.posts) == (CHAIN, 0)


def in_v1(name):
    if name != "scrub_geo":
        return {name: {"id": 5, "timestamp_ms": MILLISECONDS}}
    ids = {"user_id": 5, "up_to_status_id": 10, "up_to_status_id_str": "9"}
    return {name: ids | {"timestamp_ms": MILLISECONDS}}


def in_v2(name):
    return {"data": {name: {"user": {"id": "5"}, "event_at": TIME, "up_to_tweet_id": "9"}}}


def in_gnip(name):
    who = {"actor" if name == "scrub_geo" else "object": {"id": "id:twitter.com:5"}}
    return who | {"verb": name, "timestampMs": TIME, "target": {"up_to_id": "tag:x,2005:9"}}


@pytest.mark.parametrize("spell", [in_v1, in_v2, in_gnip])
def test_twitter_s_account_events(tmp_path, spell):
    names = (f"user_{un}{x}" for x in ("delete", "suspend", "protect") for un in ("", "un"))
    rows = extracted(tmp_path, map(spell, [*names, "scrub_geo"]))
    assert rows("notices", *NOTICE) == [
        (5, at(2), True, None, None),
        (5, at(2), False, None, None),
        (5, at(2), None, True, None),
        (5, at(2), None, False, None),
        (5, at(2), None, None, 9),
    ]
    assert rows("accounts", "id", "seen_at", "protected") == [(5, at(2), True), (5, at(2), False)]
    assert (rows.ledger.read, rows.ledger.posts, rows.ledger.rejected) == (7, 0, 0)


def test_a_compliance_job_s_rows(tmp_path):
    reasons = "deleted", "suspended", "protected", "scrub_geo"
    results = [{"id": str(i), "action": "delete", "reason": x} for i, x in enumerate(reasons, 1)]
    rows = extracted(tmp_path, [*results, {"id": "5", "action": "rehydrate", "reason": "edit"}])
    assert rows("deletions", "id", "seen_at") == [(1, None), (2, None), (3, None)]
    assert rows("accounts", "id", "protected") == [(3, True)]
    assert rows("notices", *NOTICE) == [
        (1, None, True, None, None),
        (2, None, None, True, None),
        (4, None, None, None, 4),
    ]


@pytest.mark.parametrize(
    "event",
    [
        lambda x: {"did": "did:plc:a", "time_us": 1741860120000000, "account": x},
        lambda x: {
            "payload": {"$type": "network.bsky.jetstream.", "did": "did:plc:a", "account": x}
        },
        lambda x: {
            "type": "identity",
            "identity": {"did": "did:plc:a", "is_active": x["active"], "status": x["status"]},
        },
    ],
)
def test_bluesky_s_account_events(tmp_path, event):
    statuses = "deleted", "takendown", "deactivated", "active"
    rows = extracted(tmp_path, [event({"active": x == "active", "status": x}) for x in statuses])
    states = [(True, True), (True, True), (False, True), (False, False)]
    assert rows("notices", "deleted", "suspended") == states
    assert set(rows("notices", "id")) == {"did:plc:a"}


def test_bluesky_s_events_are_dated(tmp_path):
    commit = {"collection": "app.bsky.feed.post", "rkey": "k"}
    changes = [{"operation": x, "record": {"text": x}} for x in ("create", "update")]
    events = [
        {"did": "did:plc:a", "time_us": 1741860000000000 + 60_000_000 * i, "commit": commit | x}
        for i, x in enumerate([*changes, {"operation": "delete"}])
    ]
    rows = extracted(tmp_path, events)
    assert rows("posts", "seen_at", "edited_at") == [(at(0), None), (at(1), at(1))]
    assert rows("deletions", "seen_at") == [at(2)]


def test_tap_s_events_are_dated_by_their_revisions(tmp_path):
    rows = Extracted(CASES / "tap.jsonl")
    assert [x.replace(microsecond=0) for x in rows("posts", "seen_at")] == [at(1), at(2), at(4)]
    assert rows("deletions", "seen_at")[0].replace(microsecond=0) == at(5)
    change = {"did": "d", "collection": "app.bsky.feed.post", "rkey": "k", "record": {}}
    events = [{"type": "record", "record": change | {"rev": x}} for x in ("é" * 13, "3l", None)]
    assert extracted(tmp_path, events)("posts", "seen_at") == [None] * 3


def test_a_status_and_its_original_have_local_ids(tmp_path):
    boost = STATUS | {"id": "8", "uri": "https://a.example/2", "reblog": STATUS}
    rows = extracted(tmp_path, [boost, STATUS | {"id": None}, STATUS | {"visibility": "direct"}])
    assert rows("local_ids", "id", "local_id", "author_id") == [
        ("https://a.example/2", "8", WREN),
        ("https://a.example/1", "7", WREN),
    ]


def test_a_mastodon_stream():
    rows = Extracted(CASES / "mastodon-stream.jsonl")
    assert rows("posts", "edited_at") == [None, None, None, at(9)]
    assert rows("deletions", "id", "seen_at") == [("114150000000000902", None)]
    assert rows("local_ids", "local_id")[1] == "114150000000000902"
    assert (rows.ledger.read, rows.ledger.rejected) == (6, 0)


@pytest.mark.parametrize("encode", [json.dumps, dict])
@pytest.mark.parametrize("column", [(), (("text", "payload"),), (("text", "payload.content"),)])
def test_a_stream_shows_no_direct_message(tmp_path, encode, column):
    direct = STATUS | {"content": "secret", "visibility": "direct"}
    payloads = [
        ("update", STATUS),
        ("update", direct),
        ("status.update", STATUS | {"reblog": direct}),
        ("notification", {"id": "1", "account": STATUS["account"], "status": direct}),
        ("conversation", {"id": "1", "accounts": [], "last_status": direct}),
    ]
    events = [{"stream": ["user"], "event": x, "payload": encode(y)} for x, y in payloads]
    rows = extracted(tmp_path, events, column=column)
    assert (rows("posts", "text"), rows.ledger.read, rows.ledger.rejected) == (["hi"], 5, 0)


def test_an_update_that_holds_no_status_is_rejected(tmp_path):
    payloads = '{"content": "secret", "visib', '{"a":' * 5000, "{}", 4
    rows = extracted(tmp_path, [{"stream": [], "event": "update", "payload": x} for x in payloads])
    assert (rows.ledger.read, rows.ledger.rejected) == (4, 4)
    assert "secret" not in repr(rows.ledger.rejections)


def test_a_numbered_actor_is_tied_to_its_profile():
    rows, actor = Extracted(CASES / "mastodon-numeric-actor"), NUMBERED + "00000000000101"
    handle = "wren@social.example"
    assert set(rows("actors", "id", "actor_id", "handle")) == {(WREN, actor, handle)}
    assert set(rows("accounts", "id", "handle")) == {(WREN, handle)}
    assert rows("posts", "author_id", "author_handle") == [(WREN, handle), (actor, None)]
    assert rows("local_ids", "local_id") == ["114150000000000001", "114150000000000002"]


def test_a_reply_to_a_numbered_actor(tmp_path):
    mention = {"type": "Mention", "href": NUMBERED, "name": "@wren@example.org"}
    note = {"id": "https://b.example/users/o/statuses/5", "tag": [mention]}
    note["inReplyTo"] = f"{NUMBERED}/statuses/4"
    activity = {"type": "Create", "actor": "https://b.example/users/o", "to": ["as:Public"]}
    rows = Extracted(jsonl(tmp_path / "outbox.json", [activity | {"object": note}]))
    assert rows("posts", "reply_to_author_id", "reply_to_author_handle") == [(NUMBERED, None)]
    assert rows("posts", "mentions") == [[{"id": WREN, "handle": "wren@example.org"}]]
    assert rows("actors", "id", "actor_id") == [(WREN, NUMBERED)]
    assert rows("local_ids", "id") == []  # another server may well have a status 5
