"""An answer that is held whole, with all that its run had to say of it."""

import dataclasses
import functools
import io
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import output
from postcrunch.engine.batches import pages, size_of
from postcrunch.errors import InputError
from postcrunch.model.ledger import Ledger
from postcrunch.native.arrays import list_offsets, string, to_arrow, whole
from postcrunch.options.declaration import Declared
from postcrunch.output.notes import Note

MOST_DRAWN = 300  # of a network's accounts. Its `asides` say which, and their ties.


@dataclasses.dataclass
class Reply:
    name: str
    table: pa.Table
    single: bool = False
    ledger: Ledger = dataclasses.field(default_factory=Ledger)
    notes: Sequence[Note] = ()
    total: int = 0  # rows, of which the table may hold one page
    shapes: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # of a grid's cells
    cut: bool = False  # there were too many rows even to count
    asked: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # without defaults
    options: Mapping[str, Declared] = dataclasses.field(default_factory=dict)  # of its command
    causes: Sequence[Note] = ()  # why it is empty, or what it lacks
    ranked: int | None = None  # rows before `--top`, if the analysis counts them
    cut_at: int = 0  # else, with just so many rows, there may have been more
    asides: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # as in `Result`
    has_parts: bool = False  # each row is a report, whose lists are tables
    group_sizes: Sequence[int] = ()  # `ranked` for each group that has rows
    uncut: "Reply | None" = None  # in a report, the same with no `--top`

    @functools.cached_property
    def rows(self) -> list[dict[str, Any]]:
        return self.table.to_pylist()

    def option(self, name: str) -> Any:
        """As it was asked, or else its default."""
        return self.asked.get(name, self.options[name].default)

    def encoded(self, format: str) -> bytes:
        """The bytes that the command would print."""
        file = io.BytesIO()
        output.write(output.Answer(self.name, self.table.to_reader(), self.single), format, file)
        return file.getvalue()

    def of_group(self, name: str) -> "Reply":
        """As if only this group's posts had been asked about.

        Each group that has rows may have its own asides, in a list under "groups".
        """
        groups = self.table["group"]
        held = groups.unique().to_pylist()
        rows = self.table.filter(pc.equal(groups, string(name))).drop_columns("group")
        sizes = dict(zip(held, self.group_sizes, strict=False))
        own = dict(zip(held, self.asides.get("groups", ()), strict=False))
        is_last = name not in held[:-1]
        return dataclasses.replace(
            self,
            table=rows,
            single=self.has_parts,
            notes=[x._replace(group=None) for x in self.notes if x.group == name],
            total=len(rows),
            cut=is_last and len(self.table) < self.total,
            ranked=sizes.get(name),
            group_sizes=(),
            asides=own.get(name, {}),
            uncut=self.uncut and self.uncut.of_group(name),
        )

    def part(self, name: str) -> "Reply":
        """One list of a report, or of each group's, as rows."""
        names = self.table.column_names
        lists = [x.name for x in self.table.schema if self.has_parts and pa.types.is_list(x.type)]
        if name not in lists:
            raise InputError(f"this answer has no part {name}. It has {', '.join(lists) or 'none'}")
        table = pa.Table.from_struct_array(whole(self.table[name]).flatten())
        if "group" in names:
            sizes = np.diff(list_offsets(whole(self.table[name])))
            owners = to_arrow(np.arange(len(sizes)).repeat(sizes))
            table = table.add_column(0, "group", self.table["group"].take(owners))
        asked = {**self.asked, "part": name}
        part = Reply(
            self.name,
            table,
            total=len(table),
            asked=asked,
            options=self.options,
            ranked=self.asides.get(name),
        )
        return dataclasses.replace(part, uncut=self.uncut and self.uncut.part(name))


class Head:
    """Passes rows on, and keeps the first of them."""

    def __init__(
        self, rows: pa.RecordBatchReader, most: int, most_bytes: int = sys.maxsize
    ) -> None:
        self._most_bytes, self._bytes = most_bytes, 0
        self.count, self._most, self._kept = 0, most, list[pa.RecordBatch]()
        self.rows = pa.RecordBatchReader.from_batches(rows.schema, self._passing(rows))

    def _passing(self, rows: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
        for batch in rows:
            if self.count < self._most and self._bytes < self._most_bytes:
                self._kept.append(batch.slice(0, self._most - self.count))
                self._bytes += size_of(self._kept[-1])
            self.count += len(batch)
            yield batch

    def table(self) -> pa.Table:
        return pa.Table.from_batches(
            next(pages(self._kept, self._most_bytes), []), self.rows.schema
        )
