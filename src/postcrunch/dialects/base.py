"""What a dialect is made of, and where dialects are found."""

import functools
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from postcrunch.errors import InputError
from postcrunch.model.ledger import Rejection
from postcrunch.scan import Column, Path, Rows, Test
from postcrunch.sources.chunks import Piece, Viewable
from postcrunch.sources.containers import Document

if TYPE_CHECKING:
    from postcrunch.dialects.tables.binding import Binding
    from postcrunch.dialects.tables.layout import Layout
    from postcrunch.dialects.tables.sheet import TableFile

# A record that holds an object under a wrapper's key is that object, and one that holds an array
# of objects under an envelope's key is those objects.
WRAPPERS = ("doc", "json", "tweet", "_source")
ENVELOPES = ("rows", "statuses", "results", "orderedItems", "feed", "posts")

EMPTY_PAGE: dict[str, Any] = {"statuses": []}  # what `rewrite` gives for a page with no items

Value = Path | Column  # a path is decoded as its column's type in the model


@dataclass(frozen=True)
class Hints:
    """What the user has told us that the files do not say."""

    column: tuple[tuple[str, str], ...] = ()  # field of the model, name in the file
    date_format: str | None = None
    account: str | None = None
    relation: str | None = None
    keep: tuple[str, ...] = ()  # the user's own columns
    encoding: str | None = None
    columns: tuple[str, ...] = ()  # of a table with no header
    layout: "Layout | None" = None
    binding: "Binding | None" = None  # not the user's word, but what this file's start has shown

    @property
    def named(self) -> tuple[str, ...]:
        """The keys of a record that the user has said how to read."""
        sources = self.layout.sources("text")[:1] if self.layout else ()
        return *(name for _, name in self.column), *(x.column for x in sources)


class Table(NamedTuple):
    """Rows for one table of the model. A column that is left out is null."""

    name: str
    platform: str | Column
    rows: Path
    columns: Mapping[str, Value]


class Page(NamedTuple):
    """Records that count in the ledger as their items."""

    items: Rows
    is_post: bool = False  # each counts as itself too


class Unread(NamedTuple):
    """Records that are direct messages, and that the ledger does not count."""

    records: Rows


class Broken(NamedTuple):
    """Items to reject. They must be in no table of posts."""

    rows: Path
    test: Test
    cause: str
    is_hidden: bool = False  # their bytes may be a direct message, and are not kept


Reading = Table | Page | Unread | Broken


def posts(platform: str | Column, rows: Path, **columns: Value) -> Table:
    """`bare_text` is the text of posts that have no entity data: their tags are found in it.

    So are their mentions and links, unless `bare_links` is a text of its own for the links.
    """
    return Table("posts", platform, rows, columns)


def accounts(platform: str | Column, rows: Path, **columns: Value) -> Table:
    return Table("accounts", platform, rows, columns)


def edges(platform: str | Column, rows: Path, **columns: Value) -> Table:
    return Table("edges", platform, rows, columns)


def deletions(platform: str, rows: Path, id: Value, **columns: Value) -> Table:
    return Table("deletions", platform, rows, {"id": id, **columns})


def notices(platform: str, rows: Path, **columns: Value) -> Table:
    return Table("notices", platform, rows, columns)


def versions(platform: str | Column, rows: Path, id: Value, first_id: Value) -> Table:
    """Give no rows for a post that was never edited: every question reads this table."""
    return Table("versions", platform, rows, {"id": id, "first_id": first_id})


def local_ids(platform: str, rows: Path, **columns: Value) -> Table:
    return Table("local_ids", platform, rows, columns)


def actors(platform: str, rows: Path, **columns: Value) -> Table:
    return Table("actors", platform, rows, columns)


@dataclass(frozen=True)
class Dialect:
    """A kind of JSON record. Each record goes to the first dialect, by rank, that claims it.

    `tables` maps the claimed records to the model. A dialect too irregular for paths has `rewrite`
    instead, from one parsed record to records of another dialect. With `encoded` instead, a record
    is whatever the JSON in the string at that path holds. A record with every `--column` is read by
    its columns' names, unless it has one of a dialect's `sure_keys`. The records that a dialect
    `doubts` may be a table's rows with the same names: the start of their file decides.

    The records of a dialect that `refuses` make no file a known one, and are never shown.

    A dialect `can_sift` if it gives only one table, of one platform's posts, with a row for each
    record, and the platform has no accounts, edits or notices that tie one post to another. The
    records that a filter rules out are then dropped as they are read.
    """

    claims: Callable[[Path, Hints], Test]
    tables: Callable[[Path, Hints], Iterable[Reading]] = lambda *_: ()
    rewrite: Callable[[Any], Iterable[Any]] | None = None
    rank: int = 0
    sure_keys: tuple[str, ...] = ()
    encoded: Callable[[Path], Path] | None = None
    refuses: bool = False
    doubts: Callable[[Path], Test] | None = None
    can_sift: bool = False


def record_piece(name: str, unit: str, line: int, record: Any) -> Piece:
    """What a `FileFormat` gives for one record that it has made."""
    return Piece(name, json.dumps(record).encode(), unit, line)


class Section(Protocol):
    """A range of a plain file that a worker can read by itself. It is a plain value."""

    @property
    def start(self) -> int: ...

    @property
    def stop(self) -> int: ...

    @property
    def format(self) -> str:
        """The name of its `FileFormat`."""

    def read(self, name: str, file: Viewable) -> Iterator[Piece | Rejection]: ...


@dataclass(frozen=True)
class FileFormat:
    """A kind of file that is no JSON. `read` turns it into JSON lines of some dialect.

    `cut` shares a plain file out, given its name, its bytes, its size and the size of a task.
    """

    matches: Callable[[bytes, Hints], bool]
    read: Callable[[Document, Hints], Iterator[Piece | Rejection]]
    rank: int = 0
    name: str = "another format"  # for `explain source`
    cut: Callable[[str, Viewable, int, int], Iterable[Section]] | None = None


@dataclass(frozen=True)
class TableFormat:
    """A kind of file with rows and columns. `open` reads its start, and binds it to a layout."""

    matches: Callable[[bytes, Hints], bool]
    open: Callable[[Document, Hints], "TableFile | Rejection"]
    rank: int = 0


USUAL_RANK = 24  # up to the bulk formats of Twitter and Reddit. All later dialects rank above it.


@functools.cache
def _loaded(group: str) -> list[tuple[str, Any]]:
    found = []
    for point in entry_points(group=group):
        try:
            found.append((point.name, point.load()))
        except Exception as error:
            raise InputError(f"the dialect {point.value} cannot be loaded: {error}") from error
    return found


def _by_rank(*groups: str) -> list[Any]:
    named = (x for group in groups for x in _loaded(group))
    return [item for _, item in sorted(named, key=lambda x: (x[1].rank, x[0]))]


def usual_dialects() -> list[Dialect]:
    """The first of `registered`. Most runs need no others, and importing them takes time."""
    found = _by_rank("postcrunch.dialects")
    return [x for x in found if isinstance(x, Dialect) and x.rank <= USUAL_RANK]


@functools.cache
def registered() -> tuple[list[Dialect], list[FileFormat | TableFormat]]:
    found = _by_rank("postcrunch.dialects", "postcrunch.later_dialects")
    dialects = [item for item in found if isinstance(item, Dialect)]
    return dialects, [item for item in found if isinstance(item, FileFormat | TableFormat)]
