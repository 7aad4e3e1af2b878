"""A CSV file as sheets, from any row on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.dialects.base import Hints, TableFormat
from postcrunch.dialects.tables import sample
from postcrunch.dialects.tables.cells import valid_text
from postcrunch.dialects.tables.csv_cells import Cells, CsvSheet
from postcrunch.dialects.tables.csv_header import find_header
from postcrunch.dialects.tables.csv_mending import Framing
from postcrunch.dialects.tables.csv_rows import Fault, Splitter
from postcrunch.dialects.tables.fitting import are_ruined
from postcrunch.dialects.tables.guessing import bind_table
from postcrunch.dialects.tables.names import recognised
from postcrunch.dialects.tables.sheet import Header, Part, Sheet, TableFile
from postcrunch.dialects.tables.sheet_rows import privacy_columns
from postcrunch.errors import NOT_UTF8, InputError
from postcrunch.model.ledger import Rejection
from postcrunch.native import Bools
from postcrunch.native.arrays import list_offsets, string_buffers, strings, to_numpy
from postcrunch.sources.chunks import StreamView, Viewable
from postcrunch.sources.containers import Document

LINES_COUNTED_BYTES = 16 << 20  # a row past these is named by its byte, which any worker knows


@dataclass(frozen=True)
class Csv(TableFile):
    framing: Framing
    start: int  # of its first row
    has_keys: bool  # its rows need no numbers to be told apart
    format = "CSV"

    @property
    def can_split(self) -> bool:
        return self.has_keys

    def sheets(self, part: Part) -> Iterator[Sheet | Rejection]:
        header, private = self.header, privacy_columns(self.header)
        kept = (place[0] for place in map(header.kept, part.hints.keep) if place)
        checked = {header.names.index(x) for x in (*header.binding.columns(), *private, *kept)}
        splitter = Splitter(part.view, self.framing, checked, self._keys())
        start, number = max(part.start, self.start), 1
        if not part.is_exact and start > self.start:
            start = splitter.likely_start(start)
        part.first = part.end = start
        lines = _Lines(part.view, self.framing.newline, start)
        batches = splitter.batches(start, part.stop, part.window, part.likely)
        for cells, copies, offsets, faults, end in batches:
            part.end = end
            numbers = offsets if self.has_keys else np.arange(number, number + len(offsets))
            sheet = CsvSheet(cells, copies, header.names, numbers, part.likely)
            number += len(offsets)
            if sheet.size:
                sheet.rows[self._repeated_headers(part.name, sheet)] = 0
                yield sheet
            for fault in faults:
                # A damaged row cannot show that it is no direct message.
                raw = b"" if private else fault.raw
                yield Rejection(part.name, lines.place(fault), fault.cause, raw)
            lines.reach(end)

    def _keys(self) -> set[int]:
        """The columns that name a post or an account."""
        seen = {} if self.framing.trusted else self.header.binding.seen()
        keys = (y for x, y in seen.items() if model.is_id(x) or x.endswith("handle"))
        return {self.header.names.index(cell.places[0][0]) for found in keys for cell in found}

    def _repeated_headers(self, name: str, sheet: CsvSheet) -> Bools | slice:
        """Where files were joined. A header in another order would shift every cell below it."""
        names, binding = self.header.names, self.header.binding
        firsts = [x[0].places[0][0] for x in binding.seen().values()]
        offsets, data = string_buffers(first := sheet.at((firsts[0],)))
        if not len(data) or not (data.take(offsets[:-1], mode="clip") > ord("9")).any():
            return slice(0)
        spellings = strings([*names, *("\ufeff" + x for x in names), f'\ufeff"{names[0]}"'])
        found = to_numpy(pc.is_in(first, spellings))
        used = sorted(set(map(names.index, firsts)))
        cells = sheet.cells.rows(np.flatnonzero(found))
        rows = zip(*(cells.column(at).to_pylist() for at in used), strict=True)
        for index, row in zip(np.flatnonzero(found), rows, strict=True):
            given = [(x or "").lstrip("\ufeff").strip('"') for x in row]
            found[index] = given == [names[at] for at in used]
            if not found[index] and len(set(given) & set(names)) == len(used) > 1:
                raise InputError(
                    f"{name} has a second header, with its columns in another order: "
                    "give the files that were joined one by one"
                )
        return found


class _Lines:
    """The lines of a file's start. It is looked at first, since a stream cannot go back."""

    def __init__(self, view: Viewable, newline: bytes, start: int) -> None:
        self._start = view.view(0, LINES_COUNTED_BYTES)[0] if start < LINES_COUNTED_BYTES else None
        self._newline, self._at, self._line = ord(newline), 0, 1

    def reach(self, end: int) -> None:
        if end >= LINES_COUNTED_BYTES:
            self._start = None

    def place(self, fault: Fault) -> str:
        if self._start is None or fault.start >= LINES_COUNTED_BYTES:
            return f"byte {fault.start:,}"
        self._line += int((self._start[self._at : fault.start] == self._newline).sum())
        self._at = fault.start
        return f"line {self._line:,}"


def _first_rows(document: Document, framing: Framing, start: int) -> Cells:
    """Those of the head. A bad byte costs only its cell here."""
    head = document.stream.head
    splitter = Splitter(StreamView(iter([head])), framing, set(), set())
    for cells, *_ in splitter.batches(start, len(head), len(head), {}):
        is_cut = len(cells.starts) > 1 and not document.stream.is_short
        return cells.rows(np.arange(min(len(cells.starts) - is_cut, sample.ROWS)))
    none = np.empty(0, np.int32)
    return Cells(np.empty(0, np.uint8), np.empty(0, np.uint8), none, none, splitter.state)


def opened(document: Document, hints: Hints) -> Csv:
    head, line = document.stream.head, find_header(document.stream.head, hints)
    assert line
    names, layout = tuple(line.names), hints.layout or recognised(line.names)
    first_end = re.search(rb"\r++(?!\n)|\n", head[max(line.end - 1, 0) :])
    newline = b"\r" if first_end and first_end[0].startswith(b"\r") else b"\n"
    separator = line.separator.encode()
    framing = Framing(separator, newline, len(names), line.spaced, layout.is_ours, layout.ragged)
    rows, unreadable = _first_rows(document, framing, line.end), set[int]()

    def read(name: str) -> pa.Array:
        found = rows.column(names.index(name))
        texts = valid_text(*string_buffers(found))
        unreadable.update(
            np.flatnonzero(np.diff(list_offsets(texts)) != np.diff(list_offsets(found)))
        )
        return texts

    given = sample.Sample(names, read)
    binding = bind_table(document.name, given, hints)
    if document.named and 2 * len(unreadable) > len(rows.starts):
        raise InputError(f"{document.name} is {NOT_UTF8}")
    ids = [given.filled(x.places[0]) for x in binding.cells("id")]
    has_keys = any(2 * len(x) > len(rows.starts) and not are_ruined(x) for x in ids)
    is_signed = binding.has("author_id", "author_handle")
    has_keys |= is_signed and binding.has("created_at") and binding.has("text")
    return Csv(Header(names, binding, True, line.replaced), framing, line.end, has_keys)


FORMAT = TableFormat(lambda head, hints: bool(find_header(head, hints)), opened, rank=90)
