from typing import Any

import click

from postcrunch.cli import common


@click.command()
@click.option("--tag", metavar="TAG", help="Only links that were given this tag.")
@common.top()
@common.writes()
@common.reads
def links(sources: tuple[str, ...], **options: Any) -> None:
    """Rank the links, each with its title and the tags that people gave it.

    Example: postcrunch links bookmarks.json --tag design
    """
    common.answer("links", sources, options)
