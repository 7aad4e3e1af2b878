"""Links and related tags against brute force."""

import itertools
import math
import sys
from collections import Counter, defaultdict

import networkx
import pytest
from helpers import cli, jsonl
from hypothesis import given, settings
from hypothesis import strategies as st
from ranks import launch

import postcrunch
from postcrunch.analyses import related, urls
from postcrunch.engine import resources
from postcrunch.native.arrays import strings

tags = st.sampled_from(["a", "B", "b", "c", "d", "e", "é", "z", "10", "9", "東"])
bookmarks = st.lists(
    st.tuples(st.integers(0, 5), st.lists(tags, max_size=7)), min_size=1, max_size=25
)


def saved(path, marks):
    host = ["example.org", "EXAMPLE.org:443"]
    records = (
        {
            "href": f"https://{host[i % 2]}/{link}",
            "time": 1_600_000_000 + i,
            "tags": " ".join(names),
            "description": f"title {i % 3}",
        }
        for i, (link, names) in enumerate(marks)
    )
    return jsonl(path, records)


def brute_force(marks, per, score="count", least=1, top=0):
    items = defaultdict(set)
    for number, (link, names) in enumerate(marks):
        items[link if per == "link" else number] |= {name.casefold() for name in names}
    items = [item for item in items.values() if item]
    held = Counter(tag for item in items for tag in item)
    pairs = Counter(pair for item in items for pair in itertools.permutations(item, 2))

    def value(one, two, both):
        if score == "npmi":
            lift = both * len(items) / (held[one] * held[two])
            return 1.0 if both == len(items) else math.log(lift) / math.log(len(items) / both)
        return both / (held[one] + held[two] - both) if score == "jaccard" else both

    rows = sorted(
        (one, -value(one, two, n), two, n) for (one, two), n in pairs.items() if n >= least
    )
    return [
        {"tag": one, "related": two, "count": n} | ({} if score == "count" else {"score": -lower})
        for _, group in itertools.groupby(rows, lambda row: row[0])
        for one, lower, two, n in list(group)[: top or None]
    ]


@pytest.mark.slow
@settings(max_examples=50)
@given(
    bookmarks,
    st.sampled_from(["post", "link"]),
    st.sampled_from(["count", "jaccard", "npmi"]),
    st.integers(1, 3),
    st.integers(0, 4),
    st.booleans(),
)
def test_related_equals_brute_force(tmp_path_factory, marks, per, score, least, top, on_disk):
    path = saved(tmp_path_factory.mktemp("marks") / "a", marks)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(related, "BLOCK_COST", 1)
        patch.setattr(resources, "DEFAULT_HELD_BYTES", 0 if on_disk else 1 << 20)
        dataset, expected = postcrunch.open(path), brute_force(marks, per, score, least, top)
        options = {"per": per, "score": score, "min_count": least, "top": top}
        assert dataset.related(**options).to_pylist() == expected
        assert dataset.related("#B", **options).to_pylist() == [
            x for x in expected if x["tag"] == "b"
        ]


MARKS = [(i * i % 41, [f"t{i * k % 53}" for k in range(1, 2 + i % 9)]) for i in range(400)]
ON_RANKS = """
import json, sys, postcrunch
from postcrunch.analyses import related
related.BLOCK_COST = 1
dataset = postcrunch.open(sys.argv[1], chunk_size=999)
rows = [dataset.related(per=x, top=4).to_pylist() for x in ("post", "link")]
if rows[0]:
    print(rows)
"""


@pytest.mark.slow
def test_ranks_and_dask_count_the_same(tmp_path):
    from distributed import Client

    path, expected = (
        saved(tmp_path / "a", MARKS),
        [brute_force(MARKS, x, top=4) for x in ("post", "link")],
    )
    done = launch(3, sys.executable, "-c", ON_RANKS, path)
    assert done.stdout.strip() == str(expected), done.stderr
    with Client(
        processes=False, n_workers=2, dashboard_address=None, protocol="tcp", host="127.0.0.1"
    ) as client:
        dataset = postcrunch.open(path, scheduler=client, chunk_size=9999)
        assert [dataset.related(per=x, top=4).to_pylist() for x in ("post", "link")] == expected


