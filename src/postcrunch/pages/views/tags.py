"""Tags: the most used, or all about one of them."""

import dataclasses

from postcrunch.model.identity import fold_tag
from postcrunch.pages.frame.cards import Card, Count, Field, Picker, Row
from postcrunch.pages.frame.lists import table
from postcrunch.pages.frame.names import tag_name
from postcrunch.pages.frame.page import Page, Parameter, Route, Section
from postcrunch.pages.frame.visit import Visit
from postcrunch.pages.parts.rankings import AUTHORS, DOMAINS, LINKS, TAGS, Cells, link_cells
from postcrunch.pages.views import subjects

LISTED, RELATED = 30, 10


def build(visit: Visit) -> Page:
    if not (tag := fold_tag(visit.get("tag") or "")):
        picker = Picker("Tag", fields=[Field("tag", "Open a tag", placeholder="Any tag")])
        ranked = dataclasses.replace(TAGS, top=LISTED, width="third", look="index").section()
        sections = [Section("Tag", lambda _: picker, compared=False), ranked]
        lead = "The most used tags. Each has a page of its own."
        return Page("Tags", lead, sections, needs_posts=True)
    columns = "Link", "Posts", "Other tags"
    links = dataclasses.replace(LINKS, columns=columns, cells=lambda x, y: link_cells(x, y, tag))
    sections = [
        *subjects.opening("No post has this tag"),
        subjects.ranking(AUTHORS, "third"),
        Section("Related tags", lambda x: _related(x, tag), "third"),
        subjects.ranking(DOMAINS, "third"),
        subjects.ranking(links, "whole"),
        subjects.POSTS,
    ]
    lead = "Who uses this tag, what goes with it, and what people link to under it."
    return Page(f"#{tag}", lead, sections, subject={"with_tag": tag})


def _related(visit: Visit, tag: str) -> list[Card]:
    def cells(row: Row) -> Cells:
        both = visit.posts(has_tag=row["related"])
        return tag_name(row["related"], visit), Count(row["count"], both)

    # The tags of all posts are indexed once, for every tag's page.
    reply = visit.without_subject().ask("related", tag=tag, top=0)
    columns = "Tag", "With both"
    card = table("Related tags", reply, visit, columns, cells, RELATED, width="third")
    return [card] if reply.total else []


ROUTE = Route("/tags", build, "Tags", subjects.PARAMETERS | {"tag": Parameter("related")})
