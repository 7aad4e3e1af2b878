"""The sheets of an Excel or OpenDocument workbook, each as CSV."""

import contextlib
import io
import itertools
import marshal
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator

from postcrunch import system
from postcrunch.errors import PostcrunchError
from postcrunch.sources import sheet_writer
from postcrunch.sources.indexes import zip_in
from postcrunch.sources.sheet_writer import (
    DAMAGED,
    ENCRYPTED,
    NO_MEMORY,
    ROWS,
    SHEET,
    TOO_LARGE,
    Message,
)
from postcrunch.sources.streams import Blocks, Stream

MAX_BYTES, MAX_UNPACKED_BYTES = 256 << 20, 2 << 30
_ADVICE = 'save its posts as "CSV UTF-8"'
_SHRINK = f"Delete any stray cell far from the rest, or {_ADVICE}"
_CAUSES = {
    DAMAGED: "is damaged, or is no workbook that can be read ({})",
    ENCRYPTED: "is encrypted: save it without a password",
    TOO_LARGE: f"is too large: it spans over {sheet_writer.MAX_CELLS:,} cells. {_SHRINK}",
    NO_MEMORY: f"is too large for {sheet_writer.MAX_MEMORY_BYTES >> 30} GiB of memory, or damaged, "
    f"and no later sheet was read. {_SHRINK}",
}


def _has_part(compound: bytes, name: str) -> bool:
    return f"{name}\0".encode("utf-16-le") in compound


def is_old_or_encrypted(compound: bytes) -> bool:
    """Whether a compound file is a workbook. Word's files, among others, are compound too."""
    names = "Workbook", "Book", "EncryptedPackage"
    return any(_has_part(compound, x) for x in names) and not _has_part(compound, "WordDocument")


def refusal(data: bytes, is_zipped: bool) -> str | None:
    """Why a workbook is not worth opening."""
    if len(data) > MAX_BYTES:
        return f"is a workbook of over {MAX_BYTES >> 20} MB: {_ADVICE}"
    if not (archive := is_zipped and zip_in(io.BytesIO(data))):
        return _CAUSES[ENCRYPTED] if _has_part(data, "EncryptedPackage") else None
    if sum(x.file_size for x in archive.infolist()) > MAX_UNPACKED_BYTES:
        return f"is a workbook that unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB: {_ADVICE}"
    try:  # calamine stops before a part's end, and so before its checksum
        fault = (part := archive.testzip()) and f"{part} fails its checksum"
    except Exception as error:  # from the archive, or from whichever codec it uses
        fault = str(error)
    return fault and _CAUSES[DAMAGED].format(fault)


def _messages(data: bytes) -> Iterator[Message]:
    command, pipe = [sys.executable, "-P", sheet_writer.__file__], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as writer:
        assert writer.stdin
        assert writer.stdout
        try:
            with contextlib.suppress(OSError), writer.stdin:  # it has ended, and its code says why
                writer.stdin.write(data)
            with contextlib.suppress(EOFError):
                while True:
                    yield marshal.load(writer.stdout)
            code = writer.wait()
        finally:
            writer.kill()
    if code == system.ABORTED:  # how Rust ends when it is refused memory
        yield NO_MEMORY, b""
    elif code:
        raise PostcrunchError(f"python-calamine, which reads workbooks, ended with status {code}")


def sheets(data: bytes, name: str, fail: Callable[[str], None]) -> Iterator[tuple[str, Stream]]:
    """Those that hold anything. A sheet's stream lasts until the next is asked for."""
    place = name

    def place_of(message: Message) -> str:
        nonlocal place
        place = f"{name}/{message[1].decode()}" if message[0] == SHEET else place
        return place

    def blocks(place: str, messages: Iterable[Message]) -> Blocks:
        for kind, content in messages:
            if kind == ROWS:
                yield content
            elif kind != SHEET:
                fail(f"{place} {_CAUSES[kind].format(content.decode())}")

    for sheet, messages in itertools.groupby(_messages(data), place_of):
        if (stream := Stream(blocks(sheet, messages))).head:
            yield sheet, stream
