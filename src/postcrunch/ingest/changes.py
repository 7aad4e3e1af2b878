"""Which files a store has not read yet, and from where."""

import dataclasses
import hashlib
import json
import os
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from postcrunch import model, system
from postcrunch.engine.identify import Json, identify
from postcrunch.engine.projection import Projection
from postcrunch.ingest.findings import findings_of
from postcrunch.model.ledger import Ledger
from postcrunch.options.declaration import among
from postcrunch.options.filters import Filters
from postcrunch.options.shared import Options, ReadOptions
from postcrunch.sources.containers import is_plain
from postcrunch.sources.entries import Entry, entries_of
from postcrunch.sources.streams import HEAD_BYTES
from postcrunch.sources.urls import is_url
from postcrunch.store import Manifest, SourceState

SAMPLES, SAMPLE_BYTES = 256, 1 << 16


class Change(NamedTuple):
    entry: Entry
    now: SourceState | None = None  # a pipe has none
    grew_from: SourceState | None = None
    resume: int = 0

    @property
    def grew(self) -> bool:
        return bool(self.now and self.grew_from and self.now.size > self.grew_from.size)


def settings_of(options: Options) -> str:
    """A file that was read with other columns or filters has not been read.

    Only what is set counts, so that a new option does not make every store read its files again.
    """
    about = among(ReadOptions, options.chosen()) | among(Filters, options.stated())
    about |= {name: sorted(x) for name, x in about.items() if isinstance(x, tuple)}
    about |= options.period()._asdict() | {"tz": None, "month": None, "keep": None}
    about["layout"] = (
        options.layout and hashlib.sha256(Path(options.layout).read_bytes()).hexdigest()
    )
    about["only_public"] = not options.include_private
    about["narrowed_by"] = [layer.stated() for layer in options.narrowed_by]
    chosen = json.dumps({name: x for name, x in about.items() if x}, sort_keys=True, default=str)
    return hashlib.sha256(chosen.encode()).hexdigest()[:8]


def fingerprint(path: str, size: int) -> str:
    """Of the first `size` bytes: all of them up to 16 MB, and evenly spaced samples beyond."""
    digest, step = hashlib.sha256(), max(size // SAMPLES, SAMPLE_BYTES)
    with Path(path).open("rb", 0) as file:
        for at in (*range(0, size, step), max(size - SAMPLE_BYTES, 0)):
            file.seek(at)
            digest.update(file.read(min(SAMPLE_BYTES, size - at)))
    return digest.hexdigest()[:24]


def change_in(
    entry: Entry, manifest: Manifest, settings: str, projection: Projection, refresh: bool
) -> Change | None:
    """With `refresh`, a file that is as it was or has grown is read again from its start."""
    if (size := entry.size) is None:
        return Change(entry)
    if not entry.remote:
        entry = entry._replace(path=os.path.abspath(entry.path))  # noqa: PTH100 (links keep names)
    known = manifest.sources.get(entry.path)
    known = known if known and known.settings == settings else None
    if entry.remote:  # an object is replaced, and never grows
        now = SourceState(size, 0, 0, entry.remote.version, settings, schema=model.VERSION)
        if not known or (known.size, known.fingerprint) != (size, now.fingerprint):
            return Change(entry, now)
        return Change(entry, now, known) if refresh else None
    status = Path(entry.path).stat()
    changed_ns = system.changed_ns(entry.path, status)
    looks_same = known and (known.size, known.modified_ns) == (size, status.st_mtime_ns)
    if known and looks_same and known.changed_ns == changed_ns and not refresh:
        return None
    sampled = fingerprint(entry.path, size)
    times = status.st_mtime_ns, changed_ns
    now = SourceState(size, *times, sampled, settings, schema=model.VERSION)
    if not known or size < known.size or fingerprint(entry.path, known.size) != known.fingerprint:
        return Change(entry, now)
    if refresh:
        return Change(entry, now, known)
    if size == known.size:  # only touched, unless something changed between the samples
        return None if looks_same or size <= SAMPLES * SAMPLE_BYTES else Change(entry, now, known)
    return Change(entry, now, known, _resume(entry.path, known, projection))


def outdated_tables(changes: list[Change], manifest: Manifest) -> list[str]:
    """Those that a release read which gave some rows other ids, or knew no platform for them."""
    known = ((x.entry.path, manifest.sources.get(x.entry.path)) for x in changes)
    return [path for path, was in known if was and was.last_rows and was.schema < 2]


def known_files(manifest: Manifest, settings: str) -> tuple[list[Entry], list[str]]:
    """Those that can be read again with these settings, and notes on the rest."""
    entries, passed_over = list[Entry](), defaultdict(list)
    for path, state in manifest.sources.items():
        if is_url(path):  # a store may come from anyone, so what it names is not fetched
            passed_over["only a URL that is named as a source is fetched"].append(path)
        elif not Path(path).is_file():
            passed_over["no longer there"].append(path)
        elif state.settings != settings:
            passed_over["read with other filters or options, so give the same"].append(path)
        else:
            entries += (x._replace(named=False) for x in entries_of(path, bool))
    return entries, [
        f"not refreshed, as {why}: {paths[0]}" + f" and {len(paths) - 1:,} more" * (len(paths) > 1)
        for why, paths in passed_over.items()
    ]


def _resume(path: str, known: SourceState, projection: Projection) -> int:
    with Path(path).open("rb") as file:
        head = file.read(min(known.size, HEAD_BYTES))
        if not is_plain(head, projection.hints.encoding):
            return 0
        if not isinstance(identify(head, len(head) == known.size, projection), Json):
            return 0  # it is another format, or was passed over as being in none
        start = file.seek(max(known.resume - SAMPLE_BYTES, 0))
        before = file.read(known.resume - start).rstrip(b" \t\r\n,")
    # The rest of an envelope can only be told by the bracket that ends its records.
    return start + len(before) - 1 if before.endswith(b"]") and not known.cut else known.resume


def states_after(changes: list[Change], ledger: Ledger) -> dict[str, SourceState]:
    states = {change.entry.path: change.now for change in changes if change.now}
    resumed = {x.entry.path: x.grew_from.findings for x in changes if x.grew_from and x.resume}
    tails, findings = defaultdict(list), findings_of(ledger, states, resumed)
    for path, start in ledger.tails:
        tails[path].append(start)
    return {
        path: dataclasses.replace(
            state,
            resume=min(tails[path], default=state.size),
            cut=len(tails[path]),
            last_rows=ledger.last_rows.get(path, []),
            findings=findings[path],
        )
        for path, state in states.items()
    }
