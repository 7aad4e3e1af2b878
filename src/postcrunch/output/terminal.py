"""Tables for people to read."""

import io
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import pyarrow as pa

from postcrunch.model import sql
from postcrunch.output import bars, feed, tree, trends
from postcrunch.output.answer import Answer, in_pages
from postcrunch.output.lines import cell_of, has_nanoseconds
from postcrunch.output.readable import harmless, readable

# Rich lays out a whole table at once, so a long one is printed in pages.
PAGE_ROWS, PAGE_BYTES = 2000, 4 << 20
FEED_ROWS, LEAST_TEXT_WIDTH = 100, 16
GAP = 3  # between columns


def write_table(answer: Answer, file: BinaryIO) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    stream = io.TextIOWrapper(file, "utf-8", newline="\n", write_through=True)
    is_tty = file.isatty()
    console = Console(
        file=stream, width=None if is_tty else 100_000, highlight=False, legacy_windows=False
    )

    def write(lines: Iterable[str]) -> None:
        stream.write("".join(line.rstrip() + "\n" for line in lines))

    def draw(drawing: Table | Text) -> None:
        with console.capture() as captured:
            console.print(drawing)
        write(captured.get().split("\n")[:-1])

    def wrap(line: str, taken: int) -> list[str]:
        if not is_tty:
            return [line]
        room = max(console.width - taken, LEAST_TEXT_WIDTH)
        return [x.plain for x in Text(line).wrap(console, room, overflow="fold")]

    def show(columns: dict[str, list[Any]], header: bool) -> None:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=header)
        cells = [[harmless(x), *(harmless(readable(y)) for y in columns[x])] for x in columns]
        # Ids and times stay whole if wrapping the other columns at their spaces makes room.
        has_room = is_tty and sum(_longest_word(x) + GAP for x in cells) - GAP <= console.width
        for values, (name, *texts) in zip(columns.values(), cells, strict=True):
            numeric = all(isinstance(x, int | float | None) for x in values)
            table.add_column(
                Text(name),
                justify="right" if numeric else "left",
                overflow="fold",
                no_wrap=has_room and not any(" " in x for x in (name, *texts)),
            )
        for row in itertools.islice(zip(*cells, strict=True), 1, None):
            table.add_row(*map(Text, row))
        draw(table)

    form, is_grouped = answer.look.form, "group" in answer.rows.schema.names
    try:
        if form == "reports":
            reports = (x for batch in answer.rows for x in batch.to_pylist())
            for line in trends.report_lines(reports, is_grouped, wrap):
                write([line])
        elif answer.single:
            [fields] = answer.rows.read_all().to_pylist()
            show({"field": list(fields), "value": list(fields.values())}, False)
        elif form == "bars":
            write(bars.timeline_lines(answer.rows.read_all(), console.width if is_tty else None))
        elif form == "tree":
            lines = tree.tree_lines((x for batch in answer.rows for x in batch.to_pylist()), wrap)
            while some := list(itertools.islice(lines, PAGE_ROWS)):
                write(some)
        elif answer.is_chosen and len(answer.rows.schema) == 1:  # a bare list, as of ids
            for batch in answer.rows:
                write(harmless(readable(x)) for x in batch[0].to_pylist())
        elif is_tty and form == "posts" and not is_grouped:
            for page in in_pages(answer.rows, FEED_ROWS, PAGE_BYTES):
                posts = page.select(feed.COLUMNS).to_pylist()
                draw(Text("\n").join(x for post in posts for x in feed.post_lines(post, console)))
        else:
            for number, page in enumerate(_pages(answer)):
                show(page, number == 0)
    finally:
        stream.detach()


def _longest_word(texts: list[str]) -> int:
    from rich.cells import cell_len

    return max(cell_len(word) for text in texts for word in text.split(" "))


def _pages(answer: Answer) -> Iterator[dict[str, list[Any]]]:
    rows, names = answer.rows, answer.rows.schema.names
    names = [name for name in answer.look.columns or names if name in names]
    pages = (page.select(names) for page in in_pages(rows, PAGE_ROWS, PAGE_BYTES))
    if (first := next(pages, None)) is None:
        yield {name: [] for name in names}
        return
    second = list(itertools.islice(pages, 1))
    if not second:  # no later page can fill a column
        first = first.drop_columns([x for x in names if first[x].null_count == len(first)])
    for page in itertools.chain([first], second, pages):
        yield {field.name: _values(page, field) for field in page.schema}


def _values(page: pa.Table, field: pa.Field) -> list[Any]:
    if not has_nanoseconds(field):
        return page[field.name].to_pylist()
    [texts] = sql.select(cell_of(field), page.select([field.name]))
    return texts.to_pylist()
