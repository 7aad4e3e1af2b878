from typing import Any

import click

from postcrunch.cli import common


@click.command()
@common.top()
@common.writes()
@common.reads
def tags(sources: tuple[str, ...], **options: Any) -> None:
    """Rank the tags.

    Example: postcrunch tags tweets.jsonl --no-reposts
    """
    common.answer("tags", sources, options)
