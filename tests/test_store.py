"""A store gives the answers of the files that went into it, however they went in."""

import gzip
import json
import os
import shutil

import duckdb
import pytest
from helpers import cli, cli_json, dump, jsonl, spill_everything, tweet
from questions import answers, collection, generated

import postcrunch
from postcrunch.engine import executors
from postcrunch.errors import InputError, PostcrunchError
from postcrunch.ingest import upkeep

CONTENT = [("summary", {}), ("posts", {}), ("accounts", {}), ("edges", {})]


def ingest(store, *sources, **options):
    return postcrunch.open(*sources, **options).ingest(store)


def column(source, name="id", **options):
    return postcrunch.open(source).posts(**options)[name].to_pylist()


def rows(source, *names):
    return [postcrunch.open(source).ask(name).to_pylist() for name in names]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return sorted(collection(tmp_path_factory.mktemp("raw") / "dumps").iterdir())


@pytest.fixture(scope="module")
def expected(files):
    return answers(files)


@pytest.mark.slow
def test_the_collection_is_as_awkward_as_it_says(expected):
    posts, ledger, _ = expected["posts {}"]
    assert min(ledger.values()) > 0
    assert len({post["platform"] for post in posts}) >= 3
    assert any(post["author_id"] is None for post in posts)
    assert [post["id"] for post in expected["posts {'author': 'Old_Name'}"][0]] == ["1", "2"]


@pytest.mark.slow
def test_every_answer_is_that_of_the_raw_files(files, expected, tmp_path):
    ingest(tmp_path / "store", *files, chunk_size=100_000)
    assert answers([tmp_path / "store"]) == expected


@pytest.mark.slow
def test_file_by_file_and_compacted(files, expected, tmp_path):
    for file in files:
        ingest(tmp_path / "store", file)
    done = upkeep.compact(str(tmp_path / "store"))
    assert done["parts_after"] < done["parts_before"]
    assert len(list(tmp_path.rglob("*.parquet"))) == done["parts_after"]
    assert answers([tmp_path / "store"]) == expected


@pytest.mark.slow
def test_stores_beside_raw_files_and_each_other(files, tmp_path):
    ingest(tmp_path / "one", files[0], files[5])
    ingest(tmp_path / "two", files[1], files[4])
    questions = [*CONTENT, ("authors", {"since": "2021-02-01"})]
    mixed = [files[6], tmp_path / "one", files[2], tmp_path / "two"]
    raw = [files[x] for x in (6, 0, 5, 2, 1, 4)]
    assert answers(mixed, questions) == answers(raw, questions)


def test_filters_choose_what_is_stored_and_a_wider_ingest_adds_the_rest(files, tmp_path):
    chosen = {"lang": "en", "since": "2021-02-01"}
    ledger = ingest(tmp_path / "store", files[0], **chosen)
    assert column(tmp_path / "store") == column(files[0], **chosen)
    assert ledger.filtered == 120 - ledger.posts > 0
    ingest(tmp_path / "store", files[0])
    assert column(tmp_path / "store") == column(files[0])


def test_the_same_files_are_not_read_again(tmp_path, monkeypatch):
    source, store = dump(tmp_path / "a.json", count=20), tmp_path / "store"
    ingest(store, source)
    manifest = (store / "manifest.json").read_bytes()
    monkeypatch.setattr(executors, "perform", None)
    assert ingest(store, source).read == 0
    source.touch()
    assert ingest(store, tmp_path, tmp_path / "**").read == 0  # these hold the store itself
    assert (store / "manifest.json").read_bytes() == manifest


