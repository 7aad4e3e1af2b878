"""The docs' examples run, and the command reference is current."""

import json
import re
import runpy
import shlex
import shutil
import textwrap
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from helpers import burst, cli, cli_json, dump, jsonl, ring, tweet

import postcrunch
from postcrunch.analyses import ANALYSES
from postcrunch.synthetic import world
from postcrunch.web.app import create_app
from postcrunch.web.site import Site

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These wait for a browser or need a cluster, and their own tests start one.
NEEDS_MORE = re.compile(r"postcrunch (serve|scaling|demo)|--submit|--scheduler|[|<>$]")
AT_URL = re.compile(r"(s3|gs)://|^postcrunch \w+ '?https?://")  # test_remote.py has their servers
OTHER_FILES = {
    "survey.csv": "Answer,Sent on\nlow tide #kelp,2021-10-19\n",
    "coded.csv": "tweet_id,text,stance,user.verified\n1,low tide,for,true\n",
    "dumps/coded.csv": "tweet_id,text,stance\n1,low tide,for\n",
    "labelled.csv": "id,text,verdict,stars\n1,what a lovely day,positive,5\n",
    "comments.csv": "id,subreddit,author,body\n1,tides,wren,low tide\n",
    "dump.json": '{"id": 1, "user": "wren", "text": "@otto hi", "message": {"body": "#kelp"}}',
    "followers.json": '{"ids": [1, 2], "next_cursor": 0}',
}


def fenced(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def examples(page):
    lines = "".join(fenced(page, "sh")).replace("\\\n", " ").splitlines()
    lines = [x for x in lines if x.startswith("postcrunch ") and not AT_URL.search(x)]
    return [x for x in lines if not NEEDS_MORE.search(x)]


@pytest.fixture
def user_s_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shapes = {"tweets.json": "pretty", "big.json": "pretty", "bookmarks.json": "bookmarks"}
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
        Path(f"chirps.{kind}").write_text(fenced(ROOT / "docs/layouts.md", kind)[0])
    burst(Path("stream.jsonl"))
    ring(Path("ring.jsonl"))
    Path("sal.json").write_text(json.dumps(world.gazetteer()))
    Path("melbGrid.json").write_text(json.dumps(world.grid()))
    Path("damaged.jsonl").write_text(json.dumps(tweet(1)) + '\n{"id": 2, "text": "cut' * 3)
    postcrunch.open("tweets.jsonl", "damaged.jsonl").ingest("store")


@pytest.mark.slow
@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_each_command_on_a_page_finds_something(page, user_s_files):
    for line in examples(page):
        arguments = shlex.split(line.replace("100MB", "1MB"), comments=True)[1:]
        done = cli(*arguments)
        if "--out" in arguments:
            out = Path(arguments[arguments.index("--out") + 1])
            files = [x for x in out.rglob("[!.]*") if x.is_file()] if out.is_dir() else [out]
            signs = {".gexf": b"<edge ", ".geojson": b'"Polygon"'}  # or a line below the header
            assert any(signs.get(x.suffix, b"\n") in x.read_bytes().strip() for x in files), line
        elif arguments[0] in ANALYSES:
            assert cli_json(*arguments), line
        else:
            assert done.stdout or done.stderr, line


@pytest.mark.slow
def test_the_new_filter_and_analysis_of_the_architecture_page_work(tmp_path):
    field, analysis, _ = fenced(ROOT / "docs/architecture.md", "python")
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
    exec(fenced(ROOT / "docs/architecture.md", "python")[-1], module := {})
    monkeypatch.setattr("postcrunch.web.pages.ROUTES", [module["ROUTE"]])
    postcrunch.open(dump(tmp_path / "posts.jsonl", count=200)).ingest(tmp_path / "store")
    client = TestClient(create_app(Site([str(tmp_path / "store")])), "http://localhost")
    page = client.get("/sites").text
    assert "Show all: Most shared" in page and "data-timeline" in page


@pytest.mark.slow
@pytest.mark.parametrize("page", ["README.md", "docs/library.md"])
def test_the_library_examples_run(page, user_s_files, capsys):
    for code in fenced(ROOT / page, "python"):
        exec(code, {})
    assert "'author_id': " in capsys.readouterr().out


def test_the_command_reference_is_current_and_every_command_has_an_example():
    reference = runpy.run_path(str(ROOT / "scripts/command_reference.py"))["reference"]()
    assert (ROOT / "docs/commands.md").read_text() == reference
    assert "```sh\n\n" not in reference


def test_links_between_pages_lead_somewhere():
    links = [
        (page, x) for page in PAGES for x in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())
    ]
    assert not [link for page, link in links if not (page.parent / link).exists()]
    assert {page.name for page in PAGES[1:]} <= {
        Path(x).name for page, x in links if page == PAGES[0]
    }
