"""Rows as the dialects give them, before the engine chooses among them."""

from datetime import UTC, datetime

from helpers import jsonl

from postcrunch import model
from postcrunch.dialects import Hints
from postcrunch.engine.projection import Projection
from postcrunch.engine.reading import Reading
from postcrunch.engine.tasks import Files
from postcrunch.ingest.planning import EVERYTHING
from postcrunch.model.ledger import Ledger
from postcrunch.sources.entries import entries_of


class Extracted:
    def __init__(self, source, **hints):
        projection = Projection.of(EVERYTHING, Hints(**hints), "entities")
        task = Files(0, tuple(entries_of(str(source), lambda _: False)), 0)
        self.ledger, self._rows = Ledger(), {name: [] for name in model.SCHEMAS}
        for extraction in Reading(task, projection, 1 << 20, lambda _: None):
            self.ledger.add(extraction.ledger)
            for table, _, rows in extraction.batches:
                self._rows[table] += rows.to_pylist()

    def __call__(self, table, *names):
        """In input order: one column as a list, or several as a list of tuples."""
        rows = sorted(self._rows[table], key=lambda row: row[model.ORDER])
        return [tuple(map(row.get, names)) if names[1:] else row.get(names[0]) for row in rows]


def extracted(tmp_path, records, **hints):
    return Extracted(jsonl(tmp_path / "records.jsonl", records), **hints)


def at(minute, microsecond=0):
    """On the morning that the cases are set in."""
    return datetime(2025, 3, 13, 10, minute, 0, microsecond, UTC)
