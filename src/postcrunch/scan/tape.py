"""One buffer, scanned: its records, its damage, and the values found in it."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from postcrunch.errors import InputError
from postcrunch.native import Bytes, Int32s, Int64s
from postcrunch.scan import frame
from postcrunch.scan.keys import Keys
from postcrunch.scan.marks import new_marks
from postcrunch.scan.navigate import find_ends, read_field
from postcrunch.scan.record import CAUSES, CUT, ENTRY, HEAD_STEP, KEY, POSITION, STACK
from postcrunch.scan.unfinished import is_half_written

MAX_BUFFER_BYTES = (1 << 31) - (1 << 20)  # positions are 32 bits wide


class Damage(NamedTuple):
    start: int
    end: int
    cause: str


class Walk(NamedTuple):
    """How far one walk came. `first` and `end` are where a record starts, or the data ends."""

    first: int
    end: int
    finished: bool  # else it needs bytes past the buffer, or is lost
    lost: bool  # no record starts within reach of `end`
    open_arrays: int
    indent: int


class Term:
    """A step from values to values. It says what it wants, and is computed once for each tape."""

    def __init__(self, compute: Callable[..., Any], *inputs: "Term") -> None:
        self.compute, self.inputs = compute, inputs
        self.may_use: tuple[Term, ...] = ()  # terms that `compute` asks the tape for as needed


class Tape:
    def __init__(self, data: Bytes, keys: Keys) -> None:
        if len(data) > MAX_BUFFER_BYTES:
            raise InputError("cannot scan more than 2 GB at once")
        self.data, self.keys = data, keys
        # Pages that are never written cost nothing. Entry 0 stands for every missing value.
        self.entries = np.empty(len(data) // 4 + 1024, np.int32)
        self.entries[:ENTRY] = 0
        self.heads = np.empty(len(self.entries) * HEAD_STEP, np.uint8)
        self.seen = np.zeros(len(keys.nodes) + 1, np.uint8)
        self.origins = np.zeros(1, np.int64)  # where in `data` each document starts, or would
        self.bad_values: Counter[str] = Counter()
        self._records = np.empty(len(self.entries) // ENTRY, np.int32)
        self._progress = np.zeros(frame.FIRST + 1, np.int64)
        self._progress[frame.USED] = ENTRY
        self._scratch: tuple[Int64s, Bytes, Int64s] = *new_marks(), np.empty(STACK, np.int64)
        self._results: dict[Term, Any] = {}
        self._nothing: dict[int, Int32s] = {}
        self.memo: dict[tuple[Any, ...], Any] = {}  # by the identity of values, which terms share

    def walk(
        self,
        start: int = 0,
        stop: int | None = None,
        *,
        end: int | None = None,
        final: bool = True,
        guess_indent: int | None = None,
    ) -> Walk:
        """Add the records that start from `start` and before `stop`, reading no further than `end`.

        With `guess_indent`, `start` may be anywhere, and the first record is searched for.
        """
        data, progress = self.data[:end], self._progress
        progress[[frame.AT, frame.FIRST, frame.OPEN_ARRAYS]] = start, start, 0
        progress[[frame.GUESS, frame.INDENT]] = guess_indent is not None, guess_indent or 0
        stop = len(data) if stop is None else stop
        before = progress.copy()
        status = self._advance(data, stop, final)
        if final and (cut := self._half_written(data, before)) is not None:
            progress[:] = before  # walk again, and let that record have all that is left
            status = self._advance(data, cut + 1, final)
            last = self._records[progress[frame.RECORDS] - 1]
            self.entries[last + ENTRY + POSITION] = progress[frame.AT] = len(data)
        first, at, open_arrays, indent = progress[
            [frame.FIRST, frame.AT, frame.OPEN_ARRAYS, frame.INDENT]
        ].tolist()
        return Walk(first, at, status == frame.DONE, status == frame.LOST, open_arrays, indent)

    def _advance(self, data: Bytes, stop: int, final: bool) -> int:
        while True:
            room = *self._scratch, self.entries, self.heads, self.seen, self._records
            (slots, spellings, names), progress = self.keys.tables, self._progress
            status = frame.walk(data, stop, final, progress, slots, spellings, names, *room)
            if status != frame.NEEDS_TAPE:
                return status
            self.entries, self._records = np.tile(self.entries, 2), np.tile(self._records, 2)
            self.heads = np.tile(self.heads, 2)

    def _half_written(self, data: Bytes, before: Int64s) -> int | None:
        """Where the walk since `before` took part of an unfinished record for another."""
        if self._progress[frame.DAMAGED] == before[frame.DAMAGED]:
            return None
        found = self._records[before[frame.RECORDS] : self._progress[frame.RECORDS]]
        for entry in found[self.entries[found + KEY] == -CUT].tolist():
            start, end = self.entries[[entry + POSITION, entry + ENTRY + POSITION]].tolist()
            if end < len(data) and is_half_written(data, start, end):
                return start
        return None

    def computed(self) -> list[Term]:
        return list(self._results)

    @property
    def buffers(self) -> tuple[Bytes, Int32s, Bytes]:
        return self.data, self.entries, self.heads

    def records(self) -> Int32s:
        found = self._records[: self._progress[frame.RECORDS]]
        return found[self._field(found, KEY) == 0] if self._progress[frame.DAMAGED] else found

    def damage(self) -> list[Damage]:
        found = self._records[: self._progress[frame.RECORDS] * (self._progress[frame.DAMAGED] > 0)]
        broken = found[self.entries[found + KEY] < 0]
        fields = (self.entries[broken + field].tolist() for field in (0, ENTRY + POSITION, KEY))
        return [Damage(start, end, CAUSES[-key]) for start, end, key in zip(*fields, strict=True)]

    def positions(self, values: Int32s) -> Int32s:
        return self._field(values, POSITION)

    def _field(self, values: Int32s, field: int) -> Int32s:
        out = np.empty(len(values), np.int32)
        read_field(self.entries, values, field, out)
        return out

    def ends(self, values: Int32s) -> list[int]:
        out = np.empty(len(values), np.int32)
        find_ends(self.data, self.entries, values, out)
        return out.tolist()

    def nothing(self, rows: int) -> Int32s:
        """A column of missing values. Steps know it by identity, and skip their work."""
        if rows not in self._nothing:
            self._nothing[rows] = np.zeros(rows, np.int32)
        return self._nothing[rows]

    def is_nothing(self, values: Int32s) -> bool:
        return values is self._nothing.get(len(values)) or not len(values)

    def __getitem__(self, term: Term) -> Any:
        if term not in self._results:
            self._results[term] = term.compute(self, *(self[x] for x in term.inputs))
        return self._results[term]
