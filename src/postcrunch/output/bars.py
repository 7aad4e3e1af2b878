"""A timeline with a bar for each period. All groups share one scale."""

import itertools
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.output.readable import harmless, readable

GAP = "   "
USUAL_WIDTH, LEAST_WIDTH = 40, 12  # of the longest bar


def _bar(posts: int, most: int, width: int) -> str:
    eighths = posts and max(round(posts / most * width * 8), 1)
    return "█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8].strip()


def timeline_lines(table: pa.Table, width: int | None) -> Iterator[str]:
    """To fit the `width` of a terminal, groups become headings, and sentiment may give way."""
    from rich.cells import cell_len

    names = [x for x in table.column_names if table[x].null_count < len(table) or not table]
    cells = {x: [x, *_spelled(table[x])] for x in names}
    groups = cells.pop("group")[1:] if width and "group" in cells else [""] * len(table)
    widths = {name: max(map(cell_len, set(texts))) for name, texts in cells.items()}

    def room() -> int:
        return width - sum(widths.values()) - len(GAP) * len(widths) if width else USUAL_WIDTH

    for name in "sentiment", "mean_sentiment":
        if room() < LEAST_WIDTH:
            widths.pop(name, None)

    def padded(name: str) -> Iterator[str]:
        size, is_text = widths[name], pa.types.is_string(table[name].type)
        return (x + " " * (size - cell_len(x)) if is_text else x.rjust(size) for x in cells[name])

    heading, *rows = map(GAP.join, zip(*map(padded, widths), strict=True))
    longest, most = max(room(), 1), pc.max(table["posts"]).as_py()
    yield heading
    yield "─" * (width or len(heading) + len(GAP) + longest)
    each = zip(groups, rows, table["posts"].to_pylist(), strict=True)
    for number, (group, members) in enumerate(itertools.groupby(each, lambda x: x[0])):
        yield from [""] * bool(number) + [group] * bool(group)
        yield from ((row + GAP + _bar(posts, most, longest)).rstrip() for _, row, posts in members)


def _spelled(column: pa.ChunkedArray) -> list[str]:
    values = column.to_pylist()
    spellings = {x: harmless(readable(x)) for x in set(values)}
    return [spellings[x] for x in values]
