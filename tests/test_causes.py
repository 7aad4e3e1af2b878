"""An answer that is empty, or lacks a field, names the cause and the option that mends it."""

import html
import json

import pytest
from clients import client_on
from helpers import COMMAND, burst, cli, deletion, dump, jsonl, tweet
from questions import EVERY_ANALYSIS
from ranks import launch

import postcrunch

BARE = "id,text\n1,hello\n2,world\n"
FULL = (
    "id,created_at,author_handle,langs,text\n"
    "1,2021-02-01T10:00:00Z,ann,en,#kelp for @bob https://example.org/a\n"
    "2,2021-02-02T10:00:00Z,bob,fr,rien\n"
)
# A question, what BARE lacks for it, and the column that would mend that.
LACKING = [
    ("summary", {}, "an author", "author_handle"),
    ("summary", {}, "a time", "created_at"),
    ("posts", {"sort": "likes"}, "a count of likes", "likes"),
    ("posts", {"has_lang": "en"}, "a language", "langs"),
    ("edges", {"kind": "mentions"}, "a mention", "mentions"),
    ("authors", {}, "an author", "author_handle"),
    ("authors", {"sort": "happiest"}, "a sentiment", "sentiment"),
    ("tags", {}, "a tag", "tags"),
    ("languages", {}, "a language", "langs"),
    ("mentions", {}, "a mention", "mentions"),
    ("timeline", {}, "a time", "created_at"),
    ("places", {}, "a place", "place_name"),
    ("travellers", {}, "a place", "place_name"),
    ("grid", {"cell_size": 1}, "a point", "lon"),
    ("links", {}, "a link", "links"),
    ("related", {}, "a tag", "tags"),
    ("trends", {"handle": "bob"}, "a mention", "mentions"),
    ("summary", {"lang": "en"}, "a language", "langs"),
    ("summary", {"author": "ann"}, "an author", "author_handle"),
    ("summary", {"with_tag": "kelp"}, "a tag", "tags"),
    ("summary", {"since": "2021-01-01"}, "a time", "created_at"),
    ("accounts", {"month": "2021-01"}, "a time", "created_at"),
]


def sources_of(folder, text):
    (path := folder / "posts.csv").write_text(text)
    postcrunch.open(path).ingest(folder / "store")
    return {"file": path, "store": folder / "store"}


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    return sources_of(tmp_path_factory.mktemp("bare"), BARE)


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return sources_of(tmp_path_factory.mktemp("full"), FULL)


def notes(source, name, **options):
    dataset = postcrunch.open(source)
    dataset.ask(name, **options)
    return "\n".join(dataset.notes)


@pytest.mark.parametrize("kind", ["file", "store"])
@pytest.mark.parametrize(("name", "options", "noun", "column"), LACKING)
def test_a_missing_field_is_named_with_its_option(bare, kind, name, options, noun, column):
    said = notes(bare[kind], name, **options)
    assert f"no post has {noun}" in said and f"--column {column}=NAME" in said
    assert ("--refresh" if kind == "store" else "explain source") in said


@pytest.mark.parametrize("kind", ["file", "store"])
@pytest.mark.parametrize(("name", "options"), EVERY_ANALYSIS)
def test_a_filter_that_leaves_nothing_is_named(full, kind, name, options):
    said = notes(full[kind], name, **options, lang="de")
    assert "--lang left out all 2 posts: widen or drop a filter" in said


@pytest.mark.parametrize(("name", "options"), EVERY_ANALYSIS)
def test_no_answer_about_no_posts_comes_alone(tmp_path, name, options):
    path = jsonl(tmp_path / "a.json", [{"limit": {"track": 5}}])
    expected = "the input " + {
        "accounts": "describes no",
        "edges": "has no",
        "network": "has no",
    }.get(name, "holds no")
    assert notes(path, name, **options).startswith(expected)


@pytest.mark.slow
def test_a_full_answer_gives_no_cause(tmp_path, caplog):
    grouped = jsonl(tmp_path / "b.json", [{"id": 1, "text": "hi", "community": "tides"}])
    bursting = burst(tmp_path / "c.json")
    dataset = postcrunch.open(dump(tmp_path / "a.json", count=1000), grouped, bursting)
    for name, options in EVERY_ANALYSIS:
        assert len(dataset.ask(name, **options))
    assert not caplog.messages


