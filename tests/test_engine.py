"""What every command shares: each post once, the same bytes however the work is cut, and errors."""

import json
import os
import pty
import signal
import subprocess

import pyarrow as pa
import pytest
from helpers import (
    COMMAND,
    cli,
    cli_json,
    default_signals,
    deletion,
    dump,
    jsonl,
    spill_everything,
    tweet,
    without_compiling,
)
from hypothesis import given, settings
from hypothesis import strategies as st

import postcrunch
from postcrunch.cli import COMMANDS


@pytest.mark.slow
@settings(max_examples=25)
@given(
    st.lists(
        st.lists(st.tuples(st.booleans(), st.integers(1, 9)), min_size=1), min_size=1, max_size=3
    )
)
def test_the_first_copy_wins_unless_it_is_deleted(tmp_path_factory, files):
    folder, first, deleted = tmp_path_factory.mktemp("copies"), {}, set()
    for number, events in enumerate(files):
        records = [
            tweet(id, text=f"{number}/{i}") if post else deletion(id)
            for i, (post, id) in enumerate(events)
        ]
        jsonl(folder / f"{number}.jsonl", records)
        deleted |= {str(id) for post, id in events if not post}
        for record in records:
            first.setdefault(record.get("id_str"), record.get("text"))
    first.pop(None, None)
    dataset, copies = postcrunch.open(folder, chunk_size=300), sum(x for y in files for x, _ in y)
    for keep in (True, False):
        found = dataset.posts(keep_deleted=keep).to_pylist()
        kept = {id: text for id, text in first.items() if keep or id not in deleted}
        assert {row["id"]: row["text"] for row in found} == kept
        assert dataset.ledger.counts() == {
            "read": sum(map(len, files)),
            "posts": len(kept),
            "duplicates": copies - len(first),
            "filtered": len(first) - len(kept),
            "other": sum(map(len, files)) - copies,
            "rejected": 0,
        }


def test_one_id_on_two_platforms_is_two_posts_and_ids_sort_as_numbers(tmp_path):
    rows = [
        {"platform": x, "kind": "post", "id": id, "author_id": id}
        for x, id in (("twitter", "10"), ("other", "10"), ("other", "b"))
    ]
    sources = (
        jsonl(tmp_path / "a", [tweet(10, 10), tweet(9, 9), tweet(100, 100)]),
        jsonl(tmp_path / "b", rows),
    )
    dataset = postcrunch.open(*sources)
    assert dataset.authors()["author_id"].to_pylist() == ["9", "10", "10", "100", "b"]
    assert dataset.ledger.duplicates == 1


def test_an_author_with_no_id_is_a_handle_in_any_case(tmp_path):
    rows = [{"id": i, "text": "x", "username": x} for i, x in enumerate(["Wren", "WREN", "otto"])]
    found = (
        postcrunch.open(jsonl(tmp_path / "a", rows))
        .authors()
        .select(["author_id", "handle", "posts"])
    )
    assert [tuple(row.values()) for row in found.to_pylist()] == [
        (None, "WREN", 2),
        (None, "otto", 1),
    ]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    for seed, shape in enumerate(
        ("pretty", "lines", "pages", "mastodon", "jetstream", "bookmarks")
    ):
        dump(folder / f"{shape}.json", shape, 400, seed // 2)
    return folder


@pytest.mark.slow
def test_the_bytes_are_the_same_for_any_workers_chunks_and_memory(mixed, tmp_path, monkeypatch):
    only = "summary,posts,accounts,edges,authors,tags,timeline,places,travellers,grid,links,related"

    def report(name, **how):
        paths = postcrunch.open(mixed, **how).report(
            tmp_path / name, only, "json", cell_size=1, top=0
        )
        return {path.name: path.read_bytes() for path in paths if path.suffix == ".json"}

    usual = report("usual", workers=1)
    assert len(usual) == 13  # with the methods
    assert report("cut", workers=3, chunk_size=20_011) == usual
    spill_everything(monkeypatch)
    (tmp_path / "spill").mkdir()
    spilled = []
    watch = lambda *_: spilled.extend((tmp_path / "spill").rglob("*.parquet"))  # noqa: E731
    assert (
        report("spilled", chunk_size=200_000, temp_dir=tmp_path / "spill", progress=watch) == usual
    )
    assert spilled
    assert not list((tmp_path / "spill").iterdir())


@pytest.mark.slow
def test_files_folders_globs_and_standard_input_agree(mixed):
    joined = b"\n".join(path.read_bytes() for path in sorted(mixed.iterdir()))
    expected = cli_json("summary", mixed)
    assert expected["duplicates"] == 400
    assert cli_json("summary", f"{mixed}/*.json") == expected
    assert cli_json("summary", "-", stdin=joined) == expected


def test_the_library_is_lazy_and_returns_arrow(tmp_path):
    dataset = postcrunch.open(tmp_path / "later")
    jsonl(tmp_path / "later", [tweet(1)])
    assert isinstance(dataset.authors(), pa.Table)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--tz", "Mars/Olympus"], "no IANA time zone"),
        (["--since", "yesterday"], "no date like"),
        (["--memory", "lots"], "no size like"),
        (["--workers", "0"], "--workers is from 1"),
        (["--top", "-1"], "--top"),
        (["--column", "colour=x"], 'no field is called "colour"'),
        (["--format", "gexf"], "--format"),
    ],
)
def test_bad_usage_exits_2_and_names_the_cause(mixed, options, message):
    assert message in cli("authors", mixed, *options, code=2).errors


