import gzip
import json
from datetime import UTC, datetime

import pytest
from helpers import dump, jsonl, truth, tweet
from packing import tarred, zipped
from reading import counts, edges_in, holds, pick, read, rows_of

from postcrunch.synthetic.world import account_id, handle

WHEN = datetime(2021, 10, 19, 10, tzinfo=UTC)


def id_of(post):
    return post and str(post.id)


def author_of(post):
    return post and str(account_id(handle(post.author)))


@pytest.mark.parametrize("shape", ["lines", "rows", "pages", "pretty", "captures"])
def test_bulk_shapes_hold_what_was_invented(tmp_path, shape):
    rows, ledger = read(dump(tmp_path / "dump", shape, 250), workers=3, chunk_size=49_999)
    assert counts(ledger) == {"read": 250, "posts": 250}
    found = {row["id"]: row for row in rows}
    for post in truth(250):
        holds(
            found[str(post.id)],
            platform="twitter",
            created_at=post.created_at,
            kind="repost" if post.repost_of else "reply" if post.reply_to else "post",
            author_id=author_of(post),
            author_handle=handle(post.author),
            text=post.text,
            langs=[post.lang],
            tags=[tag.casefold() for tag in post.tags],
            mentions=[{"id": str(account_id(x)), "handle": x} for x in post.mentions],
            links=[{"url": post.link, "title": None}] * bool(post.link),
            reply_to_id=id_of(post.reply_to),
            reply_to_author_id=author_of(post.reply_to),
            repost_of_id=id_of(post.repost_of),
            repost_of_author_id=author_of(post.repost_of),
            lon=post.point and post.point[0],
            lat=post.point and post.point[1],
            place_name=post.place and post.place.name,
            place_country=post.place and post.place.country,
            sentiment=post.sentiment,
            likes=post.likes,
            client="Example App",
            public=True,
        )


def test_a_2009_search_result_has_its_tags_in_its_text(tmp_path):
    found = {"id": 7, "from_user": "Wren", "from_user_id": 3, "text": "#Kelp @otto"}
    page = {"results": [found | {"created_at": "Tue, 19 Oct 2021 10:00:00 +0000"}]}
    [row] = rows_of(tmp_path, [page])
    holds(row, id="7", author_id="3", author_handle="Wren", tags=["kelp"], created_at=WHEN)


def test_a_box_is_not_stretched_by_a_neighbours_point(tmp_path):
    shapes = [[[[1, 2], [3, 4]]], [50, 60], [[[5, 6], [7, 8]]]]
    tweets = [tweet(i, place={"bounding_box": {"coordinates": x}}) for i, x in enumerate(shapes)]
    assert pick(rows_of(tmp_path, tweets), "place_box") == [[1, 2, 3, 4], None, [5, 6, 7, 8]]


def test_a_flattened_v2_tweet_with_a_long_form(tmp_path):
    note = {"text": "long #Kelp", "entities": {"hashtags": [{"tag": "Kelp"}]}}
    flat = {
        "id": "5",
        "text": "lo…",
        "note_tweet": note,
        "author": {"id": "3", "username": "wren", "protected": True},
        "referenced_tweets": [{"type": "quoted", "id": "4", "text": "context"}],
    }
    [row] = rows_of(tmp_path, [flat])
    holds(row, text="long #Kelp", tags=["kelp"], kind="quote", quote_of_id="4", public=False)


def test_gnip(tmp_path):
    def activity(id, author, name, **more):
        actor = {"id": f"id:twitter.com:{author}", "preferredUsername": name}
        about = {"verb": "post", "actor": actor, "postedTime": "2021-10-19T10:00:00.000Z"}
        return {"id": f"tag:search.twitter.com,2005:{id}", "body": "cut…"} | about | more

    entities = {"hashtags": [{"text": "Kelp"}]}
    first = activity(1, 10, "wren", long_object={"body": "a &amp; b", "twitter_entities": entities})
    reply = {"inReplyTo": {"link": "http://twitter.com/wren/statuses/1"}}
    named = {"user_mentions": [{"screen_name": "wren", "id_str": "10"}]}
    records = [
        first | {"geo": {"coordinates": [59.9, 10.7]}},
        activity(2, 20, "otto", verb="share", object=first),
        activity(3, 30, "pia", twitter_entities=named, **reply),
        activity(4, 10, "wren", **reply),
        activity(5, 10, "wren"),
        {"verb": "delete", "object": {"id": "tag:search.twitter.com,2005:5"}},
    ]
    post, share, answer, thread = rows_of(tmp_path, records)
    holds(post, id="1", author_id="10", text="a & b", lat=59.9, lon=10.7, created_at=WHEN)
    holds(share, kind="repost", tags=["kelp"], repost_of_id="1", repost_of_author_id="10")
    assert pick([answer, thread], "reply_to_id", "reply_to_author_id") == [("1", "10")] * 2


def test_a_typed_retweet_is_a_repost_only_where_the_form_has_no_better_evidence(tmp_path):
    typed, user = {"text": "RT @ann: hi"}, {"id": 5, "screen_name": "wren"}
    records = [
        typed | {"id": 1, "user": user},
        typed | {"id_str": "2", "from_user": "wren", "entities": {}},
        typed | {"id": 3, "user": user, "entities": {}},
        tweet(4, **typed),
        {"id": 5, "user": user, "text": "RT @ann if you agree"},
    ]
    rows = sorted(pick(rows_of(tmp_path, records), "id", "kind", "repost_of_author_handle"))
    assert [row[1:] for row in rows] == [("repost", "ann")] * 2 + [("post", None)] * 3


