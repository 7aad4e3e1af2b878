from typing import Any

import click

from postcrunch.cli import common


@click.command()
@click.option("--out", metavar="DIR", required=True, help="The folder to write.")
@click.option("--only", metavar="NAMES", help="Analyses, separated by commas.")
@common.choice("--format", *common.TABLE_FORMATS, "course", "geojson", help="Default: csv.")
@common.top("10. The timeline is never cut")
@common.choice("--by", "hour", "day", "week", "month", help="The timeline's period. Default: day.")
@common.regions
@click.option("--all-regions", is_flag=True, help="Show rural regions too.")
@common.cells
@common.brand
@click.option("--include-private", is_flag=True, help="Count posts that were not public.")
@common.pseudonyms
@common.reads
def report(sources: tuple[str, ...], **options: Any) -> None:
    """Write many analyses from one pass over the sources.

    Beside them is index.html, which shows them all and needs no other file. The course format
    has none.

    Example: postcrunch report big.json --gazetteer sal.json --format course --out results/
    """
    with common.opened(sources) as dataset:
        written = dataset.report(**common.given(options))
        dataset.notes.append("wrote " + ", ".join(map(str, written)))
