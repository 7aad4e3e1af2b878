"""`explain`: how a place is matched, how a file is split, and which bytes a question reads."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from postcrunch.analyses import analysis_class
from postcrunch.analyses.regions import Regions
from postcrunch.dialects import Hints
from postcrunch.dialects.zeeschuimer import without_request
from postcrunch.engine import executors
from postcrunch.engine.communicator import Communicator
from postcrunch.engine.extraction import Extractor, extractor
from postcrunch.engine.identify import Json, identify
from postcrunch.engine.projection import Projection
from postcrunch.engine.resources import MAX_WINDOW_BYTES
from postcrunch.engine.tasks import Span, Task, split_into_tasks
from postcrunch.errors import InputError
from postcrunch.native import Int32s
from postcrunch.scan import RECORD, Column, Path, Tape
from postcrunch.sources.chunks import Chunk, StreamView, windows
from postcrunch.sources.containers import Opener
from postcrunch.sources.entries import Entry, entries_of, expand
from postcrunch.sources.urls import name_of

Row = dict[str, Any]


def place(names: Iterable[str], gazetteer: str | None) -> list[Row]:
    """As for a post with no country code or type. `places --explain` goes by the posts' own."""
    regions = Regions(gazetteer=gazetteer)
    return [
        {
            "place": name,
            "region": found.region,
            "status": {"rural": "found", "none": "unknown"}.get(found.status, found.status),
            "steps": list(found.steps),
            "candidates": [dataclasses.asdict(x) for x in found.candidates],
        }
        for name, found in ((name, regions.verdict(name, None)) for name in names)
    ]


def _first_entry(source: str) -> Entry:
    for entry in entries_of(expand(source)[0], lambda _: False):
        return entry
    raise InputError(f"{name_of(source)} holds no files")


def split(source: str, workers: int) -> list[Row]:
    """Each worker's nominal range, and the record boundaries that it became."""
    entry, projection = _first_entry(source), Projection.of({}, Hints(), "entities")
    tasks = split_into_tasks([entry], projection, -(-(entry.size or 1) // max(workers, 2)))
    spans = [task for task in tasks if isinstance(task, Span)]
    if not spans:
        raise InputError(f"{name_of(source)} is not split: only plain, uncompressed JSON is")
    spans = spans if workers > 1 else [spans[0]._replace(stop=spans[0].size)]

    def perform(task: Task) -> executors.Outcome:
        return executors.perform(task, projection, MAX_WINDOW_BYTES, keep=lambda _: None)

    outcomes = list(map(perform, spans))
    executors.settle(outcomes, perform, Communicator())
    return [
        {
            "worker": span.number,
            "nominal_start": span.start,
            "nominal_stop": span.stop,
            "start": outcome.first,
            "stop": outcome.end,
            "moved": outcome.first - span.start,
            "found_by": "file start"
            if span.exact
            else "guess"
            if outcome.guessed is None
            else "neighbour",
            "records": outcome.ledger.read,
        }
        for span, outcome in zip(spans, outcomes, strict=True)
    ]


def scan(source: str, analysis: str = "authors", records: int = 2) -> list[Row]:
    """The first records, each cut into stretches that are read and stretches that are skipped."""
    projection = Projection.of(analysis_class(analysis)().needs(), Hints(), "entities")
    for document in Opener(lambda _: None, lambda _: None).documents(_first_entry(source)):
        layout = identify(document.stream.head, document.stream.is_short, projection)
        if isinstance(layout, Json):
            reader, view = (
                extractor(projection, layout.envelope),
                StreamView(document.stream.blocks()),
            )
            chunks = windows(document.name, view, reader.dispatcher.keys, window=1 << 20)
            traces = (row for chunk in chunks for row in _traces(reader, chunk))
            return list(itertools.islice(traces, records))
    raise InputError(f"{name_of(source)} holds no JSON that the scan reads")


def _traces(reader: Extractor, chunk: Chunk) -> Iterator[Row]:
    """The tape also marks keys that only other formats use. What is decoded counts as read."""
    reader.extract(chunk, lambda at: at.astype(np.int64))
    tape = chunk.tape
    computed = tape.computed()
    paths = (x for term in computed if isinstance(term, Column) for x in term.inputs)
    values = np.unique(
        np.concatenate([tape.nothing(1), *(tape[x] for x in paths if isinstance(x, Path))])
    )[1:]
    starts = tape.positions(values)
    values = values[~np.isin(tape.data[starts], list(b"{["))]  # entered, not decoded
    return (_trace(tape, x, values, -chunk.starts[0]) for x in tape[RECORD].tolist())


def _trace(tape: Tape, record: int, values: Int32s, origin: int) -> Row:
    whole = np.array([record], np.int32)
    start, end = int(tape.positions(whole)[0]), int(tape.ends(whole)[0])
    inner = values[(start < (starts := tape.positions(values))) & (starts < end)]
    spans = sorted(set(zip(tape.positions(inner).tolist(), tape.ends(inner).tolist(), strict=True)))

    def stretches() -> Iterator[Row]:
        cuts = [start, *(at for span in spans for at in span), end]
        for index, (begin, stop) in enumerate(itertools.pairwise(cuts)):
            yield {
                "read": index % 2 == 1,
                "text": without_request(tape.data[begin:stop].tobytes()).decode(errors="replace"),
            }

    read = sum(stop - begin for begin, stop in spans)
    return {
        "offset": origin + start,
        "bytes": end - start,
        "bytes_read": read,
        "stretches": list(stretches()) if read else [],  # it may be a direct message
    }
