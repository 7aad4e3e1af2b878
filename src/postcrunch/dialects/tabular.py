"""CSV and Parquet: the header says which column is which, and rows go on as JSON lines."""

import contextlib
import csv
import io
import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from postcrunch import model, sql
from postcrunch.dialects.base import FileFormat, Hints
from postcrunch.dialects.column_names import ACCOUNT_NAMES, TWITTER_NAMES, has_any, resolve
from postcrunch.dialects.named_columns import ROW, TYPED
from postcrunch.errors import InputError
from postcrunch.model import Rejection
from postcrunch.native.arrays import string_buffers
from postcrunch.sources.chunks import Piece
from postcrunch.sources.containers import Document
from postcrunch.sources.streams import Stream

MAX_TITLE_LINES = 30
MAX_ROW_BYTES = 16 << 20
MAX_PACKED_PARQUET_BYTES = 512 << 20  # its index is at its end, so one in a stream is held whole
LISTS = ("langs", "tags", "mentions", "links")  # an empty cell says that there are none
ARRAYS = ("place_box", "point", "references")
FLAGS = ("public", "protected", "author_protected")
NUMBERS = ("lon", "lat", "sentiment")
COUNTS: tuple[str, ...] = ("likes", "reposts", "replies", "followers", "following", "posts")
COUNTS += tuple(f"author_{name}" for name in COUNTS)


def _fields(header: list[str], hints: Hints) -> dict[str, int]:
    """Empty unless the header is one of posts, or of our own accounts or edges."""
    for table, sign in (("accounts", "seen_at"), ("edges", "source_id")):
        if _is_ours(header) and has_any(header, sign):
            return resolve(header, usual={x: (x,) for x in model.SCHEMAS[table].names})
    fields, accounts = resolve(header, hints.column), resolve(header, usual=ACCOUNT_NAMES)
    if "text" not in fields and accounts.keys() >= {"id", "handle", "followers"}:
        return accounts
    dated_or_signed = fields.keys() & {"created_at", "author_id", "author_handle"}
    return fields if "text" in fields or ("id" in fields and dated_or_signed) else {}


def _is_ours(header: list[str]) -> bool:
    return has_any(header, "platform") and has_any(header, "kind", "seen_at")


def _ungrouped(text: str) -> str:
    """SQL for a whole number without its thousands separators."""
    grouped = f"regexp_full_match({text}, '\\d{{1,3}}([,.''\\pZ]\\d{{3}})+')"
    return f"if({grouped}, regexp_replace({text}, '\\D', '', 'g'), {text})"


def _cell(index: int, spaced: bool) -> str:
    """After a separator and a space, Arrow keeps the space and takes quotes for text."""
    cell = f"c{index}"
    inside = f"""replace({cell}[3:-2], '""', '"')"""
    quoted = f"""regexp_full_match({cell}, '(?s) ".*"')"""
    return (
        f"if({quoted}, {inside}, nullif(regexp_replace({cell}, '^ ', ''), ''))" if spaced else cell
    )


def _from_cell(field: str, cell: str, header: list[str]) -> str:
    """SQL for a cell's value, without what spreadsheets and exporters have done to it."""
    trimmed = f"nullif(trim({cell}), '')"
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
    if _is_ours(header):  # see output/cells.py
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


def _pieces(
    name: str, header: list[str], values: dict[str, str], batches: Iterable[pa.RecordBatch]
) -> Iterator[Piece]:
    """`values` is the SQL for each field."""
    values = {"platform": "'twitter'" if has_any(header, *TWITTER_NAMES) else "'other'"} | values
    if has_any(header, "collected_via"):  # twitwi has decoded its text
        values |= {TYPED: "true"}
    members = ", ".join(f"{sql.literal(field)}: {value}" for field, value in values.items())
    row = 1
    for batch in filter(len, batches):
        record = f"to_json({{'{ROW}': row_number() over () + {row - 1}, {members}}})"
        offsets, data = string_buffers(sql.select(f"{record}::varchar || chr(10)", batch)[0])
        yield Piece(name, data[: offsets[-1]].tobytes(), "row", row)
        row += len(batch)


def _checked_fields(name: str, header: list[str], hints: Hints) -> dict[str, int]:
    if not (fields := _fields(header, hints)):
        raise InputError(
            f"{name}: no column of text among {', '.join(header)}. Name it with --column text=NAME"
        )
    for _, wanted in hints.column:
        if not has_any(header, wanted):
            raise InputError(f'{name}: no column "{wanted}" among {", ".join(header)}')
    return fields


class _Header(NamedTuple):
    cells: list[str]
    separator: str
    end: int  # in bytes
    line: int
    spaced: bool  # a space follows each separator