@pytest.mark.slow
def test_a_source_is_never_overwritten_nor_an_output_by_a_failed_run(tmp_path):
    path, old = jsonl(tmp_path / "a.jsonl", [tweet(1)]), jsonl(tmp_path / "old.jsonl", [1])
    before = path.read_bytes()
    cli("posts", path, "--out", path, code=2)
    cli("posts", tmp_path / "missing", "--out", old, code=2)
    assert (path.read_bytes(), old.read_text()) == (before, "1\n")


@pytest.mark.slow
@pytest.mark.parametrize("format", ["csv", "json", "table", "xlsx"])
def test_a_report_in_its_source_s_folder_can_be_made_again(tmp_path, format):
    jsonl(tmp_path / "a.jsonl", [tweet(1)])
    first = postcrunch.open(tmp_path).report(tmp_path / "out", format=format)
    jsonl(tmp_path / "b.jsonl", [tweet(2, author=7)])
    before = first[1].read_bytes()
    assert postcrunch.open(tmp_path).report(tmp_path / "out", format=format) == first
    assert first[1].read_bytes() != before


def test_a_key_that_is_first_of_use_late_is_read(tmp_path):
    """The scan leaves out `id` for as long as every record has `id_str`."""
    early = [tweet(x, pad="x" * 2000) | {"id": 0} for x in range(1, 201)]
    late = {"id": 777, "text": "hi", "user": {"id": 8}}
    path = jsonl(tmp_path / "a", [*early, late, *early[:50]])
    os.utime(path, (0, 0))
    dataset = postcrunch.open(path, workers=1, chunk_size="64KB")
    rows = dataset.authors().to_pylist()
    assert [(x["author_id"], x["posts"]) for x in rows] == [("1", 200), ("8", 1)]
    assert (dataset.ledger.read, dataset.ledger.rejected) == (251, 0)


@pytest.mark.slow
@pytest.mark.parametrize("piped", [False, True])
def test_a_format_that_first_comes_late_is_read_whole(tmp_path, piped):
    """The scan looks only for the keys of the formats that it has met."""
    status = {"uri": "u", "content": "", "account": {"id": "9", "acct": "wren"}}
    late = [status, {"colour": "red"}, {"delete": {"status": {"id": 1}}}]
    path = jsonl(tmp_path / "a", [*(tweet(x, pad="x" * 20_000) for x in range(1, 1001)), *late])
    source, stdin = ("-", path.read_bytes()) if piped else (path, None)
    done = cli("authors", source, "--format", "json", "--chunk-size", "3MB", stdin=stdin)
    assert "1,003 read = 1,000 posts + 0 duplicates + 1 filtered + 2 other" in done.errors
    assert [x["posts"] for x in json.loads(done.stdout)] == [999, 1]
    assert json.loads(done.stdout)[1]["handle"] == "wren"


@pytest.mark.slow
@pytest.mark.parametrize("place", [0, 150, 300])
def test_a_notice_reaches_reposts_that_were_read_before_or_after_it(tmp_path, place):
    records = [tweet(x, retweeted_status=tweet(x % 3 + 1)) for x in range(10, 310)]
    records.insert(place, deletion(2))
    dataset = postcrunch.open(jsonl(tmp_path / "a", records), chunk_size=997, workers=3)
    assert dataset.authors()["posts"].to_pylist() == [200]
    assert (dataset.ledger.read, dataset.ledger.filtered) == (301, 100)


@pytest.mark.slow
def test_a_closed_pipe_ends_quietly(mixed):
    with subprocess.Popen(
        [*COMMAND, "posts", mixed, "--format", "csv"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert (without_compiling(process.stderr.read().decode()), process.wait()) == ("", 0)


@pytest.mark.slow
@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_ends_quietly_and_leaves_no_files(tmp_path, sign):
    command = [*COMMAND, "summary", "-", "--temp-dir", tmp_path]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=default_signals
    ) as process:
        process.stdin.write(
            (json.dumps(tweet(1)) + "\n").encode() * 20_000
        )  # more than a pipe holds
        process.stdin.flush()
        process.send_signal(sign)
        assert process.wait(60) == 130
        assert not without_compiling(process.stderr.read().decode()).strip()
    assert not list(tmp_path.iterdir())


def test_a_terminal_gets_a_progress_bar(mixed):
    ours, theirs = pty.openpty()
    command = [*COMMAND, "summary", mixed, "--chunk-size", "50000"]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ):
        shown = b""
        while b"rejected" not in shown:
            shown += os.read(ours, 1 << 16)
    assert b" MB" in shown
    assert b"/s" in shown


def test_help_imports_no_heavy_library():
    done = cli("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert all(name in done.stdout.decode() for name in COMMANDS)
    assert not [
        x for x in ("numpy", "pyarrow", "duckdb", "rich", "fastapi") if f" {x}\n" in done.errors
    ]


@pytest.mark.slow
def test_a_warm_run_imports_neither_numba_nor_pandas(mixed):
    cli("summary", mixed)  # whose table has times
    imports = cli("summary", mixed, env={"PYTHONPROFILEIMPORTTIME": "1"}).errors
    assert " duckdb\n" in imports
    assert not [x for x in ("numba", "pandas.core") if f" {x}\n" in imports]


def test_generate_is_seeded_and_stops_at_its_size():
    one, again, other = (cli("generate", "--size", "200KB", "--seed", x).stdout for x in (1, 1, 2))
    assert one == again != other
    assert 200_000 <= len(one) < 205_000
    assert len(json.loads(one)) > 50


@pytest.mark.slow
def test_the_demo_runs_the_main_job(tmp_path):
    cli("demo", "--out", tmp_path / "demo", "--posts", 2000)
    assert (tmp_path / "demo/results/task1.csv").read_text().startswith("Rank,Author Id")
    (tmp_path / "mine.txt").touch()
    assert "holds other files" in cli("demo", "--out", tmp_path, code=2).errors
