"""What a server has worked out from each post, with its strings as codes that hold in all parts."""

import threading
from collections import defaultdict
from collections.abc import Collection, Hashable

import pyarrow as pa

from postcrunch.counting.coder import Coder
from postcrunch.native import Int32s
from postcrunch.native.arrays import strings

Names = dict[str, pa.Array]  # of each kind, by code


class Coding:
    """Only the thread that holds `lock`, and its workers, may add to it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.pieces: dict[Hashable, pa.RecordBatch] = {}  # for each part, with a row for each post
        self._names: Names = defaultdict(lambda: strings([]))
        self._coders: dict[str, Coder] = {}
        self._coding = threading.Lock()

    def codes(self, kind: str, names: pa.Array) -> Int32s:
        with self._coding:
            if kind not in self._coders:
                self._coders[kind] = Coder()
                self._coders[kind].codes(self._names[kind])
            codes = self._coders[kind].codes(names)
            self._names[kind] = self._coders[kind].names()
            return codes

    def names(self) -> Names:
        """A code never changes its name, so these serve all the pieces that there are by now."""
        return self._names.copy()

    def drop_coders(self) -> None:
        """Their tables take several times the room of the names, and are quick to make again."""
        with self._coding:
            self._coders.clear()

    def keep_only(self, parts: Collection[Hashable]) -> None:
        self.pieces = {part: x for part, x in self.pieces.copy().items() if part in parts}

    @property
    def size(self) -> int:
        names = sum(x.nbytes for x in self.names().values())  # not their untouched room to grow
        return names + sum(x.get_total_buffer_size() for x in self.pieces.copy().values())

    @property
    def size_of_coders(self) -> int:
        return sum(x.size for x in self._coders.copy().values())