def _rows(lines: list[str], separator: str) -> Iterator[list[str]]:
    with contextlib.suppress(csv.Error):  # a cell too long for this module is in no header
        yield from csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _heads_rows(lines: list[str], separator: str) -> bool:
    """Prose may have a field's name between two commas, but not as many commas on most lines."""
    header, *rows = itertools.islice(filter(any, _rows(lines, separator)), 20)
    return 2 * sum(len(row) == len(header) for row in rows) >= len(rows)


def _find_header(head: bytes, hints: Hints) -> _Header | None:
    """The line, and the separator, that name the most fields."""
    best, most, end = None, 0, 0
    raw = head[: 1 << 17].splitlines(True)
    lines = [line.decode("utf-8-sig", "replace") for line in raw]
    for index, line in enumerate(lines[:MAX_TITLE_LINES]):
        end += len(raw[index])
        for separator in "" if line.lstrip().startswith("{") else ",;\t|":
            cells = next(_rows([line], separator), [])
            alone = len(cells) == 1 and (index > 0 or not cells[0].strip().isidentifier())
            if alone or (named := len(_fields(cells, hints))) <= most:
                continue
            if named >= 3 or _heads_rows(lines[index:], separator):
                spaced = line.count(separator + " ") == line.count(separator) > 0
                best, most = _Header(cells, separator, end, index + 1, spaced), named
    return best


def read_csv(document: Document, hints: Hints) -> Iterator[Piece | Rejection]:
    import pyarrow.csv

    name, header = document.name, _find_header(document.stream.head, hints)
    if not header:
        return
    fields = _checked_fields(name, header.cells, hints)
    # Arrow lets an open quote swallow the rest of the file in silence. This last line is a row
    # with too many cells, and so is the row of a quote that it closes.
    cells = header.separator * len(header.cells)
    last_line = f'"{cells}end"{cells}'
    blocks = itertools.chain(document.stream.blocks(), [f"\n{last_line}\n".encode()])
    file = io.BufferedReader(Stream(blocks))
    file.read(header.end)
    misfits: deque[Rejection] = deque()

    def misfit(row: Any) -> str:
        text = row.text.removesuffix(last_line)
        if text.strip(header.separator + " \t\x1a"):
            cause = f"{row.actual_columns} cells where the header has {row.expected_columns}"
            cause = cause if text == row.text else "a quote is never closed"
            misfits.append(
                Rejection(name, f"row {row.number + header.line:,}", cause, text.encode())
            )
        return "skip"

    columns = [f"c{index}" for index in range(len(header.cells))]
    # A header that is repeated where files were joined is no post.
    repeated = " and ".join(
        f"ltrim(c{x}, chr(65279)) = {sql.literal(header.cells[x])}" for x in fields.values()
    )
    cleaned = (_from_cell(x, _cell(at, header.spaced), header.cells) for x, at in fields.items())
    values = {
        field: f"case when {repeated} then null else {value} end"
        for field, value in zip(fields, cleaned, strict=True)
    }
    used = [
        x for x in dict.fromkeys([*fields.values(), _clock_column(header.cells)]) if x is not None
    ]
    try:
        batches = pyarrow.csv.open_csv(
            file,
            pyarrow.csv.ReadOptions(
                column_names=columns, block_size=MAX_ROW_BYTES, use_threads=False
            ),
            pyarrow.csv.ParseOptions(
                delimiter=header.separator, newlines_in_values=True, invalid_row_handler=misfit
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(columns, pa.string()),
                include_columns=[columns[index] for index in used],
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
        for piece in _pieces(name, header.cells, values, batches):
            yield piece
            while misfits:
                yield misfits.popleft()
    except pa.ArrowInvalid as error:
        if "UTF8" in str(error):
            raise InputError(f'{name} is not UTF-8 text: save it as "CSV UTF-8"') from error
        limit = f"a row is over {MAX_ROW_BYTES >> 20} MB, or a quote is never closed"
        raise InputError(f"{name}: {limit if 'straddl' in str(error) else error}") from error
    yield from misfits


def read_parquet(document: Document, hints: Hints) -> Iterator[Piece]:
    import pyarrow.parquet

    name, source = document.name, document.path
    if not source:
        source = pa.py_buffer(io.BufferedReader(document.stream).read(MAX_PACKED_PARQUET_BYTES))
    try:
        file = pyarrow.parquet.ParquetFile(source)
        header = file.schema_arrow.names
        wanted = {field: header[x] for field, x in _checked_fields(name, header, hints).items()}
        values = {field: sql.name(column) for field, column in wanted.items()}
        yield from _pieces(name, header, values, file.iter_batches(16_384, columns=wanted.values()))
    except (pa.ArrowException, OSError) as error:
        limit = f"over {MAX_PACKED_PARQUET_BYTES >> 20} MB and not a file of its own"
        raise InputError(f"{name}: damaged Parquet, or {limit} ({error})") from error


CSV = FileFormat(lambda head, hints: bool(_find_header(head, hints)), read_csv, rank=90)
PARQUET = FileFormat(lambda head, _: head.startswith(b"PAR1"), read_parquet)
