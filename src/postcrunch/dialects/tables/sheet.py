"""A batch of a table's rows, whose columns are read when a field first asks for them."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar

import numpy as np
import pyarrow as pa

from postcrunch.dialects.base import Hints
from postcrunch.dialects.tables import nested
from postcrunch.dialects.tables.binding import Binding, Place
from postcrunch.dialects.tables.sample import Names
from postcrunch.model.ledger import Rejection
from postcrunch.native import Int32s, Int64s
from postcrunch.scan.terms import Evaluation
from postcrunch.sources.chunks import Viewable
from postcrunch.sources.stamps import Stamp

ROW_STEP = 8  # rows are as far apart in the order of the input as the closest JSON records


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
            found = nested.member(self.at(place[:-1]), place[-1]) if inner else self.read(place[0])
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
