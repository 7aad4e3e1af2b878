"""Ids to handles and back, by the handle that each account was last seen with."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.analyses.trends.mentions import BEFORE_PLATFORM
from postcrunch.counting.coder import Coder
from postcrunch.engine.tables import Tables
from postcrunch.model.identity import Name, fold
from postcrunch.model.sql import RECENCY
from postcrunch.native.arrays import string, strings, to_arrow, to_numpy, whole


def _latest(sightings: str) -> str:
    return f"""
        select platform, id::varchar as id, arg_max(handle, {RECENCY}) as handle
        from {sightings} where handle not null group by platform, id"""


def _without_platform(keys: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(keys, f"{BEFORE_PLATFORM}.*", "")


class Aliases:
    """A key is an author's, which names its platform, or a mention's, which does not."""

    @classmethod
    def of(cls, db: Tables) -> "Aliases":
        return db.remembered("aliases", lambda: cls(db))

    def __init__(self, db: Tables) -> None:
        def build() -> list[pa.Table]:
            latest = db.in_passes(db.repartition("from sightings", "id"), "id", _latest, 100)
            query = f"""
                select *, fold(handle) as folded, count(*) over (partition by id) > 1 as is_shared
                from {db.broadcast(f"from {latest}")} order by is_shared"""
            return [db.table(query)]

        key = "aliases", db.options.include_private
        self._table = db.cached(key, 1, build, filtered=False)[0].combine_chunks()
        unique = len(self._table) - np.count_nonzero(to_numpy(self._table["is_shared"]))
        self._ids = Coder()
        self._ids.codes(
            whole(self._table["id"])[:unique]
        )  # each is there once: its code is its row
        # The few ids that more than one platform has.
        self._shared = {
            x["id"] + BEFORE_PLATFORM + x["platform"]: x["handle"]
            for x in self._table.slice(unique).to_pylist()
        }

    def _accounts(self, name: Name) -> list[dict[str, str]]:
        by_id, by_handle = self._table["id"], self._table["folded"]
        named = pc.or_(
            pc.equal(by_id, string(name.text)), pc.equal(by_handle, string(fold(name.text)))
        )
        return [
            x
            for x in self._table.filter(named).to_pylist()
            if name.platform in (None, x["platform"])
        ]

    def keys_of(self, names: Sequence[str]) -> pa.Array:
        """Every key that mentions of these handles or ids may have."""
        keys = set()
        for name in map(Name.of, names):
            keys |= {name.text, fold(name.text)}
            keys |= {x[column] for x in self._accounts(name) for column in ("id", "folded")}
        return strings(sorted(keys))

    def authors_among(self, keys: pa.Array, given: str) -> pa.Array:
        """Those of the authors' keys that are of this handle or id."""
        name = Name.of(given)
        accounts = self._accounts(name)
        known = (
            x[key] + BEFORE_PLATFORM + x["platform"] for x in accounts for key in ("id", "folded")
        )
        spelled = pc.is_in(_without_platform(keys), strings([name.text, fold(name.text)]))
        on_platform = pc.ends_with(keys, BEFORE_PLATFORM + name.platform if name.platform else "")
        return keys.filter(pc.or_(pc.is_in(keys, strings(known)), pc.and_(spelled, on_platform)))

    def handles_of(self, keys: pa.Array) -> pa.Array:
        """A key that is no known id stands for itself."""
        ids = _without_platform(keys)
        rows = self._ids.find(ids)
        found = self._table.take(to_arrow(rows, rows >= 0))
        own_key = pc.binary_join_element_wise(
            ids, whole(found["platform"]), string(BEFORE_PLATFORM)
        )
        fits = pc.or_(pc.equal(keys, own_key), pc.equal(keys, ids))
        handles = pc.coalesce(pc.if_else(fits, whole(found["handle"]), string(None)), ids)
        return (
            pc.coalesce(strings(map(self._shared.get, keys.to_pylist())), handles)
            if self._shared
            else handles
        )

    def persons_of(self, keys: pa.Array) -> pa.Array:
        """What `--person` takes for each: PLATFORM:ID where the id alone is on several."""
        ids = _without_platform(keys)
        whole_names = pc.replace_substring_regex(keys, f"(.*){BEFORE_PLATFORM}(.*)", r"\2:\1")
        return pc.if_else(pc.is_in(keys, strings(self._shared)), whole_names, ids)
