"""`--keep`: the user's own columns, with their types, in answers and in a store."""

from datetime import UTC, datetime

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import CASES, csv_file, jsonl, tweet

import postcrunch
from postcrunch.errors import InputError

NOON = datetime(2021, 5, 1, 12, tzinfo=UTC)


def kept(dataset, name, **options):
    return dataset.posts(**options)[name].to_pylist()


def same(found, expected):
    return found == expected and list(map(type, found)) == list(map(type, expected))


JSON_VALUES = {
    "flag": ([True, None, False], None),
    "count": ([1, -5, 1 << 62], None),
    "share": ([1, 0.25, 3], [1.0, 0.25, 3.0]),
    "code": (["12", "007", 'it\'s "so"\n'], None),
    "mixed": ([1.10, "b", True], ["1.1", "b", "true"]),
    "too.wide": ([1 << 62, 0.5, None], [str(1 << 62), "0.5", None]),
    "labels": ([["a", "b"], [], None], None),
    "thing": ([{"a": 1}, None, None], ['{"a": 1}', None, None]),
    "when": (["2021-05-01T14:00+02:00", "2021-05-01 12:00:00", "NA"], [NOON, NOON, None]),
    "coder_id": (["x", "y", "z"], None),
}


@pytest.mark.slow
def test_json_values_keep_their_types_through_any_chunks_and_a_store(tmp_path):
    records = (tweet(at + 1, **{x: y[at] for x, (y, _) in JSON_VALUES.items()}) for at in range(3))
    source, names = jsonl(tmp_path / "a.json", records), list(JSON_VALUES)
    postcrunch.open(source, keep=names, chunk_size=200).ingest(tmp_path / "store")
    datasets = [postcrunch.open(source, keep=names, chunk_size=x) for x in (None, 200)]
    datasets += [postcrunch.open(tmp_path / "store"), postcrunch.open(tmp_path / "store", source)]
    for dataset in datasets:
        rows = dataset.posts(tz="Asia/Tokyo")
        assert rows.column_names[-len(names) :] == names
        for name, (given, expected) in JSON_VALUES.items():
            assert same(rows[name].to_pylist(), expected or given), name


def test_cells_are_typed_by_their_whole_column(tmp_path):
    header = ["id", "text", "Score", "Zip", "OK", "sentiment"]
    rows = [[1, "a", "3", "0042", "TRUE", "good"], [2, "b", "NA", "3000", "", "bad"]]
    source = csv_file(tmp_path / "a.csv", header, rows)
    dataset = postcrunch.open(source, keep=["score", "Zip", "OK", "sentiment"])
    found = dataset.sql("select score, zip, ok, kept_sentiment from posts order by id").to_pydict()
    assert list(found.values()) == [[3, None], ["0042", "3000"], [True, None], ["good", "bad"]]


def test_a_path_is_looked_for_in_the_post_and_then_in_its_page(tmp_path):
    tweets = [
        {"id": "1", "text": "a", "public_metrics": {"bookmark_count": 4}},
        {"id": "2", "text": "b"},
    ]
    pages = [{"data": [x], "__twarc": {"url": f"page {x['id']}"}} for x in tweets]
    names = ["public_metrics.bookmark_count", "__twarc.url"]
    rows = postcrunch.open(jsonl(tmp_path / "a.json", pages), keep=names).posts().select(names)
    assert list(rows.to_pydict().values()) == [[4, None], ["page 1", "page 2"]]


@pytest.mark.parametrize("key", ["descendants", "statuses"])
def test_a_page_does_not_lend_its_other_posts(tmp_path, key):
    def status(number, visibility):
        about = {"account": {"url": "https://a.example/@wren"}, "visibility": visibility}
        return {"id": number, "uri": f"https://a.example/{number}", "content": "hi"} | about

    page = {"ancestors": []} if key == "descendants" else {"accounts": [], "hashtags": []}
    source = jsonl(tmp_path / "a.json", [page | {key: [status(1, "public"), status(2, "direct")]}])
    with pytest.raises(InputError, match="no post has a value"):
        postcrunch.open(source, keep=key).posts()


def test_names_that_the_engine_uses_too(tmp_path):
    names = ["author_id", "my author_id", "lenders", "first_id", "key", 'a"b', "{x}", "select"]
    source = jsonl(tmp_path / "a.json", [tweet(1, **dict.fromkeys(names, 5)), tweet(1, lang="en")])
    rows = postcrunch.open(source, CASES / "mastodon-numeric-actor", keep=names).posts()
    assert list(rows.to_pylist()[0].values())[-len(names) :] == [5] * len(names)


@pytest.mark.parametrize("names", [["wave", "Wave"], ["text", "kept_text"]])
def test_two_names_for_one_column_are_refused(tmp_path, names):
    source = jsonl(tmp_path / "a.json", [tweet(1, wave=1, Wave=2, kept_text="x")])
    with pytest.raises(InputError, match="would share a column"):
        postcrunch.open(source, keep=names).posts()


def test_a_store_s_own_columns_are_shared_only_by_name(tmp_path):
    source, store = jsonl(tmp_path / "a.json", [tweet(1, note="rude")]), tmp_path / "store"
    postcrunch.open(source, keep="note").ingest(store)
    assert "note" not in postcrunch.open(store, include_private=False).posts().column_names
    assert kept(postcrunch.open(store, include_private=False, keep="note"), "note") == ["rude"]


