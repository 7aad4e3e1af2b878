"""A reply's rows as a table that says how many there are, and opens whole."""

from collections.abc import Callable, Sequence
from typing import Any

from postcrunch.output.reply import Reply
from postcrunch.pages.frame.cards import (
    Cell,
    Chip,
    Chips,
    Count,
    Extent,
    Name,
    Row,
    Score,
    Table,
    cause_of,
    notes_of,
)
from postcrunch.pages.frame.visit import MOST_ROWS, PAGE_ROWS, Links, Opened

ROWS_SHOWN = 200
PAST_THE_END = "The list ends before this page."


def turns(page: int, pages: int, link: Callable[[int], str | None]) -> list[Name]:
    targets = {"First": 1, "Previous": min(page - 1, pages), "Next": page + 1, "Last": pages}
    found = [
        Name(x, link(y) if 1 <= y <= pages and y != page else None) for x, y in targets.items()
    ]
    return found if any(x.href for x in found) else []


def extent_of(
    title: str, links: Links, held: int, total: int | None, shown: int = ROWS_SHOWN
) -> Extent:
    """Which of the `held` rows a card shows: the first, or one page if it is opened."""
    if not (opened := links.opened(title)):
        rows = range(min(held, shown))
        return Extent(rows, total, links.whole(title) if len(rows) != total else None)
    if opened.row is not None:
        return Extent(range(held)[opened.row :][:1], total)
    return _page(title, links, opened, held, total, min(total or held + 1, MOST_ROWS))


def _page(
    title: str, links: Links, opened: Opened, held: int, total: int | None, reach: int
) -> Extent:
    pages = -(-reach // PAGE_ROWS)
    others = turns(opened.page, pages, lambda page: links.whole(title, opened.row, page))
    rows = range(held)[opened.rows.start : opened.rows.stop]
    return Extent(rows, total, turns=others if total else others[:3])


def total_of(reply: Reply) -> int | None:
    """None if the analysis does not count its rows, and may have more than were asked for."""
    if reply.ranked is not None:
        return reply.ranked
    return None if reply.cut or 0 < reply.cut_at == reply.total else reply.total


def table(
    title: str,
    reply: Reply,
    links: Links,
    columns: Sequence[str],
    cells: Callable[[Row], Sequence[Cell]],
    shown: int = ROWS_SHOWN,
    **looks: Any,
) -> Table:
    extent = extent_of(title, links, len(reply.table), total_of(reply), shown)
    records = reply.table.slice(extent.rows.start, len(extent.rows)).to_pylist()
    rows = [
        [x._replace(href=links.whole(title, at)) if isinstance(x, Chips) else x for x in cells(row)]
        for at, row in zip(extent.rows, records, strict=True)
    ]
    notes = notes_of(reply)
    if extent.turns and (extent.total or 0) > MOST_ROWS:
        notes.append(f"The pages hold the first {MOST_ROWS:,} rows, and the downloads hold all.")
    empty = looks.pop("empty", cause_of(reply) or "There is nothing to show.")
    card = Table(title, notes=notes, empty=empty, columns=columns, rows=rows, **looks)
    card.extent, card.download = extent, links.download(reply) if rows else ()
    if rows and all(isinstance(x[-1], Chips) and not x[-1].items for x in rows):
        card.columns, card.rows = columns[:-1], [x[:-1] for x in rows]
    if any(row.get("mean_sentiment") is not None for row in records):
        card.columns = [*card.columns, "Mean sentiment"]
        scores = (Score(x["mean_sentiment"]) for x in records)
        card.rows = [(*x, y) for x, y in zip(card.rows, scores, strict=True)]
    opened = links.opened(title)
    if opened and not rows and len(reply.table):
        card.empty = PAST_THE_END
    elif opened and rows and opened.row is not None:
        _open_chips(card, links)
    return card


def _open_chips(card: Table, links: Links) -> None:
    """The list in the card's one row takes the card's place."""
    for column, cell in zip(card.columns, card.rows[0], strict=True):
        if isinstance(cell, Chips) and isinstance(owner := card.rows[0][0], Name):
            chips = list(map(cell.chip, cell.items))
            inner = chips_table(card.title, f"{column}: {owner.text}", chips, len(chips), links)
            card.columns, card.rows, card.bars = inner.columns, inner.rows, inner.bars
            card.extent = inner.extent
            return


def chips_table(title: str, heading: str, chips: Sequence[Chip], total: int, links: Links) -> Table:
    """A page of the list inside the row that is opened."""
    opened = links.opened(title)
    assert opened
    card = Table(title, "whole", empty=PAST_THE_END)
    card.extent = _page(title, links, opened, len(chips), total, min(total, MOST_ROWS))
    if any(x.number for x in chips):
        card.columns = heading, "Posts"
        card.rows = [(chips[at].name, chips[at].number or Count(0)) for at in card.extent.rows]
    else:
        card.columns, card.bars = (heading,), None
        card.rows = [(chips[at].name,) for at in card.extent.rows]
    return card
