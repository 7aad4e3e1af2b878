"""Coordination, against a comparison of every two posts and against the toolkit that it follows."""

import csv
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import NamedTuple

import networkx
import numpy as np
import pyarrow as pa
import pytest
from helpers import jsonl, tweet
from ranks import launch

import postcrunch
from postcrunch.analyses import coinciding, coordination, matched_pairs
from postcrunch.counting.codes import Lists
from postcrunch.counting.matches import Acts, close_in_time
from postcrunch.counting.pairs import PairCounter
from postcrunch.engine import database
from postcrunch.errors import InputError, LimitError

START = datetime(2021, 1, 1, tzinfo=UTC)
WAYS = "repost", "text", "similar", "link", "reply"
WORDS = ["kelp", "tide", "reef", "gull", "crab", "sand", "wave", "salt", "foam"]


class Post(NamedTuple):
    id: int
    author: int
    seconds: float
    text: str = "hello"
    original: int | None = None
    parent: int | None = None
    links: tuple[str, ...] = ()

    def record(self):
        more = {"created_at": (START + timedelta(seconds=self.seconds)).isoformat()}
        more["entities"] = {"urls": [{"expanded_url": x} for x in self.links]}
        more |= {"in_reply_to_status_id_str": str(self.parent)} if self.parent else {}
        if self.original:
            more["retweeted_status"] = tweet(
                self.original, 999, self.text, entities=more["entities"]
            )
        return tweet(self.id, self.author, self.text, **more)


def opened(tmp_path, posts, **options):
    return postcrunch.open(jsonl(tmp_path / "posts.jsonl", (x.record() for x in posts)), **options)


def crowd(rng, count, authors=12):
    """Bursts and lulls, with accounts that repeat themselves, across the end of a rank's shift."""
    posts, seconds = [], -count * 3
    for id in range(1, count + 1):
        seconds += rng.choice([0, 0, 0, 0, 0, 1, 1, 2, 10, 61])
        text = " ".join(rng.choices(WORDS[: rng.choice([2, 9])], k=rng.choice([1, 1, 8, 12])))
        links = tuple(f"https://example.org/{rng.randrange(9)}" for _ in range(rng.randrange(4)))
        original, parent = (rng.choice([None] * 4 + [9000, rng.randint(9001, 9009)]) for _ in "ab")
        author = rng.choice([1, 2, rng.randint(1, authors)])
        posts.append(Post(id, author, seconds, text, original, parent, links))
    return rng.sample(posts, count)


def match(by, one, other, similarity=Fraction(4, 5)):
    if by == "repost":
        return one.original and one.original == other.original
    if one.original or other.original:
        return False
    if by == "similar":
        words, others = set(one.text.split()), set(other.text.split())
        return Fraction(len(words & others), len(words | others)) >= similarity
    if by == "link":
        return bool(set(one.links) & set(other.links))
    return one.text == other.text if by == "text" else one.parent and one.parent == other.parent


def matches(posts, by, window, **more):
    """For each source's post and each target, the earliest post that matches."""
    found = {}
    for other in sorted(posts, key=lambda x: (x.seconds, x.id)):
        for one in (x for x in posts if abs(x.seconds - other.seconds) <= window):
            if one.author != other.author and match(by, one, other, **more):
                found.setdefault((one, other.author), other)
    return found


def ranked(found, least):
    counts = Counter((one.author, target) for one, target in found)
    return sorted(((*x, n) for x, n in counts.items() if n >= least), key=lambda x: (-x[2], x))


def pairs(table):
    return [(int(x["source_id"]), int(x["target_id"]), x["count"]) for x in table.to_pylist()]


@pytest.mark.parametrize("by", WAYS)
def test_pairs_are_those_of_comparing_every_two_posts(tmp_path, by, random, monkeypatch):
    dataset = opened(tmp_path, posts := crowd(random, 400))
    found = matches(posts, by, 10)
    assert pairs(dataset.coordination(by, window_seconds=10)) == ranked(found, 2) != []
    monkeypatch.setattr(database.Database.derive, "__defaults__", (37,))  # posts in a batch
    monkeypatch.setattr(coinciding, "PATIENCE", 3)
    monkeypatch.setattr(matched_pairs, "PAIR_BYTES", 100_000)
    assert pairs(dataset.coordination(by, window_seconds=10, min_count=1)) == ranked(found, 1)
    best = dataset.coordination(by, window_seconds=10, min_count=1, top=9)
    assert pairs(best) == ranked(found, 1)[:9]


