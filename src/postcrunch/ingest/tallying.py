"""Bringing a store's tallies up to date after a commit. See engine/tallies.py."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from postcrunch import model
from postcrunch.engine import stored
from postcrunch.engine.database import Database
from postcrunch.engine.partitions import relation
from postcrunch.engine.resources import Budget
from postcrunch.engine.tallies import ENDING, FOLDER, TALLIES, Tally, can_have_tallies, tally_files
from postcrunch.model import sql
from postcrunch.native.arrays import strings, table_of
from postcrunch.store import Part, Store, disk
from postcrunch.store.table_file import write_tables

LEAST_ROWS = 1 << 18  # fewer are read from their parts in a few milliseconds
MOST_ROWS = 1 << 22  # in one file, which bounds the work that a replaced part causes
ROW_BYTES = 96


def retally(store: Store, budget: Budget, folder: Path) -> None:
    tally(store, untallied(store, budget), budget, folder)


def untallied(store: Store, budget: Budget) -> list[list[Part]]:
    """The groups of parts to tally. Removes the files that are outdated, or that these replace."""
    folder, most = store.cache / FOLDER, min(MOST_ROWS, budget.held // ROW_BYTES)
    groups, files = list[list[Part]](), []
    if can_have_tallies(store.manifest):
        files = tally_files(store)
        covered = {part.path for file in files for part in file.parts}
        full = {x.path for file in files if _rows(file.parts) >= most // 2 for x in file.parts}
        for group in _groups([x for x in store.manifest.parts if x.path not in full], most):
            if _rows([x for x in group if x.path not in covered]) >= LEAST_ROWS:
                groups.append(group)
    again = {part.path for group in groups for part in group}
    staying = {file.path for file in files if again.isdisjoint(x.path for x in file.parts)}
    if outdated := set(folder.glob("*")) - staying:
        for path in outdated:
            path.unlink()
        disk.sync(folder)
    return groups


def _rows(parts: list[Part]) -> int:
    return sum(part.rows for part in parts)


def _groups(parts: list[Part], most_rows: int) -> Iterator[list[Part]]:
    growing: dict[tuple[str, str], list[Part]] = {}
    for part in (x for x in parts if x.table in TALLIES):
        growing.setdefault(kind := (part.table, part.platform), []).append(part)
        if _rows(growing[kind]) >= most_rows:
            yield growing.pop(kind)
    yield from growing.values()


def tally(store: Store, groups: list[list[Part]], budget: Budget, folder: Path) -> None:
    """`folder` is for temporary files."""
    hopeless = set[tuple[Tally, str]]()  # what hardly folds costs most, so it is tried only once
    with contextlib.closing(Database(budget, folder, "UTC")) as db:
        for parts in groups:
            tables = [table_of(part=strings(part.path for part in parts))]
            for each in TALLIES[parts[0].table].values():
                kind = each, parts[0].platform
                tables.append(table_of() if kind in hopeless else _folded(db, store, parts, each))
                if not tables[-1].num_columns:
                    hopeless.add(kind)
            name = parts[0].path.replace("/", "-").removesuffix(".parquet") + ENDING
            with contextlib.suppress(OSError):  # the commit stands, and questions can do without
                write_tables(store.cache / FOLDER / name, tables)


def _folded(db: Database, store: Store, parts: list[Part], tally: Tally) -> pa.Table:
    schema, most = model.SCHEMAS[parts[0].table], _rows(parts) * 2 // 3
    types = dict.fromkeys(sorted(tally.columns), "varchar") | {model.ORDER: "bigint"}
    types |= {x.name: sql.type_of(x.type) for x in schema if x.name in tally.columns}
    paths = (store.checked(part, stored.columns_for(part, types)) for part in parts)
    partitions = [stored.partition_at(str(x), y) for x, y in zip(paths, parts, strict=True)]
    query = tally.query.format(f"({relation(partitions, types, db.register)})")
    rows = db.table(f"from ({query}) limit {most + 1}")
    return rows if len(rows) <= most else table_of()
