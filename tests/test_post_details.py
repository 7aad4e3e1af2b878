"""Permalinks, media, counts and the other accounts that a post names, in each format."""

import json
import zipfile

import pytest
from extracted import Extracted, at, extracted
from helpers import CASES, cli, jsonl, tweet
from reading import pick, read

PICTURE, PAGE = "https://pbs.twimg.com/media/a.jpg", "https://a.example/photo/1"
PHOTO = {"type": "photo", "url": PICTURE}
OTHER_TWEET, QUOTED = "https://x.com/c/status/77", "https://twitter.com/B/status/7?s=20"
TIME = "2025-03-13T10:02:00Z"
NAMED = "reply_to_author_handle", "repost_of_author_handle", "quote_of_author_id"


def urls(*addresses):
    return {"urls": [{"expanded_url": x} for x in addresses]}


def links(rows):
    return [[link["url"] for link in found] for found in rows("posts", "links")]


QUOTE = tweet(
    2,
    entities=urls(PAGE, OTHER_TWEET, QUOTED) | {"media": [{"type": "photo"}]},
    extended_entities={"media": [{"type": "animated_gif", "media_url_https": PICTURE}]},
    quoted_status=tweet(7, author=8),
    quote_count=3,
    timestamp_ms="1741860120000",
)


def test_v1_1(tmp_path):
    reply = tweet(4, in_reply_to_screen_name="Ann", user={"id_str": "1"})
    rows = extracted(tmp_path, [QUOTE, tweet(3, 5, retweeted_status=QUOTE), reply])
    gif = [{"type": "gif", "url": PICTURE}]
    assert rows("posts", "url", "media", "quotes", "seen_at") == [
        ("https://x.com/user_1/status/2", gif, 3, None),
        ("https://x.com/user_5/status/3", gif, None, None),
        ("https://x.com/i/status/4", [], None, None),
    ]
    assert rows("posts", *NAMED) == [(None, None, 8), (None, "user_1", None), ("Ann", None, None)]
    assert links(rows) == [[PAGE, OTHER_TWEET], [PAGE, OTHER_TWEET], []]


def test_v2_pages_find_their_own_media(tmp_path):
    def page(url):
        original = {"id": "2", "text": "", "author_id": "8", "entities": urls(QUOTED, PAGE)}
        original["attachments"] = {"media_keys": ["7_5", "3_6"]}
        original["referenced_tweets"] = [{"type": "quoted", "id": "7"}]
        repost = {"id": "3", "text": "", "referenced_tweets": [{"type": "retweeted", "id": "2"}]}
        includes = {
            "tweets": [original, {"id": "7", "author_id": "9"}],
            "users": [{"id": "8", "username": "Ann"}],
            "media": [{"media_key": "3_6", "type": "photo", "url": url}],
        }
        return {"data": [original, repost], "includes": includes, "__twarc": {"retrieved_at": TIME}}

    rows = extracted(tmp_path, [page(PICTURE), page(PAGE)])
    video = {"type": "video", "url": None}
    assert rows("posts", "media") == [[video, PHOTO]] * 2 + [[video, PHOTO | {"url": PAGE}]] * 2
    assert rows("posts", *NAMED)[:2] == [(None, None, 9), (None, "Ann", None)]
    assert (links(rows), set(rows("posts", "seen_at"))) == ([[PAGE]] * 4, {at(2)})


def test_v2_links_to_media():
    rows = Extracted(CASES / "x-media-links.jsonl")
    typed = [["https://tides.example/tables"], [], ["https://gallery.example/album/photo/1"]]
    assert links(rows) == typed
    assert [[x["type"] for x in y] for y in rows("posts", "media")] == [["photo"], ["video"], []]


def test_flat_v2(tmp_path):
    own = "https://twitter.com/a/status/1/photo/1"
    metrics = {"impression_count": 9, "quote_count": 2}
    base = {"id": "1", "text": "https://t.co/a https://t.co/b", "conversation_id": "6"}
    attached = {"media_keys": ["3_6"], "media": [PHOTO | {"media_key": "3_6"}]}
    records = [
        base | {"attachments": attached, "public_metrics": metrics},
        base | {"entities": urls(own)},
    ]
    rows = extracted(tmp_path, records)
    assert rows("posts", "media") == [[PHOTO], [PHOTO | {"url": own}]]
    assert rows("posts", "conversation_id", "views", "quotes")[0] == (6, 9, 2)
    assert links(rows) == [["https://t.co/a"], []]


