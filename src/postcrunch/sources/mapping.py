"""Mapping a file into memory, so that the process outlives the file's truncation.

Touching a page that its file no longer has raises SIGBUS. The handler puts zeros in the mapping's
place and marks it, the interrupted code runs on, and the reader discards what came of it.

The handler can be Python because the signal is synchronous: it arrives on the thread that touched
the page, inside a kernel or a copy, where no lock but the GIL is held. ctypes takes the GIL.
"""

import ctypes
import mmap
import platform
import signal
import threading
import weakref
from collections.abc import Callable

import numpy as np

from postcrunch import system
from postcrunch.native import Bytes

# The structures and flags below are those of 64-bit Linux. Elsewhere, files are read.
CAN_MAP = system.IS_LINUX and platform.machine() in ("x86_64", "aarch64", "ppc64le")
SIGBUS, SA_SIGINFO, PROT_READ, MAP_PRIVATE, MAP_FIXED, MAP_ANONYMOUS = 7, 0x4, 0x1, 0x2, 0x10, 0x20


class _Action(ctypes.Structure):
    _fields_ = (
        ("handler", ctypes.c_void_p),
        ("mask", ctypes.c_uint64 * 16),
        ("flags", ctypes.c_int),
        ("restorer", ctypes.c_void_p),
    )


class _Signal(ctypes.Structure):
    _fields_ = (
        ("number", ctypes.c_int),
        ("errno", ctypes.c_int),
        ("code", ctypes.c_int),  # above 0 for a fault; otherwise a process sent the signal
        ("address", ctypes.c_size_t),
    )


class _Mapping(mmap.mmap):
    address: int
    on_loss: Callable[[], None]


if CAN_MAP:
    _libc = ctypes.CDLL(None)
    _libc.mmap.argtypes = ctypes.c_size_t, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long
    _libc.mmap.restype = ctypes.c_size_t
_mappings: weakref.WeakValueDictionary[int, _Mapping] = weakref.WeakValueDictionary()
_displaced = [_Action()]  # the handler that was there before
_lock = threading.Lock()


def _blanked(address: int) -> bool:
    """Put zeros in place of the mapping that holds an address, if one of ours does."""
    for reference in _mappings.valuerefs():
        if (found := reference()) is not None and 0 <= address - found.address < len(found):
            found.on_loss()
            flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED
            return bool(
                _libc.mmap(found.address, len(found), PROT_READ, flags, -1, 0) == found.address
            )
    return False


@ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.POINTER(_Signal), ctypes.c_void_p)
def _on_bus_error(number: int, details: "ctypes._Pointer[_Signal]", _: int) -> None:
    is_fault = details.contents.code > 0
    if is_fault and _blanked(details.contents.address):
        return
    # Step aside for the earlier handler, but only once: it may hand the signal back.
    earlier, _displaced[0] = _displaced[0], _Action()
    _libc.sigaction(number, ctypes.byref(earlier), None)
    if not is_fault:  # a fault comes again by itself
        signal.raise_signal(number)


def _install_handler() -> None:
    """For each mapping, because MPI and `faulthandler` install handlers of their own."""
    ours = _Action(ctypes.cast(_on_bus_error, ctypes.c_void_p), flags=SA_SIGINFO)
    earlier = _Action()
    with _lock:
        _libc.sigaction(SIGBUS, ctypes.byref(ours), ctypes.byref(earlier))
        if earlier.handler != ours.handler:
            _displaced[0] = earlier


def mapped(descriptor: int, start: int, end: int, on_loss: Callable[[], None]) -> Bytes:
    """A stretch of a file. If part goes missing, `on_loss` is called and all reads as zeros."""
    _install_handler()
    skip = start % mmap.ALLOCATIONGRANULARITY
    mapping = _Mapping(descriptor, end - start + skip, access=mmap.ACCESS_READ, offset=start - skip)
    data = np.frombuffer(mapping, np.uint8)
    mapping.address, mapping.on_loss = data.ctypes.data, on_loss
    _mappings[id(mapping)] = mapping
    return data[skip:]