def test_a_graphql_timeline(tmp_path):
    user = {
        "rest_id": "3",
        "core": {"screen_name": "wren"},
        "privacy": {"protected": True},
        "profile_bio": {"description": "tides"},
        "relationship_counts": {"followers": 8},
    }

    def result(id, text, **legacy):
        core = {"user_results": {"result": user}}
        return {"result": {"rest_id": id, "core": core, "legacy": {"full_text": text} | legacy}}

    long = result("1", "cut…")
    long["result"]["note_tweet"] = {"note_tweet_results": {"result": {"text": "1 &lt; 2"}}}
    limited = {"result": {"tweet": result("2", "RT", retweeted_status_result=long)["result"]}}
    entries = [
        {"tweet_results": limited},
        {"items": [{"tweet_results": result("3", "in a module")}]},
    ]
    response = [{"data": {"timeline": {"instructions": [{"entries": entries}]}}}]
    assert pick(rows_of(tmp_path, response), "id", "kind", "text", "public") == [
        ("2", "repost", "1 &lt; 2", False),
        ("3", "post", "in a module", False),
    ]
    holds(
        rows_of(tmp_path, response, "accounts")[0], handle="wren", description="tides", followers=8
    )


def script(part, *items):
    return f"window.YTD.{part}.part0 = {json.dumps(items, indent=2)}".encode()


def archived(id, text, **more):
    when = "Tue Oct 19 10:00:00 +0000 2021"
    return {"id": id, "full_text": text, "created_at": when, "entities": {}} | more


NOTE = {"text": "A long & winding #Road", "hashtags": ["Road"]}
ARCHIVE = {
    "data/tweets.js": script(
        "tweets",
        {"tweet": archived("1", "A long &amp; win… https://t.co/x", favorite_count="3")},
        archived("2", "RT @otto: hi", entities={"user_mentions": [{"id_str": "20"}]}),
    ),
    "data/note-tweet.js": script(
        "note_tweet",
        {"noteTweet": {"createdAt": "2021-10-19T10:00:00.000Z", "core": {"text": "Another"}}},
        {"noteTweet": {"createdAt": "2021-10-19T09:59:59.000Z", "core": NOTE}},
    ),
    "data/direct-messages.js": script("direct_messages", tweet(9, text="secret")),
    "data/follower.js": script("follower", {"follower": {"accountId": "30"}}),
    "data/account.js": script("account", {"account": {"accountId": "10", "username": "wren"}}),
    "README.txt": b"In this archive, text, media and more are kept.\nOpen it.\nEnjoy.\n",
}


@pytest.mark.parametrize("form", ["zip", "tar.gz", "folder"])
def test_a_personal_archive(tmp_path, form):
    source = tmp_path / "archive"
    if form == "folder":
        (source / "data").mkdir(parents=True)
        for name, data in ARCHIVE.items():
            (source / name).write_bytes(data)
    else:
        source.write_bytes(zipped(ARCHIVE) if form == "zip" else gzip.compress(tarred(ARCHIVE)))
    (long, repost), ledger = read(source)
    holds(long, author_id="10", author_handle="wren", text=NOTE["text"], tags=["road"], likes=3)
    holds(repost, kind="repost", repost_of_author_id="20")
    assert not ledger.rejected
    assert edges_in(source) == [("follows", "30", "10", 1), ("reposts", "10", "20", 1)]


def test_a_lone_part_asks_for_its_owner(tmp_path):
    (part := tmp_path / "follower.js").write_bytes(ARCHIVE["data/follower.js"])
    rows, ledger = read(part, "edges")
    assert not rows and "--account" in ledger.warnings()[0]
    assert edges_in(part, account="10") == [("follows", "30", "10", 1)]


V1_USER, V2_USER = {"id_str": "2", "screen_name": "otto"}, {"id": "2", "username": "otto"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "listing", [{"ids": [2]}, {"users": [V1_USER]}, {"data": [V2_USER]}, [V1_USER]]
)
def test_follower_lists_are_the_named_accounts(tmp_path, listing):
    source = jsonl(tmp_path / "list.json", [listing])
    assert edges_in(source, account="1", relation="followers") == [("follows", "2", "1", 1)]
    assert edges_in(source, account="1", relation="following") == [("follows", "1", "2", 1)]
    assert edges_in(source) == []


def test_the_requests_url_says_whose_list_it_is(tmp_path):
    def fetched(path):
        return {"__twarc": {"url": f"https://api.twitter.com/2/users{path}?max_results=9"}}

    records = [
        {"data": [V2_USER]} | fetched("/7/followers"),
        {"data": [V2_USER]} | fetched("/8/following"),
        V2_USER | fetched("/9/followers"),
        {"data": [V2_USER]} | fetched(""),
    ]
    found = edges_in(jsonl(tmp_path / "lists.jsonl", records), account="1", relation="followers")
    assert [edge[1:3] for edge in found] == [("2", "7"), ("2", "9"), ("8", "2")]
