"""The user's own SQL over posts, accounts and edges."""

import re
from dataclasses import dataclass

from postcrunch import model
from postcrunch.analyses.accounts import merged_accounts
from postcrunch.analyses.base import Analysis
from postcrunch.analyses.posts import as_modelled
from postcrunch.engine.harvest import Needs
from postcrunch.engine.run import Run
from postcrunch.errors import InputError


@dataclass
class Query(Analysis):
    name = "sql"
    text: str

    def __post_init__(self) -> None:
        import duckdb

        try:
            statements = duckdb.extract_statements(self.text)
        except duckdb.Error as error:
            raise InputError(str(error)) from error
        if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
            raise InputError("sql takes one SELECT. To write a file, use --out")
        self.tables = [x for x in ("posts", "accounts", "edges") if re.search(x, self.text, re.I)]

    def needs(self) -> Needs:
        return {name: frozenset(model.SCHEMAS[name].names[1:]) for name in self.tables}

    def query(self, run: Run) -> str:
        import duckdb

        run.connection.execute("alter view posts rename to chosen")
        for name in self.tables:
            if name == "edges":
                rows = run.spread("select * exclude (position) from edge_rows", "source_id")
                rows = f"(select distinct * from {rows})"
            else:
                rows = "chosen" if name == "posts" else merged_accounts(run)
            run.view(name, f"select {as_modelled(name, 't')} from {run.gather(f'from {rows}')} t")
        try:
            run.connection.sql(self.text).columns  # noqa: B018 (binds the query)
        except duckdb.Error as error:
            raise InputError(str(error)) from error
        return self.text
