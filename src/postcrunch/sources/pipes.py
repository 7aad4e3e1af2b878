"""A pipe that may never end, as a series of files of whole lines."""

import itertools
import os
import re
import stat
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from queue import Empty, Queue
from threading import Thread

from postcrunch.errors import InputError
from postcrunch.sources.entries import STDIN, Entry
from postcrunch.sources.files import descriptor_of
from postcrunch.sources.streams import BLOCK_BYTES, Blocks

PORTION_BYTES, PORTION_SECONDS = 256 << 20, 2.0
LONGEST_LINE_BYTES = 64 << 20
PATIENCE_SECONDS = 0.2  # for a block, before looking at the clock
OPENING_LINES, GREETING_BYTES = 10, 16 << 10
# No one JSON document has these. Before them may be a greeting, or the end of a line that was cut.
_TWO_RECORDS = re.compile(rb'(?:^\{"[^\n]*\}[ \t\r]*\n\s*){2}', re.MULTILINE)
_WHOLE_RECORD = re.compile(rb'(?:\xef\xbb\xbf)?\s*"?\{[^\n]*\}"?[ \t\r]*\n')


def is_live(entry: Entry) -> bool:
    """A file that stands in for standard input has an end."""
    return entry.size is None and not (entry.path == STDIN and stat.S_ISREG(os.fstat(0).st_mode))


def _arrivals(entry: Entry) -> Blocks:
    """Each block as it comes, and an empty one whenever none has come for a while."""
    ready: Queue[bytes | OSError] = Queue(32)

    def receive() -> None:
        try:
            with os.fdopen(descriptor_of(entry), "rb", 0) as pipe:
                while block := pipe.read(BLOCK_BYTES):
                    ready.put(block)
            ready.put(b"")
        except OSError as error:
            ready.put(error)

    Thread(target=receive, daemon=True).start()
    while True:
        try:
            block = ready.get(timeout=PATIENCE_SECONDS)
        except Empty:
            yield b""
            continue
        if isinstance(block, OSError):
            raise InputError(f"{entry.name}: {block.strerror}") from block
        if not block:
            return
        yield block


def looked_into(entry: Entry) -> tuple[Entry, bool]:
    """The same pipe, and whether it has a record on each line."""
    blocks, head, has_lines = _arrivals(entry), bytearray(), False
    for block in blocks:
        head += block
        if b"\n" in block:
            lines = head.lstrip().split(b"\n", OPENING_LINES)[:-1]
            opening = b"\n".join([*lines, b""])
            has_lines = bool(_WHOLE_RECORD.match(opening) or _TWO_RECORDS.search(opening))
            if has_lines or len(lines) == OPENING_LINES:
                break
        if len(head) > LONGEST_LINE_BYTES:
            break
    opened = itertools.chain([bytes(head)], blocks)
    return entry._replace(opened=opened if has_lines else filter(None, opened)), has_lines


def portions(entry: Entry, folder: Path, is_known: Callable[[bytes], bool]) -> Iterator[Entry]:
    """A file ends when it is large, or when its first line has waited long enough.

    The first file waits on until it `is_known`, or is too long to be a collector's greeting.
    """
    blocks, rest, lines = iter(entry.opened or ()), b"", 0
    for number in itertools.count():
        path, has_ended, due = folder / f"portion-{number}", True, None
        name = f"{entry.name} after line {lines:,}" if lines else entry.name
        with path.open("wb") as file:
            file.write(rest)
            whole = 0  # where the last whole line ends
            for block in blocks:
                file.write(block)
                if (end := block.rfind(b"\n") + 1) or not whole:
                    whole = end and file.tell() - len(block) + end
                    lines += block.count(b"\n")
                due = due or (whole and time.monotonic() + PORTION_SECONDS)
                is_due = whole >= PORTION_BYTES or (due and time.monotonic() > due)
                if is_due and not number and whole < GREETING_BYTES:
                    file.flush()
                    is_due, due = is_known(path.read_bytes()[:whole]), None
                if is_due:
                    has_ended = False
                    break
            size = file.tell() if has_ended else whole
        with path.open("rb") as written:
            written.seek(size)
            rest = written.read()
        if size:
            yield Entry(str(path), size, named=True, stands_for=name)
        if has_ended:
            return
