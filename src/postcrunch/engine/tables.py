"""A run's rows as views in its database: all that an analysis is given.

| View | Rows |
|---|---|
| `posts` | Each post once, if it passes the filters |
| `ungrouped` | The same, while `posts` is narrowed to a group |
| `posts_of_any_time` | The same, whatever the period |
| `sightings` | Each time that an account was seen, if it may be shown |
| `copies`, `all_sightings`, `all_edges`, `all_rejected`, and the other tables | As they were read |
| `chains` | Each version of an edited post once, on every rank, if there is any |
"""

import contextlib
import functools
import itertools
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.engine import name_index
from postcrunch.engine.communicator import Communicator
from postcrunch.engine.exchange import GROUP, Item, ParallelDatabase
from postcrunch.engine.partitions import (
    Partition,
    have_distinct_ids,
    holds_as_is,
    relation,
    shares_of,
)
from postcrunch.engine.profile import Profile
from postcrunch.engine.projection import Projection
from postcrunch.engine.resident import CHOSEN, FEW_ROWS, NUMBER, SPARSE, Large, Resident
from postcrunch.engine.resources import Budget
from postcrunch.model import kept, sql, terms, tones
from postcrunch.model.identity import FINGERPRINT
from postcrunch.model.ledger import Ledger
from postcrunch.native.arrays import to_arrow
from postcrunch.options.conditions import Scope
from postcrunch.options.shared import Options
from postcrunch.store import Store
from postcrunch.store.cache import Cache

AS_READ = {name: name for name in model.SCHEMAS} | {
    "posts": "copies",
    "accounts": "all_sightings",
    "edges": "all_edges",
    "rejected": "all_rejected",
}


