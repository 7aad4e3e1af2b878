"""Every change that a store makes to the disk, so that their order is easy to follow and test."""

import os
from pathlib import Path


def sync(path: Path) -> None:
    """A file's bytes or a folder's names are on the disk when this returns."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace(path: Path, data: bytes) -> None:
    """All or nothing."""
    draft = path.with_name(path.name + ".tmp")
    draft.write_bytes(data)
    sync(draft)
    draft.replace(path)
    sync(path.parent)
