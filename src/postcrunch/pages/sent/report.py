"""A report's index.html: its analyses on one page that needs no other file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from postcrunch.options.shared import Options
from postcrunch.output.methods import Methods, paragraph
from postcrunch.output.reply import Reply
from postcrunch.pages.frame import comparing
from postcrunch.pages.frame.cards import (
    Card,
    Extent,
    Facts,
    Name,
    Panels,
    Prose,
    cause_of,
    notes_of,
)
from postcrunch.pages.frame.lists import total_of
from postcrunch.pages.frame.page import Page
from postcrunch.pages.frame.render import standalone
from postcrunch.pages.frame.visit import Download, Links
from postcrunch.pages.sent import subject, tables
from postcrunch.pages.sent.cards import CARDS
from postcrunch.pages.views import overview, trends

MOST_WITHOUT_CONTENTS = 8  # cards


@dataclass
class Chapter(Card):
    """A heading over the cards that follow. `empty` says which posts they count."""

    is_framed = False


@dataclass
class Contents(Card):
    items: Sequence[Name] = ()  # a chapter has a detail
    is_framed = False


class _Sent(Links):
    """A download says so if it is not all of its list."""

    def __init__(self, options: Options, files: Mapping[str, Sequence[str]]) -> None:
        super().__init__(options)
        self._files = files

    def download(self, reply: Reply) -> list[Download]:
        reply = reply.uncut or reply
        is_held = len(reply.table) == reply.total and not reply.cut
        is_whole = total_of(reply) == reply.total or (reply.cut and reply.ranked is None)
        if is_held:
            label = "CSV" if is_whole else f"CSV of the first {reply.total:,}"
            return [x._replace(label=label) for x in super().download(reply)]
        extent = "All" if is_whole else "More"
        return [Download(f"{extent} in {x}", "", x) for x in self._files[reply.name]]


def report_page(
    replies: Sequence[Reply], methods: Methods, options: Options, files: Mapping[str, Sequence[str]]
) -> str:
    """`files` are those of each analysis, which lie beside the page."""
    links = _Sent(options, files)
    replies = sorted(replies, key=lambda x: (*CARDS, x.name).index(x.name))
    ledger, empty = overview.ledger(replies[0], links), [x for x in replies if not len(x.table)]
    replies = [x for x in replies if len(x.table)]
    own, others = ([x for x in replies if ("handle" in x.asked) == y] for y in (True, False))
    groups, scope = _groups(replies), subject.scope(methods, replies)
    cards: list[Card] = [x for reply in own for x in _cards(reply, groups, links)]
    if own and others:  # a handle narrows only some analyses
        handles = subject.handles(methods, replies) or "the account"
        cards = [Chapter(f"Posts to {handles}"), *cards, Chapter("All posts", empty=scope)]
    cards += (x for reply in others for x in _cards(reply, groups, links))
    cards += _left_empty(empty, links)
    cards += [Chapter("How this was counted")] * bool(own and others)
    cards += [ledger, overview.rules(options)]
    cards += [Prose("Methods", "whole", paragraphs=[paragraph(methods)])]
    cards = _with_contents(cards)
    lead = f"Among {scope}" if own else scope
    return standalone(Page(subject.title(methods, replies), lead), cards)


def _with_contents(cards: list[Card]) -> list[Card]:
    items = [
        Name(x.title, f"#card-{at}", "chapter" if isinstance(x, Chapter) else None)
        for at, x in enumerate(cards, 1)
        if x.is_framed or isinstance(x, Chapter)
    ]
    is_long = len(items) > MOST_WITHOUT_CONTENTS
    return [Contents("Contents", items=items), *cards] if is_long else cards


def _is_grouped(reply: Reply) -> bool:
    return bool(reply.asked.keys() & {"group", "group_by"})


def _groups(replies: Sequence[Reply]) -> dict[str, str]:
    """Each group's label, by its name. Every card has them in this order, and so in one colour."""
    grouped = [x for x in replies if _is_grouped(x)]
    names = [name for x in grouped for name in x.asked.get("group", ())]
    names += [name for x in grouped for name in x.table["group"].unique().to_pylist()]
    column = next((comparing.COLUMNS.get(x.asked.get("group_by", "")) for x in grouped), None)
    labels = {x: column.name(x) if column else x for x in names}
    return labels if len(set(labels.values())) == len(labels) else {x: x for x in names}


def _cards(reply: Reply, groups: Mapping[str, str], links: Links) -> list[Card]:
    if not _is_grouped(reply):
        return _drawn(reply, links)
    cards = list(_compared(reply, groups, links))
    return trends.side_by_side(reply, links, links.posts) + cards if reply.has_parts else cards


def _left_empty(replies: Sequence[Reply], links: Links) -> list[Card]:
    """One card says why, for all the answers that have no rows."""
    items = []
    for reply in replies:
        one = reply.of_group("") if _is_grouped(reply) else reply
        titles = [reply.name.title()] if reply.has_parts else [x.title for x in _drawn(one, links)]
        items += [(x, cause_of(reply)) for x in titles[-1:]]
    return [Facts("Nothing to show", "whole", items=items)] * bool(items)


def _compared(reply: Reply, groups: Mapping[str, str], links: Links) -> Iterator[Card]:
    """The first groups' own cards, side by side."""
    shown, each = list(groups)[: comparing.MOST_GROUPS], {}
    for name in shown:
        one = reply.of_group(name)
        is_lost = not len(one.table) and (one.cut or one.single)
        each[groups[name]] = [] if is_lost else _drawn(one, links)
    notes = notes_of(reply)
    for card in comparing.side_by_side(each, links):
        card.notes, notes = [*card.notes, *notes], []
        if reply.name == "count":
            card.title, card.extent = "Groups", Extent(range(len(shown)), reply.total)
        elif len(shown) < len(groups):
            card.notes = [*card.notes, f"These are the first {len(shown)} groups."]
        if len(reply.table) < reply.total and reply.name != "count":
            card.notes = [*card.notes, f"It is made from the first {len(reply.table):,} rows."]
        has_own = isinstance(card, Panels) and len(shown) == len(groups)
        if not (reply.has_parts or has_own):
            card.download = links.download(reply)
        yield card


def _drawn(reply: Reply, links: Links) -> list[Card]:
    is_listing = reply.name == "trends" and not reply.single
    draw = tables.plain if is_listing else CARDS.get(reply.name, tables.plain)
    made = draw(reply, links)
    return [made] if isinstance(made, Card) else list(made)
