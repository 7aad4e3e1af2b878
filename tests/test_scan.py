"""The scan against `json.loads`."""

import json
from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime

import pytest
from documents import KEYS, column, documents, scanned, texts
from hypothesis import given, settings
from hypothesis import strategies as st

from postcrunch.scan import RECORD, struct

paths = st.lists(st.sampled_from(KEYS), min_size=1, max_size=3)


def at(record, path):
    for key in path:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def path_to(keys):
    path = RECORD
    for key in keys:
        path = path.member(key)
    return path


def lines(*values):
    return "\n".join(f'{{"v": {value}, "pad": "{"x" * 40}"}}' for value in values).encode()


@pytest.mark.slow
@settings(max_examples=200)
@given(documents(), st.lists(paths, min_size=1, max_size=4))
def test_any_path_in_any_framing_gives_what_json_loads_gives(document, wanted):
    data, records = document
    terms = [path_to(path).raw() for path in wanted]
    tape = scanned(data, *terms)
    assert not tape.damage()
    for path, term in zip(wanted, terms, strict=True):
        found = [text and json.loads(text) for text in tape[term].to_pylist()]
        assert found == [at(record, path) for record in records]


typed_records = st.fixed_dictionaries(
    {},
    optional={
        "text": st.none() | texts,
        "count": st.none() | st.integers(-(2**63), 2**63 - 1),
        "number": st.floats(allow_nan=False, allow_infinity=False),
        "flag": st.none() | st.booleans(),
        "words": st.lists(texts, max_size=4),
        "rings": st.lists(st.lists(st.integers(0, 99), max_size=3), max_size=3),
        "things": st.lists(
            st.fixed_dictionaries({"name": texts, "n": st.integers(0, 9)}), max_size=4
        ),
    },
)


@pytest.mark.slow
@settings(max_examples=200)
@given(documents(typed_records))
def test_values_keep_their_types_exactly(document):
    data, records = document
    words, things, rings = RECORD["words"].elements(), RECORD["things"].items(), RECORD["rings"]
    terms = {
        "text": RECORD["text"].text(),
        "count": RECORD["count"].integer(),
        "number": RECORD["number"].number(),
        "flag": RECORD["flag"].flag(),
        "words": words.collect(words.text()),
        "things": things.collect(struct(name=things["name"].text(), n=things["n"].integer())),
    }
    corner = rings[1][0].integer()
    tape = scanned(data, corner, *terms.values())
    for key, term in terms.items():
        assert tape[term].to_pylist() == [record.get(key) for record in records]
    second_rings = [[*record.get("rings", []), [], []][1] for record in records]
    assert tape[corner].to_pylist() == [ring[0] if ring else None for ring in second_rings]
    assert not tape.bad_values


@pytest.mark.parametrize(
    ("spelling", "value"),
    [
        ('"1450000000000000001"', 1450000000000000001),
        ("9223372036854775807", 2**63 - 1),
        ("-9223372036854775808", -(2**63)),
        ('"0000000000000000000000012"', 12),
        ("12.00", 12),
        ("9223372036854775808", None),
        ("99999999999999999999999999", None),
        ("1450000000000000001.0", None),
        ("1.45e18", None),
        ("1.5", None),
        ('"100+"', None),
        ("true", None),
        ("[1]", None),
    ],
)
def test_an_integer_is_exact_or_counted_as_bad(spelling, value):
    term = RECORD["v"].integer()
    tape = scanned(lines(spelling), term)
    assert tape[term].to_pylist() == [value]
    assert tape.bad_values["v"] == (value is None)


def test_a_lone_surrogate_is_a_replacement_character():
    data = lines(r'"a\ud83d"', r'"\ude42b"', r'"\ud83d\ude42"', r'"\ud83d\u0041"')
    assert column(data, RECORD["v"].text()) == ["a\ufffd", "\ufffdb", "🙂", "\ufffdA"]


def test_a_bad_string_or_number_is_null_and_costs_no_other_row():
    term = RECORD["v"].text()
    tape = scanned(lines(r'"\q"', r'"\u12"', '"é"', '"?"', "{}", "7").replace(b"?", b"\xff"), term)
    assert tape[term].to_pylist() == [None, None, "é", None, None, "7"]
    assert tape.bad_values.pop("v") == 4
    assert [("--encoding" in key, count) for key, count in tape.bad_values.items()] == [(True, 1)]
    numbers = lines("NaN", "1e999", "1.", '"2.5"', "-", "1E-2")
    assert column(numbers, RECORD["v"].number()) == [None, None, None, 2.5, None, 0.01]


zones = st.integers(-14 * 4, 14 * 4).map(lambda x: timezone(timedelta(minutes=15 * x)))


@given(st.datetimes(datetime(2002, 1, 1), datetime(2200, 1, 1), timezones=zones))
def test_each_spelling_of_a_time(time):
    second = time.replace(microsecond=0)
    spellings = {
        f'"{time.isoformat()}"': time,
        f'"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f}999Z"': time,
        f'"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S}"': second,
        f'"{time:%a %b %d %H:%M:%S %z %Y}"': second,
        f'"{format_datetime(time)}"': second,
        f"{int(second.timestamp())}": second,
        f'"{int(second.timestamp())}000"': second,
    }
    assert column(lines(*spellings), RECORD["v"].time()) == list(spellings.values())


