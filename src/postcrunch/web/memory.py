"""Replies that are kept until the data changes, and made a few at a time while someone waits."""

import contextlib
import itertools
import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

from postcrunch.errors import Abandoned, PostcrunchError
from postcrunch.output.reply import Reply
from postcrunch.web.askers import ASKER, Asker

AT_ONCE = 2  # each query uses every core, but the Python around it uses one
PATIENCE_SECONDS = 120
LOOK_SECONDS = 0.05  # how often a waiting question looks whether it is still wanted
QUIET_SECONDS = 0.3  # longer than the gap between two cards of a page
ROOM_BYTES = 32 << 20  # of Arrow; the same rows as Python objects take several times as much
SMALLEST_BYTES, SHAPE_BYTES = 16 << 10, 256

Item = TypeVar("Item")
Make = Callable[[Callable[[], bool]], Item]  # is given a way to see whether it is still wanted


class Busy(PostcrunchError):
    pass


class _Job:
    def __init__(self) -> None:
        self.reply: Future[Any] = Future()
        self.askers: list[Asker] = []

    def is_wanted(self) -> bool:
        return not all(asker.has_left() for asker in self.askers)


class Memory:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._kept: OrderedDict[Hashable, tuple[Reply, int]] = OrderedDict()
        self._jobs: dict[Hashable, _Job] = {}  # in order of arrival: the first few are running
        self._room = ROOM_BYTES
        self._visitors, self._last_visit = 0, -math.inf  # who wait, and when the last ceased to

    def get(self, key: Hashable, make: Make[Reply]) -> Reply:
        """All who ask while it is being made share the one result, or the one error.

        It is given up once all of them have left.
        """
        return self._asked(key, lambda is_wanted: self._keep(key, make(is_wanted)))

    def in_turn(self, make: Make[Item]) -> Item:
        """Like a question, but neither shared nor kept."""
        return self._asked(object(), make)

    def _asked(self, key: Hashable, make: Make[Any]) -> Any:
        asker = ASKER.get()
        while True:
            if not asker.has_left():
                with contextlib.suppress(Abandoned):  # perhaps by others, just before this one came
                    return self._shared(key, make, asker)
            elif asker.is_visitor:
                raise Abandoned
            else:
                time.sleep(LOOK_SECONDS)

    def _shared(self, key: Hashable, make: Make[Any], asker: Asker) -> Any:
        with self._changed:
            if key in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key][0]
            is_first = key not in self._jobs
            (job := self._jobs.setdefault(key, _Job())).askers.append(asker)
            self._visitors += asker.is_visitor
        try:
            if is_first:
                self._run(key, job, make)
            with self._changed:
                while not job.reply.done():
                    if asker.has_left():
                        raise Abandoned
                    self._changed.wait(LOOK_SECONDS)
            return job.reply.result()
        finally:
            with self._changed:
                if asker.is_visitor:
                    self._visitors, self._last_visit = self._visitors - 1, time.monotonic()

    def _run(self, key: Hashable, job: _Job, make: Make[Any]) -> None:
        try:
            self._wait_for_turn(job)
            job.reply.set_result(make(job.is_wanted))
        except BaseException as error:
            job.reply.set_exception(error)
        with self._changed:
            del self._jobs[key]
            self._changed.notify_all()

    def _wait_for_turn(self, job: _Job) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        with self._changed:
            while job.is_wanted():
                if job in itertools.islice(self._jobs.values(), AT_ONCE):
                    return
                if time.monotonic() > deadline:
                    raise Busy("the server is busy with other questions: try again in a minute")
                self._changed.wait(LOOK_SECONDS)
        raise Abandoned

    def _keep(self, key: Hashable, reply: Reply) -> Reply:
        size = max(reply.table.nbytes + SHAPE_BYTES * len(reply.shapes), SMALLEST_BYTES)
        with self._changed:
            if size < ROOM_BYTES // 4:
                self._kept[key] = reply, size
                self._room -= size
            while self._room < 0:
                self._room += self._kept.popitem(last=False)[1][1]
        return reply

    @contextlib.contextmanager
    def in_background(self) -> Iterator[None]:
        """The block's questions stop whenever a visitor waits for another, and start again."""

        def is_visited() -> bool:
            return bool(self._visitors) or time.monotonic() < self._last_visit + QUIET_SECONDS

        earlier = ASKER.set(Asker(is_visited, is_visitor=False))
        try:
            yield
        finally:
            ASKER.reset(earlier)