@pytest.mark.parametrize("by", WAYS)
def test_a_pair_opens_to_as_many_posts_as_its_count(tmp_path, by, random):
    dataset = opened(tmp_path, posts := crowd(random, 200))
    expected = [
        (str(one.id), str(other.id), other.seconds - one.seconds, other.text)
        for (one, target), other in sorted(matches(posts, by, 60).items())
        if (one.author, target) == (2, 1)
    ]
    rows = dataset.coordination(by, pair="@USER_2,1").to_pylist()
    assert [
        (x["post_id"], x["matched_id"], x["seconds"], x["matched_text"]) for x in rows
    ] == expected
    assert {(x["source_id"], x["target_id"]) for x in rows} == {("2", "1")}


@pytest.mark.parametrize("similarity", ["0.1", "0.5", "0.875", "1"])
def test_any_similarity_is_exact_at_its_bound(tmp_path, similarity, random):
    dataset = opened(tmp_path, posts := crowd(random, 200, authors=40))
    found = dataset.coordination("similar", similarity=float(similarity), min_count=3)
    expected = ranked(matches(posts, "similar", 60, similarity=Fraction(similarity)), 3)
    assert pairs(found) == expected != []


def test_short_posts_can_be_left_out(tmp_path, random):
    dataset = opened(tmp_path, posts := crowd(random, 200))
    long = [x for x in posts if len(set(x.text.split())) >= 6]
    found = dataset.coordination("similar", min_words=6, min_count=1)
    assert pairs(found) == ranked(matches(long, "similar", 60), 1) != []


@pytest.mark.parametrize("least", [1, 2, 3, 5])
def test_viral_posts_are_counted_exactly_though_they_are_only_looked_up(least):
    rng, count = np.random.default_rng(least), 1500
    times, authors = np.sort(rng.integers(0, 400, count)), rng.integers(0, 300, count, np.int32)
    keys = np.where(rng.random(count) < 0.7, rng.integers(0, 2, count), rng.integers(2, 30, count))
    close = (keys[:, None] == keys) & (abs(times[:, None] - times) <= 60)
    wrote = np.eye(300)[authors]
    expected = wrote.T @ (close @ wrote > 0) * (1 - np.eye(300))
    lists = Lists(np.arange(count + 1), keys.astype(np.int32))
    acts = Acts(lists, *close_in_time(np.zeros(count, np.int32), times, 60))
    counter, found = PairCounter(acts, authors, 300, least), np.zeros((300, 300))
    for sources, targets, counts in map(counter.pairs, counter.shares(5000)):
        found[sources, targets] += counts
    assert found.any()
    assert (found == expected * (expected >= least)).all()


@pytest.mark.slow
@pytest.mark.parametrize(("by", "network"), [("repost", "co_retweet"), ("reply", "co_reply")])
def test_edges_and_weights_are_the_toolkit_s(tmp_path, by, network, random):
    import coordination_network_toolkit as toolkit

    posts, rings = crowd(random, 1500, authors=60), [range(100, 104), range(200, 207)]
    for subject, ring in enumerate(rings * 3, 5000):
        for author in ring:
            about = {"original" if by == "repost" else "parent": subject}
            posts.append(Post(len(posts) + 1, author, subject + random.randint(0, 60), **about))
    with (path := tmp_path / "posts.csv").open("w", newline="") as file:
        header = "message_id user_id username repost_id reply_id message timestamp urls"
        (writer := csv.writer(file)).writerow(header.split())
        for id, author, seconds, text, original, parent, links in posts:
            time = seconds + (int(START.timestamp()) if by == "repost" else 0)  # it takes either
            row = id, author, f"user_{author}", original, parent, text, time, " ".join(links)
            writer.writerow(row)
    toolkit.preprocess.preprocess_csv_files(db := str(tmp_path / "toolkit.db"), [path])
    compute = toolkit.compute_networks
    count = (
        compute.compute_co_retweet_parallel if by == "repost" else compute.compute_co_reply_network
    )
    count(db, 60, n_threads=1, min_edge_weight=2)
    expected = {(int(x), int(y), n) for x, y, n, _ in toolkit.graph.get_edge_rows(db, network)}
    assert set(pairs(postcrunch.open(path).coordination(by))) == expected
    assert {(x, y, 3) for ring in rings for x in ring for y in ring if x != y} <= expected


