import csv
import json
from datetime import UTC, datetime

import pytest
from helpers import dump, jsonl, truth, tweet
from reading import counts, edges_in, holds, pick, read, rows_of

import postcrunch
from postcrunch.synthetic.world import handle

ISO, WHEN = "2021-10-19T10:00:00Z", datetime(2021, 10, 19, 10, tzinfo=UTC)
EVERYONE = "https://www.w3.org/ns/activitystreams#Public"
ACTOR = "https://a.example/users/wren"


def status(id, **more):
    account = {"id": "1", "acct": "wren", "url": "https://a.example/@wren"}
    return {"uri": f"{ACTOR}/statuses/{id}", "account": account, "content": "<p>hi</p>"} | more


def activity(id, *to, **note):
    note = {"id": f"{ACTOR}/statuses/{id}", "content": "<p>hi</p>"} | note
    return {"type": "Create", "actor": ACTOR, "published": ISO, "to": to, "object": note}


def view(key, **record):
    return {
        "uri": f"at://did:plc:a/app.bsky.feed.post/{key}",
        "author": {"did": "did:plc:a", "handle": "wren.example"},
        "record": {"text": "hi", "createdAt": ISO} | record,
        "indexedAt": ISO,
    }


def test_mastodon_holds_what_was_invented(tmp_path):
    rows = read(dump(tmp_path / "dump", "mastodon", 200))[0]
    found = {int(row["id"].rpartition("/")[2]): row for row in rows}
    assert len(found) == 200
    for post in truth(200):
        holds(
            found[post.id],
            created_at=post.created_at,
            kind="repost" if post.repost_of else "reply" if post.reply_to else "post",
            author_id=f"https://social.example/@{handle(post.author)}",
            text=post.text,
            langs=[post.lang],
            tags=[tag.casefold() for tag in post.tags],
            links=[{"url": post.link, "title": None}] * bool(post.link),
            likes=post.likes,
            public=True,
        )
        assert pick(found[post.id]["mentions"], "handle") == list(post.mentions)


def test_jetstream_holds_what_was_invented(tmp_path):
    source, posts = dump(tmp_path / "dump", "jetstream", 200), truth(200)
    found = {int(row["id"].rpartition("/")[2], 16): row for row in read(source)[0]}
    assert len(found) == 200
    for post in posts:
        row = found[post.id]
        if post.repost_of:
            holds(row, kind="repost", text=None, repost_of_id=found[post.repost_of.id]["id"])
        else:
            holds(row, text=post.text, tags=[tag.casefold() for tag in post.tags])
            holds(row, reply_to_id=post.reply_to and found[post.reply_to.id]["id"])
        assert row["created_at"] == post.created_at
    likes = sum(count for kind, *_, count in edges_in(source) if kind == "likes")
    assert likes == sum(min(post.likes, 5) for post in posts)


def test_one_status_from_two_servers_in_two_spellings(tmp_path):
    mention = {"id": "2", "acct": "otto", "url": "https://b.example/@otto"}
    camel = {"createdAt": ISO, "inReplyToId": "8", "inReplyToAccountId": "2", "favouritesCount": 4}
    html = '<p><a href="https://b.example/@otto" class="u-url mention">@otto</a> 1 &lt; 2</p>'
    copies = [status(1, mentions=[mention], content=html, **camel), status(1) | {"id": "77"}]
    [row] = rows_of(tmp_path, copies)
    holds(row, text="@otto 1 < 2", links=[], created_at=WHEN, likes=4)
    holds(row, kind="reply", reply_to_author_id=mention["url"])


def test_an_outbox_names_posts_and_people_as_the_api_does(tmp_path):
    reply = activity(1, EVERYONE, inReplyTo="https://b.example/users/otto/statuses/5")
    [row] = rows_of(tmp_path, [{"orderedItems": [reply]}, status(1)])
    holds(row, author_id="https://a.example/@wren", reply_to_author_id="https://b.example/@otto")


def test_bluesky_feeds_and_threads(tmp_path):
    facet = {"features": [{"$type": "app.bsky.richtext.facet#tag", "tag": "Kelp"}]}
    card = {"external": {"uri": "https://example.org", "title": "Tides"}}
    post = view(1, facets=[facet], tags=["tides", "kelp"], embed=card)
    reason = {"by": {"did": "did:plc:b"}, "indexedAt": "2021-10-20T00:00:00Z"}
    thread = {"post": post, "parent": {"post": view(2)}, "replies": [{"post": view(3)}]}
    own, repost = rows_of(
        tmp_path, [{"thread": thread}, {"feed": [{"post": post, "reason": reason}]}]
    )
    holds(own, tags=["kelp", "tides"], links=[{"url": "https://example.org", "title": "Tides"}])
    holds(repost, kind="repost", author_id="did:plc:b", repost_of_id=own["id"], tags=own["tags"])


def test_bluesky_follows_in_both_directions(tmp_path):
    pages = [
        {"subject": {"did": "a"}, "follows": [{"did": "b"}]},
        {"subject": {"did": "a"}, "followers": [{"did": "c"}]},
    ]
    found = edges_in(jsonl(tmp_path / "pages", pages))
    assert found == [("follows", "a", "b", 1), ("follows", "c", "a", 1)]


