from typing import Any

import click

from postcrunch.cli import common


@click.command()
@common.choice("--sort", "time", "likes", "reposts", help="Default: time.")
@common.top("all")
@common.writes()
@common.reads
def posts(sources: tuple[str, ...], **options: Any) -> None:
    """List the posts, each once.

    Example: postcrunch posts tweets.jsonl --with-tag kelp --out kelp.csv
    """
    common.answer("posts", sources, options)
