from typing import Any

import click

from postcrunch.cli import common


@click.command()
@common.choice("--kind", "follows", "likes", "mentions", "replies", "reposts", help="Default: all.")
@common.top("all")
@common.writes("gexf")
@common.reads
def edges(sources: tuple[str, ...], **options: Any) -> None:
    """Count who follows, likes, mentions, replies to and reposts whom.

    Example: postcrunch edges tweets.jsonl --kind mentions --out mentions.gexf
    """
    common.answer("edges", sources, options)
