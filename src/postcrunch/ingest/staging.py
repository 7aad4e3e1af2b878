"""A task's rows as parts in the staging folder, with a receipt that lets a rerun skip the task."""

import contextlib
import hashlib
import itertools
import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa

from postcrunch import model
from postcrunch.engine.executors import Outcome
from postcrunch.engine.harvest import Batch
from postcrunch.engine.tasks import Span, Task
from postcrunch.ingest.forgetting import without_forgotten
from postcrunch.model import Ledger, Rejection
from postcrunch.native.arrays import to_arrow, to_numpy, whole
from postcrunch.store import Part, Store
from postcrunch.store.parts import conformed, fault_in, write_part


def last_sightings(accounts: pa.Table) -> pa.Table:
    """Of an account's rows with the same columns filled, only the last can ever be shown."""
    groups = to_numpy(whole(accounts["id"]).dictionary_encode().indices).astype(np.int64)
    for column in accounts.columns:
        if 0 < column.null_count < len(column):
            groups = groups * 2 + to_numpy(column.is_valid())
    seen = np.zeros(len(accounts), np.int64)
    if "seen_at" in accounts.schema.names:
        seen = to_numpy(accounts["seen_at"]) * to_numpy(accounts["seen_at"].is_valid())
    order = np.lexsort((to_numpy(accounts[model.ORDER]), seen, groups))
    last = order[np.diff(groups[order], append=-1) != 0]
    return accounts if len(last) == len(accounts) else accounts.take(to_arrow(np.sort(last)))


class Stage:
    """`versions` tells each file as it is now from the same file at any other time."""

    def __init__(self, store: Store, versions: dict[str, str]) -> None:
        self._store, self._versions = store, versions

    def _name(self, task: Task) -> str:
        paths = [task.path] if isinstance(task, Span) else [x.path for x in task.entries]
        about = repr((task, [self._versions[path] for path in paths]))
        digest = hashlib.sha256(about.encode(errors="replace")).hexdigest()[:12]
        return f"{self._store.manifest.generation + 1:06d}-{task.number:08d}-{digest}"

    def _receipt(self, task: Task) -> Path:
        return self._store.staging / f"{self._name(task)}.json"

    def keeper(self, task: Task) -> Callable[[Batch], Part | None]:
        numbers, prefix = itertools.count(), self._name(task)

        def keep(batch: Batch) -> Part | None:
            table, platform, rows = batch
            rows = conformed(table, platform, last_sightings(rows) if table == "accounts" else rows)
            rows = without_forgotten(table, rows, self._store.manifest.forgotten)
            name = f"{prefix}-{next(numbers)}.parquet"
            return (
                write_part(self._store.staging, name, table, platform, rows) if len(rows) else None
            )

        return keep

    def finish(self, outcome: Outcome) -> Outcome:
        outcome.kept = [part for part in outcome.kept if part]
        ledger = vars(outcome.ledger) | {"rejections": [x[:3] for x in outcome.ledger.rejections]}
        receipt = [outcome.first, outcome.end, ledger, outcome.kept]
        self._receipt(outcome.task).write_text(json.dumps(receipt, default=vars))
        return outcome

    def finished(self, task: Task) -> Outcome | None:
        """What an earlier try left, if all of it is still sound."""
        with contextlib.suppress(OSError, ValueError):
            first, end, fields, kept = json.loads(self._receipt(task).read_bytes())
            fields |= {name: Counter(fields[name]) for name in ("bad_values", "unfinished")}
            fields["rejections"] = [Rejection(*x) for x in fields["rejections"]]
            parts = [Part(**part) for part in kept]
            if not any(fault_in(self._store.staged(part), part) for part in parts):
                return Outcome(task, parts, Ledger(**fields), first, end, worker="an earlier run")
        return None
