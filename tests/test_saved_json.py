"""JSON of known formats, as databases, loggers and R save it."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from extracted import Extracted, extracted
from helpers import CASES, dump, jsonl, truth, tweet
from reading import counts, pick, read, rows_of

from postcrunch import model
from postcrunch.synthetic.shapes import SHAPES

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
KINDS = ["post", "repost", "reply", "quote", "post"]


def canonical(thing, key=""):
    """By the Extended JSON specification, for every number and time."""
    if isinstance(thing, dict):
        return {key: canonical(x, key) for key, x in thing.items()}
    if isinstance(thing, list):
        return [canonical(x) for x in thing]
    if key in ("created_at", "createdAt", "time"):
        iso = thing[0].isdigit()
        time = (
            datetime.fromisoformat(thing) if iso else datetime.strptime(thing, "%a %b %d %X %z %Y")
        )
        return {"$date": {"$numberLong": str((time - EPOCH) // timedelta(milliseconds=1))}}
    if type(thing) is int:
        return {"$numberInt" if abs(thing) < 1 << 31 else "$numberLong": str(thing)}
    return {"$numberDouble": repr(thing)} if isinstance(thing, float) else thing


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("shape", sorted(SHAPES.keys() - {"rows", "pretty", "telegram"}))
def test_extended_json_reads_as_plain_json(tmp_path, shape, indent):
    records = json.loads(json.dumps([*SHAPES[shape].records(iter(truth(60)))]))
    saved = tmp_path / "saved.json"
    saved.write_text(json.dumps(canonical(records), indent=indent))
    plain, wrapped = extracted(tmp_path, records), Extracted(saved)
    for table, schema in model.SCHEMAS.items():
        assert wrapped(table, *schema.names) == plain(table, *schema.names)
    assert not wrapped.ledger.bad_values


@pytest.mark.parametrize("milliseconds", [0, 5, 1_234_567_890, 999_999_999_999, 1_634_680_800_123])
def test_a_date_is_in_milliseconds_whatever_its_length(tmp_path, milliseconds):
    time = EPOCH + timedelta(milliseconds=milliseconds)
    dates = milliseconds, {"$numberLong": str(milliseconds)}, time.isoformat()
    rows = extracted(tmp_path, [tweet(1, created_at={"$date": x}) for x in dates])
    assert rows("posts", "created_at") == [time] * 3


def test_what_only_looks_wrapped_is_a_bad_value(tmp_path):
    odd = [{"$numberInt": x} for x in ("", "many", None, [1], {"$numberInt": "1"})]
    odd += [{"$numberInt": "1", "more": 2}, {"$dates": 1}, {"$numberDouble": "NaN"}]
    rows = extracted(tmp_path, [tweet(1, favorite_count=x) for x in odd])
    assert rows("posts", "likes") == [None] * len(odd)
    assert rows.ledger.bad_values["favorite_count"] == len(odd) - 1  # "" is a missing number


def test_own_columns_are_unwrapped_and_may_name_the_wrapper(tmp_path):
    record = tweet(1, _id={"$oid": "61f0"}, batch={"$numberInt": "-7"})
    rows = rows_of(tmp_path, [record], keep=["_id", "batch", "_id.$oid"])
    assert pick(rows, "_id", "batch", "_id.$oid") == [("61f0", -7, "61f0")]


def test_a_wrapped_sign_still_tells_a_direct_message(tmp_path):
    message = {"id": "1", "pubkey": "ab", "kind": {"$numberInt": "4"}, "content": "psst"}
    assert pick(rows_of(tmp_path, [tweet(2), message]), "id") == ["2"]


@pytest.mark.parametrize("name", ["mongoexport.jsonl", "log-prefix.log", "academictwitter-folder"])
def test_the_tools_tell_one_story(name):
    rows, ledger = read(CASES / name)
    assert pick(rows, "kind") == KINDS
    assert pick(rows, "created_at")[0] == datetime(2021, 10, 19, 22, tzinfo=UTC)
    assert (ledger.duplicates, ledger.rejected) == (1, 0)
    leaders = read(CASES / name, "authors")[0]
    assert pick(leaders, "handle", "posts") == [
        ("wren_demo", 2),
        ("otto_demo", 2),
        ("ines_demo", 1),
    ]


@pytest.mark.parametrize(
    "prefix", ["2021-10-19 22:00:02,123 INFO [stream] ", "INFO:root:", "[22:00] a, b; c | "]
)
def test_every_line_of_a_log_is_in_the_ledger(tmp_path, prefix):
    lines = ["Connected", *dump(tmp_path / "dump", count=40).read_text().splitlines(), "Closed"]
    (log := tmp_path / "stream.log").write_text("".join(f"{prefix}{x}\n" for x in lines))
    assert counts(read(log)[1]) == {"read": 42, "posts": 40, "rejected": 2}


@pytest.mark.slow
@pytest.mark.parametrize("first", [{}, {"media": [{"media_key": "3_1", "type": "photo"}]}])
def test_saved_includes_are_context_at_any_size(tmp_path, first):
    users = [{"id": "5", "username": "wren", "protected": False}]
    context = [{"id": str(x), "author_id": "5", "text": "x" * 999} for x in range(2000)]
    source = jsonl(tmp_path / "users_1.json", [first | {"users": users, "tweets": context}])
    rows, ledger = read(source, "accounts")
    assert (pick(rows, "handle"), counts(ledger)) == (["wren"], {"read": 1, "other": 1})


def test_an_empty_object_is_an_empty_list(tmp_path):
    record = {"id": "1", "author_id": "5", "text": "", "entities": {"hashtags": {}, "urls": {}}}
    record |= {"attachments": {"media_keys": {}}, "geo": {"coordinates": {"coordinates": {}}}}
    rows = extracted(tmp_path, [record | {"referenced_tweets": {}}])
    assert rows("posts", "kind", "tags", "links", "media", "lon") == [("post", [], [], [], None)]
    assert not rows.ledger.bad_values


def test_the_last_delicious_export():
    rows, ledger = read(CASES / "delicious-2021.json")
    assert pick(rows, "author_handle", "text", "tags", "public") == [
        ("wren_demo", "Kelp forests\nA note", ["kelp", "marée", "sea life"], True),
        ("wren_demo", "海藻", [], True),
        ("wren_demo", "Tide tables #notatag", ["kelp"], False),
    ]
    assert pick(rows, "created_at")[0] == EPOCH + timedelta(seconds=1_360_000_000)
    assert ledger.duplicates == 1
