"""The manual's examples run and print what it shows, and its generated pages are current."""

import contextlib
import doctest
import gzip
import itertools
import json
import re
import runpy
import shlex
import shutil
import textwrap
from pathlib import Path

import pytest
from clients import client_on
from helpers import burst, cli_json, dump, jsonl, ring, truth, tweet
from manual import (
    BLOCK,
    CANNOT_RUN,
    PAGES,
    ROOT,
    SUBSTITUTES,
    Terminal,
    commands,
    examples,
    fenced,
    is_shown,
    substituted,
)

import postcrunch
from postcrunch.analyses import ANALYSES
from postcrunch.synthetic.shapes import SHAPES

TEXTS = {page.relative_to(ROOT).as_posix(): page.read_text() for page in PAGES}
RECIPES = {x.partition("\n")[0]: x for x in TEXTS["docs/recipes.md"].split("\n## ")[1:]}
# Each of these starts in an empty folder.
LESSONS = {name: TEXTS[name] for name in ("README.md", "docs/tutorial.md")} | RECIPES
# The examples of urls.md need a bucket, so test_remote.py runs them.
GUIDES = TEXTS.keys() - {*LESSONS, "docs/README.md", "docs/recipes.md", "docs/urls.md"}
# These blocks are parts of a package. Tests below, and test_new_dialect.py, put each in its place.
PARTS = {
    "docs/architecture.md": ["python"] * 3,
    "docs/new-dialect.md": ["json", "python", "toml", "csv"],
}
# These are files that the page's commands read.
SHOWN_FILES = {
    "docs/layouts.md": {"csv": "chirps.csv", "toml": "chirps.toml"},
    "docs/places.md": {"csv": "regions.csv"},
    "docs/tables.md": {"csv": "coded.csv"},
}
SILENT = {"benchmarks.collection", "postcrunch.native.precompile"}  # when all goes well
OTHER_FILES = {
    "survey.csv": "Answer,Sent on\nlow tide #kelp,2021-10-19\n",
    "dumps/coded.csv": "tweet_id,text,stance\n1,low tide,for\n",
    "labelled.csv": "id,text,verdict,stars\n1,what a lovely day,positive,5\n",
    "comments.csv": "id,subreddit,author,body\n1,tides,wren,low tide\n",
    "dump.json": '{"id": 1, "user": "wren", "text": "@otto hi", "message": {"body": "#kelp"}}',
    "followers.json": '{"ids": [1, 2], "next_cursor": 0}',
}


def make_files():
    """Those that the manual's first page makes, and those that stand for a reader's own."""
    check_examples(TEXTS["docs/README.md"])
    shapes = {"big.json": "pretty", "bookmarks.json": "bookmarks"}
    shapes |= {"result.json": "telegram", "telethon.jsonl": "telethon"}
    shapes |= {"tiktok.ndjson": "tiktok-captures", "instagram.ndjson": "instagram"}
    for name in (*shapes, "tweets.jsonl", "today.json", "dumps/a.jsonl", "scrapes/a.jsonl"):
        Path(name).parent.mkdir(exist_ok=True)
        dump(Path(name), shapes.get(name, "lines"), 400)
    for name in ("RC_2023-01.zst", "RS_2023-01.zst"):
        made = dump(Path(name), "reddit", 100)
        made.write_bytes(made.read_bytes().replace(b'"Example3"', b'"AskHistorians"'))
    for name, text in OTHER_FILES.items():
        Path(name).write_text(text)
    for page, names in SHOWN_FILES.items():
        for language, name in names.items():
            Path(name).write_text(*fenced(TEXTS[page], language))
    texts = "\n".join(x.text.replace("\n", " ") for x in truth(400))
    Path("tweets.txt.gz").write_bytes(gzip.compress(texts.encode()))
    burst(Path("stream.jsonl"))
    ring(Path("ring.jsonl"))
    Path("damaged.jsonl").write_text(json.dumps(tweet(1)) + '\n{"id": 2, "text": "cut' * 3)
    postcrunch.open("tweets.jsonl", "damaged.jsonl").ingest("store")


