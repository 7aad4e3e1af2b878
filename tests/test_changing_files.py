"""A source that changes during a run is an error that names it, unless it only grows."""

import gzip
import io
import os
import pickle
import signal
import subprocess
import sys
from zipfile import ZIP_STORED

import pyarrow as pa
import pyarrow.parquet
import pytest
from helpers import jsonl, tweet
from packing import lines, tarred, zipped

import postcrunch
from postcrunch.engine import tasks
from postcrunch.sources import chunks, stamps
from postcrunch.sources.entries import entries_of


def in_a_zip(first, count):
    return zipped(
        {f"{x}.json": lines(first + x * count // 2, count // 2) for x in (0, 1)}, ZIP_STORED
    )


def parquet(first, count):
    ids = [str(first + i) for i in range(count)]
    table, out = pa.table({"id": ids, "text": ids, "username": ids}), io.BytesIO()
    pyarrow.parquet.write_table(table, out, compression="none")
    return out.getvalue()


KINDS = {
    "spans": (lines, 2000),
    "small": (lines, 4),
    "gzip": (lambda *how: gzip.compress(lines(*how), 0), 2000),
    "zip": (in_a_zip, 2000),
    "tar": (lambda *how: tarred({"a.json": lines(*how)}), 2000),
    "parquet": (parquet, 2000),
}


def renamed_over(path, make):
    path.with_name(".new").write_bytes(make(1))
    path.with_name(".new").replace(path)


def overwritten(path, data):
    with path.open("r+b") as file:
        file.write(data)


CHANGES = {
    "renamed over": (renamed_over, "was replaced"),
    "same size": (lambda path, make: overwritten(path, make(1)), "was rewritten"),
    "larger": (lambda path, make: overwritten(path, make(2)), "was rewritten"),
    "truncated": (lambda path, _: os.truncate(path, 9), "shrank"),
    "deleted": (lambda path, _: path.unlink(), "was deleted"),
}


def opened(path, change, early=False):
    """A dataset that makes the change once: before the first byte is read, or after some."""
    pending = [change]

    def progress(done, _):
        if (done or early) and pending:
            pending.pop()()

    return postcrunch.open(path, chunk_size=20_000, workers=1, progress=progress)


@pytest.mark.slow
@pytest.mark.parametrize("early", [True, False])
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("kind", KINDS)
def test_a_changed_source_is_named(tmp_path, kind, change, early):
    (make, count), (alter, message), path = KINDS[kind], CHANGES[change], tmp_path / "source"
    path.write_bytes(make(100_000, count))
    os.utime(path, (1e9, 1e9))
    dataset = opened(path, lambda: alter(path, lambda times: make(200_000, count * times)), early)
    with pytest.raises(postcrunch.InputError, match=f"{path} {message}"):
        dataset.summary()


@pytest.mark.parametrize("can_map", [True, False])
@pytest.mark.parametrize("kind", ["spans", "small", "gzip", "tar"])
def test_a_source_may_grow(tmp_path, monkeypatch, kind, can_map):
    (make, count), path = KINDS[kind], tmp_path / "source"
    path.write_bytes(make(100_000, count))
    os.utime(path, (1e9, 1e9))
    monkeypatch.setattr(chunks, "CAN_MAP", can_map)

    def append():
        with path.open("ab") as file:
            file.write(make(200_000, count))

    assert opened(path, append, early=True).summary()["read"].to_pylist() == [count]


def test_a_change_between_the_samples_is_told_by_the_time(tmp_path):
    path, data = tmp_path / "source", lines(100_000, 2000)
    path.write_bytes(data)
    os.utime(path, (1e9, 1e9))
    with pytest.raises(postcrunch.InputError, match="was written to"):
        opened(path, lambda: overwritten(path, data.replace(b"100050", b"200050"))).summary()


def test_a_file_with_no_sample_may_not_change(tmp_path, monkeypatch):
    path = jsonl(tmp_path / "source", [tweet(1)])
    os.utime(path, (1e9, 1e9))
    monkeypatch.setattr(tasks, "SAMPLED_FILES", 0)
    with pytest.raises(postcrunch.InputError, match="was written to"):
        opened(path, lambda: overwritten(path, lines(5, 2)), early=True).summary()


def test_new_permissions_are_no_change(tmp_path):
    path = jsonl(tmp_path / "source", map(tweet, range(1, 2001)))
    assert opened(path, lambda: path.chmod(0o400)).summary()["posts"].to_pylist() == [2000]


def test_another_node_may_number_the_file_differently(tmp_path, monkeypatch):
    path = jsonl(tmp_path / "source", [tweet(1)])
    [entry] = entries_of(str(path), lambda _: False)
    stamp = pickle.loads(pickle.dumps(entry.stamp.sampled(str(path))))
    monkeypatch.setattr(stamps, "HOST", "another")
    renamed_over(path, lambda _: path.read_bytes())
    assert stamp.change_in(str(path)) is None
    renamed_over(path, lambda _: lines(2, 1))
    assert stamp.change_in(str(path)) == "was rewritten"


# The file is cut once a window is mapped, just before the step that is named first touches it.
CUT_UNDER = """
import os, sys
import postcrunch
from postcrunch.sources.chunks import Chunk, FileView
path, step, skin = sys.argv[1:]
owner = {"view": FileView, "rejection": Chunk}[step]
real = getattr(owner, step)
def cutting(*arguments, **options):
    if step == "rejection":
        os.truncate(path, 0)
    found = real(*arguments, **options)
    os.truncate(path, 0)
    return found
setattr(owner, step, cutting)
if skin == "command":
    import runpy
    sys.argv = ["postcrunch", "summary", path, "--chunk-size", "100000"]
    runpy.run_module("postcrunch", run_name="__main__")
try:
    postcrunch.open(path, chunk_size=100_000).summary()
except postcrunch.InputError as error:
    print(error, file=sys.stderr)
"""


def python(*arguments, **env):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=180, env=os.environ | env
    )


@pytest.mark.slow
@pytest.mark.parametrize("step", ["view", "rejection"])
@pytest.mark.parametrize(("skin", "code"), [("command", 2), ("library", 0)])
def test_a_process_outlives_truncation_under_a_mapping(tmp_path, step, skin, code):
    path, temporary = tmp_path / "source", tmp_path / "temporary"
    path.write_bytes(lines(1, 100) + b"stray\n" + lines(101, 3000))
    temporary.mkdir()
    done = python("-X", "faulthandler", "-c", CUT_UNDER, path, step, skin, TMPDIR=str(temporary))
    assert done.returncode == code, done.stderr
    assert f"{path} shrank while it was being read" in done.stderr
    assert not list(temporary.iterdir())


@pytest.mark.parametrize("cause", ["theirs[5000]", "os.kill(os.getpid(), signal.SIGBUS)"])
def test_any_other_bus_error_goes_to_the_earlier_handler(tmp_path, cause):
    path = jsonl(tmp_path / "source", map(tweet, range(1, 101)))
    script = f"""
import mmap, os, resource, signal, sys
from postcrunch.sources.mapping import mapped
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
file = open(sys.argv[1], "r+b")
ours, theirs = mapped(file.fileno(), 0, 9000, print), mmap.mmap(file.fileno(), 0)
file.truncate(0)
{cause}
"""
    done = python("-X", "faulthandler", "-c", script, path)
    assert done.returncode == -signal.SIGBUS
    assert "Fatal Python error: Bus error" in done.stderr
