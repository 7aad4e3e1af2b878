"""Trends: what people said to one handle or on one subject in a month, perhaps beside others."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from postcrunch.model.tones import TONES
from postcrunch.output.reply import Reply
from postcrunch.output.trends import WHOLE, tone_shares, verdict_on
from postcrunch.pages.cards import (
    Card,
    Cell,
    Chip,
    Count,
    Field,
    Name,
    Notice,
    Picker,
    Row,
    Share,
    Table,
    Tiles,
    cause_of,
    sentence,
)
from postcrunch.pages.lists import extent_of, table, total_of
from postcrunch.pages.page import Page, Parameter, Route, Section
from postcrunch.pages.timeline import chart
from postcrunch.pages.visit import Links, Visit

Behind = Callable[..., str | None]  # the link to the posts that some options choose
TOP, USUAL_TOP = 12, 15  # on the page; of the command
SIGNS = {"topic": "", "tag": "#"}
OPTION = {"topic": "topic", "tag": "hashtag"}  # the option that chooses a row's posts
TONE_COLUMNS = tuple(map(str.title, TONES))


class Cloud(NamedTuple):
    head: Chip
    words: list[Chip]
    tones: list[Chip]
    typical: str


@dataclasses.dataclass
class Clouds(Card):
    items: Sequence[Cloud] = ()
    assets = ("clouds.css",)


class Subject:
    """What the page is about, the same for every group. Its defaults take questions to find."""

    def __init__(self, page: Visit) -> None:
        self.page, self.is_dated = page, bool(page.given("since", "until"))
        self.is_searched = "query" in page.filters

    @functools.cached_property
    def handle(self) -> str:
        handle = self.page.get("handle")
        if not (handle or self.is_searched):
            handle = next((x["handle"] for x in self.page.ask("mentions").rows), None)
        return (handle or "").strip().removeprefix("@")

    @functools.cached_property
    def months(self) -> dict[str, int]:
        rows = self.page.ask("timeline", by="month", since=None, until=None).rows
        return {row["period"][:7]: row["posts"] for row in rows}

    @functools.cached_property
    def month(self) -> str | None:
        month = self.page.get("month") or max(
            self.months, key=self.months.__getitem__, default="all"
        )
        return None if self.is_dated or month == "all" else month


def build(page: Visit) -> Page:
    if page.get("month") not in (None, "all"):
        page.check("summary", month=page.get("month"), since=None, until=None)
    subject = Subject(page)
    sections = [
        Section("Subject", lambda _: _picker(subject), compared=False),
        Section("Rivals", lambda visit: _rivals(subject, visit), compared=False),
        Section("Report", lambda visit: _report(subject, visit)),
    ]
    named = page.get("handle") and f"@{subject.handle}"
    title = f"Trends for {x}" if (x := named or page.get("query")) else "Trends"
    return Page(title, "What people say to a handle, or on any subject.", sections)


PARAMETERS = dict.fromkeys(("handle", "month", "beside"), Parameter())
ROUTE = Route("/trends", build, "Trends", PARAMETERS, in_own_zone=True)


def _picker(subject: Subject) -> list[Card]:
    page, month = subject.page, subject.month
    mentions = page.ask("mentions")
    fields = [
        Field("handle", "Handle", subject.handle, "Or search above"),
        Field("beside", "Beside", page.get("beside") or "", "Other handles"),
    ]
    if not subject.is_dated:
        known = sorted({*subject.months, *filter(None, [month])})
        months = {x: f"{date.fromisoformat(x + '-01'):%b %Y}" for x in known}
        fields.append(Field("month", "Month", month or "all", "", {"all": "All months"} | months))
    others = [
        Name(
            f"@{x}",
            None
            if x == subject.handle.lower()
            else page.here(handle=x, month=month or page.get("month")),
        )
        for x in (row["handle"] for row in mentions.rows[:5])
    ]
    picker = Picker("Subject", fields=fields, suggestions=others)
    if subject.handle or subject.is_searched:
        return [picker]
    return [picker, Notice("No post mentions anyone", empty=cause_of(mentions))]


def _rivals(subject: Subject, visit: Visit) -> list[Card]:
    rivals = [x.removeprefix("@") for x in (visit.get("beside") or "").replace(",", " ").split()]
    if not rivals:
        return []
    groups = [f"{x}=@{x}" for x in dict.fromkeys(filter(None, [subject.handle, *rivals]))]
    beside = visit.ask("trends", group=groups, month=subject.month, top=TOP)
    return side_by_side(beside, visit, functools.partial(visit.posts, month=subject.month))


def _report(subject: Subject, visit: Visit) -> list[Card]:
    handle, month = subject.handle, subject.month
    if not (handle or subject.is_searched):
        return []
    visit = visit.changed(handle=handle, month=month or visit.get("month"))  # for its lists' links
    choice: Row = {"handle": handle} if handle else {"list_posts": "true"}
    reply = visit.ask("trends", handle=handle or None, month=month, top=visit.top(TOP))
    [report] = reply.rows
    if not report["posts"]:
        found = "mentions this handle" if handle else "matches"
        return [Notice(f"No post {found} in this period", empty=cause_of(reply))]
    now = functools.partial(visit.posts, **choice, month=month)
    before = functools.partial(visit.posts, **choice, **_period_before(report, month))
    is_whole = report["compared"] and min(report["coverage"], report["coverage_before"]) >= WHOLE
    change = f"{report['posts'] / report['posts_before'] - 1:+.0%}" if is_whole else "–"
    tiles: list[tuple[str, Name | Count]] = [
        ("Posts", Count(report["posts"], now())),
        ("Period before", Count(report["posts_before"], before())),
        ("Change", Name(change)),
        ("Share of reposts", Name(f"{report['reposts'] / report['posts']:.0%}")),
    ]
    totals = Tiles("Totals", items=tiles, empty=cause_of(reply))
    return [totals, *report_cards(reply, visit, now, before)]


def _ranked(reply: Reply, name: str) -> Reply:
    """One of the report's lists that `top` cuts."""
    return dataclasses.replace(reply.part(name), cut_at=reply.asked.get("top", USUAL_TOP))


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
    return f"“{row['typical_text']}”" if row["typical_text"] else ""


