"""Trends: what people said to one handle or on one subject in a month, perhaps beside others."""

import functools
from collections.abc import Callable
from datetime import date, datetime, timedelta

from postcrunch.model.tones import TONES
from postcrunch.output.reply import Reply
from postcrunch.output.trends import WHOLE, tone_shares, verdict_on
from postcrunch.pages.cards import (
    Card,
    Cell,
    Chart,
    Chip,
    Cloud,
    Clouds,
    Count,
    Name,
    Page,
    Row,
    Share,
    Table,
    cause_of,
    sentence,
    table,
)
from postcrunch.pages.visit import Links, Visit

Behind = Callable[..., str | None]  # the link to the posts that some options choose
TOP = 12
SIGNS = {"topic": "", "tag": "#"}
OPTION = {"topic": "topic", "tag": "hashtag"}  # the option that chooses a row's posts
TONE_COLUMNS = tuple(map(str.title, TONES))


def trends(visit: Visit) -> Page:
    mentions = visit.ask("mentions")
    suggested = [row["handle"] for row in mentions.rows]
    months = {
        row["period"][:7]: row["posts"]
        for row in visit.ask("timeline", by="month", since=None, until=None).rows
    }
    usual = "" if visit.get("query") else next(iter(suggested), "")
    handle = (visit.get("handle") or usual).strip().removeprefix("@")
    rivals = [x.removeprefix("@") for x in (visit.get("beside") or "").replace(",", " ").split()]
    dated = bool(visit.get("since") or visit.get("until"))
    month = visit.get("month") or max(months, key=months.__getitem__, default="all")
    chosen = None if dated or month == "all" else month
    page = Page("trends", "Trends", "What people say to a handle, or on any subject.")
    page.more = {"handle": handle, "month": month, "dated": dated, "suggested": suggested}
    page.more["months"] = {x: f"{date.fromisoformat(x + '-01'):%b %Y}" for x in months}
    if not (handle or visit.get("query")):
        page.cause = cause_of(mentions)
        return page
    subject: Row = {"handle": handle} if handle else {"list_posts": "true"}
    reply = visit.ask("trends", handle=handle or None, month=chosen, top=TOP)
    [report], page.cause = reply.rows, cause_of(reply)
    now = functools.partial(visit.posts, **subject, month=chosen)
    before = functools.partial(visit.posts, **subject, **_period_before(report, chosen))
    if report["posts"]:
        is_whole = (
            report["compared"] and min(report["coverage"], report["coverage_before"]) >= WHOLE
        )
        change = f"{report['posts'] / report['posts_before'] - 1:+.0%}" if is_whole else "–"
        page.tiles = [
            ("Posts", Count(report["posts"], now())),
            ("Period before", Count(report["posts_before"], before())),
            ("Change", Name(change)),
            ("Share of reposts", Name(f"{report['reposts'] / report['posts']:.0%}")),
        ]
        page.cards = report_cards(reply, visit, now, before)
    if rivals:
        groups = [f"{x}=@{x}" for x in dict.fromkeys(filter(None, [handle, *rivals]))]
        beside = visit.ask("trends", group=groups, month=chosen, top=TOP)
        behind = functools.partial(visit.posts, month=chosen)
        page.cards = [*side_by_side(beside, visit, behind), *page.cards]
    return page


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

    [report], days = reply.rows, reply.part("days")
    rows = list(map(cells, days.rows))
    notes, columns = [sentence(note) for note in reply.notes], ("Day", "Posts", *TONE_COLUMNS)
    download, empty = links.download(days), cause_of(reply) or "These posts have no time."
    return [
        Chart("By day", "whole quoting", notes, download, empty, columns=columns, rows=rows),
        _tone_card(report, now),
        _risers("Rising topics", reply, "topic", links, now, before),
        _risers("Rising hashtags", reply, "tag", links, now, before),
        _clouds("Topics", reply.part("topics"), "topic", links, now),
        _clouds("Hashtags", reply.part("hashtags"), "tag", links, now),
        _people("Mentioned by", reply.part("mentioned_by"), "by", links, now),
        _people("Mentioned with", reply.part("mentioned_with"), "with", links, now),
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

    items, empty = list(map(cloud, reply.rows)), f"These posts have no {title.lower()}."
    return Clouds(title, "whole", (), links.download(reply) if items else None, empty, items=items)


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
    risers, verdict = reply.part(f"rising_{OPTION[key]}s"), verdict_on(reply.rows[0], OPTION[key])
    card = table(
        title, risers, links, columns, cells, width="whole quoting", empty=verdict, bars=None
    )
    card.notes = [*card.notes, verdict] if card.rows else []
    return card
