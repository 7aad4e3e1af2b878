"""What an analysis is, and the pieces of SQL that several share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, NamedTuple

from postcrunch.engine.exchange import GROUP, Rows
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model.fields import Field
from postcrunch.model.roles import Role
from postcrunch.options.conditions import Condition
from postcrunch.options.declaration import Declaration, Option
from postcrunch.options.shared import Options
from postcrunch.output import Look
from postcrunch.output.notes import Note

POSTS = "count(*)"

Size = int | list[int] | None  # of a ranking. With groups, of each that has any rows, in order.
Top = Annotated[int, Option("How many; 0 for all.", "N")]


class GraphRows(NamedTuple):
    """With the columns that output/graph_files.py takes."""

    nodes: Rows
    edges: Rows
    roles: Mapping[str, Role]  # beside those of the analysis
    is_directed: bool = True


class Result(NamedTuple):
    """All that an analysis gives back."""

    rows: Rows
    notes: Sequence[str | Note] = ()
    personal_notes: Sequence[str | Note] = ()  # they may name people, so pseudonyms drop them
    total: int | None = None  # how many rows there are, if these are one page of them
    ranked: Size = None  # how many there were before `--top`: see `sized`
    shapes: Callable[[Sequence[str]], Mapping[str, Any]] | None = None  # of these cells, or more
    asides: Mapping[str, Any] = {}  # what else a page shows. With groups, see `Reply.of_group`.
    graph: Callable[[], GraphRows] | None = None  # in the place of the rows, for a graph format
    is_blank: bool = False  # it has a row, but one of zeros
    chosen: int = 0  # if the user chose the columns, how many: any after them are for pseudonyms


@dataclass(frozen=True, kw_only=True)
class Analysis(Declaration, ABC):
    """Its fields are its options. Its docstring is its help, and has an `Example:` for the command
    and a `>>>` one for the library, which the tests run.
    """

    name: ClassVar[str]
    positional: ClassVar[tuple[str, ...]] = ()  # the options that its method takes with no keyword
    formats: ClassVar[tuple[str, ...]] = ()  # beside those of any table
    roles: ClassVar[Mapping[str, Role]] = {}  # of its text columns; pseudonyms hash any other whole
    in_report: ClassVar[bool | tuple[str, ...]] = False  # with no --only: always, or given these
    is_shareable: ClassVar[bool] = True
    looks_back: ClassVar[bool] = False  # it reads `posts_of_any_time`
    looks_past_filters: ClassVar[bool] = False  # it reads `db.unfiltered`

    def __init_subclass__(cls) -> None:
        cls.name = cls.__name__.lower()

    @property
    def tally(self) -> str:
        """One of engine/tallies.py that may stand in for its posts, if they are `weighed`."""
        return ""

    @property
    def single(self) -> bool:
        """The answer is one object, not a list of rows."""
        return False

    @property
    def cut_at(self) -> int:
        """An answer of just so many rows may have had more."""
        return 0

    @property
    def drawn(self) -> int:
        """So many rows are in a page's drawing of it, whatever `--top` is."""
        return 0

    @property
    def look(self) -> Look:
        return Look()

    @property
    def is_about_posts(self) -> bool:
        """An input with no posts is worth a note, whatever the answer."""
        return True

    @property
    def looks_past_query(self) -> bool:
        """It reads `selection.posts_of_any_query`."""
        return False

    def check_with(self, options: Options) -> None:
        """Refuse, before anything is read, what makes no sense with the shared options."""

    def relies_on(self) -> list[Field]:
        """What the answer means nothing without. Their columns must be among its `needs`."""
        return []

    def why_empty(self) -> str | Note:
        """For an answer that is empty although the input has all that it relies on."""
        nouns = " and ".join(field.noun for field in self.relies_on())
        return f"no post that counts has {nouns}" if nouns else "the answer has no rows"

    @abstractmethod
    def needs(self) -> Needs:
        """The columns that it reads."""

    @property
    def is_grouped(self) -> bool:
        return False

    @property
    def own_formats(self) -> tuple[str, ...]:
        """None of `formats` has a place for a group."""
        return () if self.is_grouped else self.formats

    def conditions(self) -> list[Condition]:
        """Those of its named groups."""
        return []

    def all_needs(self) -> Needs:
        """With those of its groups. So too `all_roles` and `result`: see groups.py."""
        return self.needs()

    def unused_roles(self) -> Collection[str]:
        """Columns that only other options give. With no text to show, pseudonyms read none."""
        return ()

    def all_roles(self) -> Mapping[str, Role]:
        return {x: role for x, role in self.roles.items() if x not in self.unused_roles()}

    def result(self, db: Tables) -> Result:
        return self.answer(db)

    def seldom_needs(self) -> frozenset[str]:
        """Columns among its `needs` that may be null until it calls `db.read_whole(None)`."""
        return frozenset()

    def shortlist(self) -> tuple[int, frozenset[str]]:
        """If it lists only so many posts, their number and the columns that choose them.

        The others may then be null until it calls `db.read_whole`.
        """
        return 0, frozenset()

    @abstractmethod
    def answer(self, db: Tables) -> Result:
        """Each process holds a share of the rows: the steps in engine/exchange.py merge them."""

    @staticmethod
    def command_output(
        given: Mapping[str, Any], out: str | None, format: str | None
    ) -> tuple[str | None, str | None]:
        """What the command's `--out` and `--format` stand for."""
        return out, format


@dataclass(frozen=True, kw_only=True)
class Ranking(Analysis):
    positional: ClassVar[tuple[str, ...]] = ("top",)
    top: Top = 10

    @property
    def cut_at(self) -> int:
        return self.top


def of_posts(*columns: str) -> Needs:
    return {"posts": frozenset(columns)}


def limit(top: int) -> str:
    return f"limit {top}" if top else ""


def size_of(db: Tables, source: str) -> Size:
    """The number of rows that a ranking is cut from, if a page will say it."""
    if not db.sizes_rankings:
        return None
    if not db.by_group:
        return db.count(source)
    each = db.broadcast(f"select {GROUP}, count(*) as size from {source} group by all")
    sizes = f"select sum(size)::bigint from {each} group by {GROUP} order by {GROUP}"
    return db.table(sizes)[0].to_pylist()


def sized(db: Tables, source: str) -> tuple[str, Size]:
    """The same, with the rows, for a query that should not be run twice."""
    held = db.materialized(f"from {source}") if db.sizes_rankings else source
    return held, size_of(db, held)
