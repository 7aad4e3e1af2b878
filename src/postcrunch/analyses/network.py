"""Who is central among the accounts that turn to one another, and which camps they form."""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.analyses import account_graphs, cluster_profiles, nodes
from postcrunch.analyses.base import GraphRows, Result
from postcrunch.analyses.cluster_profiles import TRAITS
from postcrunch.analyses.interactions import Interactions, interactions
from postcrunch.analyses.network_drawing import drawing_of
from postcrunch.analyses.resident_edges import resident_graph
from postcrunch.engine.ordering import Ordered
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.graphs import Graph, clusters_of, pagerank
from postcrunch.model.edges import KINDS, Kind
from postcrunch.model.roles import roles_of
from postcrunch.native import Int64s
from postcrunch.native.arrays import to_arrow, to_numpy
from postcrunch.options.declaration import Names, Option
from postcrunch.output.notes import Note
from postcrunch.output.readable import amount
from postcrunch.output.reply import MOST_DRAWN
from postcrunch.sources.threads import together

TOP, LEADERS = 10, 5
ACCOUNT = "platform, id, handle, in_degree, out_degree, pagerank, cluster"
CLUSTER = "cluster, platform, size, posts, leaders, tags, words, domains"


@dataclass(frozen=True, kw_only=True)
class Network(Interactions):
    """An edge weighs its count, and those from an account to itself are left out.

    Example: postcrunch network tweets.jsonl --kind reposts --kind quotes --top 20

    >>> tweets.network(top=1).select(["handle", "in_degree"]).to_pylist()
    [{'handle': 'example_air', 'in_degree': 260}]
    """

    roles = roles_of(
        id="id", handle="handle leaders", text="tags words", link="domains", harmless="platform"
    )
    top: Annotated[
        int | None, Option(f"How many; 0 for all. Default: {TOP}, or all in a graph file.", "N")
    ] = None
    kind: Annotated[
        Names,
        Option(f"Only edges of this kind: {', '.join(KINDS)}.", "KIND", example="reposts"),
    ] = ()
    clusters: Annotated[
        bool, Option("List the clusters, with their leading accounts, tags, words and domains.")
    ] = False
    cluster: Annotated[
        int | None, Option("Only the accounts of this cluster.", "N", least=1, in_report=False)
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if unknown := [x for x in self.kind if x not in KINDS]:
            raise InputError(f"--kind is {', '.join(KINDS[:-1])} or {KINDS[-1]}, not {unknown[0]}")
        if self.cluster and self.clusters:
            raise InputError("give either --cluster or --clusters")

    @property
    def kinds(self) -> tuple[Kind, ...]:
        return tuple(x for x in KINDS if x in (self.kind or KINDS))

    @property
    def drawn(self) -> int:
        return 0 if self.clusters else MOST_DRAWN

    def why_empty(self) -> Note:
        if self.cluster:
            return Note(f"the network has no cluster {self.cluster:,}", "--clusters lists them")
        cause, rule = super().why_empty(), "An edge from an account to itself does not count"
        return Note(f"{cause.fact}. {rule}", line=f"{cause}. {rule}")

    def needs(self) -> Needs:
        return combined(super().needs(), cluster_profiles.NEEDS if self.clusters else {})

    def unused_roles(self) -> Collection[str]:
        return () if self.clusters else TRAITS

    def answer(self, db: Tables) -> Result:
        whole = db.shared("network", self.kinds, lambda: _measured(db, self.kinds))
        clusters = to_numpy(whole.accounts["cluster"])
        listed = whole.order[clusters[whole.order] == self.cluster] if self.cluster else whole.order
        figures: dict[str, Any] = {
            "accounts": whole.graph.size,
            "edges": len(whole.graph.weights),
            "clusters": int(clusters.max(initial=0)),
            "modularity": whole.modularity,
            "listed": len(listed),
        }

        def first(top: int) -> Int64s:
            """The first accounts, or those of the first clusters."""
            if self.clusters and top:
                return listed[clusters[listed] <= top]
            return listed[: top or None]

        shown = whole.table(db, first(TOP if self.top is None else self.top))
        if self.clusters:
            rows = Ordered(CLUSTER, _described(db, shown), "c", "cluster")
        else:
            rows = Ordered(ACCOUNT, _named(db, shown), "a", "place")
            ranks = to_numpy(whole.accounts["pagerank"])
            figures |= drawing_of(whole.graph, listed, clusters, ranks)
        return Result(
            rows,
            _notes(figures),
            ranked=db.once(lambda: figures["clusters" if self.clusters else "listed"]),
            asides=figures,
            graph=lambda: self._graph(db, whole, first(self.top or 0)),
        )

    def _graph(self, db: Tables, whole: "Measured", shown: Int64s) -> GraphRows:
        """These accounts, and the edges among them."""
        accounts = whole.table(db, shown)
        columns, source = ACCOUNT, _named(db, accounts)
        if self.clusters:
            described = db.broadcast(f"from {_described(db, accounts)}")
            columns += "".join(f", {x} as cluster_{x}" for x in ("size", *TRAITS))
            source = f"(from {source} join {described} using (platform, cluster))"
        pairs = account_graphs.pairs_of(db, whole.accounts, whole.graph.among(shown))
        graph = account_graphs.graph_rows(db, pairs, Ordered(columns, source, "a", "place"))
        of_clusters = {f"cluster_{x}": self.roles[x] for x in TRAITS}
        return graph._replace(roles={**graph.roles, **of_clusters})


class Measured(NamedTuple):
    """A whole network, on the first rank."""

    accounts: pa.Table  # a row for each node, with all columns of an ACCOUNT but its handle
    graph: Graph
    order: Int64s  # the nodes by PageRank
    modularity: float

    @property
    def nbytes(self) -> int:
        return self.accounts.nbytes + self.graph.nbytes + self.order.nbytes

    def table(self, db: Tables, shown: Int64s) -> str:
        """These nodes' rows, each with its `place` among them."""
        rows = self.accounts.take(to_arrow(shown))
        return db.register(rows.append_column("place", to_arrow(np.arange(len(shown)))))


def _measured(db: Tables, kinds: tuple[Kind, ...]) -> Measured:
    def ranked(graph: Graph) -> tuple[np.ndarray, Int64s]:
        return (ranks := pagerank(graph)), np.argsort(-ranks, kind="stable")

    with _graph_of(db, kinds) as (accounts, graph):
        made = together(
            db.budget.workers, clusters=lambda: clusters_of(graph), ranked=lambda: ranked(graph)
        )
    clusters, (ranks, order) = made["clusters"], made["ranked"]
    columns = {
        "in_degree": graph.in_degrees(),
        "out_degree": graph.out_degrees(),
        "pagerank": ranks,
        "cluster": clusters.numbers,
    }
    for name, values in columns.items():
        accounts = accounts.append_column(name, to_arrow(values))
    return Measured(accounts.combine_chunks(), graph, order, clusters.modularity)


@contextlib.contextmanager
def _graph_of(db: Tables, kinds: tuple[Kind, ...]) -> Iterator[tuple[pa.Table, Graph]]:
    """The `platform` and `id` of each node, and the graph, with memory to measure it."""
    if found := resident_graph(db, kinds):
        with db.lending(*account_graphs.room_for(found[1].size, len(found[1].weights))):
            yield found
        return
    with interactions(db, kinds) as each:
        between = f"(from {each} where source_id <> target_id)"
        counts = db.aggregate(between, "platform, source_id, target_id", count="count(*)")
        pairs = db.materialized(f"from {counts}")
    with account_graphs.numbered(db, pairs) as found:
        db.drop(pairs)
        yield found


def _notes(figures: dict[str, Any]) -> list[Note]:
    accounts, edges, clusters = (
        amount(figures[f"{x}s"], x) for x in ("account", "edge", "cluster")
    )
    note = (
        f"the network has {accounts}, {edges} and {clusters}, "
        f"with a modularity of {figures['modularity']:z.3f}"
    )
    return [Note(line=note)] * bool(figures["accounts"])


def _named(db: Tables, accounts: str) -> str:
    return db.materialized(f"from {nodes.with_handles(db, accounts, handle='id')}")


def _described(db: Tables, members: str) -> str:
    """A table of their clusters, on the first rank. A leader with no handle goes by its id."""
    leading = db.materialized(f"""
        select platform, id, cluster, place, count(*) over (partition by cluster) as size
        from {members} qualify row_number() over (partition by cluster order by place) <= {LEADERS}
    """)
    clusters = f"""(
        select cluster, platform, size, list(coalesce(handle, id) order by place) as leaders
        from {db.gather(f"from {_named(db, leading)}")} group by all)"""
    return db.materialized(f"from {cluster_profiles.with_traits(db, clusters, members)}")