@pytest.fixture(scope="module")
def made_files(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("manual")):
        make_files()
        return Path.cwd()


@pytest.fixture
def user_s_files(made_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made_files, tmp_path / "files"))
    yield
    shutil.rmtree(tmp_path / "files")


def check_examples(text):
    with Terminal() as terminal:
        for line, shown in examples(text):
            check_example(terminal, substituted(line), shown)


def check_example(terminal, line, shown):
    """It prints what the page shows, or else finds something."""
    words = shlex.split(line.replace("2>>", "> "))
    command = dict(itertools.pairwise(words)).get("postcrunch")
    out = next((Path(y) for x, y in itertools.pairwise(words) if x in ("--out", ">")), None)
    is_listing = command in ANALYSES and not (shown or out or "--format" in words)
    printed = terminal.run(line + " --format json" * is_listing)
    if shown:
        assert is_shown(shown, "".join(printed)), f"{line}\n{''.join(printed)}"
    elif out and command != "slurm":
        files = [x for x in out.rglob("[!.]*") if x.is_file()] if out.is_dir() else [out]
        # Any other file has a line below its header.
        signs = {".gexf": b"<edge ", ".geojson": b'"Polygon"', ".key": b"", ".log": b" posts + "}
        contents = ((signs.get(x.suffix, b"\n"), x.read_bytes().strip()) for x in files)
        assert any(x and sign in x for sign, x in contents), line
    elif words[0] == "curl":
        assert len(printed[0].splitlines()) > 1, line
    elif "benchmarks.web_load" in words:
        assert "| `/` |" in printed[0] and "status" not in printed[0], printed[0]
    elif not SILENT & {*words}:
        assert json.loads(printed[0]) if is_listing else any(printed), line


def check_python(text):
    names = {}
    for code in fenced(text, "python"):
        if code.startswith(">>>"):
            example = doctest.DocTestParser().get_doctest(code, {}, "the page", None, 0)
            assert not doctest.DocTestRunner().run(example).failed
        else:
            exec(code, names)
    return names


@pytest.mark.parametrize("name", sorted(TEXTS.keys() - {"docs/urls.md"}))
def test_a_page_has_no_example_that_nothing_runs(name):
    """Shell lines and Python run on any page. Any other block must be named above."""
    prose = BLOCK.sub("", text := TEXTS[name])
    other_code = re.findall(r"(?m)^ *(?:```|~~~).*|(?<=\n\n)(?: {4}|\t).*", prose)
    assert not [x for x in other_code if " -> " not in x]  # with arrows, it is a diagram
    assert len(fenced(text, "text")) == sum(bool(x.shown) for x in examples(text))
    run = {"sh", "cron", "text"} | (set() if name in PARTS else {"python"})
    others = [language for language, _ in BLOCK.findall(text) if language not in run]
    assert others == [*PARTS.get(name, []), *SHOWN_FILES.get(name, [])]
    for file in SHOWN_FILES.get(name, {}).values():
        assert any(file in x.line.split() for x in examples(text))


def test_each_excuse_and_substitute_is_still_needed():
    lines = [x.line for text in TEXTS.values() for x in commands(text)]
    assert not [x for x in CANNOT_RUN | SUBSTITUTES if not any(re.search(x, y) for y in lines)]


@pytest.mark.slow
@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_works_in_an_empty_folder(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_examples(LESSONS[name])
    check_python(LESSONS[name])


@pytest.mark.slow
@pytest.mark.timeout(900)  # some examples compile every kernel, at the lowest priority
@pytest.mark.parametrize("name", sorted(x for x in GUIDES if examples(TEXTS[x])))
def test_the_commands_of_a_page_work(name, user_s_files):
    check_examples(TEXTS[name])


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", sorted(x for x in GUIDES - PARTS.keys() if fenced(TEXTS[x], "python"))
)
def test_the_python_of_a_page_works(name, user_s_files):
    check_python(TEXTS[name])


