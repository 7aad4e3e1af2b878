"""Places: a map of cells, the cities, the travellers, and how a name resolves."""

import dataclasses
from typing import Any

from postcrunch.output.reply import Reply
from postcrunch.pages.cards import Card, Cell, Chip, Chips, Count, Name, Row, Table
from postcrunch.pages.cell_map import Map, draw
from postcrunch.pages.lists import table
from postcrunch.pages.names import author_name, poster, tag_name
from postcrunch.pages.page import Page, Parameter, Route, Section
from postcrunch.pages.visit import Links, Visit

SQUARES = "10", "2", "0.5", "0.1"  # in degrees, when the server has no grid


@dataclasses.dataclass
class Resolver(Card):
    name: str = ""
    resolution: Row | None = None
    assets = ("map.css",)


def build(page: Visit) -> Page:
    size = page.get("cell_size") or (None if "grid" in page.site.files else SQUARES[1])
    rural, name = page.get("all_regions"), page.get("name") or ""

    def regions(visit: Visit) -> Reply:
        return visit.ask("places", top=0, all_regions=rural)

    def cells(visit: Visit) -> list[Card]:
        cards = grid(visit.ask("grid", cell_size=size, top=0), visit, cell_size=size)
        if size and len(cards) > 1:
            cards[0].switch = [
                Name(f"{x}°", None if x == size else page.here(cell_size=x)) for x in SQUARES
            ]
        return cards

    def listed(visit: Visit) -> Card:
        card = cities(regions(visit), visit)
        if rural or any("--all-regions" in note for note in regions(visit).notes):
            card.switch = [
                Name("Cities", page.varied(all_regions=None) if rural else None),
                Name("All regions", None if rural else page.varied(all_regions="true")),
            ]
        return card

    def moved(visit: Visit) -> Card:
        return travellers(visit.ask("travellers", top=visit.top()), visit, regions(visit))

    def resolver(visit: Visit) -> Card:
        found = visit.site.resolve(name) if name else None
        return Resolver("How does a place name resolve?", "whole", name=name, resolution=found)

    sections = [
        Section("Map", cells),
        Section("Cities", listed, "half"),
        Section("Travellers", moved, "half"),
        Section("Names", resolver, compared=False),
    ]
    lead = "Where posts were made, by their coordinates and by the place that they name."
    return Page("Places", lead, sections)


PARAMETERS = {"cell_size": Parameter("grid"), "all_regions": Parameter("places")}
ROUTE = Route("/places", build, "Places", PARAMETERS | {"name": Parameter()})


def grid(reply: Reply, links: Links, **how: Any) -> list[Card]:
    def cells(row: Row) -> tuple[Cell, ...]:
        def count(posts: int, **more: str) -> Count:
            return Count(posts, links.posts(cell=row["cell"], **how, **more))

        tags = Chips(
            row["tags"],
            lambda x: Chip(tag_name(x["tag"], links), count(x["posts"], has_tag=x["tag"])),
        )
        return Name(row["cell"]), count(row["posts"]), tags

    listed = table("Cells", reply, links, ("Cell", "Posts", "Top tags"), cells, bars=None)
    card = Map("Map", "half" if listed.rows else "whole", listed.notes[:1])
    card.empty, listed.notes = listed.empty, listed.notes[1:]
    if reply.total > len(reply.rows):
        card.notes = [*card.notes, f"Only the busiest {len(reply.rows):,} cells are drawn."]
    draw(card, reply, lambda cell: links.posts(cell=cell, **how))
    return [card, listed] if listed.rows else [card]


def cities(reply: Reply, links: Links) -> Table:
    def cells(row: Row) -> tuple[Cell, ...]:
        name = Name(row["name"], detail=row["region"] if row["region"] != row["name"] else None)
        return name, Count(row["posts"], links.posts(region=row["region"]))

    ranked = dataclasses.replace(reply, table=reply.table.sort_by([("posts", "descending")]))
    ranked.notes = [note.removesuffix(", which --all-regions shows") for note in reply.notes]
    return table("Cities", ranked, links, ("Place", "Posts"), cells)


def travellers(reply: Reply, links: Links, regions: Reply | None = None) -> Table:
    names = (
        {x["region"]: x["name"].removeprefix("Greater ") for x in regions.rows} if regions else {}
    )

    def cells(row: Row) -> tuple[Cell, ...]:
        def count(posts: int, *regions: str) -> Count:
            return Count(posts, links.posts(poster=poster(row), region=regions))

        stays = row["by_region"]
        name = author_name(row["handle"], row["author_id"])
        chips = Chips(
            stays,
            lambda x: Chip(
                Name(names.get(x["region"], x["region"])), count(x["posts"], x["region"])
            ),
            2,
        )
        return (
            name._replace(detail=f"{len(stays):,} {'city' if len(stays) == 1 else 'cities'}"),
            count(row["posts"], *(x["region"] for x in stays)),
            chips,
        )

    return table("Travellers", reply, links, ("Author", "Posts", "Mostly from"), cells, bars=None)
