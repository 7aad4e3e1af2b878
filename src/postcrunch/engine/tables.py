"""A run's rows as views in its database: all that an analysis is given.

| View | Rows |
|---|---|
| `posts` | Each post once, if it passes the filters |
| `ungrouped` | The same, while `posts` is narrowed to a group |
| `posts_of_any_time` | The same, whatever the period |
| `sightings` | Each time that an account was seen, if it may be shown |

They select from those of as_read.py.
"""

import contextlib
import functools
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from postcrunch import model
from postcrunch.engine import name_index
from postcrunch.engine.as_read import AsRead
from postcrunch.engine.communicator import Communicator
from postcrunch.engine.exchange import Item
from postcrunch.engine.partitions import (
    Partition,
    holds_as_is,
    relation,
    shares_of,
)
from postcrunch.engine.profile import Profile
from postcrunch.engine.projection import Projection
from postcrunch.engine.resident import CHOSEN, FEW_ROWS, NUMBER, Large
from postcrunch.engine.resources import Budget
from postcrunch.model import kept, sql, tones
from postcrunch.model.ledger import Ledger
from postcrunch.native.arrays import to_arrow
from postcrunch.options.conditions import Scope
from postcrunch.options.shared import Options
from postcrunch.stopping import check_running
from postcrunch.store.cache import Cache


class Tables(AsRead):
    def __init__(
        self, comm: Communicator, budget: Budget, folder: Path, options: Options, profile: Profile
    ) -> None:
        super().__init__(comm, budget, folder, options)
        self._profile, self.ledger = profile, Ledger()
        self.parts_read: tuple[str, ...] = ()  # the paths of those that a period has not ruled out
        self.hides_posts = False  # for not being public
        self.is_sifted = False  # `copies` lacks some that the filters rule out
        self.kept: kept.Types = {}  # the user's own columns that a listing shows
        self.own_types: kept.Types = {}  # of those, and of any that a query or a group reads
        self.sizes_rankings = False  # a page says how many rows there were before `--top`
        self.is_preparing = False  # an idle server asks about every post, to keep what it finds
        self.is_narrowed = False  # `posts` holds a group, not all that the filters choose
        # Set if columns were put off. It reads them for the posts at these positions or for all,
        # defines the views again, and returns a test that those posts pass.
        self.read_whole: Callable[[Collection[int] | None], str] | None = None
        self.unfiltered = ""  # the posts that may be shown, to select from
        self.every_post = ""  # the same, with those that are deleted or private
        self.shown_sightings = ""  # what `sightings` is, to select from
        self._ungrouped = ""
        self.group_tests: Sequence[str] = ()  # see `narrowed`
        self._memo: dict[Any, Any] = {}
        self._ungrouped_memo = self._memo

    def define(self, partitions: list[Partition], projection: Projection) -> None:
        self._memo.clear()
        super().define(partitions, projection)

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

    def remembered(self, key: Hashable, make: Callable[[], Item]) -> Item:
        """Of `unfiltered`, and no table's name. A server keeps it for its next questions."""
        return self.resident.remembered((key, self.choice[1]), make) if self.resident else make()

    def shared(self, name: str, key: Hashable, make: Callable[[], Large]) -> Large:
        """Something large that a page's questions all make of `posts`, and a server only once.

        It keeps the latest with a filter apart from the latest without.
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
        self.group_tests = group_tests
        self._show(posts)
        try:
            yield
        finally:
            self._memo, self.is_narrowed, self.by_group = memo, False, False
            self.group_tests = ()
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
        check_running()
        if self.comm.rank == 0:
            cache.put(key, found)
        return found

    def timed(self, phase: str) -> contextlib.AbstractContextManager[None]:
        return self._profile.phase(phase)
