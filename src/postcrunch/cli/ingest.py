from typing import Any

import click

from postcrunch.cli import common, flags
from postcrunch.options.filters import Filters
from postcrunch.options.shared import ReadOptions, RunOptions


@click.command()
@click.option("--store", metavar="DIR", required=True, help="A store, or a new or empty folder.")
@click.option(
    "--topics", is_flag=True, help="Also tag the new posts, so that trends answers at once."
)
@click.option("--tones", is_flag=True, help="Also find the new posts' tones, and keep them.")
@click.option(
    "--refresh",
    is_flag=True,
    help="Read known sources again, to fill new columns. With no SOURCE, all of them.",
)
@click.argument("sources", metavar="SOURCE...", nargs=-1)
@flags.flags(Filters, ReadOptions, RunOptions)
@flags.debug
def ingest(sources: tuple[str, ...], **options: Any) -> None:
    """Read the sources once into a store, which answers any command at once.

    Run it again to add what is new, or to go on after an interruption.

    Example: postcrunch ingest dumps/ --store store/
    """
    if not sources and not options["refresh"]:
        raise click.MissingParameter(param_type="argument", param_hint="'SOURCE...'")
    with common.opened(sources) as dataset:
        dataset.ingest(**flags.given(options))
