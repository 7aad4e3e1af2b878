"""What spread: reposts by their originals, domains, and listings by a count."""

import json
import random
from collections import Counter

import pytest
from helpers import cli, csv_file, deletion, jsonl, tweet
from reading import values

import postcrunch
from postcrunch.analyses import paging
from postcrunch.text.domains import domain_of

LONG = "A long thought, which went on until the prefix of a retweet pushed its end out of sight"


def retweet(id, original, author=9, **more):
    text = f"RT @{original['user']['screen_name']}: {original['text'][:10]}…"
    counts = {x: original[x] for x in ("retweet_count", "favorite_count") if x in original}
    return tweet(id, author, text, retweeted_status=original, **counts | more)


def table(path, rows):
    return csv_file(path, ("tweet_id", "username", "text", "retweet_count"), rows)


@pytest.fixture
def cascade(tmp_path):
    """Twenty originals, of which the even ones are in the file, and their reposts."""
    rng = random.Random(1)
    originals = [tweet(x, x % 3 + 1, f"thought {x}", retweet_count=x // 2) for x in range(1, 21)]
    reposts = [retweet(x, rng.choice(originals), 10 + x % 2) for x in range(100, 300)]
    records = originals[1::2] + reposts
    rng.shuffle(records)
    return jsonl(tmp_path / "a.json", records), records


def ranking(records):
    originals = (x["retweeted_status"] for x in records if "retweeted_status" in x)
    counts = Counter((x["id_str"], *x["user"].values(), x["text"]) for x in originals)
    return sorted(((*x, n) for x, n in counts.items()), key=lambda x: (-x[-1], int(x[0])))


def test_reposted_counts_the_reposts_of_each_original(cascade):
    path, records = cascade
    dataset, columns = (
        postcrunch.open(path),
        ("id", "author_id", "author_handle", "text", "reposts"),
    )
    assert values(dataset.reposted(0), *columns) == ranking(records)
    groups = dataset.reposted(2, group={"b": "from:11", "a": "from:10"})
    assert values(groups, "group", *columns) == [
        (group, *row)
        for group, author in (("b", "11"), ("a", "10"))
        for row in ranking(x for x in records if x["user"]["id_str"] == author)[:2]
    ]


def test_an_original_that_the_filters_leave_out_gives_its_text(tmp_path):
    def event(did, collection, day, **record):
        record |= {"$type": collection, "createdAt": f"2024-01-0{day}T00:00:00Z"}
        commit = {"operation": "create", "collection": collection, "rkey": "k", "record": record}
        return {"did": did, "time_us": day, "kind": "commit", "commit": commit}

    uri = "at://did:plc:a/app.bsky.feed.post/k"
    events = [
        event("did:plc:a", "app.bsky.feed.post", 1, text="first"),
        event("did:plc:b", "app.bsky.feed.repost", 3, subject={"uri": uri}),
    ]
    postcrunch.open(path := jsonl(tmp_path / "a.json", events)).ingest(tmp_path / "store")
    for source in path, tmp_path / "store":
        found = postcrunch.open(source).reposted(since="2024-01-02")
        assert values(found, "id", "author_id", "text") == [(uri, "did:plc:a", "first")]


TYPED = [
    (1, "Ann", LONG, 3),
    (2, "bob", f"RT @ann: {LONG[:70]}…", 3),
    (3, "cy", f"RT @Ann: {LONG[:75]}...", 3),
    (4, "di", f"RT @ann: {LONG}", 3),
    (5, "bob", "RT @eve: absent", 2),
    (6, "cy", "RT @Eve: absent", 2),
    (7, "fay", "twice", 0),
    (8, "fay", "twice", 0),
    (9, "di", "RT @fay: twice", 1),
]


def test_typed_reposts_are_matched_by_author_and_text(tmp_path):
    dataset = postcrunch.open(table(tmp_path / "a.csv", TYPED))
    assert values(dataset.reposted(), "id", "author_handle", "text", "reposts") == [
        ("1", "Ann", LONG, 3),
        (None, "Eve", "absent", 2),
        (None, "fay", "twice", 1),  # either post may be meant
    ]
    assert dataset.notes == ["reposts whose original is known only by its author and text: 3"]
    assert dataset.posts("reposts")["id"].to_pylist() == list("159782346")


def test_a_deleted_or_private_original_is_never_shown(tmp_path):
    gone, fine = tweet(1, 1, "regretted"), tweet(3, 3, "fine")
    locked = tweet(2, text="secret", user={"id_str": "2", "screen_name": "b", "protected": True})
    records = [gone, locked, *(retweet(10 + n, x) for n, x in enumerate([gone, locked, fine]))]
    records.append(deletion(1, 1))
    typed = [(20, "x", "RT @user_1: regretted", 0), (21, "x", "RT @b: secret", 0)]
    sources = jsonl(tmp_path / "a.json", records), table(tmp_path / "b.csv", typed)
    dataset = postcrunch.open(*sources)
    assert values(dataset.reposted(include_private=False), "text") == [("fine",)]
    everything = values(dataset.reposted(keep_deleted=True), "text", "reposts")
    assert everything == [("regretted", 2), ("secret", 2), ("fine", 1)]


def by_reposts(records):
    """Each post's best copy, and then the others."""

    def original(record):
        return record.get("retweeted_status", record)["id_str"]

    best = sorted(records, key=lambda x: (-x["retweet_count"], int(x["id_str"])))
    firsts = {original(x): x for x in reversed(best)}
    return [x["id_str"] for x in sorted(best, key=lambda x: firsts[original(x)] is not x)]


@pytest.mark.slow
def test_copies_of_a_post_come_after_every_other_post(cascade, monkeypatch):
    monkeypatch.setattr(paging, "WIDENING", 2)
    path, records = cascade
    expected, dataset = by_reposts(records), postcrunch.open(path, chunk_size=1000)
    for top in 0, 1, 7, 25:
        assert dataset.posts("reposts", top)["id"].to_pylist() == expected[: top or None]
    assert dataset.posts("reposts", page=3, page_size=8)["id"].to_pylist() == expected[16:24]
    raw = cli("posts", path, "--raw", "--sort", "reposts", "--top", 20).stdout.splitlines()
    assert len({json.loads(x).get("retweeted_status", json.loads(x))["id_str"] for x in raw}) == 20


def test_a_short_listing_reads_the_text_of_typed_reposts(tmp_path):
    archive = [
        {"id": x, "text": text, "from_user": who, "retweet_count": count}
        | {"created_at": "Tue Oct 19 10:00:00 +0000 2021"}
        for x, who, text, count in TYPED
    ]
    dataset = postcrunch.open(jsonl(tmp_path / "a.json", archive), chunk_size=100)
    assert dataset.posts("reposts", 3)["id"].to_pylist() == list("159")


@pytest.mark.parametrize(
    ("link", "domain"),
    [
        ("HTTPS://News.BBC.co.uk:443", "bbc.co.uk"),
        ("http://user:word@www.example.com.", "example.com"),
        ("www.example.org", "example.org"),
        ("https://ann.github.io", "ann.github.io"),
        ("https://gov.uk", "gov.uk"),
        ("https://www.Bücher.de", "xn--bcher-kva.de"),
        ("https://a.b.公司.cn", "b.xn--55qx5d.cn"),
        ("http://192.0.2.1:80", "192.0.2.1"),
        ("http://[2001:db8::1]", "[2001:db8::1]"),
        ("mailto:ann@example.org", ""),
        ("at://did:plc:a", ""),
        ("http://", ""),
    ],
)
def test_a_link_s_domain(link, domain):
    assert domain_of(link) == domain


def test_domains_count_posts_and_authors(tmp_path):
    sites = {
        "http://a.x.co.uk/1": "x.co.uk",
        "https://x.co.uk?b": "x.co.uk",
        "http://y.org": "y.org",
    }
    rng = random.Random(2)
    posts = [(x, rng.randrange(1, 30), rng.sample([*sites], x % 4)) for x in range(1, 61)]
    records = [
        tweet(
            id,
            author,
            lang=["en", "de"][id % 3 == 0],
            entities={"urls": [{"expanded_url": x} for x in urls]},
        )
        for id, author, urls in posts
    ]

    def expected(posts):
        linking = {x: [p for p in posts if x in map(sites.get, p[2])] for x in sites.values()}
        rows = [(x, len(some), len({p[1] for p in some})) for x, some in linking.items()]
        return sorted(rows, key=lambda row: (-row[1], row[0]))

    dataset = postcrunch.open(jsonl(tmp_path / "a.json", records))
    assert values(dataset.domains(), "domain", "posts", "authors") == expected(posts)
    assert values(dataset.domains(1, group_by="lang"), "group", "domain", "posts", "authors") == [
        ("en", *expected([x for x in posts if x[0] % 3])[0]),
        ("de", *expected([x for x in posts if not x[0] % 3])[0]),
    ]


def test_pseudonyms_hide_originals_and_personal_domains(tmp_path):
    urls = {"urls": [{"expanded_url": f"https://{x}"} for x in ("user_77.net", "annie.github.io")]}
    path = jsonl(tmp_path / "a.json", [retweet(2, tweet(1, 77, "by user_77", entities=urls))])
    dataset = postcrunch.open(path, pseudonymise=True)
    shown = str(dataset.reposted().to_pylist() + dataset.domains().to_pylist())
    assert ".github.io" in shown and "user_77" not in shown and "annie" not in shown


def test_pseudonyms_know_the_names_of_an_original_that_the_filters_leave_out(tmp_path):
    mentions = {"user_mentions": [{"id_str": "5", "screen_name": "zelda"}]}
    original = tweet(1, 77, "many thanks to @zelda #zelda", entities=mentions)
    repost = tweet(2, 9, "RT @user_77: many…", retweeted_status={"id_str": "1"})
    dataset = postcrunch.open(jsonl(tmp_path / "a.json", [original, repost]), pseudonymise=True)
    [(text,)] = values(dataset.reposted(query="is:repost"), "text")
    assert text.startswith("many thanks") and "zelda" not in text