def test_a_store_resumes_from_finished_blocks_until_its_data_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(related, "BLOCK_COST", 1)
    counted, count = [], related.Related._count

    def watched(self, index, block, top):
        if len(counted) == stop:
            raise KeyboardInterrupt
        counted.append(block)
        return count(self, index, block, top)

    monkeypatch.setattr(related.Related, "_count", watched)
    postcrunch.open(saved(tmp_path / "a", MARKS[:300])).ingest(tmp_path / "store")
    store, stop = postcrunch.open(tmp_path / "store", workers=1), 3
    with pytest.raises(KeyboardInterrupt):
        store.related(top=0)
    stop = None
    for _ in range(2):
        assert store.related(top=0).to_pylist() == brute_force(MARKS[:300], "post")
    assert len(counted) == len(set(counted)) > 3
    for path in (tmp_path / "store/cache").rglob("*-*"):  # a damaged cache is worked out again
        path.write_bytes(path.read_bytes().replace(b"\1\0\0\0", b"\2\0\0\0"))
    assert store.related(top=0).to_pylist() == brute_force(MARKS[:300], "post")
    postcrunch.open(saved(tmp_path / "a", MARKS)).ingest(tmp_path / "store")
    assert store.related(top=0).to_pylist() == brute_force(MARKS, "post")


def test_a_record_with_over_a_thousand_tags_is_named_but_a_link_may_gather_more(tmp_path):
    names = [f"t{x}" for x in range(1600)]
    dataset = postcrunch.open(
        saved(tmp_path / "a", [(1, names[:1000]), (1, names[1000:]), (2, names[:1001])])
    )
    assert {x["count"] for x in dataset.related("t0", top=0).to_pylist()} == {1}
    assert "left out 1 with over 1,000 tags" in dataset.notes[0]
    assert dataset.notes[0].endswith("https://example.org/2")
    assert len(dataset.related("t0", "link", top=0)) == 1599


def test_the_network_opens_in_networkx(tmp_path):
    cli("related", saved(tmp_path / "a", MARKS), "--top", 0, "--out", tmp_path / "tags.gexf")
    weights = {(x["tag"], x["related"]): x["count"] for x in brute_force(MARKS, "post")}
    edges = networkx.read_gexf(tmp_path / "tags.gexf").edges(data="weight")
    assert {pair: w for a, b, w in edges for pair in ((a, b), (b, a))} == weights


@pytest.mark.slow
@settings(max_examples=20)
@given(bookmarks, st.sampled_from([None, "B"]), st.integers(0, 2))
def test_links_equal_brute_force(tmp_path_factory, marks, tag, top):
    expected = []
    for link in {link for link, _ in marks}:
        saves = [
            (f"title {i % 3}", names) for i, (other, names) in enumerate(marks) if other == link
        ]
        given_tags = Counter(tag for _, names in saves for tag in {x.casefold() for x in names})
        titles, listed = (
            sorted(x.items(), key=lambda y: (-y[1], y[0]))
            for x in (Counter(x for x, _ in saves), given_tags)
        )
        if not tag or "b" in given_tags:
            row = {"url": f"https://example.org/{link}", "title": titles[0][0], "posts": len(saves)}
            expected.append(row | {"tags": [{"tag": x, "posts": n} for x, n in listed]})
    expected.sort(key=lambda row: (-row["posts"], row["url"]))
    dataset = postcrunch.open(saved(tmp_path_factory.mktemp("marks") / "a", marks))
    assert dataset.links(tag, top).to_pylist() == expected[: top or None]


@pytest.mark.parametrize(
    ("url", "merged"),
    [
        ("HTTP://Example.ORG:80", "http://example.org/"),
        ("https://example.org/a?utm_source=x&id=3&fbclid=y#top", "https://example.org/a?id=3#top"),
        ("https://example.org/a?utm_medium=x", "https://example.org/a"),
        ("https://example.org:8443/A/?b=2&a=1&ref=x", None),
        ("http://www.example.org/a/", None),
        ("javascript:go(?utm_x=1)", None),
        ("?lY47tw", None),
    ],
)
def test_only_what_is_surely_the_same_is_merged(url, merged):
    assert urls.canonical(url) == (merged or url)


@pytest.mark.slow
@given(st.from_regex(urls._SETTLED, fullmatch=True, alphabet=st.characters(codec="ascii")))
def test_the_shortcut_agrees_with_the_parser(url):
    assert urls.canonical_urls(strings([url])).to_pylist() == [urls.canonical(url)]
