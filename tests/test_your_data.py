"""The page "Your data", and what a store remembers of its files for it."""

import csv
import dataclasses
import gzip
import io
import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from clients import client_of, site_on, words_on
from helpers import DATA, jsonl, tweet

import postcrunch
from postcrunch.analyses.fields import FIELDS
from postcrunch.pages.views.data import MEANINGS
from postcrunch.store import SourceState, Store


def rows_of(client, name):
    return list(csv.DictReader(io.StringIO(client.get(f"/download/{name}.csv").text[1:])))


def words_of(client, address="/data"):
    return words_on(client.get(address).text)


def findings(store):
    sources = json.loads((store / "manifest.json").read_text())["sources"]
    return {Path(path).name: x["findings"] for path, x in sources.items()}


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hidden-folder")
    for number in 1, 2, 3:
        jsonl(folder / f"{number}.json", [tweet(10 * number + x) for x in range(number)])
    with jsonl(folder / "damaged.json", map(tweet, range(40, 70))).open("a") as file:
        file.write("hush <b>\n" * 12 + json.dumps(tweet(10)) + "\n")
    (folder / "table.csv").write_text("id,body,mood\n1,one text here,a\n2,two texts here,b\n")
    (folder / "notes.txt").write_text("hush")
    (folder / "cut.gz").write_bytes(gzip.compress((folder / "3.json").read_bytes())[:-6])
    with zipfile.ZipFile(folder / "both.zip", "w") as archive:
        for name in "2.json", "table.csv":
            archive.write(folder / name, name)
    return folder


@pytest.fixture(scope="module")
def store(dumps, tmp_path_factory):
    postcrunch.open(dumps).ingest(store := tmp_path_factory.mktemp("data") / "store")
    return store


def test_a_store_remembers_each_file_however_it_was_cut(dumps, store, tmp_path):
    found = findings(store)
    assert [found[f"{x}.json"]["posts"] for x in "123"] == [{"twitter": x} for x in (1, 2, 3)]
    assert found["both.zip"]["posts"] == {"twitter": 2, "other": 2}
    assert set(found["both.zip"]["format"]) == {"JSON", "CSV"}
    assert found["notes.txt"] == {"skipped": {"is in no known format": 1}}
    postcrunch.open(dumps, chunk_size=700).ingest(tmp_path / "store")
    assert findings(tmp_path / "store") == found


def test_a_file_that_grows_adds_to_its_count(tmp_path):
    path = tmp_path / "a.json"
    for count in 3, 5:
        postcrunch.open(jsonl(path, map(tweet, range(1, count + 1)))).ingest(tmp_path / "store")
        assert findings(tmp_path / "store")["a.json"]["posts"] == {"twitter": count}


def test_the_page_tells_of_files_records_and_fields_whatever_the_filters(store):
    words = words_of(client := client_of(site_on(store, is_shared=False)), "/data?query=zzz")
    for told in (
        "58 records were read. 38 count as posts, each once. 8 were other copies",
        "12 were damaged",
        "Posts from X (Twitter), in JSON 31 12",
        "text from body. Columns not read: mood.",
        "Passed over, as it is in no known format.",
        "It is cut short",
        "Not a JSON record. hush <b>",
        "10 of 12",
        f"Coordinates {MEANINGS['point'].lack}",
        "Author None on an unknown platform 94.7%",
    ):
        assert told in words
    assert [x["raw"].strip() for x in rows_of(client, "rejected")] == ["hush <b>"] * 12
    assert words_of(client, "/data?list=rejected.rejected-records").count("hush") == 12
    assert MEANINGS.keys() == FIELDS.keys()


def test_a_shared_site_quotes_no_record_and_names_no_folder(store):
    client = client_of(site_on(store, is_shared=True, include_private=True))
    addresses = "/data", "/download/rejected.csv", "/download/sources.csv"
    for text in (client.get(x).text for x in addresses):
        assert "damaged.json" in text and not re.search("hush|hidden-folder|mood", text)


def test_a_store_of_the_first_format_says_what_it_does_not_know(tmp_path):
    store = shutil.copytree(DATA / "store-v1", tmp_path / "store")
    words = words_of(client_of(site_on(store, is_shared=False)))
    assert "43 count as posts" in words and "stored in the first format" in words
    assert '{"id_str": "4"' in words
    with Store.writing(str(store)) as opened:
        known = {"/a/old.json": SourceState(10, 0, 0, "", "")}
        opened.commit(dataclasses.replace(opened.manifest, sources=known))
    words = words_of(client_of(site_on(store, is_shared=False)))
    assert "old.json 10 bytes in /a Not recorded" in words and "earlier release read 1" in words
