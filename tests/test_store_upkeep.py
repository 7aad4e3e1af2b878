"""Damage is named, other people's folders are left alone, and what is forgotten is gone."""

import json
import os
import shutil

import pyarrow.parquet as pq
import pytest
from helpers import cli, cli_json, jsonl, tweet

import postcrunch
from postcrunch.errors import InputError, PostcrunchError
from postcrunch.ingest import upkeep
from postcrunch.store import Store

SECRET, AUTHOR = "918273645", "5647382910"
POST = tweet(SECRET, text="hush-hush", user={"id_str": AUTHOR, "screen_name": "Shy_One"})


@pytest.fixture
def source(tmp_path):
    records = [tweet(1), POST, tweet(2, text="RT hush-hush", retweeted_status=POST), tweet(3)]
    with jsonl(tmp_path / "a.json", records).open("a") as file:
        file.write(json.dumps(POST)[:-3] + "\n" + json.dumps(tweet(4)) + "\n")
    return tmp_path / "a.json"


@pytest.fixture
def store(source, tmp_path):
    postcrunch.open(source).ingest(tmp_path / "store")
    return tmp_path / "store"


def ids(store):
    return postcrunch.open(store).posts()["id"].to_pylist()


def everything_in(folder):
    """Every file's bytes, and what the compressed ones stand for."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    tables = [pq.ParquetFile(x).read().to_pylist() for x in files if x.suffix == ".parquet"]
    return repr([files, [path.read_bytes() for path in files], tables]).lower()


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize("table", ["posts", "accounts", "rejected"])
@pytest.mark.parametrize(
    "harm",
    [os.unlink, lambda x: os.truncate(x, 100), lambda x: flip(x, 30), lambda x: flip(x, -20)],
)
def test_a_damaged_part_is_named_and_nothing_answers(store, source, table, harm):
    (part,) = store.glob(f"{table}/*.parquet")
    harm(part)
    (fault,) = upkeep.verify(str(store))
    assert part.name in fault
    for use in (
        lambda: postcrunch.open(store).tags(),
        lambda: postcrunch.open(source).ingest(store),
        lambda: upkeep.compact(str(store)),
        lambda: upkeep.info(str(store)),
    ):
        with pytest.raises(PostcrunchError, match=part.name):
            use()


def test_rot_that_leaves_no_trace_is_caught_in_any_column_that_is_read(store):
    (part,) = (
        x
        for x in json.loads((store / "manifest.json").read_text())["parts"]
        if x["table"] == "posts"
    )
    path = store / part["path"]
    before, sound = path.stat(), path.read_bytes()
    for name, (offset, length, _) in part["checks"].items():
        path.write_bytes(sound)
        flip(path, offset + length // 2)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert upkeep.verify(str(store))
        # The manifest has the first, and only a ranking of copies reads the second.
        if name not in ("platform", "lenders"):
            with pytest.raises(PostcrunchError, match="is damaged"):
                ids(store)


@pytest.mark.parametrize("harm", [os.unlink, lambda x: os.truncate(x, 0), lambda x: flip(x, 150)])
def test_a_damaged_manifest_is_never_taken_for_an_empty_store(store, source, harm):
    harm(store / "manifest.json")
    before = everything_in(store)
    for use in (lambda: ids(store), lambda: postcrunch.open(source).ingest(store)):
        with pytest.raises(PostcrunchError, match=r"damaged.*manifest"):
            use()
    assert everything_in(store) == before


def test_a_newer_format_is_refused_untouched(store, source):
    manifest = store / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"version": 2', '"version": 3'))
    before = everything_in(store)
    for use in (lambda: ids(store), lambda: postcrunch.open(source).ingest(store)):
        with pytest.raises(InputError, match=r"version 3.*upgrade"):
            use()
    assert everything_in(store) == before


@pytest.mark.parametrize("name", ["notes.txt", "manifest.json", ".hidden"])
def test_a_folder_that_holds_anything_else_is_never_written_into(source, tmp_path, name):
    (folder := tmp_path / "mine").mkdir()
    (folder / name).write_text("{}")
    for target in (folder, folder / name):
        with pytest.raises(InputError, match="not a store"):
            postcrunch.open(source).ingest(target)
    with pytest.raises(InputError, match="not a store"):
        upkeep.compact(str(folder))
    assert [(x.name, x.read_text()) for x in folder.iterdir()] == [(name, "{}")]


def test_a_second_writer_is_told_and_a_reader_does_not_wait(store, source):
    with Store.writing(str(store)):
        assert "another process" in cli("ingest", source, "--store", store, code=1).errors
        assert len(ids(store)) == 5


def test_compact_leaves_a_readers_parts_until_it_has_gone(store, tmp_path, monkeypatch):
    monkeypatch.setattr(upkeep, "PATIENCE_SECONDS", 0)
    postcrunch.open(jsonl(tmp_path / "b.json", [tweet(5)])).ingest(store)
    with Store.reading(str(store)) as old:
        assert upkeep.compact(str(store))["old_parts_in_use"] == 4
        assert all(old.checked(part) for part in old.manifest.parts)
    assert upkeep.compact(str(store))["old_parts_in_use"] == 0
    assert len(list(store.rglob("*.parquet"))) == upkeep.info(str(store))["parts"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("what", "traces"),
    [
        ({"post": [SECRET]}, [SECRET, "hush-hush"]),
        ({"author": ["@shy_ONE"]}, [SECRET, "hush-hush", AUTHOR, "shy_one"]),
        ({"author": [AUTHOR]}, [SECRET, "hush-hush", AUTHOR, "shy_one"]),
    ],
)
def test_what_is_forgotten_is_in_no_file_and_stays_out(store, source, tmp_path, what, traces):
    for folder in ("cache", "staging"):
        (store / folder).mkdir()
        (store / folder / "derived").write_text("hush-hush")
    assert all(trace in everything_in(store) for trace in traces)
    assert postcrunch.open(store).forget(**what)["posts"].to_pylist() == [2]
    assert not [trace for trace in traces if trace in everything_in(store)]
    ledger = postcrunch.open(shutil.copy(source, tmp_path / "again.json")).ingest(store)
    assert (ledger.posts, ledger.filtered) == (0, 2)
    assert not [trace for trace in traces if trace in everything_in(store)]
    assert ids(store) == ["1", "3", "4"]
    assert postcrunch.open(store).summary()["posts"][0].as_py() == 3


def test_forget_takes_no_empty_name(store):
    with pytest.raises(InputError, match="empty"):
        postcrunch.open(store).forget(author=["@"])


def test_the_cache_folder_is_no_part_of_the_store(store, tmp_path):
    (cached := store / "cache" / "posts" / "x.parquet").parent.mkdir(parents=True)
    cached.write_text("anything")
    postcrunch.open(jsonl(tmp_path / "b.json", [tweet(5)])).ingest(store)
    upkeep.compact(str(store))
    assert upkeep.verify(str(store)) == []
    assert cached.read_text() == "anything"


@pytest.mark.slow
def test_the_store_commands(store):
    assert cli_json("store", "forget", store, "--post", "3")["posts"] == 1
    assert b"parts_after" in cli("store", "compact", store, "--format", "json").stdout
    assert cli_json("store", "verify", store) == {"sound_parts": 3}
    assert b"posts" in cli("store", "info", store).stdout
    (part := next(store.glob("posts/*"))).unlink()
    assert f"{part.name} is missing" in cli("store", "verify", store, code=1).errors
