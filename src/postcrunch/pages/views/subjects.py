"""What the pages of an account, a tag, a domain and a community have in common."""

import dataclasses
from collections.abc import Iterable

from postcrunch.errors import InputError
from postcrunch.pages.frame.cards import Card, Notice
from postcrunch.pages.frame.page import Ranking, Section
from postcrunch.pages.frame.visit import Visit
from postcrunch.pages.parts import timeline
from postcrunch.pages.views import overview, posts

PARAMETERS = timeline.PARAMETERS | posts.PARAMETERS
POSTS = Section("Posts", lambda visit: posts.first_posts("Posts", visit), starts_early=True)


def required(visit: Visit, name: str, example: str) -> str:
    if not (value := visit.get(name)):
        raise InputError(f"this page needs to be told its subject, as in {name}={example}")
    return value


def has_posts(visit: Visit) -> bool:
    return bool(visit.ask("summary").rows[0]["posts"])


def if_any(section: Section) -> Section:
    """Left out if the subject has no posts, which `opening` says once."""

    def make(visit: Visit) -> Card | Iterable[Card]:
        return section.make(visit) if has_posts(visit) else ()

    return dataclasses.replace(section, make=make)


def ranking(plain: Ranking, width: str, **options: str) -> Section:
    """Left out if it has no rows."""
    return dataclasses.replace(plain, width=width, hides_if_empty=True).section(**options)


def opening(nothing: str, has_authors: bool = True) -> list[Section]:
    """The totals and the timeline, or else `nothing`."""

    def lack(visit: Visit) -> list[Card]:
        advice = "None passes the search and filters. Try fewer of them." * visit.is_filtered
        return [] if has_posts(visit) else [Notice(nothing, empty=advice)]

    def totals(visit: Visit) -> Card:
        card = overview.tiles(visit.ask("summary"), visit)
        card.items, card.empty = [x for x in card.items if has_authors or x[0] != "Authors"], ""
        return card

    sections = Section("Totals", totals), timeline.section()
    return [Section("No posts", lack, compared=False), *map(if_any, sections)]
