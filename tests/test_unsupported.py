"""A record of a platform that has no dialect is refused, unless the user names its columns."""

import json

import pytest
from helpers import cli_json, jsonl, tweet
from reading import counts, pick, read

import postcrunch
from postcrunch import InputError

WHEN = "2025-03-13T10:01:00Z"
PUBLIC = "https://www.w3.org/ns/activitystreams#Public"
FLAT = {"id": "1", "text": "open", "created_at": WHEN}
KEYS = {
    "4chan": {"no": 1, "resto": 0},
    "ActivityPub": {"type": "Note", "attributedTo": "https://a.example/u", "to": [PUBLIC]},
    "Discord": {"channel_id": "2", "mention_everyone": False, "mentions": [{"id": 3, "user": "a"}]},
    "Discourse": {"cooked": "<p>a</p>", "topic_id": 2},
    "Farcaster": {"hash": "0x1", "author": {"fid": 2}},
    "Hacker News": {"by": "wren", "time": 1741860000, "type": "comment"},
    "Lemmy": {"ap_id": "https://a.example/post/1", "creator_id": 2},
    "Matrix": {"event_id": "$1", "origin_server_ts": 1741860000000},
    "Mattermost": {"create_at": 1741860000000, "channel_id": "a"},
    "Misskey": {"userId": "9x", "renoteCount": 0, "visibility": "followers"},
    "Nostr": {"pubkey": "b1", "kind": 7, "sig": "00"},
    "Slack": {"type": "message", "ts": "1741860000.1", "user": "U1", "channel": "C1"},
    "Threads API": {"media_product_type": "THREADS"},
    "Tumblr": {"blog_name": "wren", "reblog_key": "a"},
    "VK": {"owner_id": -1, "from_id": 2, "date": 1741860000},
    "Weibo": {"mid": "1", "idstr": "1", "user": {"id": 2, "screen_name": "wren"}},
}


@pytest.mark.parametrize("name", KEYS)
def test_refused_by_name_or_read_as_a_table(tmp_path, name):
    source = jsonl(tmp_path / "a", [FLAT | KEYS[name]])
    with pytest.raises(InputError, match=f"{name}.*--column"):
        read(source)
    rows = read(source, column={"text": "text"})[0]
    assert pick(rows, "platform", "text") == [("other", "open")]


@pytest.mark.parametrize("frame", [list, lambda x: {"notes": x}, lambda x: [*map(json.dumps, x)]])
def test_a_file_of_them_is_skipped_whatever_its_direct_messages(tmp_path, frame):
    note = FLAT | KEYS["Misskey"]
    jsonl(tmp_path / "a", [frame([note | {"visibility": "specified"}, note])])
    jsonl(tmp_path / "b", [tweet(1)])
    ledger = read(tmp_path)[1]
    assert counts(ledger) == {"read": 1, "posts": 1}
    assert "a Misskey record" in ledger.warnings()[0]


@pytest.mark.slow
def test_among_known_records_each_is_rejected_and_none_is_kept(tmp_path):
    records = [FLAT | keys for keys in KEYS.values()]
    direct = FLAT | KEYS["Nostr"] | {"kind": 4}
    source = jsonl(tmp_path / "a", [*records, tweet(1), direct, json.dumps(records[0])])
    for size in None, 97:
        ledger = read(source, chunk_size=size)[1]
        assert counts(ledger) == {"read": 19, "posts": 1, "other": 1, "rejected": 17}
        assert "4chan" in ledger.warnings()[0]
    postcrunch.open(source).ingest(tmp_path / "store")
    assert {x["raw"] for x in cli_json("store", "rejected", tmp_path / "store")} == {""}


@pytest.mark.parametrize(
    ("name", "direct"),
    [
        ("ActivityPub", {"to": ["https://a.example/otto"]}),
        ("Misskey", {"visibility": "specified"}),
        ("Misskey", {"fromUserId": "1", "toUserId": "2"}),
        ("Nostr", {"kind": 4}),
        ("Slack", {"channel": "D1"}),
        ("VK", {"conversation_message_id": 1}),
        ("Weibo", {"recipient_id": 1}),
    ],
)
def test_named_columns_reach_no_direct_message(tmp_path, name, direct):
    record = FLAT | KEYS[name]
    source = jsonl(tmp_path / "a", [record | direct | {"id": "2", "text": "hush"}, record])
    assert pick(read(source, column={"text": "text"})[0], "text") == ["open"]


def test_a_persons_own_keys_are_no_platforms(tmp_path):
    keys = [{"userId": 1, "visibility": "public"}, {"type": "comment", "time": 1}, {"no": 1}]
    keys += [{"channel_id": 1, "ts": 1}, {"hash": "a", "kind": "post"}, {"mid": 1, "owner_id": 2}]
    source = jsonl(tmp_path / "a", [FLAT | x | {"id": i} for i, x in enumerate(keys)])
    assert counts(read(source)[1]) == {"read": 6, "posts": 6}
