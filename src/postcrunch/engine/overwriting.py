"""The one check that no output takes the place of anything that its run reads."""

import contextlib
import functools
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from postcrunch.dialects import Hints
from postcrunch.engine.projection import Projection
from postcrunch.engine.reading import Reading
from postcrunch.engine.tasks import Files
from postcrunch.errors import InputError
from postcrunch.sources.chunks import STREAM_WINDOW_BYTES
from postcrunch.sources.containers import SCRIPT
from postcrunch.sources.entries import STDIN, Entry
from postcrunch.store import is_store
from postcrunch.store.folder import OWN_NAMES

FileId = tuple[int, int]
# A column that counts, in any of our text formats, or the mark of a profile, summary or graph.
_ANSWER = re.compile(
    rb'(^|[,\t"|]|  ) ?(posts|count|topics|phases) ?([,\t"|\r]|  |$)|^read  |<gexf'
)


def check_outputs(
    outputs: Sequence[str],
    inputs: Sequence[str],
    entries: Sequence[Entry] = (),
    hints: Hints | None = None,
    target_store: str | None = None,
    answers: Sequence[str] = (),
) -> None:
    """`entries` is the run's own list of its sources' files, and `inputs` are its other files.

    `answers` are those of the outputs that can hold nothing but an earlier answer.
    """
    listed = functools.cache(lambda: _by_id(entries, inputs))  # most outputs are new files
    seen = set()
    for out in outputs:
        path = Path(os.path.realpath(out))
        if path in seen and not path.is_char_device():
            raise InputError(f"{out} is named for two outputs")
        seen.add(path)
        if _is_part_of_a_store(path, target_store):
            raise InputError(f"{out} is part of a store, and would be overwritten")
        if _is_read(path, listed, hints or Hints(), out in answers):
            raise InputError(f"{out} is one of this run's inputs, and would be overwritten")


def _file_id(path: str | Path) -> FileId | None:
    """The same for every name of a file."""
    with contextlib.suppress(OSError):
        status = os.stat(0 if path == STDIN else path)  # noqa: PTH116 (it takes a descriptor too)
        return status.st_dev, status.st_ino
    return None


def _by_id(entries: Sequence[Entry], inputs: Sequence[str]) -> dict[FileId | None, Entry | None]:
    """None for a file that is surely read, and its entry for one that a folder happens to hold."""
    folders = {Path(x.path).parent for x in entries if x.path.endswith(SCRIPT)}
    siblings = [str(path) for folder in folders for path in folder.glob(f"*{SCRIPT}")]
    surely = [*inputs, *siblings, *(x.path for x in entries if x.named)]
    found: dict[FileId | None, Entry | None] = {_file_id(x.path): x for x in entries}
    return found | dict.fromkeys(map(_file_id, surely))


def _is_read(
    path: Path,
    listed: Callable[[], dict[FileId | None, Entry | None]],
    hints: Hints,
    is_answer: bool,
) -> bool:
    if not os.path.isfile(path) or (id := _file_id(path)) not in listed():  # noqa: PTH113 (quiet)
        return False
    entry = listed()[id]
    return (
        entry is None or _gives_rows(entry, hints) or not (is_answer or _looks_like_an_answer(path))
    )


def _gives_rows(entry: Entry, hints: Hints) -> bool:
    every_table = dict.fromkeys(("accounts", "edges"), frozenset[str]())
    projection = Projection.of(every_table, hints, "entities")
    reading = Reading(Files(0, (entry,), 0), projection, STREAM_WINDOW_BYTES, lambda _: None)
    return any(extraction.batches or extraction.ledger.rejected for extraction in reading)


def _looks_like_an_answer(path: Path) -> bool:
    """An earlier answer in a source's folder can be replaced, but no data in an unknown format."""
    with path.open("rb") as file:
        head = file.read(4096).strip()
    if head in (b"", b"[]"):
        return True
    return bool(_ANSWER.search(head if head[:1] in b"[{<" else head.partition(b"\n")[0]))


def _is_part_of_a_store(path: Path, target_store: str | None) -> bool:
    target = target_store and Path(os.path.realpath(target_store))
    return path == target or any(
        step.name in OWN_NAMES and (step.parent == target or is_store(str(step.parent)))
        for step in (path, *path.parents)
    )
