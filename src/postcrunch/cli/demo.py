import shutil
import sysconfig
from pathlib import Path

import click

from postcrunch import system
from postcrunch.cli import flags
from postcrunch.sources.urls import on_disk


@click.command()
@click.option(
    "--out", metavar="DIR", default="demo", show_default=True, help="The folder to write."
)
@click.option("--posts", type=click.IntRange(1), default=50_000, show_default=True)
@flags.debug
def demo(out: str, posts: int) -> None:
    """Make up a dump, run the main job on it, and write its report for a browser.

    Example: postcrunch demo
    """
    from postcrunch.cli import postcrunch

    folder = Path(on_disk(out, "an output"))
    marker = folder / ".postcrunch-demo"
    if folder.exists() and not marker.exists() and (folder.is_file() or any(folder.iterdir())):
        raise click.UsageError(f"{out} holds other files: choose another folder with --out")
    folder.mkdir(parents=True, exist_ok=True)
    marker.touch()
    dump, gazetteer, grid, results = (
        str(folder / name) for name in ("tweets.json", "sal.json", "grid.json", "results")
    )
    maps, report = ["--gazetteer", gazetteer, "--grid", grid], str(folder / "report")
    job = ["--only", "authors,places,travellers", "--format", "course", "--out", results]
    for command in (
        ["generate", "--posts", str(posts), "--out", dump, *maps],
        ["report", dump, "--gazetteer", gazetteer, *job],
        ["authors", dump, "--top", "5"],
        ["places", dump, "--gazetteer", gazetteer],
        ["travellers", dump, "--gazetteer", gazetteer, "--top", "3"],
        ["report", dump, *maps, "--out", report],
    ):
        click.secho(f"\n$ postcrunch {system.shell_line(command)}", bold=True)
        postcrunch.main(command, standalone_mode=False)
    click.secho("\nOpen the report in a browser:", bold=True)
    click.echo(f"  {Path(report, 'index.html').absolute().as_uri()}")
    click.secho("Or explore the dump, with every count a click from its posts:", bold=True)
    click.echo(f"  {system.shell_line([_program(), 'serve', dump, *maps])}")


def _program() -> str:
    """After `make demo`, the command is in a virtual environment that is not on the path."""
    if shutil.which("postcrunch"):
        return "postcrunch"
    program = Path(sysconfig.get_path("scripts"), "postcrunch")
    return str(program.relative_to(Path.cwd()) if program.is_relative_to(Path.cwd()) else program)
