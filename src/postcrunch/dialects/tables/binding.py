"""What the layouts come to for one file. It is a plain value, the same for every worker."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from postcrunch.dialects.tables.dates import Calendar
from postcrunch.dialects.tables.layout import Source
from postcrunch.model.identity import UNKNOWN_PLATFORM

Place = tuple[str, ...]  # a column's name, then the keys that lead into its objects
LISTS = ("tags", "mentions", "links")  # that can be found in the text
SIGNS = ("created_at", "text", "author_id", "author_handle")  # a post has at least one
PRIVACY = ("public", "visibility", "author_protected")


class Cell(NamedTuple):
    """Where a row may have a field: at the first of these places that is filled."""

    places: tuple[Place, ...]
    source: Source = Source("")
    when: Place = ()
    is_seen: bool = True  # else it is only a name that a later JSON record may use
    is_rounded: bool = False  # its long ids have lost their last digits
    blank: str = ""  # an id that stands for none
    is_spread: bool = False  # each of its places has one item of a list

    def __str__(self) -> str:
        return ".".join(self.places[0]) + " and on" * self.is_spread


@dataclass(frozen=True)
class Binding:
    layout: str = ""  # the name of the one that was recognised or given
    table: str = "posts"
    platform: str = UNKNOWN_PLATFORM
    fields: tuple[tuple[str, tuple[Cell, ...]], ...] = ()
    chosen: tuple[str, ...] = ()  # the fields whose columns the user has named
    stated: tuple[str, ...] = ()  # the LISTS in which an empty cell says that there are none
    nulls: tuple[str, ...] = ()  # words for a missing text
    id_prefix: str = ""
    text: str = "entities"
    line_break: str = ""
    calendar: Calendar = field(default_factory=Calendar)
    text_marks_reposts: bool = True
    ragged: bool = False
    is_ours: bool = False
    overrules: bool = False  # it reads the records that their dialect has doubts of

    def cells(self, name: str) -> tuple[Cell, ...]:
        return self._by_field.get(name, ())

    def has(self, *names: str) -> bool:
        """Whether the file was seen to have a column for any of these fields."""
        return any(cell.is_seen for name in names for cell in self.cells(name))

    @functools.cached_property
    def _by_field(self) -> dict[str, tuple[Cell, ...]]:
        return dict(self.fields)

    def seen(self) -> dict[str, list[Cell]]:
        return {x: [y for y in cells if y.is_seen] for x, cells in self.fields if self.has(x)}

    def columns(self) -> set[str]:
        """The names of those that are read."""
        cells = [cell for found in self.seen().values() for cell in found]
        return {place[0] for cell in cells for place in (*cell.places, cell.when) if place}

    def ignored(self, names: Iterable[str]) -> list[str]:
        """Those of a table's columns that are not read."""
        used = self.columns()
        return [name for name in names if name not in used and name.strip("-")]

    def guess(self) -> str:
        """The main fields that were taken from columns of other names, unless a layout said so."""
        seen = self.seen()
        named = {x: str(y[0]) for x, y in seen.items() if x not in self.chosen and str(y[0]) != x}
        if self.layout or not named:
            return ""
        main = [x for x in ("id", *SIGNS) if x in named] or list(named)[:3]
        shown = [f"{x}={named[x]}" for x in main]
        return ", ".join(shown) + f" and {len(named) - len(main)} more" * (len(named) > len(main))
