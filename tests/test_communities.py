"""`communities`, `--community` and `--platform`."""

import pytest
from helpers import jsonl, tweet

import postcrunch

ROWS = [
    ("reddit", "KelpDemo", "wren"),
    ("reddit", "kelpdemo", "WREN"),
    ("reddit", "KelpDemo", "otto"),
    ("reddit", "KelpDemo", None),
    ("reddit", "u_wren", "wren"),
    ("telegram", "KelpDemo", "wren"),
    ("telegram", "Straße", "ines"),
    ("telegram", "Straße", "ines"),
]


@pytest.fixture(params=["files", "store"])
def dataset(request, tmp_path):
    keys = "platform", "community", "author_handle"
    rows = (
        dict(zip(keys, row, strict=True), id=f"p{number}", kind="post", text="hello")
        for number, row in enumerate(ROWS)
    )
    files = jsonl(tmp_path / "rows.jsonl", rows), jsonl(tmp_path / "tweets.jsonl", [tweet(1)])
    if request.param == "files":
        return postcrunch.open(*files)
    postcrunch.open(*files).ingest(tmp_path / "store")
    return postcrunch.open(tmp_path / "store")


def test_communities_count_posts_and_distinct_authors(dataset):
    assert [tuple(row.values()) for row in dataset.communities().to_pylist()] == [
        ("reddit", "KelpDemo", 4, 2),
        ("telegram", "Straße", 2, 1),
        ("telegram", "KelpDemo", 1, 1),
        ("reddit", "u_wren", 1, 1),
    ]


@pytest.mark.parametrize(
    ("filters", "posts"),
    [
        ({"community": "KELPDEMO"}, 5),
        ({"community": "r/kelpdemo", "platform": "Reddit"}, 4),
        ({"community": ["/u/Wren", "STRASSE"]}, 3),
        ({"platform": "twitter,telegram"}, 4),
    ],
)
def test_filters(dataset, filters, posts):
    [row] = dataset.summary(**filters).to_pylist()
    assert (row["posts"], row["filtered"]) == (posts, len(ROWS) + 1 - posts)


def test_a_platform_chooses_accounts(dataset):
    assert dataset.accounts(platform="twitter")["id"].to_pylist() == ["1"]
    assert not dataset.accounts(platform="bluesky")


def test_an_empty_answer_has_its_cause(tmp_path):
    dataset = postcrunch.open(jsonl(tmp_path / "tweets.jsonl", [tweet(1)]))
    assert not dataset.communities()
    assert "no post has a community" in dataset.notes[0]


def test_a_profile_is_pseudonymised(dataset):
    assert "wren" not in str(dataset.communities(pseudonymise=True).to_pylist())


@pytest.mark.slow
def test_the_report_has_them(dataset, tmp_path):
    dataset.report(tmp_path / "report")
    assert "Top communities" in (tmp_path / "report/index.html").read_text()
