"""A batch of a table's rows, whose columns are read when a field first asks for them."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.dialects import direct_messages
from postcrunch.dialects.base import Hints, Table
from postcrunch.dialects.tables import cells, posts
from postcrunch.dialects.tables.binding import Binding, Place
from postcrunch.dialects.tables.fields import never
from postcrunch.dialects.tables.sample import Names
from postcrunch.model import sql
from postcrunch.model.kept import KEPT
from postcrunch.model.ledger import Rejection
from postcrunch.native import Bools, Int32s, Int64s
from postcrunch.native.arrays import string, table_of, to_arrow, to_numpy
from postcrunch.scan import Column, Path, Test, apply
from postcrunch.scan.terms import Evaluation
from postcrunch.sources.chunks import Viewable
from postcrunch.sources.stamps import Stamp

ROW_STEP = 8  # rows are as far apart in the order of the input as the closest JSON records
_BARE = r"(?i)^(true|false|-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?)$"  # 007 is a code, and stays text


class Sheet(Evaluation, ABC):
    """`numbers` tell its rows from the others of their file."""

    def __init__(self, numbers: Int64s) -> None:
        super().__init__()
        self.numbers, self.size = numbers, len(numbers)
        self.rows = np.arange(1, self.size + 1, dtype=np.int32)  # 0 for one that is no record

    @abstractmethod
    def read(self, column: str) -> pa.Array: ...

    @abstractmethod
    def is_full(self, column: str) -> bool:
        """True only if no cell of the column can be blank, which is known without reading it."""

    def time_bounds(self, column: str) -> tuple[datetime, datetime] | None:
        """If they are known without reading the column."""
        return None

    def at(self, place: Place) -> pa.Array:
        if place not in self.memo:
            inner = len(place) > 1
            found = cells.member(self.at(place[:-1]), place[-1]) if inner else self.read(place[0])
            self.memo[place] = found
        return self.memo[place]

    def positions(self, rows: Int32s) -> Int32s:
        return (rows - 1) * np.int32(ROW_STEP)


class Damaged(Exception):
    """Raised by a sheet none of whose rows can be trusted."""

    def __init__(self, rejections: Iterator[Rejection]) -> None:
        self.rejections = rejections


@dataclass(frozen=True)
class Header:
    """What a table's sheets have in common."""

    names: tuple[str, ...]
    binding: Binding
    is_text: bool  # its cells have no types
    replaced: tuple[str, ...] = ()  # the file's own names, where the user has given others

    def column(self, name: str) -> str | None:
        return self._named.column(name)

    @functools.cached_property
    def _named(self) -> Names:
        return Names(self.names)

    def once_called(self, name: str) -> str | None:
        own = Names(self.replaced[: len(self.names)]).column(name)
        return own and self.names[self.replaced.index(own)]

    def kept(self, name: str) -> Place | None:
        """One of the user's own columns. A dotted one may be inside another."""
        first, *keys = name.split(".")
        if found := self.column(name):
            return (found,)
        return (found, *keys) if keys and (found := self.column(first)) else None


@dataclass(frozen=True)
class TableFile(ABC):
    """A file whose start has been read. It is a plain value, which goes to each worker."""

    header: Header
    format: ClassVar[str]

    @property
    @abstractmethod
    def can_split(self) -> bool: ...

    @abstractmethod
    def sheets(self, part: "Part") -> Iterator[Sheet | Rejection]: ...


@dataclass
class Part:
    """The rows of a file that start in a range of its bytes. Reading it sets `first` and `end`."""

    name: str
    view: Viewable
    hints: Hints
    window: int
    start: int = 0
    stop: int = 1 << 62
    is_exact: bool = True  # else its first row must be found
    path: str | None = None  # if it is a whole file
    size: int = 1
    stamp: Stamp | None = None
    likely: dict[int, float] = field(default_factory=dict)  # what a format learns of the question
    first: int = -1
    end: int = -1


def is_outside(
    sheet: Sheet, header: Header, since: datetime | None, until: datetime | None
) -> bool:
    """Whether no post of the sheet can count in this period. An edit may replace one that does."""
    times = header.binding.cells("created_at")
    if not (since or until) or len(times) != 1 or header.binding.has("edit_history_tweet_ids"):
        return False
    [(column, *keys)] = times[0].places
    if keys or not (bounds := sheet.time_bounds(column)):
        return False
    return bool((since and bounds[1] < since) or (until and bounds[0] >= until))


