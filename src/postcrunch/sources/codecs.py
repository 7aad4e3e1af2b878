"""The kinds of compression: how each is told, and the library that decodes it."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from postcrunch.sources.inflating import gzip_members
from postcrunch.sources.streams import Block, new_buffer, trimmed


class Codec(NamedTuple):
    magic: re.Pattern[bytes]
    member: Callable[[], Any]  # makes a decoder of one member, with the interface of bz2's
    # Decodes members in one call, if they are whole and sound and hold at most about so many bytes.
    at_once: Callable[[Block, int], list[Block] | None] | None = None
    opening: re.Pattern[bytes] | None = None  # of a member, and seldom found by chance


def _gzip_member() -> Any:
    from zlib_ng import zlib_ng

    # The one class with the interface of the other codecs. 16 asks for gzip's header and checksum.
    return zlib_ng._ZlibDecompressor(zlib_ng.MAX_WBITS + 16)


class _ZstdFrame:
    """libzstd itself. Python's classes copy their output once more, or miss that a file is cut."""

    def __init__(self) -> None:
        from zstandard._cffi import ffi, lib

        self._ffi, self._lib = ffi, lib
        self._context = ffi.gc(lib.ZSTD_createDCtx(), lib.ZSTD_freeDCtx)
        lib.ZSTD_DCtx_setParameter(self._context, lib.ZSTD_d_windowLogMax, 31)
        self.eof, self.needs_input, self.unused_data = False, True, memoryview(b"")

    def decompress(self, data: Block, most: int) -> Block:
        """Takes more data only when it `needs_input`."""
        ffi, lib, out = self._ffi, self._lib, new_buffer(most)
        left = memoryview(data) if data else self.unused_data
        made, taken = ffi.new("size_t *"), ffi.new("size_t *")
        result = lib.ZSTD_decompressStream_simpleArgs(
            self._context, ffi.from_buffer(out), most, made, ffi.from_buffer(left), len(left), taken
        )
        if lib.ZSTD_isError(result):
            raise ValueError(ffi.string(lib.ZSTD_getErrorName(result)).decode())
        self.eof, self.unused_data = not result, left[taken[0] :]
        self.needs_input = not self.unused_data and made[0] < most
        return trimmed(out, made[0])


def _zstd_at_once(data: Block, most: int) -> list[Block] | None:
    from zstandard._cffi import ffi, lib

    packed = ffi.from_buffer(data), len(data)
    if (bound := lib.ZSTD_decompressBound(*packed)) >= most:  # so is its code for an error
        return None
    out = new_buffer(bound)
    size = lib.ZSTD_decompress(ffi.from_buffer(out), bound, *packed)
    return None if lib.ZSTD_isError(size) else [trimmed(out, size)]


def _bzip2_stream() -> Any:
    import bz2

    return bz2.BZ2Decompressor()


def _xz_stream() -> Any:
    import lzma

    return lzma.LZMADecompressor(memlimit=2 << 30)


GZIP = Codec(
    re.compile(rb"\x1f\x8b"),
    _gzip_member,
    gzip_members,
    re.compile(rb"\x1f\x8b\x08[\0-\x1f]....[\0\2\4][\0-\x13\xff]", re.DOTALL),
)
ZSTD = Codec(
    re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
    _ZstdFrame,
    _zstd_at_once,
    re.compile(rb"\x28\xb5\x2f\xfd"),
)
BZIP2 = Codec(re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P)"), _bzip2_stream)
XZ = Codec(re.compile(rb"\xfd7zXZ\0"), _xz_stream)


def codec_of(head: bytes) -> Codec | None:
    return next((x for x in (GZIP, ZSTD, BZIP2, XZ) if x.magic.match(head)), None)
