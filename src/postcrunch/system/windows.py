"""Windows. `posix.py` says what each name means.

kernel32 is called only for what neither Python nor psutil offers.
"""

import sys

assert sys.platform == "win32"

import contextlib
import ctypes
import errno
import msvcrt
import os
import signal
import time
from collections.abc import Callable, Iterator
from ctypes import wintypes
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

Result = TypeVar("Result")

IS_LINUX = False
READING = os.O_RDONLY | os.O_BINARY
CAN_REMOVE_OPEN_FILES = False
ENDING_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGBREAK
ABORTED = 0xC0000409
LONGEST_WAIT_SECONDS: float | None = 0.2

PATIENCE_SECONDS = 2.0
_READ_ATTRIBUTES, _GENERIC_WRITE, _SHARE_ALL, _OPEN_EXISTING = 0x80, 0x40000000, 7, 3
_BACKUP_SEMANTICS = 0x2000000  # without which no folder can be opened
_BASIC_INFO, _EPOCH_TICKS = 0, 116_444_736_000_000_000  # 1970, in 100 ns since 1601
_LOCK_AT_ONCE, _LOCK_EXCLUSIVE, _LOCK_VIOLATION = 1, 2, 33
_EXTENDED_LIMITS, _LIMIT_PROCESS_MEMORY, _DIE_QUIETLY = 9, 0x100, 0x400
_VIRTUAL_TERMINAL = 4

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateFileW.restype = _kernel32.CreateJobObjectW.restype = ctypes.c_ssize_t


def _call(name: str, *arguments: Any) -> int:
    if (result := getattr(_kernel32, name)(*arguments)) in (0, -1):
        raise ctypes.WinError(ctypes.get_last_error())
    return result


def _handle(descriptor: int) -> wintypes.HANDLE:
    return wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))


@contextlib.contextmanager
def _opened(path: str | Path, access: int) -> Iterator[wintypes.HANDLE]:
    """A file or a folder, in a way that hinders nobody."""
    how = access, _SHARE_ALL, None, _OPEN_EXISTING, _BACKUP_SEMANTICS, None
    handle = wintypes.HANDLE(_call("CreateFileW", os.fspath(path), *how))
    try:
        yield handle
    finally:
        _kernel32.CloseHandle(handle)


def changed_ns(path: str | Path, status: os.stat_result) -> int:
    """Python's `st_ctime` is when the file was made. Some disks, such as FAT's, keep no better."""
    times = (ctypes.c_int64 * 5)()  # made, read, written and changed, then its attributes
    with contextlib.suppress(OSError), _opened(path, _READ_ATTRIBUTES) as file:
        _call("GetFileInformationByHandleEx", file, _BASIC_INFO, times, ctypes.sizeof(times))
    return (times[3] - _EPOCH_TICKS) * 100 if times[3] else status.st_mtime_ns


def place_of(path: str | Path) -> Path:
    return Path(os.path.normcase(os.path.realpath(path)))


def patiently(action: Callable[[], Result]) -> Result:
    """A reader or a virus scanner bars a file's renaming, and a renaming bars its opening."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            return action()
        time.sleep(0.01)
    return action()


def sync(path: Path) -> None:
    try:
        with _opened(path, _GENERIC_WRITE) as handle:
            _call("FlushFileBuffers", handle)
    except OSError:
        if not path.is_dir():  # a share, or a folder that we may not write to, has no such thing
            raise


def _lock(file: BinaryIO, flags: int) -> None:
    """Its first byte, which need not exist. filelock has no shared lock on a read-only file."""
    from_start = (ctypes.c_int64 * 4)()
    _call("LockFileEx", _handle(file.fileno()), flags, 0, 1, 0, from_start)


def lock_shared(file: BinaryIO) -> None:
    _lock(file, 0)


def try_lock(file: BinaryIO) -> bool:
    try:
        _lock(file, _LOCK_EXCLUSIVE | _LOCK_AT_ONCE)
    except OSError as error:
        if error.winerror != _LOCK_VIOLATION:
            raise
        return False
    return True


def cores() -> frozenset[int]:
    return frozenset(range(os.cpu_count() or 1))


def physical_memory() -> int:
    import psutil

    return psutil.virtual_memory().total


def peak_memory() -> int:
    import psutil

    return psutil.Process().memory_info().peak_wset


def limit_memory(most: int) -> None:
    limits = (ctypes.c_uint64 * 18)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
    limits[2], limits[14] = _LIMIT_PROCESS_MEMORY | _DIE_QUIETLY, most
    with contextlib.suppress(OSError):  # it is in a job that allows no other
        job = wintypes.HANDLE(_call("CreateJobObjectW", None, None))
        _call("SetInformationJobObject", job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
        _call("AssignProcessToJobObject", job, wintypes.HANDLE(-1))  # this process


def lower_priority() -> None:
    import psutil

    psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS)


def is_job_of_shell(shell: int) -> bool:
    return False


def enable_colours() -> None:
    mode = wintypes.DWORD()
    with contextlib.suppress(OSError):  # it is no console
        _call("GetConsoleMode", _handle(1), ctypes.byref(mode))
        _call("SetConsoleMode", _handle(1), mode.value | _VIRTUAL_TERMINAL)


def is_broken_pipe(error: BaseException) -> bool:
    """Python calls that an invalid argument, as it does much else. So the pipe is asked."""
    if isinstance(error, OSError) and error.errno == errno.EINVAL:
        try:
            _call("WriteFile", _handle(1), b"", 0, ctypes.byref(wintypes.DWORD()), None)
        except OSError as again:
            error = again
    return isinstance(error, BrokenPipeError)


def shell_line(words: list[str]) -> str:
    import subprocess

    return subprocess.list2cmdline(words)
