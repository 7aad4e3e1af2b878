from typing import Any

import click

from postcrunch.cli import common, flags
from postcrunch.options.shared import ReadOptions, RunOptions


@click.command()
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@click.option("--out", metavar="DIR", help="Write a file for each type of record here.")
@flags.flags(ReadOptions, RunOptions)
@flags.debug
def flatten(sources: tuple[str, ...], **options: Any) -> None:
    """Stream Twitter input as Wuclan's tab-separated flat records.

    With no source it reads standard input. Nothing is deduplicated.

    Example: postcrunch flatten scrapes/ --out flat/
    """
    with common.opened(sources or ("-",)) as dataset:
        dataset.flatten(**flags.given(options))
