"""However a write ends, the store opens at its last commit, and the same command finishes it."""

import errno
import io
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from helpers import COMMAND, DATA, cli, default_signals, dump, jsonl, tweet

import postcrunch
from postcrunch.ingest import upkeep
from postcrunch.store import Store

pytestmark = pytest.mark.slow


def contents(folder):
    """The ledger and all rows of the last commit, read without the engine."""
    with Store.reading(str(folder)) as store:
        rows = [
            repr(row | {"position": None})
            for part in store.manifest.parts
            for row in pq.ParquetFile(store.checked(part)).read().to_pylist()
        ]
        # A refresh of some of the sources adds their sightings once more.
        sightings = {row for row in rows if "'followers'" in row}
        return store.manifest.ledger, sorted([*sightings, *(x for x in rows if x not in sightings)])


def is_tidy(folder):
    listed = upkeep.info(str(folder))["parts"]
    return len(list(folder.rglob("*.parquet"))) == listed and not (folder / "staging").exists()


class Disk:
    """Fails at the given change to a folder and at every one after it, as a dead process would.

    The write that fails leaves half of its bytes.
    """

    def __init__(self, patch, folder, fails_at):
        self.steps, self._fails_at, self._folder = [], fails_at, str(folder)
        for name in ("fsync", "replace", "mkdir", "unlink", "rmdir"):
            patch.setattr(os, name, self._guarded(name, getattr(os, name)))
        opened, disk = Path.open, self

        class Torn(io.FileIO):
            def write(self, data):
                half = super().write(memoryview(data)[: len(data) // 2])
                disk.step("write", self.name)
                return half + super().write(memoryview(data)[half:])

        def open_(path, mode="r", *more, **how):
            if "w" not in mode:
                return opened(path, mode, *more, **how)
            self.step("create", path)
            return Torn(path, "w") if "b" in mode else io.TextIOWrapper(Torn(path, "w"))

        patch.setattr(Path, "open", open_)

    def step(self, name, path):
        self.steps.append((name, path))
        if len(self.steps) > self._fails_at:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def _guarded(self, name, function):
        def guarded(path, *more, **how):
            if name == "fsync" or how.get("dir_fd") or str(path).startswith(self._folder):
                self.step(name, path)
            return function(path, *more, **how)

        return guarded


def stop_at_every_step(write, start, folder):
    """Returns the steps of a write that nothing stops."""

    def reset():
        shutil.rmtree(folder, ignore_errors=True)
        if start:
            shutil.copytree(start, folder)

    reset()
    before = contents(folder) if start else ({}, [])
    write()
    after = contents(folder)
    for step in range(500):
        reset()
        with pytest.MonkeyPatch.context() as patch:
            disk = Disk(patch, folder, step)
            try:
                write()
            except OSError as error:
                assert error.errno == errno.ENOSPC
            else:
                assert len(disk.steps) <= step, "a failure went unnoticed"
                return disk.steps
        if folder.exists():
            assert contents(folder) in (before, after), disk.steps[step]
        write()
        assert contents(folder) == after, disk.steps[step]
        assert is_tidy(folder), disk.steps[step]
    raise AssertionError("the write never ends")


@pytest.fixture
def start(tmp_path):
    for number in (1, 2):
        source = jsonl(tmp_path / f"{number}.json", [tweet(number), tweet(number + 10)])
        postcrunch.open(source).ingest(tmp_path / "start")
    return tmp_path / "start"


@pytest.mark.parametrize("first", [True, False])
def test_an_ingest_stopped_at_every_write_rename_and_sync(start, tmp_path, first):
    source = jsonl(tmp_path / "new.json", map(tweet, [3] if first else [3, 1, 3]))
    dataset = postcrunch.open(source, chunk_size=300, workers=1)
    folder = tmp_path / "store"
    steps = stop_at_every_step(lambda: dataset.ingest(folder), None if first else start, folder)
    names = [name for name, _ in steps]
    assert min(map(names.count, ("write", "replace", "fsync"))) >= 4
    # The manifest's bytes are synced before its rename, and its folder after.
    commit = max(at for at, name in enumerate(names) if name == "replace")
    assert Path(steps[commit][1]).name == "manifest.json.tmp"
    assert names[commit - 1] == names[commit + 1] == "fsync"


@pytest.mark.parametrize("write", [upkeep.compact, lambda x: postcrunch.open(x).forget("1")])
def test_compact_and_forget_stopped_at_every_step(start, tmp_path, write):
    folder = tmp_path / "store"
    assert len(stop_at_every_step(lambda: write(str(folder)), start, folder)) > 10


def test_the_upgrade_of_a_version_1_store_stopped_at_every_step(tmp_path):
    newer = jsonl(tmp_path / "new.json", [tweet(1, favorite_count=5, label="x"), tweet(5)])
    dataset, folder = postcrunch.open(newer, keep="label", workers=1), tmp_path / "store"
    old = DATA / "store-v1"
    assert len(stop_at_every_step(lambda: dataset.ingest(folder), old, folder)) > 10
    assert upkeep.info(str(folder))["format_version"] == 2


@pytest.mark.parametrize("is_whole", [True, False])
def test_a_refresh_stopped_at_every_step(start, tmp_path, is_whole):
    sources, folder = () if is_whole else (tmp_path / "1.json",), tmp_path / "store"
    dataset = postcrunch.open(*sources, keep="user.screen_name", workers=1)
    assert len(stop_at_every_step(lambda: dataset.ingest(folder, refresh=True), start, folder)) > 10


@pytest.fixture(scope="module")
def big(tmp_path_factory):
    """A file of many chunks, and what a store holds after an undisturbed ingest of it."""
    folder = tmp_path_factory.mktemp("big")
    source = dump(folder / "big.json", count=600)
    postcrunch.open(source, chunk_size=source.stat().st_size // 40).ingest(folder / "clean")
    return [source, "--chunk-size", source.stat().st_size // 40], contents(folder / "clean")


def test_signals_at_random_moments_with_a_reader_throughout(big, start):
    (arguments, _), seen, done = big, [], threading.Event()
    clean = shutil.copytree(start, start.with_name("clean"))
    postcrunch.open(arguments[0], chunk_size=arguments[2]).ingest(clean)

    def read():
        while not done.wait(0.25):
            try:
                seen.append(len(postcrunch.open(start, workers=1).posts()))
            except Exception as error:
                seen.append(error)

    (reader := threading.Thread(target=read)).start()
    rng, command = random.Random(0), [*COMMAND, "ingest", *map(str, arguments), "--store", start]
    try:
        for death in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGKILL):
            # A moment is chosen by progress and not by the clock, so that it falls in the work.
            goal = len(list(start.glob("staging/*"))) + rng.randrange(4, 20)
            with subprocess.Popen(
                command, stderr=subprocess.DEVNULL, preexec_fn=default_signals
            ) as process:
                while process.poll() is None and len(list(start.glob("staging/*"))) < goal:
                    time.sleep(0.002)
                process.send_signal(death)
            assert upkeep.verify(str(start)) == []
        said = cli("ingest", *arguments, "--store", start).errors
    finally:
        done.set()
        reader.join()
    assert "resumed" in said or "nothing is new" in said
    assert contents(start) == contents(clean)
    assert is_tidy(start)
    assert seen
    assert set(seen) <= {4, 604}


@pytest.mark.skipif(sys.platform != "linux", reason="the limit's effect differs elsewhere")
def test_a_disk_that_takes_the_chunks_but_not_the_manifest(big, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    (arguments, clean), store = big, tmp_path / "store"
    said = cli("ingest", *arguments, "--store", store, preexec_fn=limit, code=1).errors
    assert os.strerror(errno.EFBIG) in said
    assert contents(store) == ({}, [])
    assert re.search(r"resumed: (\d+) of \1 ", cli("ingest", *arguments, "--store", store).errors)
    assert contents(store) == clean
