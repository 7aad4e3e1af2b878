"""What a server has worked out from each post, with its strings as codes that hold in all parts."""

import mmap
import tempfile
import threading
from collections import defaultdict
from collections.abc import Collection, Hashable

import numpy as np
import pyarrow as pa

from postcrunch.counting.coder import Coder
from postcrunch.native import Int32s
from postcrunch.native.arrays import string_buffers, strings, to_strings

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

    def settle(self, temp_dir: str | None) -> None:
        """An answer reads few of the names, so they wait in a file. A coder is quick to remake."""
        with self._coding:
            coders, self._coders = self._coders, {}
            for kind, coder in coders.items():
                self._names[kind] = _mapped(coder.names(), temp_dir)

    def keep_only(self, parts: Collection[Hashable]) -> None:
        self.pieces = {part: x for part, x in self.pieces.copy().items() if part in parts}

    @property
    def size(self) -> int:
        return sum(x.get_total_buffer_size() for x in self.pieces.copy().values())

    @property
    def size_of_coders(self) -> int:
        return sum(x.size for x in self._coders.copy().values())


def _mapped(names: pa.Array, temp_dir: str | None) -> pa.Array:
    """The file goes when the array does."""
    offsets, data = string_buffers(names)
    with tempfile.TemporaryFile(dir=temp_dir) as file:
        file.writelines((offsets.data, data.data))
        file.flush()
        both = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
    return to_strings(both[: offsets.nbytes].view(np.int32), both[offsets.nbytes :])
