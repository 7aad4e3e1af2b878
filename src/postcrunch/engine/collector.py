"""What one task does with its records, whatever their format: rows, in order, and a ledger."""

import time
from collections.abc import Iterable, Iterator

import numpy as np

from postcrunch.dialects.tables.binding import Binding
from postcrunch.engine.extraction import Extraction, Extractor, Order, extractor, rejected_batch
from postcrunch.engine.identify import Json
from postcrunch.engine.projection import Projection
from postcrunch.model import ORDER
from postcrunch.model.ledger import Finding, Ledger, Rejection
from postcrunch.native.arrays import pooled, to_numpy
from postcrunch.sources.chunks import STREAM_WINDOW_BYTES, Chunk, Piece, bundles

# A row's position is its task's number, then its place within the task in steps of eight bytes,
# which no two records share.
TASK_BITS, STEP_BITS = 37, 3
BUNDLE_PIECES = 20_000
FOUND_TABLES = "posts", "accounts", "edges"
TRIMMED = "of the lines had text around a record, and only the record was read"


class Collector:
    """`notes` has what belongs to no one extraction."""

    def __init__(self, task: int, projection: Projection, window: int) -> None:
        self.projection, self.window = projection, window
        self.bundle = min(window, STREAM_WINDOW_BYTES)
        self.notes, self.mapping_seconds = Extraction(), 0.0
        self._position = task << TASK_BITS
        self._is_for_store = "rejected" in dict(projection.needs)

    def order(self, size: int) -> Order:
        """For the next so many bytes."""
        base = self._position
        self._position += (size >> STEP_BITS) + 1
        return lambda at: np.add(at >> STEP_BITS, np.int64(base), out=pooled(len(at), np.int64))

    def reader(self, name: str, layout: Json) -> Extractor:
        self.note_guess(name, layout.binding)
        return extractor(self.projection, layout.envelope, layout.binding)

    def note_guess(self, name: str, binding: Binding | None) -> None:
        if binding and (guess := binding.guess()):
            self.notes.ledger.guesses[guess] = name
            self.note(name, "guess", guess)
        if binding and binding.layout:
            self.note(name, "layout", binding.layout)

    def note(self, name: str, kind: str, value: str, rows: int = 0) -> None:
        if self._is_for_store:
            self.notes.ledger.findings.append(Finding(name, kind, value, rows))

    def note_rows(self, name: str, extraction: Extraction) -> None:
        for table, platform, rows in extraction.batches:
            if table in FOUND_TABLES:
                self.note(name, table, platform, len(rows))

    def _note_documents(self, chunk: Chunk, base: int, extraction: Extraction) -> None:
        """Of a chunk of JSON whose positions start at `base`."""
        starts, names = base + (np.array(chunk.starts) >> STEP_BITS), [x.name for x in chunk.pieces]
        for name in names:
            self.note(name, "format", "JSON")
        for table, platform, rows in (x for x in extraction.batches if x.name in FOUND_TABLES):
            counts = np.array([len(rows)])
            if len(names) > 1:
                counts = np.bincount(np.searchsorted(starts, to_numpy(rows[ORDER]), "right") - 1)
            for at in np.flatnonzero(counts).tolist():
                self.note(names[at], table, platform, int(counts[at]))

    def extract(self, reader: Extractor, chunk: Chunk) -> Extraction:
        base, extraction = self._position, self._extract(reader, chunk)
        if self._is_for_store:
            self._note_documents(chunk, base, extraction)
        return extraction

    def _extract(self, reader: Extractor, chunk: Chunk) -> Extraction:
        began = time.perf_counter()
        extraction = reader.extract(chunk, self.order(len(chunk.tape.data)))
        if trimmed := chunk.tape.trimmed():
            extraction.ledger.bad_values[TRIMMED] += trimmed
        self.mapping_seconds += time.perf_counter() - began
        return extraction

    def with_last_rows(self, name: str, extractions: Iterable[Extraction]) -> Iterator[Extraction]:
        """A store takes a file's last rows back if the file grows."""
        last: dict[str, int] = {}
        for extraction in extractions:
            for table, _, rows in extraction.batches:
                if ORDER in rows.schema.names:
                    last[table] = max(last.get(table, 0), rows[ORDER][-1].as_py())
            yield extraction
        if last:
            self.notes.ledger.last_rows[name] = sorted(set(last.values()))

    def converted(self, items: Iterable[Piece | Rejection]) -> Iterator[Extraction]:
        """Of one document."""
        reader, size = extractor(self.projection), 0
        pieces: list[Piece] = []
        rejections: list[Rejection] = []

        def finish() -> Iterator[Extraction]:
            for chunk in bundles(pieces.copy(), reader.dispatcher.keys, self.window):
                self.note_rows(chunk.pieces[0].name, extraction := self._extract(reader, chunk))
                yield extraction
            if count := len(rejections):
                kept = [rejected_batch(rejections)] * self._is_for_store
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
            if size >= self.bundle or len(pieces) + len(rejections) >= BUNDLE_PIECES:
                yield from finish()
                size = 0
        yield from finish()
