"""A store in format version 2. It is never regenerated: every later release must open it.

Two ingests with `--keep wave` wrote these invented records, and one rejected line:

| Platform | History |
|---|---|
| Twitter | 1 has 3 likes and is edited into 2, which has no counts. 3 answers 1 |
| Twitter | The account of 4 is deleted. 5 is forgotten |
| Bluesky | a and b are deleted at 10:05, and b is made again. There is one follow |
| Mastodon | 71 answers 70 by its local number. A numbered actor, later named pia, boosts 70 |
"""

import shutil

import duckdb
import pytest
from helpers import DATA, jsonl, tweet

import postcrunch
from postcrunch.ingest import upkeep

SKEET, TOOT = "at://did:plc:wren/app.bsky.feed.post/", "https://m.example/users/otto/statuses/"
BOOST = "https://m.example/ap/users/77/statuses/72/activity"
COLUMNS = "id", "author_handle", "text", "reply_to_id", "likes", "wave"
RECORDED = [
    ("2", "user_1", "high tide", None, 3, 1),
    ("3", "user_2", "indeed", "2", 1, 2),
    (SKEET + "b", None, "second try", None, None, None),
    (BOOST, "pia@m.example", None, None, None, None),
    (TOOT + "70", "otto", "low tide", None, None, None),
    (TOOT + "71", "otto", "so low", TOOT + "70", None, None),
]


@pytest.fixture
def store(tmp_path):
    return shutil.copytree(DATA / "store-v2", tmp_path / "store")


def rows_of(dataset):
    rows = dataset.sql(f"select {', '.join(COLUMNS)} from posts order by id").to_pylist()
    return [tuple(row.values()) for row in rows]


@pytest.mark.parametrize("is_compacted", [False, True])
def test_it_is_sound_and_answers(store, is_compacted):
    if is_compacted:
        upkeep.compact(str(store))
    assert upkeep.verify(str(store)) == []
    assert rows_of(dataset := postcrunch.open(store)) == RECORDED
    assert list(dataset.ledger.counts().values()) == [17, 6, 2, 3, 5, 1]
    assert len(dataset.sql("from edges")) == 1
    assert dataset.sql("from rejected")["raw"][0].as_py().startswith(b'{"id_str": "6"')
    hidden = {*rows_of(postcrunch.open(store, keep_deleted=True))} - {*RECORDED}
    assert {row[0] for row in hidden} == {"4", SKEET + "a"}


@pytest.mark.slow
def test_it_takes_later_words_on_its_posts_and_remembers_what_it_forgot(store, tmp_path):
    counted = {"id": "1", "text": "hihg tide", "public_metrics": {"like_count": 2}, "wave": 7}
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "a"}
    commit["record"] = {"text": "back"}
    records = [
        {"data": [counted], "__twarc": {"retrieved_at": "2025-03-13T12:00:00Z"}},
        tweet(5),
        {"user_undelete": {"id": 9, "timestamp_ms": "1741880000000"}},
        {"did": "did:plc:wren", "time_us": 1741860360000000, "commit": commit},
        {"stream": ["public"], "event": "delete", "payload": "71"},
    ]
    postcrunch.open(jsonl(tmp_path / "a.json", records)).ingest(store)
    rows = rows_of(postcrunch.open(store))
    assert [row[0] for row in rows] == ["2", "3", "4", SKEET + "a", SKEET + "b", BOOST, TOOT + "70"]
    assert rows[0] == ("2", "user_1", "high tide", None, 2, 7)
    parts = f"read_parquet('{store}/posts/*.parquet', union_by_name = true)"
    assert duckdb.sql(f"select count(*), count(distinct id) from {parts}").fetchall() == [(8, 8)]
