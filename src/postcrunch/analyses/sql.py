"""The user's own SQL over posts, accounts, edges and rejected records."""

import functools
import glob
import re
from dataclasses import dataclass
from typing import Annotated

from postcrunch import model
from postcrunch.analyses.accounts import merged_accounts
from postcrunch.analyses.base import Analysis, Result, of_posts
from postcrunch.analyses.sql_columns import columns_read
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.selection import chosen_edges
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.model import sql, tones
from postcrunch.model.kept import KEPT
from postcrunch.options.declaration import Option

SCHEMAS = {name: model.SCHEMAS[name] for name in ("posts", "accounts", "edges")}
SCHEMAS["rejected"] = model.REJECTED


def _rows(db: Tables, table: str, read: frozenset[str], computed: tuple[str, ...]) -> str:
    """A table's rows, under another name than the table's own."""
    if table == "accounts":
        return merged_accounts(db)
    if table == "edges":
        rows = db.repartition(f"select * exclude (position) from {chosen_edges(db)}", "source_id")
        return f"(select distinct * from {rows})"
    if table == "posts":
        columns = [
            db.posts_columns("p", [x.name])
            if x.name in read
            else f"null::{sql.type_of(x.type)} as {sql.name(x.name)}"
            for x in SCHEMAS["posts"]
        ]
        columns += (db.posts_columns("p", [KEPT + name]) for name in db.kept)
        return f"(select {', '.join([*columns, *computed])} from posts_in_period p)"
    return f"(select {', '.join(SCHEMAS[table].names)} from all_rejected)"


@dataclass(frozen=True, kw_only=True)
class Sql(Analysis):
    """Of the posts in raw files it reads only the columns that the query uses.

    Example: postcrunch sql "select client, count(*) from posts group by all" store/

    >>> tweets.sql("select count(*) as replies from posts where kind = 'reply'").to_pylist()
    [{'replies': 153}]
    """

    positional, is_shareable = ("text",), False
    text: Annotated[str, Option("One SELECT statement.", "QUERY")]

    def __post_init__(self) -> None:
        import duckdb

        try:
            statements = duckdb.extract_statements(self.text)
        except duckdb.Error as error:
            advice = "\nThe query comes first, then the sources" if " " not in self.text else ""
            raise InputError(f"{error}{advice}") from error
        if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
            raise InputError("sql takes one SELECT. To write a file, use --out")

    @functools.cached_property
    def tables(self) -> list[str]:
        return [x for x in SCHEMAS if re.search(rf"\b{x}\b", self.text, re.I)]

    @functools.cached_property
    def _tones(self) -> tuple[str, ...]:
        """Those columns of tone that it seems to name."""
        return tones.among(re.findall(r"'[^']*'|\w+", self.text.lower()))

    @functools.cached_property
    def _columns(self) -> Needs:
        return {
            x: columns_read(self.text, SCHEMAS) if x == "posts" else frozenset(SCHEMAS[x].names)
            for x in self.tables
        }

    def inputs(self) -> list[str]:
        """A query can read files, so whatever in it names one is taken to."""
        words = re.findall(r"""'((?:[^']|'')+)'|"([^"]+)"|(\w+(?:\.\w+)+)""", self.text)
        names = ("".join(found).replace("''", "'") for found in words)
        patterns = (
            x for name in names if re.search(r"\.\w", name) for x in (name, glob.escape(name))
        )
        return [path for x in patterns for path in glob.glob(x)]  # noqa: PTH207 (absolute patterns)

    @property
    def is_about_posts(self) -> bool:
        return "posts" in self.tables

    def why_empty(self) -> str:
        return "the query gave no rows"

    def needs(self) -> Needs:
        needs = {name: x - {"platform"} for name, x in self._columns.items()}
        return combined(needs, *[of_posts(KEPT, *self._tones)] * ("posts" in needs))

    def answer(self, db: Tables) -> Result:
        import duckdb

        gathered = {
            x: db.gather(f"from {_rows(db, x, y, self._tones)}") for x, y in self._columns.items()
        }
        for name, rows in gathered.items():
            columns = "*" if name in ("posts", "rejected") else sql.as_modelled(name, "t")
            db.view(name, f"select {columns} from {rows} t")
        if self._tones and "posts" in gathered:
            self._hide_unused_tones(db, gathered["posts"])
        try:
            names = db.connection.sql(self.text).columns
        except duckdb.Error as error:
            raise InputError(str(error)) from error
        if len({name.lower() for name in names}) == len(names):
            return Result(self.text)
        # Rows are written by column name. A subquery renames a join's second `id` to `id_1`.
        return Result(f"from query({sql.literal(self.text)})")

    def _hide_unused_tones(self, db: Tables, posts: str) -> None:
        """A query may have a `tone` of its own, and its `*` should then not bring in ours."""
        import duckdb

        db.view("posts", f"select * exclude ({', '.join(self._tones)}) from {posts}")
        try:
            db.connection.sql(self.text)
        except duckdb.Error:
            db.view("posts", f"from {posts}")
