"""A folder that holds one report, beside whatever else its owner keeps there."""

import contextlib
import functools
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from postcrunch import system
from postcrunch.errors import InputError
from postcrunch.output.files import destination

RECORD, DRAFT = ".postcrunch-report", ".postcrunch-draft"
Record = dict[str, list[str]]  # each file's digest, or two while one report gives way to another


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class ReportFolder:
    """A hidden record says which files the last report wrote. No other is ever touched."""

    def __init__(self, path: Path, names: list[str]) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file: --out names the report's folder")
        self._path, self.names = path, names
        self._earlier: Record = {}
        with contextlib.suppress(OSError, ValueError, AttributeError, TypeError):
            listed = json.loads((path / RECORD).read_bytes()).items()
            self._earlier = {name: list(x) for name, x in listed if name == Path(name).name}

    def replaced(self) -> tuple[str, ...]:
        """Every file that this report will write or remove."""
        return tuple(
            str(self._path / name) for name in {**self._earlier, **dict.fromkeys(self.names)}
        )

    def check(self) -> None:
        for path in filter(os.path.lexists, map(Path, self.replaced())):
            is_plain = path.is_file() and not path.is_symlink()
            if not is_plain or _digest(path) not in self._earlier.get(path.name, ()):
                raise InputError(
                    f"{path} would be overwritten, and is not as an earlier report left it: "
                    "move or delete it, or choose another --out"
                )

    @contextlib.contextmanager
    def writing(self, is_writer: bool) -> Iterator[Path]:
        """A folder for the new files, which take the earlier ones' place once all are whole."""
        draft = self._path / DRAFT
        if not is_writer:
            yield draft
            return
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        try:
            yield draft
            self._swap(draft)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _swap(self, draft: Path) -> None:
        new = {name: [_digest(draft / name)] for name in self.names}
        self._record(self._earlier | {x: self._earlier.get(x, []) + new[x] for x in new})
        for name in self._earlier:
            with contextlib.suppress(FileNotFoundError):
                if name in new:
                    shutil.copymode(self._path / name, draft / name)
                system.patiently((self._path / name).unlink)
        for name in new:
            system.patiently(functools.partial((draft / name).replace, self._path / name))
        self._record(new)

    def _record(self, record: Record) -> None:
        with destination(self._path / RECORD) as file:
            file.write(json.dumps(record, indent=1).encode())
