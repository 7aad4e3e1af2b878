"""Tags: one tag's related tags and links."""

import dataclasses

from postcrunch.model.identity import fold_tag
from postcrunch.pages.cards import Card, Count, Field, Name, Notice, Picker, Row, Tiles, cause_of
from postcrunch.pages.lists import table
from postcrunch.pages.names import tag_name
from postcrunch.pages.page import Page, Parameter, Route, Section
from postcrunch.pages.rankings import LINKS, Cells, link_cells
from postcrunch.pages.visit import Visit

SUGGESTED, RELATED = 8, 15


def build(page: Visit) -> Page:
    given = fold_tag(page.get("tag") or "")

    def tag() -> str:
        """The same for every group."""
        return given or next((x["tag"] for x in page.ask("tags").rows), "")

    def is_used() -> bool:
        return bool(tag() and page.ask("posts", has_tag=tag(), page=1).total)

    def pick(visit: Visit) -> list[Card]:
        ranked = visit.ask("tags")
        names = (x["tag"] for x in ranked.rows[:SUGGESTED])
        others = [Name(f"#{x}", None if x == tag() else visit.here(tag=x)) for x in names]
        picker = Picker("Tag", fields=[Field("tag", "Tag", tag())], suggestions=others)
        title = "No post has this tag" if tag() else "No post has a tag"
        notice = Notice(title, empty=cause_of(ranked) or "Try another tag, or fewer filters.")
        return [picker] if is_used() else [picker, notice]

    def size(visit: Visit) -> list[Card]:
        if not is_used():
            return []
        posts = Count(visit.ask("posts", has_tag=tag(), page=1).total, visit.posts(has_tag=tag()))
        return [Tiles("Posts", items=[(f"Posts tagged #{tag()}", posts)])]

    sections = [
        Section("Tag", pick, compared=False),
        Section("Posts", size),
        Section(
            "Related tags", lambda x: _related(_on(x, tag()), tag()) if is_used() else [], "third"
        ),
        Section("Links", lambda x: _links(_on(x, tag()), tag()) if is_used() else [], "wide"),
    ]
    lead = "What goes with a tag, and what people link to under it."
    return Page(f"#{given}" if given else "Tags", lead, sections)


def _on(visit: Visit, tag: str) -> Visit:
    """Its lists open for this tag, although another may lead within a group."""
    return visit.changed(tag=tag)


def _related(visit: Visit, tag: str) -> list[Card]:
    def cells(row: Row) -> Cells:
        both = visit.posts(has_tag=[row["tag"], row["related"]])
        return tag_name(row["related"], visit), Count(row["count"], both)

    reply, columns = visit.ask("related", tag=tag, top=0), ("Tag", "Posts with both")
    return [table("Related tags", reply, visit, columns, cells, RELATED, width="third")]


def _links(visit: Visit, tag: str) -> list[Card]:
    columns = "Link", "Posts", "Other tags"
    ranking = dataclasses.replace(LINKS, columns=columns, cells=lambda x, y: link_cells(x, y, tag))
    return [*ranking.ask(visit, has_tag=tag)]


ROUTE = Route("/tags", build, "Tags", {"tag": Parameter("related")})
