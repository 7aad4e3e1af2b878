"""Overview: the ledger, a timeline, the leaders, and the rules in force."""

from datetime import datetime, timedelta
from typing import Any

from postcrunch.options.shared import Options
from postcrunch.output.reply import Reply
from postcrunch.output.rules import WITHHELD, counting_rules, filters_of
from postcrunch.pages.cards import (
    Card,
    Chart,
    Count,
    Facts,
    Name,
    Page,
    Row,
    Table,
    add_mean_sentiment,
    author_name,
    cause_of,
    poster,
    sentence,
    table,
    tag_name,
)
from postcrunch.pages.visit import Links, Visit

# The longest span that is drawn by each length, unless another is asked for.
LONGEST_DAYS = {"minute": 0.1, "5min": 0.4, "15min": 1, "hour": 3, "day": 400, "week": 2500}
LONGEST_DAYS |= {"month": 15_000, "year": float("inf")}
SHORTEST_DAYS = {"year": 365}
LENGTHS = {"5min": "5 minutes", "15min": "15 minutes"}
LEDGER = {
    "read": "Records in the input",
    "posts": "Counted here, each once",
    "duplicates": "Other copies and earlier versions of a post",
    "filtered": "Left out by a filter or a rule",
    "other": "Sound records that are no post",
    "rejected": "Damaged records",
}


def overview(visit: Visit) -> Page:
    summary = visit.ask("summary")
    first, last = summary.rows[0]["first"], summary.rows[0]["last"]
    days = (last - first) / timedelta(1) if first else 0
    by = visit.get("by") or next(x for x, most in LONGEST_DAYS.items() if days < most)
    chart = timeline(visit.ask("timeline", by=by), visit, by)
    chart.switch = [
        Name(LENGTHS.get(x, x.title()), None if x == by else visit.to("/", by=x))
        for x, most in LONGEST_DAYS.items()
        if SHORTEST_DAYS.get(x, 0) <= days < most * 20 or x == by
    ]
    leaders = (card(visit.ask(card.__name__), visit) for card in (authors, tags, languages))
    cards: list[Card] = [chart, *leaders, *communities(visit.ask("communities"), visit)]
    cards += [ledger(summary, visit), rules(visit.options)]
    lead = "Who posted, when, and about what. Each count opens the posts behind it."
    kept = {"by": visit.get("by")}
    return Page("base", "Overview", lead, tiles(summary, visit), cards, cause_of(summary), kept)


def _day(moment: datetime | None) -> Name:
    return Name(f"{moment.day} {moment:%b %Y}" if moment else "None")


def tiles(summary: Reply, links: Links) -> list[tuple[str, Name | Count]]:
    [row] = summary.rows
    return [
        ("Posts", Count(row["posts"], links.posts())),
        ("Authors", Count(row["authors"])),
        ("First post", _day(row["first"])),
        ("Last post", _day(row["last"])),
    ]


def timeline(reply: Reply, links: Links, by: str | None = None) -> Chart:
    rows = [
        (Name(x["period"]), Count(x["posts"], links.posts(period=x["period"], by=by)))
        for x in reply.rows
    ]
    notes = [sentence(note) for note in reply.notes]
    notes += [f"These are the first {len(rows):,} periods."] * (reply.total > len(rows))
    download, empty = links.download(reply) if rows else None, cause_of(reply)
    columns = "Period", "Posts"
    chart = Chart("Timeline", "whole", notes, download, empty, columns=columns, rows=rows)
    add_mean_sentiment(chart, reply)
    return chart


def authors(reply: Reply, links: Links) -> Table:
    def cells(row: Row) -> tuple[Name, Count]:
        name = author_name(row["handle"], row["author_id"])
        return name, Count(row["posts"], links.posts(poster=poster(row)))

    return table("Top authors", reply, links, ("Author", "Posts"), cells, width="third")


def reposted(reply: Reply, links: Links) -> Table:
    def cells(row: Row) -> tuple[Name, Count]:
        author = author_name(row["author_handle"], row["author_id"])
        return author._replace(detail=row["text"] or row["id"]), Count(row["reposts"])

    return table("Most reposted", reply, links, ("Post", "Reposts"), cells, width="whole")


def domains(reply: Reply, links: Links) -> Table:
    def cells(row: Row) -> tuple[Name, Count, Count]:
        return Name(row["domain"]), Count(row["posts"]), Count(row["authors"])

    return table("Top domains", reply, links, ("Domain", "Posts", "Authors"), cells)


def tags(reply: Reply, links: Links) -> Table:
    def cells(row: Row) -> tuple[Name, Count]:
        return tag_name(row["tag"], links), Count(row["posts"], links.posts(has_tag=row["tag"]))

    return table("Top tags", reply, links, ("Tag", "Posts"), cells, width="third")


def communities(reply: Reply, links: Links) -> list[Table]:
    """No card where there are none, as on most platforms."""

    def cells(row: Row) -> tuple[Name, Count, Count]:
        posts = links.posts(community=row["community"], platform=row["platform"])
        name = Name(row["community"], detail=row["platform"])
        return name, Count(row["posts"], posts), Count(row["authors"])

    columns = "Community", "Posts", "Authors"
    card = table("Top communities", reply, links, columns, cells, width="whole")
    return [card] if reply.rows else []


def _language(code: str) -> Name:
    import pycountry

    known = pycountry.languages.get(alpha_2=code.partition("-")[0])
    return Name(f"{known.name.partition(' (')[0]} ({code})" if known else code)


def languages(reply: Reply, links: Links) -> Table:
    def cells(row: Row) -> tuple[Name, Count]:
        return _language(row["lang"]), Count(row["posts"], links.posts(has_lang=row["lang"]))

    return table("Languages", reply, links, ("Language", "Posts"), cells, width="third")


def ledger(reply: Reply, links: Links) -> Table:
    rows = [
        (
            Name(name.title(), detail=LEDGER[name]),
            Count(count, links.posts() if name == "posts" else None),
        )
        for name, count in reply.ledger.counts().items()
    ]
    download = links.download(reply) if reply.name == "summary" else None
    notes = ["Read = posts + duplicates + filtered + other + rejected."]
    return Table("Ledger", "half", notes, download, columns=("Records", "Count"), rows=rows)


def rules(options: Options) -> Facts:
    def spelled(value: Any) -> str:
        if isinstance(value, list):
            return ", ".join(value)
        return "Withheld" if value == WITHHELD else str(value)

    filters = [
        (name.replace("_", " ").capitalize(), spelled(value))
        for layer in filters_of(options)
        for name, value in layer.items()
        if name != "no_reposts"  # a rule says so
    ]
    return Facts("Counting rules", items=[*filters, *counting_rules(options)])
