"""Parquet and Excel files."""

from datetime import datetime
from typing import Any, BinaryIO

from postcrunch.errors import InputError
from postcrunch.model import sql
from postcrunch.output.answer import Answer, in_pages
from postcrunch.output.lines import cell_of, zone_of

ROW_GROUP_ROWS = 1 << 16
# Excel's limits. It counts a cell's text in UTF-16 units, of which most emoji take two.
SHEET_ROWS, SHEET_COLUMNS, CELL_UNITS = 1_048_575, 16_384, 32_767


def write_parquet(answer: Answer, file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    with pq.ParquetWriter(file, answer.rows.schema, compression="zstd") as writer:
        for group in in_pages(answer.rows, ROW_GROUP_ROWS):
            writer.write_table(group.combine_chunks())


def check_fits_a_sheet(rows: int) -> None:
    if rows > SHEET_ROWS:
        raise InputError(f"a sheet holds {SHEET_ROWS:,} rows: use --top, or csv or parquet")


def write_xlsx(answer: Answer, file: BinaryIO) -> None:
    """Text is written as text, so ids keep their digits and nothing becomes a formula."""
    import xlsxwriter

    schema = answer.rows.schema
    if len(schema) > SHEET_COLUMNS:
        raise InputError(f"a sheet holds {SHEET_COLUMNS:,} columns: use csv or parquet")
    query = ", ".join(map(cell_of, schema))
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same bytes on every run
        sheet, row = book.add_worksheet(answer.name), 0
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(schema.names):
            _write_cell(sheet, 0, column, name)
        for batch in answer.rows:
            check_fits_a_sheet(row + len(batch))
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
        text = str(value)
        if 2 * len(text) > CELL_UNITS and len(text.encode("utf-16-le")) > 2 * CELL_UNITS:
            raise InputError(
                f"row {row:,} has a cell of over {CELL_UNITS:,} characters, "
                "where an emoji counts as two: use csv"
            )
        # XlsxWriter takes text of this shape for its own rich-text markup, and would not escape it.
        if text.startswith("<r>") and text.endswith("</r>"):
            sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
        else:
            sheet.write_string(row, column, text)
