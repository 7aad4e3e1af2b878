"""Where a CSV file's header is, and what separates its cells."""

import contextlib
import csv
import itertools
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from postcrunch.dialects.base import Hints
from postcrunch.dialects.tables.csv_kernel import SEPARATORS
from postcrunch.dialects.tables.layout import plain
from postcrunch.dialects.tables.names import fields_named, known_names

MAX_TITLE_LINES = 30
BAD_BYTE, BOM = "\N{REPLACEMENT CHARACTER}", b"\xef\xbb\xbf"
# JSON, a Python dictionary or markup. `"_": "Message",` would name a text.
_NO_HEADER = re.compile(r"""\s*(\[?\s*\{|["'][^"']*["']\s*:|<[!?/a-zA-Z])""")


class HeaderLine(NamedTuple):
    names: list[str]
    separator: str
    end: int  # in bytes
    spaced: bool  # a space follows each separator


def _rows(lines: list[str], separator: str, quote: Literal['"'] | None) -> Iterator[list[str]]:
    with contextlib.suppress(csv.Error):  # a cell too long for this module is in no header
        yield from csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)


def _widths(lines: list[str], separator: str, quote: Literal['"'] | None) -> list[int]:
    return [len(x) for x in itertools.islice(filter(any, _rows(lines, separator, quote)), 20)]


def _heads_rows(lines: list[str], separator: str) -> bool:
    """Prose may have a field's name between two commas, but not as many commas on most lines."""
    # Also without quoting, or one stray quote would hide the rows.
    both = _widths(lines, separator, '"'), _widths(lines, separator, None)
    return any(x and 2 * x[1:].count(x[0]) >= len(x) - 1 for x in both)


def _mended_name(name: str, hints: Hints) -> str:
    """A name with a bad byte is the one known name that it can be."""
    if name.count(BAD_BYTE) != 1 or len(name) == 1:
        return name
    pattern = re.compile(".?".join(map(plain, name.split(BAD_BYTE))))
    fitting = list(filter(pattern.fullmatch, known_names(hints)))
    return fitting[0] if len(fitting) == 1 else name


def _is_spaced(line: str, separator: str) -> bool:
    return line.count(separator + " ") == line.count(separator) > 0


def find_header(head: bytes, hints: Hints) -> HeaderLine | None:
    """The line, and the separator, that name the most fields."""
    best, most, end = None, 0, 0
    raw = head[: 1 << 17].splitlines(True)
    lines = [line.decode("utf-8-sig", "replace") for line in raw]
    for index, line in enumerate(lines[:MAX_TITLE_LINES]):
        end += len(raw[index])
        for separator in "" if _NO_HEADER.match(line) else SEPARATORS:
            names = [_mended_name(x, hints) for x in next(_rows([line], separator, '"'), [])]
            alone = len(names) == 1 and (index > 0 or not names[0].strip().isidentifier())
            if alone or (named := fields_named(names, hints)) <= most:
                continue
            if named >= 3 or _heads_rows(lines[index:], separator):
                best, most = HeaderLine(names, separator, end, _is_spaced(line, separator)), named
    if not hints.columns:
        return best
    if best and most >= 2 and len(best.names) == len(hints.columns):
        return best._replace(names=list(hints.columns))  # it has a header after all
    return _headless(lines, len(BOM) * head.startswith(BOM), hints.columns)


def _headless(lines: list[str], start: int, names: tuple[str, ...]) -> HeaderLine | None:
    for separator in "" if not lines or _NO_HEADER.match(lines[0]) else SEPARATORS:
        widths = _widths(lines, separator, '"')
        if 2 * widths.count(len(names)) > len(widths):
            return HeaderLine(list(names), separator, start, False)
    return None
