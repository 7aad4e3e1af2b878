from collections import Counter

import networkx
import pytest
from helpers import dump, jsonl, truth, tweet
from reading import edges_in, holds, read, rows_of

import postcrunch
from postcrunch.synthetic.world import account_id, handle


def mentioning(id, author, *people, **more):
    return tweet(id, author, entities={"user_mentions": people}, **more)


@pytest.mark.parametrize("shape", ["lines", "pages"])
def test_edges_are_those_that_were_invented(tmp_path, shape):
    wanted = Counter()
    for post in truth(400):
        targets = [("replies", handle(post.reply_to.author))] if post.reply_to else []
        targets += [("mentions", name) for name in set(post.mentions)]
        for kind, name in (
            [("reposts", handle(post.repost_of.author))] if post.repost_of else targets
        ):
            wanted[kind, str(account_id(handle(post.author))), str(account_id(name))] += 1
    found = edges_in(dump(tmp_path / "dump", shape, 400), workers=3, chunk_size=99_991)
    assert found == sorted((*edge, count) for edge, count in wanted.items())


def test_a_mention_with_no_id_finds_its_account(tmp_path):
    people = {"screen_name": "USER_2"}, {"id": 2}, {"screen_name": "Gone", "id_str": "-1"}
    source = jsonl(tmp_path / "posts", [mentioning(1, 1, *people), tweet(2, 2)])
    assert edges_in(source) == [("mentions", "1", "2", 1), ("mentions", "1", "gone", 1)]


def test_a_follow_counts_once(tmp_path):
    source = jsonl(tmp_path / "pages", [{"ids": [2, 2]}, {"ids": [2]}])
    assert edges_in(source, account="1", relation="followers") == [("follows", "2", "1", 1)]


def test_accounts_are_as_last_seen_whatever_the_input_order(tmp_path):
    new = {"id": 1, "screen_name": "new", "followers_count": 9}
    old = {"id": 1, "screen_name": "old", "followers_count": 1, "location": "Oslo"}
    later = tweet(2, user=new, created_at="Wed Oct 20 10:00:00 +0000 2021")
    [row] = rows_of(tmp_path, [later, tweet(1, user=old)], "accounts")
    holds(row, id="1", handle="new", followers=9, location="Oslo")


def test_networkx_opens_the_graph(tmp_path):
    odd = {"id": 2, "screen_name": '<a "b">&\0'}
    tweets = [
        mentioning(1, 1, odd),
        mentioning(2, 1, odd, in_reply_to_user_id=2),
        tweet(3, user=odd),
    ]
    postcrunch.open(jsonl(tmp_path / "posts", tweets)).write("edges", out := tmp_path / "a.gexf")
    graph = networkx.read_gexf(out)
    assert graph.is_directed()
    assert dict(graph.nodes("label")) == {"twitter:1": "user_1", "twitter:2": '<a "b">&\ufffd'}
    assert [
        (*ends, about["label"], about["weight"]) for *ends, about in graph.edges(data=True)
    ] == [
        ("twitter:1", "twitter:2", "mentions", 2),
        ("twitter:1", "twitter:2", "replies", 1),
    ]


def test_no_edges_are_an_empty_graph(tmp_path):
    source = jsonl(tmp_path / "posts", [tweet(1)])
    postcrunch.open(source).write("edges", out := tmp_path / "a.gexf")
    assert not read(source, "edges")[0] and not networkx.read_gexf(out)