class SheetRows:
    """See `fields.Rows`."""

    number = Column(lambda sheet: to_arrow(sheet.numbers))

    def __init__(self, header: Header, rows: Path) -> None:
        self._header, self.rows = header, rows

    def value(self, places: Sequence[Place], *, is_list: bool = False) -> Column:
        def read(sheet: Sheet, rows: Int32s) -> pa.Array:
            found = sheet.at(places[0])
            return found if rows.all() else cells.where(found, rows != 0)

        return Column(read, self.rows)

    def say(self, places: Sequence[Place], nulls: tuple[str, ...]) -> Test:
        texts = [cell.places[0] for cell in self._header.binding.cells("text")]

        def compute(sheet: Sheet) -> Bools:
            found = np.full(sheet.size, any(len(x) == 1 and sheet.is_full(x[0]) for x in places))
            for place in places:
                if not found.all():
                    trim = "" if place in texts else cells.SPACES
                    found |= cells.is_given(cells.words(sheet.at(place), nulls, trim))
            return found

        return Test(compute)

    def keep(self, test: Test) -> "SheetRows":
        return SheetRows(self._header, self.rows.where(test))

    def unguarded(self, cell: Column) -> Column:
        def restore(texts: pa.Array) -> pa.Array:  # see output/cells.py
            if not pc.starts_with(texts, "'").true_count:
                return texts
            return pc.replace_substring_regex(texts, r"^'('*[-=+@\t\r])", r"\1")

        return apply(restore, cell) if self._header.is_text else cell

    def spelled(self, name: str) -> Column:
        """A column of `--keep`, as `model/kept.py` has it travel."""
        if not (place := self._header.kept(name)):
            return apply(lambda rows: pa.nulls(len(rows), pa.string()), self.rows)
        binding, cell = self._header.binding, self.value([place])
        cell = self.unguarded(cell) if binding.is_ours else cell

        def of_text(texts: pa.Array) -> pa.Array:
            trimmed = cells.words(texts)
            if binding.line_break:
                texts = pc.replace_substring(texts, binding.line_break, "\n")
            quoted = pc.binary_join_element_wise(string('"'), texts, string(""))
            is_bare = pc.match_substring_regex(trimmed, _BARE)
            return pc.if_else(is_bare, pc.ascii_lower(trimmed), quoted)

        def of_any(given: pa.Array) -> pa.Array:
            json = "to_json(cell)"
            query = f"if(json_type({json}) = 'VARCHAR', '\"' || ({json} ->> '$'), {json}::varchar)"
            return sql.select(query, table_of(cell=given))[0]

        return apply(of_text if self._header.is_text else of_any, cell)


def _query(header: Header, signs: list[direct_messages.Sign]) -> tuple[str, dict[str, str]]:
    """SQL for the rows that show a sign, and the columns that it reads, by their names in it."""
    asked: dict[str, str] = {}

    def cell(name: str) -> str | None:
        found = header.once_called(name) or header.column(name)
        return found and asked.setdefault(found, f"c{len(asked)}_")

    query = direct_messages.in_table(signs, cell)
    return query, {alias: name for name, alias in asked.items() if alias in query}


def shown(header: Header, signs: list[direct_messages.Sign]) -> Test | None:
    """None if the header rules the signs out."""
    query, used = _query(header, signs)

    def compute(sheet: Sheet) -> Bools:
        columns = table_of(**{alias: sheet.at((name,)) for alias, name in used.items()})
        return to_numpy(sql.select(query, columns)[0])

    return Test(compute) if query else None


@functools.lru_cache(32)
def privacy_columns(header: Header) -> set[str]:
    """Those that may show a row to be a direct message, or of a private group."""
    signs = [*direct_messages.DIRECT, *direct_messages.DESKTOP, *direct_messages.PRIVATE_GROUP]
    named = (x for y in ("recipient_id", "visibility") for x in header.binding.cells(y))
    return {*_query(header, signs)[1].values(), *(x.places[0][0] for x in named)}


def sheet_tables(header: Header, hints: Hints) -> Iterator[Table]:
    """Direct messages are left out, and the messages of private groups are marked."""
    rows = Path([()], lambda sheet: sheet.rows)
    kinds = direct_messages.DIRECT, direct_messages.DESKTOP, direct_messages.GROUP
    direct, desktop, group = (shown(header, x) or never(rows) for x in kinds)
    untied = direct_messages.untied(desktop & ~group & ~direct & rows.exists())
    source = SheetRows(header, rows.where(~direct & ~untied))
    for table in posts.tables(source, header.binding):
        if table.name == "posts":
            own = SheetRows(header, table.rows)
            columns = {KEPT + x: own.spelled(x) for x in hints.keep}
            table = table._replace(columns={**table.columns, **columns})
            if private := shown(header, direct_messages.PRIVATE_GROUP):
                table = direct_messages.with_private(table, private)
        yield table
