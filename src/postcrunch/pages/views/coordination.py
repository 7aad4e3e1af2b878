"""Coordination: accounts that do the same thing at nearly the same time, and their posts."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

from postcrunch.output.readable import amount
from postcrunch.output.reply import Reply
from postcrunch.pages.frame.cards import (
    Card,
    Caution,
    Cell,
    Chip,
    Chips,
    Count,
    Field,
    Name,
    Picker,
    Row,
    cause_of,
)
from postcrunch.pages.frame.lists import PAST_THE_END, extent_of, table, total_of
from postcrunch.pages.frame.names import account_name, member_name, post_link
from postcrunch.pages.frame.page import Page, Parameter, Route, Section
from postcrunch.pages.frame.visit import Links, Visit

WARNING = "Coinciding is no proof of intent."
DOUBTS = (
    "Fans repost a star within a minute, share buttons write the "
    "same words for everyone, and newspapers post the same story. Read a pair’s posts before you "
    "call its accounts bots, paid or in league."
)
CHANCE = (
    "Busy accounts coincide by chance: ask for more times or fewer seconds to keep tight groups."
)
WAYS = {
    "repost": "Repost the same post",
    "text": "Post the same text",
    "similar": "Post similar texts",
    "link": "Share the same link",
    "reply": "Reply to the same post",
}
RULE = "by", "window_seconds", "min_count"
GROUPS_SHOWN, PAIRS_SHOWN, MEMBERS_SHOWN, MATCHES_SHOWN = 6, 15, 10, 20


class Side(NamedTuple):
    """One of the two posts of a match."""

    account: Name
    when: Name
    text: str


@dataclasses.dataclass
class Matches(Card):
    """Each post of one account beside the post of another that matched it."""

    items: Sequence[tuple[Side, Side]] = ()
    assets = ("matches.css",)


def build(page: Visit) -> Page:
    def ask(visit: Visit, shown: int, **options: Any) -> Reply:
        return visit.ask(
            "coordination", **visit.given(*PARAMETERS), top=visit.top(shown), **options
        )

    sections = [
        Section("Rule", lambda x: [Caution(WARNING, notes=[DOUBTS]), _picker(x)], compared=False)
    ]
    if page.given("pair"):
        sections.append(Section("Matches", lambda x: matches(ask(x, MATCHES_SHOWN), x)))
    else:
        sections += [
            Section("Rings", lambda x: groups(ask(x, GROUPS_SHOWN, clusters=True), x)),
            Section("Pairs", lambda x: pairs(ask(x, PAIRS_SHOWN), x)),
        ]
    lead = "Accounts that do the same thing at nearly the same time, again and again."
    return Page("Coordination", lead, sections)


PARAMETERS = dict.fromkeys(RULE, Parameter("coordination"))
PARAMETERS["pair"] = Parameter("coordination", repeats=True)
EXAMPLE = {"by": "link", "window_seconds": "86400", "min_count": "1"}
ROUTE = Route("/coordination", build, "Coordination", PARAMETERS, EXAMPLE)


def _picker(visit: Visit) -> Picker:
    options = visit.site.options_of("coordination")
    now = {name: visit.get(name) or str(options[name].default) for name in RULE}
    fields = [
        Field("by", "Accounts that", now["by"], choices=WAYS),
        Field("window_seconds", "Within (seconds)", now["window_seconds"]),
    ]
    if visit.given("pair"):
        back = Name("← All pairs", visit.here(pair=None))
        return Picker("Rule", fields=fields, suggestions=[back])
    return Picker(
        "Rule", fields=[*fields, Field("min_count", "At least (times)", now["min_count"])]
    )


def _rule(reply: Reply) -> Row:
    return {name: reply.asked[name] for name in RULE if name in reply.asked}


def _accounts(row: Row, links: Links) -> list[Name]:
    ends = ((row[f"{x}_handle"], row[f"{x}_id"]) for x in ("source", "target"))
    return [account_name(handle, id, row["platform"], links) for handle, id in ends]


def cards(reply: Reply, links: Links) -> list[Card]:
    """In a report, where no page's heading gives the warning."""
    found = groups(reply, links) if "size" in reply.table.column_names else []
    found = found or [pairs(reply, links)]
    for card in found:
        card.notes = [*card.notes, WARNING, DOUBTS]
    return found


def groups(reply: Reply, links: Links) -> list[Card]:
    def cells(row: Row) -> list[Cell]:
        def member(known: str) -> Chip:
            return Chip(member_name(known, row["platform"], links))

        usual = f"{row['count'] / row['pairs']:.1f} posts a pair" if row["pairs"] else None
        name = Name(f"Group {row['cluster']:,}", detail=usual)
        members = Chips(row["handles"], member, MEMBERS_SHOWN)
        return [name, Count(row["size"]), Count(row["pairs"]), members]

    columns = "Group", "Accounts", "Pairs", "Members"
    card = table("Groups that coincide", reply, links, columns, cells, width="whole", bars=None)
    card.download = [*card.download, *links.graph_file(reply)]
    card.notes = [*card.notes, "A pair counts twice if each account matched the other.", CHANCE]
    return [card] if len(reply.table) else []


def pairs(reply: Reply, links: Links) -> Card:
    def cells(row: Row) -> list[Cell]:
        ends = [row["source_id"], row["target_id"]]
        both = [f"{row['platform']}:{x}" for x in ends]
        return [
            *_accounts(row, links),
            Count(row["count"], links.to("/coordination", **_rule(reply), pair=both)),
        ]

    empty = cause_of(reply, "Try a longer window, fewer times, or another thing in common.")
    columns, looks = ("Account", "Matched by", "Posts"), dict[str, Any](width="whole", bars=None)
    card = table("Pairs that coincide", reply, links, columns, cells, empty=empty, **looks)
    if card.rows:
        note = "A count is of the first account’s posts that the second matched, so two accounts "
        card.notes = [*card.notes, note + "may be listed both ways round."]
        card.download = [*card.download, *links.graph_file(reply)]
    return card


def _gap(seconds: float) -> str:
    if not round(seconds):
        return "In the same second"
    return f"{amount(round(abs(seconds)), 'second')} {'later' if seconds > 0 else 'earlier'}"


def matches(reply: Reply, links: Links) -> Matches:
    def match(row: Row) -> tuple[Side, Side]:
        source, target = _accounts(row, links)
        when = f"{row['created_at']:%d %b %Y, %H:%M:%S %Z}".lstrip("0")
        own, other = (post_link(row[x], row["platform"], links) for x in ("post_id", "matched_id"))
        return (
            Side(source, Name(when, own), row["text"] or ""),
            Side(target, Name(_gap(row["seconds"]), other), row["matched_text"] or ""),
        )

    title = "The posts behind this pair"
    extent = extent_of(title, links, len(reply.rows), total_of(reply))
    items = [match(reply.rows[at]) for at in extent.rows]
    download = links.download(reply) if items else ()
    empty = cause_of(reply) or PAST_THE_END
    return Matches(title, "whole", (), download, empty, extent=extent, items=items)
