"""A Parquet file as sheets. Only the columns and row groups that a question needs are read."""

import contextlib
import functools
import io
import itertools
import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from postcrunch.dialects.base import Hints, TableFormat
from postcrunch.dialects.tables import nested, sample
from postcrunch.dialects.tables.guessing import bind_table
from postcrunch.dialects.tables.sheet import Damaged, Header, Part, Sheet, TableFile
from postcrunch.errors import InputError
from postcrunch.model.ledger import Rejection
from postcrunch.native.arrays import whole
from postcrunch.sources.containers import Document
from postcrunch.sources.files import RemoteFile, for_library

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

MAX_PACKED_BYTES = 512 << 20  # its index is at its end, so one in a stream is held whole
MAX_HELD_BYTES = 32 << 20  # of a row group's column while it is checked; a larger one is read twice
SHEET_ROWS, SHEET_BYTES = 1 << 17, 64 << 20
SAMPLE_BYTES = 1 << 16  # read at a time, of the columns whose first rows are looked at
_TICKS = {"milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}
_LAST_SECOND = 1 << 35
DAMAGE = (pa.ArrowException, OSError, ValueError)


def _reason(name: str, error: Exception) -> str:
    """On one line. A failure of the machine is no damage to the file, so it is raised."""
    if isinstance(error, MemoryError):
        raise error
    if isinstance(error, OSError) and error.errno:
        raise InputError(f"{name}: {error.strerror}") from error
    return " ".join("".join(x if x.isprintable() else " " for x in str(error)).split())


def _file(source: Any, buffer_size: int = 0) -> "ParquetFile":
    """With no buffer, a row group's column is read all at once."""
    from pyarrow.parquet import ParquetFile

    checked = {"page_checksum_verification": True, "pre_buffer": False}
    return ParquetFile(source, buffer_size=buffer_size, **checked)


def _expect(
    source: Any, file: "ParquetFile", group: int, names: Collection[str], most: int
) -> None:
    """Ask a server at once for the first bytes of these columns, which are read one by one."""

    def stretch(leaf: int) -> range:
        about = file.metadata.row_group(group).column(leaf)
        start = about.dictionary_page_offset or about.data_page_offset
        return range(start, start + min(about.total_compressed_size, most))

    if isinstance(source, RemoteFile) and group < file.num_row_groups:
        with contextlib.suppress(*DAMAGE):  # it is found again by the reading
            paths = enumerate(file.reader.column_paths)
            source.expect([stretch(leaf) for leaf, path in paths if path[0] in names])


def _group_sizes(file: "ParquetFile") -> list[int]:
    return [file.metadata.row_group(x).num_rows for x in range(file.num_row_groups)]


class _Group:
    """All of a column or none: a lost page shifts its values, which shows only at the end."""

    def __init__(self, file: "ParquetFile", index: int, foresee: Callable[[str], None]) -> None:
        self._foresee = foresee
        self._file, self._index, about = file, index, file.metadata.row_group(index)
        self.size = about.num_rows
        share = SHEET_BYTES / max(about.total_byte_size, 1)
        self.step = max(min(SHEET_ROWS, int(self.size * share)), 1)
        self._read: dict[str, tuple[int, Iterator[pa.Array]]] = {}

    def _batches(self, column: str) -> Iterator[pa.Array]:
        found = self._file.iter_batches(self.step, [self._index], [column], use_threads=False)
        return (batch.column(column) for batch in found if len(batch))

    def _checked(self, column: str) -> Iterator[pa.Array]:
        held, size, sizes = list[pa.Array](), 0, list[int]()
        for batch in self._batches(column):
            batch.validate(full=True)  # Arrow does not check the text that it reads
            size += batch.nbytes
            sizes.append(len(batch))
            if size <= MAX_HELD_BYTES or not held:
                held.append(batch)
        if sum(sizes) != self.size or any(x != self.step for x in sizes[:-1]):
            raise ValueError(f"{sum(sizes):,} rows were found")
        return iter(held) if len(held) == len(sizes) else self._batches(column)

    def column(self, name: str, batch: int) -> pa.Array:
        """Batches are asked for in order."""
        if name not in self._read:
            self._foresee(name)
        done, rest = self._read.get(name) or (0, self._checked(name))
        self._read[name] = batch + 1, rest
        return nested.simplified(whole(next(itertools.islice(rest, batch - done, None))))

    def statistics(self, name: str) -> Any:
        """None if the file has none."""
        paths = self._file.reader.column_paths
        if [name] not in paths:
            return None
        found = self._file.metadata.row_group(self._index).column(paths.index([name])).statistics
        return found if found and found.has_min_max and found.has_null_count else None


class _ParquetSheet(Sheet):
    def __init__(self, name: str, group: _Group, first: int, batch: int) -> None:
        self._rows = range(first, first + group.size)  # of the whole group
        mine = self._rows[batch * group.step :][: group.step]
        super().__init__(np.arange(mine.start, mine.stop))
        self._name, self._group, self._batch = name, group, batch
        self.is_damaged = False

    def read(self, column: str) -> pa.Array:
        try:
            return self._group.column(column, self._batch)
        except DAMAGE as error:
            rows, reason, self.is_damaged = self._rows, _reason(self._name, error), True
            cause = (
                f"the row group of rows {rows.start:,} to {rows.stop - 1:,} is damaged ({reason})"
            )
            lost = range(int(self.numbers[0]), rows.stop)
            raise Damaged(Rejection(self._name, f"row {x:,}", cause) for x in lost) from error

    def time_bounds(self, column: str) -> tuple[datetime, datetime] | None:
        found = self._group.statistics(column)
        about = json.loads(found.logical_type.to_json()) if found else {}
        if about.get("Type") != "Timestamp":
            return None
        second = _TICKS[about["timeUnit"]]
        ticks = found.min_raw // second, found.max_raw // second + 1
        if ticks[0] < 0 or ticks[1] > _LAST_SECOND:
            return None
        epoch = datetime.fromtimestamp(0, UTC)  # on Windows, that fails past the year 3000
        return epoch + timedelta(seconds=ticks[0]), epoch + timedelta(seconds=ticks[1])

    def is_full(self, column: str) -> bool:
        if not (found := self._group.statistics(column)) or found.null_count:
            return False
        if found.physical_type == "BYTE_ARRAY":  # no word for a null starts with a digit
            return found.min_raw[:1].isdigit() and found.max_raw[:1].isdigit()
        return found.physical_type.startswith("INT")


@dataclass(frozen=True)
class Parquet(TableFile):
    packed: pa.Buffer | None = field(default=None, repr=False)  # if it is no file of its own
    format = "Parquet"

    @property
    def can_split(self) -> bool:
        return True

    def sheets(self, part: Part) -> Iterator[Sheet | Rejection]:
        """A row group belongs to the part that holds its share of the rows, as of the bytes."""
        file = _file(source := self.packed or for_library(part.path or "", part.stamp))
        sizes = _group_sizes(file)
        part.first, part.end = part.start, part.stop
        names, foreseen = self.header.names, set[int]()

        def foresee(group: int, name: str) -> None:
            """A group will be asked for the columns that the others were."""
            part.likely[names.index(name)] = 1
            if group not in foreseen:
                foreseen.add(group)
                _expect(source, file, group, {names[x] for x in list(part.likely)}, 1 << 62)

        for index, before in enumerate(itertools.accumulate(sizes[:-1], initial=0)):
            if sizes and part.start <= before * part.size // max(sum(sizes), 1) < part.stop:
                group = _Group(file, index, functools.partial(foresee, index))
                for batch in range(-(-group.size // group.step)):
                    yield (sheet := _ParquetSheet(part.name, group, before + 1, batch))
                    if sheet.is_damaged:
                        break


def _sample(name: str, file: "ParquetFile") -> sample.Sample:
    def read(column: str) -> pa.Array:
        """A damaged column is found again, and named, when its rows are read."""
        size = min(file.metadata.num_rows, sample.ROWS)
        try:
            first = next(file.iter_batches(size, columns=[column], use_threads=False))
            first.validate(full=True)
            if len(first) == size:
                return nested.simplified(first.column(column))
        except (*DAMAGE, StopIteration) as error:
            _reason(name, error)
        return pa.nulls(size, pa.string())

    return sample.Sample(file.schema_arrow.names, read)


def opened(document: Document, hints: Hints) -> Parquet | Rejection:
    packed = None
    if not document.path:
        packed = pa.py_buffer(io.BufferedReader(document.stream).read(MAX_PACKED_BYTES))
    try:
        source = packed or for_library(document.path or "", document.stamp)
        file = _file(source, SAMPLE_BYTES)
        sizes = _group_sizes(file)
        if sum(sizes) != file.metadata.num_rows or min(sizes, default=0) < 0:
            raise ValueError("its counts of rows disagree")
        _expect(source, file, 0, file.schema_arrow.names, 1 << 20)  # the usual size of a page
        given = _sample(document.name, file)
    except DAMAGE as error:
        limit = f", or over {MAX_PACKED_BYTES >> 20} MB and not a file of its own" * bool(packed)
        cause = f"damaged Parquet{limit}, so no row can be read ({_reason(document.name, error)})"
        if document.named:
            raise InputError(f"{document.name}: {cause}") from error
        return Rejection(document.name, "footer", cause)
    binding = bind_table(document.name, given, hints)
    return Parquet(Header(tuple(given.names), binding, False), packed)


FORMAT = TableFormat(lambda head, _: head.startswith(b"PAR1"), opened)
