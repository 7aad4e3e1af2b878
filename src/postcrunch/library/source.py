"""`explain source`: what a file was taken for, and what its first rows came to."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.dialects import FileFormat
from postcrunch.dialects.tables.binding import Binding
from postcrunch.dialects.tables.sheet import TableFile
from postcrunch.engine.batches import Batch
from postcrunch.engine.extraction import Extraction
from postcrunch.engine.identify import Json, Unknown, identify, keys_of
from postcrunch.engine.projection import Projection
from postcrunch.engine.reading import Reading
from postcrunch.engine.tasks import Files
from postcrunch.errors import InputError
from postcrunch.model.ledger import Ledger
from postcrunch.options.shared import ReadOptions
from postcrunch.sources.containers import Document
from postcrunch.sources.entries import entries_of, expand
from postcrunch.sources.urls import name_of
from postcrunch.store import is_store

ENOUGH_RECORDS, SHOWN_ROWS, WINDOW_BYTES = 10_000, 3, 4 << 20
TABLES = "posts", "accounts", "edges"


def explained(source: str, **options: Any) -> dict[str, Any]:
    """Of a folder or an archive, the first file in a known format.

    `problem` is what stopped the reading, for which the rest may show the cause.
    """
    if is_store(source):
        raise InputError(f"{source} is a store: `postcrunch store info` describes it")
    needs = {x: frozenset(model.SCHEMAS[x].names[1:]) for x in TABLES}
    projection, unknown = Projection.of(needs, ReadOptions(**options).hints, "entities"), ""
    reading = Reading(Files(0, (), 0), projection, WINDOW_BYTES, lambda _: None)
    entries = (x for path in expand(source) for x in entries_of(path, lambda _: False))
    for document in (x for entry in entries for x in reading.opened(entry)):
        head = document.stream.head, document.stream.is_short
        found = identify(*head, projection)
        if isinstance(found, Unknown):
            unknown = unknown or f"{document.name} {found.seen}"
            continue
        if isinstance(found, Json):
            names = keys_of(*head, found, projection) if found.binding else []
            about = _about(document, "JSON", found.binding, names)
        elif isinstance(found, FileFormat):
            about = _about(document, found.name, None, [])
        elif isinstance(table := found.open(document, projection.hints), TableFile):
            about = _about(document, table.format, table.header.binding, list(table.header.names))
            return about | _first_rows(reading.table(document, table), table.header.binding)
        else:
            raise InputError(str(table))
        binding = found.binding if isinstance(found, Json) else None
        return about | _first_rows(reading.document(document, found), binding)
    raise InputError(unknown or f"{name_of(source)} holds no files")


def _about(
    document: Document, format: str, binding: Binding | None, names: list[str]
) -> dict[str, Any]:
    return {
        "source": document.name,
        "format": format,
        "layout": binding.layout or None if binding else None,
        "guessed": bool(binding and binding.guess()),
        "ignored": binding.ignored(names) if binding else [],
    }


def _first_rows(extractions: Iterator[Extraction], binding: Binding | None) -> dict[str, Any]:
    ledger, batches, problem = Ledger(), list[Batch](), None
    try:
        for extraction in extractions:
            ledger.add(extraction.ledger)
            batches += (x for x in extraction.batches if x.name in TABLES)
            if ledger.read >= ENOUGH_RECORDS:
                break
    except InputError as error:
        problem = str(error)
    held = (x for x in TABLES if any(batch.name == x for batch in batches))
    name = next(held, binding.table if binding else "posts")
    batches = [x for x in batches if x.name == name]
    count, filled = sum(len(x.rows) for x in batches), Counter[str]()
    for batch in batches:
        filled.update({x: _filled(batch.rows[x]) for x in batch.rows.schema.names})
    seen = binding.seen() if binding else {}
    names = dict.fromkeys([*model.SCHEMAS[name].names[1:], *seen])
    first = (
        {"platform": x.platform} | row for x in batches for row in x.rows[:SHOWN_ROWS].to_pylist()
    )
    rows = sorted(first, key=lambda row: row[model.ORDER])
    return {
        "table": name,
        "platforms": sorted({x.platform for x in batches}),
        "read": ledger.read,
        "found": count,
        "fields": [
            {
                "field": x,
                "columns": list(map(str, seen.get(x, ()))),
                "filled": filled[x] / count if count and x in model.SCHEMAS[name].names else None,
            }
            for x in names
        ],
        "rows": [_shown(row, name) for row in itertools.islice(rows, SHOWN_ROWS)],
        "warnings": ledger.warnings(),
        "problem": problem,
    }


def _filled(column: pa.ChunkedArray) -> int:
    if pa.types.is_list(column.type):
        return int(pc.count(column).as_py()) - pc.list_value_length(column).to_pylist().count(0)
    return len(column) - column.null_count


def _shown(row: dict[str, Any], table: str) -> dict[str, Any]:
    """As `--format json` has it, without what is empty."""

    def spelled(name: str, value: Any) -> Any:
        if model.SCHEMAS[table].field(name).type == model.TIME:
            return value.isoformat().replace("+00:00", "Z")
        return str(value) if model.is_id(name) else value

    names = model.SCHEMAS[table].names
    return {x: spelled(x, row[x]) for x in names if row.get(x) not in (None, [])}
