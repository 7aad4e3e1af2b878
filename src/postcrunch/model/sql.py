"""DuckDB, opened with safe settings, and users' text quoted for it."""

import contextlib
import functools
import logging
import sys
import threading
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa

from postcrunch import model
from postcrunch.errors import InputError, PostcrunchError
from postcrunch.model.identity import FOLD_MACRO
from postcrunch.native.arrays import whole

_LOCK = threading.Lock()
_MACROS = """
create macro by_number(id) as
    case when regexp_full_match(id, '[0-9]+') then length(id) else 1000000000 end;
create macro zone_offset(seconds) as printf(
    '%s%02d:%02d', if(seconds < 0, '-', '+'),
    abs(seconds::int) // 3600, abs(seconds::int) // 60 % 60);
create macro exactly(number) as number::decimal(18, 12);
"""
# Later is greater: by the time of a sighting where there is one, and then by input order.
RECENCY = f"coalesce(epoch_us(seen_at) + {1 << 62}, 0)::hugeint * {1 << 63}::hugeint + position"
# Every zone's offset and clock changes fall on a quarter hour.
QUARTER_US = 900_000_000
_AHEAD_US = QUARTER_US << 30  # keeps times before 1970 above zero, where division rounds down
QUARTER_START = f"make_timestamptz(quarter * {QUARTER_US})"


def tick(microseconds: int) -> str:
    """How many times this, which divides a quarter hour, has passed from 1970 to a post."""
    return f"(epoch_us(created_at) + {_AHEAD_US}) // {microseconds} - {_AHEAD_US // microseconds}"


def _warn_of_old_processor() -> None:
    """Only a warning, since DuckDB can be built for one. NumPy has looked already."""
    lacking = np.show_config("dicts").get("SIMD Extensions", {}).get("not found", [])
    if "AVX2" in lacking or "X86_V3" in lacking:
        logging.getLogger("postcrunch").warning(
            "this processor has no AVX2, without which DuckDB's wheel stops at an illegal "
            "instruction. In a virtual machine, choose the processor type host or x86-64-v3"
        )


def connect(**settings: Any) -> Any:
    if "duckdb" not in sys.modules:
        _warn_of_old_processor()
    import duckdb

    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    database = duckdb.connect(config=offline | settings)
    database.execute(f"{FOLD_MACRO} {_MACROS} set global TimeZone = 'UTC'")
    return database


def set_zone(connection: Any, zone: str) -> None:
    import duckdb

    try:
        connection.execute(f"set TimeZone = {literal(zone)}")
    except duckdb.NotImplementedException as error:  # Python knows a few that DuckDB does not
        raise InputError(f'the time zone "{zone}" is not known') from error


def is_out_of_memory(error: Exception) -> bool:
    import duckdb

    # Arrow's stream interface passes a query's error on as an OSError, with only its text.
    streamed = isinstance(error, OSError) and str(error).startswith("Out of Memory")
    return streamed or isinstance(error, duckdb.OutOfMemoryException)


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Running out of memory, and whatever else a query fails with, as errors of our own."""
    try:
        yield
    except MemoryError as error:
        raise PostcrunchError("out of memory: lower --memory or --workers") from error
    except Exception as error:
        if not (duckdb := sys.modules.get("duckdb")):
            raise
        if is_out_of_memory(error):
            raise PostcrunchError(f"out of memory: raise --memory. {str(error)[:200]}") from error
        if isinstance(error, duckdb.Error):
            raise PostcrunchError(str(error)) from error
        raise


@functools.cache
def _scratch() -> Any:
    return connect(threads=1, temp_directory="")


def select(columns: str, table: pa.Table | pa.RecordBatch, zone: str = "UTC") -> list[pa.Array]:
    """Columns computed row by row from a batch called `batch`, on the calling thread."""
    with _LOCK:
        cursor = _scratch().cursor()
    with cursor:
        set_zone(cursor, zone)
        cursor.register("batch", table)
        return [whole(x) for x in cursor.sql(f"select {columns} from batch").to_arrow_table()]


def literal(text: str) -> str:
    pieces = text.encode(errors="replace").decode().replace("'", "''").split("\0")
    return f"'{pieces[0]}'" if len(pieces) == 1 else "('" + "' || chr(0) || '".join(pieces) + "')"


def literals(texts: Iterable[str]) -> str:
    return ", ".join(map(literal, texts))


def rows_of(texts: Iterable[str]) -> str:
    """A query for them."""
    return f"select unnest([{literals(texts)}]::varchar[])"


def has_any(column: str, texts: Iterable[str]) -> str:
    """A test of a list. `list_has_any` takes as long as looking for four texts one by one."""
    if 0 < len(texts := list(texts)) < 4:
        return f"({' or '.join(f'list_contains({column}, {literal(x)})' for x in texts)})"
    return f"list_has_any({column}, [{literals(texts)}])"


def instant(moment: datetime) -> str:
    return f"make_timestamptz({round(moment.timestamp() * 1e6)})"


@functools.lru_cache(1024)
def name(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def as_modelled(table: str, alias: str) -> str:
    """A table's columns with the model's types, whatever they travelled as."""
    fields = model.SCHEMAS[table]
    return ", ".join(f'{alias}."{x.name}"::{type_of(x.type)} as "{x.name}"' for x in fields)


def type_of(kind: pa.DataType) -> str:
    if pa.types.is_list(kind):
        return type_of(kind.value_type) + "[]"
    if pa.types.is_struct(kind):
        return "struct(" + ", ".join(f"{x.name} {type_of(x.type)}" for x in kind) + ")"
    if pa.types.is_timestamp(kind):
        return "timestamptz"
    return {"string": "varchar", "int64": "bigint"}.get(str(kind), str(kind))
