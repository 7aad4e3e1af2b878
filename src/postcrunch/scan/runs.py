"""Where the objects of a long array end. They are checked as records are, and nothing is kept."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from postcrunch.native import Bytes, Int32s, Int64s, kernel
from postcrunch.native.primitives import get, put
from postcrunch.scan.keys import Keys
from postcrunch.scan.marks import STARVED, new_marks
from postcrunch.scan.record import ROOM, STACK, WHOLE, follow
from postcrunch.scan.syntax import CLOSE_ARRAY, OPEN_OBJECT, is_filler

FULL, CLOSED, NEEDS_BYTES, DAMAGED = range(4)
_END, _COUNT, _STOPPED = range(3)


class Run(NamedTuple):
    status: int
    end: int  # of its last object
    objects: int
    stopped: int  # at the next object, the closing bracket or the damage


@kernel
def _follow_objects(
    data: Bytes,
    at: int,
    stop: int,
    final: int,
    slots: NDArray[np.uint16],
    spellings: Int32s,
    words: Int64s,
    cursor: Int64s,
    ragged: Bytes,
    stack: Int64s,
    notes: Int32s,
    found: Int64s,
) -> int:
    scanner = (slots, spellings, words), (cursor, ragged), stack, notes
    while True:
        while at < len(data) and is_filler(get(data, at)):
            at += 1
        put(found, _STOPPED, at)
        if at >= len(data):
            return DAMAGED if final else NEEDS_BYTES
        if get(data, at) != OPEN_OBJECT:
            return CLOSED if get(data, at) == CLOSE_ARRAY else DAMAGED
        if at >= stop:
            return FULL
        outcome, at, _ = follow(data, at, 0, scanner)
        if get(cursor, STARVED) and not final:
            return NEEDS_BYTES
        if outcome != WHOLE:
            return DAMAGED
        put(found, _END, at)
        put(found, _COUNT, get(found, _COUNT) + 1)


class Follower:
    def __init__(self) -> None:
        self._tables = Keys([]).tables
        self._scratch = np.empty(STACK, np.int64), np.zeros(2 * ROOM, np.int32)

    def run(self, data: Bytes, start: int, stop: int, final: bool) -> Run:
        """The whole objects that start from `start`, inside an array, and before `stop`."""
        found = np.array([start, 0, start], np.int64)
        state = *self._tables, *new_marks(), *self._scratch
        return Run(_follow_objects(data, start, stop, final, *state, found), *found.tolist())
