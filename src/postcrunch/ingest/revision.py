"""Changes to rows that are already in parts. A part never changes, so it is written again."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.engine.tables import Tables
from postcrunch.native import Bools, Int64s
from postcrunch.native.arrays import to_arrow, to_numpy
from postcrunch.store import Part, Store
from postcrunch.store.parts import read_part

Change = Callable[[pa.Table, Bools], pa.Table]  # a part's rows, and which of them to change


def removed(rows: pa.Table, chosen: Bools) -> pa.Table:
    return rows.filter(to_arrow(~chosen))


def made_private(rows: pa.Table, chosen: Bools) -> pa.Table:
    flags = pc.and_kleene(rows["public"], to_arrow(~chosen))
    return rows.set_column(rows.schema.get_field_index("public"), "public", flags)


def emptied(*names: str) -> Change:
    def change(rows: pa.Table, chosen: Bools) -> pa.Table:
        for name in names:
            values = pc.if_else(to_arrow(chosen), pa.nulls(1, rows[name].type)[0], rows[name])
            rows = rows.set_column(rows.schema.get_field_index(name), name, values)
        return rows

    return change


class Revision:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._changes: dict[str, list[tuple[Int64s, Change]]] = defaultdict(list)

    def add(self, table: str, positions: Int64s, change: Change = removed) -> None:
        self._changes[table].append((np.sort(positions), change))

    def add_found(self, db: Tables, table: str, query: str, change: Change = removed) -> None:
        self.add(table, to_numpy(db.table(query)[0]), change)

    def applied(self, part: Part, locate: Callable[[Part], Path]) -> list[Part]:
        """What takes the part's place: itself, another, or nothing."""
        low, high = part.positions or (0, -1)
        near = [
            (positions[slice(*np.searchsorted(positions, [low, high + 1]))], change)
            for positions, change in self._changes[part.table]
        ]
        if not (near := [x for x in near if len(x[0])]):
            return [part]
        held = to_numpy(read_part(path := locate(part), [model.ORDER])[0])
        if not (near := [x for x in near if np.isin(held, x[0]).any()]):
            return [part]
        if any(change is removed and np.isin(held, positions).all() for positions, change in near):
            return []
        rows = read_part(path)
        for positions, change in near:
            rows = change(rows, np.isin(to_numpy(rows[model.ORDER]), positions))
        return [self._store.successor(part, rows)] if len(rows) else []


def rejected_revised(
    store: Store, part: Part, path: Path, change: Callable[[pa.Table], pa.Table]
) -> list[Part]:
    """Rejected records have no positions, so all of a part is looked at."""
    if (changed := change(rows := read_part(path))).equals(rows):
        return [part]
    return [store.successor(part, changed)] if len(changed) else []
