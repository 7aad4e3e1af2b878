"""Queries whose `order by` is turned into a last column of bytes, for a sort outside DuckDB."""

import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from postcrunch.model import sql

KEY = "sort key"
_TERM = "sort term "
_BEYOND_A_KEY = re.compile(r"\b(collate|columns)\b|#\d", re.IGNORECASE)


def _key(terms: Iterable[tuple[str, bool, bool]]) -> str:
    """Each term is an expression, whether it descends, and whether its nulls come first."""
    arguments = (
        f"{term}, '{'desc' if descends else 'asc'} nulls {'first' if nulls_first else 'last'}'"
        for term, descends, nulls_first in terms
    )
    return f"create_sort_key({', '.join(arguments)}) as {sql.name(KEY)}"


class Ordered(NamedTuple):
    """A listing's query in its parts."""

    columns: str
    source: str
    alias: str  # what `columns` and `order` call the source
    order: str
    top: int = 0  # 0 for all

    def headings(self) -> str:
        """A query with its columns and no rows."""
        return f"select {self.columns} from {self.source} {self.alias} limit 0"

    def keyed(self) -> str:
        terms = re.split(r",(?![^(]*\))", self.order)
        key = _key((x.removesuffix(" desc"), x.endswith(" desc"), False) for x in terms)
        return f"select {self.columns}, {key} from {self.source} {self.alias}"


def keyed(connection: Any, query: str, result: Any) -> str | None:
    """The same for SQL text with this relation, if one `select` ends in a plain `order by`."""
    if _BEYOND_A_KEY.search(query) or not _is_plain(result):
        return None
    tree = json.loads(_call(connection, "json_serialize_sql", query))
    if tree["error"] or not _ends_in_order_by(node := tree["statements"][0]["node"]):
        return None
    names, terms = result.columns, []
    for number, order in enumerate(node["modifiers"].pop()["orders"]):
        if order["expression"]["class"] == "STAR":
            return None
        if (name := _output_column(order["expression"], names)) is None:
            name = f"{_TERM}{number}"
            node["select_list"].append(order["expression"] | {"alias": name})
        descends, nulls_first = order["type"] == "DESCENDING", order["null_order"] == "NULLS FIRST"
        terms.append((sql.name(name), descends, nulls_first))
    unordered = _call(connection, "json_deserialize_sql", json.dumps(tree))
    rewritten = f"select {', '.join(map(sql.name, names))}, {_key(terms)} from ({unordered})"
    return rewritten if _binds(connection, rewritten) else None


def _is_plain(result: Any) -> bool:
    """Columns that Arrow can tell apart by name, and join across batches."""
    names = [KEY, *(name.lower() for name in result.columns)]
    return len(set(names)) == len(names) and not re.search("ENUM|UNION|VARIANT", str(result.types))


def _binds(connection: Any, query: str) -> bool:
    import duckdb

    try:
        connection.sql(query)
    except duckdb.Error:
        return False
    return True


def _call(connection: Any, function: str, text: str) -> str:
    return connection.execute(f"select {function}({sql.literal(text)})").fetchall()[0][0]


def _ends_in_order_by(node: dict[str, Any]) -> bool:
    """With `distinct`, `limit` or `group by all`, an added column could change the rows."""
    return (
        node["type"] == "SELECT_NODE"
        and [modifier["type"] for modifier in node["modifiers"]] == ["ORDER_MODIFIER"]
        and node["aggregate_handling"] == "STANDARD_HANDLING"
    )


def _output_column(term: dict[str, Any], names: list[str]) -> str | None:
    """A number or a bare name means a column of the result, before any of the source."""
    if term["class"] == "CONSTANT" and term["literal"]["kind"] == "INTEGER":
        return names[int(term["literal"]["text"]) - 1]
    if term["class"] == "COLUMN_REF" and len(term["column_names"]) == 1:
        return next((x for x in names if x.lower() == term["column_names"][0].lower()), None)
    return None
