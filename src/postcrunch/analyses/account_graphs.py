"""Pairs of accounts as a graph: to measure and cluster it, or to write it to a file.

`pairs` is a table of `platform`, the nodes `source_id` and `target_id`, and a `count` above 0.
"""

import contextlib
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from postcrunch.analyses import nodes
from postcrunch.analyses.base import GraphRows
from postcrunch.engine.ordering import Ordered
from postcrunch.engine.tables import Tables
from postcrunch.graphs import Graph
from postcrunch.model.roles import roles_of
from postcrunch.native.arrays import table_of, to_arrow, to_numpy
from postcrunch.output.readable import amount

PAIR_BYTES, NODE_BYTES = 250, 400  # at the peak of clustering
PAIR = "platform, source_id, target_id, count"
BY_PAIR = f"count desc, platform, {nodes.by_node('source_id', 'target_id')}"
BY_ACCOUNT = f"platform, {nodes.by_node('id')}"
_ROLES = roles_of(id="id source_id target_id", handle="handle", harmless="platform")


def accounts_in(db: Tables, pairs: str) -> str:
    """The `platform` and `id` of each node, on one rank."""
    ends = (f"select platform, {end}_id as id from {pairs}" for end in ("source", "target"))
    each = f"select distinct platform, id from ({' union all '.join(ends)})"
    return each if db.comm.size == 1 else f"select distinct * from {db.repartition(each, 'id')}"


def pairs_of(db: Tables, accounts: pa.Table, graph: Graph) -> str:
    """The reverse of `numbered`."""
    sources, targets = to_arrow(graph.sources), to_arrow(graph.targets)
    edges = db.register(table_of(source=sources, target=targets, count=to_arrow(graph.weights)))
    return db.materialized(spelled(edges, with_numbers(db, accounts)))


def spelled(edges: str, accounts: str) -> str:
    """A query of pairs, given the `source` and `target` as an account's `number`."""
    return f"""
        select s.platform, s.id as source_id, t.id as target_id, count::bigint as count
        from {edges} join {accounts} s on s.number = source
        join {accounts} t on t.number = target"""


def room_for(size: int, edges: int) -> tuple[int, str]:
    """For `db.lending`, to hold and measure a graph."""
    task = f"a graph of {amount(size, 'account')} and {amount(edges, 'pair')}"
    return edges * PAIR_BYTES + size * NODE_BYTES, task


@contextlib.contextmanager
def numbered(db: Tables, pairs: str) -> Iterator[tuple[pa.Table, Graph]]:
    """The `platform` and `id` of each node in order, and the graph, with memory to measure it.

    No pair may be of an account with itself. Ranks but the first get an empty graph.
    """
    accounts = db.materialized(accounts_in(db, pairs))
    db.check_lendable(*(room := room_for(db.count(accounts), db.count(pairs))))
    listed, edges = with_numbered_ends(db, pairs, accounts, "count::bigint as count")
    db.drop(accounts)
    with db.lending(*room):
        yield listed, Graph(len(listed), *edges)


def with_numbered_ends(
    db: Tables, rows: str, accounts: str, columns: str
) -> tuple[pa.Table, list[np.ndarray]]:
    """The accounts in order, and the rows' sources, targets and other columns, by target."""
    listed = db.table(f"from {db.gather(f'from {accounts}')} order by {BY_ACCOUNT}")
    known = with_numbers(db, listed)
    edges = db.table(f"""
        select s.number as source, t.number as target, p.* exclude (platform, source_id, target_id)
        from {db.gather(f"select platform, source_id, target_id, {columns} from {rows}")} p
        join {known} s on s.platform = p.platform and s.id = source_id
        join {known} t on t.platform = p.platform and t.id = target_id
        order by target, source""")
    return listed, list(map(to_numpy, edges.columns))


def with_numbers(db: Tables, accounts: pa.Table) -> str:
    numbers = to_arrow(np.arange(len(accounts), dtype=np.int32))
    return db.register(accounts.append_column("number", numbers))


def graph_rows(
    db: Tables,
    pairs: str,
    accounts: Ordered | None = None,
    columns: str = PAIR,
    order: str = BY_PAIR,
) -> GraphRows:
    """For `Result.graph`. The edges are these `columns` of the pairs.

    `accounts` has `platform`, `id` and `handle`. Any other column of either becomes an attribute.
    """
    if accounts is None:
        ends = db.materialized(accounts_in(db, pairs))
        named = db.materialized(f"from {nodes.with_handles(db, ends, handle='id')}")
        accounts = Ordered("platform, id, handle", named, "a", BY_ACCOUNT)
    return GraphRows(accounts, Ordered(columns, pairs, "e", order), _ROLES)
