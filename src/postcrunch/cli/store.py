import click

from postcrunch.cli import common
from postcrunch.errors import PostcrunchError

folder = common.group(
    click.argument("folder", metavar="DIR"),
    common.choice("--format", "table", "json", help="Default: table."),
    common.debug,
)


@click.group()
def store() -> None:
    """Look after a store."""


@store.command()
@folder
def info(folder: str, format: str | None) -> None:
    """Show what a store holds.

    Example: postcrunch store info store/
    """
    from postcrunch.ingest import upkeep

    common.show(upkeep.info(folder), format)


@store.command()
@folder
def verify(folder: str, format: str | None) -> None:
    """Check every byte of a store against its checksums.

    Example: postcrunch store verify store/
    """
    from postcrunch.ingest import upkeep

    if faults := upkeep.verify(folder):
        raise PostcrunchError("\n".join([f"the store {folder} is damaged", *faults]))
    common.show({"sound_parts": upkeep.info(folder)["parts"]}, format)


@store.command()
@click.argument("folder", metavar="DIR")
@common.writes(disguise=False)
@common.debug
def rejected(folder: str, **options: str | None) -> None:
    """List the rejected records, each with its file, place, cause and text.

    Example: postcrunch store rejected store/ --out rejected.jsonl
    """
    from postcrunch.ingest import upkeep

    upkeep.info(folder)  # refuses what is no store
    common.answer("sql", (folder,), options | {"text": upkeep.REJECTED_QUERY})


@store.command()
@folder
def compact(folder: str, format: str | None) -> None:
    """Join the small parts that many small ingests leave.

    Example: postcrunch store compact store/
    """
    from postcrunch.ingest import upkeep

    common.show(upkeep.compact(folder), format)


@store.command()
@folder
@click.option("--post", metavar="ID", multiple=True, help="Repeatable.")
@click.option("--author", metavar="WHO", multiple=True, help="An id or handle. Repeatable.")
def forget(folder: str, format: str | None, post: tuple[str, ...], author: tuple[str, ...]) -> None:
    """Remove posts or authors for good, and show how many rows went.

    Example: postcrunch store forget store/ --author some_handle
    """
    from postcrunch.ingest import forgetting

    if not post and not author:
        raise click.UsageError("name what to forget, with --post or --author")
    common.show(forgetting.forget(folder, post, author), format)