@pytest.mark.parametrize("kind", ["file", "store"])
@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("tags", {"since": "2030-01-01"}, "--since left out all 2 posts, as none is in the period"),
        ("tags", {"lang": "fr"}, "no post that counts has a tag"),
        ("tags", {"since": "2021-02-02"}, "no post in the period has a tag"),
        ("tags", {"lang": "fr", "author": "ann"}, "--lang and --author left out all 2 posts"),
        ("links", {"tag": "otter"}, "no link has that tag"),
        ("related", {}, "no post has two tags"),
        ("related", {"tag": "otter"}, "no post has that tag and another"),
        ("posts", {"has_tag": "otter"}, "no post is in the row"),
        ("posts", {"page": 9}, "page 9 of 1"),
        ("trends", {"handle": "nobody"}, "no post in the period mentions it"),
        ("sql", {"text": "from posts where false"}, "the query gave no rows"),
    ],
)
def test_an_empty_answer_from_a_full_input(full, kind, name, options, expected):
    assert expected in notes(full[kind], name, **options)


def test_the_filters_of_a_narrowed_dataset_are_named(full):
    dataset = postcrunch.open(full["file"]).where(match="otter")
    dataset.tags()
    assert dataset.notes[0].startswith("--match left out all 2 posts")


def test_an_account_with_no_posts_needs_no_cause(tmp_path):
    user = {"id_str": "7", "screen_name": "quiet", "followers_count": 3}
    dataset = postcrunch.open(jsonl(tmp_path / "a.json", [tweet(1), user]))
    assert len(dataset.accounts(author="quiet")) == 1 and not dataset.notes


def test_deleted_and_private_posts_name_their_switch(tmp_path):
    notice = deletion(1, 1)
    said = notes(jsonl(tmp_path / "a.json", [tweet(1), notice]), "authors")
    assert said == "the only post was deleted (see --keep-deleted)"
    private = tweet(1, user={"id_str": "1", "screen_name": "ann", "protected": True})
    dataset = postcrunch.open(jsonl(tmp_path / "b.json", [private]))
    dataset.report(tmp_path / "out", "authors")
    assert "the only post was not public (see --include-private)" in dataset.notes


@pytest.mark.slow
def test_the_advice_mends_a_file_and_a_store(tmp_path):
    path, store = sources_of(tmp_path, "id,text,sprache\n1,hallo,de\n").values()
    assert "--column langs=NAME" in notes(store, "languages")
    mended = postcrunch.open(path, column={"langs": "sprache"})
    mended.ingest(store, refresh=True)
    for dataset in mended, postcrunch.open(store):
        assert dataset.languages().to_pylist() == [{"lang": "de", "posts": 1}]
        assert not dataset.notes


def test_the_library_warns(bare, caplog):
    postcrunch.open(bare["file"]).timeline()
    assert [x.partition(":")[0] for x in caplog.messages] == ["no post has a time"]


def test_a_report_says_each_cause_once_and_shows_it(bare, tmp_path):
    dataset = postcrunch.open(bare["file"])
    dataset.report(tmp_path, "summary,timeline,tags,grid", cell_size=1)
    assert sum("no post has a time" in x for x in dataset.notes) == 1
    page = (tmp_path / "index.html").read_text()
    for noun in "an author", "a time", "a tag", "a point":
        assert f"No post has {noun}." in page
    assert "--column" not in page and "--column created_at=NAME" in "".join(dataset.notes)


@pytest.mark.slow
def test_the_api_and_the_pages(bare):
    client = client_on(bare["store"])
    reply = client.get("/api/timeline")
    assert reply.json() == [] and "a time" in json.loads(reply.headers["X-Causes"])[0]
    assert "X-Causes" not in client.get("/api/topics").headers
    for address, expected in {
        "/": "No post has a time.",
        "/?lang=en": "The filters left out all 2 posts",
        "/tags": "No post has a tag.",
        "/places": "No post has a place.",
        "/trends": "No post has a mention.",
        "/trends?handle=bob": "No post has a mention.",
        "/posts?match=otter": "The filters left out all 2 posts",
    }.items():
        page = html.unescape(client.get(address).text)
        assert expected in page and "--column" not in page, address
    for path in "/", "/words", "/tone", "/tags", "/links", "/places", "/trends", "/network":
        assert client.get(f"{path}?match=otter").text.count("The filters left out") == 1, path


@pytest.mark.slow
def test_the_command_says_it_once_and_succeeds(bare):
    done = cli("timeline", bare["file"], "--format", "json")
    assert json.loads(done.stdout) == [] and done.errors.count("no post has a time") == 1


@pytest.mark.slow
@pytest.mark.parametrize("filters", [[], ["--lang", "en"]])
def test_ranks_agree_on_what_the_whole_input_lacks(tmp_path, filters):
    """Only the last rank's file has a time."""
    (folder := tmp_path / "in").mkdir()
    (folder / "a.csv").write_text(BARE)
    (folder / "b.csv").write_text("id,created_at,text\n3,2021-02-01T10:00:00Z,late\n")
    report = "report", folder, "--only", "summary,timeline,tags,accounts", "--chunk-size", "64KB"
    done = launch(2, *COMMAND, *report, *filters, "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("no post has a language" if filters else "no post has a tag") == 1
    assert "no post has a time" not in done.stderr
