"""Bytes that arrive in blocks, and their decompression."""

import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

BLOCK_BYTES = 1 << 20
HEAD_BYTES = 1 << 20  # what a format is told by
SMALL_BZIP2_BYTES = 24 << 10

Blocks = Iterator[bytes]


class Stream(io.RawIOBase):
    """Blocks, with a look at the first of them. Also a file, for libraries that want one."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._rest, taken, size = iter(blocks), [], 0
        while size <= HEAD_BYTES and (block := next(self._rest, None)) is not None:
            taken.append(block)
            size += len(block)
        start = b"".join(taken)
        self._pending, self.head = memoryview(start), start[:HEAD_BYTES]
        self.is_short = size <= HEAD_BYTES  # the head is all there is

    def blocks(self) -> Blocks:
        yield self._pending.tobytes()
        yield from self._rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._pending:
            if (block := next(self._rest, None)) is None:
                return 0
            self._pending = memoryview(block)
        size = min(len(buffer), len(self._pending))
        buffer[:size], self._pending = self._pending[:size], self._pending[size:]
        return size


def _gzip() -> Any:
    from zlib_ng import zlib_ng

    # The one class with the interface of the other codecs. 16 asks for gzip's header and checksum.
    return zlib_ng._ZlibDecompressor(zlib_ng.MAX_WBITS + 16)


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: 31})


def _bzip2() -> Any:
    import bz2

    return bz2.BZ2Decompressor()


def _xz() -> Any:
    import lzma

    return lzma.LZMADecompressor(memlimit=2 << 30)


_CODECS = {
    re.compile(rb"\x1f\x8b"): _gzip,
    re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"): _zstd,
    re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P)"): _bzip2,
    re.compile(rb"\xfd7zXZ\0"): _xz,
}


def codec_of(head: bytes) -> Callable[[], Any] | None:
    return next((codec for magic, codec in _CODECS.items() if magic.match(head)), None)


def unpacked(stream: Stream, lose: Callable[[str], None], threads: int) -> Blocks | None:
    """None unless it is compressed."""
    if not (codec := codec_of(stream.head)):
        return None
    if codec is not _bzip2 or len(stream.head) < SMALL_BZIP2_BYTES:
        return decompressed(stream.blocks(), codec, lose)
    from postcrunch.sources import bzip2

    return bzip2.unpacked(stream.blocks(), lose, threads)


def decompressed(blocks: Blocks, codec: Callable[[], Any], lose: Callable[[str], None]) -> Blocks:
    """Every member, as far as it can be read.

    The libraries' file classes drop what they had decoded when they meet the end of a cut file.
    """
    member = None
    for block in blocks:
        while block or (member and not member.needs_input):
            if not member and not (block := block.lstrip(b"\0")):  # padding between members
                break
            member = member or codec()
            try:
                data, block = member.decompress(block, BLOCK_BYTES), b""
            except Exception as error:  # each library has an error class of its own
                return lose(f"is damaged, and the rest of it cannot be decompressed ({error})")
            if member.eof:
                block, member = member.unused_data, None
            yield data
    return lose("is cut short") if member else None
