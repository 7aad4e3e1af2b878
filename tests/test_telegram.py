"""Telegram Desktop's exports and Telethon's messages. A direct message's text is `hush`."""

import gzip
import json

import numpy as np
import pytest
from helpers import CASES, COMMAND, cli, cli_json, dump, jsonl, truth, tweet
from hypothesis import given
from hypothesis import strategies as st
from ranks import launch
from reading import counts, holds, pick, read, rows_of

import postcrunch
from postcrunch.dialects import chat_outline
from postcrunch.native.arrays import strings, to_arrow
from postcrunch.text import utf16

FILES = CASES / "platforms"


def message(id, text="open", **more):
    when = {"date": "2024-03-01T13:00:00", "date_unixtime": "1709287200"}
    who = {"from": "Wren", "from_id": "user7"}
    return {"id": id, "type": "message", **when, **who, "text": text} | more


def chat(id, kind, messages):
    return {"name": f"Chat {id}", "type": kind, "id": id, "messages": messages}


def account(*chats):
    return {"about": "Here is the data you requested.", "chats": {"list": list(chats)}}


def saved(path, export, **how):
    path.write_text(json.dumps(export, **{"indent": 1, "ensure_ascii": False} | how))
    return path


def telethon(id, text="open", **more):
    peer = {"_": "PeerChannel", "channel_id": 5}
    when = "2024-03-01 10:00:00+00:00"
    return {"_": "Message", "id": id, "peer_id": peer, "date": when, "message": text} | more


def test_a_channel():
    rows, ledger = read(FILES / "telegram-chat.json")
    assert counts(ledger) == {"read": 8, "posts": 6, "other": 2}
    assert pick(rows, "kind") == ["post", "post", "repost", "reply", "post", "post"]
    holds(
        rows[1],
        id="1900000001/3",
        text="🌊 Low tide at six #Kelp #Прилив #notatag by @otto_demo, the chart",
        tags=["kelp", "прилив"],
        mentions=[{"id": None, "handle": "otto_demo"}],
        links=[{"url": "https://example.org/chart", "title": None}],
        community="Kelp Watch Demo",
        url="https://t.me/c/1900000001/3",
    )
    assert pick(rows, "likes")[:2] == [3, None]
    assert rows[4]["media"] == [{"type": "photo", "url": None}]
    assert str(rows[5]["created_at"]) == "2024-03-01 22:30:00+00:00"


def test_an_account():
    rows, ledger = read(FILES / "telegram-account.json")
    assert counts(ledger) == {"read": 5, "posts": 4, "other": 1}
    assert pick(rows, "id", "public", "text") == [
        ("400000001/24", False, "In a private group #kelp"),
        ("1900000003/2", True, "In a public group #kelp"),
        ("1900000004/2", False, "In a private channel"),
        ("1900000005/2", True, "In a group since left"),
    ]


def test_who_is_seen_only_in_private_chats_is_not_shared():
    def shown(**options):
        rows = read(FILES / "telegram-account.json", "accounts", **options)[0]
        return sorted(pick(rows, "handle"))

    assert shown() == ["Notes Demo", "Otto Demo", "Wren Demo"]
    assert shown(include_private=False) == ["Wren Demo"]


def test_forwards_and_replies(tmp_path):
    messages = [
        message(1, forwarded_from=None),
        message(2, '"forwarded_from": null'),
        message(3, reply_to_message_id=9, reply_to_peer_id="channel8"),
        message(4, forwarded_from="Otto", forwarded_from_id="user8"),
        {"id": 5, "type": "unsupported", "forwarded_from": None},
    ]
    rows, ledger = read(saved(tmp_path / "a", chat(5, "public_channel", messages)))
    assert pick(rows, "kind", "reply_to_id", "repost_of_author_id") == [
        ("repost", None, None),
        ("post", None, None),
        ("reply", "8/9", None),
        ("repost", None, "user8"),
    ]
    assert ledger.other == 1


def large_account():
    def messages(count, text):
        return [
            message(x, [f"{text} é]}} ", {"type": "bold", "text": f"{x}"}]) for x in range(count)
        ]

    kinds = "public_channel", "personal_chat", "private_group", "bot_chat", "public_supergroup"
    return account(
        *(
            chat(i, x, messages(2500, "hush" if "chat" in x else "open"))
            for i, x in enumerate(kinds)
        )
    )


@pytest.mark.slow
@pytest.mark.parametrize("how", [{}, {"indent": None}, {"sort_keys": True}])
@pytest.mark.parametrize("window", [777, 1 << 20])
def test_any_split_of_an_export(tmp_path, monkeypatch, how, window):
    monkeypatch.setattr(chat_outline, "WINDOW_BYTES", window)
    monkeypatch.setattr(chat_outline, "STRETCH_BYTES", 30_000)
    source = saved(tmp_path / "a", large_account(), **how)
    (packed := tmp_path / "a.gz").write_bytes(gzip.compress(source.read_bytes(), 1))
    wanted = [(f"{i}/{x}", f"open é]}} {x}", i != 2) for i in (0, 2, 4) for x in range(2500)]
    for path, size in ((source, None), (source, 200_000), (packed, None)):
        rows, ledger = read(path, chunk_size=size, workers=3)
        assert sorted(pick(rows, "id", "text", "public")) == sorted(wanted)
        assert (counts(ledger), ledger.warnings()) == ({"read": 7500, "posts": 7500}, [])


