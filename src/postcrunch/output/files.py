"""Writing one file: found writable before the work, and in place only once it is whole."""

import contextlib
import errno
import io
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from postcrunch import system
from postcrunch.errors import InputError
from postcrunch.sources.urls import on_disk


@contextlib.contextmanager
def _refusing(out: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from error


def check_writable(out: str) -> None:
    """It leaves nothing behind, not even a folder."""
    on_disk(out, "an output")
    with _refusing(out):
        if (given := Path(out)).is_dir():
            raise InputError(f"{out or 'an empty name'} is a folder: name a file")
        if given.exists() and not os.access(given, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        if given.is_file() or not given.exists():  # a device or a pipe is written in place
            nearest = next(x for x in Path(os.path.realpath(out)).parents if x.exists())
            tempfile.NamedTemporaryFile(dir=nearest, prefix=".").close()


@contextlib.contextmanager
def destination(out: str | Path | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that replaces an older one only once it is whole."""
    if out is None or out == "-":
        sys.stdout.flush()
        if isinstance(sys.stdout.buffer, io.FileIO):  # under `python -u`, it may take half a write
            with open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
                yield stdout
        else:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        return
    path = Path(out)
    in_place = path.exists() and not path.is_file()
    path = path if in_place else path.resolve()
    draft = path if in_place else path.with_name(f".{path.name[:50]}.{os.getpid()}.tmp")
    with _refusing(out):
        path.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open("wb")
    try:
        with file:
            if path.is_file():
                draft.chmod(path.stat().st_mode)
            yield file
        if not in_place:
            with _refusing(out):  # on Windows, while a spreadsheet has it open
                system.patiently(lambda: draft.replace(path))
    finally:
        if not in_place:
            draft.unlink(missing_ok=True)
