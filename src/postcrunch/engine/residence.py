"""What a server keeps between its questions: decoded columns, choices of rows, open databases.

Nothing here is ever stale, since each key names the part or the commit that its value came from.
"""

import contextlib
import functools
import operator
import shutil
import tempfile
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import pyarrow as pa

from postcrunch import system
from postcrunch.engine import resources
from postcrunch.engine.coding import Coding
from postcrunch.engine.database import SPILL, open_database, temporary_folder
from postcrunch.options.shared import MIN_MEMORY, Options
from postcrunch.store import Part, Store

RECENT = 128  # choices and searches, which each take up to a bit for each post
BYTES_BESIDE = RECENT // 8 + 4  # for each post: those bits, and its number
Item = TypeVar("Item")


class NoRoom(Exception):
    """The columns of a question do not fit beside those that are held."""


class Once(Generic[Item]):
    """Made by the first who needs it, while the others wait. If that fails, by the next."""

    def __init__(self) -> None:
        self._lock, self._made = threading.Lock(), list[Item]()

    def get(self, make: Callable[[], Item]) -> Item:
        with self._lock:
            if not self._made:
                self._made.append(make())
            return self._made[0]


def identity_of(part: Part) -> Hashable:
    """The checksums tell it from a part of the same name in a store that was here before."""
    return part.path, *map(operator.itemgetter(2), part.checks.values())


class Residence:
    """It divides `--memory` between itself and so many questions at once."""

    def __init__(self, options: Options, questions: int) -> None:
        memory = resources.memory_for(options, 1)
        share = max(memory // 2 // questions, MIN_MEMORY)
        self.budget = resources.budget(options, [system.cores()], share)
        self._room = memory - questions * share
        self._lock, self._commit = threading.Lock(), b""
        self._beside = 0
        self._parts: dict[Hashable, _Columns] = {}
        self.codings: dict[str, Coding | None] = {}  # None for one that has outgrown its room
        self._forgotten: dict[str, list[str]] = {}
        self._recent: OrderedDict[Hashable, Once[Any]] = OrderedDict()
        self._kept: dict[Hashable, tuple[Any, int]] = {}
        self._idle: list[tuple[tempfile.TemporaryDirectory[str], Any]] = []

    def follow(self, store: Store) -> None:
        """Let go of all that this commit does not have, which `forget` may have erased."""
        with self._lock:
            if store.manifest_as_read != self._commit:
                self._commit = store.manifest_as_read
                listed = map(identity_of, store.manifest.parts)
                self._parts = {x: self._parts.get(x) or _Columns() for x in listed}
                if store.manifest.forgotten != self._forgotten:  # no name can leave a coding
                    self.codings, self._forgotten = {}, store.manifest.forgotten
                for coding in self._codings():
                    coding.keep_only(self._parts)
                self._recent.clear()
                self._kept = {}
                self._beside = BYTES_BESIDE * store.manifest.rows("posts")

    def columns(
        self, part: Part, names: Sequence[str], read: Callable[[list[str]], pa.Table]
    ) -> list[pa.ChunkedArray]:
        """Those that are not held yet are read. The first to come keep their places."""
        held = self._of(part)
        with held.lock:
            if missing := [x for x in names if x not in held.arrays]:
                self.check_room(self.lacking(part, missing))
                held.add(read(missing))
            return [held.arrays[x] for x in names]

    def lacking(self, part: Part, names: Iterable[str], like: Iterable[str] = ()) -> int:
        """About how many more bytes these columns need. A computed one is `like` stored ones."""
        held = self._of(part).arrays
        if not (missing := [x for x in names if x not in held]):
            return 0
        stored = (part.checks.get(x, (0, 0))[1] for x in like or missing)
        return sum(2 * size + 4 * part.rows for size in stored)

    def _of(self, part: Part) -> "_Columns":
        """Nothing is kept of a part that a newer commit has dropped."""
        return self._parts.get(identity_of(part)) or _Columns()

    def check_room(self, size: int) -> None:
        if self.size() + self._beside + size > self._room:
            raise NoRoom

    def size(self) -> int:
        with self._lock:
            kept = sum(size for _, size in self._kept.values())
        coded = sum(x.size for x in self._codings())
        return kept + coded + sum(x.size for x in self._parts.values())

    def _codings(self) -> Iterator[Coding]:
        return filter(None, self.codings.copy().values())

    def keep(self, store: Store, key: Hashable, value: Any, size: int) -> None:
        """Something large that holds for this commit, and has so many bytes.

        It takes the place of any other with its key.
        """
        self.check_room(size - self._kept.get((store.manifest_as_read, key), (None, 0))[1])
        with self._lock:
            if store.manifest_as_read == self._commit:
                self._kept[self._commit, key] = value, size

    def kept(self, store: Store, key: Hashable) -> Any:
        return self._kept.get((store.manifest_as_read, key), [None])[0]

    def recent(self, store: Store, key: Hashable, make: Callable[[], Item]) -> Item:
        """Something small that holds for this commit."""
        key = store.manifest_as_read, key
        with self._lock:
            once = self._recent.setdefault(key, Once())
            self._recent.move_to_end(key)
            if len(self._recent) > RECENT:
                self._recent.popitem(last=False)
        return once.get(make)

    @contextlib.contextmanager
    def workplace(self, temp_dir: str | None) -> Iterator[tuple[Path, Any]]:
        """A temporary folder and an open database, for one question at a time.

        One that has failed may have left its settings changed, or workers that still write.
        """
        with self._lock:
            idle = self._idle.pop() if self._idle else None
        folder = idle[0] if idle else temporary_folder(temp_dir)
        database = idle[1] if idle else open_database(self.budget, Path(folder.name))
        try:
            yield Path(folder.name), database
            for path in Path(folder.name).iterdir():
                if path.name != SPILL:
                    with contextlib.suppress(PermissionError):  # on Windows, if it is still mapped
                        shutil.rmtree(path) if path.is_dir() else path.unlink()
        except BaseException:
            database.close()
            folder.cleanup()
            raise
        self._idle.append((folder, database))


class _Columns:
    """Of one part."""

    def __init__(self) -> None:
        self.lock, self.size = threading.RLock(), 0  # one may be made from others
        self.arrays: dict[str, pa.ChunkedArray] = {}

    def add(self, table: pa.Table) -> None:
        for name, column in zip(table.column_names, table.columns, strict=True):
            if column.null_count == len(column):  # as a third of the model's are on any platform
                nulls = _nulls(column.type, 1 << len(column).bit_length())
                self.arrays[name] = pa.chunked_array([nulls[: len(column)]])
            else:
                self.arrays[name] = column
                self.size += column.get_total_buffer_size()


@functools.lru_cache(64)
def _nulls(kind: pa.DataType, count: int) -> pa.Array:
    return pa.nulls(count, kind)
