"""`store info`, `verify` and `compact`."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from postcrunch.store import Part, Store
from postcrunch.store.manifest import TABLES, VERSION
from postcrunch.store.parts import fault_in, read_part, write_part

PATIENCE_SECONDS = 60  # for readers of the files that a commit replaces
FULL_PART_BYTES = 32 << 20


def info(folder: str) -> dict[str, Any]:
    with Store.reading(folder) as store:
        manifest = store.manifest
        for part in manifest.parts:
            store.checked(part, ())
    rows = {table: sum(part.rows for part in manifest.of(table)) for table in TABLES}
    return {
        "format_version": VERSION,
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


def part_name(store: Store, number: int) -> str:
    return f"{store.manifest.generation + 1:06d}-{number:08d}.parquet"


def _runs(parts: list[Part]) -> Iterator[list[Part]]:
    """Neighbours of one table and platform that together make no more than one full part."""
    open_runs: dict[tuple[str, str], list[Part]] = {}
    for part in parts:
        run = open_runs.setdefault((part.table, part.platform), [])
        if run and sum(x.size for x in run) + part.size > FULL_PART_BYTES:
            yield run.copy()
            run.clear()
        run.append(part)
    yield from open_runs.values()


def compact(folder: str) -> dict[str, int]:
    """Join the small parts that many small ingests leave."""
    with Store.writing(folder) as store:
        old, parts = store.manifest, []
        for number, (first, *rest) in enumerate(_runs(old.parts)):
            if rest:
                rows = pa.concat_tables(read_part(store.checked(part)) for part in (first, *rest))
                first = write_part(
                    store.staging, part_name(store, number), first.table, first.platform, rows
                )
            parts.append(first)
        store.commit(dataclasses.replace(old, parts=parts), PATIENCE_SECONDS)
    return {"parts_before": len(old.parts), "parts_after": len(parts)}
