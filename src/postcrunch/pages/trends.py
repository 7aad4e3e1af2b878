"""Trends: what people said to one handle in one month."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import Any

from postcrunch.output.reply import Reply
from postcrunch.pages.cards import (
    Card,
    Cell,
    Chart,
    Chip,
    Clouds,
    Count,
    Name,
    Page,
    Row,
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


def trends(visit: Visit) -> Page:
    mentions = visit.ask("mentions")
    suggested = [row["handle"] for row in mentions.rows]
    months = {
        row["period"][:7]: row["posts"]
        for row in visit.ask("timeline", by="month", since=None, until=None).rows
    }
    handle = (visit.get("handle") or next(iter(suggested), "")).strip().removeprefix("@")
    dated = bool(visit.get("since") or visit.get("until"))
    month = visit.get("month") or max(months, key=months.__getitem__, default="all")
    chosen = None if dated or month == "all" else month
    page = Page("trends", "Trends", "What people say when they mention a handle.")
    page.more = {"handle": handle, "month": month, "dated": dated, "suggested": suggested}
    page.more["months"] = {x: f"{date.fromisoformat(x + '-01'):%b %Y}" for x in months}
    if not handle:
        page.cause = cause_of(mentions)
        return page
    reply = visit.ask("trends", handle=handle, month=chosen, top=TOP)
    [report], page.cause = reply.rows, cause_of(reply)

    def now(**choice: Any) -> str | None:
        return visit.posts(handle=handle, month=chosen, **choice)

    def before(**choice: Any) -> str | None:
        return visit.posts(handle=handle, **_period_before(report, chosen), **choice)

    if report["posts"]:
        change = report["posts_before"] and report["posts"] / report["posts_before"] - 1
        page.tiles = [
            ("Posts", Count(report["posts"], now())),
            ("Period before", Count(report["posts_before"], before())),
            ("Change", Name(f"{change:+.0%}" if report["posts_before"] else "–")),
            ("Share of reposts", Name(f"{report['reposts'] / report['posts']:.0%}")),
        ]
        page.cards = report_cards(reply, visit, now, before)
    return page


def _period_before(report: Row, month: str | None) -> Row:
    if not (report["since"] and report["until"] and report["posts_before"]):
        return {}
    start, end = (datetime.fromisoformat(report[x][:19]) for x in ("since", "until"))
    if month:
        return {"month": f"{start - timedelta(1):%Y-%m}"}
    return {"since": (start - (end - start)).isoformat(), "until": start.isoformat()}


def report_cards(reply: Reply, links: Links, now: Behind, before: Behind) -> list[Card]:
    days = reply.part("days")
    rows = [(Name(x["day"]), Count(x["posts"], now(day=x["day"]))) for x in days.rows]
    notes = [sentence(note) for note in reply.notes]
    download, empty = links.download(days), cause_of(reply) or "These posts have no time."
    return [
        Chart("By day", "whole", notes, download, empty, columns=("Day", "Posts"), rows=rows),
        _clouds("Topics", reply.part("topics"), "topic", links, now),
        _clouds("Hashtags", reply.part("hashtags"), "tag", links, now),
        _people("Mentioned by", reply.part("mentioned_by"), "by", links, now),
        _people("Mentioned with", reply.part("mentioned_with"), "with", links, now),
        _risers("Rising topics", reply.part("rising_topics"), "topic", links, now, before),
        _risers("Rising hashtags", reply.part("rising_hashtags"), "tag", links, now, before),
    ]


def _clouds(title: str, reply: Reply, key: str, links: Links, now: Behind) -> Clouds:
    def cloud(row: Row) -> tuple[Chip, list[Chip]]:
        choice = {OPTION[key]: row[key]}
        words = [
            Chip(Name(x["word"]), Count(x["posts"], now(word=x["word"], **choice)))
            for x in row["words"]
        ]
        head = Chip(Name(SIGNS[key] + row[key]), Count(row["posts"], now(**choice)))
        return head, words[1::2][::-1] + words[::2]  # the largest in the middle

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
        return Name(SIGNS[key] + row[key]), *counts

    columns, empty = (OPTION[key].title(), "Before", "Now"), "Nothing rose from the period before."
    return table(title, reply, links, columns, cells, empty=empty, bars=2)
