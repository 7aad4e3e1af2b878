"""What pages are made of. A card is drawn by the file of its class's name in templates/cards/."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

from postcrunch.output.reply import Reply
from postcrunch.pages.frame.visit import Download, Links

Row = dict[str, Any]


class Name(NamedTuple):
    text: str
    href: str | None = None
    detail: str | None = None
    outside: bool = False  # the link leaves this site
    post: str | None = None  # the page of the post that `detail` quotes


class Count(NamedTuple):
    """A number, and where the posts behind it are."""

    value: int
    href: str | None = None


class Score(NamedTuple):
    value: float | None


class Share(NamedTuple):
    value: float | None  # of 1
    decimals: int = 1

    @property
    def text(self) -> str:
        """Rounding never turns a few into none, or most into all."""
        if self.value is None:
            return "–"
        least = 0.01 / 10**self.decimals
        shown = min(max(self.value, least), 1 - least) if 0 < self.value < 1 else self.value
        sign = "<" if self.value < shown - least / 2 else ">" * (self.value > shown + least / 2)
        return f"{sign}{shown:.{self.decimals}%}"


class Chip(NamedTuple):
    name: Name
    number: Count | None = None


class Chips(NamedTuple):
    """A list inside a row. Its table shows the first few, says "3 of 5", and opens the rest."""

    items: Sequence[Any]
    chip: Callable[[Any], Chip]
    shown: int = 3
    href: str | None = None  # the table's to set
    total: int | None = None  # if the items are only the first of them


Cell = Name | Count | Score | Share | Chips


class Extent(NamedTuple):
    """Which rows of a list a card has."""

    rows: range
    total: int | None  # None if all that is known is that there are more
    whole: str | None = None  # where they all are
    turns: Sequence[Name] = ()  # the other pages, once it is opened


@dataclass
class Card:
    title: str
    width: str = "half"  # or third, wide or whole
    notes: Sequence[str] = ()
    download: Sequence[Download] = ()
    empty: str = ""  # stands in for the rows
    switch: Sequence[Name] = ()  # other ways to see it; the present one has no link
    extent: Extent | None = None
    view: Sequence[Name] = ()  # a second switch
    look: str = ""  # a class of cards.css, such as quoting
    is_framed: ClassVar[bool] = True  # in a box, under its title
    assets: ClassVar[tuple[str, ...]] = ()  # its own files in static/

    @property
    def is_blank(self) -> bool:
        """It has nothing to show but zeros, or its `empty`."""
        return False

    def beside(self, groups: Mapping[str, "Card | None"], links: Links) -> "Card":
        """One card for the cards of this title that each group has."""
        common = _common_notes(groups)
        own = {
            name: x and replace(x, notes=[y for y in x.notes if y not in common])
            for name, x in groups.items()
        }
        return Panels(self.title, "whole", common, look=self.look, groups=own, panel=self.width)


@dataclass
class Panels(Card):
    groups: Mapping[str, Card | None] | None = None
    panel: str = "half"  # the width that each would have alone

    @property
    def is_blank(self) -> bool:
        return all(x.is_blank for x in (self.groups or {}).values() if x)


@dataclass
class Table(Card):
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Cell]] = ()
    bars: int | None = 1  # the column whose counts are drawn behind the first

    @property
    def is_blank(self) -> bool:
        return not self.rows


@dataclass
class Tiles(Card):
    """A few headline figures."""

    items: Sequence[tuple[str, Name | Count]] = ()
    is_framed = False

    @property
    def is_blank(self) -> bool:
        return not any(isinstance(x, Count) and x.value for _, x in self.items)

    def beside(self, groups: Mapping[str, Card | None], links: Links) -> Card:
        labels = [label for label, _ in self.items]
        figures = {x: dict(y.items) if isinstance(y, Tiles) else {} for x, y in groups.items()}
        rows = [[Name(x), *(y.get(z, Name("–")) for z in labels)] for x, y in figures.items()]
        columns = "Group", *labels
        return Table(self.title, "whole", look="by-group", columns=columns, rows=rows, bars=None)


@dataclass
class Facts(Card):
    items: Sequence[tuple[str, str]] = ()


@dataclass
class Prose(Card):
    paragraphs: Sequence[str] = ()
    further: Name | None = None  # a link to end with


@dataclass
class Notice(Card):
    """Says that there is nothing to show, and in `empty` why."""

    width: str = "whole"
    example: str = ""  # commands to type
    ways_on: Sequence[Name] = ()
    ends_page: bool = False
    is_framed = False


@dataclass
class Caution(Card):
    """What a reader must know before believing the page. Its notes follow its title."""

    is_framed = False


class Field(NamedTuple):
    name: str
    label: str
    value: str = ""
    placeholder: str = ""
    choices: Mapping[str, str] | None = None  # values and their labels


@dataclass
class Picker(Card):
    """A form for the page's own parameters, which keeps all the others."""

    fields: Sequence[Field] = ()
    suggestions: Sequence[Name] = ()  # the present one has no link
    is_framed = False


def _common_notes(groups: Mapping[str, Card | None]) -> list[str]:
    first, *others = (x.notes for x in groups.values() if x)
    return [x for x in first if others and all(x in y for y in others)]


def merged_notes(groups: Mapping[str, Card | None]) -> list[str]:
    """Those of the groups' cards, for one card. What all of them say is said once."""
    common = _common_notes(groups)
    own = {name: [y for y in x.notes if y not in common] for name, x in groups.items() if x}
    return [*(f"{name}: {' '.join(x)}" for name, x in own.items() if x), *common]


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + "." * (not text.endswith("?"))


def notes_of(reply: Reply) -> list[str]:
    return [sentence(x.fact) for x in reply.notes if x.fact and x.group is None]


def cause_of(reply: Reply, advice: str = "") -> str:
    """Why it is empty. The page's own `advice` can help only if there are posts."""
    facts = [sentence(x.fact) for x in reply.causes]
    return " ".join([*facts, advice if facts and reply.ledger.posts else ""]).strip()
