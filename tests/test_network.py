"""Degrees and PageRank against NetworkX, and clusters against igraph and planted camps."""

import random as random_module

import igraph
import networkx
import numpy as np
import pytest
from helpers import dump, jsonl, tweet
from reading import holds, pick

import postcrunch
from postcrunch.analyses.wording import TELLING_WORDS, contenders
from postcrunch.errors import InputError, LimitError
from postcrunch.graphs import Graph, clusters
from postcrunch.graphs.adjacency import undirected

CAMPS = {"kelp": 40, "tram": 30, "moss": 20}


def camp_posts(random):
    """Each camp has its own tag, word and site. One post in ten mentions someone of any camp."""
    everyone = [f"{camp}{x}" for camp, size in CAMPS.items() for x in range(size)]
    for id, author in enumerate(everyone * 10):
        camp = author[:4]
        own = f"{camp}{random.choice([0, *[random.randrange(CAMPS[camp])] * 3])}"
        other = own if random.random() < 0.9 else random.choice(everyone)
        yield f"{id},{author},@{other} lovely {camp}ing #{camp} #all https://www.{camp}.org/{id}\n"


def table(path, lines):
    path.write_text("id,username,text\n" + "".join(lines))
    return postcrunch.open(path)


@pytest.mark.parametrize("shape", ["lines", "reddit", "mastodon", "jetstream"])
def test_degrees_and_pagerank_are_those_of_networkx(tmp_path, shape):
    dataset, graph = postcrunch.open(dump(tmp_path / "dump", shape, 300)), networkx.DiGraph()
    for *ends, count in pick(dataset.edges().to_pylist(), "source_id", "target_id", "count"):
        if len({*ends} - {None}) == 2:
            graph.add_edge(*ends, weight=graph.get_edge_data(*ends, {}).get("weight", 0) + count)
    rows = dataset.network(top=0).to_pylist()
    assert len(rows) > 20
    assert dict(pick(rows, "id", "in_degree")) == dict(graph.in_degree(weight="weight"))
    assert dict(pick(rows, "id", "out_degree")) == dict(graph.out_degree(weight="weight"))
    ranks = networkx.pagerank(graph, tol=1e-14, max_iter=1000)
    assert dict(pick(rows, "id", "pagerank")) == pytest.approx(ranks, rel=1e-6)
    assert pick(rows, "pagerank") == sorted(pick(rows, "pagerank"), reverse=True)


def test_ties_go_by_id_and_an_edge_to_oneself_is_left_out(tmp_path):
    ends = [(10, 5), (9, 5), (9, 5), (100, 5), (5, 5), (7, 7)]
    tweets = [tweet(id, x, in_reply_to_user_id=y) for id, (x, y) in enumerate(ends, 1)]
    rows = postcrunch.open(jsonl(tmp_path / "posts", tweets)).network().to_pylist()
    assert pick(rows, "id") == ["5", "9", "10", "100"]
    holds(rows[0], handle="user_5", in_degree=4, out_degree=0, cluster=1)


def planted(size, loyalty):
    """Our graph and igraph's. Some nodes have one edge, and some pairs have several."""
    rng = np.random.default_rng(0)
    sources = np.append(np.arange(size), (size * rng.random(3 * size) ** 2 / 2).astype(int))
    targets = (size * rng.random(len(sources)) ** 3).astype(int)
    targets = np.where(rng.random(len(sources)) < loyalty, targets // 6 * 6 + sources % 6, targets)
    ends = np.array([sources, np.where(sources == targets, targets ^ 1, targets)], np.int32)
    weights = rng.geometric(0.5, len(sources))
    theirs = igraph.Graph(size, ends.T.tolist(), edge_attrs={"weight": weights.tolist()})
    order = np.argsort(ends[1])
    return Graph(size, *(x[order] for x in (*ends, weights))), theirs


@pytest.mark.parametrize("loyalty", [0, 0.4, 0.7, 0.9])
@pytest.mark.parametrize("is_large", [False, True])
def test_clusters_are_as_good_as_igraph_s(loyalty, is_large, monkeypatch):
    if is_large:
        monkeypatch.setattr(clusters, "EFFORT", 1)
    graph, theirs = planted(3000 if is_large else 600, loyalty)
    random_module.seed(0)
    best = theirs.community_leiden("modularity", "weight", n_iterations=2 if is_large else -1)
    found = clusters.clusters_of(graph)
    assert found.modularity == pytest.approx(theirs.modularity(found.numbers, "weight"))
    assert found.modularity >= 0.98 * theirs.modularity(best.membership, "weight")


def test_a_cluster_that_has_fallen_apart_is_split():
    path = Graph(5, *np.array([[0, 1, 2, 3], [1, 2, 3, 4]], np.int32), np.ones(4, np.int64))
    labels, degrees = np.array([7, 7, 3, 7, 7], np.int32), np.array([1, 2, 2, 2, 1])
    labels, modularity = clusters._connected(undirected(path), degrees, labels)
    assert labels.tolist() == [0, 0, 2, 3, 3]
    assert modularity == igraph.Graph.Ring(5, circular=False).modularity([0, 0, 1, 2, 2])


def test_planted_camps_are_found_in_any_order(tmp_path, random):
    lines = list(camp_posts(random))
    rows = table(tmp_path / "a.csv", lines).network(top=0)
    found = {(x[:4], y) for x, y in pick(rows.to_pylist(), "handle", "cluster")}
    assert found == {("kelp", 1), ("tram", 2), ("moss", 3)}
    random.shuffle(lines)
    assert table(tmp_path / "b.csv", lines).network(top=0, workers=3, chunk_size=9999) == rows


def test_each_cluster_is_described(tmp_path, random):
    dataset = table(tmp_path / "a.csv", camp_posts(random))
    accounts = pick(dataset.network(top=0).to_pylist(), "handle")
    rows = dataset.network(clusters=True, top=2).to_pylist()
    for row, camp in zip(rows, ["kelp", "tram"], strict=True):
        holds(row, size=CAMPS[camp], posts=10 * CAMPS[camp], tags=[camp], domains=[f"{camp}.org"])
        holds(row, words=[camp, f"{camp}ing"], leaders=[x for x in accounts if camp in x][:5])


def test_only_a_word_that_five_others_beat_is_no_contender():
    posts, against = np.random.default_rng(0).geometric(0.05, (2, 1000))
    beaten = ((posts[:, None] < posts) & (against[:, None] >= against)).sum(1) >= TELLING_WORDS
    is_in = contenders(posts, against)
    assert (is_in | beaten).all() and is_in.sum() < 100


def test_kinds_add_up(tmp_path):
    tweets = [tweet(1, in_reply_to_user_id=2, quoted_status=tweet(9, 2), text="@user_2 see")]
    dataset = postcrunch.open(jsonl(tmp_path / "posts", tweets))
    for kind, weight in ((), 3), ("quotes", 1), (["replies", "quotes", "quotes"], 2):
        assert dataset.network(kind)["in_degree"].to_pylist() == [weight, 0]
    with pytest.raises(InputError, match="--kind is follows, "):
        dataset.network("retweets")


@pytest.mark.slow
def test_a_graph_past_the_memory_is_refused(tmp_path):
    source = jsonl(tmp_path / "followers", [{"ids": list(range(2, 300_000))}])
    dataset = postcrunch.open(source, account="1", relation="followers", memory="256MB")
    with pytest.raises(LimitError, match=r"299,999 accounts .* raise --memory"):
        dataset.network()
