"""A short listing reads most columns of a few tasks only, and is the head of the whole listing."""

import gzip

import pytest
from helpers import deletion, jsonl, tweet
from questions import collection

import postcrunch
from postcrunch.engine import executors


def check_head(*sources, top, sort, chunk_size, **options):
    short, whole = (
        postcrunch.open(*sources, **x, **options) for x in ({"chunk_size": chunk_size}, {})
    )
    assert short.posts(sort, top).to_pylist() == whole.posts(sort).to_pylist()[:top]
    assert short.ledger.counts() == whole.ledger.counts()


def test_only_the_winners_tasks_are_read_whole(tmp_path, monkeypatch):
    path = jsonl(tmp_path / "a.json", [tweet(x, retweet_count=x % 37) for x in range(1, 80)])
    with_text, perform = [], executors.perform

    def noted(task, projection, *more, **how):
        with_text.append("text" in projection.of_posts)
        return perform(task, projection, *more, **how)

    monkeypatch.setattr(executors, "perform", noted)
    posts = postcrunch.open(path, chunk_size=1000).posts("reposts", 2)
    assert posts.select(["id", "text"]).to_pydict() == {"id": ["36", "73"], "text": ["hello"] * 2}
    assert sum(with_text) == 2 < len(with_text) / 4


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"no_reposts": True}, {"author": "2"}, {"keep": "label"}])
def test_copies_notices_and_privacy_far_from_the_winners(tmp_path, options):
    locked = {"id_str": "2", "screen_name": "user_2", "protected": True}
    original = tweet(50, 2)
    records = [tweet(x, x % 3 + 1, retweet_count=100 - x, label=x) for x in range(1, 60)]
    records += [
        tweet(4, 2, "the copy that counts", favorite_count=500),  # which inherits its reposts
        tweet(70, 1, "RT @user_2: hello", retweeted_status=original, retweet_count=200),
        deletion(2, 3),
        tweet(71, user=locked, label="no number"),
    ]
    packed = tmp_path / "b.json.gz"
    packed.write_bytes(gzip.compress(jsonl(packed, [tweet(80, 2, retweet_count=98)]).read_bytes()))
    sources = jsonl(tmp_path / "a.json", records), packed
    check_head(*sources, top=5, sort="reposts", chunk_size=600, **options)


@pytest.mark.slow
@pytest.mark.parametrize("sort", ["time", "likes"])
def test_every_platform(tmp_path, sort):
    check_head(collection(tmp_path / "dumps"), top=4, sort=sort, chunk_size=30_000)


def test_a_filter_that_leaves_nothing(tmp_path):
    path = jsonl(tmp_path / "a.json", map(tweet, range(1, 20)))
    assert not len(postcrunch.open(path, chunk_size=400, lang="xx").posts("time", 1))