@pytest.mark.slow
def test_the_rule_for_a_sample_draws_what_the_command_does(user_s_files):
    sample, posts = check_python(TEXTS["docs/papers.md"])["sample"], postcrunch.open("store")
    every, drawn = (posts.posts(**x)["id"].to_pylist() for x in ({}, {"sample": 9, "seed": 7}))
    assert sorted(drawn) == sorted(sample(every, 9, 7))


@pytest.mark.slow
def test_the_new_filter_and_analysis_of_the_architecture_page_work(tmp_path):
    field, analysis, _ = fenced(TEXTS["docs/architecture.md"], "python")
    package = Path(shutil.copytree(Path(postcrunch.__file__).parent, tmp_path / "postcrunch"))

    def insert(name, before, text):
        source = (package / name).read_text()
        (package / name).write_text(source.replace(before, text + before, 1))

    insert("options/filters.py", "    lang: ", textwrap.indent(field, "    "))
    insert("analyses/__init__.py", '    "authors": ', '    "clients": "Rank the apps.",\n')
    (package / "analyses/clients.py").write_text(analysis)
    apps = enumerate(["Gull", "Tern", "Tern", "Skua"], 1)
    source = jsonl(tmp_path / "posts.jsonl", [tweet(id, source=app) for id, app in apps])
    flags = "--client", "Gull", "--client", "Tern"
    rows = cli_json("clients", source, *flags, env={"PYTHONPATH": str(tmp_path)})
    assert rows == [{"client": "Tern", "posts": 2}, {"client": "Gull", "posts": 1}]


@pytest.mark.slow
def test_the_new_page_of_the_architecture_page_works(tmp_path, monkeypatch):
    exec(fenced(TEXTS["docs/architecture.md"], "python")[-1], module := {})
    monkeypatch.setattr("postcrunch.web.pages.ROUTES", [module["ROUTE"]])
    postcrunch.open(dump(tmp_path / "posts.jsonl", count=200)).ingest(tmp_path / "store")
    client = client_on(tmp_path / "store")
    page = client.get("/sites").text
    assert "Show all: Most shared" in page and "data-timeline" in page


@pytest.mark.parametrize("subject", ["command", "column"])
def test_a_generated_page_is_current(subject):
    reference = runpy.run_path(str(ROOT / f"scripts/{subject}_reference.py"))["reference"]()
    assert TEXTS[f"docs/{subject}s.md"] == reference
    assert "```sh\n\n" not in reference  # which is a command with no example


@pytest.mark.slow
@pytest.mark.parametrize("table", ["posts", "accounts"])
def test_the_page_of_columns_has_all_that_the_readers_fill(table, tmp_path):
    script = runpy.run_path(str(ROOT / "scripts/column_reference.py"))
    declared, seen = script["declared"](), set()
    made = [dump(tmp_path / shape, shape, 100) for shape in SHAPES]
    cases = ROOT / "tests/cases"
    sources = *made, cases / "platforms", *cases.glob("[abjmx]*.json*")
    for row in getattr(postcrunch.open(*sources), table)().to_pylist():
        filled = {name for name, value in row.items() if value not in (None, [])}
        assert filled <= declared[table, row["platform"]], row
        seen.add((table, row["platform"]))
    assert seen == {x for x in declared if x[0] == table}


def headings(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in titles}


def test_links_lead_to_a_page_and_a_heading():
    for page in (*PAGES, ROOT / "CHANGELOG.md"):
        for name, heading in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            assert not heading or heading in headings(target), (page.name, name, heading)


def test_the_index_leads_to_every_page():
    linked = {*re.findall(r"\]\(([\w-]+\.md)", TEXTS["docs/README.md"]), "README.md"}
    assert {page.name for page in PAGES} <= linked


def test_the_source_files_that_pages_name_exist():
    folders = ("src", "tests", "scripts", "training", "benchmarks")
    paths = [x.as_posix() for folder in folders for x in (ROOT / folder).rglob("*.py")]
    invented = {"chirps.py", "analyses/clients.py", "pages/views/sites.py"}
    named = {*re.findall(r"`([a-z_][a-z_0-9/]*\.py)`", "".join(TEXTS.values()))} - invented
    assert not [name for name in named if not any(x.endswith(f"/{name}") for x in paths)]
