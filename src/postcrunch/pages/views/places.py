"""Places: the map, its cells, cities and countries, the travellers, and how a name resolves."""

import dataclasses
from typing import Any

from postcrunch.errors import InputError
from postcrunch.output.reply import Reply
from postcrunch.pages.frame.cards import (
    Card,
    Cell,
    Chip,
    Chips,
    Count,
    Name,
    Row,
    Table,
    cause_of,
    notes_of,
)
from postcrunch.pages.frame.lists import ROWS_SHOWN, table, total_of
from postcrunch.pages.frame.names import account_name, poster, tag_name
from postcrunch.pages.frame.page import Page, Parameter, Route, Section
from postcrunch.pages.frame.visit import Links, Visit
from postcrunch.pages.map import atlas, marks
from postcrunch.pages.map.card import Map, size_of
from postcrunch.pages.map.view import View
from postcrunch.pages.views import place_names

LAYERS = "cells", "cities", "countries"
SQUARES = "10", "2", "0.5", "0.1", "0.02"  # in degrees, when the server has no grid
USUAL_SQUARE, CITY_SQUARE = "2", "0.1"
TOP, TAGS_SHOWN = 10, 3


def _ask_grid(visit: Visit, size: str | None, tags: int = TAGS_SHOWN) -> Reply:
    return visit.ask("grid", cell_size=size, top=tags)


def _square(page: Visit) -> str | None:
    """The same for every group. It is small if nearly all the posts are from one city."""
    if page.get("cell_size") or "grid" in page.site.files:
        return page.get("cell_size")
    posts = _ask_grid(page, USUAL_SQUARE).table["posts"].to_pylist()
    is_local = len(posts) > 0 and sum(posts[:2]) >= 0.98 * sum(posts) and sum(posts) >= 20
    return CITY_SQUARE if is_local else USUAL_SQUARE


def _layer(page: Visit) -> str:
    return page.get("layer") or ("cells" if _ask_grid(page, _square(page)).total else "cities")


def build(page: Visit) -> Page:
    if (page.get("layer") or "cells") not in LAYERS:
        raise InputError(f'the map\'s layers are {", ".join(LAYERS)}, not "{page.get("layer")}"')
    size_of(page.get("frame"))
    if view := page.get("view"):
        View.parse(view)
    rural = page.get("all_regions")

    def centres(layer: str) -> bool | None:
        """The table shares the map's question, and otherwise reads no coordinates."""
        return _layer(page) == layer or None

    def ask_cities(visit: Visit) -> Reply:
        return visit.ask("places", top=0, all_regions=rural, centres=centres("cities"))

    def ask_countries(visit: Visit) -> Reply:
        return visit.ask("places", top=0, level="country", centres=centres("countries"))

    def drawn(visit: Visit) -> Card:
        if (layer := _layer(page)) == "cells":
            size = _square(page)
            card = map_of_cells(_ask_grid(visit, size), visit, cell_size=size)
            others = ((x, page.varied(cell_size=x, layer=layer)) for x in SQUARES if size)
            card.sizes = [Name(f"{x}°", None if x == size else link) for x, link in others]
        else:
            card = map_of_regions(
                (ask_cities if layer == "cities" else ask_countries)(visit), visit
            )
        links = ((x, page.varied(layer=x, view=None)) for x in LAYERS)
        card.switch = [Name(x.capitalize(), None if x == layer else link) for x, link in links]
        return dataclasses.replace(card, title="Map", visit=visit)

    def listed_cells(visit: Visit) -> list[Card]:
        size, opened = _square(page), visit.opened("Cells")
        reply = _ask_grid(visit, size, 0 if opened and opened.row is not None else TAGS_SHOWN)
        return [cells(reply, visit, TOP, cell_size=size)] if reply.total else []

    def listed_cities(visit: Visit) -> Card:
        card = regions(reply := ask_cities(visit), visit, TOP)
        if rural or reply.asides["rural"]:
            card.switch = [
                Name("Cities", page.varied(all_regions=None) if rural else None),
                Name("All regions", None if rural else page.varied(all_regions="true")),
            ]
        return card

    sections = [
        Section("Map", drawn),
        Section("Cells", listed_cells, "wide"),
        Section("Cities", listed_cities, "third"),
        Section("Travellers", lambda x: travellers(x.ask("travellers", top=x.top()), x), "wide"),
        Section("Countries", lambda x: regions(ask_countries(x), x, TOP), "third"),
        Section("Names", place_names.resolver, compared=False),
    ]
    lead = "Where posts were made, by their coordinates and by the place that they name."
    return Page("Places", lead, sections, needs_posts=True)