def test_an_archive_s_quote_is_the_link_that_ends_its_text(tmp_path):
    entities = {"urls": [{"url": "https://t.co/q", "expanded_url": QUOTED}]}
    texts = "see https://t.co/q", "https://t.co/q is wrong", "RT @Ann: hi"
    items = [tweet(10**18 + i, full_text=x, entities=entities) for i, x in enumerate(texts)]
    (tmp_path / "tweets.js").write_text("window.YTD.tweets.part0 = " + json.dumps(items))
    rows = Extracted(tmp_path / "tweets.js")
    assert rows("posts", "kind", "quote_of_id", "repost_of_author_handle") == [
        ("quote", 7, None),
        ("post", None, None),
        ("repost", None, "Ann"),
    ]
    assert links(rows)[:2] == [[], [QUOTED]]


def test_a_capture_is_dated_by_its_collection(tmp_path):
    result = {
        "rest_id": "2",
        "legacy": {"full_text": "", "conversation_id_str": "1", "entities": {"media": [PHOTO]}},
        "note_tweet": {"note_tweet_results": {"result": {"text": "long", "entity_set": {}}}},
        "core": {"user_results": {"result": {"rest_id": "5"}}},
        "views": {"count": "12"},
        "community_results": {"result": {"id_str": "4", "name": "Tides"}},
    }
    rows = extracted(tmp_path, [{"timestamp_collected": 1741860120000, "data": result}])
    assert rows("posts", "views", "community", "conversation_id") == [(12, "Tides", 1)]
    assert rows("posts", "seen_at") == rows("accounts", "seen_at") == [at(2)]
    assert rows("posts", "media")[0][0]["type"] == "photo"


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: {"data": x}])
def test_an_older_timeline_names_its_posts(tmp_path, wrap):
    response = json.loads((CASES / "adaptive-search.json").read_text())
    first, second, third = held = response["globalObjects"]["tweets"]
    held["4"] = {"full_text": "RT", "user_id_str": "103", "retweeted_status_id_str": third}
    held["5"] = held[second] | {"id_str": "5"}
    module = {"timelineModule": {"items": [{"item": {"content": {"tweet": {"id": "4"}}}}]}}
    tombstones = [{"tombstone": {"tweet": {"id": x}}} for x in ("5", "6", "4")]
    response["timeline"]["instructions"] += [
        {"replaceEntry": {"entry": {"content": module}}},
        {"addEntries": {"entries": [{"content": {"item": {"content": x}}} for x in tombstones]}},
    ]
    rows = extracted(
        tmp_path, [wrap(response), wrap({"globalObjects": {}, "timeline": {"instructions": []}})]
    )
    assert rows("posts", "id", "kind", "author_handle", "tags") == [
        (int(third), "quote", "otto_demo", ["tides"]),
        (int(second), "post", "wren_demo", ["kelp"]),
        (4, "repost", "pias_demo", ["tides"]),
        (5, "post", "wren_demo", ["kelp"]),
    ]
    assert rows("posts", "quote_of_id", "quote_of_author_id")[0] == (int(first), 103)
    assert rows.ledger.read == 5


def test_mastodon(tmp_path):
    files = [{"type": x, "url": PAGE} for x in ("image", "gifv", "video", "audio", "unknown")]
    account = {"id": "3", "acct": "ann", "url": "https://a.example/@ann"}
    status = {"uri": "https://a.example/1", "url": PAGE, "content": "", "account": account}
    status |= {"mediaAttachments": files, "in_reply_to_account_id": "3", "quotes_count": 2}
    boost = {"uri": "https://b.example/2", "account": {"acct": "bob"}, "reblog": status}
    rows = extracted(tmp_path, [status, boost])
    types = ["photo", "gif", "video", "audio", "other"]
    assert [[x["type"] for x in y] for y in rows("posts", "media")] == [types, types]
    assert rows("posts", "url", "quotes", *NAMED[:2]) == [
        (PAGE, 2, "ann", None),
        (None, None, None, "ann"),
    ]


def test_activitypub(tmp_path):
    note = {"id": "https://a.example/1", "url": PAGE, "updated": TIME, "conversation": "tag:1"}
    note["attachment"] = [{"mediaType": "image/png", "url": PICTURE}, {"type": "Link"}]
    note["inReplyTo"] = "https://b.example/users/bob/statuses/1"
    activity = {"type": "Create", "actor": "https://a.example/users/a", "to": ["as:Public"]}
    rows = extracted(tmp_path, [activity | {"object": note}])
    found = rows("posts", "url", "edited_at", "conversation_id", "media", NAMED[0])
    assert found == [(PAGE, at(2), "tag:1", [PHOTO], "bob@b.example")]


