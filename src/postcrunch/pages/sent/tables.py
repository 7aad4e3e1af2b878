"""A report's cards for the analyses that no served page shows."""

from datetime import datetime
from typing import Any

import pyarrow as pa

from postcrunch.output.readable import readable
from postcrunch.output.reply import Reply
from postcrunch.pages.frame.cards import (
    Cell,
    Count,
    Name,
    Row,
    Score,
    Share,
    Table,
    Tiles,
    cause_of,
)
from postcrunch.pages.frame.lists import table
from postcrunch.pages.frame.names import day_name, platform_name
from postcrunch.pages.frame.visit import Links

TITLES = {
    "edges": "Who turns to whom",
    "fields": "Fields",
    "mentions": "Most mentioned",
    "related": "Related tags",
    "threads": "Largest threads",
    "topics": "Topics of each post",
}
COLUMNS = {
    "created_at": "Created",
    "median_seconds": "Median wait, in seconds",
    "p90_seconds": "Nine in ten within, in seconds",
    "root_id": "First post",
    "seen_at": "Last seen",
}
ITEMS_SHOWN = 8  # of a list in a cell


def counts(reply: Reply, _: Links) -> Tiles:
    """With groups, these become a table of them."""
    items: list[tuple[str, Any]] = []
    for row in reply.rows:
        items += [("Posts", Count(row["posts"])), ("Authors", Count(row["authors"]))]
        items += [("Share of all posts", Share(row["share"]))]
    return Tiles("Counts", items=items, empty=cause_of(reply))


def plain(reply: Reply, links: Links) -> Table:
    """Every column that has a value, as it is."""
    shown = [x for x in reply.table.schema if reply.table[x.name].null_count < len(reply.table)]
    columns = [COLUMNS.get(x.name, x.name.replace("_", " ").capitalize()) for x in shown]

    def cells(row: Row) -> list[Cell]:
        return [_cell(x, row[x.name]) for x in shown]

    title = TITLES.get(reply.name, reply.name.title())
    card = table(title, reply, links, columns, cells, width="whole", look="plain", bars=None)
    if reply.name == "related" and "tag" not in reply.asked and (top := reply.option("top")):
        card.notes = [*card.notes, f"Each tag is listed with up to {top:,} others."]
    return card


def _cell(column: pa.Field, value: Any) -> Cell:
    if column.name == "share":
        return Share(value)
    if value is not None and column.name.endswith("_seconds"):
        return Count(round(value))
    if pa.types.is_floating(column.type) or (pa.types.is_integer(column.type) and value is None):
        return Score(value)
    if pa.types.is_integer(column.type):
        return Count(value)
    if isinstance(value, datetime):
        return Name(f"{day_name(value)}, {value:%H:%M}")
    if isinstance(value, list) and len(value) > ITEMS_SHOWN:
        return Name(readable(value[:ITEMS_SHOWN]), detail=f"{ITEMS_SHOWN} of {len(value):,}")
    return Name(platform_name(value) if column.name == "platform" else readable(value))