def test_clusters_are_the_planted_rings_though_a_pair_links_them(tmp_path):
    rings = [range(8, 13), range(20, 24), (12, 20)]
    acts = [(x, y, z) for x, ring in enumerate(rings) for y in ring for z in range(3)]
    posts = [
        Post(id, y, x * 1000, original=x * 9 + z + 900) for id, (x, y, z) in enumerate(acts, 1)
    ]
    dataset = opened(tmp_path, posts)
    rows = dataset.coordination(clusters=True).to_pylist()
    assert [(x["cluster"], x["size"], x["pairs"], x["count"]) for x in rows] == [
        (1, 5, 20, 60),
        (2, 4, 12, 36),
    ]
    assert [x["ids"] for x in rows] == [list(map(str, x)) for x in rings[:2]]
    assert rows[1]["handles"] == [f"user_{x}" for x in rings[1]]
    dataset.write("coordination", tmp_path / "first.graphml", clusters=True, top=1)
    first = networkx.read_graphml(tmp_path / "first.graphml")
    assert (first.size(weight="weight"), {x for _, x in first.nodes(data="cluster")}) == (60, {1})
    dataset.write("coordination", tmp_path / "all.gexf")
    assert networkx.read_gexf(tmp_path / "all.gexf").size(weight="weight") == 60 + 36 + 6


@pytest.mark.slow
def test_ranks_and_a_store_give_the_same_rows(tmp_path, random):
    opened(tmp_path, crowd(random, 600)).ingest(tmp_path / "store")
    questions = [{"by": by, **more} for by in WAYS for more in ({}, {"pair": "1,2"})]
    questions += [{"clusters": True}, {"top": 3, "group_by": "kind"}]
    script = f"""import postcrunch, sys
dataset = postcrunch.open(sys.argv[1], chunk_size=20_000)
for number, options in enumerate({questions}):
    dataset.write("coordination", f"{{sys.argv[2]}}/{{number}}.csv", **options)"""
    done = launch(3, sys.executable, "-c", script, tmp_path / "posts.jsonl", tmp_path)
    assert done.returncode == 0, done.stderr
    for number, options in enumerate(questions):
        postcrunch.open(tmp_path / "store").write("coordination", tmp_path / "a.csv", **options)
        expected = (tmp_path / "a.csv").read_bytes()
        assert expected.count(b"\n") > 1
        assert (tmp_path / f"{number}.csv").read_bytes() == expected


def test_the_window_takes_in_its_bound_and_no_microsecond_more(tmp_path):
    posts = [Post(1, 1, 0), Post(2, 2, 60), Post(3, 3, 120.000001)]
    assert pairs(opened(tmp_path, posts).coordination("text", min_count=1)) == [
        (1, 2, 1),
        (2, 1, 1),
    ]


def test_what_is_set_aside_in_a_text_or_a_link(tmp_path):
    texts = [
        "@ann Straße  ZU\n",
        "strasse\u00a0zu @bob, https://t.co/a1",
        "strasse zu!",
        "@ann",
        "@bo",
    ]
    links = ["HTTPS://Example.org/a?utm_source=x", "https://example.org/a", "https://example.org/A"]
    links += ["", ""]
    posts = [Post(x, x, 0, texts[x - 1], links=(links[x - 1],)) for x in range(1, 6)]
    dataset = opened(tmp_path, posts)
    for by, authors in ("text", {1, 2}), ("link", {1, 2}), ("similar", {1, 2, 3}):
        assert {x[0] for x in pairs(dataset.coordination(by, min_count=1))} == authors


