from typing import Any

import click

from postcrunch.cli import common


@click.command()
@common.choice("--sort", "posts", "happiest", "saddest", help="Default: posts.")
@common.top()
@common.writes("course")
@common.reads
def authors(sources: tuple[str, ...], **options: Any) -> None:
    """Rank the authors. Ties share a rank.

    Example: postcrunch authors tweets.jsonl --top 20
    """
    common.answer("authors", sources, options)
