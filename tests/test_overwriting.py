"""No output replaces an input or another's file, and one that cannot be written fails at once."""

import contextlib
import json
import os
from pathlib import Path

import pytest
from helpers import cli, dump, jsonl, tweet

import postcrunch
from postcrunch.errors import InputError
from postcrunch.output import TABLE_FORMATS
from postcrunch.synthetic import world

COLUMNS = {"id": "ref", "text": "beitrag"}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("dumps").mkdir()
    jsonl(Path("dumps/a.jsonl"), [tweet(1)])
    Path("dumps/b.csv").write_text("ref,beitrag\n1,hallo\n")
    Path("sal.json").write_text(json.dumps(world.gazetteer()))
    Path("grid.json").write_text(json.dumps(world.grid()))
    Path("key").write_text("0123456789abcdef" * 4)
    Path("tweets.js").write_text('window.YTD.tweets.part0 = [{"id": "1", "full_text": "a"}]')
    Path("account.js").write_text('window.YTD.account.part0 = [{"accountId": "1"}]')
    Path("link").symlink_to("dumps/a.jsonl")
    os.link("dumps/a.jsonl", "twin")
    postcrunch.open("dumps/a.jsonl").ingest("store")


def everything():
    return {str(x): x.read_bytes() for x in Path().rglob("*") if x.is_file()}


@contextlib.contextmanager
def refused(cause):
    before = everything()
    with pytest.raises(InputError, match=cause):
        yield
    assert everything() == before


@pytest.mark.slow
@pytest.mark.parametrize("how", ["out", "profile"])
@pytest.mark.parametrize(
    ("source", "name", "options", "target"),
    [
        *((x, "posts", {}, "dumps/a.jsonl") for x in ("dumps", "dumps/*.jsonl", "link", "twin")),
        *(("dumps", "posts", {}, x) for x in ("link", "dumps/../dumps/a.jsonl")),
        ("dumps", "authors", {"column": COLUMNS}, "dumps/b.csv"),
        ("store", "places", {"gazetteer": "sal.json"}, "sal.json"),
        ("store", "posts", {"gazetteer": "sal.json", "region": "1gsyd"}, "sal.json"),
        ("store", "grid", {"grid": "grid.json"}, "grid.json"),
        ("store", "posts", {"pseudonymise": True, "key_file": "key"}, "key"),
        ("store", "sql", {"text": "from read_csv('dumps/*.csv')"}, "dumps/b.csv"),
        ("tweets.js", "posts", {}, "account.js"),
        *((x, "tags", {}, "store/manifest.json") for x in ("store", "dumps")),
        ("store", "posts", {}, "store/posts/new.parquet"),
    ],
)
def test_no_input_is_replaced(source, name, options, target, how):
    with refused("would be overwritten"):
        postcrunch.open(source).write(name, format="csv", **{"out": "x", how: target}, **options)


def test_nor_by_any_other_command():
    with refused("would be overwritten"):
        postcrunch.open("dumps").ingest("new", profile="new/manifest.json")
    with refused("would be overwritten"):
        postcrunch.open("dumps").flatten("flat", profile="link")
    postcrunch.open("dumps").flatten("flat")
    with refused("would be overwritten"):
        postcrunch.open("flat").flatten("flat")
    before = everything()
    cli("serve", "dumps", "--gazetteer", "sal.json", "--profile", "sal.json", "--port", 0, code=2)
    assert everything() == before


def test_nor_a_file_that_is_standard_input():
    before, standard_input = everything(), os.open("dumps/a.jsonl", os.O_RDONLY)
    cli("authors", "-", "--out", "twin", code=2, preexec_fn=lambda: os.dup2(standard_input, 0))
    os.close(standard_input)
    assert everything() == before


@pytest.mark.parametrize("how", ["out", "profile"])
@pytest.mark.parametrize("target", ["key/below", "dumps", "/proc/version/x", "/proc/x", "x" * 300])
def test_an_unwritable_output_fails_before_any_reading(how, target):
    with refused("cannot write|is a folder"):
        postcrunch.open("dumps", progress=pytest.fail).write("tags", **{how: target})