def test_pinboard_holds_what_was_invented(tmp_path):
    rows = read(dump(tmp_path / "dump", "bookmarks", 200))[0]
    assert sorted(pick(rows, "created_at", "author_handle", "tags", "public")) == sorted(
        (x.created_at, handle(x.author), [tag.casefold() for tag in x.tags], x.id % 5 != 0)
        for x in truth(200)
    )


def test_delicious_has_a_list_of_tags(tmp_path):
    mark = {"u": "https://example.org", "d": "Tides", "t": ["low tide"], "dt": ISO, "a": "wren"}
    [row] = rows_of(tmp_path, [mark, mark])
    holds(row, kind="bookmark", author_handle="wren", tags=["low tide"], created_at=WHEN)


def test_a_netscape_page(tmp_path):
    (page := tmp_path / "bookmarks.html").write_text("""<!DOCTYPE NETSCAPE-Bookmark-file-1>
<DL><p><DT><A HREF="https://example.org/?a=1&region=2&amp;b=3" ADD_DATE="1634637600" PRIVATE="0"
 TAGS="low tide,Kelp">Salt &amp; sea</A>
<DD>A note
<DT><H3>Folder</H3><DD>About the folder
<DL><p><DT><A HREF="javascript:go()">Go</A></DL></DL>""")
    first, second = read(page)[0]
    link = {"url": "https://example.org/?a=1&region=2&b=3", "title": "Salt & sea"}
    holds(first, links=[link], text="Salt & sea\nA note", tags=["low tide", "kelp"], public=True)
    holds(second, id="javascript:go()", text="Go", created_at=None, public=False)


def test_a_value_at_the_very_end_of_a_small_file(tmp_path):
    for number in range(9):
        jsonl(tmp_path / f"{number}.json", [{"id": number, "text": f"post {number}"}])
    assert pick(read(tmp_path)[0], "text") == [f"post {number}" for number in range(9)]


DIRECT = [
    {"direct_message": tweet(2, text="secret")},
    tweet(3, text="secret", sender_id=1, recipient_id=2),
    {"data": [{"id": "4", "text": "secret", "event_type": "MessageCreate"}]},
    {"id": "5", "text": "secret", "event_type": "MessageCreate"},
    {"id": "6", "text": "secret", "dm_conversation_id": "1-2"},
    {"id": "7", "text": "secret", "sender": {"did": "did:plc:a"}, "sentAt": ISO},
    status(8, visibility="direct", content="secret"),
    activity(9, "https://b.example/users/otto", content="secret"),
]


@pytest.mark.parametrize("column", [{}, {"text": "text"}, {"text": "content"}])
def test_direct_messages_are_never_read(tmp_path, column):
    rows, ledger = read(jsonl(tmp_path / "mixed", [tweet(1), *DIRECT]), column=column)
    assert pick(rows, "text") == ["hello"]
    assert counts(ledger) == {"read": 9, "posts": 1, "other": 8}


def test_a_report_leaves_out_what_was_not_public(tmp_path):
    hidden = view(2)
    hidden["author"] = {"did": "did:plc:shy", "labels": [{"val": "!no-unauthenticated"}]}
    mark = {"href": "https://example.org", "time": ISO}
    public = [tweet(1), status(1, visibility="unlisted"), activity(2, EVERYONE), view(1)]
    private = [
        tweet(2, user={"id": 2, "protected": True}),
        status(3, visibility="private"),
        activity(4, f"{ACTOR}/followers"),
        hidden,
        mark | {"shared": "no"},
        {"id": "1", "text": "a row", "visibility": "private"},
    ]
    dataset = postcrunch.open(jsonl(tmp_path / "mixed", public + private))
    for options, posts in (({}, 4), ({"include_private": True}, 10)):
        dataset.report(tmp_path, only="summary", **options)
        [row] = csv.DictReader((tmp_path / "summary.csv").read_text().splitlines())
        assert (int(row["posts"]), int(row["filtered"])) == (posts, 10 - posts)
        assert any("--include-private" in note for note in dataset.notes) == (posts < 10)


def test_formats_mix_in_one_file(tmp_path):
    shapes = ("pretty", "mastodon", "rows", "jetstream", "bookmarks", "pages")
    parts = [dump(tmp_path / x, x, 30, seed) for seed, x in enumerate(shapes)]
    (mixed := tmp_path / "mixed").write_bytes(b"".join(part.read_bytes() for part in parts))
    apart = postcrunch.open(*parts).posts()
    assert len(apart) == 180
    assert postcrunch.open(mixed, workers=3, chunk_size=9973).posts().equals(apart)


@pytest.mark.parametrize("key", ["event", "limit", "friends", "warning", "data"])
def test_a_post_is_no_notice_for_having_such_a_key(tmp_path, key):
    assert pick(rows_of(tmp_path, [{"id": 1, "text": "hi", key: {"a": 1}}]), "text") == ["hi"]


def test_an_unknown_format_says_what_was_seen(tmp_path):
    (source := tmp_path / "shop.json").write_text(json.dumps({"event": "sale", "price": 3}))
    with pytest.raises(postcrunch.InputError, match="JSON with the keys event, price"):
        read(source)
    source.write_text(json.dumps({"price": "9" * 2_000_000}))
    with pytest.raises(postcrunch.InputError, match="JSON in no known format"):
        read(source)
