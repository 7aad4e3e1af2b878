"""How work learns that its run was stopped, by the time limit or because nobody waits for it.

DuckDB interrupts its own queries. All other work calls `check_running` between its steps, at points
where nothing that outlasts the run is half changed. `in_order` does so before each of its items.
"""

import contextlib
import threading
from collections.abc import Iterator
from contextvars import ContextVar

from postcrunch.errors import PostcrunchError

_STOP: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


@contextlib.contextmanager
def stopped_by(stop: threading.Event) -> Iterator[None]:
    """For this thread's work within the block, and for what it hands to `in_order`."""
    outer = _STOP.set(stop)
    try:
        yield
    finally:
        _STOP.reset(outer)


def check_running() -> None:
    if (stop := _STOP.get()) and stop.is_set():
        raise PostcrunchError("the run was stopped")
