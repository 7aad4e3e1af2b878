"""A program: a workbook on standard input to its sheets as CSV, in messages on standard output.

calamine allocates the whole rectangle around a sheet's cells, and aborts its process if it cannot.
So it runs apart, under a memory limit. To start quickly, this file imports little of the package.
"""

import csv
import io
import itertools
import marshal
import sys
from collections.abc import Iterator
from datetime import date, time
from typing import Any

from postcrunch import system

MAX_MEMORY_BYTES, MAX_CELLS = 2 << 30, 20_000_000
SHEET, ROWS, DAMAGED, ENCRYPTED, TOO_LARGE, NO_MEMORY = range(6)  # the kinds of message
BLOCK_CELLS = 1 << 14

Message = tuple[int, bytes]


def spelled(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, int | float) and abs(cell) >= 1e15:
        # A spreadsheet keeps 15 digits. Written out in full, the rest would pass for an id's.
        digits, _, exponent = f"{cell:.14E}".partition("E")
        return f"{digits.rstrip('0').rstrip('.')}E{exponent}"
    return cell.isoformat() if isinstance(cell, date | time) else str(cell).removesuffix(".0")


def _csv_blocks(sheet: Any) -> Iterator[bytes]:
    """From the first row and column that hold anything."""
    filled = itertools.dropwhile(lambda row: row.count("") == len(row), sheet.iter_rows())
    rows = (map(spelled, row[-sheet.width :]) for row in filled)
    while block := list(itertools.islice(rows, BLOCK_CELLS // sheet.width + 1)):
        csv.writer(text := io.StringIO()).writerows(block)
        yield text.getvalue().encode(errors="replace")


def _sheets() -> Iterator[Message]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    for name in (x.name for x in book.sheets_metadata if x.typ == SheetTypeEnum.WorkSheet):
        yield SHEET, name.encode()
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        except CalamineError as error:
            is_large = str(error).startswith("Cell limit exceeded")  # it has no class of its own
            yield (TOO_LARGE, b"") if is_large else (DAMAGED, str(error).encode())
            continue
        if sheet.height * sheet.width > MAX_CELLS:
            yield TOO_LARGE, b""
        elif sheet.width:
            yield from ((ROWS, block) for block in _csv_blocks(sheet))
        del sheet  # before the next is loaded


def _messages() -> Iterator[Message]:
    from python_calamine import PasswordError

    try:
        yield from _sheets()
    except PasswordError:
        yield ENCRYPTED, b""
    except MemoryError:
        yield NO_MEMORY, b""
    except GeneratorExit:
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        yield DAMAGED, str(error).encode()


def main() -> None:
    system.limit_memory(MAX_MEMORY_BYTES)
    for message in _messages():
        marshal.dump(message, sys.stdout.buffer)


if __name__ == "__main__":
    main()
