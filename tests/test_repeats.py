"""Plain repeats are dropped by a hash table, and every other case is left to the ranking."""

from collections import Counter

import numpy as np
import pytest
from helpers import jsonl, tweet
from hypothesis import given
from hypothesis import strategies as st

import postcrunch
from postcrunch.counting import firsts

KEYS = st.one_of(st.integers(-3, 40), st.integers(-(1 << 63), (1 << 63) - 1))


@given(st.lists(KEYS, max_size=60), st.integers(1, 60), st.integers(1, 4))
def test_each_repeat_points_at_its_first_row(keys, times, shares):
    keys = [x ^ turn % 7 for turn in range(times) for x in keys]
    found, rows = np.zeros(len(keys), np.int32), np.empty(firsts.STEP, np.int32)
    size = 2 * len(set(keys)) + 2
    counts = [
        firsts.mark_repeats(np.array(keys, np.int64), x, shares, rows, np.zeros(size, "i8"), found)
        for x in range(shares)
    ]
    first = {key: row for row, key in reversed(list(enumerate(keys)))}
    assert found.tolist() == [first[x] + 1 if first[x] < row else 0 for row, x in enumerate(keys)]
    assert sum(counts) == len(keys) - len(first)


def test_a_full_table_is_told_of():
    rows, table = np.empty(firsts.STEP, np.int32), np.zeros(8, np.int64)
    assert firsts.mark_repeats(np.arange(9), 0, 1, rows, table, np.zeros(9, np.int32)) == -1


def toot(id, author):
    account = {"id": "1", "acct": f"user_{author}", "url": f"https://social.example/@user_{author}"}
    uri = f"https://social.example/statuses/{id}"
    return {"id": str(id), "uri": uri, "content": "", "visibility": "public", "account": account}


def counted(source, **options):
    dataset = postcrunch.open(source, **options)
    rows = dataset.authors(top=0).to_pylist()
    return {x["handle"].split("@")[0]: x["posts"] for x in rows}, dataset.ledger.duplicates


@pytest.mark.parametrize("options", [{}, {"chunk_size": 1500, "workers": 3}])
@pytest.mark.parametrize("post", [tweet, toot])
def test_shuffled_repeats_count_once(tmp_path, random, post, options):
    ids = [random.randrange(1, 150) for _ in range(300)]
    source = jsonl(tmp_path / "posts.json", [post(x, x % 9 + 1) for x in ids])
    expected = Counter(f"user_{x % 9 + 1}" for x in set(ids))
    assert counted(source, **options) == (expected, len(ids) - len(set(ids)))


def test_a_repeat_may_still_outrank_a_copy_that_differs(tmp_path):
    copies = [(1, 0), (2, 5), (1, 9)]  # the last equals the first in all that `authors` reads
    records = [tweet(7, author=author, favorite_count=likes) for author, likes in copies]
    assert counted(jsonl(tmp_path / "posts.json", records), chunk_size=100) == ({"user_1": 1}, 2)


def test_ids_that_share_a_key_are_two_posts(tmp_path, monkeypatch):
    monkeypatch.setattr(firsts, "fill_keys", lambda _, out: out.fill(5))
    assert counted(jsonl(tmp_path / "posts.json", map(tweet, (2, 9, 4)))) == ({"user_1": 3}, 0)
