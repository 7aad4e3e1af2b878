"""A temporary copy of what a web server gives only whole. It is known by its checksum."""

import collections
import http.client
import os
import tempfile
import threading
import weakref
from typing import Any

import xxhash

from postcrunch.errors import InputError
from postcrunch.sources.remote.clients import Address
from postcrunch.sources.remote.failures import explained
from postcrunch.sources.stamps import changed
from postcrunch.sources.streams import BLOCK_BYTES


class _Download:
    def __init__(self, name: str, address: Address, folder: str | None) -> None:
        folder = folder if folder and os.path.isdir(folder) else None  # noqa: PTH112 (another node)
        self.file, self.lock = tempfile.TemporaryFile(dir=folder), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        checksum = xxhash.xxh3_128()
        with explained(name, address.download) as answer:
            check_encoding(name, answer.headers["Content-Encoding"])
            while block := explained(name, lambda: _next_block(answer)):
                checksum.update(block)
                self.file.write(block)
        self.size, self.checksum = self.file.tell(), checksum.hexdigest()


def check_encoding(name: str, encoding: str | None) -> None:
    if encoding and encoding.lower() in ("br", "deflate", "compress"):
        raise InputError(f"{name} is sent with Content-Encoding {encoding}: download it first")


def _next_block(answer: http.client.HTTPResponse) -> bytes:
    if not (block := answer.read(BLOCK_BYTES)) and answer.length:
        raise http.client.IncompleteRead(b"")
    return block


_downloads = weakref.WeakValueDictionary[str, _Download]()
_latest = collections.deque[_Download](maxlen=1)  # a Dask worker's, for its next task
_lock = threading.Lock()


class Copy:
    """Sent to another process, it is downloaded there when it is first read."""

    def __init__(self, name: str, address: Address, folder: str | None) -> None:
        self._from = name, address, folder
        self._download: _Download | None = (made := _Download(*self._from))
        self.size, self.checksum = made.size, made.checksum
        _downloads[self.checksum] = made

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_download": None}

    def read_into(self, out: memoryview, start: int) -> None:
        with _lock:
            self._download = download = self._download or self._here()
        with download.lock:
            download.file.seek(start)
            download.file.readinto(out)

    def _here(self) -> _Download:
        if not (download := _downloads.get(self.checksum)):
            if (download := _Download(*self._from)).checksum != self.checksum:
                raise changed(self._from[0])
            _downloads[self.checksum] = download
            _latest.append(download)
        return download
