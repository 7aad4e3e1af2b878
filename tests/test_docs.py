"""The manual's examples run and print what it shows, and its generated pages are current."""

import contextlib
import doctest
import json
import re
import runpy
import shutil
import textwrap
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from helpers import burst, cli_json, dump, jsonl, ring, tweet
from manual import PAGES, ROOT, arguments_of, examples, fenced, is_shown, run

import postcrunch
from postcrunch.analyses import ANALYSES
from postcrunch.synthetic.shapes import SHAPES
from postcrunch.web.app import create_app
from postcrunch.web.site import Site

TEXTS = {page.relative_to(ROOT).as_posix(): page.read_text() for page in PAGES}
RECIPES = {x.partition("\n")[0]: x for x in TEXTS["docs/recipes.md"].split("\n## ")[1:]}
# Each of these starts in an empty folder.
LESSONS = {name: TEXTS[name] for name in ("README.md", "docs/tutorial.md")} | RECIPES
GUIDES = TEXTS.keys() - {*LESSONS, "docs/README.md", "docs/recipes.md"}
# Their Python is a part of a module, which other tests put in its place.
WITH_MODULES = {"docs/architecture.md", "docs/new-dialect.md", "docs/scan.md"}
OTHER_FILES = {
    "secret.key": "5e" * 32,
    "survey.csv": "Answer,Sent on\nlow tide #kelp,2021-10-19\n",
    "coded.csv": fenced(TEXTS["docs/tables.md"], "csv")[0],
    "dumps/coded.csv": "tweet_id,text,stance\n1,low tide,for\n",
    "labelled.csv": "id,text,verdict,stars\n1,what a lovely day,positive,5\n",
    "comments.csv": "id,subreddit,author,body\n1,tides,wren,low tide\n",
    "dump.json": '{"id": 1, "user": "wren", "text": "@otto hi", "message": {"body": "#kelp"}}',
    "followers.json": '{"ids": [1, 2], "next_cursor": 0}',
}


def make_files():
    """Those that the manual's first page makes, and those that stand for a reader's own."""
    for example in examples(TEXTS["docs/README.md"]):
        run(example.line)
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
    for kind in ("csv", "toml"):
        Path(f"chirps.{kind}").write_text(fenced(TEXTS["docs/layouts.md"], kind)[0])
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
    """Each prints what the page shows, or else finds something."""
    for line, shown in examples(text):
        arguments = arguments_of(line)
        is_listing = arguments[0] in ANALYSES and not {"--out", "--format"} & {*arguments}
        if is_listing and not shown:
            line = re.sub(r" +# .*", "", line) + " --format json"
        if not (printed := run(line)):
            continue
        if shown:
            assert is_shown(shown, "".join(printed)), f"{line}\n{''.join(printed)}"
        elif "--out" in arguments and arguments[0] != "slurm":
            out = Path(arguments[arguments.index("--out") + 1])
            files = [x for x in out.rglob("[!.]*") if x.is_file()] if out.is_dir() else [out]
            signs = {".gexf": b"<edge ", ".geojson": b'"Polygon"'}  # or a line below the header
            assert any(signs.get(x.suffix, b"\n") in x.read_bytes().strip() for x in files), line
        else:
            assert json.loads(printed[0]) if is_listing else any(printed), line


def check_python(text):
    names = {}
    for code in fenced(text, "python"):
        if code.startswith(">>>"):
            example = doctest.DocTestParser().get_doctest(code, {}, "the page", None, 0)
            assert not doctest.DocTestRunner().run(example).failed
        else:
            exec(code, names)


@pytest.mark.slow
@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_works_in_an_empty_folder(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_examples(LESSONS[name])
    check_python(LESSONS[name])


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(x for x in GUIDES if examples(TEXTS[x])))
def test_the_commands_of_a_page_work(name, user_s_files):
    check_examples(TEXTS[name])


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", sorted(x for x in GUIDES - WITH_MODULES if fenced(TEXTS[x], "python"))
)
def test_the_python_of_a_page_works(name, user_s_files):
    check_python(TEXTS[name])


@pytest.mark.slow
def test_the_requests_to_the_api_find_something(user_s_files):
    postcrunch.open("election.jsonl").ingest("served")
    client = TestClient(create_app(Site(["served"])), "http://localhost")
    paths = re.findall(r"curl 'localhost:8000(.*?)'", "".join(TEXTS.values()))
    assert paths
    for path in paths:
        assert len(client.get(path).raise_for_status().text.splitlines()) > 1, path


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
    client = TestClient(create_app(Site([str(tmp_path / "store")])), "http://localhost")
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
