"""Reddit's dumps, listings and tables."""

import csv
import json
from collections import Counter
from datetime import UTC, datetime

import pytest
from helpers import dump, jsonl, truth
from reading import holds
from reddit_records import NOON, comment, listing, message, submission, thing

import postcrunch
from postcrunch.synthetic.world import handle


def read(tmp_path, *records, **options):
    return postcrunch.open(jsonl(tmp_path / "dump", records), **options).posts().to_pylist()


def at(seconds):
    return datetime.fromtimestamp(seconds, UTC)


def urls(post):
    return [link["url"] for link in post["links"]]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, {"id": "t1_c1", "kind": "reply", "author_id": None, "conversation_id": "t3_s1"}),
        ({}, {"url": "https://www.reddit.com/r/Kelp/comments/s1/_/c1/", "public": None}),
        ({"permalink": "/r/Kelp/x/"}, {"url": "https://www.reddit.com/r/Kelp/x/"}),
        ({"created_utc": str(NOON), "created": 5}, {"created_at": at(NOON)}),
        ({"created_utc": float(NOON)}, {"created_at": at(NOON)}),
        ({"edited": NOON + 9.0}, {"edited_at": at(NOON + 9)}),
        *(({"edited": x}, {"edited_at": None}) for x in (True, False, 0)),
        ({"retrieved_utc": NOON}, {"seen_at": at(NOON)}),
        ({"retrieved_on": 9, "_meta": {"retrieved_2nd_on": NOON}}, {"seen_at": at(NOON)}),
        ({"parent_id": int("zz9", 36)}, {"reply_to_id": "t1_zz9"}),
        ({"parent_id": None}, {"reply_to_id": "t3_s1"}),
        ({"link_id": "s1", "id": "t1_c1"}, {"id": "t1_c1", "conversation_id": "t3_s1"}),
        ({"id": "t1x"}, {"id": "t1_t1x"}),
        ({"author": "[deleted]", "body": "[removed]"}, {"author_handle": None, "text": None}),
        (
            {"body": "&gt; a &amp;amp; #b @c"},
            {"text": "> a &amp; #b @c", "tags": [], "mentions": []},
        ),
        ({"score": -3, "likes": True, "replies": ""}, {"likes": -3, "replies": None}),
        ({"subreddit_type": "private"}, {"public": False}),
        ({"subreddit_type": "restricted"}, {"public": True}),
    ],
)
def test_a_comment(tmp_path, given, expected):
    [post] = read(tmp_path, comment("c1") | given)
    holds(post, **expected)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, {"id": "t3_s1", "kind": "post", "conversation_id": "t3_s1", "reply_to_id": None}),
        ({"selftext": "Body"}, {"text": "Title\n\nBody"}),
        *(({"selftext": x}, {"text": "Title"}) for x in ("", None, "[removed]", "[deleted]")),
        ({"url": "https://www.reddit.com/r/Kelp/comments/s1/title/"}, {"links": []}),
        (
            {"url": "http://a.org/?b&amp;c"},
            {"links": [{"url": "http://a.org/?b&c", "title": "Title"}]},
        ),
        (
            {"url": "https://v.redd.it/a"},
            {"links": [], "media": [{"type": "video", "url": "https://v.redd.it/a"}]},
        ),
        ({"num_comments": 4, "num_crossposts": 2}, {"replies": 4, "reposts": 2}),
        (
            {
                "crosspost_parent": "t3_s0",
                "crosspost_parent_list": [submission("s0", selftext="B")],
            },
            {"kind": "repost", "repost_of_id": "t3_s0", "text": "Title\n\nB"},
        ),
    ],
)
def test_a_submission(tmp_path, given, expected):
    [post] = read(tmp_path, submission("s1") | given)
    holds(post, **expected)


def test_mentions_and_links_are_found_in_markdown(tmp_path):
    body = (
        r"u/Otto, /u/sea\_wren-2 and menu/items: [a](https://a.org/x_(y)) or "
        "(https://b.org/u/page?q=1&amp;r=2). **www.c.org**"
    )
    post, plain = read(tmp_path, comment("c1", body=body), comment("c2"))
    assert [x["handle"] for x in post["mentions"]] == ["Otto", "sea_wren-2"]
    assert urls(post) == ["https://a.org/x_(y)", "https://b.org/u/page?q=1&r=2", "www.c.org"]
    assert plain["mentions"] == plain["links"] == []


def test_a_person_is_one_author_with_or_without_an_id(tmp_path):
    records = comment("c1", author_fullname="t2_a"), comment("c2", author="WREN")
    dataset = postcrunch.open(jsonl(tmp_path / "dump", records))
    assert dataset.authors()["posts"].to_pylist() == [2]
    assert len(dataset.posts(author="u/Wren")) == 2


