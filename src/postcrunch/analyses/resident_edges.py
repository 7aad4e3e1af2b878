"""Every edge of a store's posts between numbered accounts, so that a server only masks them."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.analyses import account_graphs, nodes
from postcrunch.analyses.interactions import OF_POSTS, interactions
from postcrunch.counting.codes import Lists, grouped, renumbered
from postcrunch.engine.postings import bit_at
from postcrunch.engine.resident import NUMBER, Resident
from postcrunch.engine.tables import Tables
from postcrunch.graphs import Graph
from postcrunch.model import sql
from postcrunch.model.edges import KINDS, Kind
from postcrunch.native import Bytes, Int32s, Int64s, kernel
from postcrunch.native.arrays import pooled, strings, table_of, to_arrow, to_numpy
from postcrunch.native.primitives import get, put

BYTES_WHILE_FETCHED = 48  # for each edge


class _Columns(NamedTuple):
    """In order of target and source."""

    sources: Int32s
    targets: Int32s
    kinds: Bytes
    posts: Int32s
    told_by: Int32s


class _Edges(NamedTuple):
    accounts: pa.Table
    columns: _Columns
    authors: Int32s  # of each post. One that has no edge is numbered after all accounts.
    numbering: Mapping[str, int]  # of the posts

    @property
    def nbytes(self) -> int:
        return sum(x.nbytes for x in (self.accounts, *self.columns, self.authors))


@kernel
def _add_up(
    sources: Int32s,
    targets: Int32s,
    kinds: Bytes,
    posts: Int32s,
    told_by: Int32s,
    chosen_kinds: int,
    chosen_posts: Bytes,
    pairs_sources: Int32s,
    pairs_targets: Int32s,
    weights: Int64s,
) -> int:
    """The chosen edges of each pair that has any. Returns the number of pairs."""
    count = last = 0  # no edge is from account 0 to itself
    for edge in range(len(sources)):
        is_chosen = bit_at(chosen_posts, get(posts, edge)) & chosen_kinds >> get(kinds, edge)
        if is_chosen and bit_at(chosen_posts, get(told_by, edge)):
            pair = get(targets, edge) << 32 | get(sources, edge)
            count += pair != last
            put(weights, count - 1, 1 if pair != last else get(weights, count - 1) + 1)
            put(pairs_sources, count - 1, get(sources, edge))
            put(pairs_targets, count - 1, get(targets, edge))
            last = pair
    return count


def resident_graph(db: Tables, kinds: Collection[Kind]) -> tuple[pa.Table, Graph] | None:
    """As `account_graphs.numbered` would give it. Follows and likes are not kept."""
    if "edges" in db.holds or not (found := _kept(db)):
        return None
    (accounts, columns, *_), bits = found
    sources, targets, weights = (pooled(len(columns.posts), x) for x in ("i4", "i4", "i8"))
    chosen_kinds = sum(1 << KINDS.index(x) for x in kinds)
    count = _add_up(*columns, chosen_kinds, bits, sources, targets, weights)
    used, (sources, targets) = renumbered(len(accounts), sources[:count], targets[:count])
    return accounts.take(to_arrow(used)), Graph(len(used), sources, targets, weights[:count].copy())


def resident_links(db: Tables, end: str, test: str) -> str | None:
    """The chosen posts' edges whose "source" or "target" passes a test of its `id`.

    They are as `interactions` gives them, but a parent need not be chosen, and a `position` only
    tells one post from another.
    """
    if not (found := _kept(db)):
        return None
    (accounts, columns, *_), bits = found

    def passing() -> Int32s:
        numbered = account_graphs.with_numbers(db, accounts)
        return to_numpy(db.table(f"select number from {numbered} where {test}")[0])

    ends = columns.sources if end == "source" else columns.targets
    at = np.flatnonzero(np.isin(ends, db.remembered(("nodes", test), passing), kind="sort"))
    at = at[np.unpackbits(bits, bitorder="little").view(bool)[columns.posts[at]]]
    sources, targets = to_arrow(columns.sources[at]), to_arrow(columns.targets[at])
    rows = table_of(
        platform=accounts["platform"].take(sources),
        kind=strings(KINDS).take(to_arrow(columns.kinds[at])),
        source_id=accounts["id"].take(sources),
        target_id=accounts["id"].take(targets),
        position=to_arrow(columns.posts[at]),
    )
    return db.register(rows)


def resident_sets(db: Tables, members: str, count: int) -> Lists | None:
    """The NUMBER of each set's chosen posts, given each `author` and a `set` below `count`.

    Set 0 has all others.
    """
    if not (db.resident and (found := _kept(db))):
        return None
    edges, _ = found
    if list(edges.numbering) != list(db.resident.numbering):
        return None
    known = db.table(f"""
        select number, set from {account_graphs.with_numbers(db, edges.accounts)} a
        join {members} m on m.platform = a.platform and author = id""")
    sets = np.zeros(len(edges.accounts) + 1, np.int32)
    sets[to_numpy(known[0])] = to_numpy(known[1])
    posts = np.flatnonzero(to_numpy(db.flags_of_posts())).astype(np.int32)
    offsets, places = grouped(sets[edges.authors[posts]], count)
    return Lists(offsets, posts[places])


def _kept(db: Tables) -> tuple[_Edges, Bytes] | None:
    """With a bit for each chosen post, if a server has had time to keep them.

    It keeps none where the choice of posts may change whom an edge leads to.
    """
    if not (resident := db.resident) or db.is_narrowed:
        return None
    key = "edges", db.choice[1]
    is_wanted = db.is_preparing and resident.numbering and not resident.kept(key)
    if is_wanted and not db.ids_may_clash and nodes.settled_owners(db) is not None:
        resident.keep(key, lambda: _every_edge(db, resident))
    edges: _Edges | None = resident.kept(key)
    return (edges, resident.bits(db.flags_of_posts(), edges.numbering)) if edges else None


def _every_edge(db: Tables, resident: Resident) -> _Edges:
    numbered = f"select * replace ({NUMBER}::integer as position) from {db.unfiltered}"
    with db.narrowed(numbered), interactions(db, OF_POSTS) as each:
        rows = db.materialized(f"""
            select platform, source_id, target_id, position, told_by,
                (list_position([{sql.literals(KINDS)}], kind) - 1)::utinyint as kind
            from {each} where source_id <> target_id""")
    resident.check_room(BYTES_WHILE_FETCHED * db.count(rows))
    accounts = db.materialized(account_graphs.accounts_in(db, rows))
    listed, edges = account_graphs.with_numbered_ends(db, rows, accounts, "kind, position, told_by")
    db.drop(rows, accounts)
    written = db.table(f"""
        select {NUMBER}, number from {nodes.with_nodes(db, db.unfiltered, author=nodes.AUTHOR)} p
        join {account_graphs.with_numbers(db, listed)} a
            on a.platform = p.platform and author = a.id""")
    authors = np.full(sum(resident.numbering.values()), len(listed), np.int32)
    authors[to_numpy(written[0])] = to_numpy(written[1])
    return _Edges(listed.combine_chunks(), _Columns(*edges), authors, resident.numbering)
