"""A report's methods file."""

import gzip
import json
import zipfile
from datetime import date
from importlib.metadata import version

import pytest
from helpers import cli, jsonl, tweet
from xxhash import xxh3_128_hexdigest as xxh128

import postcrunch
from postcrunch.engine import checksums


def reported(out, *sources, only="tags", **options):
    postcrunch.open(*sources).report(out, only, **options)
    return json.loads((out / "methods.json").read_text()), (out / "methods.txt").read_text()


def about(path, name=None):
    data = path.read_bytes()
    return {"kind": "file", "name": name or path.name, "bytes": len(data), "xxh128": xxh128(data)}


@pytest.fixture
def path(tmp_path):
    return jsonl(tmp_path / "jack.json", [tweet(x % 30, text=f"tea {x % 30}") for x in range(32)])


def test_it_states_the_inputs_options_rules_and_ledger(path, tmp_path):
    (query := tmp_path / "query.txt").write_text("tea\n-7\n")
    options = {"query_file": query, "group": {"one": "1"}, "since": date(2020, 1, 2), "top": 3}
    methods, paragraph = reported(tmp_path / "a", path, **options, tz="Asia/Tokyo")
    assert methods["version"] == version("postcrunch")
    assert methods["inputs"] == [about(path)]
    assert methods["filters"] == [{"since": "2020-01-02", "query_file": "tea\n-7\n"}]
    assert methods["analyses"] == {"tags": {"top": 3, "group": {"one": "1"}}}
    assert list(methods["ledger"].values()) == [32, 29, 2, 1, 0, 0]
    for words in about(path)["xxh128"], "--query 'tea -7'", "one (1)", "Asia/Tokyo", "29 counted":
        assert words in paragraph
    page = (tmp_path / "a/index.html").read_text()
    assert all(rule in page and rule in paragraph for rule in methods["rules"].values())
    assert str(tmp_path) not in str(methods) + paragraph and paragraph.count("\n") == 1
    again = reported(tmp_path / "b", path, **options, tz="Asia/Tokyo", workers=1, chunk_size=500)
    assert again == (methods, paragraph)


def test_every_file_is_listed_once_as_it_is_on_disk(path, tmp_path):
    (folder := tmp_path / "dump/day").mkdir(parents=True)
    files = [jsonl(folder / f"{x:03}.json", [tweet(x)] * (x > 0)) for x in range(100)]
    (packed := tmp_path / "dump/more.gz").write_bytes(gzip.compress(path.read_bytes()))
    with zipfile.ZipFile(zipped := tmp_path / "dump/two.zip", "w") as archive:
        for name in "ab":
            archive.writestr(f"{name}.json", path.read_bytes() * 300)
    methods, paragraph = reported(tmp_path / "out", tmp_path / "dump")
    assert methods["inputs"] == [
        *(about(x, f"day/{x.name}") for x in files),
        about(packed),
        about(zipped),
    ]
    assert "102 files" in paragraph


def test_an_earlier_report_in_the_source_s_folder_is_no_input(path, tmp_path):
    first = reported(tmp_path / "out", tmp_path)
    assert reported(tmp_path / "out", tmp_path) == first
    assert first[0]["inputs"] == [about(path)]


def test_a_large_file_has_a_checksum_for_each_piece(path, tmp_path, monkeypatch):
    monkeypatch.setattr(checksums, "PIECE_BYTES", 1000)
    data, [found] = path.read_bytes(), reported(tmp_path / "out", path)[0]["inputs"]
    assert found["xxh128"] == [xxh128(data[x : x + 1000]) for x in range(0, len(data), 1000)]
    passing = checksums._Passing()
    for block in data[:1000], data[1000:3500], data[3500:], b"":
        passing(block)
    assert passing.about()["xxh128"] == found["xxh128"]


@pytest.mark.slow
def test_a_pipe_is_hashed_as_it_passes(path, tmp_path):
    data = gzip.compress(path.read_bytes())
    cli("report", "-", "--only", "tags", "--out", tmp_path / "out", stdin=data)
    inputs = json.loads((tmp_path / "out/methods.json").read_text())["inputs"]
    assert inputs == [{"kind": "pipe", "bytes": len(data), "xxh128": xxh128(data)}]


def test_a_store_is_known_by_its_manifest(path, tmp_path):
    postcrunch.open(path).ingest(store := tmp_path / "store")
    [found] = reported(tmp_path / "out", store)[0]["inputs"]
    assert found["manifest_xxh128"] == xxh128((store / "manifest.json").read_bytes())
    assert found["bytes"] == sum(x.stat().st_size for x in store.glob("*/*.parquet"))


def test_pseudonyms_leave_no_name_and_no_key(path, tmp_path):
    (key := tmp_path / "jack.key").write_text("jack's secret key, long enough")
    (layout := tmp_path / "jack.toml").write_text('[zones]\nJST = "+09:00"\n')
    options = {"query": "-jack", "author": ["jack", "1"], "group": {"g": "from:jack"}}
    options |= {"handle": "jack", "layout": layout, "account": 12345, "lang": (), "by": "week"}
    methods, paragraph = reported(
        tmp_path / "out", path, only="timeline,trends", pseudonymise=True, key_file=key, **options
    )
    written = json.dumps(methods) + paragraph
    assert not [x for x in ("jack", "12345", xxh128(key.read_bytes())) if x in written]
    assert methods["analyses"]["timeline"] == {"group": {"g": "withheld"}, "by": "week"}
    assert methods["options"]["layout"]["xxh128"] == xxh128(layout.read_bytes())
