"""Where a CSV file's header is, and what separates its cells."""

import contextlib
import csv
import itertools
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from postcrunch.dialects.base import Hints
from postcrunch.dialects.tables.binding import PRIVACY
from postcrunch.dialects.tables.csv_kernel import SEPARATORS
from postcrunch.dialects.tables.layout import plain
from postcrunch.dialects.tables.names import fields_named, known_names, usual_keys

MAX_TITLE_LINES = MAX_HEADER_LINES = 30
BAD_BYTE, BOM = "\N{REPLACEMENT CHARACTER}", b"\xef\xbb\xbf"
# JSON, Python's values or markup. `"_": "Message",` would name a text.
_NO_HEADER = re.compile(r"""\s*(\[?\s*\{|[\[(]+\s*["']|["'][^"']*["']\s*:|<[!?/a-zA-Z])""")
_NO_TITLE = re.compile(r"\s*(<[!?]|<html)")  # a table below it is part of a document
_LOGGED = re.compile(r"\W?\d+[-/]\w+[-/]\d+[ T]\d+:\d\d")
_RULER = re.compile(r"[\s|:+]*--[\s|:+-]*[|+][\s|:+-]*")  # below the header of a printed table


class HeaderLine(NamedTuple):
    names: list[str]
    separator: str
    end: int  # in bytes
    spaced: bool  # a space follows each separator
    named: int = 0  # how many of its names are of fields
    replaced: tuple[str, ...] = ()  # by --columns


def _rows(lines: list[str], separator: str, quote: Literal['"'] | None) -> Iterator[list[str]]:
    with contextlib.suppress(csv.Error):  # a cell too long for this module is in no header
        yield from csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)


def _widths(lines: list[str], separator: str, quote: Literal['"'] | None) -> list[int]:
    return [len(x) for x in itertools.islice(filter(any, _rows(lines, separator, quote)), 20)]


def _heads_rows(lines: list[str], separator: str, least: int) -> bool:
    """Prose may have a field's name between two commas, but not as many commas on most lines."""
    # Also without quoting, or one stray quote would hide the rows.
    both = _widths(lines, separator, '"'), _widths(lines, separator, None)
    return any(x and 2 * x[1:].count(x[0]) >= max(len(x) - 1, least) for x in both)


def _is_code(names: list[str]) -> bool:
    """Such as the arguments of a call."""
    return names[0].count("(") > names[0].count(")") and ")" in "".join(names[1:])


def _is_header(lines: list[str], separator: str, named: int, *, is_first: bool) -> bool:
    """Three names need no rows below them, unless they are spaced as a sentence would be."""
    if named >= 3 and not _is_spaced(lines[0], separator):
        return True
    if named == 1 and not is_first and lines[0].startswith(" "):
        return False
    return _heads_rows(lines, separator, 0 if is_first else 1)


def _mended_name(name: str, hints: Hints) -> str:
    """A name with a bad byte is the one known name that it can be."""
    if name.count(BAD_BYTE) != 1 or len(name) == 1:
        return name
    pattern = re.compile(".?".join(map(plain, name.split(BAD_BYTE))))
    fitting = list(filter(pattern.fullmatch, known_names(hints)))
    return fitting[0] if len(fitting) == 1 else name


def _is_spaced(line: str, separator: str) -> bool:
    return line.count(separator + " ") == line.count(separator) > 0


def _height(lines: list[str]) -> int:
    """Of the first row, in lines. A quote that none of them closes is text."""
    quotes = itertools.accumulate(line.count('"') for line in lines[:MAX_HEADER_LINES])
    return next((height for height, count in enumerate(quotes, 1) if count % 2 == 0), 1)


def _first_row(lines: list[str], separator: str) -> tuple[list[str], int]:
    """Its cells, and how many lines they take."""
    rows = list(_rows(lines[: (height := _height(lines))], separator, '"'))
    if len(rows) == 1:
        return rows[0], height
    return next(_rows(lines[:1], separator, '"'), []), 1


def _candidates(raw: list[bytes], lines: list[str], hints: Hints) -> Iterator[HeaderLine]:
    for index, line in enumerate(lines[:MAX_TITLE_LINES]):
        if _NO_TITLE.match(line) or (index and line.startswith("```")):
            return
        is_printed = any(map(_RULER.fullmatch, lines[index + 1 : index + 2]))
        is_other = is_printed or _NO_HEADER.match(line) or _LOGGED.match(line)
        for separator in "" if is_other else SEPARATORS:
            given, height = _first_row(lines[index : index + MAX_HEADER_LINES], separator)
            names = [_mended_name(x, hints) for x in given]
            alone = len(names) == 1 and (index > 0 or not names[0].strip().isidentifier())
            if alone or not (named := fields_named(names, hints)) or _is_code(names):
                continue
            if _is_header(lines[index:], separator, named, is_first=index == 0):
                end = sum(map(len, raw[: index + height]))
                yield HeaderLine(names, separator, end, _is_spaced(line, separator), named)


def find_header(head: bytes, hints: Hints) -> HeaderLine | None:
    """The line, and the separator, that name the most fields."""
    raw = head[: 1 << 17].splitlines(True)
    lines = [line.decode("utf-8-sig", "replace") for line in raw]
    best = max(_candidates(raw, lines, hints), key=lambda x: x.named, default=None)
    if not hints.columns:
        return best
    if not (best and best.named >= 2 and len(best.names) == len(hints.columns)):
        best = _headless(lines, len(BOM) * head.startswith(BOM), len(hints.columns))
    return best and best._replace(names=_renamed(best.names, hints), replaced=tuple(best.names))


def _renamed(own: list[str], hints: Hints) -> list[str]:
    """Each skipped column has its own number of dashes. One that marks privacy is not skipped."""
    private = {plain(x) for field in PRIVACY for x in usual_keys(field)}
    pairs = enumerate(zip(hints.columns, itertools.chain(own, itertools.repeat("")), strict=False))
    return [x if x != "-" else y if plain(y) in private else x * (at + 1) for at, (x, y) in pairs]


def _headless(lines: list[str], start: int, width: int) -> HeaderLine | None:
    """Its names are the first row's cells, which may be a header of unknown names."""
    for separator in "" if not lines or _NO_HEADER.match(lines[0]) else SEPARATORS:
        widths = _widths(lines, separator, '"')
        if 2 * widths.count(width) > len(widths):
            return HeaderLine(_first_row(lines, separator)[0], separator, start, False)
    return None
