import shlex
from pathlib import Path

import click

from postcrunch.cli import common


@click.command()
@click.option(
    "--out", metavar="DIR", default="demo", show_default=True, help="The folder to write."
)
@click.option("--posts", type=click.IntRange(1), default=50_000, show_default=True)
@common.debug
def demo(out: str, posts: int) -> None:
    """Make up a dump, and run the main job on it.

    Example: postcrunch demo
    """
    from postcrunch.cli import postcrunch

    folder = Path(out)
    marker = folder / ".postcrunch-demo"
    if folder.exists() and not marker.exists() and (folder.is_file() or any(folder.iterdir())):
        raise click.UsageError(f"{out} holds other files: choose another folder with --out")
    folder.mkdir(parents=True, exist_ok=True)
    marker.touch()
    dump, gazetteer, grid, results = (
        str(folder / name) for name in ("tweets.json", "sal.json", "grid.json", "results")
    )
    job = ["--only", "authors,places,travellers", "--format", "course", "--out", results]
    for command in (
        [
            "generate",
            "--posts",
            str(posts),
            "--out",
            dump,
            "--gazetteer",
            gazetteer,
            "--grid",
            grid,
        ],
        ["report", dump, "--gazetteer", gazetteer, *job],
        ["authors", dump, "--top", "5"],
        ["places", dump, "--gazetteer", gazetteer],
        ["travellers", dump, "--gazetteer", gazetteer, "--top", "3"],
    ):
        click.secho(f"\n$ postcrunch {shlex.join(command)}", bold=True)
        postcrunch.main(command, standalone_mode=False)
