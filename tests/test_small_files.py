"""Small files read together give what they give one by one."""

import bz2
import gzip
import json
import os
import zipfile
from random import Random

import pytest
from packing import Pipe, lines, tarred, zipped

import postcrunch
from postcrunch.engine import tasks
from postcrunch.sources import small_files, system_calls
from postcrunch.sources.entries import entries_of, is_ignored

ODD = [
    lambda text: b"",
    lambda text: b"\xef\xbb\xbf" + text,
    lambda text: text.decode().encode("utf-16-le"),
    lambda text: text[:-30],
    lambda text: b"[" + text.replace(b"\n", b",", 1),
    lambda text: b'{"mine": [' + text.replace(b"\n", b",", 1) + b"]}",
    lambda text: b"no posts",
    lambda text: tarred({"{a": text}),
    lambda text: bz2.compress(text),
    lambda text: gzip.compress(text[:9]) + gzip.compress(text[9:]),
    lambda text: gzip.compress(text)[:-6],
    lambda text: json.dumps({"id": {"0": 7}, "text": {"0": "a"}, "user": {"0": "b"}}).encode(),
]


def files(pack=bytes, is_odd=True):
    texts = {f"{x:03}é": lines(2 * x, 2) for x in range(260)}
    odd = dict(zip(list(texts)[10::20], ODD * is_odd, strict=False))
    return {x: odd[x](text) if x in odd else pack(text) for x, text in texts.items()}


def written(path, content):
    if isinstance(content, bytes):
        path.write_bytes(content)
        return path
    path.mkdir()
    for name, data in content.items():
        os.utime(written(path / name, data), (1e9, 1e9))
    return path


def outcome(path):
    dataset = postcrunch.open(path, chunk_size="16MB", workers=1)
    rows = dataset.sql("select id, text from posts order by id").to_pylist()
    return rows, dataset.ledger.read, list(dataset.ledger.warnings())


SOURCES = {  # only an archive of over a megabyte is opened member by member
    "plain": files,
    "gzip": lambda: files(gzip.compress),
    "tar": lambda: tarred(files() | {"z": b" " * (1 << 20)}),
    "zip": lambda: zipped(files() | {"z": Random(0).randbytes(1 << 20)}, buffer=Pipe),
    "stored zip": lambda: zipped(
        files() | {"y": lines(900, 400), "z": b" " * (1 << 20)}, zipfile.ZIP_STORED
    ),
    "damaged zip": lambda: SOURCES["stored zip"]().replace(b"hello", b"jello", 1),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SOURCES)
def test_together_as_one_by_one(tmp_path, monkeypatch, name):
    path, joined, part = written(tmp_path / "in", SOURCES[name]()), [], small_files._json_in
    monkeypatch.setattr(small_files, "_json_in", lambda x: joined.append(x) or part(x))
    together = outcome(path)
    assert joined or name == "damaged zip"
    monkeypatch.setattr(system_calls, "FEWEST_FILES", 10**9)
    assert together == outcome(path) and len(together[0]) > 500


def test_a_listing_has_what_stat_says(tmp_path):
    folder = written(tmp_path / "in", files(is_odd=False))
    written(folder / "100 inside", {"a": b"1"})
    (folder / "link").symlink_to(folder / "000é")
    os.mkfifo(folder / "pipe")
    entries = list(entries_of(str(folder), lambda _: False))
    assert [x.path for x in entries] == sorted(str(x) for x in folder.rglob("*") if x.is_file())
    for entry, status in ((x, os.stat(x.path)) for x in entries):  # noqa: PTH116
        expected = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        assert entry.stamp[1:5] == expected
    (folder / "broken").symlink_to(folder / "nothing")
    with pytest.raises(postcrunch.InputError, match="broken: No such file"):
        list(entries_of(str(folder), lambda _: False))


def test_which_names_are_hidden():
    assert all(map(is_ignored, [".a", "a/.b/c", "...", "..a", "__MACOSX/a", "a/b.JPG"]))
    assert not any(map(is_ignored, ["./a", "../a", "a/./b", "a.b", "a__MACOSX", ".."]))


CHANGES = {
    "was deleted": lambda path: path.unlink(),
    "shrank": lambda path: os.truncate(path, 9),
    "was written to": lambda path: path.write_bytes(path.read_bytes().replace(b"hello", b"jello")),
    "was replaced": lambda path: written(path.with_name(".new"), path.read_bytes()).replace(path),
}


@pytest.mark.parametrize("message", CHANGES)
def test_one_changed_file_among_many_is_named(tmp_path, monkeypatch, message):
    folder, read = written(tmp_path / "in", files(is_odd=False)), small_files.read_into

    def changed_and_read(*arguments):
        CHANGES[message](folder / "100é")
        return read(*arguments)

    monkeypatch.setattr(tasks, "SAMPLED_FILES", 0)
    monkeypatch.setattr(small_files, "read_into", changed_and_read)
    with pytest.raises(postcrunch.InputError, match=f"100é {message}"):
        outcome(folder)
