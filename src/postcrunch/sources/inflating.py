"""Whole gzip members through libdeflate, which takes two thirds of zlib-ng's time.

Its Python functions read one member, do not say where it ends, and clear new memory for each.
"""

import ctypes
import functools
import io
from typing import Any

import numpy as np

from postcrunch.native import Int64s, kernel
from postcrunch.native.primitives import call_c, get, put
from postcrunch.sources.streams import BLOCK_BYTES, Block, new_buffer, trimmed

# The words of a call: its function, its arguments, and the two results that those point to.
FUNCTION, DECODER, INPUT, INPUT_LEFT, OUTPUT, OUTPUT_LEFT, TAKEN_AT, MADE_AT, TAKEN, MADE = range(
    10
)
NO_ROOM = 3


@functools.cache
def _library() -> Any:
    """None on Windows, where the wheel keeps libdeflate's functions to itself."""
    from deflate import _deflate

    library = ctypes.CDLL(_deflate.__file__)
    if not hasattr(library, "libdeflate_gzip_decompress_ex"):
        return None
    library.libdeflate_alloc_decompressor.restype = ctypes.c_void_p
    return library


@kernel
def _inflate(call: Int64s) -> int:
    """Members until the input ends or one fails. Returns libdeflate's status."""
    while get(call, INPUT_LEFT) > 0:
        status = call_c(call, FUNCTION)
        if status != 0:
            return status
        put(call, INPUT, get(call, INPUT) + get(call, TAKEN))
        put(call, INPUT_LEFT, get(call, INPUT_LEFT) - get(call, TAKEN))
        put(call, OUTPUT, get(call, OUTPUT) + get(call, MADE))
        put(call, OUTPUT_LEFT, get(call, OUTPUT_LEFT) - get(call, MADE))
    return 0


def _address(data: Block) -> int:
    return np.frombuffer(data, np.uint8).ctypes.data


def _by_zlib(data: Block, most: int) -> list[Block] | None:
    from zlib_ng import gzip_ng

    try:
        with gzip_ng.GzipNGFile(fileobj=io.BytesIO(data)) as file:
            blocks: list[Block] = []
            while most >= 0 and (block := file.read(BLOCK_BYTES)):
                blocks.append(block)
                most -= len(block)
    except Exception:  # a cut, a bad header and bad data each have a class of their own
        return None
    return blocks if most >= 0 else None


def gzip_members(data: Block, most: int, step: int = BLOCK_BYTES) -> list[Block] | None:
    """In blocks of about `step` bytes. None unless all are sound, and fit in `most` bytes."""
    if not (library := _library()):
        return _by_zlib(data, most)
    call = np.zeros(MADE + 1, np.int64)
    call[FUNCTION] = ctypes.cast(library.libdeflate_gzip_decompress_ex, ctypes.c_void_p).value or 0
    call[[INPUT, INPUT_LEFT]] = _address(data), len(data)
    call[[TAKEN_AT, MADE_AT]] = call[TAKEN:].ctypes.data, call[MADE:].ctypes.data
    call[DECODER] = decoder = library.libdeflate_alloc_decompressor()
    blocks, step = [], max(step, int.from_bytes(data[-4:], "little"))  # the last member's size
    try:
        while step <= most:
            call[[OUTPUT, OUTPUT_LEFT]] = _address(out := new_buffer(step)), step
            status, size = _inflate(call), step - int(call[OUTPUT_LEFT])
            blocks.append(trimmed(out, size))
            if status != NO_ROOM:
                return None if status else blocks
            most, step = most - size, step if size else 2 * step
        return None
    finally:
        library.libdeflate_free_decompressor(ctypes.c_void_p(decoder))
