"""An account: who it is, what it posts, and whom it talks to."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from postcrunch.errors import InputError
from postcrunch.model import identity
from postcrunch.pages.frame import profiles
from postcrunch.pages.frame.cards import (
    Card,
    Cell,
    Count,
    Name,
    Row,
    Table,
    Tiles,
    notes_of,
)
from postcrunch.pages.frame.lists import table
from postcrunch.pages.frame.names import account_name, day_name, outside_link, platform_name
from postcrunch.pages.frame.page import Page, Parameter, Ranking, Route, Section
from postcrunch.pages.frame.visit import Visit
from postcrunch.pages.parts.rankings import COMMUNITIES, DOMAINS, TAGS
from postcrunch.pages.views import posts, subjects

_FIGURES = {"followers": "followers", "following": "following", "posts": "posts in all"}
_UNITS = {"days": 86_400, "hours": 3600, "minutes": 60}


@dataclass
class Profile(Card):
    details: Sequence[Name] = ()
    description: str | None = None
    figures: Sequence[tuple[str, int]] = ()  # the platform's own, and no counts of ours
    is_framed, assets = False, ("profile.css",)


def build(page: Visit) -> Page:
    who = subjects.required(page, "who", "@jack")
    if not (name := identity.Name.of(who).text).strip(", @"):
        raise InputError(f'"{who}" is no account like @jack or twitter:12')

    def posts_to_it(visit: Visit) -> list[Card]:
        if subjects.has_posts(visit):
            return []
        return posts.first_posts("Posts to it", visit.without_subject(), **towards)

    towards = {"contacts_of": who, "direction": "in"}
    sections = [
        Section("Profile", lambda x: _profiles(x, who), compared=False),
        *subjects.opening("No post by this account is here", has_authors=False),
        _contacts("Talks to", who, "out"),
        _contacts("Hears from", who, "in"),
        Section("Responses", lambda x: _responses(x.without_subject(), who)),
        *(subjects.ranking(_of_one_author(x), "third") for x in (TAGS, DOMAINS, COMMUNITIES)),
        subjects.POSTS,
        Section("Posts to it", posts_to_it),
    ]
    lead, subject = "What it posts, and whom it talks to.", {"author": who}
    if who.endswith(f"@{name}") and "/" not in name:
        return Page(f"@{name}", lead, sections, subject=subject)
    return Page("Account", lead, sections, subject=subject, find_title=lambda x: _title(x, who))


def _title(visit: Visit, who: str) -> str:
    """Its handle or name, from its profile or else from a post that names it."""
    if found := profiles.named(who, visit):
        if handle := found[0]["handle"]:
            return f"@{handle}"
        if name := found[0]["name"]:
            return str(name)
    everywhere = visit.without_filters()
    naming = everywhere.ask("posts", author=who, page=1, page_size=1).rows
    naming = naming or everywhere.ask("posts", contacts_of=who, direction="in", page=1).rows
    label = profiles.label(who, visit, naming)
    return label[0].upper() + label[1:]


def _of_one_author(ranking: Ranking) -> Ranking:
    return dataclasses.replace(
        ranking, columns=ranking.columns[:2], cells=lambda row, links: ranking.cells(row, links)[:2]
    )


def _profiles(visit: Visit, who: str) -> list[Card]:
    found = profiles.named(who, visit)
    if len(found) > 1:
        return [_namesakes(visit, who)]
    if found:
        return [_profile(found[0])]
    platform = identity.Name.of(who).platform
    details = [Name(platform_name(platform))] if platform else []
    notes = ["The data has no profile of this account that may be shown."]
    return [Profile(_title(visit, who), notes=notes, details=details)]


def _namesakes(visit: Visit, who: str) -> Table:
    def cells(row: Row) -> list[Cell]:
        name = account_name(row["handle"], row["id"], row["platform"], visit)
        return [name._replace(detail=row["name"]), Name(platform_name(row["platform"]))]

    reply = visit.without_filters().ask("accounts", author=who)
    title, columns = "Accounts with this name", ("Account", "Platform")
    card = table(title, reply, visit, columns, cells, 10, width="whole", bars=None)
    card.notes = ["This page counts them together: open one to see it alone."]
    return card


def _profile(row: Row) -> Profile:
    handle = f"@{row['handle']}" if row["handle"] else row["id"]
    texts = [row["name"] and handle, platform_name(row["platform"]), row["location"]]
    texts += [row["created_at"] and f"Joined {row['created_at']:%B %Y}"]
    texts += [row["protected"] and "Protected"]
    card = Profile(row["name"] or handle, description=row["description"])
    card.details = [*(Name(x) for x in texts if x), *map(outside_link, filter(None, [row["url"]]))]
    card.figures = [(y, row[x]) for x, y in _FIGURES.items() if row[x] is not None]
    if card.figures and (seen := row["seen_at"]):
        card.notes = [f"As its platform last gave them, on {day_name(seen)}."]
    return card


def _contacts(title: str, who: str, direction: str) -> Section:
    def make(about: Visit) -> list[Card]:
        visit = about.without_subject()
        reply = visit.ask("contacts", handle=who, direction=direction, top=visit.top())
        ways = [x for x in posts.DOING if any(row[x] for row in reply.rows)]

        def cells(row: Row) -> list[Cell]:
            choice = {"contacts_of": who, "direction": direction}
            choice["contact"] = f"{row['platform']}:{row['id']}"
            return [
                account_name(row["handle"], row["id"], row["platform"], visit),
                Count(row["posts"], visit.posts(**choice)),
                *(Count(row[x], visit.posts(**choice, way=x)) for x in ways),
            ]

        columns = "Account", "Posts", *map(str.title, ways)
        return [table(title, reply, visit, columns, cells, 10, width="half")] if ways else []

    return Section(title, make, "half")


def _responses(visit: Visit, who: str) -> list[Card]:
    reply = visit.ask("responses", handle=who)
    [row] = reply.rows
    if not row["asked"]:
        return []
    items: list[tuple[str, Name | Count]] = [
        ("Posts addressed to it", Count(row["asked"], visit.posts(asked=who))),
        ("Answered by it", Count(row["answered"], visit.posts(asked=who, answered="true"))),
        ("Half of those within", Name(_duration(row["median_seconds"]))),
        ("Nine in ten within", Name(_duration(row["p90_seconds"]))),
    ]
    items = items if row["answered"] else items[:2]
    notes = ["A post counts as answered if the account’s direct reply to it is in the data."]
    return [Tiles("Responses", items=items, empty=" ".join([*notes, *notes_of(reply)]))]


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    unit, size = next(((x, y) for x, y in _UNITS.items() if seconds >= 2 * y), ("seconds", 1))
    return f"{seconds / size:,.0f} {unit}"


PARAMETERS = subjects.PARAMETERS | {"who": Parameter()}
ROUTE = Route("/account", build, parameters=PARAMETERS, example={"who": "@example_air"})
