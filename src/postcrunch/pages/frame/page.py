"""How a page is declared: its address, its parameters, and the sections that make its cards."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from postcrunch.output.reply import Reply
from postcrunch.pages.frame.cards import Card, Cell, Row, Table
from postcrunch.pages.frame.lists import ROWS_SHOWN, table
from postcrunch.pages.frame.visit import Links, Visit

Wording = str | Callable[[str, Visit], str]  # with {} for the value, or made from it


@dataclass(frozen=True)
class Parameter:
    of: str = ""  # the command whose option of the same name checks it
    wording: Wording = ""  # of its chip, if it narrows the page
    repeats: bool = False
    needs: tuple[str, ...] = ()  # it means nothing without one of these, and goes with them


@dataclass(frozen=True)
class Section:
    """Cards that are made once the page has begun, perhaps beside those of other sections."""

    title: str  # unique on its page
    make: Callable[[Visit], Card | Iterable[Card]]
    width: str = "whole"  # of the card that says that it failed
    compared: bool = True  # with groups it is made for each, and the cards are set side by side
    starts_early: bool = False  # for a slow one at the end, which would otherwise run alone


@dataclass(frozen=True)
class Ranking:
    """A command's rows as a table, on the server's pages and in a report."""

    title: str
    command: str
    columns: Sequence[str]
    cells: Callable[[Row, Links], Sequence[Cell]]
    width: str = "half"
    look: str = ""
    top: int = 10
    bars: int | None = 1
    hides_if_empty: bool = False

    def cards(self, reply: Reply, links: Links, shown: int = ROWS_SHOWN) -> list[Table]:
        def cells(row: Row) -> Sequence[Cell]:
            return self.cells(row, links)

        looks = {"width": self.width, "look": self.look, "bars": self.bars}
        card = table(self.title, reply, links, self.columns, cells, shown, **looks)
        return [] if self.hides_if_empty and not len(reply.table) else [card]

    def ask(self, visit: Visit, **options: Any) -> list[Table]:
        reply = visit.ask(self.command, top=visit.top(self.top), **options)
        return self.cards(reply, visit, self.top)

    def section(self, **options: Any) -> Section:
        return Section(self.title, lambda visit: self.ask(visit, **options), self.width)


@dataclass
class Page:
    title: str
    lead: str = ""
    sections: Sequence[Section] = ()
    template: str = "base"  # another extends it, and is given `more`
    more: Row = field(default_factory=dict)
    needs_posts: bool = False  # with none, a notice takes the place of all its blank cards
    subject: Mapping[str, str] = field(default_factory=dict)  # its sections' visit is `about` it
    find_title: Callable[[Visit], str] | None = None  # a better one, which only the data can give


@dataclass(frozen=True)
class Route:
    """`build` runs before the first byte. It may `check`, and leaves asking to its sections."""

    path: str
    build: Callable[[Visit], Page]
    label: str = ""  # in the navigation, if it has a place there
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    example: Mapping[str, str] = field(default_factory=dict)  # of the parameters that it needs
    is_about_posts: bool = True  # else no filter applies, and a search leads to the overview
    is_prepared: bool = True  # its cards are made after each commit, before anyone asks
    in_own_zone: bool = False  # with no zone in the address, the viewer's is put there
