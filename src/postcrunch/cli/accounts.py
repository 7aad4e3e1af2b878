from typing import Any

import click

from postcrunch.cli import common


@click.command()
@common.top("all")
@common.writes()
@common.reads
def accounts(sources: tuple[str, ...], **options: Any) -> None:
    """List the accounts, as last seen.

    Example: postcrunch accounts tweets.jsonl --out accounts.csv
    """
    common.answer("accounts", sources, options)
