"""The posts that match, or those behind a count, a page at a time."""

import dataclasses
from typing import Any

from postcrunch.output.reply import Reply
from postcrunch.pages.frame import profiles
from postcrunch.pages.frame.cards import Card, Extent, Name, cause_of
from postcrunch.pages.frame.lists import turns
from postcrunch.pages.frame.names import (
    language_name,
    moment_name,
    month_name,
    period_name,
    shortened,
)
from postcrunch.pages.frame.page import Page, Parameter, Route, Section
from postcrunch.pages.frame.visit import Visit
from postcrunch.pages.parts.post_cards import Posts, shown
from postcrunch.pages.parts.timeline import LENGTHS

PAGE_SIZE, PAGE_SIZE_BESIDE = 50, 10  # the latter for each of several groups
SORTS = {"time": "Oldest first", "likes": "Most liked", "reposts": "Most reposted"}
PARAMETERS = {"sort": Parameter("posts")}  # of a page that has `first_posts`
DOING = {"mentions": "Mentioning", "replies": "Answering", "reposts": "Reposting"}
DOING["quotes"] = "Quoting"
TRENDS = "handle", "list_posts"  # with either, the posts are those of a trends report


def _question(visit: Visit) -> tuple[str, dict[str, Any]]:
    choice: dict[str, Any] = {"page": "1", **visit.given(*ROUTE.parameters)}
    if visit.given("since", "until"):  # as on the Trends page, dates replace a month
        choice.pop("month", None)
    return ("trends", choice | {"list_posts": True}) if visit.given(*TRENDS) else ("posts", choice)


def _reply(visit: Visit, **more: Any) -> Reply:
    command, choice = _question(visit)
    return visit.ask(command, **choice | more)


def build(page: Visit) -> Page:
    command, choice = _question(page)
    page.check(command, **choice)

    def make(visit: Visit) -> Card:
        if visit.get("within") == page.get("within"):
            return _listing(visit, _reply(visit), PAGE_SIZE)
        card = _listing(visit, _reply(visit, page=1, page_size=PAGE_SIZE_BESIDE), PAGE_SIZE_BESIDE)
        whole = visit.here() if card.total > len(card.posts) else None
        extent = Extent(range(len(card.posts)), card.total, whole)
        return dataclasses.replace(card, extent=extent, switch=())

    return Page("Posts", "Read the posts themselves, and take them away.", [Section("Posts", make)])


