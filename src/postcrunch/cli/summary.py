from typing import Any

import click

from postcrunch.cli import common


@click.command()
@common.writes()
@common.reads
def summary(sources: tuple[str, ...], **options: Any) -> None:
    """Count the posts and authors, and account for every record.

    Example: postcrunch summary tweets.jsonl
    """
    common.answer("summary", sources, options)
