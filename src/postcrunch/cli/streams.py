"""The standard streams, made the same on every system and however the process was started."""

import io
import os
import sys

from postcrunch import system


def prepare_streams() -> None:
    """Text is UTF-8 and its lines end in LF, whatever the locale."""
    _fill_closed_streams()
    for stream, newline in (sys.stdin, None), (sys.stdout, "\n"), (sys.stderr, "\n"):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors, newline=newline)
    system.enable_colours()


def _fill_closed_streams() -> None:
    """The next file to be opened would take a closed one's number, and get what is written there.

    Messages then go nowhere. Reading a closed input, or writing an answer, still fails.
    """
    streams = (
        ("stdin", os.O_WRONLY, "r"),
        ("stdout", os.O_RDONLY, "w"),
        ("stderr", os.O_WRONLY, "w"),
    )
    for name, access, mode in streams:
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode, encoding="utf-8"))
