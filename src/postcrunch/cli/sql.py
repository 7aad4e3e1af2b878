from typing import Any

import click

from postcrunch.cli import common


@click.command()
@click.argument("query")
@common.writes(disguise=False)
@common.reads
def sql(query: str, sources: tuple[str, ...], **options: Any) -> None:
    """Run a DuckDB SELECT over posts, accounts, edges and rejected.

    On raw files it reads every column, so ingest them first if you will ask more than once.

    Example: postcrunch sql "select client, count(*) from posts group by all" store/
    """
    common.answer("sql", sources, options | {"text": query})