@pytest.mark.slow
def test_damage_costs_the_rest_of_its_chat(tmp_path):
    text = json.dumps(large_account(), indent=1)
    at = text.index('"text": "7"')
    (tmp_path / "a").write_text(text[:at] + text[at + 1 :])
    for size in None, 997:
        rows, ledger = read(tmp_path, chunk_size=size)
        assert counts(ledger) == {"read": 5008, "posts": 5007, "rejected": 1}
        assert "hush" not in str(rows)
        line = text.count("\n", 0, text.rindex("{", 0, text.index('"id": 7,'))) + 1
        assert f"line {line:,}" in ledger.warnings()[0]


def test_a_chat_among_other_records(tmp_path):
    chats = [
        chat(1, "personal_chat", [message(1, "hush")]),
        chat(2, "public_channel", [message(1)]),
    ]
    for records in [tweet(1), *chats], [*chats, tweet(1)]:
        rows, ledger = read(jsonl(tmp_path / "a", records), keep=["type"])
        assert sorted(pick(rows, "text")) == ["hello", "open"]
        assert counts(ledger) == {"read": 2, "posts": 2}


def test_telethon():
    rows, ledger = read(FILES / "telethon.jsonl")
    assert counts(ledger) == {"read": 5, "posts": 4, "other": 1}
    holds(rows[0], tags=["kelp", "прилив"], views=1520, reposts=8, replies=4, public=None)
    holds(rows[1], kind="repost", repost_of_id="1900000006/77", author_id="channel1900000001")
    holds(rows[2], id="1900000003/11", reply_to_id="1900000003/9", author_id="user7000000001")
    holds(rows[3], public=False, url=None)


def test_telethon_before_2020(tmp_path):
    older = telethon(1, peer_id=None, to_id={"_": "PeerChannel", "channel_id": 5}, from_id=7)
    forward = {"fwd_from": {"_": "MessageFwdHeader", "channel_id": 6, "channel_post": 3}}
    rows = rows_of(tmp_path, [older | {"reply_to_msg_id": 9}, older | forward | {"id": 2}])
    holds(rows[0], id="5/1", author_id="user7", reply_to_id="5/9")
    holds(rows[1], repost_of_id="6/3", repost_of_author_id="channel6")


def test_numbers_that_pandas_has_made_floats(tmp_path):
    [row] = rows_of(tmp_path, [telethon(1.0, reply_to={"reply_to_msg_id": 9.0})])
    holds(row, id="5/1", reply_to_id="5/9")


@pytest.mark.slow
def test_ranks_share_an_export(tmp_path):
    source = saved(tmp_path / "a", large_account())
    asked = "posts", source, "--format", "json", "--chunk-size", "200000"
    assert launch(3, *COMMAND, *asked, "--out", tmp_path / "b").returncode == 0
    assert (tmp_path / "b").read_bytes() == cli(*asked).stdout


@pytest.mark.slow
def test_raw_messages():
    for name, count in ("telegram-account.json", 4), ("telethon.jsonl", 4):
        written = cli("posts", FILES / name, "--raw").stdout
        assert (len(written.splitlines()), b"hush" in written) == (count, False)


def test_a_page_of_history(tmp_path):
    page = {"_": "ChannelMessages", "messages": [telethon(1, from_id=7), telethon(2)], "chats": []}
    assert pick(rows_of(tmp_path, [page]), "id") == ["5/1", "5/2"]


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("--column", "text=message"), ("--keep", "message")])
def test_no_direct_message_comes_out_of_telethon(tmp_path, options):
    user = {"_": "PeerUser", "user_id": 7}
    direct = [{"peer_id": user}, {"peer_id": None, "to_id": user}, {"saved_peer_id": user}]
    source = jsonl(tmp_path / "a", [*(telethon(2, "hush", **x) for x in direct), telethon(1)])
    done = cli("posts", source, "--format", "json", *options)
    assert b"hush" not in done.stdout + cli("explain", "scan", source, "--records", 9).stdout
    assert "1 read = 1 posts" in done.errors


@pytest.mark.slow
def test_the_two_formats_hold_the_same_posts(tmp_path):
    sources = [dump(tmp_path / x, x, 4000) for x in ("telegram", "telethon")]
    (both := postcrunch.open(*sources)).summary()
    assert counts(both.ledger) == {"read": 8000, "posts": 4000, "duplicates": 4000}
    cli("ingest", sources[0], "--store", tmp_path / "store", "--chunk-size", 300_000)
    stored = cli_json("posts", tmp_path / "store")
    assert sorted(pick(stored, "text")) == sorted(x.text for x in truth(4000))


@pytest.mark.slow
@given(st.lists(st.tuples(st.text("a é東🌊"), st.lists(st.tuples(*[st.integers(0, 9)] * 2)))))
def test_slices_are_those_of_utf16(rows):
    def units(text):
        return len(text.encode("utf-16-le")) // 2

    parts = [(i, x[:a], x[a : a + b]) for i, (x, cuts) in enumerate(rows) for a, b in cuts]
    bounds = (to_arrow(np.array([units(x[i]) for x in parts], np.int64)) for i in (1, 2))
    owners = np.array([x[0] for x in parts], np.int32)
    found = utf16.slices(strings(x for x, _ in rows), owners, *bounds)
    assert found.to_pylist() == [x[2] or None for x in parts]
