"""The same bytes from any number of real ranks, and no job that hangs or repeats itself."""

import json
import re
import subprocess
import sys
import time

import pytest
import questions
from helpers import COMMAND, cli, dump, jsonl, tweet
from histories import History
from ranks import IS_OPEN_MPI, LAUNCHER, command_on, launch

import postcrunch

pytestmark = pytest.mark.slow

CHUNK_BYTES = 40_000
OF_A_STORE = re.compile(r"store/|stored/(methods|\.postcrunch)")  # its parts depend on the ranks
STORES_CHECKSUM = re.compile(rb"[\d,]+ bytes, commit \d+, whose manifest has XXH128 \w+")


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    names = (path.relative_to(folder) for path in found)
    kept = (str(x) for x in names if not OF_A_STORE.match(str(x)))
    return {x: STORES_CHECKSUM.sub(b"", (folder / x).read_bytes()) for x in kept}


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    return questions.collection(tmp_path_factory.mktemp("raw") / "dumps")


@pytest.fixture(scope="module")
def expected(dumps, tmp_path_factory):
    questions.write_everything(dumps, out := tmp_path_factory.mktemp("local"), None)
    return files_in(out)


@pytest.mark.parametrize("ranks", [1, 2, 3, 7])
def test_every_analysis_flatten_and_ingest_give_the_local_bytes(dumps, expected, tmp_path, ranks):
    done = launch(ranks, sys.executable, questions.__file__, dumps, tmp_path, CHUNK_BYTES)
    assert done.returncode == 0, done.stderr
    assert len(expected) > len(questions.EVERY_ANALYSIS)
    assert files_in(tmp_path) == expected


@pytest.mark.parametrize("seed", [11, 12])
def test_ranks_agree_on_the_latest_state_of_a_shuffled_history(tmp_path, seed):
    history, store = History(seed), tmp_path / "store"
    files = [jsonl(tmp_path / f"{at}.json", x) for at, x in enumerate(history.shuffled_into(2))]

    def on_ranks(*arguments):
        done = launch(3, *COMMAND, *arguments, "--chunk-size", 2000, "--keep", "time_us")
        assert done.returncode == 0, done.stderr
        return done.stdout

    for file in files:
        on_ranks("ingest", file, "--store", store)
    expected = history.shown()
    for sources in (files, [store]):
        rows = json.loads(on_ranks("posts", *sources, "--format", "json"))
        rows = [{name: row[name] for name in expected[0]} for row in rows]
        assert sorted(rows, key=lambda row: row["id"]) == expected


def test_more_ranks_than_records(tmp_path):
    source = jsonl(tmp_path / "two.json", [tweet(2), tweet(1, author=2)])
    questions.write_everything(source, tmp_path / "local", None)
    done = launch(3, sys.executable, questions.__file__, source, tmp_path / "ranks", 100)
    assert done.returncode == 0, done.stderr
    assert files_in(tmp_path / "ranks") == files_in(tmp_path / "local")


def test_wrong_guesses_are_put_right_across_ranks_and_one_rank_prints(tmp_path):
    source = questions.misleading(tmp_path / "minified.json")
    arguments = ["posts", source, "--format", "csv"]
    profile = tmp_path / "profile.json"
    done = launch(4, *COMMAND, *arguments, "--chunk-size", 100_000, "--profile", profile)
    local = cli(*arguments)
    assert (done.stdout.splitlines(), done.errors) == (
        local.stdout.decode().splitlines(),
        local.errors,
    )
    ranks = json.loads(profile.read_text())["ranks"]
    assert any(rank["tasks"][0]["read_again"] for rank in ranks[1:])
    assert all(sum(task["posts"] for task in rank["tasks"]) for rank in ranks)
    tasks = [task for rank in ranks for task in rank["tasks"]]
    assert [task["start"] for task in tasks[1:]] == [task["stop"] for task in tasks[:-1]]


