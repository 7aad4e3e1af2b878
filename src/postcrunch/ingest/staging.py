"""A task's rows as parts in the staging folder, with a receipt that lets a rerun skip the task."""

import contextlib
import dataclasses
import hashlib
import itertools
import json
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from postcrunch import model
from postcrunch.engine.batches import Batch
from postcrunch.engine.executors import Outcome
from postcrunch.engine.tasks import Task, paths_of
from postcrunch.errors import PostcrunchError
from postcrunch.ingest.sightings import last_sightings
from postcrunch.model import kept
from postcrunch.model.ledger import Ledger, Rejection
from postcrunch.store import Part, Store, disk
from postcrunch.store.parts import fault_in, write_part


class Stage:
    """`versions` tells each file as it is now from the same file at any other time."""

    def __init__(self, store: Store, versions: dict[str, str], own: tuple[str, ...]) -> None:
        self._store, self._versions, self._own = store, versions, own
        self._idle, self._writers, self._closed = threading.Condition(), 0, False
        # A worker that waited for the disk would leave its core idle.
        self._syncer, self._syncs = ThreadPoolExecutor(1, "sync"), list[Future[None]]()

    def _sync_soon(self, part: Part) -> None:
        self._syncs.append(self._syncer.submit(disk.sync, self._store.staged(part)))

    def wait_for_disk(self) -> None:
        for sync in self._syncs:
            sync.result()

    def close(self) -> None:
        """A failed run's workers must not write on once another writer can have the store."""
        with self._idle:
            self._closed = True
            self._idle.wait_for(lambda: not self._writers)
        self._syncer.shutdown(cancel_futures=True)

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        with self._idle:
            if self._closed:
                raise PostcrunchError("the run was stopped")
            self._writers += 1
        try:
            yield
        finally:
            with self._idle:
                self._writers -= 1
                self._idle.notify_all()

    def _name(self, task: Task) -> str:
        paths = paths_of(task)
        about = repr((task, [self._versions[path] for path in paths], self._own, model.VERSION))
        digest = hashlib.sha256(about.encode(errors="replace")).hexdigest()[:12]
        return f"{self._store.prefix}{task.number:08d}-{digest}"

    def _receipt(self, task: Task) -> Path:
        return self._store.staging / f"{self._name(task)}.json"

    def keeper(self, task: Task) -> Callable[[Batch], Part | None]:
        numbers, prefix = itertools.count(), self._name(task)

        def keep(batch: Batch) -> Part | None:
            table, platform, rows = batch
            if not len(rows := last_sightings(rows) if table == "accounts" else rows):
                return None
            own = {x: kept.SPELLED for x in self._own if table == "posts"}
            rows = rows.rename_columns({kept.KEPT + x: kept.outside(x) for x in own})
            name = f"{prefix}-{next(numbers)}.parquet"
            with self._writing():
                part = write_part(self._store.staging, name, table, platform, rows, own)
                self._sync_soon(part)
            if table == "rejected":  # its batch names a file where the others name a platform
                return dataclasses.replace(part, platform="", tail_of=platform)
            return part

        return keep

    def finish(self, outcome: Outcome) -> Outcome:
        outcome.kept = [part for part in outcome.kept if part]
        ledger = vars(outcome.ledger) | {"rejections": [x[:3] for x in outcome.ledger.rejections]}
        receipt = [outcome.first, outcome.end, ledger, outcome.kept]
        with self._writing():  # not synced: if it is lost, its task is only done again
            self._receipt(outcome.task).write_bytes(json.dumps(receipt, default=vars).encode())
        return outcome

    def finished(self, task: Task) -> Outcome | None:
        """What an earlier try left, if all of it is still sound."""
        with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
            first, end, fields, written = json.loads(self._receipt(task).read_bytes())
            fields |= {
                name: Counter(fields[name])
                for name in ("bad_values", "unfinished", "columns_found")
            }
            fields["rejections"] = [Rejection(*x) for x in fields["rejections"]]
            parts = [Part(**part) for part in written]
            if not any(fault_in(self._store.staged(part), part) for part in parts):
                for part in parts:  # the earlier try may have ended before they reached the disk
                    self._sync_soon(part)
                return Outcome(task, parts, Ledger(**fields), first, end, worker="an earlier run")
        return None
