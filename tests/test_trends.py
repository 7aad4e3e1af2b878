"""Trends against plain Python over the generator's posts, each tagged on its own."""

import json

import pytest
from helpers import COMMAND, cli, cli_json, dump, jsonl, truth, tweet
from ranks import launch
from trend_rules import report_on

import postcrunch
from postcrunch.synthetic.shapes import v1_tweet
from postcrunch.synthetic.world import account_id
from postcrunch.text import gist
from postcrunch.text.tone import TONES, find_tones

POSTS = truth(3000)
TOP = 4


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """The same posts raw, in a store, laid out by two ingests, and laid out in part."""
    folder = tmp_path_factory.mktemp("trends")
    halves = [jsonl(folder / f"{i}.jsonl", map(v1_tweet, POSTS[i::2])) for i in (0, 1)]
    for name, flags in {
        "store": (False, False),
        "laid out": (True, True),
        "half": (True, False),
    }.items():
        for half, flag in zip(halves, flags, strict=True):
            postcrunch.open(half).ingest(folder / name, topics=flag)
    return {"raw": dump(folder / "raw", "pages", 3000)} | {
        x: folder / x for x in ("store", "laid out", "half")
    }


def expected(handles, zone, posts=POSTS):
    mine = [post for post in posts if set(handles) & set(post.mentions)]
    return {"handle": ", ".join(handles)} | report_on(mine, posts, zone, TOP, handles)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["raw", "store", "laid out", "half"])
@pytest.mark.parametrize(
    ("handles", "zone"),
    [
        (["example_air"], "America/New_York"),
        (["example_rail", "user_3"], "Asia/Kathmandu"),
        (["example_cafe"], "Pacific/Kiritimati"),
        (["nobody"], "UTC"),
    ],
)
def test_a_report_is_exact_in_any_zone(sources, source, handles, zone):
    found = postcrunch.open(sources[source], tz=zone).trends(handles, "2021-02", top=TOP)
    assert found.to_pylist() == [expected(handles, zone)]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["raw", "laid out"])
def test_filters_and_ids_hold_for_a_report(sources, source):
    id = str(account_id("example_air"))
    found = postcrunch.open(sources[source], no_reposts=True).trends(id, "2021-02", top=TOP)
    originals = [post for post in POSTS if not post.repost_of]
    assert found.to_pylist() == [expected(["example_air"], "UTC", originals) | {"handle": id}]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["raw", "laid out"])
def test_the_posts_behind_a_number_are_that_many(sources, source):
    dataset, asked = postcrunch.open(sources[source], tz="Asia/Tokyo"), ("example_air", "2021-02")
    [report] = dataset.trends(*asked).to_pylist()
    topic, tag = report["topics"][1], report["hashtags"][0]
    numbers = [
        (report, {"list_posts": True}),
        (topic, {"topic": topic["topic"].upper()}),
        (topic["words"][0], {"topic": topic["topic"], "word": topic["words"][0]["word"]}),
        (tag, {"hashtag": "#" + tag["tag"]}),
        (tag["words"][0], {"hashtag": tag["tag"], "word": tag["words"][0]["word"]}),
        (report["mentioned_by"][0], {"person": report["mentioned_by"][0]["handle"]}),
        (
            report["mentioned_with"][0],
            {"person": report["mentioned_with"][0]["handle"], "role": "with"},
        ),
        (report["days"][3], {"day": report["days"][3]["day"]}),
    ]
    for number, selection in numbers[:2] + numbers[3:4] + numbers[-1:]:
        for tone in TONES:
            listed = dataset.trends(*asked, **selection, tone=tone)["text"]
            assert [x["tone"] for x in find_tones(listed).to_pylist()] == [tone] * number[tone]
    for number, selection in numbers:
        kinds = dataset.trends(*asked, **selection)["kind"].to_pylist()
        assert (len(kinds), kinds.count("repost")) == (number["posts"], number["reposts"]), (
            selection
        )


@pytest.mark.slow
def test_every_handle_s_report_is_the_same_from_any_source_and_on_ranks(sources, tmp_path):
    job = ["--all", "--month", "2021-02", "--top", str(TOP), "--out"]
    cli("trends", sources["raw"], *job, tmp_path / "raw")
    lines = (tmp_path / "raw/trends.jsonl").read_bytes()
    reports = {x["handle"]: x for x in map(json.loads, lines.splitlines())}
    assert set(reports) == {
        x for post in POSTS if post.created_at.month == 2 for x in post.mentions
    }
    for name in ("example_rail", "user_4"):
        assert reports[name] == expected([name], "UTC")
    launch(3, *COMMAND, "trends", sources["half"], *job, tmp_path).check_returncode()
    assert (tmp_path / "trends.jsonl").read_bytes() == lines