def test_a_failing_rank_ends_the_job_with_its_message_and_leaves_nothing(tmp_path):
    good = dump(tmp_path / "good.json", count=100)
    (bad := tmp_path / "bad.bin").write_bytes(b"\0\1\2 no known format")
    (temporary := tmp_path / "temporary").mkdir()
    how = ["--chunk-size", CHUNK_BYTES, "--temp-dir", temporary]
    done = launch(2, *COMMAND, "authors", good, bad, *how)
    assert done.returncode == 2
    assert f"error on rank 1: {bad} is in no known format" in done.stderr
    assert not done.stdout
    assert not list(temporary.iterdir())


def test_an_exception_in_one_ranks_script_ends_the_job(dumps):
    script = f"""
import postcrunch
from postcrunch.engine.communicator import communicator
dataset = postcrunch.open({str(dumps)!r})
dataset.summary()
assert communicator().rank == 0, "rank 1 gives up"
dataset.summary()"""
    done = launch(2, sys.executable, "-c", script)
    assert done.returncode == 1
    assert "rank 1 gives up" in done.stderr


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_a_launcher_that_makes_one_rank_worlds_is_refused(dumps, variable):
    done = cli("summary", dumps, env={variable: "4"}, code=2)
    assert "started 4 processes, but each is in an MPI world of 1" in done.errors
    assert not done.stdout


@pytest.mark.skipif(IS_OPEN_MPI, reason="a flag of MPICH's launcher")
def test_a_launcher_that_gives_no_size_runs_the_job_once(tmp_path):
    source, profile = dump(tmp_path / "a.json", count=50), tmp_path / "profile.json"
    launcher = [*LAUNCHER, "-pmi-port", "-localhost", "127.0.0.1"]
    done = launch(2, *COMMAND, "count", source, "--profile", profile, launcher=launcher)
    assert done.stdout == cli("count", source).stdout.decode(), done.stderr
    assert len(json.loads(profile.read_text())["ranks"]) == 2


def test_a_launch_without_mpi4py_is_refused(dumps):
    script = "import sys; sys.modules['mpi4py'] = None; from postcrunch.cli import main; main()"
    done = launch(2, sys.executable, "-c", script, "summary", dumps)
    assert done.returncode
    assert "Install postcrunch[mpi]" in done.stderr
    assert not done.stdout


# However late the signal comes, there is something left to resume.
NEVER_COMMITS = """
import time
from postcrunch.cli import main
from postcrunch.store import Store
commit = Store.commit
Store.commit = lambda store, new: time.sleep(300) if new.parts else commit(store, new)
main()
"""


def test_a_killed_ingest_resumes_on_another_number_of_ranks(tmp_path):
    source, store = dump(tmp_path / "big.json", count=600), tmp_path / "store"
    ingest, size = ["ingest", source, "--store", store], source.stat().st_size // 100
    first = command_on(2, sys.executable, "-c", NEVER_COMMITS, *ingest, "--chunk-size", size)
    with subprocess.Popen(first, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        while job.poll() is None and len(list(store.glob("staging/*.json"))) < 10:
            time.sleep(0.002)
        job.terminate()  # as Slurm does at the time limit
    done = launch(3, *COMMAND, *ingest)
    assert done.returncode == 0, done.stderr
    assert "resumed: " in done.stderr
    assert postcrunch.open(store).posts() == postcrunch.open(source).posts()


def test_a_cold_cache_that_cannot_be_written(tmp_path):
    source, store = jsonl(tmp_path / "two.json", [tweet(2), tweet(1)]), tmp_path / "store"
    postcrunch.open(source).ingest(store)
    cache = source / "cache"  # not even root can make a folder in a file
    env = {"POSTCRUNCH_CACHE": str(cache), "NUMBA_BOUNDSCHECK": "0"}
    # Finding the repeats in stores needs a kernel, but not the scan's, which is slow to compile.
    done = launch(2, *COMMAND, "summary", store, store, env=env)
    assert done.returncode == 0, done.stderr
    assert "compiling kernels" in done.stderr
    assert "4 read = 2 posts + 2 duplicates" in done.stderr