class Tables(ParallelDatabase):
    def __init__(
        self, comm: Communicator, budget: Budget, folder: Path, options: Options, profile: Profile
    ) -> None:
        super().__init__(comm, budget, folder, options.tz)
        self.options, self._profile, self.ledger = options, profile, Ledger()
        self.store: Store | None = None  # if it is the only source
        self.parts_read: tuple[str, ...] = ()  # the paths of those that a period has not ruled out
        self.resident: Resident | None = None  # if a server has their columns in memory
        self.text_ids = self.hides_posts = False  # the latter for not being public
        self.is_sifted = False  # `copies` lacks some that the filters rule out
        self.is_tallied = False  # a row of `posts` may stand for many: see tallies.py
        self.post_key = "id"  # with the platform, it tells one post from another
        self.may_repeat = True  # else no post has two copies
        self.holds: set[str] = set()  # the tables that have rows on some rank
        self.has_unnamed_authors = True  # else each author has an id
        self.kept: kept.Types = {}  # the user's own columns that a listing shows
        self.own_types: kept.Types = {}  # of those, and of any that a query or a group reads
        self.sizes_rankings = False  # a page says how many rows there were before `--top`
        self.makes_postings = False  # a server that has time to spare asks about every post
        self.is_narrowed = False  # `posts` holds a group, not all that the filters choose
        # Set if columns were put off. It reads them for the posts at these positions or for all,
        # defines the views again, and returns a test that those posts pass.
        self.read_whole: Callable[[Collection[int] | None], str] | None = None
        self.plain_posts: list[Partition] | None = None  # if `posts` is just their rows
        self.unfiltered = ""  # the posts that may be shown, to select from
        self.every_post = ""  # the same, with those that are deleted or private
        self.shown_sightings = ""  # what `sightings` is, to select from
        self._ungrouped = ""
        self._group_tests: Sequence[str] = ()
        self._as_read: dict[str, str] = {}
        self._types_read: dict[str, dict[str, str]] = {}
        self._post_changes: list[str] = []  # the queries that lead from the partitions to `copies`
        self._memo: dict[Any, Any] = {}
        self._ungrouped_memo = self._memo

    def define(self, partitions: list[Partition], projection: Projection) -> None:
        """The views of the rows as they were read."""
        self._memo.clear()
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

    def picked(
        self,
        posts: str,
        test: Callable[[], str],
        key: Hashable = None,
        keys: Callable[[], str] = str,
    ) -> str:
        """Those of `posts` that pass a test. It is `unfiltered`, or else made from `copies` alone.

        Resident posts are tested once, so no later query reads the columns of those that fail.
        A server remembers the choice under its `key`. With `keys`, only posts `naming` one pass.
        """
        if not (resident := self.resident):
            return f"(from {posts} where {test()})"

        def numbers() -> str:
            return f"select {NUMBER} from {self.naming(posts, keys())} where {test()}"

        return self._flagged(posts, resident.flags(numbers, key))

    @property
    def row_key(self) -> str:
        """The column by which a post is quickest to find again."""
        return NUMBER if self.resident else model.ORDER

    def numbered(self, numbers: list[int]) -> str:
        """The resident posts of `unfiltered` that have these numbers."""
        assert self.resident
        return self._flagged(self.unfiltered, to_arrow(self.resident.marked(numbers)))

    def _flagged(self, posts: str, flags: pa.Array) -> str:
        assert self.resident
        types = self._types_read["posts"] | {CHOSEN: "boolean"}
        rows = relation(self.resident.chosen(flags), types, self.register)
        return self._over(
            posts, "posts", f"select * exclude ({CHOSEN}) from ({rows}) where {CHOSEN}"
        )

    def few_posts(self, test: str) -> str:
        """Those of `posts` that pass. A server reads no other column of the many that fail."""
        if not self.resident or self.is_narrowed or self.ledger.posts < FEW_ROWS:
            return f"(from posts where {test})"
        flags = self.resident.flags(lambda: f"select {NUMBER} from posts where {test}")
        return self._flagged(self.unfiltered, flags)

    def count(self, source: str) -> int:
        """Its rows on all ranks."""
        if source == "posts" and not (self.is_narrowed or self.is_tallied):
            return self.ledger.posts
        return self.total(f"select count(*) from {source}")[0]

    def flags_of_posts(self) -> pa.Array:
        """For each resident post, whether it passes the filters."""
        assert self.resident
        # With no period, `picked` has just found them.
        key = repr(self.choice) + " in the period" * any(self.options.period())
        return self.resident.flags(lambda: f"select {NUMBER} from ungrouped", key)

    def weighed(self, name: Hashable, source: Callable[[str], str], columns: str) -> str | None:
        """The distinct values of some columns, each with its WEIGHT, if a server has postings.

        The source makes each of its rows from one of `posts`, and is known by its name. It is given
        what must go before any list of columns that it keeps.
        """
        if not self.resident or (self.is_narrowed and not self._group_tests):
            return None
        key = self.postings_key(name, source, columns)
        if self.is_narrowed:
            return self._weighed_by_group(key)
        if (found := self.resident.weighed(key, self.flags_of_posts)) is None:
            return None
        return f"(from {self.register(found)} where {model.WEIGHT} > 0)"

    def _weighed_by_group(self, key: Hashable) -> str | None:
        """Which posts pass a group's test is remembered, whatever the filters."""
        resident, chosen, each = self.resident, self.flags_of_posts(), []
        assert resident
        if not (postings := resident.kept(key)) or chosen.true_count * SPARSE < len(chosen):
            return None
        for number, test in enumerate(self._group_tests):
            numbers = f"select {NUMBER} from {self.unfiltered} where {test}"
            passing = resident.flags(functools.partial(str, numbers), (test, self.choice[1]))
            rows = postings.weighed(resident.bits(pc.and_(passing, chosen), postings.parts))
            each.append(f"select {number} as {GROUP}, * from {self.register(rows)}")
        return f"(from ({' union all '.join(each)}) where {model.WEIGHT} > 0)"

    def postings_key(self, name: Hashable, source: Callable[[str], str], columns: str) -> Hashable:
        """By which a server keeps those of `weighed`. It makes them now if it has time to."""
        assert self.resident
        key = "postings", name, columns, self.choice[1]
        if self.makes_postings and not self.is_narrowed:
            numbered = f"select {columns}, {NUMBER} as number from "
            self.resident.keep_postings(key, lambda: numbered + source(f"{NUMBER}, "))
        return key

    def naming(self, source: str, keys: str) -> str:
        """No fewer rows than have one of a query's keys in name_index.py: ids, handles, sites.

        A server looks them up. The source is `posts`, `sightings`, or else as for `picked`.
        """
        if not (self.resident and keys) or (source == "posts" and self.is_narrowed):
            return source
        among = self.flags_of_posts() if source == "posts" and self.options.is_filtered else None
        if among is not None and among.true_count < FEW_ROWS:
            return source
        table = "accounts" if source == "sightings" else "posts"
        if "versions" in self.holds:  # a reference may be to any version
            edited = f"select first_id from chains where id in ({keys})"
            keys = f"({keys}) union all select id from chains where first_id in ({edited})"
        hashes = self.memo(("hashes", keys), lambda: name_index.hashes_of(self, keys))
        look_up = functools.partial(self.resident.naming, table, hashes, among)
        if hashes is None or (found := self.memo((table, keys, among is None), look_up)) is None:
            return source
        query = {"posts": self.unfiltered, "sightings": self.shown_sightings}.get(source, source)
        return self._over(query, table, relation(found, self._types_read[table], self.register))

    def posts_in(self, partition: Partition) -> str:
        """Its rows as they were read, to select from."""
        return f"({relation([partition], self._types_read['posts'], self.register)})"

    def _over(self, query: str, table: str, rows: str) -> str:
        """The query, as if only these rows of a table had been read."""
        for change in self._post_changes * (table == "posts"):
            rows = change.format(f"({rows})")
        return re.sub(rf"\b{AS_READ[table]}\b", lambda _: f"({rows})", query)

    def derive_from_posts(
        self,
        columns: Collection[str],
        compute: Callable[[pa.RecordBatch], pa.Table],
        test: str = "true",
    ) -> str:
        """`derive` for columns of the model that are no ids. Tags and languages may come as codes.

        Where every row counts as it is, they are spared the way through DuckDB, twice as long.
        Otherwise the posts that fail the test are left out.
        """
        plain = self.plain_posts
        if plain is None or self.is_narrowed or not all(holds_as_is(x, columns) for x in plain):
            return self.derive(f"select {', '.join(columns)} from posts where {test}", compute)
        schema = pa.schema(map(model.SCHEMAS["posts"].field, columns))
        return self._derived(shares := shares_of(plain, schema), schema, compute, len(shares))

    def posts_columns(self, alias: str, only: Sequence[str] = ()) -> str:
        """The model's columns and the user's own, or `only` some, as an answer has them."""
        modelled, columns = model.ASKABLE, []
        usual = *model.SCHEMAS["posts"].names, *(kept.KEPT + name for name in self.kept)
        for column in only or usual:
            if column in modelled.names:
                kind, name = "::" + sql.type_of(modelled.field(column).type), column
            else:
                name = column.removeprefix(kept.KEPT)
                column = kept.KEPT + (known := kept.spelling_among(self.own_types, name))
                # As text it is hashed, for a number may be an id or a place.
                is_flag = self.own_types.get(known) == "boolean"
                kind = "::varchar" * (self.options.pseudonymise and not is_flag)
                name = kept.outside(name)
            columns.append(f"{alias}.{sql.name(column)}{kind} as {sql.name(name)}")
        return ", ".join(columns)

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

    def remembered(self, key: Hashable, make: Callable[[], Item]) -> Item:
        """Of `unfiltered`, and no table's name. A server keeps it for its next questions."""
        return self.resident.remembered((key, self.choice[1]), make) if self.resident else make()

    def shared(self, name: str, key: Hashable, make: Callable[[], Large]) -> Large:
        """Something large that a page's questions all make of `posts`, and a server only once.

        It keeps the last with a filter and the last without.
        """
        if not self.resident or self.is_narrowed:
            return make()
        slot = name, self.options.is_filtered
        return self.resident.latest(slot, (key, repr(self.choice)), make)

    def memo(self, key: Any, build: Callable[[], Any], of_all_groups: bool = False) -> Any:
        """Built once in a run, however many analyses ask; but anew for each group, unless said."""
        memo = self._ungrouped_memo if of_all_groups else self._memo
        if key not in memo:
            memo[key] = build()
        return memo[key]

    def define_posts(self, posts: str) -> None:
        """The query of those that pass the filters."""
        self._ungrouped = posts
        self.view("ungrouped", posts)
        self._show(posts)

    def _show(self, posts: str) -> None:
        """Each has the whole query, since a view of a view is bound twice."""
        self.view("posts_in_period", posts)
        self.view("posts", posts)  # which the user's own SQL gets in another form

    @contextlib.contextmanager
    def narrowed(
        self, posts: str, by_group: bool = False, group_tests: Sequence[str] = ()
    ) -> Iterator[None]:
        """Within the block `posts` is this query, and nothing that was built before is reused.

        `group_tests` may say which posts are in each group, if they are few and name no table.
        """
        memo, self._memo, self.is_narrowed, self.by_group = self._memo, {}, True, by_group
        self._group_tests = group_tests
        self._show(posts)
        try:
            yield
        finally:
            self._memo, self.is_narrowed, self.by_group = memo, False, False
            self._group_tests = ()
            self._show(self._ungrouped)

    @property
    def column_rules(self) -> tuple[Any, ...]:
        """What the values in `copies` depend on, beside the input."""
        return self.options.tag_rule, self.options.score_text, tones.VERSION

    @property
    def choice(self) -> tuple[Any, ...]:
        """All that decides which posts count, beside the input."""
        options = self.options
        scope = Scope(options.tz, self.own_types, lambda test, id: f"{id}: {test}")
        filters = [x.test(scope) for x in options.active()], *map(str, options.period())
        rules = options.keep_deleted, options.include_private, self.column_rules
        return filters, rules

    def cache(self) -> Cache:
        """The store's cache, for this run's choice of posts."""
        store = None if self.is_narrowed else self.store
        return self.memo("cache", lambda: Cache(store, self.choice))

    def _has_read(self, view: str, column: str) -> bool:
        return any(AS_READ[x] == view and column in types for x, types in self._types_read.items())

    def _lasting_rows(self, query: str) -> list[tuple[Any, ...]]:
        cache = Cache(self.store if self.comm.size == 1 else None, self.parts_read)
        if not (found := cache.get(query)):
            cache.put(query, found := [self.table(query)])
        return list(zip(*found[0].to_pydict().values(), strict=True))

    def cached(
        self, key: Any, count: int, build: Callable[[], list[pa.Table]], filtered: bool = True
    ) -> list[pa.Table]:
        """`count` tables that are the same on every rank, from a store's cache if it has them."""
        cache = self.cache() if filtered else Cache(self.store)
        found = cache.get(key, count)
        if not self.anywhere(found is None) and found:
            return found
        found = build()
        self.check_running()
        if self.comm.rank == 0:
            cache.put(key, found)
        return found

    def timed(self, phase: str) -> contextlib.AbstractContextManager[None]:
        return self._profile.phase(phase)
