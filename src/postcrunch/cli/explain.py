import json
import sys
from collections.abc import Iterator
from typing import Any

import click

from postcrunch.cli import common, flags
from postcrunch.errors import InputError
from postcrunch.options.shared import ReadOptions
from postcrunch.output.readable import harmless

as_json = flags.group(flags.table_or_json, flags.debug)


@click.group()
def explain() -> None:
    """Show how an answer comes about."""


@explain.command()
@click.argument("file")
@flags.flags(ReadOptions, without=["keep"])
@as_json
def source(file: str, format: str | None, **options: Any) -> None:
    """Show what a file is taken for: its format, which column is which field, and three rows.

    It reads only the start. Of a folder or an archive, it takes the first file that it can read.

    Example: postcrunch explain source coded.csv
    """
    from postcrunch.library.source import explained

    found = explained(file, **flags.given(options))
    if format == "json":
        common.show(found, format)
    else:
        click.echo("\n".join(map(harmless, _described(found))))
    if found["problem"]:
        raise InputError(found["problem"])


def _described(found: dict[str, Any]) -> Iterator[str]:
    from postcrunch.output.readable import amount

    layout = f", as {found['layout']} saves it" if found["layout"] else ""
    yield f"source    {found['source']}"
    yield f"format    {found['format']}{layout}" + ", with a guessed layout" * found["guessed"]
    yield f"platform  {', '.join(found['platforms']) or 'not known'}"
    rows = amount(found["found"], found["table"].removesuffix("s"))
    yield f"read      the first {amount(found['read'], 'record')}, for {rows}"
    used = [x for x in found["fields"] if x["columns"] or x["filled"]]
    width = max(map(len, ["field", *(x["field"] for x in used)]))
    yield from ("", f"{'field':{width}}  filled  from")
    for x in used:
        filled = "" if x["filled"] is None else _percent(x["filled"])
        yield f"{x['field']:{width}}  {filled:>6}  {', or '.join(x['columns'])}".rstrip()
    yield from ("", "empty     " + ", ".join(x["field"] for x in found["fields"] if x not in used))
    if found["ignored"]:
        yield "ignored   " + ", ".join(found["ignored"])
    for number, row in enumerate(found["rows"], 1):
        yield from ("", f"row {number}")
        yield from (f"  {x:{width}}  {json.dumps(y, ensure_ascii=False)}" for x, y in row.items())
    yield from (f"warning: {x}" for x in found["warnings"])


def _percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return f"{share if share in (0, 1) else min(max(share, 0.01), 0.99):.0%}"


@explain.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option("--gazetteer", metavar="FILE", required=True, help="sal.json, or a CSV.")
@as_json
def place(names: tuple[str, ...], gazetteer: str, format: str | None) -> None:
    """Show each step and candidate in matching place names. - reads names from standard input.

    Example: postcrunch explain place "Box Hill, Melbourne" --gazetteer sal.json
    """
    from postcrunch.library import explain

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