def test_impossible_times_are_null():
    times = ["2021-02-29", "2021-13-01", "2021-01-01T24:00:00Z", "0001-01-01", "2021-01-01x", "now"]
    assert column(lines(*map(json.dumps, times)), RECORD["v"].time()) == [None] * len(times)
    assert column(lines('"2021-01-01T10:00:00"'), RECORD["v"].time(zoned=True)) == [None]


ids = st.sampled_from([1, "1", 2, "a", "a" * 8, "a" * 9, "b" * 50])


@given(st.lists(st.tuples(st.lists(ids, max_size=5), st.lists(ids, max_size=5)), min_size=1))
def test_find_joins_within_each_record_alone(pages):
    records = [
        {
            "data": [{"by": x} for x in wanted],
            "users": [{"id": x, "n": f"{page}/{x}"} for x in known],
        }
        for page, (wanted, known) in enumerate(pages)
    ]
    items = RECORD["data"].items()
    names = items.find(items["by"], RECORD["users"].items(), "id")["n"].text()
    assert column(json.dumps(records).encode(), names) == [
        f"{page}/{x}" if str(x) in map(str, known) else None
        for page, (wanted, known) in enumerate(pages)
        for x in wanted
    ]


def test_the_first_path_that_is_there_is_chosen():
    data = b'{"a": null, "b": {"x": 1}} {"a": {"x": 2}, "b": {"x": 3}} {"a": {}, "b": {"x": 4}} {}'
    assert column(data, (RECORD["a"] | RECORD["b"])["x"].integer()) == [1, 2, None, None]
    assert column(data, RECORD.any("a.x", "b.x").integer()) == [1, 2, 4, None]


def test_buffers_grow_for_dense_and_for_long_values():
    data = json.dumps([{"v": [{}] * 5000}, {"v": [{"w": "é" * 300_000}]}]).encode()
    items = RECORD["v"].items()
    assert column(data, items["w"].text()) == [None] * 5000 + ["é" * 300_000]


def test_the_tape_grows_for_many_small_records_elements_and_items():
    items, elements = RECORD["v"].items(), RECORD["w"].elements()
    counts = items.collect(items["n"].integer()), elements.collect(elements.integer())
    record = {"v": [{"n": 1}] * 200_000, "w": [7] * 300_000}
    data = json.dumps(record, separators=(",", ":")).encode() + b"{}" * 400_000 + b"\nx" * 100_000
    tape = scanned(data, *counts)
    assert (len(tape[RECORD]), len(tape.damage())) == (400_001, 100_000)
    assert [tape[x][0].as_py() for x in counts] == [[1] * 200_000, [7] * 300_000]


def test_stray_quotes_in_an_array_stay_within_it():
    words = RECORD["v"].elements()
    texts = words.collect(words.text())
    data = lines('[a"b,"]', '[\\"]', '["good"]', '[x",\\\\"]')
    assert column(data, texts) == [[], [], ["good"], []]


@given(st.text('ab_1$é\\ "', max_size=40), st.text('ab_"', min_size=1, max_size=3))
def test_a_key_is_told_from_one_that_ends_like_it(key, start):
    data = "\n".join(json.dumps({x: 1, "z": 2}) for x in (key, start + key, key + start))
    assert column(data.encode(), RECORD.member(key).integer()) == [1, None, None]


@given(st.lists(st.sampled_from(["12", '"12"', '"x"', "null", "[12]", "7", '"[12]"']), max_size=30))
def test_working_once_for_each_spelling_changes_no_value_and_no_count(values):
    def read(path):
        return path.elements().collect(path.elements().integer())

    plain, once = read(RECORD["v"]), RECORD["v"].once_each(read)
    tapes = [scanned(lines(*values), term) for term in (plain, once)]
    assert tapes[0][plain].to_pylist() == tapes[1][once].to_pylist()
    assert tapes[0].bad_values == tapes[1].bad_values


def test_a_short_key_is_found_after_a_lost_comma():
    data = b'{"text":"a long enough text to leave the first block behind it""id":7}\n' * 3
    assert column(data, RECORD["id"].integer()) == [7] * 3


def test_missing_values_are_not_searched_for_their_ends(monkeypatch):
    raw = RECORD["v"].raw()
    tape, asked = scanned(b'[{"v": [1]}, {"w": 2}]', raw), []
    ends = tape.ends
    monkeypatch.setattr(tape, "ends", lambda values: asked.append(len(values)) or ends(values))
    assert (tape[raw].to_pylist(), asked) == (["[1]", None], [1])


def test_items_and_records_have_their_bytes_when_those_are_wanted():
    data, opening = b'{"a long first key": 0, "v": [[1, 2], [3]]}', '{"a long first key"'
    assert column(data, RECORD["v"].items().elements().integer()) == [1, 2, 3]
    begins = RECORD.begins(opening)
    assert scanned(data, begins)[begins].tolist() == [True]


@given(st.lists(st.integers(-(10**25), 10**25) | st.integers(2**63 - 9, 2**63 + 9), max_size=8))
def test_integers_of_any_length(numbers):
    numbers += [10**size - 1 for size in range(26)] + [-x for x in numbers]
    data = "\n".join(json.dumps({"a": x}) for x in numbers).encode()
    exact = [x if -(2**63) <= x < 2**63 else None for x in numbers]
    assert column(data, RECORD["a"].integer()) == exact
