from typing import Any

import click

from postcrunch.cli import common


@click.command()
@click.option("--tag", metavar="TAG", help="Only for this tag.")
@common.choice("--per", "post", "link", help="What holds both tags. Default: post.")
@common.choice("--score", "count", "jaccard", "npmi", help="What to rank by. Default: count.")
@click.option("--min-count", type=click.IntRange(0), metavar="N", help="Leave out rarer pairs.")
@common.top()
@common.writes("gexf")
@common.reads
def related(sources: tuple[str, ...], **options: Any) -> None:
    """List, for every tag or for one, the tags that go with it.

    --top is the number for each tag. The work grows with the square of the tags on one item.

    Example: postcrunch related bookmarks.json --tag design --score npmi --min-count 5
    """
    common.answer("related", sources, options)
