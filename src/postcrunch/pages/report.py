"""A report's index.html: its analyses on one page that needs no other file."""

import base64
import dataclasses
import hashlib
import json
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import pyarrow.compute as pc

from postcrunch.native.arrays import string
from postcrunch.options.shared import Options
from postcrunch.output.reply import Reply
from postcrunch.pages import overview, trends
from postcrunch.pages.cards import Card, Cell, Count, Name
from postcrunch.pages.lists import table
from postcrunch.pages.map.card import Map
from postcrunch.pages.page import Page
from postcrunch.pages.render import ASSETS, STYLES, assets_of, standalone
from postcrunch.pages.report_cards import CARDS
from postcrunch.pages.visit import Links

GROUPS_SHOWN = 6
ORDER = "summary", "count", *CARDS


def report_page(replies: Sequence[Reply], sources: Sequence[str], options: Options) -> str:
    links, cards = Links(options), []
    names = ", ".join(PurePath(source).name for source in sources[:3]) + "…" * (len(sources) > 3)
    for reply in sorted(replies, key=lambda x: (*ORDER, x.name).index(x.name)):
        cards += _cards(reply, links)
    cards += [overview.ledger(replies[0], links), overview.rules(options)]
    return standalone(Page("Report", "" if options.pseudonymise else names), cards, _inline(cards))


def _inline(cards: Sequence[Card]) -> dict[str, Any]:
    """The styles and scripts that these cards need, and the policy that lets only those run."""
    needed = dict.fromkeys([*STYLES, *(name for card in cards for name in assets_of(card))])
    styles, scripts = (
        [ASSETS[name].read_text("utf-8") for name in needed if name.endswith(ending)]
        for ending in (".css", ".js")
    )
    digests = (base64.b64encode(hashlib.sha256(x.encode()).digest()).decode() for x in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests) or "'none'"
    return {"style": "".join(styles), "scripts": scripts, "allowed": allowed}


def _cards_of_groups(reply: Reply, links: Links) -> list[Card]:
    """The first groups' own cards. Its file has them all."""
    names, cards = reply.table["group"].unique().to_pylist(), list[Card]()
    maps: dict[str, Card] = {}  # which become one
    for name in names[:GROUPS_SHOWN]:
        rows = reply.table.filter(pc.equal(reply.table["group"], string(name)))
        one = dataclasses.replace(
            reply, table=rows.drop_columns("group"), total=len(rows), notes=[]
        )
        one.single = reply.name == "trends"
        for card in _cards(one, links):
            if isinstance(card, Map):
                maps[name] = card
            else:
                cards.append(dataclasses.replace(card, title=f"{card.title}: {name}"))
    cards[:0] = [x.beside(maps, links) for x in maps.values()][:1]
    if cards and (len(names) > GROUPS_SHOWN or len(reply.table) < reply.total):
        cards[-1].notes = [*cards[-1].notes, f"The report's file of {reply.name} has more groups."]
    return cards


def _cards(reply: Reply, links: Links) -> list[Card]:
    if "group" in reply.table.schema.names and len(reply.table) and reply.name != "count":
        beside = trends.side_by_side(reply, links, links.posts) if reply.name == "trends" else []
        return [*beside, *_cards_of_groups(reply, links)]
    if reply.name in CARDS and (reply.single or reply.name != "trends"):
        made = CARDS[reply.name](reply, links)
        return [made] if isinstance(made, Card) else list(made)
    shown = [
        x.name for x in reply.table.schema if reply.table[x.name].null_count < len(reply.table)
    ]
    columns = [name.replace("_", " ").capitalize() for name in shown]

    def cells(row: dict[str, Any]) -> list[Cell]:
        return [_cell(row[name]) for name in shown]

    return [table(reply.name.title(), reply, links, columns, cells, width="whole plain", bars=None)]


def _cell(value: Any) -> Cell:
    if type(value) is int:
        return Count(value)
    if isinstance(value, list):
        return Name(json.dumps(value, ensure_ascii=False) if value else "")
    return Name("" if value is None else str(value))
