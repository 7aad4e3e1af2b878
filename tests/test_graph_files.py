"""GEXF and GraphML are valid, and say to another program what the tables say."""

import functools
from pathlib import Path

import networkx
import pytest
from helpers import jsonl, tweet
from lxml import etree

import postcrunch

ODD = '<a "b">&amp;\t\r\n\0\x1b\ufffe]]>\'é𝄞_x0020_'
AS_XML = '<a "b">&amp;\t\r\n\ufffd\ufffd\ufffd]]>\'é𝄞_x0020_'
READERS = {"gexf": networkx.read_gexf, "graphml": networkx.read_graphml}
pytestmark = pytest.mark.parametrize("format", READERS)


@functools.cache
def schema(format):
    return etree.XMLSchema(file=Path(__file__).parent / "schemas" / f"{format}.xsd")


@pytest.fixture
def written(tmp_path, format):
    def mentioning(id, author, *people, **more):
        tags = [{"text": x} for x in ("a/b", "é&")] if author == 1 else []
        return tweet(id, author, entities={"user_mentions": people, "hashtags": tags}, **more)

    odd, unknown = {"id": 2, "screen_name": ODD}, [{"screen_name": x} for x in ("a b", "a_x0020_b")]
    tweets = [
        mentioning(1, 1, odd),
        mentioning(2, 1, odd, in_reply_to_user_id=2, created_at="2021-10-20T10:00:00Z"),
        mentioning(3, 3, *unknown),
    ]
    source = jsonl(tmp_path / "posts", tweets)

    def write(name, **options):
        postcrunch.open(source).write(name, out := tmp_path / f"out.{format}", **options)
        schema(format).assertValid(etree.parse(out))
        return READERS[format](out)

    write.dataset = postcrunch.open(source)
    return write


def test_edges(written):
    graph = written("edges", tz="Asia/Tokyo")
    labels = dict(graph.nodes("label"))
    assert graph.is_directed() and (labels["twitter:1"], labels["twitter:2"]) == ("user_1", AS_XML)
    assert sorted(labels.values()) == [AS_XML, "a b", "a_x0020_b", "user_1", "user_3"]
    first, last = "2021-10-19T19:00:00+09:00", "2021-10-20T19:00:00+09:00"
    assert [
        (x["kind"], x["weight"], x["first"], x["last"])
        for x in graph["twitter:1"]["twitter:2"].values()
    ] == [("mentions", 2, first, last), ("replies", 1, last, last)]


def test_a_network_has_the_columns_of_its_table(written):
    graph, rows = written("network"), written.dataset.network(top=0).to_pylist()
    for row, (_, about) in zip(rows, graph.nodes(data=True), strict=True):
        handle = row["handle"].replace(ODD, AS_XML)
        assert about == {"account_id": row.pop("id"), **row, "handle": handle, "label": handle}
    assert dict(graph.in_degree(weight="weight")) == dict(graph.nodes("in_degree"))


def test_top_keeps_the_edges_among_the_first_accounts_or_clusters(written):
    assert list(written("network", top=1)) == ["twitter:2"]
    assert list(written("network", top=4).edges) == [("twitter:1", "twitter:2")]
    assert [x for _, x in written("network", clusters=True, top=1).nodes("cluster_size")] == [3] * 3
    graph = written("network", clusters=True)
    assert graph.nodes["twitter:2"]["cluster_tags"] == "a/b, é&"


def test_related_tags(written):
    graph = written("related")
    assert not graph.is_directed() and [x for *_, x in graph.edges(data="weight")] == [2]
    assert sorted(dict(graph.nodes("label")).values()) == ["a/b", "é&"]


def test_pseudonyms_reach_nodes_and_edges_alike(written, tmp_path, format):
    (key := tmp_path / "key").write_text("k" * 32)
    graph = written("network", clusters=True, pseudonymise=True, key_file=key)
    assert (len(graph), graph.size()) == (5, 3)
    text = (tmp_path / f"out.{format}").read_text()
    assert "user_" not in text and 'twitter:1"' not in text


@pytest.mark.parametrize("name", ["edges", "network"])
def test_no_edges_are_an_empty_graph(written, name):
    assert not written(name, kind="reposts")


def test_a_report_s_page_shows_the_table_beside_the_graph(written, tmp_path, format):
    written.dataset.report(tmp_path / "report", "edges,related", format)
    assert len(READERS[format](tmp_path / "report" / f"edges.{format}")) == 5
    assert "replies" in (tmp_path / "report" / "index.html").read_text()
