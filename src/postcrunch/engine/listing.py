"""From a plan's sources to the files, objects and stores that they name."""

from pathlib import Path

import pyarrow as pa

from postcrunch import system
from postcrunch.engine.execution import Execution
from postcrunch.engine.overwriting import check_outputs
from postcrunch.errors import InputError
from postcrunch.sources import files
from postcrunch.sources.entries import STDIN, Entry, entries_at, entries_of, expand
from postcrunch.sources.urls import is_url
from postcrunch.store.folder import MANIFEST, is_manifest, is_store


def list_sources(run: Execution, target: str | None = None) -> list[Entry | str]:
    """The files and stores to read, in order, once no output is known to replace any of them.

    `target` is a store that is being written, which a pattern may match.
    """
    paths = []
    for number, source in enumerate(run.plan.sources, 1):
        paths += expand(source) if isinstance(source, str) else [_spooled(run, source, number)]
    remote = entries_at(list(filter(is_url, paths)), run.options.temp_dir)
    _refuse_stores([x for entries in remote.values() for x in entries])
    inside = system.place_of(target) if target and is_store(target) else None
    found: list[Entry | str] = []
    for path in paths:
        if path in remote:
            found += remote[path]
        elif not (inside and system.place_of(path).is_relative_to(inside)):
            if run.options.scheduler and path != STDIN:  # its workers have their own folders
                path = str(Path(path).absolute())
            found += [path] if is_store(path) else entries_of(path, is_store)
    entries = [x for x in found if isinstance(x, Entry)]
    answers = run.plan.writes if run.plan.has_record else ()
    check_outputs(run.plan.outputs, run.plan.inputs, entries, run.options.hints, target, answers)
    return found


def _spooled(run: Execution, table: pa.Table, number: int) -> str:
    import pyarrow.parquet

    if run.comm.size > 1 or run.options.scheduler:
        raise InputError("a table in memory can be read by one process only: write it to Parquet")
    path = str(run.folder / f"table-{number}.parquet")
    pyarrow.parquet.write_table(table, path, compression="none")
    return path


def _refuse_stores(objects: list[Entry]) -> None:
    """A store's readers need its lock, and its parts read as plain tables would miscount."""

    def check(entry: Entry) -> None:
        if is_manifest(files.opened(entry.path, entry.stamp)):
            folder = entry.path.rpartition("/")[0]
            raise InputError(f"{folder} is a store, which is read only from a disk: copy it here")

    manifests = [x for x in objects if x.path.endswith(f"/{MANIFEST}")]
    list(files.overlapped(check, manifests, is_remote=True))