def test_reposts_with_no_id_match_by_their_text_and_a_handle_is_its_account(tmp_path):
    rows = [(1, "7", "Ann", "a"), (2, "", "bob", "a"), (3, "", "ANN", "b"), (4, "", "Bob", "b")]
    lines = (f"{x},{y},{z},2021-01-01T00:00:00Z,RT @cy: {text}\n" for x, y, z, text in rows)
    (path := tmp_path / "a.csv").write_text(
        "id,user_id,username,created_at,text\n" + "".join(lines)
    )
    dataset = postcrunch.open(path)
    found = dataset.coordination().select(["source_id", "target_id", "count"]).to_pylist()
    assert [tuple(x.values()) for x in found] == [("7", "bob", 2), ("bob", "7", 2)]
    assert dataset.coordination(pair=("7", "bob"))["post_id"].to_pylist() == ["1", "3"]


def test_posts_of_two_platforms_never_match():
    columns = {"platform": ["twitter", "bluesky"], "id": ["1", "2"], "author_id": ["1", "2"]}
    table = pa.table(columns | {"created_at": [START] * 2, "text": ["hello"] * 2})
    assert not postcrunch.open(table).coordination("text", min_count=1)


def viral(*crowds):
    """For each original, its reposters and how many seconds they take."""
    authors = np.concatenate([x for x, _ in crowds])
    times = np.concatenate([np.linspace(0, y * 1e6, len(x)).astype(np.int64) for x, y in crowds])
    originals = np.repeat(range(1, len(crowds) + 1), [len(x) for x, _ in crowds])
    columns = {"tweet_id": np.arange(len(authors)) + 10, "author_id": authors + 1}
    columns["created_at"] = pa.array(times + 1_600_000_000_000_000, pa.timestamp("us", "UTC"))
    return postcrunch.open(
        pa.table(columns | {"repost_of_id": originals, "text": ["x"] * len(times)})
    )


@pytest.mark.slow
def test_a_hundred_thousand_reposts_in_a_minute_are_answered_or_refused(monkeypatch):
    everyone = np.arange(100_000)
    monkeypatch.setattr(matched_pairs, "MOST_STEPS", 0)  # only so many for each post are left
    assert len(viral((everyone, 60), (everyone[:3], 60)).coordination()) == 6
    assert len(viral((everyone, 60), (everyone + 99_900, 60)).coordination()) == 100 * 99
    assert pairs(viral((everyone % 2, 60)).coordination()) == [(1, 2, 50_000), (2, 1, 50_000)]
    with pytest.raises(LimitError, match=r"comparisons.*raise --min-count"):
        viral((everyone, 60), (everyone, 60)).coordination()


def test_too_many_pairs_or_too_little_memory_is_refused(monkeypatch):
    dataset = viral((np.arange(100), 60))
    monkeypatch.setattr(matched_pairs, "MOST_PAIRS", 9000)
    monkeypatch.setattr(matched_pairs, "PAIR_BYTES", 5000)
    with pytest.raises(LimitError, match="over 9,000 pairs"):
        viral((np.arange(300), 60)).coordination(min_count=1)
    assert pairs(dataset.coordination(min_count=1, top=2)) == [(1, 2, 1), (1, 3, 1)]
    monkeypatch.setattr(coinciding, "BYTES_PER_POST", 10_000_000)
    with pytest.raises(LimitError, match="raise --memory"):
        dataset.coordination(memory="512MB")


@pytest.mark.parametrize(
    "options",
    [
        {"similarity": 0.5},
        {"by": "similar", "similarity": 80},
        {"min_count": 0},
        {"pair": "1"},
        {"pair": "1,"},
    ],
)
def test_bad_options_are_refused_before_anything_is_read(options):
    with pytest.raises(InputError, match="--"):
        coordination.Coordination(**options)


@pytest.mark.parametrize("options", [{}, {"chunk_size": "1KB"}, {"match": "tide"}])
def test_json_is_read_again_for_the_text_of_reposts_with_no_id(tmp_path, options):
    rows = (
        {"id": f"{who}{x}", "username": who, "created_at": when, "text": f"RT @cy: tide {x}"}
        for x in range(20)
        for who, when in (("ann", "2021-01-01T00:00:00Z"), ("bob", "2021-01-01T00:00:30Z"))
    )
    found = postcrunch.open(jsonl(tmp_path / "a.json", rows), **options).coordination()
    assert found.select(["source_id", "count"]).to_pylist() == [
        {"source_id": x, "count": 20} for x in ("ann", "bob")
    ]
