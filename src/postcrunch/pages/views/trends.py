"""Trends: what people said to a brand or on one subject in a month, perhaps beside others."""

import dataclasses
import functools
import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from postcrunch.model.tones import TONES
from postcrunch.output.reply import Reply
from postcrunch.output.trends import WHOLE, tone_shares, verdict_on
from postcrunch.pages.frame.cards import (
    Card,
    Cell,
    Chip,
    Count,
    Extent,
    Name,
    Row,
    Share,
    Table,
    Tiles,
    cause_of,
    notes_of,
)
from postcrunch.pages.frame.lists import PAST_THE_END, chips_table, extent_of, table, total_of
from postcrunch.pages.frame.names import member_name, post_link
from postcrunch.pages.frame.page import Page, Parameter, Route, Section
from postcrunch.pages.frame.visit import MOST_ROWS, Links, Visit
from postcrunch.pages.parts.timeline import chart
from postcrunch.pages.views.tone import NO_TONE, Mix, Tones
from postcrunch.pages.views.trend_subject import ALL_MONTHS, Subject, mentioning

Behind = Callable[..., str | None]  # the link to the posts that some options choose
TOP = 12
SIGNS = {"topic": "", "tag": "#"}
OPTION = {"topic": "topic", "tag": "hashtag"}  # the option that chooses a row's posts
TONE_COLUMNS = tuple(map(str.title, TONES))
CLOUDS = {"Topics": "topic", "Hashtags": "tag"}
# The titles for a search, and for a brand.
PEOPLE = {"by": ("Written by", "Mentioned by"), "with": ("Accounts mentioned", "Mentioned with")}
NO_PERIOD = "Only a month, or a period with both its dates, can be compared with the one before."
NO_OTHERS = "These posts mention no other account."


class Cloud(NamedTuple):
    head: Chip
    words: list[Chip]
    extent: Extent  # of the words
    tones: list[Chip]
    typical: str


@dataclasses.dataclass
class Clouds(Card):
    items: Sequence[Cloud] = ()
    assets = ("clouds.css",)


def build(page: Visit) -> Page:
    if page.get("month") not in (None, ALL_MONTHS):
        page.check("summary", month=page.get("month"), since=None, until=None)
    subject = Subject(page)
    sections = [
        Section("Subject", lambda _: subject.picker(), compared=False),
        Section("Rivals", lambda visit: _rivals(subject, visit), compared=False),
        Section("Report", lambda visit: _report(subject, visit)),
    ]
    named = ", ".join(f"@{x}" for x in subject.named)
    title = f"Trends for {x}" if (x := named or page.get("query")) else "Trends"
    return Page(title, "What people say to a brand, or on any subject.", sections)


PARAMETERS = {"handle": Parameter(repeats=True), "month": Parameter(), "beside": Parameter()}
ROUTE = Route("/trends", build, "Trends", PARAMETERS, in_own_zone=True)


def _rivals(subject: Subject, visit: Visit) -> list[Card]:
    if not subject.rivals:
        return []
    queries = {" + ".join(x): mentioning(x) for x in (subject.handles, *subject.rivals) if x}

    def behind(group: str, **choice: str) -> str:
        return visit.matching(queries[group], list_posts="true", month=subject.month, **choice)

    groups = [f"{x}={y}" for x, y in queries.items()]
    beside = visit.ask("trends", group=groups, month=subject.month, top=visit.top(TOP))
    return side_by_side(beside, visit, behind)


def _report(subject: Subject, visit: Visit) -> list[Card]:
    handles, month = subject.handles, subject.month
    if not (handles or subject.is_searched):
        return []
    visit = visit.changed(handle=handles, month=subject.chosen_month)  # for its lists' links
    choice: Row = {"handle": handles} if handles else {"list_posts": "true"}
    # One `top` cuts the lists and their clouds, so it must reach the page of either.
    pages = (x.rows.stop for title in CLOUDS if (x := visit.opened(title)))
    top = min(max(visit.top(TOP), *pages, TOP), MOST_ROWS)
    reply = visit.ask("trends", handle=handles or None, month=month, top=top)
    [report] = reply.rows
    if not report["posts"]:
        # If there are posts, and any of them mention someone, the notice's title says it all.
        return subject.nothing(
            cause_of(visit.ask("mentions" if handles else "summary", month=month))
        )
    now = functools.partial(visit.posts, **choice, month=month)
    before = functools.partial(visit.posts, **choice, **_period_before(report, month))
    return [totals(reply, now, before), *report_cards(reply, visit, now, before)]


