"""CSV: where its header is, and what its cells mean."""

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.dialects.base import Hints
from postcrunch.dialects.column_names import NAMES, has_any, resolve
from postcrunch.dialects.csv_kernel import SEPARATORS
from postcrunch.dialects.csv_mending import Layout
from postcrunch.dialects.csv_rows import NOT_UTF8, Batch, Splitter
from postcrunch.dialects.table_rows import (
    Converter,
    checked_fields,
    fields_of,
    is_ours,
    kept_cells,
    privacy_of,
)
from postcrunch.errors import InputError
from postcrunch.model import sql
from postcrunch.model.kept import KEPT
from postcrunch.model.ledger import Rejection
from postcrunch.native.arrays import strings
from postcrunch.sources.chunks import Piece
from postcrunch.sources.containers import Document

MAX_TITLE_LINES = 30
BAD_BYTE = "\N{REPLACEMENT CHARACTER}"
_JSON_LINE = re.compile(r'\s*(\[?\s*\{|"[^"]*"\s*:)')  # `"_": "Message",` would name a text
LISTS = ("langs", "tags", "mentions", "links", "media")  # an empty cell says that there are none
ARRAYS = ("place_box", "point", "references", "media_keys", "edit_history_tweet_ids")
FLAGS = ("public", "protected", "author_protected")
NUMBERS = ("lon", "lat", "sentiment")
COUNTS: tuple[str, ...] = ("likes", "reposts", "replies", "followers", "following", "posts")
COUNTS += tuple(f"author_{name}" for name in COUNTS)
COUNTS += ("views", "quotes")


def _ungrouped(text: str) -> str:
    """SQL for a whole number without its thousands separators."""
    grouped = f"regexp_full_match({text}, '\\d{{1,3}}([,.''\\pZ]\\d{{3}})+')"
    return f"if({grouped}, regexp_replace({text}, '\\D', '', 'g'), {text})"


def _from_cell(field: str, cell: str, header: list[str]) -> str:
    """SQL for a cell's value, without what spreadsheets and exporters have done to it."""
    trimmed = f"nullif(trim({cell}), '')"
    if field.startswith(KEPT):  # a number with a leading zero is a code, and stays text
        bare = "(?i)true|false|-?(0|[1-9]\\d*)(\\.\\d+)?(e[-+]?\\d+)?"
        text = f"if({trimmed} not null, {_from_cell('text', cell, header)}, null)"
        return (
            f"if(regexp_full_match({trimmed}, '{bare}'), json(lower({trimmed})), to_json({text}))"
        )
    if field in LISTS or field in ARRAYS:
        array = f"starts_with({trimmed}, '[') and json_valid({cell})"
        plain = f"coalesce({trimmed}, '')" if field in LISTS else trimmed
        return f"case when {array} then json({cell}) else to_json({plain}) end"
    if field in FLAGS:
        unclear = "false" if field == "public" else "true"  # never public by accident
        return f"if({trimmed} is null, null, coalesce(try_cast({trimmed} as bool), {unclear}))"
    if field in NUMBERS:
        return f"translate({trimmed}, ',\N{MINUS SIGN}', '.-')"
    if field in COUNTS:
        return _ungrouped(trimmed)
    if is_ours(header):  # see output/cells.py
        text = trimmed if field in ("platform", "kind") else cell
        return f"regexp_replace({text}, '^''(''*[-=+@\\t\\r])', '\\1')"
    if model.is_id(field):
        return _ungrouped(trimmed)
    if field == "visibility":
        return f"lower({trimmed})"
    if field == "created_at" and (clock := _clock_column(header)) is not None:
        timed = f"regexp_matches(c{clock}, '^ *\\d\\d?:\\d\\d') and not contains({cell}, ':')"
        return f"if({timed}, {trimmed} || ' ' || trim(c{clock}), {trimmed})"
    value = f"nullif({cell}, '')" if field == "text" else trimmed
    return f"replace({value}, '\\n', chr(10))" if has_any(header, "__twarc.version") else value


def _clock_column(header: list[str]) -> int | None:
    """Some tables have the day in one column and the time of day in another."""
    return resolve(header, usual={"time": ("time",)}).get("time")


class _Header(NamedTuple):
    cells: list[str]
    separator: str
    end: int  # in bytes
    spaced: bool  # a space follows each separator


def _rows(lines: list[str], separator: str, quote: Literal['"'] | None) -> Iterator[list[str]]:
    with contextlib.suppress(csv.Error):  # a cell too long for this module is in no header
        yield from csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)


def _heads_rows(lines: list[str], separator: str, quote: Literal['"'] | None) -> bool:
    """Prose may have a field's name between two commas, but not as many commas on most lines."""
    widths = [len(x) for x in itertools.islice(filter(any, _rows(lines, separator, quote)), 20)]
    return bool(widths) and 2 * widths[1:].count(widths[0]) >= len(widths) - 1


