"""Every change that a store makes to the disk, so that their order is easy to follow and test."""

from pathlib import Path

from postcrunch import system

sync = system.sync


def move(path: Path, target: Path) -> None:
    system.patiently(lambda: path.replace(target))


def replace(path: Path, data: bytes) -> None:
    """All or nothing."""
    draft = path.with_name(path.name + ".tmp")
    draft.write_bytes(data)
    sync(draft)
    move(draft, path)
    sync(path.parent)
