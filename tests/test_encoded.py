"""Records that were encoded twice read as they would plain, and damage costs only its record."""

import gzip
import json
import random

import pytest
from documents import keys_for, read_range, scanned, starts
from helpers import cli, jsonl, truth, tweet
from reading import counts, pick, read

import postcrunch
from postcrunch import InputError
from postcrunch.library import explain
from postcrunch.scan import RECORD
from postcrunch.synthetic.shapes import v1_tweet

TWEETS = [v1_tweet(post) for post in truth(40)]
ID = RECORD["id_str"].integer()
FRAMES = {
    "lines": lambda items: "\n".join(items) + "\n",
    "windows": "\r\n".join,
    "array": lambda items: f"[{','.join(items)}]",
    "spaced": lambda items: f"[{', '.join(items)}]\n",
    "pretty": lambda items: "[\n  " + ",\n  ".join(items) + "\n]",
    "envelope": lambda items: '{"mine": [' + ", ".join(items) + '], "next": null}',
}


def twice(record, **how):
    return json.dumps(json.dumps(record, **how))


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return read(jsonl(tmp_path_factory.mktemp("plain") / "a", TWEETS))[0]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("share", [1, 0.5])
def test_any_framing_alone_or_among_plain_records(tmp_path, plain, frame, share):
    chance = random.Random(1)
    text = FRAMES[frame]([twice(x) if chance.random() < share else json.dumps(x) for x in TWEETS])
    (tmp_path / "a").write_text(text)
    (tmp_path / "b").write_bytes(gzip.compress(text.encode()))
    for name, size in ("a", None), ("a", 9973), ("b", None):
        rows, ledger = read(tmp_path / name, chunk_size=size, workers=2)
        assert (rows, counts(ledger)) == (plain, {"read": 40, "posts": 40})


@pytest.mark.parametrize(
    "encode",
    [
        lambda x: twice(x, indent=2),
        lambda x: json.dumps(json.dumps(x, ensure_ascii=False), ensure_ascii=False),
        lambda x: twice(x).replace(r"{\"", r"{\u0022"),
        lambda x: twice([x]),
        lambda x: twice({"statuses": [x]}),
        lambda x: twice({"json": json.dumps(x)}),
        lambda x: json.dumps({"id": 1, "tweet": json.dumps(x)}),
    ],
)
def test_any_spelling_in_many_small_files(tmp_path, plain, encode):
    for number, record in enumerate(TWEETS):
        (tmp_path / f"{number:02}").write_text(encode(record))
    rows, ledger = read(tmp_path)
    assert (rows, counts(ledger)) == (plain, {"read": 40, "posts": 40})


def test_a_string_counts_as_what_it_holds(tmp_path):
    page = {"data": [{"id": str(x), "text": "a", "author_id": "1"} for x in (1, 2, 3)]}
    records = page, [tweet(4), tweet(5)], {"limit": {"track": 1}}, {"odd": 1}, tweet(4)
    ledger = read(jsonl(tmp_path / "a", map(json.dumps, records)))[1]
    assert counts(ledger) == {"read": 8, "posts": 5, "duplicates": 1, "other": 2}


def test_rows_with_no_id_stay_apart(tmp_path):
    source = jsonl(tmp_path / "a", [json.dumps({"text": "yes", "author": "wren"})] * 30)
    rows = read(source)[0]
    assert len(rows) == 30
    assert read(source, chunk_size=97)[0] == rows


def test_a_flat_post_is_no_wrapper(tmp_path):
    inside = json.dumps(tweet(9))
    records = [{"id": 1, "text": "mine", "json": inside}, {"id": 2, "user": "a", "tweet": inside}]
    assert pick(read(jsonl(tmp_path / "a", records))[0], "id") == ["1", "2"]


