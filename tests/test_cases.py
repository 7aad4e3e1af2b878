"""Small invented inputs, each of a kind that broke another tool."""

from collections import Counter
from datetime import UTC, datetime

import pytest
from helpers import CASES
from reading import counts, edges_in, pick, read

import postcrunch

FIRST, SECOND = "1450000000000000001", "1450000000000000002"
KELP = {"kelp": 2}
EXPECTED = {
    "ids-rounded.jsonl": ({"read": 2, "posts": 2}, KELP),
    "ids-scientific.csv": ({"read": 2, "posts": 2}, KELP),
    "extended-tweet.jsonl": ({"read": 1, "posts": 1}, {"kelp": 1, "tides": 1}),
    "retweet-cut-v2.jsonl": ({"read": 1, "posts": 1}, {"kelp": 1, "tides": 1}),
    "html-entities.jsonl": ({"read": 1, "posts": 1}, {"chips": 1}),
    "nul-in-text.jsonl": ({"read": 2, "posts": 2}, KELP),
    "newlines.csv": ({"read": 2, "posts": 2}, {"kelp": 1}),
    "utf16-powershell.jsonl": ({"read": 3, "posts": 3}, {"kelp": 3}),
    "utf8-bom.jsonl": ({"read": 3, "posts": 3}, {"kelp": 3}),
    "truncated.jsonl.gz": ({"read": 3, "posts": 2, "rejected": 1}, KELP),
    "cut-line.jsonl": ({"read": 3, "posts": 2, "rejected": 1}, KELP),
    "stream-notices.jsonl": ({"read": 5, "posts": 2, "other": 3}, KELP),
    "missing-includes.jsonl": ({"read": 3, "posts": 3}, KELP),
    "duplicates.jsonl": ({"read": 3, "posts": 2, "duplicates": 1}, KELP),
    "new-field.jsonl": ({"read": 2, "posts": 2}, KELP),
    "hashtag-case.jsonl": ({"read": 2, "posts": 2}, {"kelp": 2, "tides": 2}),
    "archive-parts.zip": ({"read": 6, "posts": 2, "other": 4}, KELP),
    "zeeschuimer-drift.ndjson": ({"read": 3, "posts": 3}, KELP),
    "mastodon-outbox.json": ({"read": 2, "posts": 2}, {"kelp": 1}),
    "x-new-names.json": ({"read": 4, "posts": 4}, {"kelp": 2, "pools": 1, "tides": 1}),
    "mastodon-context.json": ({"read": 4, "posts": 4}, {"kelp": 1, "tides": 2}),
    "akkoma-boosts.jsonl": ({"read": 3, "posts": 3}, {"kelp": 3}),
    "bsky-python-sdk.json": ({"read": 3, "posts": 3}, {"kelp": 1, "tides": 1}),
    "jetstream-v2.jsonl": ({"read": 7, "posts": 2, "filtered": 1, "other": 4}, {"kelp": 1}),
    "tap.jsonl": ({"read": 6, "posts": 2, "filtered": 1, "other": 3}, {"kelp": 1}),
    "bsky-list-records.jsonl": ({"read": 4, "posts": 3, "other": 1}, {"kelp": 1, "tides": 1}),
}


def posts(name):
    return read(CASES / name)[0]


@pytest.mark.parametrize("name", EXPECTED)
def test_ledger_and_tags(name):
    rows, ledger = read(CASES / name)
    assert (counts(ledger), Counter(x for row in rows for x in row["tags"])) == EXPECTED[name]


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("ids-scientific.csv", "ruined by a spreadsheet"),
        ("truncated.jsonl.gz", "truncated.jsonl.gz is cut short"),
        ("cut-line.jsonl", "line 2"),
    ],
)
def test_damage_is_named(name, warning):
    assert warning in "\n".join(read(CASES / name)[1].warnings())


def test_ids_come_from_their_strings():
    assert pick(posts("ids-rounded.jsonl"), "id", "reply_to_id") == [(FIRST, None), (SECOND, FIRST)]


