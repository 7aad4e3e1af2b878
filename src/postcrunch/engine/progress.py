"""How far a run's reading has come, and the ways to end it early."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator

from postcrunch.errors import Abandoned, LimitError, PostcrunchError
from postcrunch.stopping import stopped_by

WATCH_SECONDS = 0.01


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
def watched(
    seconds: float | None, is_wanted: Callable[[], bool] | None, interrupt: Callable[[], None]
) -> Iterator[None]:
    """The block is interrupted after so many seconds, or once its result is not wanted."""
    if seconds is None and is_wanted is None:
        yield
        return
    ended, deadline = threading.Event(), time.monotonic() + (seconds or math.inf)
    stop, reasons = threading.Event(), list[PostcrunchError]()

    def watch() -> None:
        while not ended.wait(WATCH_SECONDS):
            if not reasons and time.monotonic() > deadline:
                message = f"stopped at the time limit of {seconds:g} s: ask about fewer posts"
                reasons.append(LimitError(message))
            if not reasons and is_wanted and not is_wanted():
                reasons.append(Abandoned())
            if reasons:
                stop.set()
                interrupt()  # again and again, for a new query forgets the last

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        with stopped_by(stop):
            yield
    except Exception as error:
        if reasons:
            raise reasons[0] from error
        raise
    finally:
        ended.set()
        watcher.join()
