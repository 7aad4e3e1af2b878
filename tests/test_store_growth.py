"""A store over time: refreshing it, many small ingests, and a pipe that stays open."""

import gzip
import json
import subprocess
import time

import pytest
from helpers import COMMAND, cli, jsonl, tweet

import postcrunch
from postcrunch.ingest import upkeep
from postcrunch.ingest.revision import Revision, emptied
from postcrunch.sources import pipes
from postcrunch.store import Store


def spoil(store, change):
    """As if an earlier reader had made a mistake in every post."""
    with Store.writing(str(store)) as opened:
        revision, manifest = Revision(opened), opened.manifest
        revision.add("posts", range(1 << 10), change)
        parts = [x for part in manifest.parts for x in revision.applied(part, opened.checked)]
        opened.commit(type(manifest)(**vars(manifest) | {"parts": parts}))
        opened.tidy()


def with_other_ids(rows, _):
    return rows.set_column(1, "id", [[f"9{x}" for x in rows["id"].to_pylist()]])


@pytest.mark.slow
@pytest.mark.parametrize("mistake", [emptied("text"), with_other_ids])
def test_a_refresh_leaves_what_a_new_store_would_hold(tmp_path, mistake):
    source, store = jsonl(tmp_path / "a.json", map(tweet, [1, 2, 2])), tmp_path / "store"
    source.write_text(source.read_text() + '{"id_str": "4", oops}\n')
    postcrunch.open(source).ingest(store)
    sound = postcrunch.open(store)
    before = sound.posts(), sound.ledger.counts(), upkeep.info(str(store))["rejected"]
    spoil(store, mistake)
    assert postcrunch.open(source).ingest(store).read == 0
    cli("ingest", "--refresh", "--store", store)
    assert (sound.posts(), sound.ledger.counts(), upkeep.info(str(store))["rejected"]) == before


@pytest.mark.slow
@pytest.mark.parametrize("fate", ["gone", "replaced", "piped"])
def test_a_refresh_keeps_the_posts_that_it_cannot_read_again(tmp_path, fate):
    store, other = tmp_path / "store", jsonl(tmp_path / "b.json", [tweet(2)])
    postcrunch.open(jsonl(tmp_path / "a.json", [tweet(1)])).ingest(store)
    spoil(store, emptied("text"))
    cli("ingest", "-" if fate == "piped" else other, "--store", store, stdin=other.read_bytes())
    other.unlink()
    if fate == "replaced":
        postcrunch.open(jsonl(other, [tweet(1, text="hello")])).ingest(store)
    said = cli("ingest", "--refresh", "--store", store).errors
    assert ("no longer there" in said) == (fate == "gone")
    assert "replaced, not removed" in said
    dataset = postcrunch.open(store)
    assert dataset.posts().select(["id", "text"]).to_pydict() == {
        "id": ["1", "2"],
        "text": ["hello"] * 2,
    }
    assert (dataset.ledger.read, dataset.ledger.filtered) == (2 + (fate == "replaced"), 0)


def test_a_refresh_does_not_take_what_the_first_filters_left_out(tmp_path):
    source = jsonl(tmp_path / "a.json", [tweet(1, text="kelp"), tweet(2)])
    postcrunch.open(source, match="kelp").ingest(store := tmp_path / "store")
    (nothing := postcrunch.open()).ingest(store, refresh=True)
    assert "other filters" in nothing.notes[0]
    assert postcrunch.open(match="kelp").ingest(store, refresh=True).read == 2
    assert postcrunch.open(store).posts()["id"].to_pylist() == ["1"]


@pytest.mark.slow
def test_small_ingests_leave_few_parts(tmp_path):
    for number in range(30):
        postcrunch.open(jsonl(tmp_path / "a.json", [tweet(number)])).ingest(tmp_path / "store")
    assert len(list(tmp_path.glob("store/posts/*"))) <= upkeep.MOST_SMALL_PARTS + 1
    assert len(postcrunch.open(tmp_path / "store").posts()) == 30


def wait_for_posts(store, count):
    deadline = time.monotonic() + 60
    while not (store / "manifest.json").exists() or upkeep.info(str(store))["posts"] != count:
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.slow
def test_an_open_pipe_is_committed_as_it_goes(tmp_path):
    store, lines = tmp_path / "store", [json.dumps(tweet(x)).encode() + b"\n" for x in range(4)]
    command = [*COMMAND, "ingest", "-", "--store", store]
    with subprocess.Popen(command, 0, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(lines[0] + lines[1][:30])
        wait_for_posts(store, 1)
        process.stdin.write(lines[1][30:] + b'{"id_str": "7\n' + lines[0])
        wait_for_posts(store, 2)
        assert "another process is writing" in cli("store", "compact", store, code=1).errors
        said = process.communicate(lines[2].strip())[1].decode()
    assert "5 read = 3 posts + 1 duplicates + 0 filtered + 0 other + 1 rejected" in said
    assert "standard input after line 1, " in said
    assert upkeep.info(str(store))["rejected"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("opening", [b'st": 1}\n', b"Connected\n", b'{"status": "connected"}\n'])
def test_a_killed_collector_s_posts_are_kept_whatever_it_said_first(tmp_path, opening):
    store, lines = tmp_path / "store", [json.dumps(tweet(x)).encode() + b"\n" for x in range(3)]
    command = [*COMMAND, "ingest", "-", "--store", store]
    with subprocess.Popen(command, 0, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(opening)
        wait_for_posts(store, 0)
        time.sleep(pipes.PORTION_SECONDS + 1)
        process.stdin.write(b"".join(lines)[:-20])
        wait_for_posts(store, 2)
        process.kill()
    assert (
        postcrunch.open(jsonl(tmp_path / "a.json", map(tweet, range(3)))).ingest(store).posts == 1
    )


@pytest.mark.slow
def test_a_pipe_says_which_column_it_never_met(tmp_path):
    line = json.dumps(tweet(1)).encode() + b"\n"
    said = cli("ingest", "-", "--keep", "wave", "--store", tmp_path / "store", stdin=line).errors
    assert 'no post has a value under "wave"' in said


def test_portions_are_cut_between_lines_and_lose_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(pipes, "PORTION_BYTES", 10)
    monkeypatch.setattr(pipes, "GREETING_BYTES", 30)
    data = b"".join(b"%d\n" % 7**x for x in range(30)) + b"the end"
    blocks = [data[at : at + 7] for at in range(0, len(data), 7)]
    found = list(pipes.portions(pipes.Entry("-", None, True, opened=blocks), tmp_path, bool))
    portions = [(tmp_path / x.path).read_bytes()[: x.size] for x in found]
    assert b"".join(portions) == data
    assert len(portions) > 10
    assert all(x.endswith(b"\n") for x in portions[:-1])


@pytest.mark.slow
@pytest.mark.parametrize(
    "spell",
    [lambda x: json.dumps(x, indent=1).encode(), lambda x: gzip.compress(json.dumps(x).encode())],
)
def test_a_pipe_of_another_layout_is_read_whole(tmp_path, spell):
    data = spell([tweet(1), tweet(2)])
    assert "2 posts" in cli("ingest", "-", "--store", tmp_path / "store", stdin=data).errors
