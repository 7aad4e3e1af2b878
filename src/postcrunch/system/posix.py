"""Linux and macOS."""

import sys

assert sys.platform != "win32"

import contextlib
import fcntl
import os
import resource
import signal
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, TypeVar

Result = TypeVar("Result")

IS_LINUX = sys.platform == "linux"
READING = os.O_RDONLY | os.O_CLOEXEC  # for `os.open`
CAN_REMOVE_OPEN_FILES = True  # mapped ones too
ENDING_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
ABORTED = -signal.SIGABRT  # a child's exit code
LONGEST_WAIT_SECONDS: float | None = None  # for a thread, if Ctrl-C is to be heard


def changed_ns(path: str | Path, status: os.stat_result) -> int:
    """When the file last changed. Unlike its modification time, no tool sets this back."""
    return status.st_ctime_ns


def place_of(path: str | Path) -> Path:
    """Equal for two spellings of one name, even if there is no such file yet. Not to be opened."""
    real = os.path.realpath(path)
    if sys.platform == "darwin":  # its disks ignore case, and how an accent is encoded
        import unicodedata

        real = unicodedata.normalize("NFD", real).casefold()
    return Path(real)


def patiently(action: Callable[[], Result]) -> Result:
    """Open, rename or remove a file that another process may have open for a moment."""
    return action()


def sync(path: Path) -> None:
    """A file's bytes or a folder's names are on the disk when this returns."""
    descriptor = os.open(path, READING)
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin":  # where that reaches only the drive's cache
            with contextlib.suppress(OSError):  # a network share has no such thing
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    finally:
        os.close(descriptor)


def lock_shared(file: BinaryIO) -> None:
    """Waits for it. Any lock ends when its file is closed, or its process dies."""
    fcntl.flock(file, fcntl.LOCK_SH)


def try_lock(file: BinaryIO) -> bool:
    """Whether nobody had a lock on it, and so it is now ours alone."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def cores() -> frozenset[int]:
    """Those that this process may use."""
    if sys.platform == "linux":
        return frozenset(os.sched_getaffinity(0))
    return frozenset(range(os.cpu_count() or 1))


def physical_memory() -> int:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def peak_memory() -> int:
    """The most bytes of this process that were resident."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def limit_memory(most: int) -> None:
    """Past it, this process is refused memory. If it then aborts, it leaves no dump."""
    for kind, limit in (resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, most):
        with contextlib.suppress(ValueError, OSError):  # it is lower already, or this is macOS
            resource.setrlimit(kind, (limit, limit))


def lower_priority() -> None:
    os.nice(19)


def is_job_of_shell(shell: int) -> bool:
    """Whether that process has a terminal session of its own, and this one is not in its group."""
    try:
        return os.getsid(shell) == shell != os.getpgrp()
    except OSError:
        return False


def enable_colours() -> None:
    """Have the terminal obey escape sequences, as these always do."""


def is_broken_pipe(error: BaseException) -> bool:
    """Whether it means that the reader of standard output has left."""
    return isinstance(error, BrokenPipeError)


def shell_line(words: list[str]) -> str:
    """A command, to be pasted."""
    import shlex

    return shlex.join(words)
