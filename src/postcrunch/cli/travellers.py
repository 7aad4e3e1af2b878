from typing import Any

import click

from postcrunch.cli import common


@click.command()
@common.regions
@common.top()
@common.writes("course")
@common.reads
def travellers(sources: tuple[str, ...], **options: Any) -> None:
    """Rank the authors by how many regions they posted from.

    Example: postcrunch travellers tweets.json --gazetteer sal.json
    """
    common.answer("travellers", sources, options)
