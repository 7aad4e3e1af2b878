from typing import Any

import click

from postcrunch.cli import common


@click.command()
@common.top("all")
@common.writes()
@common.reads
def topics(sources: tuple[str, ...], **options: Any) -> None:
    """List each English post's topics, and the words that describe them.

    Example: postcrunch topics tweets.jsonl --out topics.jsonl
    """
    common.answer("topics", sources, options)
