"""DuckDB, opened with safe settings, and users' text quoted for it."""

import functools
import threading
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from postcrunch.native.arrays import whole

_LOCK = threading.Lock()
# DuckDB has no case folding. Beyond lower case, these are the folds that running text needs.
_MACROS = """
create macro fold(text) as replace(replace(lower(text), 'ß', 'ss'), 'ς', 'σ');
create macro by_number(id) as
    case when regexp_full_match(id, '[0-9]+') then length(id) else 1000000000 end;
create macro zone_offset(seconds) as printf(
    '%s%02d:%02d', if(seconds < 0, '-', '+'),
    abs(seconds::int) // 3600, abs(seconds::int) // 60 % 60);
create macro exactly(number) as number::decimal(18, 12);
"""


def connect(**settings: Any) -> Any:
    import duckdb

    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    database = duckdb.connect(config=offline | settings)
    database.execute(f"{_MACROS} set global TimeZone = 'UTC'")
    return database


@functools.cache
def _scratch() -> Any:
    return connect(threads=1, temp_directory="")


def select(columns: str, table: pa.Table | pa.RecordBatch, zone: str = "UTC") -> list[pa.Array]:
    """Columns computed row by row from a batch called `batch`, on the calling thread."""
    with _LOCK:
        cursor = _scratch().cursor()
    with cursor:
        cursor.execute(f"set TimeZone = {literal(zone)}")
        cursor.register("batch", table)
        return [whole(x) for x in cursor.sql(f"select {columns} from batch").to_arrow_table()]


def literal(text: str) -> str:
    pieces = text.encode(errors="replace").decode().replace("'", "''").split("\0")
    return f"'{pieces[0]}'" if len(pieces) == 1 else "('" + "' || chr(0) || '".join(pieces) + "')"


def literals(texts: Iterable[str]) -> str:
    return ", ".join(map(literal, texts))


def name(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def type_of(kind: pa.DataType) -> str:
    if pa.types.is_list(kind):
        return type_of(kind.value_type) + "[]"
    if pa.types.is_struct(kind):
        return "struct(" + ", ".join(f"{x.name} {type_of(x.type)}" for x in kind) + ")"
    if pa.types.is_timestamp(kind):
        return "timestamptz"
    return {"string": "varchar", "int64": "bigint"}.get(str(kind), str(kind))
