"""The orients of pandas' `to_json`. The files in data/frames were written by pandas itself."""

import gzip
import json
from datetime import UTC, datetime

import pytest
from helpers import DATA, jsonl, tweet
from reading import values

import postcrunch
from postcrunch import InputError
from postcrunch.sources import frames

FRAMES = DATA / "frames"
ORIENTS = "columns", "index", "split", "table"
POSTS = [
    ("1450000000000000001", datetime(2021, 10, 19, 22, tzinfo=UTC), "wren", 'Café "so"\n#海藻'),
    ("1450000000000000002", datetime(2021, 10, 20, 1, 2, 3, tzinfo=UTC), None, "a/b 🦦"),
    ("1450000000000000003", None, "otto", "tea"),
]


def posts(dataset):
    return values(dataset.posts(), "id", "created_at", "author_handle", "text")


def written(orient):
    return (FRAMES / f"{orient}.json").read_bytes()


SAVED = {
    "as written": bytes,
    "compressed": gzip.compress,
    "indented": lambda data: json.dumps(json.loads(data), indent=2).encode(),
    "with a BOM": lambda data: data.decode().encode("utf-8-sig"),
    "as UTF-16": lambda data: data.decode().encode("utf-16"),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("orient", ORIENTS)
def test_each_orient_is_the_same_table(opened, orient, saved):
    assert posts(dataset := opened(SAVED[saved](written(orient)))) == POSTS
    assert dataset.ledger.read == 3 and not dataset.ledger.warnings()


def test_frames_that_follow_one_another(opened):
    assert posts(dataset := opened(b"\n".join([written("columns")] * 2))) == POSTS
    assert dataset.ledger.duplicates == 3


def test_the_index_is_a_column(opened):
    dataset = opened(b'{"text":{"1450000000000000001":"a","7":"b"}}', column={"id": "index"})
    assert [x[0] for x in posts(dataset)] == ["7", "1450000000000000001"]


def test_an_id_that_became_a_float_is_no_id(opened):
    dataset = opened(b'{"id":{"0":1.45e+18,"1":1.45e+18,"2":7.0},"text":{"0":"a","1":"b","2":"c"}}')
    assert [x[0] for x in posts(dataset) if x[0].isdigit()] == ["7"]
    assert dataset.ledger.posts == 3 and dataset.ledger.warnings()


@pytest.mark.slow
def test_a_first_column_that_is_longer_than_the_head(opened):
    count = 20_000
    frame = {"text": dict.fromkeys(range(count), "kelp " * 20), "id": {x: x for x in range(count)}}
    dataset = opened(json.dumps(frame).encode(), chunk_size="64KB")
    assert dataset.summary()["posts"].to_pylist() == [count]


@pytest.mark.parametrize("first", [{"votes": {"1": 5}}, {"1": {"a": 1}}, {"columns": ["a"]}])
def test_a_record_that_starts_like_a_frame_is_a_record(tmp_path, first):
    dataset = postcrunch.open(jsonl(tmp_path / "a.json", [first | tweet(x) for x in (1, 2)]))
    assert [x[0] for x in posts(dataset)] == ["1", "2"]


@pytest.mark.parametrize("orient", ORIENTS)
def test_a_cut_frame_is_an_error_or_in_a_folder_a_warning(opened, tmp_path, orient):
    with pytest.raises(InputError, match="pandas table that is cut short"):
        opened(written(orient)[:-20]).summary()
    (tmp_path / "sound.json").write_bytes(written(orient))
    assert posts(dataset := postcrunch.open(tmp_path)) == POSTS
    assert "cut short" in dataset.ledger.faults()[0]


def test_a_frame_too_large_to_hold(opened, monkeypatch):
    monkeypatch.setattr(frames, "MAX_FRAME_BYTES", 100)
    with pytest.raises(InputError, match='orient="records", lines=True'):
        opened(written("columns")).summary()
