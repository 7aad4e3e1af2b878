"""The one task body: a task's bytes to extractions, whatever executor runs it."""

import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from postcrunch.dialects import FileFormat
from postcrunch.engine.extraction import Extraction, Extractor, extractor, rejected_batch
from postcrunch.engine.identify import Json, Unknown, identify, may_hide_posts, opens_like_json
from postcrunch.engine.projection import Projection
from postcrunch.engine.tasks import Files, Span, Task
from postcrunch.errors import InputError
from postcrunch.model import ORDER
from postcrunch.model.ledger import Ledger, Rejection
from postcrunch.native.arrays import to_numpy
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
        self.first = self.end = -1
        self.mapping_seconds = 0.0

    def __iter__(self) -> Iterator[Extraction]:
        task = self._task
        yield from self._span(task) if isinstance(task, Span) else self._files(task)
        yield self._notes

    def _extract(self, reader: Extractor, chunk: Chunk) -> Extraction:
        began, base = time.perf_counter(), self._position
        self._position += (len(chunk.tape.data) >> STEP_BITS) + 1
        extraction = reader.extract(chunk, lambda at: base + (at.astype(np.int64) >> STEP_BITS))
        if trimmed := chunk.tape.trimmed():
            extraction.ledger.bad_values[TRIMMED] += trimmed
        self.mapping_seconds += time.perf_counter() - began
        return extraction

    def _span(self, span: Span) -> Iterator[Extraction]:
        reader = extractor(self._projection, span.layout.envelope)
        guess = None if span.exact else span.layout.indent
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

    def _unknown(self, stream: Stream) -> str | None:
        found = identify(stream.head, stream.is_short, self._projection)
        return found.seen if isinstance(found, Unknown) else None

    def _files(self, task: Files) -> Iterator[Extraction]:
        lose, encoding = self._notes.ledger.losses.append, self._projection.hints.encoding
        opener = Opener(self._advance, lose, encoding, self._unknown)
        small: list[Document] = []
        size = 0
        for entry in task.entries:
            with unchanged(entry.path, entry.stamp, check_at_end=False):  # see `Files.check`
                for document in opener.documents(entry):
                    is_small = document.stream.is_short and opens_like_json(document.stream.head)
                    if is_small:
                        small.append(document)
                        size += len(document.stream.head)
                    if not is_small or size >= self._bundle or len(small) >= BUNDLE_PIECES:
                        yield from self._small(small)
                        small, size = [], 0
                    if not is_small:
                        yield from self._document(document)
        yield from self._small(small)

    def _small(self, documents: list[Document]) -> Iterator[Extraction]:
        """Read short JSON documents in bundles, with one scan for each bundle."""
        reader, done = extractor(self._projection), 0
        pieces = [Piece(x.name, x.stream.head) for x in documents]
        for chunk in bundles(pieces, reader.dispatcher.keys, self._window):
            yield from self._bundled(documents[done : done + len(chunk.pieces)], reader, chunk)
            done += len(chunk.pieces)

    def _bundled(
        self, documents: list[Document], reader: Extractor, chunk: Chunk
    ) -> Iterator[Extraction]:
        """A bundle's rows. A document with no record of a known format is read by itself."""
        chunk.tape = reader.dispatcher.fitted(chunk.tape)
        known = np.zeros(len(documents), bool)
        record_starts = reader.dispatcher.known(chunk.tape)
        known[np.searchsorted(chunk.starts, record_starts, "right") - 1] = True
        known[may_hide_posts(chunk, reader.dispatcher, record_starts)] = False
        if known.all():
            yield self._extract(reader, chunk)
            return
        start = 0
        for odd in np.flatnonzero(~known).tolist():
            yield from self._small(documents[start:odd])
            yield from self._document(documents[odd])
            start = odd + 1
        yield from self._small(documents[start:])

    def _document(self, document: Document) -> Iterator[Extraction]:
        name, stream, ledger = document.name, document.stream, self._notes.ledger
        found = identify(stream.head, stream.is_short, self._projection)
        if isinstance(found, Json):
            reader = extractor(self._projection, found.envelope)
            view = StreamView(read_ahead(stream.blocks()))
            for chunk in windows(name, view, reader.dispatcher.keys, window=self._bundle):
                yield self._extract(reader, chunk)
        elif isinstance(found, FileFormat):
            ledger.recognised += 1
            last: dict[str, int] = {}  # a store takes these rows back if the file grows
            for extraction in self._converted(found.read(document, self._projection.hints)):
                for table, _, rows in extraction.batches:
                    if ORDER in rows.schema.names:
                        last[table] = max(last.get(table, 0), int(to_numpy(rows[ORDER]).max()))
                yield extraction
            ledger.last_rows[name] = sorted(set(last.values()))
        elif document.named and stream.head.strip():
            raise InputError(f"{name} {found.seen}")
        else:
            ledger.skipped.append((name, found.seen))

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
