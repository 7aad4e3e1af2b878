"""A table's sheets to extractions: a range of a file on disk, or a whole document."""

import functools
import itertools
import time
from collections.abc import Generator, Iterator

from postcrunch.dialects.tables.sheet import ROW_STEP, Damaged, Header, Part, Sheet, TableFile
from postcrunch.engine.collector import Collector
from postcrunch.engine.extraction import Extraction, extract_sheet
from postcrunch.engine.projection import Projection
from postcrunch.engine.raw_records import refuse_raw
from postcrunch.engine.tasks import Span
from postcrunch.errors import InputError
from postcrunch.model.ledger import Rejection
from postcrunch.sources.chunks import StreamView, viewed
from postcrunch.sources.containers import Document
from postcrunch.sources.threads import read_ahead


def read_span(
    rows: Collector, span: Span, table: TableFile
) -> Generator[Extraction, None, tuple[int, int]]:
    """Returns the span's true bounds."""
    with viewed(span.path, span.size, span.stamp) as view:
        about = span.name, view, rows.projection.hints, rows.window
        part = Part(*about, span.start, span.stop, span.exact, span.path, span.size, span.stamp)
        try:
            for extraction in rows.with_last_rows(part.name, _extractions(rows, table, part)):
                view.check()
                yield extraction
        except InputError:
            view.check()
            if span.exact:
                raise
            return -1, -1  # perhaps only a bad guess: it is read again from the true start
    return part.first, part.end


def read_document(
    rows: Collector, document: Document, table: TableFile | Rejection
) -> Iterator[Extraction]:
    if isinstance(table, Rejection):
        return rows.converted([table])
    blocks = document.stream.blocks()
    view = StreamView(blocks if document.stream.is_short else read_ahead(blocks, rows.bundle))
    about = document.name, view, rows.projection.hints, rows.window
    part = Part(*about, path=document.path, stamp=document.stamp)
    return rows.with_last_rows(document.name, _extractions(rows, table, part))


@functools.lru_cache(32)
def _likely_columns(_: Projection, __: Header) -> dict[int, float]:
    """Shared by all tasks that ask the same of a table. It changes only how fast they read."""
    return {}


def _extractions(rows: Collector, table: TableFile, part: Part) -> Iterator[Extraction]:
    part.likely = _likely_columns(rows.projection, table.header)
    refuse_raw(rows.projection.of_posts, f"{part.name} is no JSON")
    rows.note_guess(part.name, table.header.binding)
    rows.note(part.name, "format", table.format)
    for column in table.header.binding.ignored(table.header.names):
        rows.note(part.name, "ignored", column)
    rows.notes.ledger.recognised += 1
    rows.notes.ledger.columns_found.update(name for _, name in part.hints.column)
    for kind, items in itertools.groupby(table.sheets(part), type):
        if kind is Rejection:
            yield from rows.converted(x for x in items if isinstance(x, Rejection))
        for sheet in (x for x in items if isinstance(x, Sheet)):
            yield from _of_sheet(rows, part.name, sheet, table.header)


def _of_sheet(rows: Collector, name: str, sheet: Sheet, header: Header) -> Iterator[Extraction]:
    began, order = time.perf_counter(), rows.order(sheet.size * ROW_STEP)
    try:
        extraction = extract_sheet(sheet, header, rows.projection, order)
    except Damaged as damage:
        yield from rows.converted(damage.rejections)
    else:
        rows.mapping_seconds += time.perf_counter() - began
        rows.note_rows(name, extraction)
        yield extraction
