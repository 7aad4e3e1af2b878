"""Each line of line-framed input is in the ledger once, whatever is wrong with it."""

import gzip
import json
import random

import pytest
from documents import column, keys_for, read_range, scanned, starts
from helpers import cli_json, truth, tweet

import postcrunch
from postcrunch.errors import InputError
from postcrunch.library import explain
from postcrunch.scan import RECORD
from postcrunch.synthetic.shapes import v1_tweet

ID = RECORD["id_str"].integer()
TWEETS = [v1_tweet(post) for post in truth(60)]
PREFIXES = [
    *("INFO ", "data: ", "[2021-03-01 10:00] ", "123\t", "123 ", "7,", "null ", "[1] ", "\x1e"),
    *("2021-03-01 10:00:00,123 [main] INFO: ", 'a "quote ', '"GET /" 200 ', "{main} ", "a.json:4:"),
    *("  ", "\t", "    - ", "é" * 300, "[[main]] ", "INFO 'conn': got "),
]
SUFFIXES = [" # note", "\t200", ";", " [ok]", ' "', ",12", " null", " {x}", ",", "  ", " :-]"]
STRAY = [
    *("Traceback (most recent call last):", '  File "a.py", line 3', "    retry()", "}", "{"),
    *("[error] lost", "[1, 2, 3]", '["a", "b"]', "420 calm down", "1,2,3", "17", "null", "true"),
    *("<html>", "{oops}", "[2021-03-", "waiting,", "'", "\\", "-- 5 --"),
]


def line(chance, number):
    """A line, and the id of the post that it must give, if any."""
    record = chance.choice(TWEETS) | {"id_str": str(number)}
    text = json.dumps(record, separators=chance.choice([(",", ":"), (", ", ": ")]))
    prefix = chance.choice(PREFIXES) if chance.random() < 0.4 else ""
    match chance.randrange(8):
        case 0:
            return prefix + text[: chance.randrange(1, len(text) - 1)], None
        case 1:
            return prefix + repr(record), None
        case 2:
            return chance.choice(STRAY), None
        case 3:
            return chance.choice(["", "  "]), None
        case 4:
            return prefix + text + chance.choice(SUFFIXES), number
    return prefix + text, number


def mixture(seed, count):
    """Lines as bytes, how many are not blank, and the ids of the whole posts."""
    chance, made = random.Random(seed), []
    while len(made) < count:
        text, id = line(chance, seed * count + len(made) + 1)
        if text != "}" or (made and made[-1][1]):  # after a cut line, it could be that line's end
            made.append((text, id))
    ending = chance.choice(["\n", "\r\n"])
    data = ending.join(text for text, _ in made) + chance.choice(["", ending])
    return data.encode(), sum(bool(text.strip()) for text, _ in made), [x for _, x in made if x]


@pytest.mark.slow
def test_any_mix_of_damage_counts_each_line_once():
    for seed in range(1500):
        data, lines, ids = mixture(seed, 6)
        tape = scanned(data, ID)
        assert len(tape[RECORD]) + len(tape.damage()) == lines, seed
        assert list(filter(None, tape[ID].to_pylist())) == ids, seed
        assert tuple(read_range(data, keys_for(ID), 0, 1 << 62, None, 997)[2:]) == starts(tape)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_every_way_in_gives_the_same_ledger(tmp_path, seed):
    data, lines, ids = mixture(seed, 700)
    (tmp_path / "plain").write_bytes(data)
    (tmp_path / "packed").write_bytes(gzip.compress(data))
    ledgers = [cli_json("summary", "-", stdin=data)]
    for name, size in (("plain", None), ("plain", 997), ("plain", 50_000), ("packed", None)):
        ledgers += (
            postcrunch.open(tmp_path / name, chunk_size=size, workers=3).summary().to_pylist()
        )
    assert {(x["read"], x["posts"]) for x in ledgers} == {(lines, len(ids))}
    assert len({x["rejected"] for x in ledgers}) == 1


def test_many_small_files(tmp_path):
    made = [x for seed in range(150) if (x := mixture(seed, 5))[2]]
    for number, (data, _, _) in enumerate(made):
        (tmp_path / str(number)).write_bytes(data)
    [summary] = postcrunch.open(tmp_path).summary().to_pylist()
    assert summary["read"] == sum(lines for _, lines, _ in made)
    assert summary["posts"] == sum(len(ids) for _, _, ids in made)


@pytest.mark.parametrize("prefix", ["INFO ", "data: ", "[2021-03-01 10:00] ", "123\t"])
def test_a_log_is_read_split_and_warned_of(tmp_path, prefix):
    path = tmp_path / "log"
    path.write_text("".join(f"{prefix}{json.dumps(tweet(id))}\n" for id in range(1, 101)))
    dataset = postcrunch.open(path)
    assert dataset.summary().select(["read", "posts"]).to_pylist() == [{"read": 100, "posts": 100}]
    [warning] = dataset.ledger.warnings()
    assert "100" in warning and "text around a record" in warning
    assert [x["found_by"] for x in explain.split(str(path), 3)] == ["file start", "guess", "guess"]


def test_a_line_that_lost_its_start_gives_none_of_its_inner_objects():
    data = b'xt": "a", "retweeted_status": {"id_str": "1"}}\n{"id_str": "2"}\n'
    assert column(data, ID) == [2]


def test_text_after_a_damaged_pretty_record_counts_apart():
    broken = json.dumps(tweet(1), indent=2).replace('"hello"', '"hello')
    tape = scanned(f"{broken}\nlost\n  again\n{json.dumps(tweet(2), indent=2)}".encode(), ID)
    assert (tape[ID].to_pylist(), len(tape.damage())) == ([2], 3)


def test_a_raw_newline_in_a_one_line_array_costs_one_record():
    data = json.dumps([tweet(1), tweet(2, text="a\nb\nc"), tweet(3), tweet(4)]).replace("\\n", "\n")
    tape = scanned(data.encode(), ID)
    assert (tape[ID].to_pylist(), len(tape.damage())) == ([1, 3, 4], 1)


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("first", ["statuses", "monday"])
def test_a_second_list_of_posts_is_not_lost_in_silence(tmp_path, first, indent):
    path = tmp_path / "lists.json"
    others = {"errors": [{"code": 8}], "includes": {"tweets": [tweet(9)]}}
    for later, rejected in (others, 0), (others | {"tuesday": [tweet(3)]}, 1):
        path.write_text(json.dumps({first: [tweet(1), tweet(2)]} | later, indent=indent))
        for size in 97, 1 << 20:
            dataset = postcrunch.open(path, chunk_size=size)
            assert (len(dataset.posts()), dataset.ledger.rejected) == (2, rejected)
    assert "a second list of posts" in dataset.ledger.rejections[0].cause


def test_nor_is_a_list_before_the_one_that_is_read(tmp_path):
    path = tmp_path / "lists.json"
    path.write_text(json.dumps({"monday": [tweet(1)], "statuses": [tweet(2)]}))
    with pytest.raises(InputError, match="two lists of posts"):
        postcrunch.open(path).posts()


def test_a_context_longer_than_a_files_head(tmp_path):
    statuses = [
        {"uri": str(x), "account": {"acct": "a"}, "content": "a " * 9999} for x in range(70)
    ]
    path = tmp_path / "context.json"
    path.write_text(json.dumps({"ancestors": statuses[:2], "descendants": statuses[2:]}))
    dataset = postcrunch.open(path)
    assert (dataset.summary()["posts"][0].as_py(), dataset.ledger.rejected) == (70, 0)
