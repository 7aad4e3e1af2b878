"""The one task body: a task's bytes to extractions, whatever executor runs it."""

import functools
import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from pathlib import Path

import numpy as np

from postcrunch.dialects import FileFormat
from postcrunch.dialects.base import Section, TableFormat
from postcrunch.dialects.tables.binding import Binding
from postcrunch.dialects.tables.sheet import ROW_STEP, Damaged, Header, Part, Sheet, TableFile
from postcrunch.engine.extraction import (
    Extraction,
    Extractor,
    Order,
    extract_sheet,
    extractor,
    rejected_batch,
)
from postcrunch.engine.identify import (
    Format,
    Json,
    Unknown,
    identify,
    may_hide_posts,
    opens_like_json,
)
from postcrunch.engine.projection import Projection
from postcrunch.engine.tasks import Files, Span, Task
from postcrunch.errors import InputError
from postcrunch.model import ORDER
from postcrunch.model.ledger import Ledger, Rejection
from postcrunch.native.arrays import pooled
from postcrunch.sources.chunks import (
    STREAM_WINDOW_BYTES,
    Chunk,
    FileView,
    Lost,
    Piece,
    StreamView,
    bundles,
    windows,
)
from postcrunch.sources.containers import Document, Opener
from postcrunch.sources.stamps import unchanged
from postcrunch.sources.streams import Stream, read_ahead

# A row's position is its task's number, then its place within the task in steps of eight bytes,
# which no two records share.
TASK_BITS, STEP_BITS = 37, 3
BUNDLE_PIECES = 20_000
TRIMMED = "of the lines had text around a record, and only the record was read"


@functools.lru_cache(32)
def _likely_columns(_: Projection, __: Header) -> dict[int, float]:
    """Shared by all tasks that ask the same of a table. It changes only how fast they read."""
    return {}


