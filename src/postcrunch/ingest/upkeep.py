"""`store info`, `verify` and `compact`."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from postcrunch import model, system
from postcrunch.engine import resources
from postcrunch.ingest.revision import retyped
from postcrunch.ingest.tallying import retally
from postcrunch.model import kept
from postcrunch.options.shared import Options
from postcrunch.store import Part, Store
from postcrunch.store.manifest import TABLES
from postcrunch.store.parts import fault_in, read_part

PATIENCE_SECONDS = 60  # for readers of the files that a commit replaces
FULL_PART_BYTES, SMALL_PART_BYTES, MOST_SMALL_PARTS = 32 << 20, 3 << 20, 8
# A file that is read again from its start is rejected again in the same places.
REJECTED_QUERY = """
    select source, place, cause, decode(raw, 'replace') as raw
    from (select distinct * from rejected) order by source, length(place), place, raw, cause"""


def info(folder: str) -> dict[str, Any]:
    with Store.reading(folder) as store:
        manifest = store.manifest
        store.check_at_a_glance()
    rows = {table: manifest.rows(table) for table in TABLES}
    return {
        "format_version": manifest.version,
        "commits": manifest.generation,
        "source_files": len(manifest.sources),
        "parts": len(manifest.parts),
        "bytes": sum(part.size for part in manifest.parts),
    } | rows


def verify(folder: str) -> list[str]:
    """What is wrong with each damaged or missing part."""
    with Store.reading(folder) as store:
        faults = (fault_in(store.folder / part.path, part) for part in store.manifest.parts)
        return list(filter(None, faults))


def _runs(parts: list[Part]) -> Iterator[list[Part]]:
    """Neighbours of one table and platform that together make no more than one full part."""
    open_runs: dict[tuple[str, str, str], list[Part]] = {}
    for part in parts:
        run = open_runs.setdefault((part.table, part.platform, part.tail_of), [])
        if run and sum(x.size for x in run) + part.size > FULL_PART_BYTES:
            yield run.copy()
            run.clear()
        run.append(part)
    yield from open_runs.values()


def compact(folder: str) -> dict[str, int]:
    """Join small parts, and give every part of a table the same columns."""
    with Store.writing(folder) as store:
        store.check_at_a_glance()
        old = store.manifest
        parts = [_joined(store, run, old.kept) for run in _runs(old.parts)]
        if {part.path for part in parts} != {part.path for part in old.parts}:
            store.commit(dataclasses.replace(old, parts=parts))
        retally(store, resources.budget(Options(), [system.cores()]), store.staging)
        in_use = store.tidy(PATIENCE_SECONDS)
    return {"parts_before": len(old.parts), "parts_after": len(parts), "old_parts_in_use": in_use}


def _joined(store: Store, parts: list[Part], types: kept.Types) -> Part:
    """One part with today's columns, and those of the user's that `types` has."""
    types = types if parts[0].table == "posts" else {}
    if len(parts) == 1 and (parts[0].schema, parts[0].kept) == (model.VERSION, types):
        return parts[0]
    tables = [retyped(read_part(store.checked(part)), part, types) for part in parts]
    rows = pa.concat_tables(tables, promote_options="default")  # older parts lack some columns
    return store.successor(dataclasses.replace(parts[0], kept=types), rows)


def with_crumbs_joined(store: Store, parts: list[Part], types: kept.Types) -> list[Part]:
    """Each part costs every later ingest and question a little, so small ones do not pile up."""
    committed, joined = {part.path for part in store.manifest.parts}, dict[str, list[Part]]()
    for run in _runs([x for x in parts if x.path in committed and x.size < SMALL_PART_BYTES]):
        if len(run) >= MOST_SMALL_PARTS:
            joined |= {part.path: [] for part in run} | {run[0].path: [_joined(store, run, types)]}
    return [x for part in parts for x in joined.get(part.path, [part])]
