"""A real Dask cluster on loopback gives the local answers, though it loses a worker."""

import contextlib
import os
import signal

import pytest
from distributed import Client, LocalCluster
from helpers import cli
from questions import answers, collection

import postcrunch
from postcrunch.errors import InputError

pytestmark = pytest.mark.slow

QUESTIONS = [("posts", {}), ("accounts", {}), ("edges", {})]


@pytest.fixture(scope="module")
def client():
    how = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **how) as cluster,
        Client(cluster) as found,
    ):
        yield found


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    return collection(tmp_path_factory.mktemp("raw") / "dumps")


@contextlib.contextmanager
def losing_a_worker(client):
    """Options that kill one worker as soon as a first task is done."""
    client.wait_for_workers(2)
    victims = list(client.run(os.getpid).values())[:1]

    def progress(done, _):
        if done and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    yield {"scheduler": client, "chunk_size": 30_000, "progress": progress}
    assert not victims


def test_the_command_line_with_a_relative_path(client, dumps):
    arguments = ["posts", "dumps", "--format", "csv"]
    done = cli(*arguments, "--scheduler", client.scheduler.address, cwd=dumps.parent)
    assert done.stdout == cli(*arguments, cwd=dumps.parent).stdout


def test_a_workers_error_keeps_its_message(client, tmp_path):
    (bad := tmp_path / "bad.bin").write_bytes(b"\0\1\2")
    with pytest.raises(InputError, match="no known format"):
        postcrunch.open(bad, scheduler=client).summary()


def test_a_query_outlives_a_worker(client, dumps, tmp_path):
    with losing_a_worker(client) as options:
        postcrunch.open(dumps, **options).write("posts", tmp_path / "dask.jsonl")
    postcrunch.open(dumps).write("posts", tmp_path / "local.jsonl")
    assert (tmp_path / "dask.jsonl").read_bytes() == (tmp_path / "local.jsonl").read_bytes()


def test_an_ingest_outlives_a_worker(client, dumps, tmp_path):
    with losing_a_worker(client) as options:
        postcrunch.open(dumps, **options).ingest(tmp_path / "store")
    assert answers([tmp_path / "store"], QUESTIONS) == answers([dumps], QUESTIONS)
