from typing import Any

import click

from postcrunch.cli import common


@click.command()
@common.cells
@common.top("5")
@common.writes("geojson", "course")
@common.reads
def grid(sources: tuple[str, ...], **options: Any) -> None:
    """Count the posts, tags and languages in each cell of a grid.

    --top is the number of tags for each cell.

    Example: postcrunch grid tweets.json --grid melbGrid.json
    """
    common.answer("grid", sources, options)
