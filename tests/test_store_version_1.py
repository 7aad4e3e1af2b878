"""A store that the first release wrote. It is never regenerated: every later release must open it.

It holds 30 generated tweets, 12 generated Bluesky posts, tweet 1, tweet 2 with a delete notice,
tweet 3 forgotten, and one rejected line.
"""

import shutil
from pathlib import Path

import pytest
from helpers import jsonl, tweet

import postcrunch
from postcrunch.ingest import upkeep


@pytest.fixture
def store(tmp_path):
    return shutil.copytree(Path(__file__).parent / "data" / "store-v1", tmp_path / "store")


def test_it_is_sound_and_answers(store):
    assert upkeep.verify(str(store)) == []
    dataset = postcrunch.open(store)
    assert dataset.posts(with_tag="CAFÉ", author="user_1")["text"].to_pylist() == ["kept #Café"]
    query = "select platform, count(*) as posts from posts group by all order by all"
    assert dataset.sql(query).to_pydict() == {"platform": ["bluesky", "twitter"], "posts": [12, 31]}
    assert (
        str(dataset.ledger)
        == "62 read = 43 posts + 0 duplicates + 2 filtered + 16 other + 1 rejected"
    )
    assert len(dataset.sql("from edges")) == 14
    assert dataset.sql("from rejected")["raw"][0].as_py().startswith(b'{"id_str": "4"')


def test_it_takes_more_posts_and_remembers_what_it_holds_and_forgot(store, tmp_path):
    ledger = postcrunch.open(jsonl(tmp_path / "a.json", map(tweet, [1, 3, 5]))).ingest(store)
    assert (ledger.duplicates, ledger.filtered, ledger.posts) == (1, 1, 1)
    upkeep.compact(str(store))
    assert len(postcrunch.open(store).posts()) == 44
