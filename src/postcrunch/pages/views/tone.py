"""Tone: the share of each, how it moves, and the posts that have it most."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from postcrunch.model.tones import TONES
from postcrunch.output.notes import left_out
from postcrunch.output.reply import Reply
from postcrunch.pages.frame import comparing
from postcrunch.pages.frame.cards import (
    Card,
    Caution,
    Cell,
    Count,
    Name,
    Row,
    Score,
    Table,
    cause_of,
    merged_notes,
    sentence,
)
from postcrunch.pages.frame.lists import table
from postcrunch.pages.frame.names import account_name, post_link
from postcrunch.pages.frame.page import Page, Parameter, Route, Section
from postcrunch.pages.frame.visit import Links, Visit
from postcrunch.pages.parts import timeline
from postcrunch.pages.parts.timeline import Chart, Series

SHOWN = 5
GUESSES = "Tones are a small model’s guesses."
LIMITS = (
    "It judges a whole English post, misses sarcasm, takes bad news for negative and calls too few "
    "posts neutral, so trust the differences between periods and groups more than the shares."
)
NO_TONE = "No post has a tone: the model reads only English text."


class Mix(NamedTuple):
    label: str
    counts: Sequence[Count]  # of each tone


@dataclasses.dataclass
class Tones(Card):
    """Bars of equal length, each divided among the tones."""

    mixes: Sequence[Mix] = ()
    assets = ("tone.css",)

    @property
    def is_blank(self) -> bool:
        return not any(x.value for mix in self.mixes for x in mix.counts)

    def beside(self, groups: Mapping[str, Card | None], links: Links) -> Card:
        cards = {name: x for name, x in groups.items() if isinstance(x, Tones)}
        if any(len(x.mixes) > 1 for x in cards.values()):
            return super().beside(groups, links)
        mixes = [y._replace(label=name) for name, x in cards.items() for y in x.mixes]
        return dataclasses.replace(self, mixes=mixes, notes=merged_notes(groups), download=())


def build(page: Visit) -> Page:
    caution = Caution(GUESSES, notes=[LIMITS])
    sections = [
        Section("Tones", lambda x: shares(x.ask("count", group_by="tone"), x)),
        Section("Limits", lambda _: caution, compared=False),
        Section("Tone over time", _over_time, compared=False),  # it does so itself, by one length
        *(Section(f"Most {x}", _most(x), "half") for x in ("negative", "positive")),
    ]
    lead = "How negative or positive the posts are, and when."
    return Page("Tone", lead, sections, needs_posts=True)


PARAMETERS = timeline.PARAMETERS | {"as_counts": Parameter()}
ROUTE = Route("/tone", build, "Tone", PARAMETERS)


def shares(reply: Reply, links: Links) -> Tones:
    """Of a count that is grouped by tone."""
    card = _shares({x["group"]: x["posts"] for x in reply.rows}, reply.ledger.posts, reply, links)
    card.download = links.download(reply) if reply.rows else ()
    return card


def in_report(reply: Reply, links: Links) -> Tones:
    """Of `sentiment`: the shares, and each post's tone to download."""
    card = _shares({x: reply.asides.get(x, 0) for x in TONES}, reply.ranked or 0, reply, links)
    card.notes, card.download = [*card.notes, GUESSES, LIMITS], links.download(reply)
    return card


def _shares(posts: Mapping[str, int], total: int, reply: Reply, links: Links) -> Tones:
    counts = [Count(posts.get(x, 0), links.matching(f"tone:{x}")) for x in TONES]
    lacking = total - sum(posts.values())
    notes = [sentence(left_out({"with no English text": lacking}))] if lacking and posts else []
    card = Tones("Tones", "whole", notes, mixes=[Mix("", counts)])
    card.empty = NO_TONE if reply.ledger.posts else cause_of(reply)
    return card


def _over_time(page: Visit) -> Iterator[Card]:
    (by, lengths), as_counts = timeline.length_for(page), page.is_on("as_counts")

    def make(visit: Visit) -> list[Card]:
        reply = visit.ask("timeline", by=by, group_by="tone")
        return [over_time(reply, visit, as_counts)] if len(reply.table) else []

    for card in comparing.cards_of(Section("Tone over time", make), page):
        card.switch = lengths
        card.view = [
            Name("Shares", page.varied(as_counts=None) if as_counts else None),
            Name("Posts", None if as_counts else page.varied(as_counts="true")),
        ]
        yield card


def over_time(reply: Reply, links: Links, as_counts: bool = False) -> Chart:
    """Of a timeline that is grouped by tone."""
    by, title = reply.option("by"), "Tone over time"

    def series(tone: str) -> Series:
        posts = {x["period"]: x["posts"] for x in reply.rows if x["group"] == tone}
        return Series(tone.title(), posts, lambda **x: links.matching(f"tone:{tone}", by=by, **x))

    card = Chart(title, "whole", look="toned", by=by)
    card.series, card.options = list(map(series, TONES)), links.options
    card.stack, card.download = "posts" if as_counts else "shares", links.download(reply)
    card.tabulate(links)
    if reply.cut:
        card.empty, card.series = "There are too many periods to draw: choose longer ones.", ()
    return card


def _most(tone: str) -> Callable[[Visit], list[Card]]:
    def make(visit: Visit) -> list[Card]:
        reply = visit.ask("sentiment", most=tone, top=visit.top(SHOWN))
        return [strongest(reply, visit)] if len(reply.table) else []

    return make


def strongest(reply: Reply, links: Links) -> Table:
    def cells(row: Row) -> list[Cell]:
        author = account_name(row["author_handle"], row["author_id"], row["platform"], links)
        post = post_link(row["id"], row["platform"], links)
        return [author._replace(detail=row["text"], post=post), Score(row["tone_score"])]

    title, columns = f"Most {reply.asked['most']}", ("Post", "Score")
    card = table(title, reply, links, columns, cells, width="half", look="quoting", bars=None)
    card.notes = [*card.notes, "Scores run from −1 to 1. Reposts are left out."]
    return card
