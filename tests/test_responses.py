"""Responses, against a loop over the posts."""

import random as random_module
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from helpers import dump, jsonl, truth, tweet
from reading import values
from reddit_records import NOON, comment, submission

import postcrunch
from postcrunch.errors import InputError
from postcrunch.synthetic.world import account_id

START = datetime(2021, 1, 1, tzinfo=UTC)
FIELDS = "asked", "answered", "median_seconds", "p90_seconds"


def post(id, author, seconds, text="hello", parent=None, **more):
    when = (START + timedelta(seconds=seconds)).isoformat()
    reply = {"in_reply_to_status_id_str": str(parent)} if parent else {}
    if text.startswith("RT"):
        more["retweeted_status"] = tweet(9999, 3, "hi @user_1")
    return tweet(id, author, text, created_at=when, **reply, **more)


def measures(table):
    return values(table, *FIELDS)


def test_each_day_s_row_is_what_a_loop_finds(tmp_path):
    rng, zone, posts = random_module.Random(0), ZoneInfo("Asia/Tokyo"), {}
    for id in range(1, 600):
        text = rng.choice(["hi @User_1", "hi @user_2", "RT @user_3: hi @user_1", "hi"])
        parent = rng.randint(id // 2, id) if rng.random() < 0.6 and "RT" not in text else None
        posts[id] = rng.randint(1, 3), id * 500 + rng.randrange(9000), text, parent
    days = {}
    for id, (author, time, text, parent) in posts.items():
        if author != 1 and (text == "hi @User_1" or (parent and posts[parent][0] == 1)):
            answers = [x[1] - time for x in posts.values() if x[0] == 1 and x[3] == id]
            day = (START + timedelta(seconds=time)).astimezone(zone).date().isoformat()
            days.setdefault(day, []).append(min(answers, default=None))
    dataset = postcrunch.open(jsonl(tmp_path / "a", (post(x, *y) for x, y in posts.items())))
    found = dataset.responses("@USER_1", by="day", tz=zone.key)
    assert found["period"].to_pylist() == sorted(days)
    for row, (_, waits) in zip(measures(found), sorted(days.items()), strict=True):
        answered = [x for x in waits if x is not None]
        timed = [x for x in answered if x >= 0]
        times = np.percentile(timed, [50, 90]) if timed else (None, None)
        assert row == pytest.approx((len(waits), len(answered), *times))
    assert "dated after their answer" in dataset.notes[0]


@pytest.fixture
def desk(tmp_path):
    posts = [
        post(1, 5, 0, "@user_1 late"),
        post(2, 1, 100, "sorry", 1),
        post(3, 1, 200, "sorry again", 1),
        post(4, 6, 300, "@user_1 @user_2 lost"),
        post(5, 2, 330, "found, says @user_1", 4),
    ]
    return postcrunch.open(jsonl(tmp_path / "a", posts))


def test_filters_and_groups_choose_the_questions_and_never_the_answers(desk):
    for filters in {"query": "late"}, {"until": "2021-01-01T00:00:01Z"}, {"author": "user_5"}:
        assert measures(desk.responses("user_1", **filters)) == [(1, 1, 100, 100)]
    found = desk.responses("1", group={"a": "lost", "b": "zzz"})
    assert measures(found) == [(1, 0, None, None), (0, 0, None, None)]


def test_each_handle_has_a_row_and_a_team_shares_one(desk):
    found = desk.responses(["user_2", "user_1", "user_1,user_2", "nobody"])
    assert found["handle"].to_pylist() == ["user_2", "user_1", "user_1, user_2", "nobody"]
    assert [x[:3] for x in measures(found)] == [(1, 1, 30), (3, 1, 100), (2, 2, 65), (0, 0, None)]
    assert found["share"].to_pylist() == [1, 1 / 3, 1, None]
    for handle in (), " , ":
        with pytest.raises(InputError, match="give --handle"):
            desk.responses(handle)


def test_an_id_leaves_out_another_account_of_the_same_name(tmp_path):
    namesake = {"id_str": "7", "screen_name": "user_1"}
    posts = [post(1, 1, 0), post(2, 5, 9, parent=1), post(3, 7, 20, parent=2, user=namesake)]
    assert measures(postcrunch.open(jsonl(tmp_path / "a", posts)).responses("1"))[0][:2] == (1, 0)


def test_a_reddit_comment_is_addressed_to_its_parent_s_author(tmp_path):
    answer = comment("b", parent_id="t1_a", created_utc=NOON + 9, subreddit="Other")
    things = [submission("s1"), comment("a", author="otto"), answer]
    dataset = postcrunch.open(jsonl(tmp_path / "a.json", things))
    assert measures(dataset.responses("u/Wren", community="kelp")) == [(1, 1, 9, 9)]


def test_a_bluesky_handle_finds_the_mentions_of_its_did(tmp_path):
    def view(did, key, minute, **record):
        record |= {"text": "@desk hi", "createdAt": f"2024-01-01T00:0{minute}:00Z"}
        author = {"did": f"did:plc:{did}", "handle": f"{did}.example.org"}
        uri = f"at://did:plc:{did}/app.bsky.feed.post/{key}"
        return {
            "uri": uri,
            "cid": "c",
            "author": author,
            "record": record,
            "indexedAt": record["createdAt"],
        }

    feature = {"$type": "app.bsky.richtext.facet#mention", "did": "did:plc:desk"}
    asking = view(
        "ann", "a", 0, facets=[{"index": {"byteStart": 0, "byteEnd": 5}, "features": [feature]}]
    )
    answer = view("desk", "b", 2, reply={"parent": {"uri": asking["uri"]}})
    dataset = postcrunch.open(jsonl(tmp_path / "a.json", [asking, answer]))
    assert measures(dataset.responses("Desk.example.org")) == [(1, 1, 120, 120)]


@pytest.mark.parametrize("shape", ["lines", "pretty", "mastodon"])
def test_each_platform_gives_the_answers_that_were_written(tmp_path, shape):
    posts, name = truth(500), "example_air"
    answered = {x.reply_to.id for x in posts if x.author == 0 and x.reply_to}
    asked = {
        x.id
        for x in posts
        if x.author and not x.repost_of
        if name in x.mentions or (x.reply_to and x.reply_to.author == 0)
    }
    dataset = postcrunch.open(dump(tmp_path / "a.json", shape, 500))
    [found] = measures(dataset.responses(name if shape == "mastodon" else account_id(name)))
    assert found[:2] == (len(asked), len(asked & answered))
    assert asked & answered


@pytest.fixture
def half_known(tmp_path):
    """Only a mention ties the id 7 to Desk, whose own posts are in a table with no ids."""
    named = {"entities": {"user_mentions": [{"id_str": "7", "screen_name": "Desk"}]}}
    tweets = [post(1, 2, 0, **named), post(2, 2, 0, parent=99, in_reply_to_user_id_str="7")]
    (table := tmp_path / "b.csv").write_text(
        "tweet_id,username,created_at,text,in_reply_to_status_id\n"
        "3,ann,2021-01-01T00:00:00Z,help @DESK,\n"
        "4,desk,2021-01-01T00:01:00Z,ask @desk,1\n"
        "5,desk,2021-01-01T00:01:00Z,yes,99\n"
    )
    return postcrunch.open(jsonl(tmp_path / "a", tweets), table)


@pytest.mark.parametrize("name", ["7", "@desk"])
def test_an_account_is_found_by_id_and_by_handle_alike(half_known, name):
    assert measures(half_known.responses(name)) == [(3, 1, 60, 60)]
    assert half_known.coordination("reply", pair=(name, "2"))["post_id"].to_pylist() == ["5"]


def test_a_mention_of_a_handle_s_next_owner_is_not_of_its_first(tmp_path):
    named = {"entities": {"user_mentions": [{"id_str": "8", "screen_name": "user_1"}]}}
    heir = post(2, 8, 10) | {"user": {"id_str": "8", "screen_name": "user_1"}}
    posts = [post(1, 1, 0), heir, post(3, 2, 20, **named), post(4, 2, 30, "hi @user_1")]
    found = postcrunch.open(jsonl(tmp_path / "a", posts)).responses(["1", "8"])
    assert found["asked"].to_pylist() == [0, 2]
