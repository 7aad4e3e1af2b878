"""A store's folder: its locks, its commits, and the removal of what no commit needs."""

import contextlib
import dataclasses
import functools
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from postcrunch import system
from postcrunch.errors import InputError, PostcrunchError
from postcrunch.sources.urls import on_disk
from postcrunch.store import disk
from postcrunch.store.manifest import FORMAT, TABLES, Manifest, Part
from postcrunch.store.parts import fault_in, write_part

MANIFEST = "manifest.json"
WRITER_LOCK, READER_LOCK = "postcrunch-writer.lock", "postcrunch-readers.lock"
_BEFORE_FIRST_COMMIT = {WRITER_LOCK, READER_LOCK, MANIFEST + ".tmp", "lost+found"}
OWN_NAMES = {MANIFEST, MANIFEST + ".tmp", WRITER_LOCK, READER_LOCK, "staging", "cache", *TABLES}
INDEXES = "cache/parts"  # each part's word index and tones, once they have been asked for
CLOCK_SKEW_SECONDS = 60  # between this machine and a file server
_decoded_once = functools.lru_cache(2)(Manifest.decode)  # for readers, who never change one


def is_store(path: str) -> bool:
    """True of a damaged store too, which must not be read as a folder of Parquet files."""
    with contextlib.suppress(OSError, ValueError):
        if Path(path, WRITER_LOCK).exists():
            return True
        with Path(path, MANIFEST).open("rb") as file:
            return is_manifest(file)
    return False


def is_manifest(file: BinaryIO) -> bool:
    return f'"{FORMAT}"'.encode() in file.read(64)