@pytest.mark.slow
def test_the_last_row_of_a_growing_table_keeps_its_label(tmp_path):
    labels = csv_file(
        tmp_path / "labels.csv", ["tweet_id", "text", "stance"], [[1, "hello", "for"]]
    )
    postcrunch.open(labels, keep="stance").ingest(store := tmp_path / "store")
    for ending in ("", "lo\n2,0,hi\n"):
        (tmp_path / "a.csv").write_text("tweet_id,likes,text\n1,5,hel" + ending)
        postcrunch.open(tmp_path / "a.csv").ingest(store)
    rows = (dataset := postcrunch.open(store)).posts().select(["text", "stance"])
    assert rows.to_pydict() == {"text": ["hello", "hi"], "stance": ["for", None]}
    assert list(dataset.ledger.counts().values()) == [3, 2, 1, 0, 0, 0]


def test_parquet_columns_and_members_of_structs(tmp_path):
    rows = pa.table({"id": ["1"], "text": ["a"], "about": [{"wave": 2}], "coded": [NOON]})
    pq.write_table(rows, tmp_path / "a.parquet")
    found = postcrunch.open(tmp_path / "a.parquet", keep=["about.wave", "coded"]).posts()
    assert found.select(["about.wave", "coded"]).to_pylist() == [{"about.wave": 2, "coded": NOON}]


def test_a_name_that_nothing_has_is_an_error_and_stores_nothing(tmp_path):
    source, store = jsonl(tmp_path / "a.json", [tweet(1)]), tmp_path / "store"
    with pytest.raises(InputError, match='no post has a value under "lable"'):
        postcrunch.open(source, keep="lable").posts()
    with pytest.raises(InputError, match="lable"):
        postcrunch.open(source, keep="lable").ingest(store)
    assert postcrunch.open(source).ingest(store).posts == 1
    with pytest.raises(InputError, match="--refresh"):
        postcrunch.open(store, keep="lable").posts()


@pytest.mark.slow
def test_a_label_outlasts_the_copy_that_bore_it(tmp_path):
    labels = csv_file(
        tmp_path / "labels.csv", ["tweet_id", "text", "stance"], [[1, "hello", "for"]]
    )
    raw = jsonl(tmp_path / "raw.json", [tweet(1, favorite_count=5), tweet(2)])
    postcrunch.open(labels, keep="stance").ingest(tmp_path / "one")
    postcrunch.open(raw).ingest(tmp_path / "one")
    postcrunch.open(raw).ingest(tmp_path / "other")
    postcrunch.open(labels, keep="stance").ingest(tmp_path / "other")
    for sources in ([labels, raw], [tmp_path / "one"], [tmp_path / "other"]):
        rows = postcrunch.open(*sources, keep="stance").posts().select(["likes", "stance"])
        assert rows.to_pydict() == {"likes": [5, None], "stance": ["for", None]}


@pytest.mark.slow
def test_a_store_goes_on_keeping_a_column_and_widens_its_type(tmp_path):
    store, expected = tmp_path / "store", ([1], [1.0, 2.5], ["1.0", "2.5", "many"])
    postcrunch.open(first := jsonl(tmp_path / "0.json", [tweet(1, wave=1)])).ingest(store)
    postcrunch.open(first, keep="wave").ingest(store)  # a new name has a known file read again
    for at, (value, values) in enumerate(zip((1, 2.5, "many"), expected, strict=True), 1):
        postcrunch.open(jsonl(tmp_path / f"{at}.json", [tweet(at, wave=value)])).ingest(store)
        assert same(kept(postcrunch.open(store), "wave"), values)
        outside = duckdb.sql(f"select wave from '{store}/posts/*.parquet' order by id").fetchall()
        assert same([x for (x,) in outside], values)
    postcrunch.open(store).compact()
    assert kept(postcrunch.open(store), "wave") == expected[-1]


def test_pseudonyms_hide_own_numbers_and_words(tmp_path):
    source = jsonl(tmp_path / "a.json", [tweet(1, owner=48151623, by="wren", spam=True)])
    rows = postcrunch.open(source, keep=["owner", "by", "spam"]).posts(pseudonymise=True)
    assert rows["spam"].to_pylist() == [True]
    assert not any(secret in str(rows.to_pylist()) for secret in ("48151623", "wren"))


def test_a_name_is_known_in_any_case_of_any_script(tmp_path):
    source = jsonl(tmp_path / "a.json", [tweet(1, Été="x"), tweet(2, Été="y")])
    dataset = postcrunch.open(source, keep="Été")
    assert dataset.posts(query="été:x", fields="id,ÉTÉ").to_pylist() == [{"id": "1", "ÉTÉ": "x"}]
    assert dataset.count(group_by="été")["group"].to_pylist() == ["x", "y"]


@pytest.mark.parametrize("option", ["keep", "fields", "group_by"])
@pytest.mark.parametrize("name", ["a\0", "a\udc80"])
def test_a_name_that_is_no_text_is_refused(option, name):
    with pytest.raises(postcrunch.InputError, match="takes"):
        postcrunch.open("unread.json").ask(
            "count" if option == "group_by" else "posts", **{option: name}
        )
