"""Parquet and Excel files."""

from datetime import datetime
from typing import Any, BinaryIO

import pyarrow as pa

from postcrunch import sql
from postcrunch.errors import InputError
from postcrunch.output.answer import Answer
from postcrunch.output.lines import spelled, zone_of

ROW_GROUP_ROWS = 1 << 16
SHEET_ROWS, CELL_CHARACTERS = 1_048_575, 32_767  # Excel's limits


def write_parquet(answer: Answer, file: BinaryIO) -> None:
    """Row groups of a fixed size, so that the bytes do not depend on how the rows arrived."""
    import pyarrow.parquet as pq

    pending = pa.Table.from_batches([], answer.rows.schema)
    with pq.ParquetWriter(
        pa.PythonFile(_Unclosed(file), "w"), pending.schema, compression="zstd"
    ) as writer:
        for batch in answer.rows:
            pending = pa.concat_tables([pending, pa.Table.from_batches([batch])])
            while len(pending) >= ROW_GROUP_ROWS:
                writer.write_table(pending.slice(0, ROW_GROUP_ROWS).combine_chunks())
                pending = pending.slice(ROW_GROUP_ROWS)
        if len(pending):
            writer.write_table(pending.combine_chunks())


class _Unclosed:
    """Arrow closes the file it is given, which is its caller's to close."""

    closed = False

    def __init__(self, file: BinaryIO) -> None:
        self.write = file.write

    def close(self) -> None:
        self.closed = True


def write_xlsx(answer: Answer, file: BinaryIO) -> None:
    """Text is written as text, so ids keep their digits and nothing becomes a formula."""
    import xlsxwriter

    schema = answer.rows.schema
    cells = (
        f"to_json({spelled(x)})::varchar" if pa.types.is_nested(x.type) else spelled(x)
        for x in schema
    )
    query = ", ".join(cells)
    with xlsxwriter.Workbook(file, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same bytes on every run
        sheet, row = book.add_worksheet(answer.name), 0
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(schema.names):
            sheet.write_string(0, column, name)
        for batch in answer.rows:
            if row + len(batch) > SHEET_ROWS:
                raise InputError(f"a sheet holds {SHEET_ROWS:,} rows: use --top, or csv or parquet")
            columns = (x.to_pylist() for x in sql.select(query, batch, zone_of(schema)))
            for values in zip(*columns, strict=True):
                row += 1
                for column, value in enumerate(values):
                    _write_cell(sheet, row, column, value)


def _write_cell(sheet: Any, row: int, column: int, value: Any) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, int | float) and abs(value) < 1e15:
        sheet.write_number(row, column, value)
    elif value is not None:
        if len(text := str(value)) > CELL_CHARACTERS:
            raise InputError(
                f"row {row:,} has a cell of over {CELL_CHARACTERS:,} characters: use csv"
            )
        # XlsxWriter takes text of this shape for its own rich-text markup, and would not escape it.
        if text.startswith("<r>") and text.endswith("</r>"):
            sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
        else:
            sheet.write_string(row, column, text)
