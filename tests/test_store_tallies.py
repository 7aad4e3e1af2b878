"""A store's tallies change no answer, whatever has happened to the store."""

import shutil

import pytest
from helpers import COMMAND, cli, deletion, jsonl, tweet
from questions import answers, collection
from ranks import launch

import postcrunch
from postcrunch.ingest import tallying

TALLIED = [
    ("authors", {"top": 0}),
    ("authors", {"sort": "saddest", "top": 3}),
    ("tags", {"top": 0}),
    ("timeline", {"by": "hour", "tz": "Asia/Kathmandu"}),
]
NOT_TALLIED = [
    ("authors", {"author": "name_2_0"}),
    ("tags", {"with_tag": "tag1"}),
    ("tags", {"tag_rule": "text"}),
    ("timeline", {"since": "2021-10-19T10:20:00"}),
    ("authors", {"include_private": False}),
]


def tweets(ids, **more):
    """Few authors, times and tags. Author 3 is protected, and each is renamed at id 100."""
    for x in ids:
        user = {"id_str": str(x % 4 + 1), "screen_name": f"name_{x % 4 + 1}_{x // 100}"}
        tags = [{"text": "Tag1"}, {"text": f"of{x % 4 + 1}"}][: x % 3]
        own = {"user": user | {"protected": x % 4 == 2}, "entities": {"hashtags": tags}}
        own |= {"created_at": f"Tue Oct 19 10:{x % 60:02}:00 +0000 2021", "text": "#typed"}
        yield tweet(x, sentiment=[0.1, -0.7, None][x % 3]) | own | more


def tally_files(store):
    return list(store.glob("cache/tallies/*"))


@pytest.fixture
def first(tmp_path, monkeypatch):
    """A file that is in `store`, which has tallies."""
    monkeypatch.setattr(tallying, "LEAST_ROWS", 8)
    path = jsonl(tmp_path / "first.json", tweets(range(1, 200)))
    postcrunch.open(path, chunk_size=8000).ingest(tmp_path / "store")
    assert len(tally_files(tmp_path / "store")) == 2
    return path


def test_a_tally_is_read_in_the_place_of_its_parts(first, tmp_path):
    store = tmp_path / "store"
    manifest = (store / "manifest.json").read_bytes()
    for part in store.glob("*/*.parquet"):
        part.write_bytes(bytes(part.stat().st_size))
    (store / "manifest.json").write_bytes(manifest)  # so that no part looks written to since
    assert answers([store], TALLIED) == answers([first], TALLIED)


@pytest.mark.slow
def test_questions_that_no_tally_can_answer(first, tmp_path):
    assert answers([tmp_path / "store"], NOT_TALLIED) == answers([first], NOT_TALLIED)


@pytest.mark.slow
def test_additions_newer_copies_compaction_and_deletions(first, tmp_path):
    store, files = tmp_path / "store", [first]
    edit = {"edit_history": {"initial_tweet_id": "7", "edit_tweet_ids": ["7", "900"]}}
    for records in (
        tweets(range(200, 203)),  # too few for a tally of their own
        tweets(range(203, 260)),
        tweets([5], favorite_count=9, entities={"hashtags": [{"text": "newer"}]}),
        tweets([900], **edit),
        [deletion(8, 1)],
    ):
        assert tally_files(store)
        files.append(jsonl(tmp_path / f"{len(files)}.json", records))
        postcrunch.open(files[-1]).ingest(store)
        if len(files) == 5:
            postcrunch.open(store).compact()
        assert answers([store], TALLIED) == answers(files, TALLIED)
    assert not tally_files(store)


def test_nothing_of_a_forgotten_author_stays(first, tmp_path):
    def held():
        return b"".join(path.read_bytes() for path in tally_files(tmp_path / "store"))

    assert b"name_2_" in held() and b"of2" in held()
    postcrunch.open(tmp_path / "store").forget(author="2")
    assert b"name_1_" in held() and b"name_2_" not in held() and b"of2" not in held()
    assert postcrunch.open(tmp_path / "store").authors()["author_id"].to_pylist() == ["3", "4", "1"]


@pytest.mark.slow
def test_damaged_or_missing_tallies_are_done_without(first, tmp_path):
    store, expected = tmp_path / "store", answers([first], TALLIED)
    for path in tally_files(store):
        path.write_bytes(path.read_bytes().replace(b"name_1", b"name_9").replace(b"of1", b"of9"))
    assert answers([store], TALLIED) == expected
    shutil.rmtree(store / "cache")
    assert answers([store], TALLIED) == expected
    postcrunch.open(store).compact()
    assert tally_files(store)


@pytest.mark.slow
def test_every_platform_and_authors_with_no_id(tmp_path, monkeypatch):
    monkeypatch.setattr(tallying, "LEAST_ROWS", 1)
    files = [x for x in sorted(collection(tmp_path / "dumps").iterdir()) if x.name[0] in "abdef"]
    rows = (f"{x},{['Ann', 'ann', 'Bob'][x % 3]},#Trip {x},\n" for x in range(30))
    (table := tmp_path / "table.csv").write_text("id,username,text,created_at\n" + "".join(rows))
    postcrunch.open(*files, table).ingest(tmp_path / "store")
    assert tally_files(tmp_path / "store")
    assert answers([tmp_path / "store"], TALLIED) == answers([*files, table], TALLIED)


@pytest.mark.slow
def test_ranks_share_the_tallies(first, tmp_path):
    more = jsonl(tmp_path / "more.json", tweets(range(200, 203)))
    postcrunch.open(more).ingest(tmp_path / "store")
    done = launch(2, *COMMAND, "authors", tmp_path / "store", "--format", "csv")
    assert done.stdout == cli("authors", first, more, "--format", "csv").stdout.decode()