def test_the_copy_seen_last_counts_and_then_the_highest_score(tmp_path):
    copies = [comment("c1", retrieved_on=NOON + x, score=y) for x, y in ((1, 50), (2, 7), (2, 9))]
    assert [x["likes"] for x in read(tmp_path, *copies)] == [9]


def test_a_listing_counts_as_its_things_at_any_depth(tmp_path):
    nested = thing("more", {"id": "m", "children": ["m"]})
    for number in range(30):
        nested = thing("t1", comment(f"c{number}", replies=listing(nested)))
    subreddit = {"id": "k", "title": "Kelp", "display_name": "Kelp", "created_utc": NOON}
    pages = [listing(thing("t3", submission("s1")), thing("t5", subreddit)), listing(nested)]
    expansion = {"json": {"errors": [], "data": {"things": [thing("t1", comment("d1"))]}}}
    saved = submission("s2", comments=[comment("e1", replies=[comment("e2", replies=[])])])
    records = pages, listing(), expansion, thing("t1", comment("d2")), saved, subreddit
    dataset = postcrunch.open(jsonl(tmp_path / "dump", records))
    assert len(dataset.posts()) == 36
    assert (dataset.ledger.read, dataset.ledger.other) == (40, 4)


def test_a_page_of_an_archives_api(tmp_path):
    pages = [{"data": [comment(f"c{x}"), comment(f"d{x}")], "metadata": {}} for x in range(2)]
    assert len(read(tmp_path, *pages)) == 4


@pytest.mark.parametrize(
    "private",
    [
        message(),
        message(name=None),
        thing("t4", message()),
        listing(thing("t4", message(replies=listing(thing("t4", message()))))),
        listing(thing("t1", message(name="t1_m1", was_comment=True, subreddit="Kelp"))),
    ],
)
def test_messages_are_never_read(tmp_path, private):
    dataset = postcrunch.open(jsonl(tmp_path / "dump", [private, comment("c1")]))
    assert dataset.posts()["id"].to_pylist() == ["t1_c1"]
    assert "hush" not in str(dataset.posts(raw=True).to_pylist())


@pytest.mark.parametrize(
    "records",
    [
        [
            comment("12e45", body="u/otto &amp; #kelp https://a.org", score=-1),
            comment("17863", author="[deleted]", body="[removed]", parent_id="t1_12e45", score=0),
        ],
        [
            submission("s1", selftext="Body", url="https://a.org/x", num_comments=3),
            submission("s2", selftext="[removed]", url="https://i.redd.it/a.png", num_comments=0),
        ],
    ],
    ids=["comments", "submissions"],
)
def test_a_table_reads_as_its_dump(tmp_path, records):
    records = [x | {"author_fullname": "t2_a", "author_id": "a", "likes": None} for x in records]
    with (tmp_path / "saved.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, records[0])
        writer.writeheader()
        writer.writerows(records)
    assert postcrunch.open(tmp_path / "saved.csv").posts().to_pylist() == read(tmp_path, *records)


def test_a_table_with_the_names_of_a_tutorial(tmp_path):
    (source := tmp_path / "top.csv").write_text(
        ",title,score,id,subreddit,url,num_comments,body,created\n"
        f"0,Title,5,s1,Kelp,https://a.org,2,Body,{NOON}.0\n"
    )
    [post] = postcrunch.open(source).posts().to_pylist()
    expected = {"id": "t3_s1", "text": "Title\n\nBody", "created_at": at(NOON), "likes": 5}
    holds(post, **expected)


def test_pseudonyms_reach_names_in_text_and_links(tmp_path):
    body = "u/otto_demo /u/ines-demo r/u_mara https://www.reddit.com/r/Kelp/comments/s1xyz/a/"
    records = comment("c1", body=body, subreddit="u_wren"), submission("s1xyz")
    shown = json.dumps(read(tmp_path, *records, pseudonymise=True), default=str)
    assert not [x for x in ("wren", "otto", "ines", "mara", "s1xyz") if x in shown]


@pytest.mark.slow
def test_generated_posts_give_their_edges_and_trends(tmp_path):
    posts = truth(400)
    dataset = postcrunch.open(dump(tmp_path / "reddit", "reddit", 400), dump(tmp_path / "tweets"))
    for kind, other in (("replies", "reply_to"), ("reposts", "repost_of")):
        pairs = ((x, getattr(x, other)) for x in posts)
        expected = Counter((handle(x.author), handle(y.author)) for x, y in pairs if y)
        rows = dataset.edges(kind=kind, platform="reddit").to_pylist()
        assert {(x["source_id"], x["target_id"]): x["count"] for x in rows} == expected
    mentions = sum("example_air" in x.mentions for x in posts)
    assert dataset.mentions(top=1, platform="reddit")["posts"].to_pylist() == [mentions]
    [report] = dataset.trends(handle="u/example_air", platform="reddit").to_pylist()
    assert report["topics"]
