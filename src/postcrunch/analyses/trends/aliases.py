"""Ids to handles and back, by the handle that each account was last seen with."""

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.analyses.people import RECENCY
from postcrunch.counting.coder import Coder
from postcrunch.engine.run import Run
from postcrunch.native.arrays import strings, to_arrow, whole


def _latest(sightings: str) -> str:
    return f"""
        select id::varchar as id, arg_max(handle, {RECENCY}) as handle
        from {sightings} where handle not null group by id"""


class Aliases:
    def __init__(self, run: Run) -> None:
        def build() -> list[pa.Table]:
            latest = run.in_passes(run.spread("from sightings", "id"), "id", _latest, 100)
            return [
                run.table(f"select *, fold(handle) as folded from {run.share(f'from {latest}')}")
            ]

        self._table = run.cached("aliases", 1, build, filtered=False)[0].combine_chunks()
        self._ids = Coder()
        self._ids.codes(whole(self._table["id"]))  # each is there once, so its code is its row

    def _rows(self, column: str, values: pa.Array) -> pa.Table:
        return self._table.filter(pc.is_in(self._table[column], values))

    def keys_of(self, names: list[str]) -> pa.Array:
        """Every key that these handles or ids may have in mention rows."""
        given = [name.strip().removeprefix("@") for name in names]
        keys = {*given, *(name.casefold() for name in given)}
        keys |= {*self._rows("folded", strings(keys))["id"].to_pylist()} | {
            *self._rows("id", strings(given))["folded"].to_pylist()
        }
        return strings(sorted(keys))

    def handles_of(self, keys: pa.Array) -> pa.Array:
        """A key that is no known id stands for itself."""
        rows = self._ids.find(keys)
        return pc.coalesce(whole(self._table["handle"]).take(to_arrow(rows, rows >= 0)), keys)
