"""What differs between systems gives the same behaviour. These run on Linux, macOS and Windows."""

import gzip
import os
import subprocess
import sys
import threading
import time

import pytest
from helpers import COMMAND, DATA, cli, cli_json, dump, jsonl, tweet

import postcrunch
from postcrunch import system
from postcrunch.engine.checksums import _short_names
from postcrunch.sources.entries import expand
from postcrunch.store import disk
from postcrunch.store.folder import Store

WITHOUT_POSIX = """
import mmap, os, signal, sys, warnings
from postcrunch import system
from postcrunch.system import posix

# Only the module for this system keeps them, and it says that Linux's shortcuts are not there.
posix.os = type(os)("os")
vars(posix.os).update(vars(os))
system.IS_LINUX = system.CAN_REMOVE_OPEN_FILES = False
sys.modules.update(dict.fromkeys("fcntl resource termios pty tty pwd grp".split()))
for module, names in {
    os: "pread preadv pwrite readv writev fork nice sysconf sched_getaffinity getsid getpgrp "
    "fdatasync posix_fadvise mkfifo statvfs O_CLOEXEC O_NONBLOCK O_DIRECTORY",
    signal: "SIGHUP SIGBUS SIGPIPE SIGALRM alarm setitimer",
    mmap: "MAP_PRIVATE MAP_SHARED MAP_ANONYMOUS PROT_READ",
}.items():
    for name in names.split():
        vars(module).pop(name, None)
warnings.filterwarnings("error", category=EncodingWarning, module="postcrunch")
from postcrunch.cli import main
main()
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="there is nothing to hide")
def test_nothing_else_needs_posix_or_the_locales_encoding(tmp_path):
    (sources := tmp_path / "dumps").mkdir()
    dump(sources / "large.json", count=500)
    for number in range(70):
        jsonl(sources / f"{number}.json", [tweet(number + 1, text="#café")])
    (sources / "a.gz").write_bytes(gzip.compress(dump(tmp_path / "a", seed=1).read_bytes(), 0))
    (sources / "a.csv").write_bytes("id,user,text\r\n1,wren,#thé\r\n".encode())
    (sources / "a.ods").write_bytes((DATA / "posts.ods").read_bytes())

    def hidden(*arguments):
        command = [sys.executable, "-X", "warn_default_encoding", "-c", WITHOUT_POSIX, *arguments]
        done = subprocess.run(command, capture_output=True, cwd=tmp_path)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    postcrunch.open(sources).write("tags", expected := tmp_path / "tags.txt", top=0)
    assert hidden("tags", sources, "--top", "0", "--profile", "p.json") == expected.read_bytes()
    hidden("ingest", sources, "--store", "store", "--chunk-size", "100kB")
    assert hidden("tags", "store", "--top", "0") == expected.read_bytes()
    hidden("report", "store", "--query", "coffee", "--out", "report")
    assert (tmp_path / "report" / "index.html").exists()


@pytest.mark.slow
def test_text_is_utf_8_with_lf_in_any_locale_and_a_star_stays(tmp_path):
    jsonl(tmp_path / "潮.json", [tweet(1, text="flights #潮")])
    (tmp_path / "flightless").touch()
    how = {"cwd": tmp_path, "env": {"PYTHONIOENCODING": "cp1252"}}
    tags = cli("tags", "*.json", "--query", "flight*", **how)
    explained = cli("explain", "source", "潮.json", **how)
    for printed in tags.stdout, explained.stdout, cli("tags", "海", code=2, **how).stderr:
        assert b"\r" not in printed and {"潮", "海"} & set(printed.decode())


@pytest.mark.slow
def test_bytes_are_read_as_they_are(tmp_path):
    """In text mode, Windows drops a CR before an LF, and ends a file at Ctrl-Z."""
    packed = gzip.compress(b'id,text\r\n1,"a\r\nb\x1ac"\r\n2,d\r\n', 0)
    (path := tmp_path / "a.gz").write_bytes(packed)
    assert postcrunch.open(path).posts()["text"].to_pylist() == ["a\r\nb\x1ac", "d"]
    assert [x["text"] for x in cli_json("posts", "-", stdin=packed)] == ["a\r\nb\x1ac", "d"]


@pytest.mark.slow
def test_a_reader_that_leaves_is_no_failure(tmp_path):
    command = [*COMMAND, "posts", dump(tmp_path / "a.json", count=2000), "--format", "jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"error" not in process.stderr.read()
    assert process.returncode == 0


HOLDER = """
import sys
from postcrunch import system
file = open(sys.argv[1], "rb" if sys.argv[2] == "shared" else "ab")
system.lock_shared(file) if sys.argv[2] == "shared" else system.try_lock(file)
print(flush=True)
input()
"""


@pytest.mark.parametrize("kind", ["shared", "alone"])
def test_a_lock_holds_between_processes_until_its_holder_dies(tmp_path, kind):
    (path := tmp_path / "lock").touch()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, path, kind], **pipes) as holder:
        holder.stdout.readline()
        with path.open("ab") as file:
            assert not system.try_lock(file)
        if kind == "shared":
            with path.open("rb") as file:
                system.lock_shared(file)  # which would wait for any other kind
        holder.kill()
    with path.open("ab") as file:
        assert any(system.try_lock(file) or time.sleep(0.1) for _ in range(50))  # Windows may lag


def test_a_store_in_an_awkward_folder_has_one_writer_and_keeps_a_readers_files(tmp_path):
    store = tmp_path / "l'été [1] 潮"
    for id in (1, 2):
        postcrunch.open(jsonl(tmp_path / f"{id}.json", [tweet(id)])).ingest(store)
    assert postcrunch.open(store).sql("select id from posts order by id")["id"].to_pylist() == [
        "1",
        "2",
    ]
    with Store.writing(str(store)) as writer:
        with pytest.raises(postcrunch.PostcrunchError, match="another process is writing"):
            postcrunch.open(tmp_path / "1.json").ingest(store)
        (stray := store / "posts" / "stray.parquet").touch()
        with Store.reading(str(store)), Store.reading(str(store)):
            assert writer.tidy() == 1 and stray.exists()
        assert writer.tidy() == 0 and not stray.exists()


def test_a_file_is_replaced_though_a_reader_has_it_for_a_moment(tmp_path):
    disk.replace(path := tmp_path / "manifest", b"old")
    closing = threading.Timer(0.1, path.open("rb").close)
    closing.start()
    disk.replace(path, b"new")
    closing.join()
    assert path.read_bytes() == b"new"


def test_a_change_shows_though_the_files_time_is_set_back(tmp_path):
    path, store = jsonl(tmp_path / "a.json", [tweet(1)]), tmp_path / "store"
    os.utime(path, (1e9, 1e9))
    postcrunch.open(path).ingest(store)
    os.utime(jsonl(path, [tweet(2)]), (1e9, 1e9))
    postcrunch.open(path).ingest(store)
    assert "2" in postcrunch.open(store).posts()["id"].to_pylist()


def test_no_other_case_of_a_name_overwrites_an_input(tmp_path):
    source, store = jsonl(tmp_path / "a.json", [tweet(1)]), tmp_path / "store"
    if not (tmp_path / "A.JSON").exists():
        pytest.skip("this disk tells cases apart")
    postcrunch.open(source).ingest(store)
    for out in ("A.JSON", "STORE/Manifest.json", "store/POSTS/new.json"):
        with pytest.raises(postcrunch.InputError, match="would be overwritten"):
            postcrunch.open(source, store).write("tags", tmp_path / out)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs fcntl")
def test_what_macos_needs(tmp_path, monkeypatch):
    import fcntl

    source, store, flushed = jsonl(tmp_path / "a.json", [tweet(1)]), tmp_path / "café", []
    postcrunch.open(source).ingest(store)
    monkeypatch.setattr(system.posix, "sys", type("sys", (), {"platform": "darwin"}))
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: flushed.append(command))
    disk.replace(tmp_path / "file", b"")
    assert flushed == [51, 51]  # the file and its folder
    with pytest.raises(postcrunch.InputError, match="is part of a store"):
        postcrunch.open(source).write("tags", store / "MANIFEST.json")
    assert system.place_of(store) == system.place_of(tmp_path / "CAFE\u0301")


def test_names_have_one_order_and_spelling_whatever_the_separator(tmp_path):
    for folder in ("a", "a1"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "x").touch()
    paths = expand(f"{tmp_path.as_posix()}/*/x")
    assert list(_short_names(paths).values()) == ["a/x", "a1/x"]
    if sys.platform == "win32":
        assert list(_short_names([r"C:\a/x", r"D:\y"]).values()) == ["C:/a/x", "D:/y"]


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has no such limit")
def test_a_process_can_limit_its_memory():
    script = """
from postcrunch import system
system.lower_priority()
assert 1 << 20 < system.peak_memory() < system.physical_memory()
system.limit_memory(1 << 29)
print(len(bytes(1 << 20)), flush=True)
bytes(1 << 30)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert done.stdout.strip() == b"1048576" and b"MemoryError" in done.stderr
