"""The flags that commands share, and the one way in which they call the library."""

import contextlib
import json
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import click

import postcrunch

if TYPE_CHECKING:
    from postcrunch.dataset import Dataset

Decorator = Callable[[Any], Any]
TABLE_FORMATS = ("table", "csv", "json", "jsonl", "parquet", "xlsx")


def group(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def choice(flag: str, *choices: str, help: str) -> Decorator:
    return click.option(flag, type=click.Choice(choices, case_sensitive=False), help=help)


def top(default: str = "10") -> Decorator:
    return click.option(
        "--top",
        type=click.IntRange(0),
        metavar="N",
        help=f"How many; 0 for all. Default: {default}.",
    )


def _columns(
    _: click.Context, __: click.Parameter, given: tuple[str, ...]
) -> dict[str, str] | None:
    if not all("=" in pair for pair in given):
        raise click.BadParameter("write it as FIELD=NAME, such as text=body")
    return {field.strip(): name for field, _, name in (x.partition("=") for x in given)} or None


pseudonyms = group(
    click.option("--pseudonymise", is_flag=True, help="Replace ids and handles with keyed hashes."),
    click.option("--key-file", metavar="FILE", help="Their secret key. Default: new for each run."),
)
brand = group(
    click.option(
        "--handle",
        metavar="WHO",
        multiple=True,
        help="The handle or id whose trends to report. Repeat it for a brand with several.",
    ),
    click.option(
        "--month", metavar="YYYY-MM", help="The trends' month, instead of --since and --until."
    ),
)
paging = group(
    click.option("--page", type=int, metavar="N", help="Only this page of the posts, from 1."),
    click.option("--page-size", type=int, metavar="N", help="Posts on a page. Default: 50."),
)


def writes(*more_formats: str, disguise: bool = True) -> Decorator:
    return group(
        choice(
            "--format",
            *TABLE_FORMATS,
            *more_formats,
            help="Default: by the ending of --out, or table.",
        ),
        click.option("--out", metavar="FILE", help="Write here, not to standard output."),
        *[pseudonyms][:disguise],
    )


sources = click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
debug = click.option(
    "--debug", is_flag=True, expose_value=False, help="Show a traceback on failure."
)
filters = group(
    click.option("--since", metavar="DATE", help="Posts from this date or time on."),
    click.option("--until", metavar="DATE", help="Posts before this date or time."),
    click.option("--tz", metavar="ZONE", help="An IANA time zone. Default: UTC."),
    click.option(
        "--lang", metavar="CODE", multiple=True, help="Posts in this language. Repeatable."
    ),
    click.option(
        "--author", metavar="WHO", multiple=True, help="Posts by this id or handle. Repeatable."
    ),
    click.option(
        "--with-tag", metavar="TAG", multiple=True, help="Posts with this tag. Repeatable."
    ),
    click.option("--match", metavar="TEXT", help="Posts whose text holds this, in any case."),
    click.option("--no-reposts", is_flag=True, help="Leave reposts out."),
)
counting = group(
    click.option("--keep-deleted", is_flag=True, help="Count posts that have a delete notice."),
    choice(
        "--tag-rule", "entities", "text", "spaced", help="Where tags come from. Default: entities."
    ),
)
reading = group(
    click.option(
        "--column",
        metavar="FIELD=NAME",
        multiple=True,
        callback=_columns,
        help="Which column or key holds a field. Repeatable.",
    ),
    click.option(
        "--date-format", metavar="FORMAT", help="For unusual dates, such as '%d/%m/%Y %H:%M'."
    ),
    click.option("--account", metavar="ID", help="Whose follower lists or archive these are."),
    choice(
        "--relation", "followers", "following", help="What the listed accounts are to --account."
    ),
    click.option("--strict", is_flag=True, help="Fail if any input is damaged."),
    click.option("--workers", type=int, metavar="N", help="Threads. Default: the cores allowed."),
    click.option(
        "--memory",
        metavar="SIZE",
        help="For each process, such as 2GB. Beyond it, work goes to disk.",
    ),
    click.option("--temp-dir", metavar="DIR", help="Where work goes past --memory."),
    click.option("--chunk-size", metavar="BYTES", help="Bytes in one task."),
    click.option("--scheduler", metavar="ADDRESS", help="Read on this Dask cluster."),
    click.option("--profile", metavar="FILE", help="Record what each worker did, as JSON."),
    debug,
)
time_limit = click.option(
    "--time-limit-seconds", type=float, metavar="N", help="Give up on a question after this long."
)
reads = group(sources, filters, counting, time_limit, reading)
regions = group(
    click.option(
        "--gazetteer", metavar="FILE", help="sal.json, or a CSV of name, region and qualifier."
    ),
    choice("--level", "city", "country", help="With no gazetteer. Default: city."),
)
cells = group(
    click.option("--grid", metavar="FILE", help="GeoJSON polygons."),
    click.option("--cell-size", type=float, metavar="DEGREES", help="Squares, instead of a file."),
    click.option(
        "--id-property", metavar="NAME", help="The property that names a cell. Default: id."
    ),
    choice(
        "--border",
        "left-up",
        "left-down",
        help="Which cell takes a border point. Default: left-up.",
    ),
    choice(
        "--locate", "point", "place", help="With place, a place box inside one cell counts too."
    ),
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Only the flags that were typed, so that every default is the library's."""
    return {name: x for name, x in options.items() if x is not None and x is not False and x != ()}


@contextlib.contextmanager
def opened(sources: tuple[str, ...]) -> Iterator["Dataset"]:
    """A dataset that shows its progress, and ends with its notes and ledger."""
    from postcrunch.cli.messages import progress_bar, say
    from postcrunch.engine.team import team

    with progress_bar() as progress:
        dataset = postcrunch.open(*sources, progress=progress)
        yield dataset
    for line in (*dataset.notes, str(dataset.ledger)) if team().rank == 0 else ():
        say(line)


def answer(name: str, sources: tuple[str, ...], options: dict[str, Any]) -> None:
    with opened(sources) as dataset:
        dataset.write(name, **given(options))


def show(
    rows: list[dict[str, Any]] | dict[str, Any], format: str | None, out: str | None = None
) -> None:
    """A small answer that is no analysis."""
    from postcrunch import output

    format = output.format_for(format, out)
    with output.destination(out) as file:
        if format == "json":
            file.write(
                json.dumps(rows, ensure_ascii=False, indent=1).encode(errors="replace") + b"\n"
            )
            return
        import pyarrow as pa

        table = pa.Table.from_pylist([rows] if isinstance(rows, dict) else rows)
        output.write(
            output.Answer("answer", table.to_reader(), isinstance(rows, dict)), format, file
        )
