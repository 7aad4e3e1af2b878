"""A process that was started without one of its standard streams."""

import os
import sys


def fill_closed_streams() -> None:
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
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))
