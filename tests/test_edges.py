from collections import Counter
from datetime import datetime

import pytest
from helpers import dump, jsonl, truth, tweet
from reading import edges_in, holds, pick, rows_of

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


def test_quotes_handles_and_times(tmp_path):
    quoted, times = tweet(9, 2), ["2021-10-19T10:00:00Z", "2021-03-01T08:00:00Z"]
    tweets = [tweet(id, 1, created_at=x, quoted_status=quoted) for id, x in enumerate(times, 1)]
    tweets.append(tweet(3, 3, retweeted_status=tweets[0], quoted_status=quoted))
    quote, repost = rows_of(tmp_path, tweets, "edges")
    holds(quote, kind="quotes", count=2, source_handle="user_1", target_handle="user_2")
    assert [quote["last"], quote["first"]] == list(map(datetime.fromisoformat, times))
    holds(repost, kind="reposts", source_id="3", target_id="1")


def test_an_account_is_one_node_whether_by_id_or_by_handle(tmp_path):
    """Bo's id is only ever given in a mention, and Di's never."""
    source = jsonl(tmp_path / "a.json", [mentioning(1, 1, {"id": 2, "screen_name": "Bo"})])
    (table := tmp_path / "b.csv").write_text(
        "tweet_id,username,text,in_reply_to_screen_name\n"
        "2,USER_1,hi @bo and @BO,\n3,bo,RT @User_1: hi,\n4,Di,yes,bO\n"
    )
    for sources in (source, table), (table, source):
        rows = postcrunch.open(*sources).edges().to_pylist()
        assert pick(rows, "kind", "source_id", "target_id", "count") == [
            ("mentions", "1", "2", 2),
            ("replies", "di", "2", 1),
            ("reposts", "2", "1", 1),
        ]
        assert pick(rows, "source_handle")[:2] == ["user_1", "Di"]


def test_a_handle_belongs_to_its_last_owner_on_its_own_platform(tmp_path):
    old, new = ({"id": x, "screen_name": "taken"} for x in (7, 8))
    tweets = [
        tweet(1, user=new, created_at="2021-10-20T10:00:00Z"),
        tweet(2, user=old),
        mentioning(3, 1, {"screen_name": "Taken"}),
    ]
    (table := tmp_path / "b.csv").write_text("id,username,text\nx,ann,hi @taken\n")
    rows = postcrunch.open(jsonl(tmp_path / "a.json", tweets), table).edges().to_pylist()
    assert pick(rows, "platform", "target_id") == [("other", "taken"), ("twitter", "8")]


def test_a_post_that_names_only_its_parent_goes_to_the_one_author_of_that(tmp_path):
    (table := tmp_path / "a.csv").write_text(
        "id,username,text,reply_to_id,quote_of_id\n"
        "1,ann,a,,\n2,bo,b,1,\n3,cy,c,,2\n4,di,d,,\n4,ed,e,,\n5,flo,f,4,\n6,gil,g,99,\n"
    )
    assert edges_in(table) == [("quotes", "cy", "bo", 1), ("replies", "bo", "ann", 1)]