PARAMETERS = {"cell_size": Parameter("grid"), "all_regions": Parameter("places")}
PARAMETERS |= dict.fromkeys(("layer", "view", "frame", "name"), Parameter())
ROUTE = Route("/places", build, "Places", PARAMETERS)


def report_cards(reply: Reply, links: Links) -> list[Card]:
    """Of `grid` or `places`: the map, if anything is on it, and the table."""
    is_grid = reply.name == "grid"
    card = (map_of_cells if is_grid else map_of_regions)(reply, links)
    listed = (cells if is_grid else regions)(reply, links, ROWS_SHOWN)
    listed.width = "whole" if card.marks else "half"
    return [card, listed] if card.marks else [listed]


def _part_of(reply: Reply, plural: str) -> list[str]:
    total, held = total_of(reply), len(reply.table)
    among = "" if total is None else f" of {total:,}"
    return [f"The map has the busiest {held:,}{among} {plural}."] * (total != held)


def map_of_cells(reply: Reply, links: Links, **how: Any) -> Map:
    found = marks.of_cells(reply, lambda cell: links.posts(cell=cell, **how))
    notes = [*notes_of(reply), *_part_of(reply, "cells")]
    return Map("Map of cells", notes=notes, empty=cause_of(reply), marks=found)


def _level(reply: Reply) -> str | None:
    """As `posts` must be told it."""
    return "country" if reply.asked.get("level") == "country" else None


def map_of_regions(reply: Reply, links: Links) -> Map:
    level = _level(reply)
    found = marks.of_regions(reply, lambda code: links.posts(region=code, level=level), bool(level))
    plural = "countries" if level else "places"
    notes = _part_of(reply, plural)
    if lost := len(reply.table) - len(found):
        notes.append(
            f"{lost:,} of the {len(reply.table):,} {plural} in the table cannot be drawn, "
            "for want of coordinates."
        )
    if reply.asked.get("all_regions"):
        notes.append("A wide region is drawn at its busiest spot.")
    title, empty = f"Map of {plural}", cause_of(reply) or "There is nothing to draw."
    return Map(title, notes=notes, empty=empty, noun=level or "city", marks=found)


def cells(reply: Reply, links: Links, shown: int, **how: Any) -> Table:
    def of_row(row: Row) -> tuple[Cell, ...]:
        def count(posts: int, **more: str) -> Count:
            return Count(posts, links.posts(cell=row["cell"], **how, **more))

        def chip(x: Row) -> Chip:
            return Chip(tag_name(x["tag"], links), count(x["posts"], has_tag=x["tag"]))

        where = atlas.whereabouts(marks.box_of(reply.shapes[row["cell"]]))
        tags = Chips(
            row["tags"], chip, len(row["tags"][:TAGS_SHOWN]), total=reply.asides[row["cell"]]
        )
        return Name(row["cell"], detail=where), count(row["posts"]), tags

    columns = "Cell", "Posts", "Top tags"
    plain = dataclasses.replace(reply, notes=[]) if reply.total else reply  # the map has them
    return table(
        "Cells", plain, links, columns, of_row, shown, width="wide", look="stacked", bars=None
    )


def regions(reply: Reply, links: Links, shown: int) -> Table:
    level = _level(reply)

    def of_row(row: Row) -> tuple[Cell, ...]:
        return Name(row["name"]), Count(
            row["posts"], links.posts(region=row["region"], level=level)
        )

    ranked = dataclasses.replace(reply, table=reply.table.sort_by([("posts", "descending")]))
    title, column = ("Countries", "Country") if level else ("Cities", "Place")
    return table(title, ranked, links, (column, "Posts"), of_row, shown, width="third")


def travellers(reply: Reply, links: Links) -> Table:
    one, several = ("country", "countries") if _level(reply) else ("city", "cities")

    def of_row(row: Row) -> tuple[Cell, ...]:
        def count(posts: int, *codes: str) -> Count:
            return Count(posts, links.posts(poster=poster(row), region=codes))

        def chip(x: Row) -> Chip:
            return Chip(Name(reply.asides[x["region"]]), count(x["posts"], x["region"]))

        stays = row["by_region"]
        name = account_name(row["handle"], row["author_id"], row["platform"], links)
        return (
            name._replace(detail=f"{len(stays):,} {one if len(stays) == 1 else several}"),
            count(row["posts"], *(x["region"] for x in stays)),
            Chips(stays, chip, 2),
        )

    columns = "Author", "Posts", "Mostly from"
    return table("Travellers", reply, links, columns, of_row, width="wide", bars=None)
