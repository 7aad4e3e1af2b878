"""The one task body: a task's bytes to extractions, whatever executor runs it."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter

from postcrunch.dialects import FileFormat
from postcrunch.dialects.base import Section, TableFormat
from postcrunch.dialects.tables.sheet import TableFile
from postcrunch.engine.collector import BUNDLE_PIECES, Collector
from postcrunch.engine.extraction import Extraction, extractor
from postcrunch.engine.identify import (
    Format,
    Json,
    Unknown,
    identify,
    opens_like_json,
    plainly_known,
)
from postcrunch.engine.projection import Projection
from postcrunch.engine.raw_records import refuse_raw
from postcrunch.engine.siblings import Siblings, siblings
from postcrunch.engine.table_reading import read_document, read_span
from postcrunch.engine.tasks import Files, Span, Task
from postcrunch.errors import InputError
from postcrunch.model.ledger import Rejection
from postcrunch.native import Bools, Bytes
from postcrunch.sources.chunks import (
    Lost,
    Piece,
    StreamView,
    bundles,
    viewed,
    windows,
)
from postcrunch.sources.containers import Document, Opener
from postcrunch.sources.entries import Entry, any_remote
from postcrunch.sources.files import fetched_ahead
from postcrunch.sources.small_files import Joined, gathered
from postcrunch.sources.stamps import all_unchanged, unchanged
from postcrunch.sources.streams import Stream
from postcrunch.sources.threads import Share, read_ahead


def _pieces(documents: list[Document]) -> list[Piece]:
    return [Piece(x.name, x.stream.head) for x in documents]


class Reading:
    """Iterate for a task's extractions. Afterwards, `first` and `end` are a span's true bounds."""

    def __init__(
        self,
        task: Task,
        projection: Projection,
        window: int,
        advance: Callable[[int], None],
        threads: int = 1,
    ) -> None:
        self._task, self._projection = task, projection
        self._window, self._advance = window, advance
        self._rows = Collector(task.number, projection, window)
        lose, encoding = self._rows.notes.ledger.losses.append, projection.hints.encoding
        self._opener = Opener(advance, lose, encoding, self._unknown, Share(threads, window))
        self.opened = self._opener.documents
        # One of many tasks, each of several files, leaves no core idle for another thread.
        self._reads_ahead = threads > 1 or (isinstance(task, Files) and len(task.entries) == 1)
        self.first = self.end = -1

    @property
    def mapping_seconds(self) -> float:
        return self._rows.mapping_seconds

    def __iter__(self) -> Iterator[Extraction]:
        task = self._task
        if isinstance(task, Files):
            yield from self._files(task)
        elif isinstance(task.layout, Json):
            yield from self._span(task, task.layout)
        elif isinstance(task.layout, TableFile):
            self.first, self.end = yield from read_span(self._rows, task, task.layout)
            self._advance(task.bytes)
        else:
            yield from self._section(task, task.layout)
        yield self._rows.notes

    def _section(self, span: Span, section: Section) -> Iterator[Extraction]:
        name, rows = span.name, self._rows
        rows.notes.ledger.recognised += 1
        rows.note(name, "format", section.format)
        with viewed(span.path, span.size, span.stamp) as view:
            for extraction in rows.with_last_rows(name, rows.converted(section.read(name, view))):
                view.check()
                yield extraction
        self.first, self.end = span.start, span.stop
        self._advance(span.bytes)

    def _span(self, span: Span, layout: Json) -> Iterator[Extraction]:
        reader = self._rows.reader(span.name, layout)
        guess = None if span.exact else layout.indent
        done = span.start
        try:
            with viewed(span.path, span.size, span.stamp) as view:
                for chunk in windows(
                    span.name,
                    view,
                    reader.dispatcher.lean_keys,
                    span.start,
                    span.stop,
                    window=self._window,
                    guess_indent=guess,
                ):
                    view.check()  # a tape of changing bytes is not fit to decode
                    extraction = self._rows.extract(reader, chunk)
                    view.check()
                    yield extraction
                    first, self.end = (at - chunk.starts[0] for at in chunk.bounds)
                    self.first = first if self.first < 0 else self.first
                    self._advance(max(min(self.end, span.stop) - done, 0))
                    done = max(min(self.end, span.stop), done)
                    del chunk  # before the next is made
        except Lost:
            if span.exact:
                raise
            self.first = -1  # perhaps only a bad guess: it is read again from the true start

    def _unknown(self, stream: Stream) -> str | None:
        found = identify(stream.head, stream.is_short, self._projection)
        return found.seen if isinstance(found, Unknown) else None

    def _files(self, task: Files) -> Iterator[Extraction]:
        entries, window = task.entries, self._window
        found: Iterable[Joined | Entry] = entries
        if any_remote(entries):
            found = fetched_ahead(entries, window, self._advance)
        elif not self._projection.hints.encoding:
            found = gathered(entries, window, self._advance)
        with all_unchanged({x.path: x.stamp for x in entries if x.stamp}):
            for kind, group in itertools.groupby(found, type):
                yield from (self._joined if kind is Joined else self._apart)(group)  # type: ignore[arg-type]

    def _joined(self, runs: Iterable[Joined]) -> Iterator[Extraction]:
        for run in runs:
            contents = run.contents()
            pieces = [Piece(x.name, y) for x, y in zip(run.entries, contents, strict=True)]
            documents = map(self._opener.whole, run.entries, contents)
            yield from self._bundles(pieces, documents, run.data[:-1])

    def _apart(self, entries: Iterable[Entry]) -> Iterator[Extraction]:
        small: list[Document] = []
        size = 0
        for entry in entries:
            with unchanged(entry.path, entry.stamp, check_at_end=False):
                for document in self.opened(entry):
                    is_small = document.stream.is_short and opens_like_json(document.stream.head)
                    if is_small:
                        small.append(document)
                        size += len(document.stream.head)
                    if not is_small or size >= self._rows.bundle or len(small) >= BUNDLE_PIECES:
                        yield from self._bundles(_pieces(small), iter(small))
                        small, size = [], 0
                    if not is_small:
                        yield from self._unbundled(document)
        yield from self._bundles(_pieces(small), iter(small))

    def _bundles(
        self, pieces: list[Piece], documents: Iterator[Document], data: Bytes | None = None
    ) -> Iterator[Extraction]:
        """Short JSON documents, with one scan for each bundle. Most are needed only as pieces."""
        reader, done = extractor(self._projection), 0
        made = functools.cache(lambda: list(documents))
        for chunk in bundles(pieces, reader.dispatcher.keys, self._window, data):
            known = plainly_known(chunk, reader.dispatcher)
            if known.all():
                yield self._rows.extract(reader, chunk)
            else:
                yield from self._identified(made()[done : done + len(known)], known)
            done += len(known)

    def _identified(self, documents: list[Document], known: Bools) -> Iterator[Extraction]:
        """A document that is not plainly a platform's is identified by itself."""
        found = (Json(0) if x else self._identify(y) for x, y in zip(known, documents, strict=True))
        for layout, group in itertools.groupby(zip(found, documents, strict=True), itemgetter(0)):
            alike = [document for _, document in group]
            if isinstance(layout, Json):
                for document in alike:
                    reader = self._rows.reader(document.name, layout)
                for chunk in bundles(_pieces(alike), reader.dispatcher.keys, self._window):
                    yield self._rows.extract(reader, chunk)
            else:
                yield from (x for document in alike for x in self.document(document, layout))

    @functools.cached_property
    def _siblings(self) -> Siblings:
        first = self._task.first if isinstance(self._task, Files) else ()
        return siblings(first, self._projection)

    def _unbundled(self, document: Document) -> Iterator[Extraction]:
        if document.stream.is_short and (table := self._siblings.table_of(document)):
            return self.table(document, table)
        return self.document(document, self._identify(document))

    def _identify(self, document: Document) -> Format | Unknown:
        if document.stream.is_short and (layout := self._siblings.layout_of(document)):
            return layout
        return identify(document.stream.head, document.stream.is_short, self._projection)

    def document(self, document: Document, found: Format | Unknown) -> Iterator[Extraction]:
        name, stream, hints = document.name, document.stream, self._projection.hints
        if isinstance(found, Json):
            # Through a sieve few rows are left, and each window's fixed cost is most of the work.
            window = self._window if self._projection.sieve else 2 * self._rows.bundle
            window, blocks = min(window, self._window), stream.views()
            if self._reads_ahead:
                blocks = read_ahead(blocks, window)
            reader, view = self._rows.reader(name, found), StreamView(blocks)
            chunks = windows(name, view, reader.dispatcher.lean_keys, window=window)
            yield from map(functools.partial(self._rows.extract, reader), chunks)  # holds no chunk
        elif isinstance(found, FileFormat):
            if not opens_like_json(stream.head):
                refuse_raw(self._projection.of_posts, f"{name} is no JSON")
            self._rows.notes.ledger.recognised += 1
            self._rows.note(name, "format", found.name)
            yield from self._rows.with_last_rows(
                name, self._rows.converted(found.read(document, hints))
            )
        elif isinstance(found, TableFormat):
            yield from self.table(document, found.open(document, hints))
        elif document.named and stream.head.strip():
            raise InputError(f"{name} {found.seen}")
        else:
            self._rows.notes.ledger.skipped.append((name, found.seen))

    def table(self, document: Document, table: TableFile | Rejection) -> Iterator[Extraction]:
        return read_document(self._rows, document, table)
