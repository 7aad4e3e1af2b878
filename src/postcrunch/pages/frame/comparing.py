"""Groups side by side. A section is made once for each, `within` it, and knows nothing of them.

So every count of a group opens that group's posts, whichever card it is on.
"""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from postcrunch.errors import InputError
from postcrunch.pages.frame.cards import Card, Name, Notice, Row, Table, cause_of
from postcrunch.pages.frame.lists import table
from postcrunch.pages.frame.names import country_name, language_name, platform_name
from postcrunch.pages.frame.page import Page, Section
from postcrunch.pages.frame.visit import QUOTES, Links, Visit
from postcrunch.sources.threads import in_order

MOST_GROUPS = 6  # as many as there are colours that can be told apart
GROUPS_AT_ONCE = 2  # a question about few posts is mostly planning, which uses one core


class Column(NamedTuple):
    label: str
    name: Callable[[str], str] = str  # of the group of a value


# Each is a column for --group-by, and an operator of a query.
COLUMNS = {
    "platform": Column("Platform", platform_name),
    "lang": Column("Language", language_name),
    "tone": Column("Tone", str.capitalize),
    "kind": Column("Kind of post", str.capitalize),
    "community": Column("Community"),
    "place_country": Column("Country", country_name),
    "client": Column("App"),
}


@dataclass
class Legend(Card):
    """The groups in their colours. Each opens the page for itself alone."""

    groups: tuple[Name, ...] = ()
    is_framed = False


def check(visit: Visit) -> None:
    named, column = visit.params.get("group", []), visit.get("group_by")
    if column and column not in COLUMNS:
        raise InputError(f'pages compare by {", ".join(COLUMNS)}, and not by "{column}"')
    if len(named) > MOST_GROUPS:
        raise InputError(f"a page compares up to {MOST_GROUPS} groups")
    visit.changed(within=None).check("count", group=named, group_by=column)
    visit.changed(within=None).check("count", group=visit.params.get("within"))


def is_comparing(visit: Visit) -> bool:
    return bool(visit.given("group", "group_by")) and not visit.get("within")


def _group(column: str, value: str) -> str | None:
    """As NAME=QUERY, if a query can spell the value."""
    if QUOTES & set(value) or value[0] in "<>=" or value.endswith("*") or not value.strip():
        return None
    return f'{COLUMNS[column].name(value).replace("=", " ")}={column}:"{value}"'


def groups_of(visit: Visit) -> dict[str, str]:
    """The `within` of each group, by its name."""
    found = visit.params.get("group", [])
    if column := visit.get("group_by"):
        rows = visit.ask("count", group_by=column, top=MOST_GROUPS).rows
        found = [x for row in rows if (x := _group(column, row["group"]))]
    return {x.partition("=")[0].strip(): x for x in found}


def sections(visit: Visit, page: Page) -> list[Section]:
    """What goes before the page's own."""
    is_wanted = is_comparing(visit) and any(x.compared for x in page.sections)
    return [Section("Groups", _legend, compared=False)] * is_wanted


def _legend(visit: Visit) -> Card:
    groups = groups_of(visit).items()
    legend = Legend("Groups", groups=tuple(Name(x, visit.here(within=y)) for x, y in groups))
    if not (column := visit.get("group_by")):
        return legend
    reply = visit.ask("count", group_by=column, top=visit.top(MOST_GROUPS))
    if not reply.rows:
        return Notice("There are no groups to compare", empty=cause_of(reply))

    def cells(row: Row) -> list[Name]:
        within = _group(column, row["group"])
        return [Name(COLUMNS[column].name(row["group"]), within and visit.here(within=within))]

    reply = dataclasses.replace(reply, ranked=reply.total)
    listed: Table = table("Groups", reply, visit, [COLUMNS[column].label], cells, bars=None)
    if visit.opened("Groups"):
        return listed
    legend.notes, legend.extent = listed.notes, listed.extent
    if legend.extent and len(groups) < reply.total:
        legend.extent = legend.extent._replace(rows=range(len(groups)), whole=visit.whole("Groups"))
    return legend


def cards_of(section: Section, visit: Visit) -> Iterator[Card]:
    if not (section.compared and is_comparing(visit)):
        yield from _made(section, visit)
        return
    groups = {name: visit.changed(within=x) for name, x in groups_of(visit).items()}
    made = in_order(lambda x: list(_of_group(section, x)), groups.values(), GROUPS_AT_ONCE)
    yield from side_by_side(dict(zip(groups, made, strict=True)), visit)


def _of_group(section: Section, visit: Visit) -> Iterator[Card]:
    for card in _made(section, visit):
        is_deserted = card.is_blank and not visit.ask("summary").ledger.posts
        yield dataclasses.replace(card, empty="This group has no posts.") if is_deserted else card


def side_by_side(groups: Mapping[str, Iterable[Card]], links: Links) -> Iterator[Card]:
    """One card for each title among the groups' own cards."""
    each = {name: {card.title: card for card in cards} for name, cards in groups.items()}
    for title in dict.fromkeys(title for cards in each.values() for title in cards):
        alike = {name: cards.get(title) for name, cards in each.items()}
        yield next(filter(None, alike.values())).beside(alike, links)


def _made(section: Section, visit: Visit) -> Iterator[Card]:
    made = section.make(visit)
    yield from [made] if isinstance(made, Card) else made