def totals(reply: Reply, now: Behind, before: Behind) -> Tiles:
    [report], month = reply.rows, reply.asked.get("month")
    is_whole = report["compared"] and min(report["coverage"], report["coverage_before"]) >= WHOLE
    tiles: list[tuple[str, Name | Count]] = [("Posts", Count(report["posts"], now()))]
    if report["coverage"] is not None:
        change = f"{report['posts'] / report['posts_before'] - 1:+.0%}" if is_whole else "–"
        is_known = report["coverage_before"] or report["posts_before"]
        earlier = Count(report["posts_before"], before()) if is_known else Name("No data")
        tiles += [("Month before" if month else "Period before", earlier), ("Change", Name(change))]
    tiles.append(("Share of reposts", Name(Share(report["reposts"] / report["posts"], 0).text)))
    return Tiles("Totals", items=tiles, empty=cause_of(reply))


def whole_report(reply: Reply, links: Links) -> list[Card]:
    """For a sent report, where a group's totals are among those side by side."""
    cards = report_cards(reply, links, links.posts, links.posts)
    has_totals = reply.rows[0]["posts"] and "share_of_voice" not in reply.rows[0]
    return [totals(reply, links.posts, links.posts), *cards] if has_totals else cards


def _ranked(reply: Reply, name: str) -> Reply:
    """One of the report's lists that `top` cuts."""
    return dataclasses.replace(reply.part(name), cut_at=reply.option("top"))


def _period_before(report: Row, month: str | None) -> Row:
    if not (report["since"] and report["until"] and report["posts_before"]):
        return {}
    start, end = (datetime.fromisoformat(report[x][:19]) for x in ("since", "until"))
    if month:
        return {"month": f"{start - timedelta(1):%Y-%m}"}
    return {"since": (start - (end - start)).isoformat(), "until": start.isoformat()}


def _tones(row: Row, behind: Behind, **choice: str) -> list[Count]:
    return [Count(row[tone], behind(**choice, tone=tone)) for tone in TONES]


def _typical(row: Row) -> str:
    """A reply may open with so many handles that its words would be cut off."""
    text = re.sub(r"^(@\S+\s+)(@\S+\s+){2,}", r"\1… ", row["typical_text"] or "")
    return text and f"“{text}”"


def _typified(name: str, row: Row, links: Links) -> Name:
    return Name(name, detail=_typical(row), post=post_link(row["typical_id"], None, links))


def report_cards(reply: Reply, links: Links, now: Behind, before: Behind) -> list[Card]:
    def cells(row: Row) -> list[Cell]:
        name, day = _typified(row["day"], row, links), row["day"]
        return [name, Count(row["posts"], now(day=day)), *_tones(row, now, day=day)]

    [report], columns = reply.rows, ("Day", "Posts", *TONE_COLUMNS)
    looks: Row = {
        "width": "whole",
        "look": "quoting",
        "empty": cause_of(reply) or "These posts have no time.",
    }
    days = chart("By day", reply.part("days"), links, columns, cells, now, "day", **looks)
    days.notes = notes_of(reply)
    return [
        days,
        _tone_card(report, now, before),
        _risers("Rising topics", reply, "topic", links, now, before),
        _risers("Rising hashtags", reply, "tag", links, now, before),
        *(_clouds(title, reply, key, links, now) for title, key in CLOUDS.items()),
        *(_people(reply, role, links, now) for role in PEOPLE),
    ]


def _tone_card(report: Row, now: Behind, before: Behind) -> Tones:
    mixes = [Mix("This period" * report["compared"], _tones(report, now))]
    if report["compared"]:
        counts = [Count(report[f"{x}_before"], before(tone=x)) for x in TONES]
        mixes.append(Mix("The period before", counts))
    notes = [f"A typical post: {x}" for x in [_typical(report)] if x]
    return Tones("Tones", "whole", notes, empty=NO_TONE, mixes=mixes)


