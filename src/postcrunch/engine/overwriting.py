"""The one check that no output takes the place of anything that its run reads."""

import contextlib
import functools
import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from postcrunch import system
from postcrunch.dialects import Hints
from postcrunch.engine.plan import Source
from postcrunch.engine.projection import Projection
from postcrunch.engine.reading import Reading
from postcrunch.engine.tasks import Files
from postcrunch.errors import InputError
from postcrunch.sources.chunks import STREAM_WINDOW_BYTES
from postcrunch.sources.entries import SCRIPT, STDIN, Entry, entries_of, expand
from postcrunch.sources.streams import HEAD_BYTES
from postcrunch.sources.urls import is_url
from postcrunch.store import is_store
from postcrunch.store.folder import OWN_NAMES

FileId = tuple[int, int]
_PROFILE = re.compile(rb'\{\n "seconds": [\d.e-]+,\n "ranks": \[')


def check_outputs(
    outputs: Sequence[str],
    inputs: Sequence[str],
    entries: Sequence[Entry] = (),
    hints: Hints | None = None,
    target_store: str | None = None,
    answers: Sequence[str] = (),
) -> None:
    """`entries` is the run's own list of its sources' files, and `inputs` are its other files.

    `answers` are those of the outputs that the caller knows, or will find, to be earlier answers.
    """
    listed = functools.cache(lambda: _by_id(entries, inputs))  # most outputs are new files
    seen = set()
    for out in outputs:
        path, place = Path(os.path.realpath(out)), system.place_of(out)
        if place in seen and not path.is_char_device():
            raise InputError(f"{out} is named for two outputs")
        seen.add(place)
        if _is_part_of_a_store(path, target_store):
            raise InputError(f"{out} is part of a store, and would be overwritten")
        if _is_read(path, listed, hints or Hints(), out in answers):
            raise InputError(f"{out} is one of this run's inputs, and would be overwritten")


def check_replacement(
    out: str, draft: str, columns: Sequence[str], sources: Sequence[Source], hints: Hints
) -> None:
    """A file among the sources gives way only to an answer that has the very same columns."""
    if not Path(out).is_file() or not Path(out).stat().st_size:
        return
    old = _columns_in(out) if os.access(out, os.R_OK) else None
    if not old or old not in (list(columns), _columns_in(draft)):
        check_outputs([out], [], files_on_disk(sources), hints)


def files_on_disk(sources: Sequence[Source]) -> list[Entry]:
    """Those that an output could replace, apart from stores."""
    paths = (path for x in sources if isinstance(x, str) and not is_url(x) for path in expand(x))
    return [x for path in paths if not is_store(path) for x in entries_of(path, is_store)]


def _head(path: str | Path) -> bytes:
    with Path(path).open("rb") as file:
        return file.read(HEAD_BYTES).strip()


def _columns_in(path: str) -> list[str] | None:
    """Of a file in any of the text formats that answers have."""
    text = _head(path).decode(errors="replace")
    if "\0" in text or "\ufffd" in text.partition("\n")[0]:
        return None
    if text.startswith("<"):  # a graph, which each program opens in its own way
        return re.split("<node|</graph", text, maxsplit=1)[0].split()
    if text.startswith(("[", "{")):
        is_map = text.startswith('{"type": "FeatureCollection"')
        start = text.find("{", text.find('"properties"') if is_map else 0)
        with contextlib.suppress(ValueError, RecursionError):
            return list(json.JSONDecoder().raw_decode(text, max(start, 0))[0])
        return None
    # A summary for the terminal has no header, and starts with a name and a count.
    line = re.sub(r"\s\s[\d,\s]+$", "", text.partition("\n")[0])
    return re.split(r",|\s\s+", line) if line else None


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
        entry is None or _gives_rows(entry, hints) or not (is_answer or _is_blank_or_profile(path))
    )


def _gives_rows(entry: Entry, hints: Hints) -> bool:
    every_table = dict.fromkeys(("accounts", "edges"), frozenset[str]())
    projection = Projection.of(every_table, hints, "entities")
    reading = Reading(Files(0, (entry,), 0), projection, STREAM_WINDOW_BYTES, lambda _: None)
    return any(extraction.batches or extraction.ledger.rejected for extraction in reading)


def _is_blank_or_profile(path: Path) -> bool:
    head = _head(path)
    return head in (b"", b"[]") or bool(_PROFILE.match(head))


def _is_part_of_a_store(path: Path, target_store: str | None) -> bool:
    target = target_store and system.place_of(target_store)
    place = system.place_of(path)
    steps = zip((path, *path.parents), (place, *place.parents), strict=True)
    return place == target or any(
        same.name in OWN_NAMES and (same.parent == target or is_store(str(step.parent)))
        for step, same in steps
    )
