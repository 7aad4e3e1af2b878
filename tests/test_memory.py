"""Long texts and wide rows come in bounded batches, and as the same bytes under any --memory."""

import contextlib
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import COMMAND, jsonl, tweet
from ranks import launch

import postcrunch
from postcrunch import output
from postcrunch.engine.database import Database
from postcrunch.engine.partitions import Spiller
from postcrunch.engine.resources import Budget

pytestmark = pytest.mark.slow

TIGHT = {"memory": "200MB", "workers": 4, "chunk_size": "700KB"}
LONG_BYTES, POSTS = 30_000, 3000
WORDS = ["late", "train", '"good"', "café,", "the", "station", "is", "\n"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """One post in eight is long, and those sort together by likes."""
    rng = random.Random(1)

    def post(number):
        long = number % 8 == 0
        text = " ".join(rng.choices(WORDS, k=LONG_BYTES // 6 if long else 5))
        user = {"id_str": str(number), "screen_name": f"user_{number}", "description": text}
        return tweet(
            number * 7919 % 10_007,
            text=text,
            user=user,
            created_at=f"Tue Oct 19 10:00:{rng.randrange(60):02} +0000 2021",
            favorite_count=100 if long else rng.choice([None, 1, 2]),
            retweet_count=rng.randrange(3),
        )

    return jsonl(tmp_path_factory.mktemp("long") / "posts.jsonl", map(post, range(1, POSTS + 1)))


@pytest.fixture(scope="module")
def store(source):
    postcrunch.open(source).ingest(source.with_name("store"), **TIGHT)
    return source.with_name("store")


@pytest.fixture
def database(tmp_path):
    """So small that a sort spills, and merges in several passes."""
    budget = Budget(workers=2, window=1 << 18, held=0, most_held=1 << 19, database=1 << 28)
    with contextlib.closing(Database(budget, tmp_path, "UTC")) as opened:
        yield opened


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("posts", {}),
        ("posts", {"sort": "likes"}),
        ("posts", {"sort": "likes", "top": 400}),
        ("posts", {"sort": "reposts", "match": "station"}),
        ("posts", {"sort": "likes", "page": 2, "page_size": 150}),
        ("accounts", {}),
        ("sql", {"text": "select id, text from posts order by likes desc, id"}),
    ],
)
def test_batches_are_bounded_by_bytes(source, store, name, options):
    expected = postcrunch.open(source).ask(name, **options)
    for path in (source, store):
        found = postcrunch.open(path, **TIGHT).ask(name, **options)
        assert max(batch.nbytes for batch in found.to_batches()) < 1_000_000
        assert found.equals(expected)


@pytest.mark.parametrize("top", [0, 400])
def test_posts_come_in_order(source, top):
    everything = postcrunch.open(source).sql("select id, likes from posts").to_pylist()
    everything.sort(key=lambda post: (-(post["likes"] or 0), int(post["id"])))
    found = postcrunch.open(source, **TIGHT).posts(sort="likes", top=top)
    assert found.select(["id", "likes"]).to_pylist() == everything[: top or None]


@pytest.mark.parametrize(
    ("name", "format"),
    [*(("posts", x) for x in ("csv", "json", "jsonl", "parquet", "xlsx")), ("topics", "jsonl")],
)
def test_the_bytes_do_not_depend_on_memory(source, tmp_path, name, format):
    postcrunch.open(source).write(name, tmp_path / "ample", format)
    postcrunch.open(source, **TIGHT).write(name, tmp_path / "tight", format)
    assert (tmp_path / "tight").read_bytes() == (tmp_path / "ample").read_bytes()


@pytest.mark.parametrize("top", [0, 400])
def test_ranks_give_the_same_bytes(source, tmp_path, top):
    postcrunch.open(source).write("posts", tmp_path / "local.csv", sort="likes", top=top)
    options = "--sort=likes", f"--top={top}", "--memory=200MB", "--out", tmp_path / "ranks.csv"
    done = launch(3, *COMMAND, "posts", source, *options)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "ranks.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()


def test_row_groups_are_bounded_by_bytes_whatever_the_batches(tmp_path):
    table = pa.table({"texts": [[{"text": f"{x:1000000}"}] for x in range(80)]})
    for rows in (7, 80):
        with (tmp_path / str(rows)).open("wb") as file:
            output.write(output.Answer("sql", table.to_reader(rows)), "parquet", file)
    assert pq.read_metadata(tmp_path / "7").num_row_groups == 3
    assert (tmp_path / "7").read_bytes() == (tmp_path / "80").read_bytes()


@pytest.mark.parametrize(
    "query",
    [
        "from t order by n desc, id",
        "from t order by n nulls first, 1 desc; -- a comment",
        "select text, -id as id from t order by ID",
        "select text, -id as id from t order by t.id",
        "select text, -id as id from t order by id + 0",
        "select text, -id as other from t order by other + 0",
        "select text, 1 as TEXT, id from t order by id desc",
        "select text, rare from t order by length(text) desc, id",
        "select text, [n, id] as pair from t order by pair desc",
        "select text, map {id: text}, [id, n]::bigint[2], null from t order by n / 0, id",
        "select text, 'a'::enum('a') from t order by id desc",
        "select text, count(*) from t group by text order by max(id) desc",
        "select text, n from t group by all order by text, n",
        "select distinct text from t order by text desc",
        "select text from t order by all desc",
        "select text, id from t order by upper(text) collate nocase, #2",
        "select text from t order by row_number() over (order by id desc)",
        "select unnest([text, text]) as text from t order by id desc",
        "with few as (from t where id < 9) from few order by id desc",
        "from t union all from t order by id",
        "from t order by id desc limit 5 offset 2",
        "from t where false order by id",
    ],
)
def test_a_query_is_sorted_as_duckdb_would(database, query):
    database.connection.execute("""
        create table t as select range as id, nullif(hash(range) % 5, 0)::bigint as n,
            repeat(chr(65 + (range % 50)::int), range % 300) as text,
            if(range = 4000, ['once'], null) as rare
        from range(8000)""")
    assert database.stream(query).read_all().equals(database.table(query))


@pytest.mark.parametrize("how", ["rows", "table", "materialized", "stream"])
def test_a_query_that_cannot_spill_is_tried_again_with_what_was_withheld(tmp_path, how):
    def ask(withheld):
        budget = Budget(1, 1 << 18, 0, 0, database=8 << 20, withheld=withheld)
        with contextlib.closing(Database(budget, tmp_path, "UTC")) as opened:
            found = getattr(opened, how)("select len(list(range)) as n from range(1_000_000)")
            return opened.rows(f"from {found}") if how == "materialized" else list(found)

    with pytest.raises(Exception, match="Out of Memory"):
        ask(0)
    assert "1000000" in str(ask(1 << 28))


def test_derived_rows_are_all_on_disk_if_any_are(database):
    database.keep = Spiller(database.folder, database.budget._replace(held=9000, most_held=9000))
    rows = database.derive("from range(5000)", lambda x: pa.Table.from_batches([x]), 1000)
    assert len(list(database.folder.glob("rows-*"))) == 5
    assert database.rows(f"select sum(range) from {rows}") == [(sum(range(5000)),)]


def test_a_sort_removes_its_files(database):
    query = "select repeat('x', 500) as text, range from range(9000) order by hash(range)"
    rows = database.stream(query)
    assert list(database.folder.glob("run-*"))
    assert len(rows.read_all()) == 9000
    assert not list(database.folder.glob("run-*"))