DAMAGE = [
    lambda text, at: text[:at],
    lambda text, _: text[:-1],
    lambda text, _: text[1:],
    lambda text, at: json.dumps(json.loads(text)[: at // 2]),
    lambda text, _: text.replace("created_at", r"\q"),
    lambda text, _: json.dumps(f"[{json.loads(text)},"),
    lambda *_: '"text"',
]


@pytest.mark.slow
@pytest.mark.parametrize("frame", ["lines", "array", "spaced", "pretty"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_costs_one_record(tmp_path, frame, damage):
    chance, items = random.Random(2), [twice(x) for x in TWEETS]
    for index in range(2, 38, 3):
        items[index] = damage(items[index], chance.randrange(12, len(items[index]) - 3))
    (source := tmp_path / "a").write_text(FRAMES[frame](items))
    first = FRAMES[frame]([*items[:2], "\0"]).index("\0")
    answers = [read(source, chunk_size=size, workers=2) for size in (None, 2999)]
    assert answers[0][0] == answers[1][0]
    for rows, ledger in answers:
        assert {x["id_str"] for i, x in enumerate(TWEETS) if i % 3 < 2} <= set(pick(rows, "id"))
        assert (ledger.rejected, ledger.other) == (12, 0)
        assert ledger.rejections[0].place.endswith(f"byte {first:,}")


@pytest.mark.slow
def test_windows_end_anywhere():
    for seed in range(300):
        chance = random.Random(seed)
        items = [chance.choice([twice, twice, json.dumps])(tweet(x)) for x in range(6)]
        items[chance.randrange(6)] = chance.choice(DAMAGE)(
            twice(tweet(7)), chance.randrange(12, 99)
        )
        items[chance.randrange(6)] = "null"
        data = chance.choice(list(FRAMES.values()))(items).encode()
        found = read_range(data, keys_for(ID), 0, 1 << 62, None, chance.randrange(1, 300))
        assert tuple(found[2:]) == starts(scanned(data, ID)), seed


@pytest.mark.parametrize("frame", ["lines", "array", "pretty"])
def test_workers_guess_their_first_string(tmp_path, frame):
    (tmp_path / "a").write_text(FRAMES[frame]([twice(x) for x in TWEETS]))
    found = [x["found_by"] for x in explain.split(str(tmp_path / "a"), 3)]
    assert found == ["file start", "guess", "guess"]


@pytest.mark.slow
@pytest.mark.parametrize("frame", ["lines", "array"])
def test_a_store_follows_a_growing_file(tmp_path, plain, frame):
    text, source = FRAMES[frame]([twice(x) for x in TWEETS]), tmp_path / "a"
    start = text.index(twice(TWEETS[9]))
    for size in start, start + 1, start + 3, start + 500, len(text) // 2, len(text):
        source.write_text(text[:size])
        postcrunch.open(source).ingest(tmp_path / "store")
    rows, ledger = read(tmp_path / "store")
    assert (rows, counts(ledger)) == (plain, {"read": 40, "posts": 40})


def test_strings_in_no_known_format(tmp_path):
    with pytest.raises(InputError, match="the keys wer, wann"):
        read(jsonl(tmp_path / "a", [json.dumps({"wer": 1, "wann": 2})]))


def test_endless_encoding_is_rejected(tmp_path):
    record = tweet(1)
    for _ in range(6):
        record = {"json": json.dumps(record)}
    ledger = read(jsonl(tmp_path / "a", [tweet(2), record]))[1]
    assert counts(ledger) == {"read": 2, "posts": 1, "rejected": 1}


@pytest.mark.slow
def test_direct_messages_are_neither_read_nor_shown(tmp_path):
    message = {"id": 2, "recipient_id": 7, "text": "hush", "created_at": "2024-03-01"}
    lines = [twice(tweet(1)), twice(message), json.dumps({"json": json.dumps(message)})]
    lines += [twice(message)[:-9], json.dumps(json.dumps(message)[:-9])]
    (source := tmp_path / "a").write_text("\n".join(lines))
    assert counts(read(source)[1]) == {"read": 5, "posts": 1, "other": 2, "rejected": 2}
    for arguments in [
        ("explain", "scan", source, "--records", 9),
        ("ingest", source, "--store", tmp_path / "store"),
        ("store", "rejected", tmp_path / "store", "--format", "json"),
    ]:
        done = cli(*arguments)
        assert b"hush" not in done.stdout + done.stderr
