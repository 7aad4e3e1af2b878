from typing import Any

import click

from postcrunch.cli import common


@click.command()
@common.regions
@click.option("--all-regions", is_flag=True, help="Show rural regions too.")
@common.top("all with a gazetteer, else 10")
@common.writes("course")
@common.reads
def places(sources: tuple[str, ...], **options: Any) -> None:
    """Count the posts in each region, city or country.

    Example: postcrunch places tweets.json --gazetteer sal.json
    """
    common.answer("places", sources, options)
