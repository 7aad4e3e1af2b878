"""`explain split` and `explain scan` tell the truth about the bytes."""

import gzip
import itertools
import json

import pytest
from helpers import cli, cli_json, dump, jsonl, tweet
from questions import misleading

from postcrunch.errors import InputError
from postcrunch.library import explain


@pytest.mark.parametrize("shape", ["lines", "pretty", "rows"])
@pytest.mark.parametrize("workers", [1, 2, 8])
def test_split_moves_each_range_to_where_a_record_starts(tmp_path, shape, workers):
    data = (source := dump(tmp_path / "a.json", shape, 40)).read_bytes()
    rows = explain.split(str(source), workers)
    assert len(rows) == workers
    assert sum(row["records"] for row in rows) == 40
    assert (rows[0]["start"], rows[-1]["stop"]) == (0, len(data))
    for before, row in itertools.pairwise(rows):
        assert before["nominal_stop"] == row["nominal_start"] == row["start"] - row["moved"]
        assert before["stop"] == row["start"]
        record, _ = json.JSONDecoder().raw_decode(data[row["start"] :].decode())
        assert record.keys() & {"id_str", "doc", "_id"}


def test_split_says_when_a_guess_was_wrong(tmp_path):
    rows = cli_json("explain", "split", misleading(tmp_path / "minified.json"), "--workers", 4)
    assert "neighbour" in {row["found_by"] for row in rows}
    assert sum(row["records"] for row in rows) == 7


def test_split_refuses_what_cannot_be_split(tmp_path):
    (source := tmp_path / "a.gz").write_bytes(gzip.compress(json.dumps(tweet(1)).encode()))
    with pytest.raises(InputError, match="not split"):
        explain.split(str(source), 2)


@pytest.mark.parametrize("shape", ["lines", "pretty", "rows", "pages", "mastodon", "jetstream"])
def test_the_stretches_of_a_scan_are_the_record(tmp_path, shape):
    data = (source := dump(tmp_path / "a.json", shape, 5)).read_bytes()
    rows = explain.scan(str(source), "authors", 1)
    (row,) = rows
    text = "".join(stretch["text"] for stretch in row["stretches"]).encode()
    assert text == data[row["offset"] :][: row["bytes"]]
    assert json.loads(text)
    assert 0 < row["bytes_read"] < row["bytes"]


def test_scan_reads_only_what_the_question_needs(tmp_path):
    source = jsonl(tmp_path / "a.json", [tweet(7, text="some words", source="a client")])

    def read(analysis):
        (row,) = explain.scan(str(source), analysis)
        return {stretch["text"] for stretch in row["stretches"] if stretch["read"]}

    assert {'"7"', '"user_1"'} <= read("authors")
    assert '"a client"' in read("posts") - read("authors")
    assert '"id_str": ⟦"7"⟧' in cli("explain", "scan", source).stdout.decode()


def test_a_direct_message_is_not_shown(tmp_path):
    path = jsonl(tmp_path / "a", [tweet(1, text="Psst", recipient_id=2), tweet(2, text="Hello")])
    shown = cli("explain", "scan", path).stdout.decode()
    assert "Hello" in shown and "Psst" not in shown
