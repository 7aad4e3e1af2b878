"""One buffer, scanned: its records, its damage, and the values found in it."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from postcrunch.errors import InputError
from postcrunch.native import Bytes, Int32s, Int64s
from postcrunch.native.arrays import pooled
from postcrunch.scan import frame
from postcrunch.scan.keys import Keys, Place
from postcrunch.scan.layout import COPY, PAGE_BYTES, new_pages
from postcrunch.scan.marks import new_marks
from postcrunch.scan.navigate import find_ends, read_positions
from postcrunch.scan.record import CAUSES, CUT, LATER_LIST, ROOM, STACK
from postcrunch.scan.terms import Evaluation
from postcrunch.scan.unfinished import is_half_written

MAX_BUFFER_BYTES = (1 << 31) - (1 << 20)  # positions are 32 bits wide
LONG_REST_BYTES = 4 << 20  # no cursor or list of errors is as long
TEXT_KEYS = {"text", "full_text", "content", "body"}
_TEXT_KEY = re.compile(f'"({"|".join(TEXT_KEYS)})": ')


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


class Tape(Evaluation):
    def __init__(self, data: Bytes, keys: Keys, most_records: int = MAX_BUFFER_BYTES) -> None:
        if len(data) > MAX_BUFFER_BYTES:
            raise InputError("cannot scan more than 2 GB at once")
        super().__init__()
        self.data, self.keys = data, keys
        # Memory that is never written costs nothing.
        self.values = pooled(min(2 * len(data) + 128 * PAGE_BYTES, MAX_BUFFER_BYTES), np.uint8)
        self.values[: 2 * COPY] = 0
        self.pages = new_pages(len(keys.nodes) + 1)
        self.asked: set[Place] = set()  # where paths have looked for values
        self.origins = np.zeros(1, np.int64)  # where in `data` each document starts, or would
        self.bases: Int64s | None = None  # the offset of each in its source, if it is part of one
        self._notes, self._records, self._damage = (
            pooled(len(data) // 16 + 2 * ROOM, np.int32) for _ in range(3)
        )
        self._progress = np.zeros(frame.FIRST + 1, np.int64)
        self._progress[frame.MOST] = most_records
        self._scratch: tuple[Int64s, Bytes, Int64s] = *new_marks(), np.empty(STACK, np.int64)
        self._walks: list[Callable[[Tape], Any]] = []

    def walk(
        self,
        start: int = 0,
        stop: int | None = None,
        end: int | None = None,
        final: bool = True,
        guess_indent: int | None = None,
    ) -> Walk:
        """Add the records that start from `start` and before `stop`, reading no further than `end`.

        With `guess_indent`, `start` may be anywhere, and the first record is searched for.
        """
        self._walks.append(lambda tape: tape.walk(start, stop, end, final, guess_indent))
        data, progress = self.data[:end], self._progress
        before, ends = self._begin(start, guess_indent), np.array([len(data)])
        status, _ = self._advance(ends, len(data) if stop is None else stop, final)
        if final and (cut := self._half_written(data, before)) is not None:
            progress[:] = before  # walk again, and let that record have all that is left
            status, _ = self._advance(ends, cut + 1, final)
            self._damage[progress[frame.DAMAGED] - frame.DAMAGE + frame.END] = len(data)
            progress[frame.AT] = len(data)
        first, at, open_arrays, indent = progress[
            [frame.FIRST, frame.AT, frame.OPEN_ARRAYS, frame.INDENT]
        ].tolist()
        return Walk(first, at, status == frame.DONE, status == frame.LOST, open_arrays, indent)

    def walk_documents(self, ends: list[int]) -> list[int]:
        """Add whole documents, a newline apart. Returns how many arrays each leaves open."""
        before = self._begin(0, None)
        status, open_arrays = self._advance(np.array(ends), len(self.data), True)
        cut_ends = {end for _, end, cause in self._damaged() if cause == CUT}
        if status == frame.DONE and cut_ends <= set(ends):
            self._walks.append(lambda tape: tape.walk_documents(ends))
            return open_arrays.tolist()
        self._progress[:] = before  # some record may be half written
        spans = zip([-1, *ends], ends, strict=False)
        return [self.walk(last + 1, end=end).open_arrays for last, end in spans]

    def again(self, keys: Keys) -> "Tape":
        """The same records, with other keys."""
        tape = Tape(self.data, keys, self._progress[frame.MOST])
        tape.origins, tape.bases = self.origins, self.bases
        for walk in self._walks:
            walk(tape)
        return tape

    def _begin(self, start: int, guess_indent: int | None) -> Int64s:
        """Returns the progress to go back to."""
        progress = self._progress
        progress[[frame.AT, frame.FIRST, frame.OPEN_ARRAYS, frame.DOCUMENT]] = start, start, 0, 0
        progress[[frame.GUESS, frame.INDENT]] = guess_indent is not None, guess_indent or 0
        return progress.copy()

    def _advance(self, ends: Int64s, stop: int, final: bool) -> tuple[int, Int64s]:
        (slots, spellings, words), open_arrays = self.keys.tables, np.zeros(len(ends), np.int64)
        while True:
            state = self._progress, slots, spellings, words, *self._scratch, self._notes
            room = self.values, self.pages, self._records, self._damage
            status = frame.walk(self.data, stop, final, ends, open_arrays, *state, *room)
            if status == frame.NEEDS_TAPE:
                self.grow()
            elif status == frame.NEEDS_ROOM:
                self._notes = _doubled(self._notes, 0)
                self._records = _doubled(self._records, self._progress[frame.RECORDS])
                self._damage = _doubled(self._damage, self._progress[frame.DAMAGED])
            else:
                return status, open_arrays

    def grow(self) -> None:
        if len(self.values) == MAX_BUFFER_BYTES:
            raise InputError("the wanted values of one chunk take over 2 GB: lower --chunk-size")
        self.values = _doubled(self.values, self.pages[-1])

    def _damaged(self, since: int = 0) -> list[list[int]]:
        found = self._damage[since : self._progress[frame.DAMAGED]]
        return found.reshape(-1, frame.DAMAGE).tolist()

    def _half_written(self, data: Bytes, before: Int64s) -> int | None:
        """Where the walk since `before` took part of an unfinished record for another."""
        for start, end, cause in self._damaged(before[frame.DAMAGED]):
            if cause == CUT and end < len(data) and is_half_written(data, start, end):
                return start
        return None

    def holds(self, node: int) -> bool:
        return bool(self.pages[2 * node])

    def held(self) -> set[Place]:
        return {place for place, node in self.keys.nodes.items() if place and self.holds(node)}

    def records(self) -> Int32s:
        return self._records[: self._progress[frame.RECORDS]]

    def is_full(self) -> bool:
        """Whether it has as many records as it may, so that a walk may have left some out."""
        whole, damaged, most = self._progress[[frame.RECORDS, frame.DAMAGED, frame.MOST]]
        return bool(whole + damaged // frame.DAMAGE >= most)

    def trimmed(self) -> int:
        """How many records had text before or after them on their line."""
        return int(self._progress[frame.TRIMMED])

    def damage(self) -> list[Damage]:
        return [
            Damage(start, end, CAUSES[cause])
            for start, end, cause in self._damaged()
            if cause != LATER_LIST or _lists_posts(self.data[start:end])
        ]

    def positions(self, values: Int32s) -> Int32s:
        out = np.empty(len(values), np.int32)
        read_positions(self.values, values, out)
        return out

    def offsets(self, positions: Int32s) -> Int64s:
        """How far into their sources these positions are."""
        index = np.searchsorted(self.origins, positions, "right") - 1
        return positions - self.origins[index] + (0 if self.bases is None else self.bases[index])

    def ends(self, values: Int32s) -> Int32s:
        out = self.positions(values)
        find_ends(self.data, out)
        return out


def _doubled(array: np.ndarray, used: int) -> np.ndarray:
    larger = pooled(min(2 * len(array), MAX_BUFFER_BYTES), array.dtype)
    larger[:used] = array[:used]
    return larger


def _lists_posts(rest: Bytes) -> bool:
    """Whether the members of an envelope that follow its records hold more of them."""
    if len(rest) > LONG_REST_BYTES:
        return True
    try:
        members = json.loads(b'{"": [' + rest.tobytes(), strict=False).values()
    except ValueError:
        return True
    return any(isinstance(x, list) and _TEXT_KEY.search(json.dumps(x)) for x in members)
