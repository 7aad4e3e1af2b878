"""`sql` reads only the columns that its query uses, and answers as if it had read them all."""

import duckdb
import pytest
from helpers import dump

import postcrunch
from postcrunch.analyses.sql import SCHEMAS
from postcrunch.analyses.sql_columns import columns_read

ALL = set(SCHEMAS["posts"].names)
QUERIES = {
    "select count(*) from posts": set(),
    "select client, sum(likes * 2) from posts where lon > 145 group by 1": {
        "client",
        "likes",
        "lon",
    },
    "with a as (from posts) select mentions[1].handle from a;": {"mentions"},
    "select #4 from posts -- by its place": {"kind"},
    "select max(columns('^place_[nt]')) from posts": {"place_name", "place_type"},
    "select count(*) from posts a, posts b where a.id = b.reply_to_id": {"id", "reply_to_id"},
    "select count(*) from (select len(text) as tone from posts where tone > 60)": {"text"},
    "select count(distinct p) from posts p": ALL,
    "select count(*) from (select distinct * exclude (id) from posts)": ALL - {"id"},
}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    dataset = postcrunch.open(dump(tmp_path_factory.mktemp("sql") / "a.jsonl", count=200))
    (database := duckdb.connect()).register("posts", dataset.posts())
    return dataset, database


@pytest.mark.parametrize("query", QUERIES)
def test_the_columns_that_are_read_are_enough(whole, query):
    dataset, database = whole
    assert columns_read(query, SCHEMAS) == QUERIES[query]
    rows = [tuple(row.values()) for row in dataset.sql(query).to_pylist()]
    assert sorted(rows, key=str) == sorted(database.execute(query).fetchall(), key=str)


@pytest.mark.parametrize("query", ["select my_own from posts", "describe posts"])
def test_with_no_plan_all_are_read(query):
    assert columns_read(query, SCHEMAS) == ALL