@pytest.mark.slow
def test_a_nightly_ingest_tags_only_new_posts(tmp_path, monkeypatch):
    tagged, find = [], gist.gists_of
    monkeypatch.setattr(gist, "gists_of", lambda x: tagged.extend(x) or find(x))
    for count in (5, 7, 7):
        path = jsonl(
            tmp_path / "a", [tweet(id, text=f"@brand nice seat {id}") for id in range(count)]
        )
        postcrunch.open(path).ingest(tmp_path / "store", topics=True)
    store = postcrunch.open(tmp_path / "store")
    assert store.trends("Brand")["posts"].to_pylist() == [7]
    assert len(tagged) == 7
    file = max((tmp_path / "store/cache").glob("topics-*/*"), key=lambda x: x.stat().st_size)
    file.write_bytes(file.read_bytes().replace(b"seat", b"meat"))
    with pytest.raises(postcrunch.PostcrunchError, match="damaged"):
        store.trends("brand")
    postcrunch.open(path).ingest(tmp_path / "store", topics=True)
    assert store.trends("brand")["posts"].to_pylist() == [7]


@pytest.mark.slow
def test_other_languages_give_hashtags_and_people_but_no_topics(tmp_path):
    texts = {
        "en-GB": "@brand great coffee #a",
        "fr": "@brand bon chocolat #a @b",
        "und": "@brand the coffee",
    }
    path = jsonl(
        tmp_path / "a", [tweet(i, text=x, lang=lang) for i, (lang, x) in enumerate(texts.items())]
    )
    report = cli_json("trends", path, "--handle", "@brand")
    assert (report["posts"], report["other_language"], report["hashtags"][0]["posts"]) == (3, 1, 2)
    assert [(x["topic"], x["posts"]) for x in report["topics"]] == [("coffee", 2)]
    assert [x["handle"] for x in report["mentioned_with"]] == ["b"]
    assert [x["topics"] for x in cli_json("topics", path)] == [
        [{"topic": "coffee", "words": ["great"]}],
        [],
        [{"topic": "coffee", "words": []}],
    ]


def unquoted(entries):
    """Each platform spells ids and mentions in its own way, and so has its own typical posts."""
    return [[x[name] for name in ("topic", "posts", "reposts", "words")] for x in entries]


@pytest.mark.slow
def test_mastodon_and_bluesky_mentions(tmp_path):
    toots = postcrunch.open(dump(tmp_path / "toots", "mastodon", 3000)).trends(
        "example_air", "2021-02", top=TOP
    )
    assert unquoted(toots["topics"][0].as_py()) == unquoted(
        expected(["example_air"], "UTC")["topics"]
    )
    # Jetstream names accounts by DID, and holds no repost's text.
    events = postcrunch.open(dump(tmp_path / "events", "jetstream", 3000))
    originals = [post for post in POSTS if not post.repost_of]
    skeets = events.trends("example_air.example", "2021-02", top=TOP)
    wanted = expected(["example_air"], "UTC", originals)["topics"]
    assert unquoted(skeets["topics"][0].as_py()) == unquoted(wanted)


def test_a_post_with_no_time_counts_only_in_all_time(tmp_path):
    tweets = [tweet(1, text="@brand bad flight", created_at=None), tweet(2, text="@brand hello")]
    dataset = postcrunch.open(jsonl(tmp_path / "a", tweets))
    [report] = dataset.trends("brand").to_pylist()
    assert (report["posts"], [x["posts"] for x in report["days"]]) == (2, [1])
    assert dataset.trends("brand", day="2021-10-19")["id"].to_pylist() == ["2"]
    assert dataset.trends("brand", until="2030-01-01")["posts"].to_pylist() == [1]


@pytest.mark.slow
def test_a_report_with_a_handle_holds_its_trends(tmp_path):
    source, brand = dump(tmp_path / "a", count=3000), ("--handle=example_air", "--month=2021-02")
    cli("report", source, *brand, "--include-private", "--format=json", "--out", tmp_path / "out")
    written = json.loads((tmp_path / "out" / "trends.json").read_text())
    assert written["posts"] > 0
    assert written == cli_json("trends", source, *brand)
    assert written["topics"][0]["topic"] in (tmp_path / "out" / "index.html").read_text()


def test_a_topic_is_found_as_the_report_spells_it(tmp_path):
    text, entities = (
        "@otto the café in İstanbul was bad",
        {"user_mentions": [{"screen_name": "otto"}]},
    )
    dataset = postcrunch.open(jsonl(tmp_path / "posts", [tweet(1, text=text, entities=entities)]))
    found = [x["topic"] for x in dataset.trends("otto")["topics"][0].as_py()]
    assert found == ["café", "İstanbul"]
    assert [len(dataset.trends("otto", topic=x)) for x in (*found, "CAFÉ")] == [1, 1, 1]
