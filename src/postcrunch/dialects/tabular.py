"""The two formats of tables: Parquet, read here, and CSV."""

import io
from collections.abc import Iterator

import pyarrow as pa

from postcrunch import sql
from postcrunch.dialects import csv_files
from postcrunch.dialects.base import FileFormat, Hints
from postcrunch.dialects.table_rows import Converter, checked_fields, privacy_of
from postcrunch.errors import InputError
from postcrunch.sources.chunks import Piece
from postcrunch.sources.containers import Document

MAX_PACKED_BYTES = 512 << 20  # its index is at its end, so one in a stream is held whole


def read_parquet(document: Document, hints: Hints) -> Iterator[Piece]:
    import pyarrow.parquet

    name, source = document.name, document.path
    if not source:
        source = pa.py_buffer(io.BufferedReader(document.stream).read(MAX_PACKED_BYTES))
    try:
        file = pyarrow.parquet.ParquetFile(source, page_checksum_verification=True)
        header = file.schema_arrow.names
        fields = checked_fields(name, header, hints)
        privacy = privacy_of(header, lambda at: sql.name(header[at]))
        values = {field: sql.name(header[at]) for field, at in fields.items()}
        converter, count = Converter(name, header, values, privacy), 0
        columns = [header[at] for at in sorted({*fields.values(), *privacy.columns})]
        for batch in filter(len, file.iter_batches(16_384, columns=columns)):
            batch.validate(full=True)  # Arrow does not check the text that it reads
            count += len(batch)
            yield converter.piece(batch)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        limit = f"over {MAX_PACKED_BYTES >> 20} MB and not a file of its own"
        raise InputError(f"{name}: damaged Parquet, or {limit} ({error})") from error
    if count != (promised := file.metadata.num_rows):
        raise InputError(f"{name}: damaged Parquet, with {count:,} of its {promised:,} rows")


CSV = FileFormat(csv_files.matches, csv_files.read, rank=90)
PARQUET = FileFormat(lambda head, _: head.startswith(b"PAR1"), read_parquet)
