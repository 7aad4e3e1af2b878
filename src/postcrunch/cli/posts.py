from typing import Any

import click

from postcrunch.cli import common


@click.command()
@common.choice("--sort", "time", "likes", "reposts", help="Default: time.")
@common.top("all")
@common.paging
@click.option("--has-tag", metavar="TAG", multiple=True, help="Repeat it for posts with all.")
@click.option("--has-lang", metavar="CODE", help="A row of languages, spelled exactly.")
@click.option("--poster", metavar="PLATFORM:ID", help="A row of authors. With no id: @HANDLE.")
@click.option("--link", metavar="URL", help="A row of links.")
@click.option("--period", metavar="START", help="A row of the timeline.")
@common.choice("--by", "hour", "day", "week", "month", help="The period's length. Default: day.")
@click.option("--region", metavar="CODE", multiple=True, help="A row of places. Repeatable.")
@common.regions
@click.option("--cell", metavar="NAME", help="A row of the grid.")
@common.cells
@common.writes()
@common.reads
def posts(sources: tuple[str, ...], **options: Any) -> None:
    """List the posts, each once: all of them, or those behind a count of another command.

    Example: postcrunch posts tweets.jsonl --with-tag kelp --out kelp.csv
    """
    common.answer("posts", sources, options)