def _listing(visit: Visit, reply: Reply, size: int) -> Posts:
    number, pages = reply.asked["page"], -(-reply.total // size)
    first = (number - 1) * size
    card = Posts("Posts", "whole", posts=shown(reply.rows, visit), total=reply.total)
    card.empty = "There is no such page." if reply.total else f"No posts match. {cause_of(reply)}"
    if reply.total:
        card.download = visit.download(reply)
        others = turns(number, pages, lambda page: visit.here(page=page))
        card.extent = Extent(range(first, first + len(reply.rows)), reply.total, turns=others)
    if reply.total and reply.name == "posts":
        card.switch = _sorts(visit)
    return card


def _poster(value: str, visit: Visit) -> str:
    handle = next((x["author_handle"] for x in _reply(visit).rows), None)
    who = value.partition(":")[2]
    return f"By @{handle}" if handle else f"By {who}" if who[0] == "@" else f"By account {who}"


def _period(value: str, visit: Visit) -> str:
    by, start = visit.get("by") or "day", moment_name(value)
    if by in ("month", "year"):
        return f"In {period_name(value, by)}"
    return f"On {start}" if by == "day" else f"In the {LENGTHS.get(by, by)} from {start}"


def _region(code: str, visit: Visit) -> str:
    regions = visit.ask("places", top=0, all_regions=True, level=visit.get("level")).rows
    return "In " + next((x["name"] for x in regions if x["region"] == code), code)


def _month(value: str, visit: Visit) -> str:
    return "" if visit.given("since", "until") else f"In {month_name(value)}"


def _person(value: str, visit: Visit) -> str:
    """A person is an id wherever one is known, and the posts give its handle."""
    handles = profiles.handles_in(_reply(visit).rows).items()
    known = (handle for (_, id), handle in handles if id == value.rpartition(":")[2])
    verb = {"by": "By", "with": "Also mentioning"}.get(visit.get("role") or "", "Involving")
    return f"{verb} @{next(known, value.rpartition(':')[2].lstrip('@'))}"


def _contacts(who: str, visit: Visit) -> str:
    verb = DOING.get(visit.get("way") or "", "Addressing")
    own, other = profiles.label(who, visit), visit.get("contact")
    if visit.get("direction") == "in":
        return f"{verb} {own}"
    return f"By {own}" if other else f"By {own}, {verb.lower()} others"


def _contact(who: str, visit: Visit) -> str:
    verb = (
        "By" if visit.get("direction") == "in" else DOING.get(visit.get("way") or "", "Addressing")
    )
    return f"{verb} {profiles.label(who, visit, _reply(visit).rows)}"


def _asked(who: str, visit: Visit) -> str:
    verb = "Answered by" if visit.is_on("answered") else "Addressed to"
    return f"{verb} {profiles.label(who, visit)}"


def first_posts(title: str, visit: Visit, without: str = "", **choice: Any) -> list[Card]:
    """On another page, with a link to them all. It takes the `PARAMETERS`."""
    sort = visit.get("sort")
    reply = visit.ask("posts", page=1, page_size=PAGE_SIZE_BESIDE, sort=sort, **choice)
    if not reply.total:
        return []
    card = Posts(title, "whole", posts=shown(reply.rows, visit, without), total=reply.total)
    card.extent = Extent(range(len(card.posts)), reply.total, visit.posts(sort=sort, **choice))
    card.download, card.switch = visit.download(reply), _sorts(visit) * (reply.total > 1)
    return [card]


def _sorts(visit: Visit) -> list[Name]:
    sort = visit.get("sort") or "time"
    return [Name(y, None if x == sort else visit.here(sort=x)) for x, y in SORTS.items()]


ROUTE = Route(
    "/posts",
    build,
    "Posts",
    {
        "has_tag": Parameter(wording="Tagged #{}", repeats=True),
        "has_lang": Parameter(wording=lambda x, _: f"In {language_name(x)}"),
        "has_word": Parameter(wording="Saying “{}”"),
        "poster": Parameter(wording=_poster),
        "link": Parameter(wording="Linking to {}"),
        "period": Parameter(wording=_period),
        "by": Parameter(needs=("period",)),
        "region": Parameter(wording=_region, repeats=True),
        "level": Parameter(needs=("region",)),
        "has_place": Parameter(wording="From the place “{}”"),
        "place_country": Parameter(needs=("has_place",)),
        "place_type": Parameter(needs=("has_place",)),
        "cell": Parameter(wording="In the map’s cell {}"),
        "cell_size": Parameter(needs=("cell",)),
        "repost_of": Parameter(wording="Reposts of one post"),
        "original_text": Parameter(wording=lambda x, _: f"Reposts of “{shortened(x, 40)}”"),
        "original_by": Parameter(repeats=True, needs=("original_text",)),
        "quote_of": Parameter(wording="Quotes of one post"),
        "contacts_of": Parameter(wording=_contacts),
        "contact": Parameter(wording=_contact, needs=("contacts_of",)),
        "direction": Parameter(needs=("contacts_of",)),
        "way": Parameter(needs=("contacts_of",)),
        "asked": Parameter(wording=_asked),
        "answered": Parameter(needs=("asked",)),
        "month": Parameter(wording=_month),
        "handle": Parameter(wording="Mentioning @{}", repeats=True),
        "list_posts": Parameter(),
        "day": Parameter(wording=lambda x, _: f"On {moment_name(x)}", needs=TRENDS),
        "topic": Parameter(wording="About “{}”", needs=TRENDS),
        "hashtag": Parameter(wording="Tagged #{}", needs=TRENDS),
        "word": Parameter(wording="Described as “{}”", needs=TRENDS),
        "person": Parameter(wording=_person, needs=TRENDS),
        "role": Parameter(needs=("person",)),
        "tone": Parameter(wording="Of {} tone", needs=TRENDS),
        "sort": Parameter(),
        "page": Parameter(),
    },
)
