"""Damage costs only the damaged record, and never a crash."""

import ctypes
import gzip
import itertools
import json
import mmap
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from documents import documents, keys_for, mutated, scanned, starts
from helpers import cli, cli_json, jsonl, truth, tweet
from hypothesis import given, settings

import postcrunch
from postcrunch.scan import RECORD, Tape
from postcrunch.sources.chunks import WINDOW_RECORDS, StreamView, windows
from postcrunch.synthetic.shapes import v1_tweet

pytestmark = pytest.mark.slow

ID = RECORD["id_str"].integer()
TWEETS = [v1_tweet(post) for post in truth(40)]
TWEETS = [*TWEETS[:2], next(x for x in TWEETS[5:] if "retweeted_status" in x), *TWEETS[2:4]]
IDS = [x["id"] for x in TWEETS]
LAYOUTS = {
    "lines": ("", "\n", "\n", None),
    "rows": ('{"rows":[\r\n', ",\r\n", "\r\n]}", None),
    "pretty": ("[\n", ",\n", "\n]\n", 2),
    "minified": ("[", ",", "]", None),
    "reconnected": ("", "\n", "\n", None),
}


def spelled(indent):
    texts = [
        json.dumps(x, indent=indent, separators=(",", ": " if indent else ":")) for x in TWEETS
    ]
    return ["  " + x.replace("\n", "\n  ") for x in texts] if indent else texts


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_record_cut_at_any_byte_costs_no_other(layout):
    opening, separator, closing, indent = LAYOUTS[layout]
    texts = spelled(indent)
    for cut in range(3, len(texts[2])):
        if layout == "reconnected" and texts[2][:cut].rstrip()[-1] in ":,[":
            continue  # the new record reads as a value of the cut one
        rest = separator * (layout != "reconnected") + separator.join(texts[3:])
        data = opening + separator.join([*texts[:2], texts[2][:cut]]) + rest + closing
        tape = scanned(data.encode(), ID)
        assert (tape[ID].to_pylist(), len(tape.damage())) == (IDS[:2] + IDS[3:], 1), cut


@pytest.mark.parametrize("layout", ["lines", "rows", "pretty", "minified"])
def test_a_lost_bracket_or_quote_costs_no_other(layout):
    opening, separator, closing, indent = LAYOUTS[layout]
    texts = spelled(indent)
    for at, character in enumerate(texts[0]):
        if character in '{}[]"' and at > 2:
            lost = texts[0][:at] + texts[0][at + 1 :]
            data = opening + separator.join([texts[1], lost, *texts[2:]]) + closing
            tape = scanned(data.encode(), ID)
            found = tape[ID].to_pylist()
            # Inside a string, a bracket is only text.
            assert found in (IDS[1:], [IDS[1], IDS[0], *IDS[2:]]), at
            assert len(found) + len(tape.damage()) == 5, at


@pytest.mark.parametrize("layout", ["lines", "rows", "pretty", "minified"])
def test_a_file_cut_at_any_byte_gives_its_whole_records(layout):
    opening, separator, _, indent = LAYOUTS[layout]
    texts = spelled(indent)
    data = opening + separator.join(texts)
    ends = [data.index(text) + len(text) for text in texts]
    for cut in range(ends[1], ends[2] + 9):
        assert (
            scanned(data[:cut].encode(), ID)[ID].to_pylist() == IDS[: sum(x <= cut for x in ends)]
        )


def everything(path):
    items, elements = path.items(), path.elements()
    yield from (path.text(), path.raw(), path.integer(), path.number(), path.time(), path.flag())
    yield from (items["id"].text(), elements.text(), path[0][0].number(), path.equals("a" * 40))
    yield items.find(items["id"], items, "a").raw()


TERMS = [term for key in ("a", "id", "user", "user.id") for term in everything(RECORD[key])]
ALL_KEYS, PAGE = keys_for(*TERMS), mmap.PAGESIZE


def check_within_bounds(data):
    """With an unmapped page flush against each end in turn, a stray read kills the process."""
    size = -(-len(data) // PAGE) * PAGE or PAGE
    memory = np.frombuffer(mmap.mmap(-1, size + 2 * PAGE), np.uint8)
    for guard in (0, PAGE + size):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + guard), PAGE, 0) == 0
    for start in (PAGE, PAGE + size - len(data)):
        view = memory[start : start + len(data)]
        view[:] = np.frombuffer(data, np.uint8)
        tape = Tape(view, ALL_KEYS)
        tape.walk()
        for term in TERMS:
            if hasattr(result := tape[term], "validate"):
                result.validate(full=True)
        assert starts(tape) == starts(scanned(data))  # what is wanted does not change the records
        Tape(view, ALL_KEYS).walk(len(data) // 2 or 1, guess_indent=-1)


@settings(max_examples=150)
@given(mutated(documents()))
def test_mutated_input_is_never_read_out_of_bounds(data):
    check_within_bounds(data)


def test_the_scan_passes_with_every_access_checked():
    here = Path(__file__).parent
    chosen = [
        f"{here}/test_scan.py",
        f"{here}/test_counting.py",
        f"{here}/test_markup.py",
        f"{here}/test_output.py::test_csv_cells_read_back",
        f"{__file__}::test_mutated_input_is_never_read_out_of_bounds",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *chosen],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-3000:]


