"""Documents that stand for the records of a tape, scanned together on a tape of their own."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from postcrunch.native import Bytes, Int32s, Int64s
from postcrunch.scan.keys import Keys
from postcrunch.scan.record import CAUSES, CUT
from postcrunch.scan.tape import Damage, Tape


class Inner:
    """Each of the `records` of `outer` has one document in `data`, a newline before the next."""

    def __init__(self, outer: Tape, records: Int32s, data: Bytes, ends: Int64s, keys: Keys) -> None:
        self._records, self._starts, self._ends = records, outer.positions(records), ends
        self.tape = Tape(data, keys)
        self.tape.origins = np.concatenate([[0], ends[:-1] + 1])
        self.tape.bases = outer.offsets(self._starts)
        self._left_open = np.flatnonzero(np.array(self.tape.walk_documents(ends.tolist())) > 0)

    def _rows(self, positions: ArrayLike) -> NDArray[np.intp]:
        """Which record's document each position is in."""
        return np.searchsorted(self.tape.origins, np.asarray(positions), "right") - 1

    def _damaged_rows(self) -> NDArray[np.intp]:
        return self._rows([damage.start for damage in self.tape.damage()])

    def starts(self, positions: Int32s) -> Int32s:
        """Where the outer records start whose documents these positions are in."""
        return self._starts[self._rows(positions)]

    def bytes_before(self, positions: Int32s) -> Int32s:
        """Within each position's document."""
        return (positions - self.tape.origins[self._rows(positions)]).astype(np.int32)

    def records_before(self, positions: Int32s) -> Int64s:
        """Within each position's document."""
        starts = self.tape.positions(self.tape.records())
        firsts = np.searchsorted(starts, self.tape.origins[self._rows(positions)])
        return np.searchsorted(starts, positions, "right") - 1 - firsts

    def filled(self) -> int:
        """How many documents hold a record, whole or damaged."""
        flags = np.zeros(len(self._ends), bool)
        whole = self._rows(self.tape.positions(self.tape.records()))
        flags[whole] = flags[self._damaged_rows()] = flags[self._left_open] = True
        return int(flags.sum())

    def unnoticed_cuts(self) -> list[Damage]:
        """Documents that end between the items of an array."""
        ends = self._ends[np.setdiff1d(self._left_open, self._damaged_rows())].tolist()
        return [Damage(end, end, CAUSES[CUT]) for end in ends]

    def on_outer(self, outer: Tape, damage: list[Damage]) -> list[Damage]:
        """The same damage, in the outer records. Each one's bytes are given once, if at all."""
        rows = self._rows([x.start for x in damage]).tolist()
        hidden = {row for row, x in zip(rows, damage, strict=True) if x.start == x.end}
        shown = list(set(rows) - hidden)
        ends = dict(zip(shown, outer.ends(self._records[shown]).tolist(), strict=True))
        starts = self._starts[rows].tolist()
        return [
            Damage(start, ends.pop(row, start), f"inside it, {x.cause}")
            for row, start, x in zip(rows, starts, damage, strict=True)
        ]
