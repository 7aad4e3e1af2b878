"""Telling a file that has only grown since it was listed from one that has changed."""

import contextlib
import io
import os
import socket
import time
import zlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from postcrunch import system
from postcrunch.errors import InputError
from postcrunch.sources.system_calls import is_worth_batching, statuses

if TYPE_CHECKING:
    from postcrunch.sources.remote.objects import Remote

SAMPLES, SAMPLE_BYTES = 16, 4096
APPEND_SECONDS = 0.25  # an append sets a file's time a moment before its size
HOST = socket.gethostname()


class Stamp(NamedTuple):
    """A file as it was listed. Device numbers differ between nodes, so there is none."""

    host: str
    inode: int
    size: int
    modified_ns: int
    changed_ns: int
    sample: int | None = None  # a checksum, without which growth cannot be told from rewriting
    remote: "Remote | None" = None  # an object at a URL, which checks each answer by itself

    def __repr__(self) -> str:
        """The same for all: a task is known by its `repr`, whenever and wherever it was planned."""
        return "Stamp()"

    @classmethod
    def of(cls, path: str, status: os.stat_result) -> "Stamp":
        times = status.st_mtime_ns, system.changed_ns(path, status)
        return cls(HOST, status.st_ino, status.st_size, *times)

    @classmethod
    def at_url(cls, remote: "Remote") -> "Stamp":
        return cls("", 0, remote.size, 0, 0, remote=remote)

    def sampled(self, path: str) -> "Stamp":
        try:
            return self if self.remote else self._replace(sample=_checksum(path, self.size))
        except OSError:
            return self  # reading it will say what is wrong

    def change_in(self, path: str) -> str | None:
        """What has happened to the file, if its first `size` bytes may not be what they were."""
        now = os.stat(path)  # noqa: PTH116 (a Path costs more than the call)
        if now.st_ino != self.inode and self.host == HOST:  # some mounts number files by node
            return "was replaced"
        if now.st_size < self.size:
            return "shrank"
        written = now.st_mtime_ns != self.modified_ns or now.st_size > self.size
        if not written and system.changed_ns(path, now) == self.changed_ns:
            return None
        if self.sample is None:
            return "was written to" if written else None
        if self.sample != _checksum(path, self.size):
            return "was rewritten"
        if written and now.st_size == self.size > SAMPLES * SAMPLE_BYTES:
            time.sleep(APPEND_SECONDS)
            return None if os.stat(path).st_size > self.size else "was written to"  # noqa: PTH116
        return None


def _batched(paths: Sequence[str]) -> list[tuple[int, int, int, int, int]]:
    """Each file's mode, inode, size and times. All zeros where it is left to be asked for alone."""
    return statuses(paths).tolist() if is_worth_batching(len(paths)) else [(0,) * 5] * len(paths)


def stamps_of(paths: Sequence[str]) -> Iterator[tuple[int, Stamp]]:
    """And their modes."""
    for path, (mode, inode, size, modified_ns, changed_ns) in zip(
        paths, _batched(paths), strict=True
    ):
        if mode:
            yield mode, Stamp(HOST, inode, size, modified_ns, changed_ns)
        else:
            status = os.stat(path)  # noqa: PTH116
            yield status.st_mode, Stamp.of(path, status)


def _checksum(path: str, size: int) -> int:
    """Of the first `size` bytes: all of a few, and of more an even spread with both ends."""
    step, checksum = max(size // SAMPLES, SAMPLE_BYTES), 0
    with io.FileIO(path) as file:
        for at in (*range(0, size - SAMPLE_BYTES, step), max(size - SAMPLE_BYTES, 0)):
            file.seek(at)
            checksum = zlib.crc32(file.read(min(SAMPLE_BYTES, size)), checksum)
    return checksum


def check_unchanged(path: str, stamp: Stamp | None) -> None:
    try:
        change = stamp and not stamp.remote and stamp.change_in(path)
    except FileNotFoundError:
        change = "was deleted or moved"
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if change:
        raise changed(path, change)


def changed(path: str, change: str = "was replaced") -> InputError:
    return InputError(f"{path} {change} while it was being read: run again, or read a copy")


@contextlib.contextmanager
def all_unchanged(stamps: dict[str, Stamp]) -> Iterator[None]:
    """Around the reading of many files, which are checked together."""

    def check() -> None:
        for (path, stamp), now in zip(stamps.items(), _batched(list(stamps)), strict=True):
            if now[1:] != stamp[1:5]:
                check_unchanged(path, stamp)

    try:
        yield
    except Exception:
        check()
        raise
    check()


@contextlib.contextmanager
def unchanged(path: str, stamp: Stamp | None, check_at_end: bool = True) -> Iterator[None]:
    """Around the reading of a file. A change is the cause to give for any error inside."""
    try:
        yield
    except Exception as error:
        check_unchanged(path, stamp)
        if isinstance(error, OSError):
            raise InputError(f"{path}: {error.strerror or error}") from error
        raise
    if check_at_end:
        check_unchanged(path, stamp)
