"""A store that the first release wrote. It is never regenerated: every later release must open it.

It holds 30 generated tweets, 12 generated Bluesky posts, tweet 1, tweet 2 with a delete notice,
tweet 3 forgotten, and one rejected line.
"""

import shutil

import duckdb
import pyarrow.parquet as pq
import pytest
from helpers import DATA, jsonl, tweet

import postcrunch
from postcrunch.ingest import upkeep


@pytest.fixture
def store(tmp_path):
    return shutil.copytree(DATA / "store-v1", tmp_path / "store")


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_it_is_sound_and_answers(store, tmp_path, is_upgraded):
    if is_upgraded:
        postcrunch.open(jsonl(tmp_path / "a.json", [tweet(1)])).ingest(store)
    assert upkeep.info(str(store))["format_version"] == 1 + is_upgraded
    assert upkeep.verify(str(store)) == []
    dataset = postcrunch.open(store)
    assert dataset.posts(with_tag="CAFÉ", author="user_1")["text"].to_pylist() == ["kept #Café"]
    query = "select platform, count(*) as posts from posts group by all order by all"
    assert dataset.sql(query).to_pydict() == {"platform": ["bluesky", "twitter"], "posts": [12, 31]}
    assert list(dataset.ledger.counts().values()) == [62 + is_upgraded, 43, is_upgraded, 2, 16, 1]
    assert dataset.sql("select count(url) + count(media) from posts")[0].to_pylist() == [0]
    assert len(dataset.sql("from edges")) == 14
    assert dataset.sql("from rejected")["raw"][0].as_py().startswith(b'{"id_str": "4"')


def test_it_takes_more_posts_and_remembers_what_it_holds_and_forgot(store, tmp_path):
    ledger = postcrunch.open(jsonl(tmp_path / "a.json", map(tweet, [1, 3, 5]))).ingest(store)
    assert (ledger.duplicates, ledger.filtered, ledger.posts) == (1, 1, 1)
    upkeep.compact(str(store))
    assert len(postcrunch.open(store).posts()) == 44


def test_a_newer_copy_takes_its_place_and_other_parts_are_not_written_again(store, tmp_path):
    before = {*store.glob("posts/*")}
    newer = postcrunch.open(jsonl(tmp_path / "a.json", [tweet(1, favorite_count=8)]))
    newer.ingest(store)
    assert "`store compact`" in newer.notes[0]
    assert len(before & {*store.glob("posts/*")}) == 2
    parts = f"read_parquet('{store}/posts/*.parquet', union_by_name = true)"
    rows = duckdb.sql(f"select likes, url from {parts} where id = '1'").fetchall()
    assert rows == [(8, "https://x.com/user_1/status/1")]
    upkeep.compact(str(store))
    assert len({pq.read_schema(path) for path in store.glob("posts/*")}) == 1
