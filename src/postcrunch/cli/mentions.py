from typing import Any

import click

from postcrunch.cli import common


@click.command()
@common.top()
@common.writes()
@common.reads
def mentions(sources: tuple[str, ...], **options: Any) -> None:
    """Rank the most mentioned handles: the ones to ask trends about.

    Example: postcrunch mentions tweets.jsonl --top 20
    """
    common.answer("mentions", sources, options)
