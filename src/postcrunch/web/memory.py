"""Replies that are kept until the data changes, and made only a few at a time."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import TypeVar

from postcrunch.errors import PostcrunchError
from postcrunch.output.reply import Reply

AT_ONCE = 2  # each query uses every core: a second only keeps a quick one from waiting
PATIENCE_SECONDS = 120
ROOM_BYTES = 32 << 20  # of Arrow; the same rows as Python objects take several times as much
SMALLEST_BYTES, SHAPE_BYTES = 16 << 10, 256
Made = TypeVar("Made")


class Busy(PostcrunchError):
    pass


class Memory:
    def __init__(self) -> None:
        self._lock, self._slots = threading.Lock(), threading.Semaphore(AT_ONCE)
        self._kept: OrderedDict[Hashable, tuple[Reply, int]] = OrderedDict()
        self._making: dict[Hashable, Future[Reply]] = {}
        self._room = ROOM_BYTES

    def get(self, key: Hashable, make: Callable[[], Reply]) -> Reply:
        """All who ask while it is being made share the one result, or the one error."""
        mine: Future[Reply] = Future()
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key][0]
            promise = self._making.setdefault(key, mine)
        if promise is mine:
            try:
                mine.set_result(self._keep(key, self.in_turn(make)))
            except BaseException as error:
                mine.set_exception(error)
            with self._lock:
                del self._making[key]
        return promise.result()

    def in_turn(self, make: Callable[[], Made]) -> Made:
        if not self._slots.acquire(timeout=PATIENCE_SECONDS):
            raise Busy("the server is busy with other questions: try again in a minute")
        try:
            return make()
        finally:
            self._slots.release()

    def _keep(self, key: Hashable, reply: Reply) -> Reply:
        size = max(reply.table.nbytes + SHAPE_BYTES * len(reply.shapes), SMALLEST_BYTES)
        with self._lock:
            if size < ROOM_BYTES // 4:
                self._kept[key] = reply, size
                self._room -= size
            while self._room < 0:
                self._room += self._kept.popitem(last=False)[1][1]
        return reply
