"""One scanned chunk to rows of the model, through whichever dialects route its records."""

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.dialects import Table
from postcrunch.dialects.direct_messages import may_be_direct
from postcrunch.dialects.tables.binding import Binding
from postcrunch.dialects.tables.sheet import Header, Sheet, is_outside
from postcrunch.dialects.tables.sheet_rows import sheet_tables
from postcrunch.dialects.zeeschuimer import without_request
from postcrunch.engine.batches import Batch
from postcrunch.engine.dispatch import MAX_NESTING, Dispatcher, Parts, Route, parts_of
from postcrunch.engine.projection import KEYS, Projection
from postcrunch.engine.sieve import RULED_OUT
from postcrunch.model.ledger import Ledger, Rejection
from postcrunch.native import Int32s, Int64s
from postcrunch.native.arrays import offsets_of, strings, to_arrow, to_numpy, to_strings
from postcrunch.scan import RECORD, Column, Tape
from postcrunch.scan.keys import LeftOut
from postcrunch.scan.record import CAUSES, CUT, NOT_JSON
from postcrunch.scan.tape import Damage
from postcrunch.sources.chunks import Chunk

Order = Callable[[Int32s], Int64s]  # positions in a chunk to positions in the whole input


@dataclass
class Extraction:
    batches: list[Batch] = field(default_factory=list)
    ledger: Ledger = field(default_factory=Ledger)


class Extractor:
    def __init__(self, projection: Projection, envelope: str | None) -> None:
        self._needs, self.dispatcher = dict(projection.needs), Dispatcher(projection, envelope)

    def extract(self, chunk: Chunk, order: Order) -> Extraction:
        try:
            out = self._extract(chunk, order)
        except LeftOut:
            chunk.tape = chunk.tape.again(self.dispatcher.keys())
            out = self._extract(chunk, order)
        self.dispatcher.learn(chunk.tape)
        return out

    def _extract(self, chunk: Chunk, order: Order) -> Extraction:
        chunk.tape = self.dispatcher.fitted(chunk.tape)
        out = Extraction()
        self._reject(chunk, sorted(self._read(chunk.tape, order, out, 0)), out)
        for piece, open_arrays in zip(chunk.pieces, chunk.open_arrays, strict=True):
            if open_arrays and not piece.unit:
                out.ledger.unfinished[piece.name] += open_arrays
        return out

    def _read(self, tape: Tape, order: Order, out: Extraction, depth: int) -> list[Damage]:
        """Add a fitted tape's rows to the extraction, and return what is to be rejected."""
        bad = tape.damage()
        out.ledger.read += len(tape[RECORD]) + len(bad)
        for name, test in self.dispatcher.named_columns.items():
            out.ledger.columns_found[name] += int(tape[test].sum())
        for route in self.dispatcher.on(tape):
            if route.documents:
                bad += self._read_inside(tape, route, order, out, depth + 1)
                continue
            refuses = route.dialect.refuses
            out.ledger.recognised += 0 if refuses else len(tape[route.records])
            for items, is_post in route.parts.pages:
                more = np.diff(tape[items.offsets]) - (not is_post)
                out.ledger.read += int(np.maximum(more, 0).sum())
            out.ledger.read -= sum(len(tape[x.records]) for x in route.parts.unread)
            out.ledger.columns_found.update(x for x, test in route.parts.named if tape[test].any())
            for rows, test, cause, is_hidden in route.parts.broken:
                bad += _spans(tape, tape[rows][tape[test]], cause, hidden=refuses or is_hidden)
            if (sifted := route.parts.sifted) and len(hashes := tape[sifted.hashes]):
                out.batches.append(Batch(RULED_OUT, sifted.platform, hashes))
                out.ledger.filtered += len(hashes)
            for table, columns in route.parts.tables:
                unusable = _collect(tape, table, columns, order, out)
                bad += _spans(tape, unusable, "the post has no usable id")
        out.ledger.bad_values.update(tape.bad_values)
        return bad

    def _read_inside(
        self, tape: Tape, route: Route, order: Order, out: Extraction, depth: int
    ) -> list[Damage]:
        """A record that stands for others counts as those, or as itself if there are none."""
        if depth > MAX_NESTING:
            return _spans(tape, tape[route.records], "the record is encoded too many times")
        inner = self.dispatcher.inner(tape, route)

        def inner_order(at: Int32s) -> Int64s:
            if route.dialect.encoded:  # a string is longer than what it holds
                return order(inner.starts(at) + inner.bytes_before(at))
            return order(inner.starts(at)) + inner.records_before(at)

        cuts = inner.unnoticed_cuts()
        out.ledger.read += len(cuts) - inner.filled()
        return inner.on_outer(tape, self._read(inner.tape, inner_order, out, depth) + cuts)

    def _reject(self, chunk: Chunk, bad: list[Damage], out: Extraction) -> None:
        out.ledger.rejected += len(bad)
        out.ledger.rejections += [chunk.rejection(*x, exact=True) for x in bad[: Ledger.SHOWN]]
        if "rejected" not in self._needs:
            return
        settled = []
        for start, end, cause in bad:
            index, rejection = chunk.piece_at(start), chunk.rejection(start, end, cause, False)
            unfinished = cause == CAUSES[CUT] or (
                cause == CAUSES[NOT_JSON] and end == chunk.end_of(index)
            )
            if unfinished and not chunk.pieces[index].unit:
                out.ledger.tails.append((rejection.source, start - chunk.starts[index]))
                out.batches.append(rejected_batch([rejection], rejection.source))
            else:
                settled.append(rejection)
        out.batches += [rejected_batch(settled)] if settled else []