@dataclasses.dataclass
class Store:
    """A store as of one commit."""

    folder: Path
    manifest: Manifest
    manifest_as_read: bytes = dataclasses.field(default=b"", repr=False)

    @property
    def staging(self) -> Path:
        return self.folder / "staging"

    @property
    def cache(self) -> Path:
        """For all that can be worked out again."""
        return self.folder / "cache"

    @classmethod
    def _load(
        cls, path: str, decode: Callable[[bytes, str], Manifest] = Manifest.decode
    ) -> "Store":
        folder = Path(path).absolute()
        try:
            data = system.patiently((folder / MANIFEST).read_bytes)
            return cls(folder, decode(data, path), data)
        except FileNotFoundError:
            if {x.name for x in folder.iterdir()} <= _BEFORE_FIRST_COMMIT:
                return cls(folder, Manifest())
            if (folder / MANIFEST).exists():  # the first commit came between the two looks
                return cls._load(path)
            raise PostcrunchError(f"the store {path} is damaged: {MANIFEST} is missing") from None

    @classmethod
    @contextlib.contextmanager
    def reading(cls, path: str) -> Iterator["Store"]:
        """The shared lock only tells writers not to remove this commit's files yet."""
        if not is_store(path):
            raise InputError(f"{on_disk(path, 'a store')} is not a store")
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):
                system.lock_shared(stack.enter_context(Path(path, READER_LOCK).open("rb")))
            yield cls._load(path, _decoded_once)

    @classmethod
    @contextlib.contextmanager
    def writing(cls, path: str, *, create: bool = False) -> Iterator["Store"]:
        folder = Path(path)
        if not path:  # as an unset shell variable gives, which Path takes for the working folder
            raise InputError("the store has no name")
        if not is_store(path):
            taken = folder.is_dir() and {x.name for x in folder.iterdir()} - _BEFORE_FIRST_COMMIT
            if not create or taken or folder.is_file():
                raise InputError(f"{path} is not a store" + ", and is not an empty folder" * create)
            folder.mkdir(parents=True, exist_ok=True)
        else:
            cls._load(path)  # one that we cannot read is not touched
        with (folder / WRITER_LOCK).open("ab") as lock:
            try:
                is_ours = system.try_lock(lock)
            except OSError as error:
                message = f"{path} is on a file system that has no locks ({error.strerror})"
                raise PostcrunchError(message) from error
            if not is_ours:
                message = f"another process is writing to the store {path}: try again when it ends"
                raise PostcrunchError(message)
            (folder / READER_LOCK).touch()
            store = cls._load(path)
            if not (folder / MANIFEST).exists():
                disk.replace(folder / MANIFEST, store.manifest.encode())
                disk.sync(store.folder.parent)
            store.staging.mkdir(exist_ok=True)
            for file in store._strays():
                if file.name.startswith(store.prefix):  # moved by a commit that never ended
                    disk.move(file, store.staging / file.name)
            yield store

    @property
    def prefix(self) -> str:
        """How the next commit's parts are named, so that no name is ever used twice."""
        return f"{self.manifest.generation + 1:06d}-"

    def check_at_a_glance(self) -> None:
        """Each part is there at its size, and any that was written to since is read in full."""
        written = (self.folder / MANIFEST).stat().st_mtime if self.manifest.parts else 0
        # In a copy that did not keep its times, every file looks written to.
        times_kept = abs(written - self.manifest.committed) < CLOCK_SKEW_SECONDS
        for part in self.manifest.parts:
            with contextlib.suppress(OSError):
                status = (self.folder / part.path).stat()
                if status.st_size == part.size and not (times_kept and status.st_mtime > written):
                    continue
            self.checked(part)

    def checked(self, part: Part, columns: Iterable[str] | None = None) -> Path:
        """The part's path, once these columns are known to be as they were written."""
        if fault := fault_in(self.folder / part.path, part, columns):
            raise PostcrunchError(f"the store {self.folder} is damaged: {fault}")
        return self.folder / part.path

    def index_of(self, part: Part, ending: str) -> Path:
        return self.folder / INDEXES / f"{Path(part.path).stem}.{ending}"

    def still_has(self, part: Part) -> bool:
        """In its latest commit."""
        return any(x.path == part.path for x in self._load(str(self.folder)).manifest.parts)

    def staged(self, part: Part) -> Path:
        return self.staging / Path(part.path).name

    def successor(self, part: Part, rows: pa.Table) -> Part:
        """A staged part that holds these rows in the place of another."""
        name = f"{self.prefix}{os.urandom(8).hex()}.parquet"
        written = write_part(self.staging, name, part.table, part.platform, rows, part.kept)
        disk.sync(self.staged(written))
        return dataclasses.replace(written, tail_of=part.tail_of)

    def commit(self, manifest: Manifest) -> None:
        """Move the new parts out of staging, and make them visible with one rename."""
        held = {part.path for part in self.manifest.parts}
        added = [part for part in manifest.parts if part.path not in held]
        for table in {part.table for part in added}:
            (self.folder / table).mkdir(exist_ok=True)
        for part in added:
            disk.move(self.staged(part), self.folder / part.path)
        for folder in {self.folder, *(self.folder / part.table for part in added)}:
            disk.sync(folder)
        manifest.generation, manifest.committed = self.manifest.generation + 1, int(time.time())
        disk.replace(self.folder / MANIFEST, manifest.encode())
        self.manifest = manifest

    def commit_erasing(self, manifest: Manifest, patience_seconds: float) -> None:
        """A commit after which nothing of the rows that it removes may stay, whoever is reading."""
        self.drop_cache()  # first, so that no interruption can leave it behind
        self.commit(manifest)
        self._readers_leave(patience_seconds)
        self.drop_cache()  # whatever those readers have put there
        self.tidy(despite_readers=True)

    def tidy(self, patience_seconds: float = 0, *, despite_readers: bool = False) -> int:
        """Remove what the manifest does not list. Returns how many files readers still hold."""
        with contextlib.suppress(FileNotFoundError):
            system.patiently(lambda: shutil.rmtree(self.staging))
        listed = {Path(part.path).stem for part in self.manifest.of("posts")}
        for index in (self.folder / INDEXES).glob("*"):
            if index.name.partition(".")[0] not in listed:
                with contextlib.suppress(OSError):  # another user's search may have made it
                    index.unlink()
        strays = self._strays()
        if strays and not self._readers_leave(patience_seconds) and not despite_readers:
            return len(strays)
        for file in strays:
            system.patiently(file.unlink)
        for folder in {file.parent for file in strays}:
            disk.sync(folder)
        return 0

    def drop_cache(self, part: str = "") -> None:
        """It goes whole or not at all: staging is emptied by this writer, or by the next."""
        doomed = self.staging / f"cache-{os.urandom(8).hex()}"
        with contextlib.suppress(FileNotFoundError):
            disk.move(cache := self.cache / part, doomed)
            disk.sync(cache.parent)
            shutil.rmtree(doomed)

    def _strays(self) -> list[Path]:
        listed = {part.path for part in self.manifest.parts}
        files = (file for table in TABLES for file in (self.folder / table).glob("*.parquet"))
        return [file for file in files if f"{file.parent.name}/{file.name}" not in listed]

    def _readers_leave(self, seconds: float) -> bool:
        """Any reader that comes after this has the new manifest, so the lock is not kept."""
        deadline = time.monotonic() + seconds
        with (self.folder / READER_LOCK).open("ab") as lock:
            while not system.try_lock(lock):
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.01)
        return True