def side_by_side(reply: Reply, links: Links, behind: Behind) -> list[Card]:
    """`behind` takes a `group`'s name."""

    def cells(row: Row) -> tuple[Cell, ...]:
        name, posts = (
            _typified(row["group"], row, links),
            Count(row["posts"], behind(group=row["group"])),
        )
        return name, posts, Share(row["share_of_voice"]), *map(Share, tone_shares(row).values())

    def apart(row: Row) -> tuple[Cell, ...]:
        choice = {"group": row["group"], "topic": row["topic"]}
        names = Name(row["group"]), _typified(row["topic"], row, links)
        shares = Share(row["share"]), Share(row["share_elsewhere"])
        return (
            *names,
            Count(row["posts"], behind(**choice)),
            *shares,
            *_tones(row, behind, **choice),
        )

    overview = "Subject", "Posts", "Share of voice", *TONE_COLUMNS
    columns = "Subject", "Topic", "Posts", "Share", "Share elsewhere", *TONE_COLUMNS
    topics, empty = reply.part("distinctive_topics"), "No topic sets one apart by more than chance."
    looks: Row = {"width": "whole", "look": "quoting", "bars": None}
    return [
        table("Side by side", reply, links, overview, cells, **looks),
        table("What sets each apart", topics, links, columns, apart, empty=empty, **looks),
    ]


def _clouds(title: str, report: Reply, key: str, links: Links, now: Behind) -> Card:
    name = title.lower()
    reply, opened = _ranked(report, name), links.opened(title)
    sizes = report.asides.get(f"{name}.words")

    def words_of(row: Row) -> list[Chip]:
        choice = {OPTION[key]: row[key]}
        return [
            Chip(Name(x["word"]), Count(x["posts"], now(word=x["word"], **choice)))
            for x in row["words"]
        ]

    def cloud(at: int) -> Cloud:
        row = reply.rows[at]
        choice, words = {OPTION[key]: row[key]}, words_of(row | {"words": row["words"][:TOP]})
        head = Chip(Name(SIGNS[key] + row[key]), Count(row["posts"], now(**choice)))
        tones = list(map(Chip, map(Name, TONES), _tones(row, now, **choice)))
        is_cut = len(row["words"]) >= min(reply.cut_at or TOP + 1, TOP + 1)
        total = sizes[at] if sizes else None if is_cut else len(words)
        extent = Extent(range(len(words)), total, links.whole(title, at))
        largest_in_the_middle = words[1::2][::-1] + words[::2]
        return Cloud(head, largest_in_the_middle, extent, tones, _typical(row))

    if opened and opened.row is not None and opened.row < len(reply.rows):
        row, total = reply.rows[opened.row], report.asides[f"{name}.words"][opened.row]
        card = chips_table(
            title, f"Words about {SIGNS[key]}{row[key]}", words_of(row), total, links
        )
        card.download = links.download(reply)
        return card
    extent = extent_of(title, links, len(reply.rows), total_of(reply))
    items = list(map(cloud, extent.rows))
    empty = PAST_THE_END if reply.rows else f"These posts have no {name}."
    download = links.download(reply) if items else ()
    return Clouds(title, "whole", (), download, empty, extent=extent, items=items)


def _people(report: Reply, role: str, links: Links, now: Behind) -> Table:
    def cells(row: Row) -> tuple[Cell, ...]:
        name = member_name(row["handle"], None, links)
        if role == "by":
            name = name._replace(href=links.to("/account", who=row["person"]))
        return name, Count(row["posts"], now(person=row["person"], role=role))

    title = PEOPLE[role][bool(report.rows[0]["handle"])]
    empty = "The data does not say who wrote these posts." if role == "by" else NO_OTHERS
    reply = _ranked(report, f"mentioned_{role}")
    card = table(title, reply, links, ("Account", "Posts"), cells, empty=empty)
    if role == "by" and card.rows and (unsigned := report.asides.get("unsigned")):
        card.notes = [f"The data does not say who wrote {unsigned:,} of these posts."]
    return card


def _risers(title: str, reply: Reply, key: str, links: Links, now: Behind, before: Behind) -> Table:
    def cells(row: Row) -> tuple[Cell, ...]:
        choice = {OPTION[key]: row[key]}
        counts = Count(row["before"], before(**choice)), Count(row["posts"], now(**choice))
        name = _typified(SIGNS[key] + row[key], row, links)
        shares = Share(row["share_before"]), Share(row["share"])
        return name, *counts, *shares, *_tones(row, now, **choice)

    columns = OPTION[key].title(), "Before", "Now", "Share before", "Share now", *TONE_COLUMNS
    [report], risers = reply.rows, _ranked(reply, f"rising_{OPTION[key]}s")
    verdict = NO_PERIOD if report["coverage"] is None else verdict_on(report, OPTION[key])
    card = table(
        title,
        risers,
        links,
        columns,
        cells,
        width="whole",
        look="quoting",
        empty=verdict,
        bars=None,
    )
    card.notes = [*card.notes, verdict] if card.rows else []
    card.width = card.width if card.rows else "half"
    return card