@functools.lru_cache(32)
def extractor(
    projection: Projection, envelope: str | None = None, binding: Binding | None = None
) -> Extractor:
    hints = dataclasses.replace(projection.hints, binding=binding)
    return Extractor(dataclasses.replace(projection, hints=hints), envelope)


@functools.lru_cache(32)
def _sheet_parts(projection: Projection, header: Header) -> Parts:
    return parts_of(sheet_tables(header, projection.hints), projection, None)


def extract_sheet(sheet: Sheet, header: Header, projection: Projection, order: Order) -> Extraction:
    out = Extraction(ledger=Ledger(read=sheet.size))
    for table, columns in _sheet_parts(projection, header).tables:
        if table.name == "posts" and is_outside(sheet, header, *projection.period):
            out.ledger.filtered += int(np.count_nonzero(sheet[table.rows]))
        else:
            _collect(sheet, table, columns, order, out)
    out.ledger.bad_values.update(sheet.bad_values)
    return out


def rejected_batch(rejections: list[Rejection], tail_of: str = "") -> Batch:
    """A file's half-written last record stands apart, so that a store can take it back."""
    *texts, given = zip(*rejections, strict=True)
    raws = [b"" if may_be_direct(raw) else without_request(raw) for raw in given]
    offsets = offsets_of(np.array([len(raw) for raw in raws]))
    raw = to_strings(offsets, np.frombuffer(b"".join(raws), np.uint8)).view(pa.binary())
    rows = pa.Table.from_arrays([*map(strings, texts), raw], schema=model.REJECTED)
    return Batch("rejected", tail_of, rows)


def _spans(tape: Tape, values: Int32s, cause: str, *, hidden: bool = False) -> list[Damage]:
    if not len(values):
        return []
    starts = tape.positions(values).tolist()
    ends = starts if hidden else tape.ends(values).tolist()
    return [Damage(start, end, cause) for start, end in zip(starts, ends, strict=True)]


def _collect(
    tape: Tape | Sheet, table: Table, columns: dict[str, Column], order: Order, out: Extraction
) -> Int32s:
    """Add a table's rows to the extraction, and return the posts that have no usable id."""
    values = tape[table.rows]
    if tape.is_nothing(values) or not values.any():
        return values[:0]
    arrays = {name: tape[column] for name, column in columns.items()}
    arrays = {name: array for name, array in arrays.items() if array is not None}
    keyed = to_numpy(arrays[KEYS[table.name]].is_valid())
    if (key := (id(values), model.ORDER)) not in tape.memo:  # tables may share their rows
        tape.memo[key] = to_arrow(order(tape.positions(values)))
    arrays[model.ORDER] = tape.memo[key]
    rows, kept = pa.Table.from_arrays(list(arrays.values()), list(arrays)), keyed & (values != 0)
    if isinstance(table.platform, str):
        platforms = {table.platform: kept}
    else:
        named = pc.dictionary_encode(tape[table.platform])
        codes = to_numpy(named.indices)
        platforms = {x: kept & (codes == i) for i, x in enumerate(named.dictionary.to_pylist())}
    for platform, chosen in platforms.items():
        if chosen.any():
            part = rows if chosen.all() else rows.filter(to_arrow(chosen))
            out.batches.append(Batch(table.name, platform, part))
    if table.name != "posts":
        return values[:0]
    out.ledger.posts += int(kept.sum())
    return values[~keyed & (values != 0)]