def _framed(shape):
    if shape in ("minified", "concatenated"):
        records = json.loads(generated("pretty", 4))
        return (
            json.dumps(records) if shape == "minified" else "".join(map(json.dumps, records))
        ).encode()
    return generated(shape, 4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "shape", ["lines", "pretty", "rows", "pages", "jetstream", "minified", "concatenated"]
)
def test_a_file_that_grows_with_half_written_records(shape, tmp_path):
    data, source, store = _framed(shape), tmp_path / "grows.json", tmp_path / "store"
    ingest(store, first := jsonl(tmp_path / "first.json", [tweet(1)]))
    cuts = {*range(5, len(data), len(data) // 5), *range(len(data) - 3, len(data) + 1)}
    stored = 0
    for cut in sorted(cuts):
        source.write_bytes(data[:cut])
        ledger = ingest(store, source)
        assert ledger.duplicates == 0
        stored += ledger.posts
    assert stored == 4
    assert answers([store], CONTENT[:3]) == answers([first, source], CONTENT[:3])
    assert upkeep.info(str(store))["rejected"] == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "frame",
    [
        lambda records: "".join(json.dumps(x) + "\n" for x in records),
        json.dumps,
        lambda records: json.dumps({"statuses": records, "search_metadata": {}}, indent=1),
    ],
)
def test_a_cut_after_any_bracket_makes_no_post_of_an_embedded_original(frame, tmp_path):
    repost = tweet(2, retweeted_status=tweet(52), entities={"urls": [{"url": "a"}, {"url": "b"}]})
    data, source = frame([tweet(1), repost]).encode(), tmp_path / "grows.json"
    for cut in (at + 1 for at, byte in enumerate(data) if byte in b"]}"):
        source.write_bytes(data[:cut])
        ingest(tmp_path / "store", source, jsonl(tmp_path / "other.json", [tweet(3)]))
    assert column(tmp_path / "store") == ["1", "2", "3"]
    assert rows(tmp_path / "store", "summary") == rows(tmp_path, "summary")


@pytest.mark.slow
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_tables_half_written_row_gives_way_to_the_whole_one(pack, tmp_path):
    source, store = tmp_path / "grows", tmp_path / "store"
    for piece in (b"user_id,username,text,id\n5,ann,one,11\n6,bob,two,1", b"2\n7,cy,three,13\n"):
        with source.open("ab") as file:
            file.write(pack(piece))
        ingest(store, source)
    assert column(store) == ["11", "12", "13"]
    assert rows(store, "posts", "accounts") == rows(source, "posts", "accounts")


def test_a_file_that_was_passed_over_is_read_from_its_start_once_it_is_known(tmp_path):
    (folder := tmp_path / "dumps").mkdir()
    jsonl(folder / "a.json", [tweet(1)])
    whole = ('{"hello": 1}\n' + json.dumps(tweet(2)) + "\n").encode()
    for cut in (25, len(whole)):
        (folder / "b.json").write_bytes(whole[:cut])
        ingest(tmp_path / "store", folder)
    assert rows(tmp_path / "store", "summary", "posts") == rows(folder, "summary", "posts")


def test_a_changed_file_is_noticed_even_with_its_size_and_time_kept(tmp_path):
    source, store = jsonl(tmp_path / "a.json", [tweet(1), tweet(2)]), tmp_path / "store"
    ingest(store, source)
    before = source.stat()
    jsonl(source, [tweet(1, text="HELLO"), tweet(3)])
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    ledger = ingest(store, source)
    assert (ledger.posts, ledger.duplicates) == (1, 1)
    assert column(store) == ["1", "2", "3"]
    assert column(store, "text") == ["hello"] * 3


def test_a_replaced_files_half_written_record_stays_rejected(tmp_path):
    source, store = tmp_path / "log.json", tmp_path / "store"
    source.write_text(json.dumps(tweet(1)) + '\n{"id_str": "2", "te')
    ingest(store, source)
    for ids in ([30, 40], [30, 40, 50]):
        ingest(store, jsonl(source, map(tweet, ids)))
    assert upkeep.info(str(store))["rejected"] == rows(store, "summary")[0][0]["rejected"] == 1


@pytest.mark.slow
def test_rejected_records_are_listed_and_fail_a_strict_run(tmp_path):
    line, store = json.dumps(tweet(1)).encode() + b"\n", tmp_path / "store"
    broken = b'{"id_str": "2", "text": "caf\xe9'
    cli("ingest", "-", "--store", store, stdin=line + broken + b"\n" + line)
    (found,) = cli_json("store", "rejected", store)
    assert (found["source"], found["place"]) == ("standard input", f"byte {len(line)}")
    assert found["raw"].startswith('{"id_str": "2", "text": "caf')
    assert postcrunch.open(store).sql("select raw from rejected")[0][0].as_py().strip() == broken
    with pytest.raises(PostcrunchError, match="store rejected"):
        postcrunch.open(store).summary(strict=True)


def test_duckdb_reads_the_parts_that_the_manifest_lists(files, tmp_path):
    ingest(store := tmp_path / "store", files[0], files[2])
    parts = json.loads((store / "manifest.json").read_text())["parts"]
    paths = [str(store / part["path"]) for part in parts if part["table"] == "posts"]
    assert sorted(paths) == sorted(map(str, store.glob("posts/*.parquet")))
    ids = duckdb.execute("select id from read_parquet(?)", [paths]).fetchall()
    assert sorted(id for (id,) in ids) == sorted(column(store, keep_deleted=True))


def test_a_store_can_be_moved_to_a_folder_of_any_name(files, tmp_path):
    ingest(tmp_path / "store", files[0])
    moved = shutil.move(tmp_path / "store", tmp_path / "it's [a]=*?")
    assert column(moved) == column(files[0])


def test_sql_from_the_command_line(files):
    query = "select count(*) as n, typeof(min(id)) as kind from posts"
    assert cli_json("sql", query, files[0]) == [{"n": 120, "kind": "VARCHAR"}]


def test_sql_tells_apart_columns_of_one_name(files):
    found = postcrunch.open(files[5]).sql("select id, author_id as id from posts order by 1 desc;")
    assert found.to_pylist()[0] == {"id": "5", "id_1": "1"}


@pytest.mark.parametrize(
    "query",
    ["selec 1", "select 1; select 2", "copy posts to 'x.csv'", "select nothing from posts", ""],
)
def test_sql_takes_one_sound_select(query, files):
    with pytest.raises(InputError):
        postcrunch.open(files[5]).sql(query)


def test_work_past_the_memory_budget_spills_and_is_removed(files, tmp_path, monkeypatch):
    expected, spilled = column(files[0]), set()
    spill_everything(monkeypatch)
    how = {"temp_dir": str(tmp_path), "chunk_size": 50_000, "workers": 1}
    assert (
        column(files[0], **how, progress=lambda *_: spilled.update(tmp_path.glob("*/*")))
        == expected
    )
    assert spilled
    assert not list(tmp_path.iterdir())
