from typing import Any

import click

from postcrunch.cli import common


@click.command()
@common.top()
@common.writes()
@common.reads
def languages(sources: tuple[str, ...], **options: Any) -> None:
    """Rank the languages. Each language of a post counts.

    Example: postcrunch languages tweets.jsonl
    """
    common.answer("languages", sources, options)