def test_two_outputs_need_two_files():
    with refused("two outputs"):
        postcrunch.open("dumps").write("tags", "x.json", profile="./x.json")


def test_a_report_replaces_the_last_one_whole_and_nothing_else():
    dataset = postcrunch.open("dumps/a.jsonl")
    dataset.report("out", "posts,authors")
    Path("out/notes.csv").write_text("mine")
    Path("out/tags.json").write_text("mine too")
    dataset.report("out", "travellers", "course")
    left = ["notes.csv", "tags.json", "task3.csv", "task3_1.csv"]
    assert sorted(x.name for x in Path("out").glob("[!.]*")) == left


@pytest.mark.parametrize("name", ["tags.csv", "posts.csv", "index.html"])
def test_a_report_spares_a_file_that_it_did_not_write_or_that_was_edited(name):
    postcrunch.open("store").report("out", "posts")
    Path("out", name).write_text("my own work")
    with refused("not as an earlier report left it"):
        postcrunch.open("store").report("out", "tags")


def test_a_report_spares_the_last_one_if_it_reads_it_or_fails():
    postcrunch.open("store").report("out", "posts")
    with refused("inputs"):
        postcrunch.open("out/posts.csv").report("out", "tags")
    jsonl(Path("long.jsonl"), [tweet(1, text="x" * 40_000)])
    with refused("use csv"):
        postcrunch.open("long.jsonl").report("out", "tags,posts", "xlsx")


@pytest.mark.parametrize(
    "content",
    [b"ref,wer\n1,ana\n", b'{"wer": "ana"}', b"\x1f\x8b\x08\0", b"PK\3\4"],
)
def test_a_file_in_an_unknown_format_is_not_replaced(content):
    Path("dumps/b.csv").write_bytes(content)
    with pytest.raises(InputError, match="one of this run's inputs"):
        postcrunch.open("dumps").write("authors", "dumps/b.csv")
    assert Path("dumps/b.csv").read_bytes() == content


@pytest.mark.slow
@pytest.mark.parametrize("format", sorted({*TABLE_FORMATS} - {"parquet", "xlsx"}))
def test_an_earlier_ranking_in_a_source_folder_is_replaced(format):
    for name in "tags", "edges", "timeline", "summary":
        postcrunch.open("dumps/a.jsonl").write(name, "expected", format=format)
        Path("dumps/answer").unlink(missing_ok=True)
        for _ in range(2):
            postcrunch.open("dumps").write(name, "dumps/answer", format=format)
        if name != "summary":  # which counts what else the folder holds
            assert Path("dumps/answer").read_bytes() == Path("expected").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "format", "options"),
    [("edges", "gexf", {}), ("grid", "geojson", {"grid": "grid.json"}), ("tags", "json", {})],
)
def test_so_is_a_graph_a_map_and_a_profile(name, format, options):
    dump(Path("dumps/c.jsonl"), count=50)
    options |= {"format": format, "profile": "dumps/profile"}
    postcrunch.open("dumps").write(name, "dumps/answer", **options)
    first = Path("dumps/answer").stat().st_ino
    postcrunch.open("dumps").write(name, "dumps/answer", **options)
    assert Path("dumps/answer").stat().st_ino != first


@pytest.mark.parametrize("how", ["out", "profile"])
@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("csv", "tag,posts,my notes\nkelp,3,check\n"),
        ("csv", "school,count\nEast,3\n"),
        ("json", '[{"week": 1, "topics": 4}]'),
        ("table", "read  these first\n"),
    ],
)
def test_a_table_of_the_users_is_not_taken_for_an_answer(format, content, how):
    Path("dumps/mine").write_text(content)
    with refused("one of this run's inputs"):
        postcrunch.open("dumps").write("tags", format=format, **{"out": "x", how: "dumps/mine"})
    postcrunch.open("dumps/a.jsonl").write("tags", "dumps/mine", format=format)
    assert Path("dumps/mine").read_text() != content
