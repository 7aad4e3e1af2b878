"""Tables for people to read."""

import io
import itertools
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any, BinaryIO

from postcrunch.native.arrays import strings
from postcrunch.output.answer import Answer, in_pages

# Rich lays out a whole table at once, so a long one is printed in pages.
PAGE_ROWS, PAGE_BYTES = 2000, 4 << 20
BAR_WIDTH = 40
# The other columns would leave no room for the text; every other format has them all.
SHOWN = {
    "posts": ("id", "created_at", "kind", "author_handle", "text", "likes", "reposts"),
    "accounts": ("platform", "id", "handle", "name", "location", "followers", "following", "posts"),
}
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Without the characters that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda x: " " if x[0] in "\n\r\t" else "\ufffd", text)


def readable(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{round(value, 6):.15g}"
        case datetime():
            return value.isoformat(timespec="seconds")
        case list():
            return ", ".join(map(readable, value))
        case dict():  # as in "late (12)", or "late (12; reposts: 3)"
            (_, first), *rest = value.items()
            parts = [readable(x) for _, x in rest[:1]]
            parts += [f"{name}: {readable(x)}" for name, x in rest[1:] if x]
            details = "; ".join(filter(None, parts))
            return f"{readable(first)} ({details})" if details else readable(first)
    return str(value)


def _bar(share: float) -> str:
    eighths = max(round(share * BAR_WIDTH * 8), 1)
    return "█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8].strip()


def write_table(answer: Answer, file: BinaryIO) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    stream = io.TextIOWrapper(file, "utf-8", write_through=True)
    console = Console(file=stream, width=None if file.isatty() else 100_000, highlight=False)

    def show(columns: dict[str, list[Any]], header: bool) -> None:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=header)
        for name, values in columns.items():
            numeric = all(isinstance(x, int | float | None) for x in values)
            table.add_column(
                Text(harmless(name)), justify="right" if numeric else "left", overflow="fold"
            )
        for row in zip(*columns.values(), strict=True):
            table.add_row(*(Text(harmless(readable(value))) for value in row))
        with console.capture() as captured:
            console.print(table)
        stream.write("".join(line.rstrip() + "\n" for line in captured.get().split("\n")[:-1]))

    try:
        if answer.single:
            _show_object(answer.rows.read_all().to_pylist()[0], show)
        else:
            for number, page in enumerate(_pages(answer)):
                show(page, number == 0)
    finally:
        stream.detach()


def _show_object(fields: dict[str, Any], show: Any) -> None:
    plain = {name: value for name, value in fields.items() if not isinstance(value, list)}
    show({"field": list(plain), "value": list(plain.values())}, False)
    for name, rows in fields.items():
        if name not in plain and rows:
            show({"": ["", name.replace("_", " ").upper()]}, False)
            columns = {key: [row[key] for row in rows] for key in rows[0]}
            if not any(columns.get("reposts", ())):
                columns.pop("reposts", None)
            if columns.get("person") == columns.get("handle"):
                columns.pop("person", None)
            show(columns, True)


def _pages(answer: Answer) -> Iterator[dict[str, list[Any]]]:
    rows = answer.rows
    if answer.name == "timeline":
        table = rows.read_all()
        counts = table["posts"].to_pylist()
        most = max(counts, default=1)
        rows = table.append_column(" ", strings(_bar(x / most) for x in counts)).to_reader()
    lists_posts = answer.name == "trends" and "text" in rows.schema.names
    names = SHOWN.get("posts" if lists_posts else answer.name, rows.schema.names)
    pages = (page.select(names) for page in in_pages(rows, PAGE_ROWS, PAGE_BYTES))
    if (first := next(pages, None)) is None:
        yield {name: [] for name in names if name != " "}
        return
    second = list(itertools.islice(pages, 1))
    if not second:  # no later page can fill a column
        first = first.drop_columns([x for x in names if first[x].null_count == len(first)])
    yield from (page.to_pydict() for page in itertools.chain([first], second, pages))
