"""The members of a zip or a tar, one after another, as far as its bytes go."""

import io
import struct
import tarfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO

from postcrunch.sources.entries import DEFLATED, STORED
from postcrunch.sources.streams import BLOCK_BYTES, Blocks, Stream

Members = Iterator[tuple[str, Blocks]]  # a member's blocks last until the next is asked for

_ZIP_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_ENCRYPTED, _SIZES_FOLLOW, _ZIP64 = 1, 8, 0xFFFFFFFF


class Damaged(Exception):
    """The rest of an archive cannot be read."""


def _next_bytes(read: Callable[[int], bytes], size: int) -> Blocks:
    """Fewer if the input ends, which the search for the next header then reports."""
    while size > 0 and (block := read(min(size, BLOCK_BYTES))):
        size -= len(block)
        yield block


class _CheckedHeader(tarfile.TarInfo):
    """`tarfile` takes a cut or damaged header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, tar: tarfile.TarFile) -> "_CheckedHeader":
        try:
            return super().fromtarfile(tar)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]  # the true end
                raise
            raise tarfile.ReadError(str(error)) from error


def tar_index(path: str) -> list[tarfile.TarInfo] | None:
    """None if the archive is damaged."""
    try:
        with tarfile.open(path, "r:", tarinfo=_CheckedHeader) as tar:
            return [member for member in tar if member.isfile()]
    except tarfile.TarError:
        return None


def tar_members(stream: Stream) -> Members:
    try:
        with tarfile.open(None, "r|", stream, 1 << 16, tarinfo=_CheckedHeader) as tar:
            for member in filter(tarfile.TarInfo.isfile, tar):
                # A member's own file would drop the last bytes before a cut.
                file = tar.extractfile(member) if member.issparse() else tar.fileobj
                assert file
                yield member.name, _next_bytes(file.read, member.size)
    except tarfile.TarError as error:
        raise Damaged(error) from error


def zip_members(stream: Stream) -> Members:
    """By the header before each member, for a zip whose index is missing or out of reach."""
    file = io.BufferedReader(stream, 1 << 16)
    header = file.read(_ZIP_HEADER.size)
    while header.startswith(b"PK\3\4") and len(header) == _ZIP_HEADER.size:
        _, flags, method, checksum, size, _, name_size, extra_size = _ZIP_HEADER.unpack(header)
        name = file.read(name_size).decode(errors="replace")
        file.read(extra_size)
        sized = not flags & _SIZES_FOLLOW and size != _ZIP64
        if flags & _ENCRYPTED or not (method == DEFLATED or (method == STORED and sized)):
            raise Damaged(f"{name} cannot be unpacked without the index")
        blocks = _inflated(file) if method == DEFLATED else _next_bytes(file.read, size)
        blocks = blocks if flags & _SIZES_FOLLOW else _checked(blocks, checksum, name)
        yield name, blocks
        for _ in blocks:
            pass
        header = _header_after_sizes(file) if flags & _SIZES_FOLLOW else file.read(_ZIP_HEADER.size)
    if not header.startswith((b"PK\1\2", b"PK\5\6")):
        raise Damaged("the zip has no index")


def _inflated(file: "io.BufferedReader[Stream]") -> Blocks:
    """Takes no byte beyond the member's end."""
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    while not inflater.eof:
        packed = file.peek(1)
        try:
            data = inflater.decompress(packed, BLOCK_BYTES)
        except zlib.error as error:
            raise Damaged(error) from error
        if not packed and not data:
            return
        file.read(len(packed) - len(inflater.unused_data or inflater.unconsumed_tail))
        yield data


def _checked(blocks: Blocks, checksum: int, name: str) -> Blocks:
    found = 0
    for block in blocks:
        found = zlib.crc32(block, found)
        yield block
    if found != checksum:
        raise Damaged(f"{name} fails its checksum")


def _header_after_sizes(file: IO[bytes]) -> bytes:
    """The sizes that follow a member take 12, 16, 20 or 24 bytes."""
    file.read(12)
    for word in map(file.read, [4] * 4):
        if word in (b"PK\3\4", b"PK\1\2"):
            return word + file.read(_ZIP_HEADER.size - 4)
    return b""
