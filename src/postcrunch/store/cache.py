"""What has been worked out from a store's present commit, kept until the data changes."""

import contextlib
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from postcrunch.store.folder import Store
from postcrunch.store.table_file import Damaged, read_table, write_tables

VERSION = 4  # raise it when anything that is cached changes its meaning
LEAST_ROOM_BYTES = 256 << 20
ANSWERS = "answers"  # its folder within the cache


class Cache:
    """With no store, or one that cannot be written, nothing is ever found."""

    def __init__(self, store: Store | None = None, scope: Any = None) -> None:
        self._store, self._scope, self._tidied = store, scope, False

    def _path(self, store: Store, key: Any) -> Path:
        digest = hashlib.sha256(repr((VERSION, self._scope, key)).encode(errors="replace"))
        name = f"{store.manifest.generation:08d}-{digest.hexdigest()[:32]}"
        return store.cache / ANSWERS / name

    def get(self, key: Any, count: int = 1) -> list[pa.Table] | None:
        with contextlib.suppress(Damaged):
            if self._store:
                return [read_table(self._path(self._store, key), x) for x in range(count)]
        return None

    def put(self, key: Any, tables: Sequence[pa.Table]) -> None:
        with contextlib.suppress(OSError):
            if self._store:
                path = self._path(self._store, key)
                if not self._tidied:
                    self._tidied = True
                    _tidy(self._store, path.parent)
                write_tables(path, tables)


def _tidy(store: Store, folder: Path) -> None:
    """Drop what earlier commits left, and the oldest files once they outgrow the store itself."""
    room = max(sum(part.size for part in store.manifest.parts), LEAST_ROOM_BYTES)
    with contextlib.suppress(OSError):  # another reader may be at it too
        files = [(path.stat(), path) for path in folder.glob("*-*")]
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
            room -= status.st_size
            if room < 0 or path.name < f"{store.manifest.generation:08d}":
                path.unlink()
