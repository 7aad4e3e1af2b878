from typing import Any

import click

import postcrunch
from postcrunch.cli import analysis, flags
from postcrunch.cli.common import opened, show
from postcrunch.ingest import upkeep

folder = click.argument("folder", metavar="DIR")
one_row = flags.group(folder, flags.table_or_json, flags.debug)


@click.group()
def store() -> None:
    """Look after a store."""


@store.command()
@one_row
def info(folder: str, format: str | None) -> None:
    """Show what a store holds.

    Example: postcrunch store info store/
    """
    show(postcrunch.open(folder).info().to_pylist()[0], format)


@store.command()
@one_row
def verify(folder: str, format: str | None) -> None:
    """Check every byte of a store against its checksums.

    Example: postcrunch store verify store/
    """
    show(postcrunch.open(folder).verify().to_pylist()[0], format)


@store.command()
@folder
@analysis.formats()
@flags.out
@flags.debug
def rejected(folder: str, out: str | None, format: str | None) -> None:
    """List the rejected records, each with its file, place, cause and text.

    Example: postcrunch store rejected store/ --out rejected.jsonl
    """
    upkeep.info(folder)  # refuses what is no store
    with opened((folder,)) as dataset:
        dataset.write("sql", out, format, text=upkeep.REJECTED_QUERY)


@store.command()
@one_row
def compact(folder: str, format: str | None) -> None:
    """Join the small parts that many small ingests leave.

    Example: postcrunch store compact store/
    """
    show(postcrunch.open(folder).compact().to_pylist()[0], format)


@store.command()
@one_row
@click.option("--post", metavar="ID", multiple=True, help="Or PLATFORM:ID. Repeatable.")
@click.option(
    "--author", metavar="WHO", multiple=True, help="An id or handle, or PLATFORM:ID. Repeatable."
)
def forget(folder: str, format: str | None, **names: Any) -> None:
    """Remove posts or authors for good, and show how many rows went.

    Example: postcrunch store forget store/ --author some_handle
    """
    show(postcrunch.open(folder).forget(**names).to_pylist()[0], format)
