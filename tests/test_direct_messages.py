"""Direct messages are never read, whatever their platform and framing. Their text is `hush`."""

import csv
import gzip
import json

import pyarrow as pa
import pyarrow.parquet
import pytest
from helpers import cli, jsonl, tweet
from reading import counts, pick, read

from postcrunch import InputError
from postcrunch.dialects.direct_messages import UNTIED, may_be_direct

WHEN = "2024-03-01T13:00:00"
POST = {"id": 1, "date": WHEN, "text": "open"}
HUSH = {"id": 2, "date": WHEN, "text": "hush"}
# What makes a record a direct message, and the same keys on a post.
PAIRS = [
    (
        {"peer_id": {"_": "PeerUser", "user_id": 7}},
        {"peer_id": {"_": "PeerChannel", "channel_id": 7}},
    ),
    ({"peer_id._": "PeerUser"}, {"peer_id._": "PeerChannel"}),
    ({"chat": {"type": "private"}}, {"chat": {"type": "channel"}}),
    ({"chat": {"type": "private"}, "entities": [1]}, {"chat": {"type": "x"}, "entities": [1]}),
    ({"chat_type": "bot_chat", "date_unixtime": 1}, {"chat_type": "public_channel"}),
    *(({"pubkey": "a", "kind": x}, {"pubkey": "a", "kind": 42}) for x in (4, 14, 1059)),
    *(({"visibility": x}, {"visibility": "public"}) for x in ("specified", "Direct", "DIRECT")),
    ({"name": "t4_a", "body": "hush"}, {"name": "t1_a", "body": "open"}),
    ({"recipientId": "7"}, {"recipientId": None}),
    ({"event_type": "MessageCreate"}, {"event_type": "Tweet"}),
    ({"sender_name": "Otto", "timestamp_ms": 1}, {"sender_name": None, "timestamp_ms": 1}),
]


@pytest.mark.slow
@pytest.mark.parametrize("direct, public", PAIRS)
@pytest.mark.parametrize("form", ["json", "named", "csv", "parquet"])
def test_a_record_that_tells_by_itself(tmp_path, direct, public, form):
    records, source = [HUSH | direct, POST | public], tmp_path / "input"
    if form == "csv":
        with source.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(records[0]))
            writer.writeheader()
            writer.writerows(records)
    elif form == "parquet":
        pyarrow.parquet.write_table(pa.Table.from_pylist(records), source)
    else:
        jsonl(source, records)
    rows, ledger = read(source, column={"text": "text"} if form == "named" else {})
    assert pick(rows, "text") == ["open"]
    assert counts(ledger) == {"read": 2, "posts": 1, "other": 1}
    assert may_be_direct(json.dumps(records[0])[:-1].encode())


def test_a_column_that_reaches_into_a_direct_message(tmp_path):
    source = jsonl(tmp_path / "a", [{"update": HUSH | PAIRS[0][0]}, {"update": POST}])
    assert pick(read(source, column={"text": "update.text"})[0], "text") == ["open"]


def test_a_basic_group_is_not_public(tmp_path):
    source = jsonl(tmp_path / "a", [POST | {"peer_id": {"_": "PeerChat", "chat_id": 4}}])
    assert pick(read(source)[0], "text", "public") == [("open", False)]


def message(id, text):
    return {"id": id, "type": "message", "date": WHEN, "from_id": "user7", "text": text}


def chat(kind, text, first=1, count=1):
    messages = [message(first + x, text) for x in range(count)]
    return {"name": "A chat", "type": kind, "id": 5, "messages": messages}


CHATS = [
    chat("public_channel", "open", 1),
    *(chat(x, "hush", 2) for x in ("personal_chat", "bot_chat", "saved_messages", "replies")),
    chat("private_group", "family", 3),
]
ACCOUNT = {"about": "", "chats": {"list": CHATS[1:]}, "left_chats": {"list": CHATS[:1]}}


@pytest.mark.slow
@pytest.mark.parametrize("records", [[ACCOUNT], CHATS, [CHATS]])
@pytest.mark.parametrize("how", [{}, {"indent": 1}, {"sort_keys": True}])
@pytest.mark.parametrize("column", [{}, {"text": "text"}])
def test_telegram_desktop(tmp_path, records, how, column):
    (tmp_path / "a").write_text("\n".join(json.dumps(x, **how) for x in records))
    rows, ledger = read(tmp_path, column=column)
    assert sorted(pick(rows, "text", "public")) == [("family", False), ("open", True)]
    assert not ledger.warnings()


@pytest.mark.slow
@pytest.mark.parametrize("how", [{"indent": 1}, {"sort_keys": True}])
def test_an_export_cut_anywhere(tmp_path, how):
    whole = json.dumps(ACCOUNT, **how)
    for size in range(1, len(whole), 23):
        (tmp_path / f"{size}.json").write_text(whole[:size])
    rows, ledger = read(tmp_path)
    assert {"family"} <= set(pick(rows, "text")) <= {"open", "family"}
    assert "hush" not in str(ledger.warnings())


def test_large_exports_are_not_split(tmp_path):
    chats = chat("public_channel", "open", 1, 15_000), chat("personal_chat", "hush", 20_000, 15_000)
    (tmp_path / "a").write_text("".join(json.dumps(x, indent=1) for x in chats))
    (tmp_path / "b").write_bytes(gzip.compress(json.dumps(chats[1], sort_keys=True).encode()))
    rows, _ = read(tmp_path, chunk_size=997)
    assert pick(rows, "text") == ["open"] * 15_000


def test_messages_without_their_chat(tmp_path):
    with pytest.raises(InputError, match="without their chat's type"):
        read(jsonl(tmp_path / "a", [message(2, "hush")]))
    (tmp_path / "b").write_text(f"id,type,date,from_id,text\n2,message,{WHEN},user7,hush\n")
    jsonl(tmp_path / "a", [tweet(1), message(2, "hush")])
    rows, ledger = read(tmp_path)
    assert (pick(rows, "text"), ledger.warnings()) == (["hello"], [f"2 {UNTIED}"])


def test_discord_direct_chats(tmp_path):
    export = {"channel": {"type": "DirectTextChat"}, "messages": [HUSH]}
    assert read(jsonl(tmp_path / "a", [export]))[0] == []


@pytest.mark.slow
def test_no_command_shows_or_stores_one(tmp_path):
    (folder := tmp_path / "in").mkdir()
    source = jsonl(folder / "a", [HUSH | direct for direct, _ in PAIRS])
    (folder / "b").write_text("id,text,visibility\n1,open,public\n2,hush,direct,extra\n")
    (folder / "c").write_text(json.dumps(chat("personal_chat", "hush", count=3))[:-9])
    (folder / "d").write_text("01/03/2024, 13:00 - Otto: hush\n")
    runs = [
        ("explain", "scan", source, "--records", 99),
        ("ingest", folder, "--store", tmp_path / "store"),
    ]
    for arguments in [*runs, ("store", "rejected", tmp_path / "store", "--format", "json")]:
        done = cli(*arguments)
        assert b"hush" not in done.stdout + done.stderr


def test_a_cut_record_is_not_taken_for_a_table(tmp_path):
    (tmp_path / "a").write_text('{\n "_": "Message",\n "id": 2,\n "message": "hush",\n "out": ')
    jsonl(tmp_path / "b", [POST])
    assert pick(read(tmp_path)[0], "text") == ["open"]