def test_text_is_what_was_typed():
    assert posts("extended-tweet.jsonl")[0]["text"].endswith("#kelp #tides")
    assert posts("retweet-cut-v2.jsonl")[0]["text"].endswith("#kelp #tides")
    assert (
        posts("html-entities.jsonl")[0]["text"] == "salt & vinegar > plain, see ?a=1&copy=2 #chips"
    )
    assert any("café" in row["text"] for row in posts("utf16-powershell.jsonl"))
    assert posts("mastodon-outbox.json")[0]["text"].splitlines()[::2] == ["it's low tide", "#Kelp"]


@pytest.mark.parametrize("name", ["nul-in-text.jsonl", "newlines.csv"])
def test_awkward_text_survives_a_csv(tmp_path, name):
    texts, out = pick(posts(name), "text"), tmp_path / "out.csv"
    assert any("\0" in text[:-1] or "\n" in text for text in texts)
    postcrunch.open(CASES / name).write("posts", out)
    assert b"\0" not in out.read_bytes()
    assert pick(read(out)[0], "text") == [text.replace("\0", "\ufffd") for text in texts]


def test_authors_need_no_includes():
    rows = posts("missing-includes.jsonl")
    assert sorted(pick(rows, "author_id")) == ["101", "102", "103"]
    assert pick(rows, "author_handle").count(None) == 2
    assert pick(rows, "place_name") == [None] * 3


def test_points_in_either_order():
    rows = posts("lat-lon.jsonl")
    assert pick(rows, "lat", "lon") == [(59.91, 10.75), (59.91, 10.75), (None, None)]
    assert rows[2]["place_name"] and rows[2]["place_box"] is None


def test_an_archive_in_parts():
    assert pick(posts("archive-parts.zip"), "author_handle") == ["wren_demo"] * 2
    assert edges_in(CASES / "archive-parts.zip") == [
        ("follows", "101", "103", 1),
        ("follows", "102", "101", 1),
        ("likes", "101", None, 1),
    ]


def test_handles_wherever_x_puts_them():
    handles = pick(posts("zeeschuimer-drift.ndjson"), "author_handle")
    assert handles == ["wren_demo", "otto_demo", "pia_demo"]


def test_impossible_times_give_way_to_the_seen_time():
    claimed, seen = datetime(2024, 11, 18, 23, 59, 59, 0, UTC), datetime(2024, 11, 19, tzinfo=UTC)
    times = pick(posts("bsky-times.jsonl"), "created_at")
    assert [time.replace(microsecond=0) for time in times] == [claimed, seen, seen, seen]


def test_x_s_newer_names():
    assert pick(posts("x-new-names.json"), "kind", "author_handle", "reposts") == [
        ("post", "wren_demo", 4),
        ("repost", "otto_demo", 7),
        ("reply", "pias_demo", 0),
        ("quote", "pias_demo", 2),
    ]
    authors = read(CASES / "x-new-names.json", "authors")[0]
    assert pick(authors, "handle") == ["pias_demo", "wren_demo", "otto_demo"]


def test_the_stand_in_for_a_quote_is_no_link():
    links = read(CASES / "mastodon-quote-inline.jsonl", "links")[0]
    assert pick(links, "url") == ["https://news.example/seals", "https://tides.example/tables"]


@pytest.mark.parametrize(
    "name", ["bsky-python-sdk.json", "jetstream-v2.jsonl", "tap.jsonl", "bsky-list-records.jsonl"]
)
def test_a_bluesky_post_is_the_same_in_any_layout(name):
    wren = "did:plc:wrendemowrendemowrendemo"
    [post] = (x for x in posts(name) if x["id"] == f"at://{wren}/app.bsky.feed.post/3lkatn3zvs222")
    when = datetime(2025, 3, 13, 10, 1, tzinfo=UTC)
    assert pick([post], "author_id", "created_at", "tags") == [(wren, when, ["kelp"])]
