"""Who is central among the accounts that turn to one another, and which camps they form."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from postcrunch.analyses import account_graphs, cluster_profiles, nodes
from postcrunch.analyses.base import GraphRows, Result
from postcrunch.analyses.cluster_profiles import TRAITS
from postcrunch.analyses.interactions import Interactions, interactions
from postcrunch.engine.ordering import Ordered
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.graphs import Clusters, Graph, clusters_of, pagerank
from postcrunch.model.edges import KINDS, Kind
from postcrunch.model.roles import roles_of
from postcrunch.native.arrays import to_arrow
from postcrunch.options.declaration import Names, Option
from postcrunch.output.notes import Note
from postcrunch.output.readable import amount
from postcrunch.output.reply import MOST_DRAWN

TOP, LEADERS = 10, 5
ENDS = "source_id", "target_id"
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

    @property
    def _lists_all(self) -> bool:
        return self.top == 0 and not self.clusters

    def _with_handles(self, db: Tables, accounts: str) -> str:
        return accounts if self._lists_all else _named(db, accounts)

    def answer(self, db: Tables) -> Result:
        with interactions(db, self.kinds) as each:
            between = f"(from {each} where source_id <> target_id)"
            counts = db.aggregate(between, "platform, source_id, target_id", count="count(*)")
            pairs = db.materialized(f"from {counts}")
        accounts, figures = _measured(db, pairs, self.kinds, self._lists_all, self.cluster)
        top = TOP if self.top is None else self.top
        if self.clusters:
            rows = Ordered(CLUSTER, _described(db, accounts, top), "c", "cluster")
        else:
            named = self._with_handles(db, _first(accounts, "place", top))
            rows = Ordered(ACCOUNT, named, "a", "place")
        return Result(
            rows,
            _notes(figures),
            ranked=db.once(lambda: figures["clusters" if self.clusters else "listed"]),
            asides=figures,
            graph=lambda: self._graph(db, accounts, pairs),
        )

    def _graph(self, db: Tables, accounts: str, pairs: str) -> GraphRows:
        """The first accounts, or those of the first clusters, and the edges among them."""
        shown = _first(accounts, "cluster" if self.clusters else "place", self.top or 0)
        columns, source = ACCOUNT, self._with_handles(db, shown)
        if self.clusters:
            described = db.broadcast(f"from {_described(db, accounts, self.top or 0)}")
            columns += "".join(f", {x} as cluster_{x}" for x in ("size", *TRAITS))
            source = f"(from {source} join {described} using (platform, cluster))"
        if self.top or self.cluster:
            known = db.broadcast(f"select platform, id from {shown}")
            ends = (f"(platform, {x}) in (select (platform, id) from {known})" for x in ENDS)
            pairs = db.materialized(f"from {pairs} where {' and '.join(ends)}")
        graph = account_graphs.graph_rows(db, pairs, Ordered(columns, source, "a", "place"))
        of_clusters = {f"cluster_{x}": self.roles[x] for x in TRAITS}
        return graph._replace(roles={**graph.roles, **of_clusters})


def _measured(
    db: Tables, pairs: str, kinds: tuple[Kind, ...], with_handles: bool, cluster: int | None
) -> tuple[str, dict[str, Any]]:
    """A table of the accounts, or a cluster's, each with its `place` by PageRank from 1.

    Beside it are figures of the whole network, and the `ties` among the first accounts.
    """
    with (
        account_graphs.numbered(db, pairs) as (accounts, graph),
        ThreadPoolExecutor(db.budget.workers) as pool,
    ):
        clustering, ranking = pool.submit(_clusters, db, kinds, graph), pool.submit(pagerank, graph)
        if with_handles:  # meanwhile, since clustering takes long and uses one core
            numbered = accounts.append_column("number", to_arrow(np.arange(graph.size)))
            named = db.gather(f"from {nodes.with_handles(db, db.register(numbered), handle='id')}")
            accounts = db.table(f"select platform, id, handle from {named} order by number")
        clusters, ranks = clustering.result(), ranking.result()
    is_listed = clusters.numbers == (cluster or clusters.numbers)
    places = np.argsort(np.argsort(-ranks * is_listed, kind="stable")) + 1
    columns = {
        "in_degree": graph.in_degrees(),
        "out_degree": graph.out_degrees(),
        "pagerank": ranks,
        "cluster": clusters.numbers,
        "place": places,
    }
    for name, values in columns.items():
        accounts = accounts.append_column(name, to_arrow(values))
    figures = {
        "accounts": graph.size,
        "edges": len(graph.weights),
        "clusters": int(clusters.numbers.max(initial=0)),
        "modularity": clusters.modularity,
        "listed": int(is_listed.sum()),
        "ties": _ties(graph, places, is_listed & (places <= MOST_DRAWN)),
    }
    return db.register(accounts.filter(to_arrow(is_listed)) if cluster else accounts), figures


def _clusters(db: Tables, kinds: tuple[Kind, ...], graph: Graph) -> Clusters:
    """A page asks about one network several times, and it is clustered once."""
    if db.resident and not db.is_narrowed:
        return db.resident.latest("clusters", (kinds, repr(db.choice)), lambda: clusters_of(graph))
    return db.memo(("clusters", kinds), lambda: clusters_of(graph))


def _ties(graph: Graph, places: np.ndarray, is_drawn: np.ndarray) -> list[tuple[int, int, int]]:
    """Each edge's two rows, from 0, and its weight. They name nobody, so need no pseudonyms."""
    at = np.flatnonzero(is_drawn[graph.sources] & is_drawn[graph.targets])
    ends = (places[x[at]] - 1 for x in (graph.sources, graph.targets))
    return sorted(zip(*(x.tolist() for x in (*ends, graph.weights[at])), strict=True))


def _notes(figures: dict[str, Any]) -> list[Note]:
    accounts, edges, clusters = (
        amount(figures[f"{x}s"], x) for x in ("account", "edge", "cluster")
    )
    note = (
        f"the network has {accounts}, {edges} and {clusters}, "
        f"with a modularity of {figures['modularity']:z.3f}"
    )
    return [Note(line=note)] * bool(figures["accounts"])


def _first(accounts: str, column: str, top: int) -> str:
    return f"(from {accounts} where {column} <= {top})" if top else accounts


def _named(db: Tables, accounts: str) -> str:
    return db.materialized(f"from {nodes.with_handles(db, accounts, handle='id')}")


def _described(db: Tables, accounts: str, top: int) -> str:
    """A table of the first clusters, on the first rank. A leader with no handle goes by its id."""
    members = _first(accounts, "cluster", top)
    leading = db.materialized(f"""
        select platform, id, cluster, place, count(*) over (partition by cluster) as size
        from {members} qualify row_number() over (partition by cluster order by place) <= {LEADERS}
    """)
    clusters = f"""(
        select cluster, platform, size, list(coalesce(handle, id) order by place) as leaders
        from {db.gather(f"from {_named(db, leading)}")} group by all)"""
    return db.materialized(f"from {cluster_profiles.with_traits(db, clusters, members)}")
