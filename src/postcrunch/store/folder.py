"""A store's folder: its locks, its commits, and the removal of what no commit needs."""

import contextlib
import fcntl
import shutil
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from postcrunch.errors import InputError, PostcrunchError
from postcrunch.store import disk
from postcrunch.store.manifest import FORMAT, TABLES, Manifest, Part
from postcrunch.store.parts import fault_in

MANIFEST, WRITER_LOCK, READER_LOCK = (
    "manifest.json",
    "postcrunch-writer.lock",
    "postcrunch-readers.lock",
)
_BEFORE_FIRST_COMMIT = {WRITER_LOCK, READER_LOCK, MANIFEST + ".tmp", "lost+found"}


def is_store(path: str) -> bool:
    """True of a damaged store too, which must not be read as a folder of Parquet files."""
    with contextlib.suppress(OSError, ValueError):
        if Path(path, WRITER_LOCK).exists():
            return True
        with Path(path, MANIFEST).open("rb") as file:
            return f'"{FORMAT}"'.encode() in file.read(64)
    return False


@dataclass
class Store:
    """A store as of one commit."""

    folder: Path
    manifest: Manifest

    @property
    def staging(self) -> Path:
        return self.folder / "staging"

    @classmethod
    def _load(cls, path: str) -> "Store":
        folder = Path(path).absolute()
        try:
            return cls(folder, Manifest.decode((folder / MANIFEST).read_bytes(), path))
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
            raise InputError(f"{path} is not a store")
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):
                fcntl.flock(stack.enter_context(Path(path, READER_LOCK).open("rb")), fcntl.LOCK_SH)
            yield cls._load(path)

    @classmethod
    @contextlib.contextmanager
    def writing(cls, path: str, *, create: bool = False) -> Iterator["Store"]:
        folder = Path(path)
        if not is_store(path):
            taken = folder.is_dir() and {x.name for x in folder.iterdir()} - _BEFORE_FIRST_COMMIT
            if not create or taken or folder.is_file():
                raise InputError(f"{path} is not a store" + ", and is not an empty folder" * create)
            folder.mkdir(parents=True, exist_ok=True)
        else:
            cls._load(path)  # one that we cannot read is not touched
        with (folder / WRITER_LOCK).open("ab") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                message = f"another process is writing to the store {path}: try again when it ends"
                raise PostcrunchError(message) from None
            (folder / READER_LOCK).touch()
            store = cls._load(path)
            if not (folder / MANIFEST).exists():
                disk.replace(folder / MANIFEST, store.manifest.encode())
                disk.sync(store.folder.parent)
            store.staging.mkdir(exist_ok=True)
            yield store

    def checked(self, part: Part, columns: Iterable[str] | None = None) -> Path:
        """The part's path, once these columns are known to be as they were written."""
        if fault := fault_in(self.folder / part.path, part, columns):
            raise PostcrunchError(f"the store {self.folder} is damaged: {fault}")
        return self.folder / part.path

    def staged(self, part: Part) -> Path:
        return self.staging / Path(part.path).name

    def commit(self, manifest: Manifest, patience_seconds: float = 0) -> None:
        """Move the new parts out of staging, and make them visible with one rename."""
        held = {part.path for part in self.manifest.parts}
        added = [part for part in manifest.parts if part.path not in held]
        for table in {part.table for part in added}:
            (self.folder / table).mkdir(exist_ok=True)
        for part in added:
            self.staged(part).replace(self.folder / part.path)
        for folder in {self.folder, *(self.folder / part.table for part in added)}:
            disk.sync(folder)
        manifest.generation = self.manifest.generation + 1
        disk.replace(self.folder / MANIFEST, manifest.encode())
        self.manifest = manifest
        self.tidy(patience_seconds)

    def tidy(self, patience_seconds: float = 0) -> None:
        """Remove what the manifest does not list. With patience, in the end despite readers."""
        shutil.rmtree(self.staging)
        listed = {self.folder / part.path for part in self.manifest.parts}
        files = (file for table in TABLES for file in (self.folder / table).glob("*.parquet"))
        strays = [file for file in files if file not in listed]
        if strays and (self._readers_leave(patience_seconds) or patience_seconds):
            for file in strays:
                file.unlink()

    def _readers_leave(self, seconds: float) -> bool:
        """Any reader that comes after this has the new manifest, so the lock is not kept."""
        deadline = time.monotonic() + seconds
        with (self.folder / READER_LOCK).open("ab") as lock:
            while True:
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    return True
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.01)
