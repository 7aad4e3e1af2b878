"""Changes to rows that are already in parts. A part never changes, so it is written again."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.engine.tables import Tables
from postcrunch.model import kept, sql
from postcrunch.native import Bools, Int64s
from postcrunch.native.arrays import table_of, to_arrow, to_numpy, whole
from postcrunch.store import Part, Store
from postcrunch.store.parts import read_part

Edit = Callable[[pa.Table, Bools], pa.Table]  # a part's rows, and which of them to change


def removed(rows: pa.Table, chosen: Bools) -> pa.Table:
    return rows.filter(to_arrow(~chosen))


def made_private(rows: pa.Table, chosen: Bools) -> pa.Table:
    return _with_column(rows, "public", pc.and_kleene(rows["public"], to_arrow(~chosen)))


def emptied(*names: str) -> Edit:
    def edit(rows: pa.Table, chosen: Bools) -> pa.Table:
        for name in names:
            values = pc.if_else(to_arrow(chosen), pa.nulls(1, rows[name].type)[0], rows[name])
            rows = _with_column(rows, name, values)
        return rows

    return edit


def _with_column(rows: pa.Table, name: str, values: pa.Array) -> pa.Table:
    if name not in rows.schema.names:
        return rows.append_column(name, values)
    return rows.set_column(rows.schema.get_field_index(name), name, values)


def filled_from(values: pa.Table) -> Edit:
    """`values` has a position, and a column for each to be set. Its nulls change nothing."""

    def edit(rows: pa.Table, _: Bools) -> pa.Table:
        found = values.take(pc.index_in(rows[model.ORDER], values[model.ORDER]))
        for name in values.drop_columns(model.ORDER).schema.names:
            own = [rows[name]] if name in rows.schema.names else []
            rows = _with_column(rows, name, pc.coalesce(found[name], *own))
        return rows

    return edit


def retyped(rows: pa.Table, part: Part, types: kept.Types) -> pa.Table:
    """With just these columns of the user's, in these types."""
    for name, kind in types.items():
        if (had := part.kept.get(name)) != kind:
            value = kept.spelled("x", had) if had else "null::varchar"
            given = table_of(x=whole(rows[kept.outside(name) if had else model.ORDER]))
            rows = _with_column(
                rows, kept.outside(name), sql.select(kept.typed(value, kind), given)[0]
            )
    return rows


class Revision:
    def __init__(self, store: Store) -> None:
        self._store, self.types = store, store.manifest.kept  # of the user's own columns
        self.dropped: set[str] = set()  # whole parts, by their paths
        self._edits: dict[str, list[tuple[Int64s, Edit]]] = defaultdict(list)

    def add(self, table: str, positions: Int64s, edit: Edit = removed) -> None:
        self._edits[table].append((np.sort(positions), edit))

    def add_found(self, db: Tables, table: str, query: str, edit: Edit = removed) -> None:
        self.add(table, to_numpy(db.table(query)[0]), edit)

    def applied(self, part: Part, locate: Callable[[Part], Path]) -> list[Part]:
        """What takes the part's place: itself, another, or nothing."""
        if part.path in self.dropped:
            return []
        types = self.types if part.table == "posts" else {}
        is_typed = part.kept.items() <= types.items()
        low, high = part.positions or (0, -1)
        near = [
            (positions[slice(*np.searchsorted(positions, [low, high + 1]))], edit)
            for positions, edit in self._edits[part.table]
        ]
        if not (near := [x for x in near if len(x[0])]) and is_typed:
            return [part]
        held = to_numpy(read_part(path := locate(part), [model.ORDER])[0])
        if not (near := [x for x in near if np.isin(held, x[0]).any()]) and is_typed:
            return [part]
        if any(edit is removed and np.isin(held, positions).all() for positions, edit in near):
            return []
        rows = retyped(read_part(path), part, types)
        for positions, edit in near:
            rows = edit(rows, np.isin(to_numpy(rows[model.ORDER]), positions))
        return [self._store.successor(replace(part, kept=types), rows)] if len(rows) else []


def rejected_revised(
    store: Store, part: Part, path: Path, edit: Callable[[pa.Table], pa.Table]
) -> list[Part]:
    """Rejected records have no positions, so all of a part is looked at."""
    if (changed := edit(rows := read_part(path))).equals(rows):
        return [part]
    return [store.successor(part, changed)] if len(changed) else []
