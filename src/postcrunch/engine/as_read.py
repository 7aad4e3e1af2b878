"""The views of a run's rows as they were read, before any are chosen.

| View | Rows |
|---|---|
| `copies`, `all_sightings`, `all_edges`, `all_rejected`, and the other tables | All |
| `chains` | Each version of an edited post once, on every rank, if there is any |
"""

import itertools
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from postcrunch import model
from postcrunch.engine.communicator import Communicator
from postcrunch.engine.exchange import ParallelDatabase
from postcrunch.engine.partitions import (
    Partition,
    have_distinct_ids,
    relation,
)
from postcrunch.engine.projection import Projection
from postcrunch.engine.resident import NUMBER, Resident
from postcrunch.engine.resources import Budget
from postcrunch.model import kept, sql, terms, tones
from postcrunch.model.identity import FINGERPRINT
from postcrunch.options.shared import Options
from postcrunch.store import Store

AS_READ = {name: name for name in model.SCHEMAS} | {
    "posts": "copies",
    "accounts": "all_sightings",
    "edges": "all_edges",
    "rejected": "all_rejected",
}


class AsRead(ParallelDatabase):
    def __init__(self, comm: Communicator, budget: Budget, folder: Path, options: Options) -> None:
        super().__init__(comm, budget, folder, options.tz)
        self.options, self.text_ids = options, False
        self.store: Store | None = None  # if it is the only source
        self.resident: Resident | None = None  # if a server has their columns in memory
        self.is_tallied = False  # a row of `posts` may stand for many: see tallies.py
        self.post_key = "id"  # with the platform, it tells one post from another
        self.may_repeat = True  # else no post has two copies
        self.holds: set[str] = set()  # the tables that have rows on some rank
        self.has_unnamed_authors = True  # else each author has an id
        self.plain_posts: list[Partition] | None = None  # if `posts` is just their rows
        self._as_read: dict[str, str] = {}
        self._types_read: dict[str, dict[str, str]] = {}
        self._post_changes: list[str] = []  # the queries that lead from the partitions to `copies`

    def define(self, partitions: list[Partition], projection: Projection) -> None:
        facts = {(x.name, x.text_ids, FINGERPRINT in dict(x.columns)) for x in partitions}
        facts = set().union(*self.comm.allgather(facts))
        self.holds = {name for name, _, _ in facts}
        self.text_ids = not facts or any(is_text or is_doubted for _, is_text, is_doubted in facts)
        keys = ["first_id"] * ("versions" in self.holds)
        keys += [FINGERPRINT] * any(has_fingerprints for _, _, has_fingerprints in facts)
        self.post_key = f"coalesce({', '.join(keys)}, id)" if keys else "id"
        self.has_unnamed_authors = self.anywhere(
            any(model.HANDLE_AS_ID in dict(x.columns) for x in partitions)
        )
        ranges = [(x.platform, x.id_range) for x in partitions if x.name == "posts"]
        all_ranges = itertools.chain.from_iterable(self.comm.allgather(ranges))
        self.may_repeat = bool(keys) or not have_distinct_ids(all_ranges)
        for name, columns in projection.needs:
            chosen = [partition for partition in partitions if partition.name == name]
            self._types_read[name] = self._types_of(name, columns)
            self._as_read[name] = relation(chosen, self._types_read[name], self.register)
            self.view(AS_READ[name], self._as_read[name])
        self._post_changes = []
        self.plain_posts = [x for x in partitions if x.name == "posts"]
        self.is_tallied = model.WEIGHT in projection.of_posts
        if "actors" in self.holds:
            self._name_actors(projection.of_posts)
        if self.options.score_text and {"sentiment", tones.SCORE}.issubset(projection.of_posts):
            filled = f"coalesce(sentiment, {tones.SCORE}) as sentiment"
            self._redefine("posts", f"select * replace ({filled}) from {{}}")
        if "versions" in self.holds:
            chains = "select platform, id, min(first_id) as first_id from {} group by all"
            everywhere = chains.format(self.broadcast(chains.format("versions")))
            self.view("chains", f"from {self.materialized(everywhere)}")
            self._redefine("posts", "from {} left join chains using (platform, id)")

    def _types_of(self, table: str, columns: Collection[str]) -> dict[str, str]:
        schema = model.ASKABLE if table == "posts" else model.SCHEMAS.get(table, model.REJECTED)
        types = {x.name: sql.type_of(x.type) for x in schema if x.name in columns}
        types |= {x: "bigint" for x in types if model.is_id(x) and not self.text_ids}
        types |= {"platform": "varchar", model.ORDER: "bigint"}
        helpers = model.HANDLE_AS_ID, model.LENDERS, FINGERPRINT
        types |= {x: "varchar" for x in helpers if x in columns}
        types |= dict.fromkeys(terms.among(columns), "boolean")
        types |= {model.RAW: "blob"} if model.RAW in columns else {}
        types |= {model.WEIGHT: "bigint"} if model.WEIGHT in columns else {}
        types |= {NUMBER: "uinteger"} if self.resident and table == "posts" else {}
        own = self.store.manifest.kept if self.store else {}
        marked = (x for x in columns if x.startswith(kept.KEPT))
        return types | {x: own.get(x.removeprefix(kept.KEPT), "varchar") for x in marked}

    def _name_actors(self, columns: Collection[str]) -> None:
        each = self.broadcast("select distinct platform, actor_id, id, handle from actors")
        actors = self.materialized(f"""
            select platform, actor_id, min(id) as id, arg_min(handle, id) as handle
            from {each} group by all""")
        modelled = (x for x in model.SCHEMAS["posts"].names if x in columns)
        for column in (x for x in modelled if x.endswith("author_id")):
            names = [f"coalesce(a.id, p.{column}) as {column}"]
            if (handle := column.removesuffix("id") + "handle") in columns:
                names.append(f"coalesce(p.{handle}, a.handle) as {handle}")
            joined = f"{actors} a on a.platform = p.platform and a.actor_id = p.{column}"
            self._redefine(
                "posts", f"select p.* replace ({', '.join(names)}) from {{}} p left join {joined}"
            )

    def _redefine(self, table: str, query: str) -> None:
        self.plain_posts = None
        self._post_changes += [query] * (table == "posts")
        self._as_read[table] = query.format(f"({self._as_read[table]})")
        self.view(AS_READ[table], self._as_read[table])

    def leave_out(self, table: str, positions: str) -> None:
        """As if the rows at these positions had never been read."""
        self._redefine(table, f"from {{}} anti join {positions} using (position)")

    def posts_in(self, partition: Partition) -> str:
        """Its rows as they were read, to select from."""
        return f"({relation([partition], self._types_read['posts'], self.register)})"

    def _over(self, query: str, table: str, rows: str) -> str:
        """The query, as if only these rows of a table had been read."""
        for change in self._post_changes * (table == "posts"):
            rows = change.format(f"({rows})")
        return re.sub(rf"\b{AS_READ[table]}\b", lambda _: f"({rows})", query)

    def _has_read(self, view: str, column: str) -> bool:
        return any(AS_READ[x] == view and column in types for x, types in self._types_read.items())

    @property
    def ids_may_clash(self) -> bool:
        """Where the platform is unknown, several posts may have one id."""
        return FINGERPRINT in self.post_key

    def by_id(self, column: str) -> str:
        """What to order an id column by, so that numeric ids compare as numbers."""
        return f"by_number({column}), {column}" if self.text_ids else column

    def as_ids(self, texts: Iterable[str]) -> str:
        """A query for these in the type of this run's ids, which is quicker than casting those."""
        kind = "varchar" if self.text_ids else "bigint"
        return f"select try_cast(unnest([{sql.literals(texts)}]) as {kind})"
