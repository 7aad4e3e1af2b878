"""Work on other threads, with its results in order and a bound on how many wait."""

import collections
import contextlib
import contextvars
import itertools
import operator
import queue
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from postcrunch import system
from postcrunch.stopping import check_running

Item = TypeVar("Item")
Result = TypeVar("Result")


def _result(future: Future[Result]) -> Result:
    while not future.done():
        with contextlib.suppress(TimeoutError):
            future.exception(system.LONGEST_WAIT_SECONDS)
    return future.result()


def _unless_stopped(function: Callable[..., Result], *arguments: Any) -> Result:
    check_running()
    return function(*arguments)


def in_order(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    workers: int,
    *,
    ahead: int | None = None,
    meanwhile: Callable[[], Any] = lambda: None,
) -> Iterator[Result]:
    """`map` on threads, never more than `ahead` items in front of the caller.

    They work in the caller's context, and so are stopped with its run.
    """
    pool = ThreadPoolExecutor(workers, "worker")
    running: collections.deque[Future[Result]] = collections.deque()
    try:
        for item in items:
            context = contextvars.copy_context()
            running.append(pool.submit(context.run, _unless_stopped, function, item))
            if len(running) > (ahead or workers):
                yield _result(running.popleft())
        meanwhile()
        while running:
            yield _result(running.popleft())
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def together(workers: int, **jobs: Callable[[], Any]) -> dict[str, Any]:
    """Each job's result, by its name."""
    if workers == 1:
        return {name: _unless_stopped(job) for name, job in jobs.items()}
    results = in_order(operator.call, jobs.values(), workers, ahead=len(jobs))
    return dict(zip(jobs, results, strict=True))


class Share(NamedTuple):
    """What one task may use to decompress."""

    threads: int = 1
    window: int = 16 << 20  # the most bytes that a thread should make at once

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Generator[Result, None, None]:
        """On the caller's thread, if there is one thread or one item."""
        rest = iter(items)
        first = list(itertools.islice(rest, min(self.threads, 2)))
        items = itertools.chain(first, rest)
        yield from in_order(function, items, self.threads) if first[1:] else map(function, items)


ALONE = Share()


def read_ahead(
    items: Iterator[Item], room: int = 16 << 20, size_of: Callable[[Any], int] = len
) -> Iterator[Item]:
    """Make the next items on another thread, until they fill the room, while the caller works."""
    ready: queue.SimpleQueue[Item | BaseException | None] = queue.SimpleQueue()
    taken, is_abandoned = threading.Condition(), False

    def produce() -> None:
        nonlocal room
        try:
            for item in items:
                with taken:
                    while room <= 0 and not is_abandoned:
                        taken.wait()
                    if is_abandoned:
                        return
                    room -= size_of(item)
                ready.put(item)
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    threading.Thread(target=produce, daemon=True).start()
    try:
        while (item := ready.get()) is not None:
            if isinstance(item, BaseException):
                raise item
            with taken:
                room += size_of(item)
                taken.notify()
            yield item
    finally:
        with taken:
            is_abandoned = True
            taken.notify()