class Reading:
    """Iterate for a task's extractions. Afterwards, `first` and `end` are a span's true bounds."""

    def __init__(
        self, task: Task, projection: Projection, window: int, advance: Callable[[int], None]
    ) -> None:
        self._task, self._projection = task, projection
        self._window, self._advance = window, advance
        self._bundle = min(window, STREAM_WINDOW_BYTES)
        self._position = task.number << TASK_BITS
        self._notes = Extraction()
        lose, encoding = self._notes.ledger.losses.append, projection.hints.encoding
        self.opened = Opener(advance, lose, encoding, self._unknown).documents
        self.first = self.end = -1
        self.mapping_seconds = 0.0

    def __iter__(self) -> Iterator[Extraction]:
        task = self._task
        if isinstance(task, Files):
            yield from self._files(task)
        elif isinstance(task.layout, Json):
            yield from self._span(task, task.layout)
        elif isinstance(task.layout, TableFile):
            yield from self._table_span(task, task.layout)
        else:
            yield from self._section(task, task.layout)
        yield self._notes

    def _order(self, size: int) -> Order:
        """For the next so many bytes."""
        base = self._position
        self._position += (size >> STEP_BITS) + 1
        return lambda at: np.add(at >> STEP_BITS, np.int64(base), out=pooled(len(at), np.int64))

    def _reader(self, name: str, layout: Json) -> Extractor:
        self._note_guess(name, layout.binding)
        return extractor(self._projection, layout.envelope, layout.binding)

    def _note_guess(self, name: str, binding: Binding | None) -> None:
        if binding and (guess := binding.guess()):
            self._notes.ledger.guesses[guess] = name

    def _extract(self, reader: Extractor, chunk: Chunk) -> Extraction:
        began = time.perf_counter()
        extraction = reader.extract(chunk, self._order(len(chunk.tape.data)))
        if trimmed := chunk.tape.trimmed():
            extraction.ledger.bad_values[TRIMMED] += trimmed
        self.mapping_seconds += time.perf_counter() - began
        return extraction

    def _span(self, span: Span, layout: Json) -> Iterator[Extraction]:
        reader = self._reader(span.stands_for or span.path, layout)
        guess = None if span.exact else layout.indent
        done = span.start
        try:
            with unchanged(span.path, span.stamp), Path(span.path).open("rb") as file:
                view = FileView(file, span.size, span.stamp)
                for chunk in windows(
                    span.stands_for or span.path,
                    view,
                    reader.dispatcher.keys,
                    span.start,
                    span.stop,
                    window=self._window,
                    guess_indent=guess,
                ):
                    view.check()  # a tape of changing bytes is not fit to decode
                    extraction = self._extract(reader, chunk)
                    view.check()
                    yield extraction
                    first, self.end = (at - chunk.starts[0] for at in chunk.bounds)
                    self.first = first if self.first < 0 else self.first
                    self._advance(max(min(self.end, span.stop) - done, 0))
                    done = max(min(self.end, span.stop), done)
        except Lost:
            if span.exact:
                raise
            self.first = -1  # perhaps only a bad guess: it is read again from the true start

    def _section(self, span: Span, section: Section) -> Iterator[Extraction]:
        name = span.stands_for or span.path
        self._notes.ledger.recognised += 1
        with unchanged(span.path, span.stamp), Path(span.path).open("rb") as file:
            view = FileView(file, span.size, span.stamp)
            for extraction in self._with_last_rows(name, self._converted(section.read(name, view))):
                view.check()
                yield extraction
        self.first, self.end = span.start, span.stop
        self._advance(span.bytes)

    def _table_span(self, span: Span, table: TableFile) -> Iterator[Extraction]:
        with unchanged(span.path, span.stamp), Path(span.path).open("rb") as file:
            view = FileView(file, span.size, span.stamp)
            about = span.stands_for or span.path, view, self._projection.hints, self._window
            part = Part(*about, span.start, span.stop, span.exact, span.path, span.size)
            try:
                for extraction in self._with_last_rows(part.name, self._sheets(table, part)):
                    view.check()
                    yield extraction
            except InputError:
                view.check()
                if span.exact:
                    raise
                part.first = -1  # perhaps only a bad guess: it is read again from the true start
        self.first, self.end = part.first, part.end
        self._advance(span.bytes)

    def _sheets(self, table: TableFile, part: Part) -> Iterator[Extraction]:
        self._note_guess(part.name, table.header.binding)
        part.likely = _likely_columns(self._projection, table.header)
        self._notes.ledger.recognised += 1
        self._notes.ledger.columns_found.update(name for _, name in part.hints.column)
        for is_sheet, items in itertools.groupby(
            table.sheets(part), lambda x: isinstance(x, Sheet)
        ):
            for item in items if is_sheet else ():
                assert isinstance(item, Sheet)
                yield from self._sheet(item, table.header)
            if not is_sheet:
                yield from self._converted(x for x in items if isinstance(x, Rejection))

    def _sheet(self, sheet: Sheet, header: Header) -> Iterator[Extraction]:
        began, order = time.perf_counter(), self._order(sheet.size * ROW_STEP)
        try:
            extraction = extract_sheet(sheet, header, self._projection, order)
        except Damaged as damage:
            yield from self._converted(damage.rejections)
        else:
            self.mapping_seconds += time.perf_counter() - began
            yield extraction

    def _unknown(self, stream: Stream) -> str | None:
        found = identify(stream.head, stream.is_short, self._projection)
        return found.seen if isinstance(found, Unknown) else None

    def _files(self, task: Files) -> Iterator[Extraction]:
        small: list[Document] = []
        size = 0
        for entry in task.entries:
            with unchanged(entry.path, entry.stamp, check_at_end=False):  # see `Files.check`
                for document in self.opened(entry):
                    is_small = document.stream.is_short and opens_like_json(document.stream.head)
                    if is_small:
                        small.append(document)
                        size += len(document.stream.head)
                    if not is_small or size >= self._bundle or len(small) >= BUNDLE_PIECES:
                        yield from self._small(small)
                        small, size = [], 0
                    if not is_small:
                        yield from self.document(document, self._identify(document))
        yield from self._small(small)

    def _small(self, documents: list[Document], layout: Json | None = None) -> Iterator[Extraction]:
        """Read short JSON documents in bundles, with one scan for each bundle."""
        reader = self._reader(documents[-1].name, layout) if layout else extractor(self._projection)
        pieces, done = [Piece(x.name, x.stream.head) for x in documents], 0
        for chunk in bundles(pieces, reader.dispatcher.keys, self._window):
            if layout:
                yield self._extract(reader, chunk)
            else:
                yield from self._bundled(documents[done : done + len(chunk.pieces)], reader, chunk)
            done += len(chunk.pieces)

    def _bundled(
        self, documents: list[Document], reader: Extractor, chunk: Chunk
    ) -> Iterator[Extraction]:
        """A bundle's rows. A document that is not plainly a platform's is identified by itself."""
        chunk.tape = reader.dispatcher.fitted(chunk.tape)
        known = np.zeros(len(documents), bool)
        record_starts = reader.dispatcher.known(chunk.tape)
        known[np.searchsorted(chunk.starts, record_starts, "right") - 1] = True
        known[may_hide_posts(chunk, reader.dispatcher, record_starts)] = False
        unsettled = chunk.tape.positions(np.concatenate(reader.dispatcher.unsettled(chunk.tape)))
        known[np.searchsorted(chunk.starts, unsettled, "right") - 1] = False
        if known.all():
            yield self._extract(reader, chunk)
            return
        found = (Json(0) if x else self._identify(y) for x, y in zip(known, documents, strict=True))
        for layout, group in itertools.groupby(zip(found, documents, strict=True), itemgetter(0)):
            alike = [document for _, document in group]
            if isinstance(layout, Json):
                yield from self._small(alike, layout)
            else:
                yield from (x for document in alike for x in self.document(document, layout))

    def _identify(self, document: Document) -> Format | Unknown:
        return identify(document.stream.head, document.stream.is_short, self._projection)

    def document(self, document: Document, found: Format | Unknown) -> Iterator[Extraction]:
        name, stream, hints = document.name, document.stream, self._projection.hints
        if isinstance(found, Json):
            reader, view = self._reader(name, found), StreamView(read_ahead(stream.blocks()))
            for chunk in windows(name, view, reader.dispatcher.keys, window=self._bundle):
                yield self._extract(reader, chunk)
        elif isinstance(found, FileFormat):
            self._notes.ledger.recognised += 1
            yield from self._with_last_rows(name, self._converted(found.read(document, hints)))
        elif isinstance(found, TableFormat):
            yield from self._with_last_rows(name, self.table(document, found.open(document, hints)))
        elif document.named and stream.head.strip():
            raise InputError(f"{name} {found.seen}")
        else:
            self._notes.ledger.skipped.append((name, found.seen))

    def table(self, document: Document, table: TableFile | Rejection) -> Iterator[Extraction]:
        if isinstance(table, Rejection):
            return self._converted([table])
        view = StreamView(read_ahead(document.stream.blocks()))
        part = Part(document.name, view, self._projection.hints, self._window, path=document.path)
        return self._sheets(table, part)

    def _with_last_rows(self, name: str, extractions: Iterable[Extraction]) -> Iterator[Extraction]:
        """A store takes a file's last rows back if the file grows."""
        last: dict[str, int] = {}
        for extraction in extractions:
            for table, _, rows in extraction.batches:
                if ORDER in rows.schema.names:
                    last[table] = max(last.get(table, 0), rows[ORDER][-1].as_py())
            yield extraction
        if last:
            self._notes.ledger.last_rows[name] = sorted(set(last.values()))

    def _converted(self, items: Iterable[Piece | Rejection]) -> Iterator[Extraction]:
        reader, size = extractor(self._projection), 0
        pieces: list[Piece] = []
        rejections: list[Rejection] = []

        def finish() -> Iterator[Extraction]:
            for chunk in bundles(pieces.copy(), reader.dispatcher.keys, self._window):
                yield self._extract(reader, chunk)
            if count := len(rejections):
                kept = [rejected_batch(rejections)] * ("rejected" in dict(self._projection.needs))
                shown = rejections[: Ledger.SHOWN]
                yield Extraction(kept, Ledger(read=count, rejected=count, rejections=shown))
            pieces.clear()
            rejections.clear()

        for item in items:
            if isinstance(item, Rejection):
                rejections.append(item)
            else:
                pieces.append(item)
            size += len(item.raw if isinstance(item, Rejection) else item.data)
            if size >= self._bundle or len(pieces) + len(rejections) >= BUNDLE_PIECES:
                yield from finish()
                size = 0
        yield from finish()
