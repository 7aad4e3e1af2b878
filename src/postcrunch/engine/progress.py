"""How far a run's reading has come, and the two ways to end it early."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from postcrunch.errors import LimitError, PostcrunchError


class Progress:
    def __init__(self, show: Callable[[int, int | None], None] | None) -> None:
        self._show, self._lock, self._stopped = show, threading.Lock(), threading.Event()
        self.bytes_done = 0
        self.bytes_in_all: int | None = None

    def advance(self, size: int) -> None:
        """Called by workers as they read. It is also where they learn that the run is over."""
        if self._stopped.is_set():
            raise PostcrunchError("the run was stopped")
        with self._lock:
            self.bytes_done += size
            if self._show:
                self._show(self.bytes_done, self.bytes_in_all)

    def stop(self) -> None:
        self._stopped.set()


@contextlib.contextmanager
def time_limit(seconds: float | None, interrupt: Callable[[], None]) -> Iterator[None]:
    if seconds is None:
        yield
        return
    ended, late = threading.Event(), threading.Event()

    def watch() -> None:
        while not ended.wait(0.01 if late.is_set() else seconds):  # a new query forgets the last
            late.set()
            interrupt()

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    except Exception as error:
        if late.is_set():
            message = f"stopped at the time limit of {seconds:g} s: ask about fewer posts"
            raise LimitError(message) from error
        raise
    finally:
        ended.set()
        watcher.join()
