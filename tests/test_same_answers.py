"""An analysis gives one answer: alone or in a report, on files or on a store however it grew."""

import gzip
import json

import pytest
from helpers import deletion, tweet
from questions import EVERY_ANALYSIS, OWN_OPTIONS, generated

import postcrunch
from postcrunch.analyses import shareable

pytestmark = pytest.mark.slow

FILTERS = [
    {},
    {"month": "2021-02", "tz": "Australia/Melbourne"},
    {"since": "2021-02-01", "until": "2021-02-15"},
    {"match": ["coffee", "SEAT"]},
    {"author": ["example_air", "ann"], "no_reposts": True},
]


def table(header, row, count):
    return (header + "".join(row.format(x, x % 9 + 1) for x in range(count))).encode()


def contents(seed):
    """Each file's bytes, with the places where its writer may have been when it was read."""
    said = "2021-02-0{1} 10:00:00,@example_air the coffee {0} is cold #a #b\n"
    notices = [
        tweet(5),
        deletion(5),
        tweet(6, retweeted_status=tweet(5)),
    ]
    lines = generated("lines", 30, seed).splitlines(True)
    members = [gzip.compress(b"".join(x), mtime=0) for x in (lines[:12], [b"{damage\n"], lines[8:])]
    anywhere = {
        "a.jsonl": generated("lines", 40, seed),
        "b.json": generated("jetstream", 20, seed + 1),
        "c.jsonl": "".join(json.dumps(x) + "\n" for x in notices).encode(),
        "d.csv": table("id,username,created_at,text\n", "{0},Ann," + said, 6),
        "e.csv": table("id,username,created_at,text\n", "{0},Bo," + said, 4),
        "f.csv": table("username,created_at,text\n", "cy," + said, 6),
    }
    found = {name: (x, range(x.index(b"\n") + 1, len(x))) for name, x in anywhere.items()}
    return found | {"g.gz": (b"".join(members), [len(members[0]), len(b"".join(members[:2]))])}


def alone(source, filters):
    dataset, found = postcrunch.open(source, **filters), {}
    for name, own in EVERY_ANALYSIS:
        own = {key: x for key, x in own.items() if key != "month"}
        found[name] = dataset.ask(name, **own).to_pylist()
    found["rejected"] = dataset.sql("select cause, raw from rejected order by all").to_pylist()
    return found


@pytest.mark.parametrize("filters", FILTERS, ids=str)
def test_files_a_store_and_a_grown_store_agree(tmp_path, filters, random):
    folder, files = tmp_path, contents(random.randrange(99))
    (dumps := folder / "dumps").mkdir()
    cuts = {name: sorted(random.choices(x, k=2)) for name, (_, x) in files.items()}
    for step in range(3):
        for name, (data, _) in files.items():
            with (dumps / name).open("ab") as file:
                file.write(data[file.tell() : [*cuts[name], None][step]])
        postcrunch.open(dumps).ingest(folder / "grown", topics=random.random() < 0.7)
    postcrunch.open(dumps).ingest(folder / "whole", topics=True)
    expected = alone(dumps, filters)
    assert expected["summary"][0]["posts"]
    for store in ("whole", "grown"):
        for name, rows in alone(folder / store, filters).items():
            assert rows == expected[name], (store, name)


@pytest.mark.parametrize("filters", FILTERS, ids=str)
def test_a_report_holds_what_each_command_writes(tmp_path, filters, random):
    folder, names = tmp_path, [kind.name for kind in shareable()]
    random.shuffle(names)
    (dumps := folder / "dumps").mkdir()
    for name, (data, _) in contents(random.randrange(99)).items():
        (dumps / name).write_bytes(data)
    dataset = postcrunch.open(dumps, **filters)
    own = {"grid": OWN_OPTIONS["grid"], "trends": {"handle": "example_air"}}
    own["responses"] = own["contacts"] = own["trends"]
    dataset.report(folder / "all", names, "json", **own["grid"], **own["trends"])
    for name in names:
        dataset.write(name, folder / "one.json", **own.get(name, {}))
        assert (folder / "all" / f"{name}.json").read_bytes() == (folder / "one.json").read_bytes()
