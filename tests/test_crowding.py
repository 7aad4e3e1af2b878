"""Memory goes by values, so records, windows and bundles are limited in them."""

import json
import subprocess
import sys

import pytest
from documents import keys_for, scanned
from helpers import COMMAND, tweet

from postcrunch.scan import RECORD
from postcrunch.scan.record import MAX_VALUES
from postcrunch.sources.chunks import WINDOW_RECORDS, Piece, StreamView, bundles, windows

pytestmark = pytest.mark.slow

ITEMS = RECORD["list"].items()["a"].text()
ELEMENTS = RECORD["list"].elements().text()
TOO_MANY = "the record holds more than 2,000,000 values"


def listing(item, count):
    return b'{"list":[' + b",".join([item] * count) + b"]}"


@pytest.mark.parametrize("term", [RECORD, ITEMS, ELEMENTS])
@pytest.mark.parametrize("item", [b"{}", b"1", b'""', b'{"a":1}'])
def test_the_limit_does_not_depend_on_the_question(item, term):
    within, beyond = listing(item, MAX_VALUES - 5), listing(item, MAX_VALUES + 5)
    tape = scanned(b"[" + b",".join([within, beyond, b"{}"]) + b"]", term)
    assert len(tape[RECORD]) == 2
    assert tape.damage() == [(len(within) + 2, len(within) + 2 + len(beyond), TOO_MANY)]


def test_text_and_an_envelope_s_records_are_not_counted():
    commas = json.dumps({"text": '",' * 2 * MAX_VALUES}).encode()
    envelope = b'{"rows":[' + b",".join([listing(b"1", MAX_VALUES // 2)] * 3) + b"]}"
    tape = scanned(commas + envelope, ELEMENTS)
    assert (len(tape[RECORD]), tape.damage()) == (4, [])


@pytest.mark.parametrize("document", [b"{}\n" * 50_000, listing(b"1", 50_000) + b"\n"], ids=len)
def test_windows_and_bundles_are_limited_alike(document):
    keys, size = keys_for(ELEMENTS), 8 << 20
    streamed = windows("", StreamView(iter([document] * 40)), lambda: keys, window=size)
    for chunks in (streamed, bundles([Piece("", document)] * 40, lambda: keys, size)):
        counts = [(len(x.tape[RECORD]), len(x.tape[ELEMENTS])) for x in chunks]
        records, values = zip(*counts, strict=True)
        assert sum(records) == 40 * document.count(b"\n")
        assert max(records) <= WINDOW_RECORDS and max(values) < size // 8


PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, timeout=170)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)
"""


@pytest.mark.parametrize(("records", "rejected"), [(1, 1), (200, 0)])
def test_twenty_million_items_keep_to_the_memory_given(tmp_path, records, rejected):
    items = ",".join(["{}"] * (20_000_000 // records))
    with (tmp_path / "a").open("w") as file:
        print(json.dumps(tweet(1, entities={"hashtags": [{"text": "kelp"}]})), file=file)
        for id in range(2, records + 2):
            record = json.dumps(tweet(id, entities={"hashtags": ["?"]}))
            print(record.replace('"?"', items), file=file)
    question = "tags", tmp_path / "a", "--memory", "1GB", "--workers", "2"
    command = [sys.executable, "-c", PEAK, *COMMAND, *question]
    done = subprocess.run(command, capture_output=True, text=True, timeout=180, check=True)
    assert "kelp" in done.stdout and (TOO_MANY in done.stderr) == rejected
    assert int(done.stdout.split()[-1]) < 1000
