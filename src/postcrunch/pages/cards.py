"""What pages are made of. Each card is drawn by the macro of its name in cards.html."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from postcrunch.output.reply import Reply
from postcrunch.pages.visit import Links

Row = dict[str, Any]
ROWS_SHOWN = 200


class Name(NamedTuple):
    text: str
    href: str | None = None
    detail: str | None = None
    outside: bool = False  # the link leaves this site


class Count(NamedTuple):
    """A number, and where the posts behind it are."""

    value: int
    href: str | None = None


class Score(NamedTuple):
    value: float | None


class Share(NamedTuple):
    value: float | None  # of 1


class Chip(NamedTuple):
    name: Name
    number: Count | None = None


class Cloud(NamedTuple):
    head: Chip
    words: list[Chip]
    tones: list[Chip]
    typical: str


Cell = Name | Count | Score | Share | list[Chip]


@dataclass
class Card:
    title: str
    width: str = "half"  # or third, or whole
    notes: Sequence[str] = ()
    download: str | None = None
    empty: str = ""  # stands in for the rows
    switch: Sequence[Name] = ()  # other ways to see it; the present one has no link


@dataclass
class Table(Card):
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Cell]] = ()
    bars: int | None = 1  # the column whose counts are drawn behind the first


@dataclass
class Chart(Table):
    """Posts over time. The table holds the same links for the keyboard."""

    @property
    def points(self) -> list[Any]:
        return [[*name[:1], *count] for name, count, *_ in self.rows]


@dataclass
class Clouds(Card):
    items: Sequence[Cloud] = ()


@dataclass
class Facts(Card):
    items: Sequence[tuple[str, str]] = ()


@dataclass
class Page:
    template: str
    title: str
    lead: str = ""
    tiles: Sequence[tuple[str, Name | Count]] = ()
    cards: Sequence[Card] = ()
    cause: str = ""  # why its tiles are blank, or it has no cards
    kept: Row = field(default_factory=dict)  # parameters that outlast a change of filters
    more: Row = field(default_factory=dict)  # for its own template


def table(
    title: str,
    reply: Reply,
    links: Links,
    columns: Sequence[str],
    cells: Callable[[Row], Sequence[Cell]],
    **more: Any,
) -> Table:
    rows = [cells(row) for row in reply.rows[:ROWS_SHOWN]]
    notes = [sentence(note) for note in reply.notes]
    if reply.total > len(rows):
        total = f"over {len(reply.table):,}" if reply.cut else f"{reply.total:,}"
        notes.append(f"These are the first {len(rows):,} of {total} rows.")
    download = links.download(reply) if rows else None
    more.setdefault("empty", cause_of(reply) or "Nothing.")
    card = Table(title, notes=notes, download=download, columns=columns, rows=rows, **more)
    add_mean_sentiment(card, reply)
    return card


def add_mean_sentiment(card: Table, reply: Reply) -> None:
    """As a last column, if any of its rows has one."""
    means = [row.get("mean_sentiment") for row in reply.rows[: len(card.rows)]]
    if any(mean is not None for mean in means):
        card.columns = [*card.columns, "Mean sentiment"]
        card.rows = [(*row, Score(x)) for row, x in zip(card.rows, means, strict=True)]


def sentence(note: str) -> str:
    """A note for the terminal starts with its command, which a card's title already says."""
    text = re.sub(r"^(places|grid|related|trends|topics): ", "", note)
    return text[:1].upper() + text[1:] + "."


def cause_of(reply: Reply) -> str:
    return " ".join(map(sentence, reply.causes))


def tag_name(tag: str, links: Links) -> Name:
    return Name(f"#{tag}", links.to("/tags", tag=tag))


def outside_link(url: str, title: str | None = None) -> Name:
    """Any other scheme could run a script or a program, so it stays text."""
    href = url if re.match(r"https?://", url, re.IGNORECASE) else None
    return Name(title or url, href, url if title else None, outside=True)


def author_name(handle: str | None, id: str | None) -> Name:
    return Name(f"@{handle}" if handle else id or "Unknown author")


def poster(row: Row) -> str:
    return f"{row['platform']}:{row['author_id'] or '@' + (row['handle'] or '')}"
