import sys

import click

from postcrunch.cli import common, flags

as_json = flags.group(
    flags.choice("--format", "table", "json", help="Default: table."), flags.debug
)


@click.group()
def explain() -> None:
    """Show how an answer comes about."""


@explain.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option("--gazetteer", metavar="FILE", required=True, help="sal.json, or a CSV.")
@as_json
def place(names: tuple[str, ...], gazetteer: str, format: str | None) -> None:
    """Show each step and candidate in matching place names. - reads names from standard input.

    Example: postcrunch explain place "Box Hill, Melbourne" --gazetteer sal.json
    """
    from postcrunch.library import explain
    from postcrunch.output.terminal import harmless

    rows = explain.place(sys.stdin.read().splitlines() if names == ("-",) else names, gazetteer)
    if format == "json":
        return common.show(rows, format)
    for row in rows:
        lines = [f"{row['place']} -> {row['region'] or row['status']}"]
        lines += (f"  {number}. {step}" for number, step in enumerate(row["steps"], 1))
        for x in row["candidates"]:
            verdict = "kept" if x["kept"] else "dropped"
            lines.append(f"  {verdict}: {x['name']} ({x['region']}): {x['reason']}")
        click.echo("\n".join(map(harmless, lines)))
    return None


@explain.command()
@click.argument("file")
@click.option("--workers", type=click.IntRange(1, 100_000), default=8, show_default=True)
@as_json
def split(file: str, workers: int, format: str | None) -> None:
    """Show each worker's nominal byte range and the record boundaries that it became.

    It reads the whole file.

    Example: postcrunch explain split big.json --workers 8
    """
    from postcrunch.library import explain

    common.show(explain.split(file, workers), format)


@explain.command()
@click.argument("file")
@flags.choice(
    "--for",
    "authors",
    "summary",
    "tags",
    "timeline",
    "places",
    "posts",
    help="The question. Default: authors.",
)
@click.option("--records", type=click.IntRange(1), default=2, show_default=True)
@as_json
def scan(file: str, records: int, format: str | None, **options: str | None) -> None:
    """Show which bytes of the first records are read, between ⟦ and ⟧, and which are skipped.

    Example: postcrunch explain scan big.json --for tags
    """
    from postcrunch.library import explain
    from postcrunch.output.terminal import harmless

    rows = explain.scan(file, options["for"] or "authors", records)
    if format == "json":
        return common.show(rows, format)
    for row in rows:
        click.echo("At byte {offset:,}: {bytes_read:,} of {bytes:,} bytes are read".format(**row))
        for stretch in row["stretches"]:
            text = "\n".join(map(harmless, stretch["text"].split("\n")))
            styled = (
                click.style(f"⟦{text}⟧", "green", bold=True)
                if stretch["read"]
                else click.style(text, dim=True)
            )
            click.echo(styled, nl=False)
        click.echo("\n")
    return None