def report_cards(reply: Reply, links: Links, now: Behind, before: Behind) -> list[Card]:
    def cells(row: Row) -> list[Cell]:
        name, day = Name(row["day"], detail=_typical(row)), row["day"]
        return [name, Count(row["posts"], now(day=day)), *_tones(row, now, day=day)]

    [report], columns = reply.rows, ("Day", "Posts", *TONE_COLUMNS)
    looks: Row = {"width": "whole quoting", "empty": cause_of(reply) or "These posts have no time."}
    days = chart("By day", reply.part("days"), links, columns, cells, now, "day", **looks)
    days.notes = [sentence(note) for note in reply.notes]
    return [
        days,
        _tone_card(report, now),
        _risers("Rising topics", reply, "topic", links, now, before),
        _risers("Rising hashtags", reply, "tag", links, now, before),
        _clouds("Topics", _ranked(reply, "topics"), "topic", links, now),
        _clouds("Hashtags", _ranked(reply, "hashtags"), "tag", links, now),
        _people("Mentioned by", _ranked(reply, "mentioned_by"), "by", links, now),
        _people("Mentioned with", _ranked(reply, "mentioned_with"), "with", links, now),
    ]


def _tone_card(report: Row, now: Behind) -> Table:
    periods = {"Share": ""} | ({"Share before": "_before"} if report["compared"] else {})
    shares = (map(Share, tone_shares(report, x).values()) for x in periods.values())
    rows = list(zip(map(Name, TONE_COLUMNS), _tones(report, now), *shares, strict=True))
    notes = [f"A typical post: {x}" for x in [_typical(report)] if x]
    return Table("Tones", "whole", notes, columns=("Tone", "Posts", *periods), rows=rows)


