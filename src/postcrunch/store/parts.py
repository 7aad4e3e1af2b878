"""Writing one Parquet part, and checking the columns of one that a query is about to trust."""

import functools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from zlib_ng.zlib_ng import crc32

from postcrunch import model, system
from postcrunch.model import kept
from postcrunch.native.arrays import monotonic_range, string
from postcrunch.store.manifest import FOOTER, Part
from postcrunch.text.digits import as_text

_FEW_VALUES = ["platform", "kind", "langs.list.element", "tags.list.element", "client", "community"]
_FEW_VALUES += ["place_name", "place_type", "place_country", "media.list.element.type"]
_FEW_VALUES += ["source", "cause"]  # of rejected records


def schema_of(table: str) -> pa.Schema:
    if table == "rejected":
        return model.REJECTED
    schema = model.SCHEMAS[table].append(pa.field(model.ORDER, model.COUNT))
    return schema.append(pa.field(model.LENDERS, model.TEXT)) if table == "posts" else schema


def _conformed(table: str, platform: str, rows: pa.Table, own: Iterable[str]) -> pa.Table:
    """Every column of the table, in its order and of its type, and then the user's own."""

    def column(field: pa.Field) -> pa.Array:
        if field.name in rows.schema.names:
            given = rows[field.name]
            is_number = field.type == model.TEXT != given.type
            return as_text(given) if is_number else given.cast(field.type)
        if field.name == "platform":
            return pa.repeat(string(platform), len(rows))
        return pa.nulls(len(rows), field.type)

    schema = pa.schema([*schema_of(table), *(rows.field(kept.outside(x)) for x in own)])
    return pa.Table.from_arrays([column(field) for field in schema], schema=schema)


def write_part(
    folder: Path, name: str, table: str, platform: str, rows: pa.Table, own: kept.Types
) -> Part:
    """One row group, so that each column is one stretch of bytes with one checksum. Not synced."""
    import pyarrow.parquet as pq

    ids = list(monotonic_range(rows["id"])) if table == "posts" else []
    rows, sink = _conformed(table, platform, rows, own), pa.BufferOutputStream()
    pq.write_table(
        rows,
        sink,
        row_group_size=max(len(rows), 1),
        use_dictionary=_FEW_VALUES,
        write_statistics=["id", "created_at", model.ORDER],
        compression="snappy",
        column_encoding={model.ORDER: "DELTA_BINARY_PACKED"},
        data_page_size=1 << 17,  # which stays in the processor's cache until it is compressed
        write_batch_size=1 << 12,
    )
    data = sink.getvalue()
    (folder / name).write_bytes(memoryview(data))
    group = pq.read_metadata(pa.BufferReader(data)).row_group(0)
    starts: dict[str, int] = {}
    end = 0
    for chunk in map(group.column, range(group.num_columns)):
        starts.setdefault(chunk.path_in_schema.partition(".list.element")[0], end)
        end = (chunk.dictionary_page_offset or chunk.data_page_offset) + chunk.total_compressed_size
    starts[FOOTER] = end
    spans = zip(starts.items(), [*list(starts.values())[1:], len(data)], strict=True)
    checks = {x: [at, stop - at, crc32(memoryview(data)[at:stop])] for (x, at), stop in spans}
    about: dict[str, Any] = {"schema": model.VERSION, "kept": own, "ids": ids}
    if table != "rejected":
        about["positions"] = _bounds(rows[model.ORDER])
    if table == "posts":
        about["first"], about["last"] = _bounds(rows["created_at"])
        about["unnamed_authors"] = bool(rows["author_id"].null_count)
    return Part(f"{table}/{name}", table, platform, len(rows), len(data), checks, **about)


def _bounds(column: pa.ChunkedArray) -> list[int]:
    return list(pc.min_max(column.cast(pa.int64())).as_py().values())


def read_part(path: Path, columns: list[str] | None = None) -> pa.Table:
    import pyarrow.parquet as pq

    return pq.ParquetFile(path).read(columns, use_threads=False)


def fault_in(path: Path, part: Part, columns: Iterable[str] | None = None) -> str | None:
    """What is wrong with a part, looking at all of it or only at some columns."""
    try:
        status = path.stat()
        if status.st_size != part.size:
            return f"{part.path} has {status.st_size:,} bytes where it had {part.size:,}"
        changed_ns = system.changed_ns(path, status)
        for name in part.checks if columns is None else [FOOTER, *columns]:
            offset, length, expected = part.checks.get(name, (0, 0, 0))
            # A long-lived reader remembers, until the file changes. A full check never does.
            checksum = _checksum.__wrapped__ if columns is None else _checksum
            if length and checksum(path, changed_ns, offset, length) != expected:
                place = f"its column {name}" if name else "its footer"
                return f"{part.path} has changed in {place}"
    except OSError as error:
        missing = isinstance(error, FileNotFoundError)
        return f"{part.path} {'is missing' if missing else f'cannot be read ({error.strerror})'}"
    return None


@functools.lru_cache(1 << 16)
def _checksum(path: Path, changed_ns: int, offset: int, length: int) -> int:
    value, block = 0, 1 << 20
    with path.open("rb", 0) as file:
        file.seek(offset)
        for at in range(0, length, block):
            value = crc32(file.read(min(block, length - at)), value)
    return value
