"""Work on other threads, with its results in order and a bound on how many wait."""

import collections
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_order(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    workers: int,
    *,
    ahead: int | None = None,
    meanwhile: Callable[[], Any] = lambda: None,
) -> Iterator[Result]:
    """`map` on threads, never more than `ahead` items in front of the caller."""
    pool = ThreadPoolExecutor(workers, "worker")
    running: collections.deque[Future[Result]] = collections.deque()
    try:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > (ahead or workers):
                yield running.popleft().result()
        meanwhile()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def read_ahead(blocks: Iterator[Item], count: int = 16) -> Iterator[Item]:
    """Make the next blocks on another thread while the caller works on these."""
    ready: queue.Queue[Item | BaseException | None] = queue.Queue(count)
    abandoned = threading.Event()

    def produce() -> None:
        try:
            for block in blocks:
                ready.put(block)
                if abandoned.is_set():
                    return
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    threading.Thread(target=produce, daemon=True).start()
    try:
        while (item := ready.get()) is not None:
            if isinstance(item, BaseException):
                raise item
            yield item
    finally:
        abandoned.set()
        while not ready.empty():
            ready.get()
