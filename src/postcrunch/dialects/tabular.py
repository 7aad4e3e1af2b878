"""The two formats of tables: Parquet, read here, and CSV."""

import io
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import pyarrow as pa

from postcrunch.dialects import csv_files
from postcrunch.dialects.base import FileFormat, Hints
from postcrunch.dialects.table_rows import Converter, checked_fields, kept_cells, privacy_of
from postcrunch.errors import InputError
from postcrunch.model import sql
from postcrunch.model.ledger import Rejection
from postcrunch.sources.chunks import Piece
from postcrunch.sources.containers import Document

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

MAX_PACKED_BYTES = 512 << 20  # its index is at its end, so one in a stream is held whole
MAX_HELD_BYTES = 32 << 20  # of a row group while it is checked; a larger one is read twice
BATCH_ROWS = 16_384
DAMAGE = (pa.ArrowException, OSError, ValueError)


def _reason(name: str, error: Exception) -> str:
    """On one line. A failure of the machine is no damage to the file, so it is raised."""
    if isinstance(error, MemoryError):
        raise error
    if isinstance(error, OSError) and error.errno:
        raise InputError(f"{name}: {error.strerror}") from error
    return " ".join("".join(x if x.isprintable() else " " for x in str(error)).split())


def _opened(document: Document) -> "ParquetFile":
    from pyarrow.parquet import ParquetFile

    source = document.path or pa.py_buffer(
        io.BufferedReader(document.stream).read(MAX_PACKED_BYTES)
    )
    file = ParquetFile(source, page_checksum_verification=True)
    sizes = [file.metadata.row_group(x).num_rows for x in range(file.num_row_groups)]
    if sum(sizes) != file.metadata.num_rows or min(sizes, default=0) < 0:
        raise ValueError("its counts of rows disagree")
    return file


def _sound_batches(file: "ParquetFile", group: int, columns: list[str]) -> Iterable[pa.RecordBatch]:
    """All of a row group or none: a lost page shifts its column, which shows only at the end."""

    def batches() -> Iterator[pa.RecordBatch]:
        return filter(len, file.iter_batches(BATCH_ROWS, [group], columns))

    held, size, count = [], 0, 0
    for batch in batches():
        batch.validate(full=True)  # Arrow does not check the text that it reads
        size, count = size + batch.nbytes, count + len(batch)
        if size <= MAX_HELD_BYTES:
            held.append(batch)
    if count != file.metadata.row_group(group).num_rows:
        raise ValueError(f"{count:,} rows were found")
    return held if size <= MAX_HELD_BYTES else batches()


def _converter(name: str, header: list[str], hints: Hints) -> tuple[Converter, list[str]]:
    """And the columns that it reads."""
    fields = checked_fields(name, header, hints) | kept_cells(header, hints)
    privacy = privacy_of(header, lambda at: sql.name(header[at]))
    values = {field: sql.name(header[at]) for field, at in fields.items()}
    columns = [header[at] for at in sorted({*fields.values(), *privacy.columns})]
    return Converter(name, header, values, privacy), columns


def _rejected_rows(name: str, rows: range, reason: str) -> Iterator[Rejection]:
    cause = f"the row group of rows {rows.start:,} to {rows.stop - 1:,} is damaged ({reason})"
    return (Rejection(name, f"row {row:,}", cause) for row in rows)


def _rejected_file(document: Document, reason: str) -> Rejection:
    limit = f", or over {MAX_PACKED_BYTES >> 20} MB and not a file of its own"
    cause = f"damaged Parquet{'' if document.path else limit}, so no row can be read ({reason})"
    if document.named:
        raise InputError(f"{document.name}: {cause}")
    return Rejection(document.name, "footer", cause)


def read_parquet(document: Document, hints: Hints) -> Iterator[Piece | Rejection]:
    try:
        file = _opened(document)
        header = file.schema_arrow.names
    except DAMAGE as error:
        yield _rejected_file(document, _reason(document.name, error))
        return
    converter, columns = _converter(document.name, header, hints)
    for group in range(file.num_row_groups):
        try:
            batches = _sound_batches(file, group, columns)
        except DAMAGE as error:
            rows = converter.skip(file.metadata.row_group(group).num_rows)
            yield from _rejected_rows(document.name, rows, _reason(document.name, error))
        else:
            yield from map(converter.piece, batches)


CSV = FileFormat(csv_files.matches, csv_files.read, rank=90)
PARQUET = FileFormat(lambda head, _: head.startswith(b"PAR1"), read_parquet)
