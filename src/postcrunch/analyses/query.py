"""The user's own SQL over posts, accounts, edges and rejected records."""

import re
from dataclasses import dataclass

from postcrunch import model, sql
from postcrunch.analyses.accounts import merged_accounts
from postcrunch.analyses.base import Analysis
from postcrunch.analyses.posts import as_modelled
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run
from postcrunch.errors import InputError

SCHEMAS = {name: model.SCHEMAS[name] for name in ("posts", "accounts", "edges")}
SCHEMAS["rejected"] = model.REJECTED


def _rows(run: Run, table: str) -> str:
    """This rank's rows of a table, under another name than the table's own."""
    if table == "accounts":
        return merged_accounts(run)
    if table == "edges":
        rows = run.spread("select * exclude (position) from edge_rows", "source_id")
        return f"(select distinct * from {rows})"
    run.connection.execute(f"alter view {table} rename to own_{table}")
    return f"(select {', '.join(map(sql.name, SCHEMAS[table].names))} from own_{table})"


@dataclass
class Query(Analysis):
    name = "sql"
    text: str

    def __post_init__(self) -> None:
        import duckdb

        try:
            statements = duckdb.extract_statements(self.text)
        except duckdb.Error as error:
            advice = "\nThe query comes first, then the sources" if " " not in self.text else ""
            raise InputError(f"{error}{advice}") from error
        if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
            raise InputError("sql takes one SELECT. To write a file, use --out")
        self.tables = [x for x in SCHEMAS if re.search(rf"\b{x}\b", self.text, re.I)]

    def needs(self) -> Needs:
        return {name: frozenset(SCHEMAS[name].names) - {"platform"} for name in self.tables}

    def query(self, run: Run) -> str:
        import duckdb

        for name in self.tables:
            rows = run.gather(f"from {_rows(run, name)}")
            columns = "*" if name == "rejected" else as_modelled(name, "t")
            run.view(name, f"select {columns} from {rows} t")
        try:
            names = run.connection.sql(self.text).columns
        except duckdb.Error as error:
            raise InputError(str(error)) from error
        if len({name.lower() for name in names}) == len(names):
            return self.text
        # Rows are written by column name. A subquery renames a join's second `id` to `id_1`.
        return f"from query({sql.literal(self.text)})"
