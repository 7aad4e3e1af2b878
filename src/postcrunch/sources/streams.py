"""Bytes that arrive in blocks."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from postcrunch.native.arrays import pooled

BLOCK_BYTES = 1 << 20
HEAD_BYTES = 1 << 20  # what a format is told by

Block = bytes | memoryview
Blocks = Iterator[bytes]
Views = Iterator[Block]


class Stream(io.RawIOBase):
    """Blocks, with a look at the first of them. Also a file, for libraries that want one."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self._rest, taken, size = iter(blocks), [], 0
        while size <= HEAD_BYTES and (block := next(self._rest, None)) is not None:
            taken.append(block)
            size += len(block)
        start = taken[0] if len(taken) == 1 else b"".join(taken)
        self._pending, self.head = memoryview(start), bytes(start[:HEAD_BYTES])
        self.is_short = size <= HEAD_BYTES  # the head is all there is

    def views(self) -> Views:
        """The blocks, without a copy."""
        yield self._pending
        yield from self._rest

    def blocks(self) -> Blocks:
        for view in self.views():
            for at in range(0, len(view), BLOCK_BYTES):
                yield bytes(view[at : at + BLOCK_BYTES])

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._pending:
            if (block := next(self._rest, None)) is None:
                return 0
            self._pending = memoryview(block)
        size = min(len(buffer), len(self._pending))
        buffer[:size], self._pending = self._pending[:size], self._pending[size:]
        return size


def new_buffer(size: int) -> memoryview:
    return memoryview(pooled(size, np.uint8).data)


def trimmed(buffer: memoryview, size: int) -> Block:
    """Its first bytes. A few of them must not keep a large buffer from being used again."""
    return buffer[:size] if size > max(len(buffer) // 16, 1 << 16) else buffer[:size].tobytes()
