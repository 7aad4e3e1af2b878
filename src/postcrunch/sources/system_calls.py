"""Looking at and reading many files in one call, without Python's lock.

A Python thread gives up the lock for each system call, and getting it back from another thread
takes several times as long as the call. These functions only say that a file failed: the caller
tries it again in the ordinary way, for the cause.
"""

import ctypes
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from postcrunch import system
from postcrunch.native import Bytes, Int64s, kernel
from postcrunch.native.primitives import call_c, get, put

FEWEST_FILES = 64  # that are worth loading a kernel for
# Unlike stat's, statx's structure is the same on every processor. Other systems go file by file.
_libc = ctypes.CDLL(None) if system.IS_LINUX else None
_CAN_BATCH = hasattr(_libc, "statx")
AT_FDCWD, STATX_BASIC_STATS, STATX_BYTES = -100, 0x7FF, 256
MODE_AT, INODE_AT, SIZE_AT, CHANGED_AT, MODIFIED_AT = 3, 4, 5, 12, 14  # in words
STATUS = np.dtype("i8, u8, i8, i8, i8")  # mode, inode, size, and nanoseconds modified and changed
OPEN, READ, CLOSE = 0, 8, 16  # where each call's function and seven arguments are


def is_worth_batching(files: int) -> bool:
    return _CAN_BATCH and files >= FEWEST_FILES


def _call(name: str, *arguments: int) -> list[int]:
    address = ctypes.cast(getattr(_libc, name), ctypes.c_void_p).value or 0
    return [address, *arguments, *[0] * (7 - len(arguments))]


def _c_strings(paths: Sequence[str]) -> tuple[Bytes, Int64s]:
    """The bytes, to be kept while their addresses are in use, and the address of each."""
    text = np.frombuffer(os.fsencode("\0".join(["", *paths, ""])), np.uint8)
    return text, np.flatnonzero(text == 0)[:-1] + (text.ctypes.data + 1)


@kernel
def _stat_all(call: Int64s, paths: Int64s, found: Int64s, out: Int64s) -> int:
    for index in range(len(paths)):
        put(call, 2, get(paths, index))
        if call_c(call, 0) == 0:
            row = 5 * index
            put(out, row, get(found, MODE_AT) >> 32 & 0xFFFF)
            put(out, row + 1, get(found, INODE_AT))
            put(out, row + 2, get(found, SIZE_AT))
            put(out, row + 3, get(found, MODIFIED_AT) * 1_000_000_000 + get(found, MODIFIED_AT + 1))
            put(out, row + 4, get(found, CHANGED_AT) * 1_000_000_000 + get(found, CHANGED_AT + 1))
    return 0


def statuses(paths: Sequence[str]) -> NDArray[Any]:
    """A STATUS for each path, following links. One that fails is all zeros."""
    (_text, addresses), found = _c_strings(paths), np.zeros(STATX_BYTES // 8, np.int64)
    call = np.array(_call("statx", AT_FDCWD, 0, 0, STATX_BASIC_STATS, found.ctypes.data))
    out = np.zeros(len(paths), STATUS)
    _stat_all(call, addresses, found, out.view(np.int64))
    return out


@kernel
def _read_all(calls: Int64s, paths: Int64s, offsets: Int64s, places: Int64s, sizes: Int64s) -> int:
    for index in range(len(paths)):
        put(calls, OPEN + 1, get(paths, index))
        descriptor, size = call_c(calls, OPEN), -1
        if descriptor >= 0:
            put(calls, READ + 1, descriptor)
            put(calls, READ + 2, get(places, index))
            put(calls, READ + 3, get(sizes, index))
            put(calls, READ + 4, get(offsets, index))
            size = call_c(calls, READ)
            put(calls, CLOSE + 1, descriptor)
            call_c(calls, CLOSE)
        put(sizes, index, size)
    return 0


def read_into(
    out: Bytes, starts: Int64s, paths: Sequence[str], offsets: Int64s, sizes: Int64s
) -> Int64s:
    """So many bytes from an offset of each file, to its start in `out`. Returns how many came."""
    assert (starts + sizes <= len(out)).all()
    (_text, addresses), counts = _c_strings(paths), sizes.copy()
    calls = _call("open", 0, system.READING) + _call("pread") + _call("close")
    _read_all(np.array(calls), addresses, offsets, starts + out.ctypes.data, counts)
    return counts
