"""Degrees, PageRank and Louvain's clusters of API v1.1 tweets, by `json.loads` and NetworkX."""

import json
import sys
from collections import Counter
from pathlib import Path

import networkx

weights, handles = Counter[tuple[str, str]](), {}
with Path(sys.argv[1]).open("rb") as file:
    for tweet in map(json.loads, file):
        source = tweet["user"]["id_str"]
        handles[source] = tweet["user"]["screen_name"]
        if original := tweet.get("retweeted_status"):
            named, targets = [original["user"]], [original["user"]["id_str"]]
        else:
            named = tweet["entities"]["user_mentions"]
            targets = [*{x["id_str"] for x in named}, tweet["in_reply_to_user_id_str"]]
            if quoted := tweet.get("quoted_status"):
                named.append(quoted["user"])
                targets.append(quoted["user"]["id_str"])
        for account in named:
            handles[account["id_str"]] = account["screen_name"]
        for target in targets:
            if target and target != source:
                weights[source, target] += 1

graph, undirected = networkx.DiGraph(), networkx.Graph()
graph.add_weighted_edges_from((*ends, weight) for ends, weight in weights.items())
undirected.add_weighted_edges_from((a, b, x + weights[b, a]) for (a, b), x in weights.items())
ranks = networkx.pagerank(graph, tol=1e-10 / len(graph), max_iter=1000)
found = networkx.community.louvain_communities(undirected, seed=0)
clusters = {node: number for number, nodes in enumerate(found) for node in nodes}
ins, outs = dict(graph.in_degree(weight="weight")), dict(graph.out_degree(weight="weight"))
print("id,handle,in_degree,out_degree,pagerank,cluster")
for node in sorted(ranks, key=ranks.__getitem__, reverse=True):
    print(f"{node},{handles[node]},{ins[node]},{outs[node]},{ranks[node]},{clusters[node]}")
