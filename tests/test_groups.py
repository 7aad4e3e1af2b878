"""A group's answer is the answer for its posts alone."""

import functools
import random as random_module
from collections import Counter

import httpx
import pytest
from helpers import cli, dump, jsonl, tweet
from questions import OWN_OPTIONS
from searching import posts_of, tags_of
from sites import serving

import postcrunch
from postcrunch.analyses import ANALYSES, analysis_class, groups

COUNTING = [x for x in ANALYSES if issubclass(analysis_class(x), groups.Counting)]
TOKEN = "a-token-that-is-long-enough"
QUERIES = {"z": "coffee OR flight*", "nobody": "zzz", "a": "-coffee OR from:user_3"}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("groups")
    postcrunch.open(file := dump(folder / "tweets.json", count=400)).ingest(folder / "store")
    return {"file": file, "store": folder / "store"}


@pytest.mark.parametrize("where", ["file", "store"])
@pytest.mark.parametrize("name", [x for x in COUNTING if x != "count"])
def test_each_group_is_answered_as_its_query_would_be(sources, name, where):
    dataset, own = postcrunch.open(sources[where]), OWN_OPTIONS.get(name, {}) | {"top": 2}
    expected = [
        {"group": group, **row}
        for group, query in QUERIES.items()
        for row in dataset.ask(name, query=query, **own).to_pylist()
    ]
    found = dataset.ask(name, group=QUERIES, **own)
    if name == "trends":  # a query narrows what the input covers, and a group has more to say
        names = [x for x in expected[0] if not x.startswith(("coverage", "compar"))]
        found, expected = found.select(names), [{x: row[x] for x in names} for row in expected]
    assert found.to_pylist() == expected
    assert found.column_names[0] == "group"


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    posts = posts_of(random_module.Random(1), 200)
    return posts, postcrunch.open(jsonl(tmp_path_factory.mktemp("by") / "posts.json", posts))


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("tag", tags_of),
        ("party", lambda x: [x["party"]]),
        ("rating", lambda x: [x["rating"]]),
        ("LANG", lambda x: [x["lang"]]),
        ("author_id", lambda x: [x["user"]["id_str"]]),
        ("platform", lambda _: ["twitter"]),
    ],
)
def test_a_column_s_values_are_groups_by_size(labelled, column, values):
    posts, dataset = labelled
    sizes = Counter(x for post in posts for x in values(post) if x)
    expected = [
        {
            "group": str(value),
            "posts": size,
            "authors": len({x["user"]["id_str"] for x in posts if value in values(x)}),
            "share": size / len(posts),
        }
        for value, size in sorted(sizes.items(), key=lambda x: (-x[1], x[0]))
    ]
    assert dataset.count(group_by=column, top=0).to_pylist() == expected
    lacking = sum(not any(values(x)) for x in posts)
    assert dataset.notes == [f"{lacking} posts have no {column}, and are in no group"][:lacking]
    rows = dataset.authors(group_by=column, top=0).to_pylist()
    totals = Counter()
    for row in rows:
        totals[row["group"]] += row["posts"]
    assert list(totals.items()) == [(x["group"], x["posts"]) for x in expected]


def test_count_says_that_it_cut_and_keeps_an_empty_named_group(labelled):
    posts, dataset = labelled
    assert len(dataset.count(group_by="id")) == 10
    assert dataset.notes == ["10 of 200 groups are shown: --top 0 shows all"]
    rows = dataset.count(query="party:red", group={"none": "zzz", "all": "x"}).to_pylist()
    reds = sum(x["party"] == "Red" for x in posts)
    assert [(x["posts"], x["share"]) for x in rows] == [(0, 0), (reds, 1)]


def test_a_column_with_no_values_has_no_groups(labelled):
    _, dataset = labelled
    for name in ("count", "authors", "tags"):
        found = dataset.ask(name, group_by="community")
        assert (len(found), found.column_names[0]) == (0, "group")


@pytest.mark.parametrize(
    "asked", [{"group": {"a": "reposts:>1"}}, {"query": "x OR reposts:>1"}, {"query": "-reposts:1"}]
)
def test_a_term_whose_field_no_post_has_is_told_of(labelled, asked):
    _, dataset = labelled
    dataset.count(**asked)
    assert dataset.notes[0].startswith("no post has a count of reposts")


def test_too_many_groups_are_refused(labelled, monkeypatch):
    monkeypatch.setattr(groups, "MOST_IN_TURN", 199)
    with pytest.raises(postcrunch.LimitError, match="id has 200 values"):
        labelled[1].authors(group_by="id")


@pytest.mark.parametrize("column", ["author", "author_id", "mention", "nickname", "text"])
def test_pseudonyms_hide_the_values_that_name_people(tmp_path, column):
    entities = {"user_mentions": [{"screen_name": "user_987654"}]}
    post = tweet(1, 987654, "hi @user_987654", nickname="user_987654", entities=entities)
    source = jsonl(tmp_path / "a.json", [post])
    done = cli("timeline", source, "--group-by", column, "--pseudonymise", "--format", "csv")
    assert done.stdout.count(b"\n") == 2
    assert b"987654" not in done.stdout + done.stderr


def test_a_report_has_each_group_s_cards(sources, tmp_path):
    files = postcrunch.open(sources["file"]).report(tmp_path, group={"<hot>": "coffee", "b": "tea"})
    assert tmp_path / "count.csv" in files
    page = (tmp_path / "index.html").read_text()
    assert "<h3><bdi>&lt;hot&gt;" in page and "<hot>" not in page


@pytest.mark.slow
def test_groups_over_http_and_a_shared_site_s_kept_columns(labelled):
    posts, dataset = labelled
    reds, asked = sum(x["party"] == "Red" for x in posts), {"group": ["r=party:red", "n=zzz"]}
    get = functools.partial(httpx.get, trust_env=False)  # so never through a proxy
    with serving(*dataset.sources, "--keep", "party") as address:
        rows = get(f"{address}/api/count", params=asked).json()
        assert [(x["group"], x["posts"]) for x in rows] == [("r", reds), ("n", 0)]
        assert "--query" in get(f"{address}/api/tags?query=(").json()["error"]
        assert "Red" not in get(address, params={"query_file": dataset.sources[0]}).text
    with serving(*dataset.sources, "--keep", "party", "--token", TOKEN) as address:
        site, headers = address.partition("/?")[0], {"Authorization": f"Bearer {TOKEN}"}
        for params in (asked, {"group_by": "party"}, {"query": "party:red"}):
            refused = get(f"{site}/api/count", params=params, headers=headers)
            assert "no kept columns" in refused.json()["error"]
