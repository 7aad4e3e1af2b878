"""Options do what they say, in each interface."""

import json
import os
import signal
import subprocess
from dataclasses import dataclass
from typing import Annotated

import pytest
from helpers import COMMAND, cli, cli_json, jsonl, tweet
from reading import pick

import postcrunch
from postcrunch import cli as commands
from postcrunch.errors import InputError
from postcrunch.options.declaration import Declaration, Names, Option, declared
from postcrunch.web.site import Site


def follows(source, target):
    return {"platform": "twitter", "kind": "follows", "source_id": source, "target_id": target}


@pytest.fixture
def source(tmp_path):
    reef = tweet(2, 2, "#reef", lang="fr", created_at="Tue Nov 02 10:00:00 +0000 2021")
    reef["user"]["description"] = "unrelated person"
    lurker = {"id_str": "4", "screen_name": "lurker"}
    records = [tweet(1, 1, "#kelp", lang="en"), reef, tweet(3, 3, retweeted_status=reef), lurker]
    with jsonl(tmp_path / "a", records + [follows(x, "9") for x in "1234"]).open("a") as file:
        file.write('{"id_str": "5", "text": "unrelated and damaged\n')
    return tmp_path / "a"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("filters", "ids"),
    [
        ({}, "1234"),
        ({"author": "USER_1"}, "1"),
        ({"author": ["lurker", "1"]}, "14"),
        ({"author": "lurker", "lang": "en"}, ""),
        *(
            ({name: x}, "1")
            for name, x in (("match", "KELP"), ("with_tag", "kelp"), ("lang", "en"))
        ),
        ({"month": "2021-10"}, "13"),
        ({"no_reposts": True}, "124"),
    ],
    ids=str,
)
def test_filters_reach_accounts_edges_and_what_is_stored(source, tmp_path, filters, ids):
    postcrunch.open(source, **filters).ingest(tmp_path / "store")
    for dataset in postcrunch.open(source, **filters), postcrunch.open(tmp_path / "store"):
        assert dataset.accounts()["id"].to_pylist() == list(ids)
        assert dataset.edges("follows")["source_id"].to_pylist() == list(ids)
        for query in ("select id from accounts", "select source_id from edges"):
            assert sorted(dataset.sql(query)[0].to_pylist()) == list(ids)
    [rejected] = postcrunch.open(tmp_path / "store").rejected().to_pylist()
    assert bool(rejected["raw"]) == (not filters)


def test_a_repeated_filter_means_any_in_each_interface(source, tmp_path):
    assert cli_json("summary", source, "--match", "kelp", "--match", "reef")["posts"] == 3
    postcrunch.open(source).ingest(tmp_path / "store")
    site = Site([str(tmp_path / "store")])
    assert site.answer("summary", {"match": ["kelp", "reef"]}).rows[0]["posts"] == 3
    with pytest.raises(InputError, match="--tag takes one value"):
        site.answer("links", {"tag": ["kelp", "reef"]})


@pytest.mark.parametrize(
    "arguments",
    [
        "edges --kind likes --kind follows",
        "posts --since 2020-01-01 --since 2021-01-01",
        "posts --column text=a --column text=b",
    ],
)
def test_no_value_of_a_flag_is_dropped_in_silence(source, arguments):
    with pytest.raises(InputError, match=r"takes one value|given twice"):
        commands.postcrunch.main([*arguments.split(), str(source)], standalone_mode=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "record",
    [tweet(1), {"id": 1, "username": "ann", "text": "a", "body": {"full": "b"}}, {"wer": "ann"}],
)
def test_a_column_that_no_record_has_is_an_error(tmp_path, record):
    dataset = postcrunch.open(jsonl(tmp_path / "a", [record]), column={"text": "body.ful"})
    for question in dataset.authors, dataset.flatten, lambda: dataset.ingest(tmp_path / "store"):
        with pytest.raises(InputError, match=r"body\.ful\b"):
            question()


def test_a_column_may_first_come_late(tmp_path):
    records = [*map(tweet, range(1, 200)), {"id": "a", "username": "ann", "note": "late"}]
    dataset = postcrunch.open(jsonl(tmp_path / "a", records), column={"text": "note"})
    assert len(dataset.posts(match="late", chunk_size=997)) == 1


def test_a_report_s_month_holds_for_every_analysis(source, tmp_path):
    cli(
        "report",
        source,
        "--month",
        "2021-11",
        "--only",
        "posts",
        "--only",
        "tags",
        "--out",
        tmp_path,
        "--format",
        "json",
    )
    assert pick(json.loads((tmp_path / "posts.json").read_text()), "id") == ["2"]
    assert json.loads((tmp_path / "tags.json").read_text()) == [{"tag": "reef", "posts": 1}]


def test_a_declaration_checks_and_shapes_its_values():
    @dataclass(frozen=True)
    class Toy(Declaration):
        size: Annotated[int, Option("How big.", "N", least=1)] = 3
        colour: Annotated[Names, Option("Which.", "NAME")] = ()

    assert Toy(colour="red").chosen() == {"colour": ("red",)}
    assert [x.description for x in declared(Toy).values()] == [
        "How big. Default: 3.",
        "Which. Repeatable.",
    ]
    for wrong in (0, 1.5, "2", None):
        with pytest.raises(InputError, match="--size is from 1"):
            Toy(size=wrong)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["closed", "full", "broken"])
def test_a_run_needs_no_standard_error(source, how):
    def spoil():
        if how == "closed":
            return os.close(2)
        reader, writer = os.pipe()
        os.close(reader)
        return os.dup2(writer if how == "broken" else os.open("/dev/full", os.O_WRONLY), 2)

    assert cli_json("summary", source, preexec_fn=spoil)["posts"] == 3
    cli("summary", "missing", preexec_fn=spoil, code=2)


@pytest.mark.slow
def test_only_an_answer_needs_standard_output(source, tmp_path):
    cli("tags", source, "--out", tmp_path / "tags.csv", preexec_fn=lambda: os.close(1))
    assert (tmp_path / "tags.csv").read_text() == "tag,posts\nreef,2\nkelp,1\n"
    cli("tags", source, preexec_fn=lambda: os.close(1), code=1)


def test_a_hang_up_is_ignored_under_nohup():
    def nohup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "summary", "-"], preexec_fn=nohup, **pipes) as process:
        process.stdin.write((json.dumps(tweet(1)) + "\n").encode() * 20_000)
        process.send_signal(signal.SIGHUP)
        assert b"20,000 read" in process.communicate(timeout=60)[1]
