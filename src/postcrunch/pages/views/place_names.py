"""How a place name resolves. It is asked of the same posts as the counts beside it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from postcrunch.geo.australia import REGION_NAMES
from postcrunch.pages.frame.cards import Card, Count, Row
from postcrunch.pages.frame.lists import extent_of
from postcrunch.pages.frame.names import country_name
from postcrunch.pages.frame.visit import Visit

TITLE, SHOWN = "How does a place name resolve?", 5
OUTCOMES = {
    "found": "{name}",
    "rural": "{name}, which is listed under “All regions”",
    "ambiguous": "ambiguous, so in no row",
    "unknown": "unknown, so in no row",
    "none": "no place",
}
_CODES = re.compile(rf'"[^"]*"|\b({"|".join(REGION_NAMES)})\b')


class Reading(NamedTuple):
    place: str
    posts: Count
    circumstances: str
    outcome: str
    steps: list[str]
    candidates: list[Row]


@dataclass
class Resolver(Card):
    name: str = ""
    readings: Sequence[Reading] = ()
    assets = ("places.css",)


def _in_words(text: str) -> str:
    """Regions by their names. What is quoted is the user's, and stays."""
    return _CODES.sub(lambda found: REGION_NAMES.get(found[1], found[0]), text)


def _reading(row: Row, visit: Visit) -> Reading:
    posts, code, kind = row["posts"], row["place_country"], row["place_type"]
    circumstances = "No post here has this name, so it is read with no country."
    if posts:
        circumstances = f"post{'s' * (posts != 1)}, "
        circumstances += f"marked as in {country_name(code)}" if code else "with no country"
        circumstances += f", of the type “{kind}”." if kind else "."
    steps = [_in_words(x[:1].upper() + x[1:]) for x in row["steps"]]
    candidates = [x | {"region": _in_words(x["region"])} for x in row["candidates"]]
    outcome = OUTCOMES[row["status"]].format(**row)
    behind = visit.posts(has_place=row["place_name"], place_country=code, place_type=kind)
    return Reading(
        row["place_name"], Count(posts, behind), circumstances, outcome, steps, candidates
    )


def resolver(visit: Visit) -> Card:
    if not (name := visit.get("name")):
        return Resolver(TITLE, "whole")
    rows = visit.ask("places", explain=name, top=0).rows
    extent = extent_of(TITLE, visit, len(rows), len(rows), SHOWN)
    readings = [_reading(rows[at], visit) for at in extent.rows]
    return Resolver(TITLE, "whole", extent=extent, name=name, readings=readings)
