"""A run's rows as views in its database: all that an analysis is given.

| View | Rows |
|---|---|
| `posts` | Each post once, if it passes the filters |
| `posts_of_any_time` | The same, whatever the period |
| `sightings` | Each time that an account was seen, if it may be shown |
| `copies`, `all_sightings`, `all_edges`, `deletions`, `all_rejected` | As they were read |
"""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa

from postcrunch import model
from postcrunch.engine.communicator import Communicator
from postcrunch.engine.exchange import ParallelDatabase
from postcrunch.engine.partitions import Partition, relation
from postcrunch.engine.profile import Profile
from postcrunch.engine.projection import Projection
from postcrunch.engine.resources import Budget
from postcrunch.model import sql
from postcrunch.model.identity import FINGERPRINT
from postcrunch.model.ledger import Ledger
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
        self.text_ids = self.hides_posts = False  # the latter for not being public
        self.post_key = "id"  # with the platform, it tells one post from another
        self._as_read: dict[str, str] = {}
        self._memo: dict[Any, Any] = {}

    def define(self, partitions: list[Partition], projection: Projection) -> None:
        """The views of the rows as they were read."""
        self.text_ids = self.anywhere(any(partition.text_ids for partition in partitions))
        self.text_ids |= not self.anywhere(bool(partitions))
        if self.anywhere(any(FINGERPRINT in dict(partition.columns) for partition in partitions)):
            self.post_key = f"coalesce({FINGERPRINT}, id)"
        for name, columns in projection.needs:
            schema = model.SCHEMAS.get(name, model.REJECTED)
            types = {x.name: sql.type_of(x.type) for x in schema if x.name in columns}
            types |= {x: "bigint" for x in types if model.is_id(x) and not self.text_ids}
            types |= {"platform": "varchar", model.ORDER: "bigint"}
            types |= {x: "varchar" for x in (model.HANDLE_AS_ID, FINGERPRINT) if x in columns}
            chosen = [partition for partition in partitions if partition.name == name]
            self._as_read[name] = relation(chosen, types, self.register)
            self.view(AS_READ[name], self._as_read[name])

    def leave_out(self, table: str, positions: str) -> None:
        """As if the rows at these positions had never been read."""
        rest = f"from ({self._as_read[table]}) anti join {positions} using (position)"
        self.view(AS_READ[table], rest)

    def by_id(self, column: str) -> str:
        """What to order an id column by, so that numeric ids compare as numbers."""
        return f"by_number({column}), {column}" if self.text_ids else column

    def memo(self, key: Any, build: Callable[[], Any]) -> Any:
        """Built once in a run, however many analyses ask."""
        if key not in self._memo:
            self._memo[key] = build()
        return self._memo[key]

    def cache(self) -> Cache:
        """The store's cache, for this run's choice of posts."""
        options = self.options
        filters = [(x.help, value) for x, value in options.active()], *map(str, options.period())
        rules = options.keep_deleted, options.include_private, options.tag_rule
        return self.memo("cache", lambda: Cache(self.store, (filters, rules)))

    def cached(
        self, key: Any, count: int, build: Callable[[], list[pa.Table]], filtered: bool = True
    ) -> list[pa.Table]:
        """`count` tables that are the same on every rank, from a store's cache if it has them."""
        cache = self.cache() if filtered else Cache(self.store)
        found = cache.get(key, count)
        if not self.anywhere(found is None) and found:
            return found
        found = build()
        if self.comm.rank == 0:
            cache.put(key, found)
        return found

    def timed(self, phase: str) -> contextlib.AbstractContextManager[None]:
        return self._profile.phase(phase)
