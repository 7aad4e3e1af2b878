"""Places: a map of cells, the cities, the travellers, and how a name resolves."""

import dataclasses
from collections.abc import Callable
from typing import Any

from postcrunch.output.reply import Reply
from postcrunch.pages.cards import (
    ROWS_SHOWN,
    Card,
    Cell,
    Chip,
    Count,
    Name,
    Page,
    Row,
    Table,
    author_name,
    poster,
    table,
    tag_name,
)
from postcrunch.pages.cell_map import Map, draw
from postcrunch.pages.visit import Links, Visit

SQUARES = "10", "2", "0.5", "0.1"  # in degrees, when the server has no grid


def places(visit: Visit, has_grid: bool, resolve: Callable[[str], Row]) -> Page:
    size = visit.get("cell_size") or (None if has_grid else SQUARES[1])
    cards = grid(visit.ask("grid", cell_size=size), visit, cell_size=size)
    if size and len(cards) > 1:
        cards[0].switch = [
            Name(f"{x}°", None if x == size else visit.to("/places", cell_size=x)) for x in SQUARES
        ]
    rural = visit.get("all_regions")
    regions = visit.ask("places", top=ROWS_SHOWN, all_regions=rural)
    cards += [listed := cities(regions, visit), travellers(visit.ask("travellers"), visit, regions)]
    if rural or any("--all-regions" in note for note in regions.notes):
        listed.switch = [
            Name("Cities", visit.to("/places") if rural else None),
            Name("All regions", None if rural else visit.to("/places", all_regions="true")),
        ]
    name = visit.get("name")
    return Page(
        "places",
        "Places",
        "Where posts were made, by their coordinates and by the place that they name.",
        cards=cards,
        kept={"cell_size": visit.get("cell_size"), "all_regions": rural},
        more={"name": name, "resolution": name and resolve(name)},
    )


def grid(reply: Reply, links: Links, **how: Any) -> list[Card]:
    def cells(row: Row) -> tuple[Cell, ...]:
        def count(posts: int, **more: str) -> Count:
            return Count(posts, links.posts(cell=row["cell"], **how, **more))

        tags = [
            Chip(tag_name(x["tag"], links), count(x["posts"], has_tag=x["tag"]))
            for x in row["tags"][:3]
        ]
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
    ranked.notes += [f"only the top {ROWS_SHOWN} are listed"] * (reply.total == ROWS_SHOWN)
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
        chips = [
            Chip(Name(names.get(x["region"], x["region"])), count(x["posts"], x["region"]))
            for x in stays[:2]
        ]
        return (
            name._replace(detail=f"{len(stays):,} {'city' if len(stays) == 1 else 'cities'}"),
            count(row["posts"], *(x["region"] for x in stays)),
            chips,
        )

    return table("Travellers", reply, links, ("Author", "Posts", "Mostly from"), cells, bars=None)