def test_a_rejection_names_its_place_and_strict_makes_it_an_error(tmp_path):
    path = jsonl(tmp_path / "a.jsonl", [tweet(1), tweet("1.5e18"), tweet(3)])
    first = len(json.dumps(tweet(1))) + 1
    path.write_text(path.read_text() + '{"id_str": "4", "te\nnot json\n' + json.dumps(tweet(5)))
    done = cli("summary", path, "--format", "json")
    assert json.loads(done.stdout).items() >= {"read": 6, "posts": 3, "rejected": 3}.items()
    assert f"a.jsonl, line 2, byte {first}: the post has no usable id" in done.errors
    assert "a.jsonl, line 4" in done.errors
    strict = cli("summary", path, "--strict", code=1)
    assert not strict.stdout
    assert "line 2" in strict.errors


def test_an_array_left_open_is_cut_short(tmp_path):
    path = tmp_path / "a.json"
    path.write_text(json.dumps([tweet(1), tweet(2)])[:-1] + ",\n")
    for size in (None, 50):
        dataset = postcrunch.open(path, chunk_size=size)
        assert dataset.summary()["posts"].to_pylist() == [2]
        assert dataset.ledger.warnings() == [f"{path} is cut short"]


@pytest.mark.parametrize(("levels", "posts"), [(255, 3), (256, 2), (100_000, 2)])
def test_the_limit_of_depth(tmp_path, levels, posts):
    deep = json.dumps(tweet(2, x="?")).replace('"?"', "[" * levels + "]" * levels)
    (tmp_path / "a").write_text(f"{json.dumps(tweet(1))}\n{deep}\n{json.dumps(tweet(3))}")
    dataset = postcrunch.open(tmp_path / "a")
    assert dataset.summary()["posts"].to_pylist() == [posts]
    assert [x.cause for x in dataset.ledger.rejections] == (3 - posts) * [
        "the record is nested more than 256 levels deep"
    ]


@pytest.mark.parametrize(("megabytes", "posts"), [(63, 3), (65, 2)])
def test_the_limit_of_length(tmp_path, megabytes, posts):
    path = jsonl(tmp_path / "a", [tweet(1), tweet(2, x="x" * (megabytes << 20)), tweet(3)])
    for source, piped in ((path, None), ("-", path.read_bytes())):
        done = cli("summary", source, "--format", "json", stdin=piped)
        assert json.loads(done.stdout)["posts"] == posts
        assert ("longer than 64 MB" in done.errors) == (posts == 2)


def test_an_endless_record_is_refused():
    endless = json.dumps(tweet(1)).encode() + b'\n{"text": "' + b"x" * (140 << 20)
    assert "no other starts within 128 MB" in cli("summary", "-", stdin=endless, code=2).errors


@pytest.mark.parametrize(
    ("start", "unit", "message"),
    [
        (json.dumps(tweet(1)).encode() + b"\n", b"1", "no other starts within 128 MB"),
        (b'<DL><DT><A HREF="http://a.example/">a</A><DT><A HREF="', b"x\n", "within 16 MB"),
    ],
)
def test_a_decompression_bomb_is_refused(tmp_path, start, unit, message):
    megabyte = gzip.compress(unit * ((1 << 20) // len(unit)))
    (tmp_path / "a").write_bytes(gzip.compress(start) + megabyte * 20_000)
    with pytest.raises(postcrunch.InputError, match=message):
        postcrunch.open(tmp_path / "a").summary()


@pytest.mark.parametrize("unit", [b" ", b"[", b"{}"])
def test_a_window_stays_small_over_endless_filler_or_tiny_records(unit):
    blocks = itertools.repeat(unit * ((1 << 20) // len(unit)), 12)
    found = windows("", StreamView(blocks), lambda: ALL_KEYS, window=2 << 20)
    sizes, records = zip(*((len(x.tape.data), len(x.tape[RECORD])) for x in found), strict=True)
    assert max(sizes) < 5 << 20 and max(records) <= WINDOW_RECORDS
    assert sum(records) == (6 << 20) * (unit == b"{}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such file"),
        (b"", "is empty"),
        (b'{"colour": "red", "size": 3}', "JSON with the keys colour, size"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "binary"),
        (b"Dear diary,\ntoday", "starts 'Dear diary,'"),
    ],
)
def test_unusable_input_is_named(tmp_path, content, message):
    if content is not None:
        (tmp_path / "a").write_bytes(content)
    assert message in cli("summary", tmp_path / "a", code=2).errors


def test_a_file_that_grows_gives_what_was_there_at_the_start(tmp_path):
    path = jsonl(tmp_path / "a", map(tweet, range(1, 301)))

    def grow(done, total):
        with path.open("a") as file:
            file.write(json.dumps(tweet(1000 + done)) + "\n")

    summary = postcrunch.open(path, chunk_size=2000, progress=grow).summary()
    assert summary.select(["read", "posts"]).to_pylist() == [{"read": 300, "posts": 300}]
    assert cli_json("summary", path)["posts"] > 300
