"""X's GraphQL tweets, in each place and form, beside the v1.1 tweets that say the same."""

import json

import pytest
from extracted import Extracted, extracted
from helpers import jsonl, truth, tweet
from reading import counts, edges_in, pick, read, rows_of

from postcrunch import model
from postcrunch.dialects import Hints
from postcrunch.dialects.base import registered
from postcrunch.engine.dispatch import Dispatcher
from postcrunch.engine.projection import Projection
from postcrunch.scan import Keys
from postcrunch.synthetic.shapes import SHAPES

WREN = {"__typename": "User", "id": "VXNlcjoz", "rest_id": "3", "core": {"screen_name": "wren"}}
PLACES = {
    "capture": lambda x: {"data": x},
    "bare": lambda x: x,
    "limited": lambda x: {"data": {"__typename": "TweetWithVisibilityResults", "tweet": x}},
    "response": lambda x: {"data": {"a": {"instructions": [{"entries": [{"result": x}]}]}}},
}


def result(id, text="hi", user=WREN, **legacy):
    core = {"user_results": {"result": user}}
    return {"rest_id": id, "core": core, "legacy": {"full_text": text} | legacy}


@pytest.mark.parametrize("place", PLACES)
def test_a_tweet_reads_as_its_v1_twin_wherever_it_is(tmp_path, place):
    posts = truth(80)
    twins = extracted(tmp_path, SHAPES["lines"].records(iter(posts)))
    found = extracted(
        tmp_path, (PLACES[place](x["data"]) for x in SHAPES["captures"].records(iter(posts)))
    )
    names = [x for x in model.SCHEMAS["posts"].names[1:] if x != "views"]
    assert found("posts", *names) == twins("posts", *names)
    assert found("posts", "views") == [40 * post.likes for post in posts]
    names = [x for x in model.SCHEMAS["accounts"].names[1:] if x != "profile_image_url"]
    assert set(found("accounts", *names)) == set(twins("accounts", *names))
    assert (found.ledger.read, found.ledger.rejected, found.ledger.bad_values) == (80, 0, {})


def test_a_capture_is_not_parsed_in_python(tmp_path, monkeypatch):
    source = jsonl(tmp_path / "captures", SHAPES["captures"].records(iter(truth(20))))
    monkeypatch.delattr(json, "loads")
    assert len(Extracted(source)("posts", "id")) == 20


def test_every_form_of_an_original(tmp_path):
    whole = result("1", "all of it", WREN | {"rest_id": "4"})
    forms = [
        {"retweeted_status_result": {"result": whole}},
        {"retweeted_status_result": {"result": {"tweet": whole}}},
        {"retweeted_status": tweet(1, 4, "all of it")},
        {"retweeted_status_id_str": "1"},
        {"retweeted_status_result": {"result": {"__typename": "TweetTombstone"}}},
        {"retweeted_status_result": {}},
    ]
    rows = extracted(tmp_path, [{"data": result("2", "RT @ann: all", **x)} for x in forms])
    assert rows("posts", "kind", "repost_of_id", "repost_of_author_id", "text") == [
        *[("repost", 1, 4, "all of it")] * 3,
        ("repost", 1, None, "RT @ann: all"),
        ("repost", None, None, "RT @ann: all"),
        ("post", None, None, "RT @ann: all"),
    ]


def test_every_form_of_an_author(tmp_path):
    legacy = {"full_text": "", "id_str": "1", "user_id_str": "3"}
    link = {"entities": {"url": {"urls": [{"expanded_url": "https://example.org"}]}}}
    older = {"screen_name": "wren", "location": "Oslo"} | link
    newer = WREN | {"location": {"location": "Oslo"}, "profile_bio": link}
    forms = [
        {"core": {"user_results": {"result": newer}}},
        {"core": {"user_result": {"result": {"rest_id": "3", "legacy": older}}}},
        {"user": older | {"id_str": "3"}},
        {"core": {"user_results": {"result": {"__typename": "UserUnavailable"}}}},
    ]
    rows = extracted(tmp_path, [{"data": {"legacy": legacy} | x} for x in forms])
    assert rows("posts", "author_id", "author_handle") == [*[(3, "wren")] * 3, (3, None)]
    profile = 3, "wren", "Oslo", "https://example.org"
    assert rows("accounts", "id", "handle", "location", "url") == [profile] * 3


def test_a_response_of_users(tmp_path):
    entries = [{"result": WREN}, {"result": WREN | {"rest_id": "4"}}]
    source = jsonl(tmp_path / "fans", [{"data": {"instructions": [{"entries": entries}]}}])
    rows, ledger = read(source, "accounts")
    assert pick(rows, "id", "handle") == [("3", "wren"), ("4", "wren")]
    assert counts(ledger) == {"read": 2, "other": 2}
    follows = edges_in(source, account="9", relation="followers")
    assert follows == [("follows", "3", "9", 1), ("follows", "4", "9", 1)]


@pytest.mark.parametrize("place", ["capture", "response"])
def test_own_columns_come_from_the_tweet_and_the_capture(tmp_path, place):
    record = PLACES[place](result("1", bookmark_count=5)) | {"source_url": "https://x.com/home"}
    rows = rows_of(tmp_path, [record], keep=["legacy.bookmark_count", "source_url"])
    assert pick(rows, "legacy.bookmark_count", "source_url") == [(5, "https://x.com/home")]


def test_a_capture_with_no_id_is_rejected_alone(tmp_path):
    rows, ledger = read(jsonl(tmp_path / "captures", [{"data": result(x)} for x in (None, "2")]))
    assert (pick(rows, "id"), ledger.rejected) == (["2"], 1)


@pytest.mark.slow
def test_one_scan_has_room_for_the_keys_of_all_dialects():
    needs = {name: frozenset(x.names[1:]) for name, x in model.SCHEMAS.items()}
    dispatcher = Dispatcher(Projection.of(needs, Hints(), "entities"), None)
    count = len(registered()[0])
    assert isinstance(dispatcher._keys_for(frozenset(range(count)), count), Keys)
