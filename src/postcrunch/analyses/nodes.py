"""Which account a post means, whether it gives an id or only a handle.

A node is a platform with some text: the account's id, or its folded handle if no id is known.
A handle belongs to the account that was last seen with it. What an account says of itself comes
before what the posts that count call it.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import pyarrow as pa

from postcrunch import model
from postcrunch.analyses import people
from postcrunch.analyses.base import of_posts
from postcrunch.engine.projection import combined
from postcrunch.engine.tables import Tables
from postcrunch.model import sql
from postcrunch.model.identity import Name, fold
from postcrunch.model.sql import RECENCY
from postcrunch.options.declaration import Names
from postcrunch.options.operators import is_named, spellings


class Reference(NamedTuple):
    """The two columns in which a row names an account. Either may be null."""

    id: str
    handle: str

    @property
    def is_given(self) -> str:
        return f"({self.id} not null or {self.handle} not null)"


AUTHOR = Reference(*model.AUTHOR)
REPLIED_TO = Reference("reply_to_author_id", "reply_to_author_handle")
REPOSTED = Reference("repost_of_author_id", "repost_of_author_handle")
NO_TEXT = "null::varchar"
QUOTED = Reference("quote_of_author_id", NO_TEXT)
NEEDS = combined(people.HANDLES, of_posts(*REPLIED_TO, *REPOSTED, "mentions", "created_at"))
NAMING_BYTES = 200
# Below any sighting's. The hash settles ties, which the order of the input must not.
_POST_RECENCY = f"""(coalesce(epoch_us(created_at), -{1 << 61}) - {1 << 62})::hugeint
    * {1 << 64}::hugeint + hash(id, handle)"""


class Called(NamedTuple):
    """The accounts that a user names, with the other ways in which the input refers to them."""

    names: Names
    ids: Collection[tuple[str, str]]  # each after its platform
    handles: Collection[tuple[str, str]]  # folded. Given alone, they stand for one of the `ids`.

    @property
    def keys(self) -> str:
        """A query of all that `test` looks for."""
        return sql.rows_of(
            sorted({*spellings(self.names), *(x for _, x in (*self.ids, *self.handles))})
        )

    def test(self, reference: Reference) -> str:
        id, handle = reference
        by_id = _among(f"{id}::varchar", self.ids)
        by_handle = _among(f"fold({handle})", self.handles)
        return f"({is_named(self.names, id, handle)} or {by_id} or ({id} is null and {by_handle}))"

    def has_node(self, node: str) -> str:
        """A node is an id or a handle, and a bare handle is folded already."""
        by_name = is_named(self.names, node, node)
        return f"({by_name} or {_among(node, [*self.ids, *self.handles])})"


def known_as(db: Tables, names: Names) -> Called:
    """`called`, whatever the filters."""
    key = "called", *map(Name.of, names)
    return db.remembered(key, lambda: called(db, names, db.unfiltered))


def is_mentioning(db: Tables, team: Called) -> str:
    """A test of posts. One of each post's own list would take three times as long."""

    def find() -> pa.Table:
        near = db.naming(db.unfiltered, team.keys)
        each = f"(select platform, position, unnest(mentions) as one from {near})"
        test = team.test(Reference("one.id", "one.handle"))
        return db.table(f"select position from {each} where {test}")

    found = db.remembered(("mentioning", team.names), find)
    return f"position in (from {db.register(found)})"


def called(db: Tables, names: Names, posts: str = "posts") -> Called:
    """The same on every rank. A handle names each account that was ever seen with it."""

    def latest(test: str, keys: Iterable[str]) -> list[tuple[str, str, str | None]]:
        """Each platform, id and handle that pass the test together, the last seen last."""
        ties = _ties(db, posts, sql.rows_of(keys))
        found = f"""
            select platform, id, folded, max(recency) as recency from ({ties})
            where {test} group by all"""
        return db.rows(f"select platform, id, folded from {db.broadcast(found)} order by recency")

    ties = latest(is_named(names, "id", "folded"), spellings(names))
    ids, spelled = {(x, id) for x, id, _ in ties}, {fold(Name.of(x).text) for x in names}
    if (settled := settled_owners(db)) is not None:
        owned = f"select platform, folded from {db.register(settled)} where {_among('id', ids)}"
        return Called(names, ids, db.rows(owned))
    if any(id not in spelled for _, id in ids):
        ties = latest(_among("id", ids), (x for _, x in ids))
    others = {(x, handle) for x, _, handle in ties if handle and handle not in spelled}
    ties = latest(_among("folded", others), (x for _, x in others)) if others else []
    owners = {(x, y): id for x, id, y in ties}
    return Called(names, ids, [(x, y) for (x, y), id in owners.items() if y and (x, id) in ids])


def _among(column: str, wanted: Collection[tuple[str, str]]) -> str:
    each = (
        f"(platform = {sql.literal(platform)} and {column} in "
        f"({sql.literals(sorted(y for x, y in wanted if x == platform))}))"
        for platform in sorted({x for x, _ in wanted})
    )
    return f"({' or '.join(each) or 'false'})"


