"""Overview: the ledger, a timeline and its spikes, the leaders, and the rules in force."""

import dataclasses
from datetime import datetime
from typing import Any

from postcrunch.options.shared import Options
from postcrunch.output.reply import Reply
from postcrunch.output.rules import WITHHELD, counting_rules, filters_of
from postcrunch.pages.frame.cards import Count, Facts, Name, Table, Tiles, cause_of
from postcrunch.pages.frame.names import day_name, language_name
from postcrunch.pages.frame.page import Page, Route, Section
from postcrunch.pages.frame.visit import Links, Visit
from postcrunch.pages.parts import spikes, timeline
from postcrunch.pages.parts.rankings import AUTHORS, COMMUNITIES, DOMAINS, LANGUAGES, REPOSTED, TAGS

LEDGER = {
    "read": "Records in the input",
    "posts": "Counted here, each once",
    "duplicates": "Other copies and earlier versions of a post",
    "filtered": "Left out by a filter or a rule",
    "other": "Accounts, notices and the like",
    "rejected": "Damaged records",
}


def build(_: Visit) -> Page:
    sections = [
        Section("Totals", lambda x: tiles(x.ask("summary"), x)),
        timeline.section(spikes.marks),
        spikes.SECTION,
        *(x.section() for x in (AUTHORS, TAGS, LANGUAGES)),
        dataclasses.replace(REPOSTED, width="wide", top=5).section(),
        dataclasses.replace(DOMAINS, width="third").section(),
        COMMUNITIES.section(),
        Section("Ledger", lambda x: ledger(x.ask("summary"), x), "half", compared=False),
        Section("Counting rules", lambda x: rules(x.options), "half", compared=False),
    ]
    lead = "Who posted, when, and about what. Each count opens the posts behind it."
    return Page("Overview", lead, sections, needs_posts=True)


ROUTE = Route("/", build, "Overview", timeline.PARAMETERS)


def _day(moment: datetime | None) -> Name:
    return Name(day_name(moment) if moment else "–")


def tiles(summary: Reply, links: Links) -> Tiles:
    [row] = summary.rows
    items: list[tuple[str, Name | Count]] = [
        ("Posts", Count(row["posts"], links.posts())),
        ("Authors", Count(row["authors"])),
        ("First post", _day(row["first"])),
        ("Last post", _day(row["last"])),
    ]
    return Tiles("Totals", items=items, empty=cause_of(summary))


def ledger(reply: Reply, links: Links) -> Table:
    rows = [
        (
            Name(name.title(), detail=LEDGER[name]),
            Count(count, links.posts() if name == "posts" else None),
        )
        for name, count in reply.ledger.counts().items()
    ]
    download = links.download(reply) if reply.name == "summary" else ()
    notes = ["Read = posts + duplicates + filtered + other + rejected."]
    return Table("Ledger", "half", notes, download, columns=("Records", "Count"), rows=rows)


def rules(options: Options) -> Facts:
    def spelled(value: Any) -> str:
        if isinstance(value, list):
            return ", ".join(value)
        return "Withheld" if value == WITHHELD else str(value)

    filters = [
        ("Language", ", ".join(map(language_name, ",".join(value).split(","))))
        if name == "lang"
        else (name.replace("_", " ").capitalize(), spelled(value))
        for layer in filters_of(options)
        for name, value in layer.items()
        if name != "no_reposts"  # a rule says so
    ]
    return Facts("Counting rules", items=[*filters, *counting_rules(options)])
