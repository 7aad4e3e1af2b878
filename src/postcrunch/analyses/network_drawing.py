"""Which accounts and ties a drawing of a network has. It names nobody, so needs no pseudonyms."""

from typing import Any

import numpy as np

from postcrunch.graphs import Graph
from postcrunch.native import Int64s
from postcrunch.output.reply import MOST_DRAWN

MOST_LONE = 1 / 3  # of the leaders, who have no tie with another of them
AUDIENCE = 10  # accounts that are drawn around each leader of a sparse network


def drawing_of(
    graph: Graph, listed: Int64s, clusters: np.ndarray, ranks: np.ndarray
) -> dict[str, Any]:
    """`drawn` has each account's place among the `listed`, its cluster and its PageRank.

    Each of the `ties` has two indexes of `drawn`, and a weight.
    """
    places = np.arange(min(len(listed), MOST_DRAWN))
    among = graph.among(listed[places])
    lone = len(places) - len(np.union1d(among.sources, among.targets))
    if is_sparse := len(listed) > MOST_DRAWN and lone > MOST_LONE * MOST_DRAWN:
        places = _with_audiences(graph, listed)
        among = graph.among(listed[places])
    drawn, indexes = listed[places], np.empty(graph.size, np.int64)
    indexes[drawn] = np.arange(len(drawn))
    ties = indexes[among.sources], indexes[among.targets], among.weights
    order = np.lexsort(ties[::-1])
    return {
        "drawn": _rows(places, clusters[drawn], ranks[drawn]),
        "ties": _rows(*(x[order] for x in ties)),
        "is_sparse": is_sparse,
    }


def _rows(*columns: np.ndarray) -> list[tuple[Any, ...]]:
    return list(zip(*(x.tolist() for x in columns), strict=True))


def _with_audiences(graph: Graph, listed: Int64s) -> Int64s:
    """The places of the first leaders, and of those who turn to each most, while they fit."""
    place_of = np.full(graph.size, -1)
    place_of[listed] = np.arange(len(listed))
    leaders = listed[:MOST_DRAWN].astype(graph.targets.dtype)
    starts, ends = (np.searchsorted(graph.targets, leaders, x) for x in ("left", "right"))
    chosen: set[int] = set()
    for leader, edges in enumerate(map(slice, starts, ends)):
        places, weights = place_of[graph.sources[edges]], graph.weights[edges]
        strongest = places[np.lexsort((places, -weights))]
        more = chosen | {leader, *strongest[strongest >= 0][:AUDIENCE].tolist()}
        if len(more) > MOST_DRAWN:
            break
        chosen = more
    return np.array(sorted(chosen))