def with_nodes(db: Tables, rows: str, **references: Reference) -> str:
    """`rows`, which come from `posts`, with a column for each keyword: that reference's node.

    They stay on their ranks. A reference that is not given has a null node.
    """
    owners = db.memo("owners of handles", lambda: _known_owners(db))
    for name, (id, handle) in references.items():
        if owners:
            rows = f"""(
                select r.* exclude (alone), coalesce(r.{id}::varchar, o.id, alone) as {name}
                from (select *, if({id} is null, fold({handle}), null) as alone from {rows}) r
                left join {owners} o on o.platform = r.platform and o.folded = alone)"""
        else:
            rows = f"(select *, coalesce({id}::varchar, fold({handle})) as {name} from {rows})"
    return rows


def with_handles(db: Tables, rows: str, posts: str = "posts", **nodes: str) -> str:
    """`rows` with a column for each keyword: the last handle of the node in the column it names.

    They lose their order and move between ranks. They are read twice, so should be materialized.
    An account that was never seen itself goes by what these `posts` call it.
    """
    each = " union all ".join(f"select platform, {x} as id from {rows}" for x in nodes.values())
    wanted = db.materialized(f"select distinct * from {db.repartition(each, 'id')}")
    sighted = f"""
        select platform, id::varchar as id, handle, {RECENCY} as recency
        from {db.naming("sightings", f"select id from {wanted}")} where handle not null"""
    handles = _latest(db, sighted, wanted, "id", "handle")
    unseen = db.materialized(f"from {wanted} anti join {handles} using (platform, id)")
    if db.total(f"select count(id) from {unseen}")[0]:
        namings = f"""
            select platform, coalesce(n.id, fold(handle)) as id, handle, {_POST_RECENCY} as recency
            from {_named_by_posts(db.naming(posts, f"select id from {unseen}"))} n"""
        spelled = _latest(db, namings, unseen, "id", "handle")
        handles = f"(from {handles} union all from {spelled})"
    db.drop(wanted, unseen)
    for name, node in nodes.items():
        rows = f"""(
            select r.*, h.handle as {name} from {db.repartition(f"from {rows}", node)} r
            left join {handles} h on h.platform = r.platform and h.id = r.{node})"""
    return rows


def by_node(*columns: str) -> str:
    """What to order nodes by, so that numeric ids compare as numbers."""
    return ", ".join(f"by_number({x}), {x}" for x in columns)


def _named_by_posts(posts: str = "posts") -> str:
    """Each `handle` that a post gives, with the `id` beside it, if any."""
    each = [
        f"select platform, {id}::varchar as id, {handle} as handle, created_at from {posts}"
        for id, handle in (AUTHOR, REPLIED_TO, REPOSTED)
    ]
    mentions = f"(select platform, created_at, unnest(mentions) as one from {posts})"
    each.append(f"select platform, one.id, one.handle, created_at from {mentions}")
    return f"(from ({' union all '.join(each)}) where handle not null)"


def _ties(db: Tables, posts: str, keys: str) -> str:
    """Each time that an `id` was seen with a `folded` handle, at least if either is a key."""
    sightings, posts = (db.naming(x, keys) for x in ("sightings", posts))
    return f"""
        select platform, id, fold(handle) as folded, recency from (
            select platform, id::varchar as id, handle, {RECENCY} as recency from {sightings}
            union all select platform, id, handle, {_POST_RECENCY} from {_named_by_posts(posts)}
            where id not null)"""


def settled_owners(db: Tables) -> pa.Table | None:
    """Those of `_owners`, if a server has found them to be the same for any choice of posts.

    They are unless a handle is tied to an id by posts alone.
    """
    if not db.resident:
        return None
    key = "owners of handles", db.choice[1]
    if db.is_preparing and not db.is_narrowed and db.resident.kept(key) is None:
        found = _owners(db) or "(select '' as platform, '' as folded, '' as id limit 0)"
        sighted = "(select platform, fold(handle) as folded from sightings)"
        if not db.has_rows(f"{found} anti join {sighted} using (platform, folded)"):
            db.resident.keep(key, lambda: db.table(f"from {found}"))
    return db.resident.kept(key)


def _known_owners(db: Tables) -> str:
    if (settled := settled_owners(db)) is None:
        return _owners(db)
    return db.register(settled) if len(settled) else ""


def _owners(db: Tables) -> str:
    """On every rank, the `id` of each `folded` handle that some post gives alone. Empty if none."""
    alone = db.materialized(f"""
        select distinct platform, fold(handle) as folded from {_named_by_posts()}
        where id is null""")
    platforms = db.rows(f"from {db.broadcast(f'select distinct platform from {alone}')}")
    if not platforms:
        return ""
    ties = f"""
        from ({_ties(db, "posts", f"select folded from {alone}")})
        where platform in ({sql.literals(x for (x,) in platforms)})"""
    found = _latest(db, ties, db.repartition(f"from {alone}", "folded"), "folded", "id")
    return db.materialized(f"from {db.broadcast(f'from {found}')}") if db.has_rows(found) else ""


def _latest(db: Tables, namings: str, wanted: str, key: str, value: str) -> str:
    """A table of each wanted key's latest value, partitioned by the key as `wanted` must be."""
    found = db.materialized(f"""
        select platform, {key}, {value}, max(recency) as recency
        from {db.repartition(namings, key)} semi join {wanted} using (platform, {key})
        group by all""")

    def latest(rows: str) -> str:
        return f"""
            select platform, {key}, arg_max({value}, recency) as {value} from {rows} group by all"""

    values = db.materialized(f"from {db.in_passes(found, key, latest, NAMING_BYTES)}")
    db.drop(found)
    return values
