"""Which files a store has not read yet, and from where."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from postcrunch.sources.entries import Entry
from postcrunch.store import Manifest, SourceState

SAMPLES, SAMPLE_BYTES = 256, 1 << 16


class Change(NamedTuple):
    entry: Entry
    modified_ns: int = 0
    resume: int = 0
    fingerprint: str = ""


def fingerprint(path: str, size: int) -> str:
    """Of the first `size` bytes: all of them up to 16 MB, and evenly spaced samples beyond."""
    digest, step = hashlib.sha256(), max(size // SAMPLES, SAMPLE_BYTES)
    with Path(path).open("rb", 0) as file:
        for at in (*range(0, size, step), max(size - SAMPLE_BYTES, 0)):
            digest.update(os.pread(file.fileno(), min(SAMPLE_BYTES, size - at), at))
    return digest.hexdigest()[:24]


def change_in(entry: Entry, manifest: Manifest, settings: str) -> Change | None:
    if entry.size is None:
        return Change(entry)
    entry = entry._replace(path=os.path.abspath(entry.path))  # noqa: PTH100 (links keep their names)
    size, modified = entry.size or 0, Path(entry.path).stat().st_mtime_ns
    known = manifest.sources.get(entry.path)
    known = known if known and known.settings == settings else None
    if known and (known.size, known.modified_ns) == (size, modified):
        return None
    now = fingerprint(entry.path, size)
    if known and known.fingerprint == now and known.size == size <= SAMPLES * SAMPLE_BYTES:
        return None  # only touched
    grown = known and size > known.size and fingerprint(entry.path, known.size) == known.fingerprint
    return Change(entry, modified, known.resume if known and grown else 0, now)


def state_after(change: Change, tails: dict[str, int], settings: str) -> SourceState:
    size = change.entry.size or 0
    resume = tails.get(change.entry.path, size)
    return SourceState(size, change.modified_ns, change.fingerprint, resume, settings)