def side_by_side(reply: Reply, links: Links, behind: Behind) -> list[Card]:
    """`behind` takes a group's name as the `handle`."""

    def cells(row: Row) -> tuple[Cell, ...]:
        name, posts = (
            Name(row["group"], detail=_typical(row)),
            Count(row["posts"], behind(handle=row["group"])),
        )
        return name, posts, Share(row["share_of_voice"]), *map(Share, tone_shares(row).values())

    def apart(row: Row) -> tuple[Cell, ...]:
        choice = {"handle": row["group"], "topic": row["topic"]}
        names = Name(row["group"]), Name(row["topic"], detail=_typical(row))
        shares = Share(row["share"]), Share(row["share_elsewhere"])
        return (
            *names,
            Count(row["posts"], behind(**choice)),
            *shares,
            *_tones(row, behind, **choice),
        )

    overview = "Subject", "Posts", "Share of voice", *TONE_COLUMNS
    columns = "Subject", "Topic", "Posts", "Share", "Share elsewhere", *TONE_COLUMNS
    topics, empty = reply.part("distinctive_topics"), "No topic does by more than chance."
    looks: Row = {"width": "whole quoting", "bars": None}
    return [
        table("Side by side", reply, links, overview, cells, **looks),
        table("What sets each apart", topics, links, columns, apart, empty=empty, **looks),
    ]


def _clouds(title: str, reply: Reply, key: str, links: Links, now: Behind) -> Clouds:
    def cloud(row: Row) -> Cloud:
        choice = {OPTION[key]: row[key]}
        words = [
            Chip(Name(x["word"]), Count(x["posts"], now(word=x["word"], **choice)))
            for x in row["words"]
        ]
        head = Chip(Name(SIGNS[key] + row[key]), Count(row["posts"], now(**choice)))
        words = words[1::2][::-1] + words[::2]  # the largest in the middle
        tones = list(map(Chip, map(Name, TONES), _tones(row, now, **choice)))
        return Cloud(head, words, tones, _typical(row))

    extent = extent_of(title, links, len(reply.rows), total_of(reply))
    items, empty = (
        [cloud(reply.rows[at]) for at in extent.rows],
        f"These posts have no {title.lower()}.",
    )
    download = links.download(reply) if items else ()
    return Clouds(title, "whole", (), download, empty, extent=extent, items=items)


def _people(title: str, reply: Reply, role: str, links: Links, now: Behind) -> Table:
    def cells(row: Row) -> tuple[Cell, ...]:
        name = Name(f"@{row['handle']}", links.to("/trends", handle=row["handle"]))
        return name, Count(row["posts"], now(person=row["person"], role=role))

    return table(title, reply, links, ("Person", "Posts"), cells, empty="Nobody.")


def _risers(title: str, reply: Reply, key: str, links: Links, now: Behind, before: Behind) -> Table:
    def cells(row: Row) -> tuple[Cell, ...]:
        choice = {OPTION[key]: row[key]}
        counts = Count(row["before"], before(**choice)), Count(row["posts"], now(**choice))
        name = Name(SIGNS[key] + row[key], detail=_typical(row))
        shares = Share(row["share_before"]), Share(row["share"])
        return name, *counts, *shares, *_tones(row, now, **choice)

    columns = OPTION[key].title(), "Before", "Now", "Share before", "Share now", *TONE_COLUMNS
    risers, verdict = (
        _ranked(reply, f"rising_{OPTION[key]}s"),
        verdict_on(reply.rows[0], OPTION[key]),
    )
    card = table(
        title, risers, links, columns, cells, width="whole quoting", empty=verdict, bars=None
    )
    card.notes = [*card.notes, verdict] if card.rows else []
    return card