def test_bluesky(tmp_path):
    uri, root = (f"at://did:plc:{x}/app.bsky.feed.post/k" for x in "ab")
    images = {"images": [{"image": {"ref": {"$link": "c"}}}]}
    record = {"embed": {"media": images, "record": {"record": {"uri": root}}}}
    record["reply"] = {"root": {"uri": root}, "parent": {"uri": root}}
    view = {"uri": uri, "author": {"did": "did:plc:a", "handle": "a.example"}, "indexedAt": TIME}
    video = view | {"record": {"embed": {"video": {"ref": {"$link": "v"}}}}}
    shown = view | {"record": {"embed": images}, "embed": {"images": [{"fullsize": PICTURE}]}}
    repost = {"post": shown, "reason": {"by": {"did": "did:plc:c"}}}
    rows = extracted(tmp_path, [view | {"record": record}, video, repost])
    assert [x["url"] for (x,) in rows("posts", "media")] == [
        "https://cdn.bsky.app/img/feed_fullsize/plain/did:plc:a/c@jpeg",
        "https://video.bsky.app/watch/did%3Aplc%3Aa/v/playlist.m3u8",
        PICTURE,
    ]
    permalink = "https://bsky.app/profile/did:plc:a/post/k"
    assert rows("posts", "url", "conversation_id", "seen_at", *NAMED[1:]) == [
        (permalink, root, None, None, "did:plc:b"),
        (permalink, uri, None, None, None),
        (None, None, None, "a.example", None),
    ]


def test_a_table_s_url_and_media_may_be_something_else(tmp_path):
    own = "https://a.example/posts/12345?x=1"
    (source := tmp_path / "news.csv").write_text(
        "id,text,url,media,views,edited_at\n"
        f'12345,a,{own},{PICTURE},"1,200",{TIME}\n1,b,{own},The Age,,03/04/2021\n'
    )
    rows = Extracted(source)
    assert rows("posts", "url", "media", "views", "edited_at") == [
        (own, [PHOTO], 1200, at(2)),
        (None, [], None, None),
    ]
    assert Extracted(source, column=(("url", "url"),))("posts", "url") == [own, own]


def test_a_table_of_tweets(tmp_path):
    own = "https://twitter.com/Ann/status/2/video/1"
    (source := tmp_path / "tweets.csv").write_text(
        "tweet_id,text,username,urls,quoted_id,retrieved_at\n"
        f"2,a,Ann,{own}|{QUOTED}|{OTHER_TWEET},7,{TIME}\n"
    )
    rows = Extracted(source)
    video = [{"type": "video", "url": own}]
    assert rows("posts", "url", "media", "seen_at") == [
        ("https://x.com/Ann/status/2", video, at(2))
    ]
    assert links(rows) == [[OTHER_TWEET]]


@pytest.fixture
def detailed(tmp_path):
    every = QUOTE | {"conversation_id_str": "1", "community_id": "=4", "ext_views": {"count": 5}}
    every |= {"in_reply_to_screen_name": "Ann", "timestamp_collected": 1741860120001}
    every |= {"edit_history": {"edit_tweet_ids": ["1", "2"]}}
    unseen = {"id": "9", "text": "", "author_id": "1", "attachments": {"media_keys": ["7_1"]}}
    row = {"id": "a", "text": "hi", "post_url": PAGE}
    return jsonl(tmp_path / "in.jsonl", [every, tweet(3, retweeted_status=QUOTE), unseen, row])


@pytest.mark.slow
@pytest.mark.parametrize("format", ["json", "csv", "parquet"])
def test_every_column_reads_back(detailed, tmp_path, format):
    cli("posts", detailed, "--out", out := tmp_path / f"out.{format}")
    rows = read(detailed)[0]
    assert read(out)[0] == rows
    assert all(any(pick(rows, name)) for name in list(rows[0])[-11:])


@pytest.mark.slow
def test_a_workbook_has_media_as_json(detailed, tmp_path):
    cli("posts", detailed, "--out", out := tmp_path / "out.xlsx")
    sheet = zipfile.ZipFile(out).read("xl/worksheets/sheet1.xml").decode()
    assert f'[{{"type":"gif","url":"{PICTURE}"}}]' in sheet
