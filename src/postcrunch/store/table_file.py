"""Many Arrow tables in one file. Each has a checksum, and is mapped and read by itself.

Such a file holds only what can be worked out again: the rows of `trends`, and a store's cache.
"""

import functools
import json
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
from zlib_ng.zlib_ng import crc32

from postcrunch import system

ALIGNMENT, TRAILER = 64, 8
BUFFER = 1 << 18  # without it, each column's every buffer and its padding cost a call of Python
_sound: set[tuple[Path, tuple[int, int], int]] = set()  # tables whose checksum has been checked


class Damaged(OSError):
    """The file is missing, or is not as it was written."""


def write_tables(path: Path, tables: Iterable[pa.Table]) -> None:
    """The file appears whole or not at all. It is not synced: checksums find a torn write."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(".tmp", dir=path.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            index = []
            for table in tables:
                sink = _Summing(file)
                with (
                    pa.output_stream(pa.PythonFile(sink, "w"), buffer_size=BUFFER) as buffered,
                    pa.ipc.new_stream(buffered, table.schema) as writer,
                ):
                    writer.write_table(table)
                index.append([file.tell() - sink.size, sink.size, sink.checksum])
                file.write(bytes(-file.tell() % ALIGNMENT))
            listing = json.dumps(index).encode()
            file.write(listing + len(listing).to_bytes(TRAILER, "little"))
        Path(draft).chmod(path.parent.stat().st_mode & 0o666)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


class _Summing:
    closed = False

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.size, self.checksum = file, 0, 0

    def write(self, data: bytes) -> None:
        self.size += self._file.write(data)
        self.checksum = crc32(data, self.checksum)

    def close(self) -> None:
        """The file goes on with the next table."""


def read_table(path: Path, number: int = 0) -> pa.Table:
    try:
        status = path.stat()
        version = status.st_ino, system.changed_ns(path, status)
        offset, size, checksum = _index(path, version)[number]
        # Where a mapped file cannot be removed, a table in use would keep `forget` from its file.
        with (pa.memory_map if system.CAN_REMOVE_OPEN_FILES else pa.OSFile)(str(path)) as file:
            file.seek(offset)
            data = file.read_buffer(size)
        if (path, version, number) not in _sound and crc32(data) != checksum:
            raise ValueError("its checksum is wrong")
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise Damaged(f"{path}: {error}") from error
    if len(_sound) > 1 << 16:
        _sound.clear()
    _sound.add((path, version, number))
    return pa.ipc.open_stream(data).read_all()


@functools.lru_cache(4096)
def _index(path: Path, version: tuple[int, int]) -> list[list[int]]:
    with path.open("rb") as file:
        file.seek(-TRAILER, os.SEEK_END)
        size = int.from_bytes(file.read(TRAILER), "little")
        file.seek(-TRAILER - min(size, 1 << 40), os.SEEK_END)
        return json.loads(file.read(size))
