"""A store's word index changes no answer, whatever becomes of it or of the store."""

import random as random_module
import shutil

import pyarrow as pa
import pytest
from helpers import jsonl, tweet
from searching import WORDS, folded, posts_of, query_of, says, text_of

import postcrunch
from postcrunch.engine import stored_search
from postcrunch.engine.part_files import kept_for
from postcrunch.model import terms
from postcrunch.store import Store
from postcrunch.store.table_file import read_table
from postcrunch.text import word_index


@pytest.fixture(autouse=True)
def small_parts_are_indexed(monkeypatch):
    monkeypatch.setattr(stored_search, "LEAST_ROWS", 1)
    monkeypatch.setattr(word_index, "MOST_ROWS", 64)


@pytest.fixture
def store(tmp_path):
    posts = [tweet(x, x % 2 + 1, ["lost bag", "zebrafish"][x % 2]) for x in range(1, 201)]
    postcrunch.open(jsonl(tmp_path / "a.json", posts)).ingest(tmp_path / "store")
    return tmp_path / "store"


def count(store, query):
    return postcrunch.open(store).count(query=query)["posts"][0].as_py()


def indexes(store):
    return {path: path.stat().st_mtime_ns for path in store.glob("cache/parts/*")}


@pytest.mark.parametrize("seed", range(3))
def test_candidates_are_all_the_matches_and_no_more_if_exact(random, seed):
    texts = [None, "", *(text_of(random) for _ in range(200))]
    index, kinds = word_index.index_of(pa.array(texts)), set()
    for _ in range(50):
        some = [
            (random.choices(WORDS, k=random.choice([1, 1, 1, 2])), random.random() < 0.3)
            for _ in range(random.choice([1, 2]))
        ]
        column = terms.column_for(folded(" ".join(x)) + "*" * y for x, y in some)
        if lookup := word_index.lookup_for(column):
            kinds.add(lookup.is_exact)
            [found] = word_index.candidates(index, len(texts), [lookup]).tolist()
            for text, may in zip(texts, found, strict=True):
                does = any(says(text, *term) for term in some)
                assert may == does if lookup.is_exact else may >= does, (column, text)
    assert kinds == {True, False}


@pytest.mark.slow
def test_generated_queries_mean_what_plain_python_says(tmp_path):
    posts = posts_of(random := random_module.Random(4), 300)
    source = jsonl(tmp_path / "posts.json", posts)
    postcrunch.open(source, keep=["party", "rating"], chunk_size=40_000).ingest(tmp_path / "store")
    for query, test in (query_of(random, 0) for _ in range(20)):
        found = (
            postcrunch.open(tmp_path / "store")
            .sql("select id from posts", query=query)["id"]
            .to_pylist()
        )
        assert sorted(map(int, found)) == [int(x["id_str"]) for x in posts if test(x)], query
    assert indexes(tmp_path / "store")


def test_the_first_search_writes_it_and_later_ones_read_no_text(store, monkeypatch):
    assert not indexes(store)
    assert count(store, '"lost bag"') == 100 and count(store, '"bag lost"') == 0
    monkeypatch.delattr(stored_search, "batches_of")
    assert count(store, "bag los*") == 100


def test_an_ingest_keeps_the_indexes_of_the_parts_that_stay(store, tmp_path):
    assert count(store, "bag") == 100
    before = indexes(store)
    postcrunch.open(jsonl(tmp_path / "b.json", [tweet(999, text="Bag")])).ingest(store)
    assert count(store, "bag") == 101
    assert before.items() < indexes(store).items()
    postcrunch.open(store).compact()
    assert not indexes(store) and count(store, "bag") == 101


@pytest.mark.parametrize(
    "damage", [lambda x: x[: len(x) // 2], lambda x: x.replace(b"bag", b"bog")]
)
def test_a_damaged_index_is_made_again(store, damage):
    count(store, "lost")
    [path] = indexes(store)
    path.write_bytes(damage(sound := path.read_bytes()))
    assert count(store, "bag") == 100 and path.read_bytes() == sound


def test_a_store_with_no_room_for_it_is_searched_by_its_text(store):
    shutil.rmtree(store / "cache", ignore_errors=True)
    (store / "cache").touch()  # permissions would not stop root
    assert count(store, "bag") == 100


def test_nothing_of_a_forgotten_author_stays(store):
    assert count(store, "zebrafish") == 100
    postcrunch.open(store).forget(author="2")
    assert count(store, "zebrafish") == 0 and indexes(store)
    assert not any(b"zebrafish" in x.read_bytes() for x in store.rglob("*") if x.is_file())


def test_nor_from_a_search_that_outlasts_the_forgetting(store):
    old = Store._load(str(store))
    [part] = old.manifest.of("posts")
    opened = (store / part.path).read_bytes()
    postcrunch.open(store).forget(author="2")
    (store / part.path).write_bytes(opened)  # as a search that has it open still sees it
    assert kept_for(old, part, "late", lambda: [pa.table({"x": ["zebrafish"]})], read_table) is None
    assert not indexes(store)
