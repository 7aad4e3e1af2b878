"""Bytes that arrive in blocks."""

import io
import itertools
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
        self._rest = iter(blocks)
        self._first = first_blocks(self._rest, HEAD_BYTES)
        self.head = _head_of(self._first)
        self.is_short = sum(map(len, self._first)) <= HEAD_BYTES  # the head is all there is
        self._pending = memoryview(b"")

    def views(self) -> Views:
        """The blocks, without a copy."""
        return itertools.chain(self._first, self._rest)

    def blocks(self) -> Blocks:
        for view in self.views():
            for at in range(0, len(view), BLOCK_BYTES):
                yield bytes(view[at : at + BLOCK_BYTES])

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._pending:
            if (block := self._first.pop(0) if self._first else next(self._rest, None)) is None:
                return 0
            self._pending = memoryview(block)
        size = min(len(buffer), len(self._pending))
        buffer[:size], self._pending = self._pending[:size], self._pending[size:]
        return size


def first_blocks(blocks: Views, limit: int) -> list[Block]:
    """Until they are over the limit."""
    first = []
    while limit >= 0 and (block := next(blocks, None)) is not None:
        first += [block] if block else []
        limit -= len(block)
    return first


def _head_of(blocks: list[Block]) -> bytes:
    *before, last = blocks or [b""]
    return b"".join([*before, last[: HEAD_BYTES - sum(map(len, before))]])


def concatenated(blocks: Iterable[Block]) -> memoryview:
    """With no copy if only one has any bytes."""
    filled = [block for block in blocks if block] or [b""]
    if len(filled) == 1:
        return memoryview(filled[0])
    out = pooled(sum(map(len, filled)), np.uint8)
    return np.concatenate([np.frombuffer(x, np.uint8) for x in filled], out=out).data


def new_buffer(size: int) -> memoryview:
    return memoryview(pooled(size, np.uint8).data)


def trimmed(buffer: memoryview, size: int) -> Block:
    """Its first bytes. A few of them must not keep a large buffer from being used again."""
    return buffer[:size] if size > max(len(buffer) // 16, 1 << 16) else buffer[:size].tobytes()