def _mended_name(name: str, hints: Hints) -> str:
    """A name with a bad byte is the one known name that it can be."""
    if name.count(BAD_BYTE) != 1 or len(name) == 1:
        return name
    pattern = re.compile(".?".join(map(re.escape, name.split(BAD_BYTE))), re.IGNORECASE)
    known = {*itertools.chain(*NAMES.values()), *(x for _, x in hints.column)}
    fitting = list(filter(pattern.fullmatch, known))
    return fitting[0] if len(fitting) == 1 else name


def _find_header(head: bytes, hints: Hints) -> _Header | None:
    """The line, and the separator, that name the most fields."""
    best, most, end = None, 0, 0
    raw = head[: 1 << 17].splitlines(True)
    lines = [line.decode("utf-8-sig", "replace") for line in raw]
    for index, line in enumerate(lines[:MAX_TITLE_LINES]):
        end += len(raw[index])
        for separator in "" if _JSON_LINE.match(line) else SEPARATORS:
            cells = [_mended_name(x, hints) for x in next(_rows([line], separator, '"'), [])]
            alone = len(cells) == 1 and (index > 0 or not cells[0].strip().isidentifier())
            if alone or (named := len(fields_of(cells, hints))) <= most:
                continue
            # Also without quoting, or one stray quote would hide the rows.
            below = lines[index:], separator
            if named >= 3 or _heads_rows(*below, '"') or _heads_rows(*below, None):
                spaced = line.count(separator + " ") == line.count(separator) > 0
                best, most = _Header(cells, separator, end, spaced), named
    return best


def _values(header: list[str], fields: dict[str, int]) -> dict[str, str]:
    """SQL for each field. A header that is repeated where files were joined is no post."""
    spellings = {x: sql.literals([header[x], "\ufeff" + header[x]]) for x in fields.values()}
    repeated = " and ".join(f"c{x} in ({names})" for x, names in spellings.items())
    return {
        field: f"case when {repeated} then null else {_from_cell(field, f'c{at}', header)} end"
        for field, at in fields.items()
    }


def _check_one_layout(name: str, rows: pa.RecordBatch, header: list[str], used: list[int]) -> None:
    """Where files were joined, a header in another order would shift every cell below it."""
    names = strings([*header, *("\ufeff" + x for x in header)])
    for at in used:
        if not (found := pc.is_in(rows[f"c{at}"], names)).true_count:
            return
        rows = rows.filter(found)
    for row in rows.to_pylist() if len(used) > 1 else ():
        cells = [row[f"c{at}"].lstrip("\ufeff") for at in used]
        if len(set(cells)) == len(cells) and cells != [header[at] for at in used]:
            raise InputError(
                f"{name} has a second header, with its columns in another order: "
                "give the files that were joined one by one"
            )


def _batches(
    document: Document, header: _Header, fields: dict[str, int], more: set[int]
) -> Iterator[Batch]:
    """The cells of the fields, and of `more` columns."""
    head, cells = document.stream.head, header.cells
    newline = b"\r" if re.match(rb"\r++(?!\n)", head[header.end - 1 :]) else b"\n"
    layout = Layout(header.separator.encode(), newline, len(cells), header.spaced, is_ours(cells))
    used = sorted(x for x in {*fields.values(), *more, _clock_column(cells)} if x is not None)
    modelled = {field: at for field, at in fields.items() if not field.startswith(KEPT)}
    keys = {at for field, at in modelled.items() if model.is_id(field) or field.endswith("handle")}
    file = io.BufferedReader(document.stream)
    line = file.read(header.end).count(newline) + 1
    return iter(Splitter(file, line, layout, used, set() if layout.trusted else keys))


def read(document: Document, hints: Hints) -> Iterator[Piece | Rejection]:
    name, header = document.name, _find_header(document.stream.head, hints)
    if not header:
        return
    fields = checked_fields(name, header.cells, hints) | kept_cells(header.cells, hints)
    privacy = privacy_of(header.cells, "c{}".format)
    converter = Converter(name, header.cells, _values(header.cells, fields), privacy)
    secret = bool(privacy.direct or privacy.untied)  # a damaged row cannot show that it is a post
    for index, (rows, faults) in enumerate(_batches(document, header, fields, privacy.columns)):
        if not index and document.named and sum(x.cause == NOT_UTF8 for x in faults) > len(rows):
            raise InputError(f"{name} is {NOT_UTF8}")
        if len(rows):
            _check_one_layout(name, rows, header.cells, sorted(fields.values()))
            yield converter.piece(rows)
        for line, cause, raw in faults:
            yield Rejection(name, f"line {line:,}", cause, b"" if secret else raw)


def matches(head: bytes, hints: Hints) -> bool:
    return bool(_find_header(head, hints))
