"""Every change that a store makes to the disk, so that their order is easy to follow and test."""

import os
from pathlib import Path
from typing import Any


def write(path: Path, data: Any) -> None:
    """On the disk when this returns, though its name may not be until the folder is synced."""
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace(path: Path, data: bytes) -> None:
    """All or nothing."""
    draft = path.with_name(path.name + ".tmp")
    write(draft, data)
    draft.replace(path)
    sync(path.parent)
