"""Which columns of `posts` a user's query reads, by DuckDB's plan for it over empty tables."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa

from postcrunch.model import sql


def columns_read(query: str, schemas: Mapping[str, pa.Schema]) -> frozenset[str]:
    """All of them if it cannot be planned so, as when it names a kept column, a tone or a file."""
    import duckdb

    names = frozenset(schemas["posts"].names)
    with sql.connect(threads=1, enable_external_access=False) as database:
        for table, schema in schemas.items():
            columns = ", ".join(f"{sql.name(x.name)} {sql.type_of(x.type)}" for x in schema)
            database.execute(f"create table {table} ({columns})")
        # The others would conclude from there being no rows that less is needed.
        others = "select string_agg(name) from duckdb_optimizers() where name != 'unused_columns'"
        [(disabled,)] = database.execute(others).fetchall()
        database.execute(f"set disabled_optimizers = {sql.literal(disabled)}")
        try:
            [(_, plan)] = database.execute(f"explain (format json) {query}").fetchall()
            scans = list(_scans_of_posts(json.loads(plan)))
        except (duckdb.Error, RecursionError):
            return names
    return names.intersection(re.findall(r"\w+", " ".join(scans))) if scans else names


def _scans_of_posts(steps: list[dict[str, Any]]) -> Iterator[str]:
    for step in steps:
        if step["extra_info"].get("Table", "").endswith(".posts"):
            yield str(step["extra_info"]["Projections"])
        yield from _scans_of_posts(step["children"])
