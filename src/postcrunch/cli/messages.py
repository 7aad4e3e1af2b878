"""What goes to standard error: warnings, notes, the ledger and the progress bar."""

import contextlib
import logging
import re
import sys
from collections.abc import Callable, Iterator

from postcrunch.sources.urls import has_secrets, name_of

Progress = Callable[[int, int | None], None]


def say(text: str) -> None:
    """File names and values may hold characters that a terminal would obey.

    A message may also quote a URL that was typed in the wrong place.
    """
    for url in filter(has_secrets, sys.argv):
        text = text.replace(url, name_of(url))
    safe = re.sub("[\0-\x09\x0b-\x1f\x7f-\x9f]", "\ufffd", text)
    with contextlib.suppress(OSError):  # that nobody listens is no reason to fail
        print(safe.encode(errors="replace").decode(), file=sys.stderr, flush=True)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        kind = "" if getattr(record, "plain", False) else "warning: "
        cause = f": {record.exc_info[1]!r}" if record.exc_info else ""
        say(kind + record.getMessage() + cause)


logging.getLogger("postcrunch").addHandler(_HANDLER := _Warnings())


def say_each_warning_once() -> None:
    """For a server, all of whose questions find the same faults in its store."""
    said: dict[str, logging.LogRecord] = {}
    _HANDLER.addFilter(
        lambda x: x.levelno > logging.WARNING or said.setdefault(x.getMessage(), x) is x
    )


@contextlib.contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """Only on a terminal. It leaves when the reading ends, before the answer is printed."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = progress.BarColumn(), progress.DownloadColumn(), progress.TransferSpeedColumn()
    bar = progress.Progress(
        *columns,
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task("", total=None)

    def show(done: int, total: int | None) -> None:
        bar.update(task, completed=done, total=total)
        if total is not None and done >= total:
            bar.stop()
        elif done:
            bar.start()

    try:
        yield show
    finally:
        bar.stop()
