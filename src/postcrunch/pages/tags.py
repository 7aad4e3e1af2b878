"""Tags: one tag's related tags and links."""

from postcrunch.model.identity import fold_tag
from postcrunch.output.reply import Reply
from postcrunch.pages.cards import (
    Cell,
    Chip,
    Count,
    Page,
    Row,
    Table,
    cause_of,
    outside_link,
    table,
    tag_name,
)
from postcrunch.pages.visit import Links, Visit


def tags(visit: Visit) -> Page:
    ranked = visit.ask("tags")
    suggested = [row["tag"] for row in ranked.rows]
    tag = fold_tag(visit.get("tag") or next(iter(suggested), ""))
    page = Page("tags", "Tags", "What goes with a tag, and what people link to under it.")
    page.cause = cause_of(ranked)
    page.more = {"tag": tag, "suggested": suggested}
    if tag and (total := visit.ask("posts", has_tag=tag, page=1).total):
        page.more["posts"] = Count(total, visit.posts(has_tag=tag))
        page.cards = [
            _related(visit.ask("related", tag=tag, top=15), visit),
            shared_links(visit.ask("links", tag=tag), visit),
        ]
    return page


def _related(reply: Reply, links: Links) -> Table:
    def cells(row: Row) -> tuple[Cell, ...]:
        both = links.posts(has_tag=[row["tag"], row["related"]])
        return tag_name(row["related"], links), Count(row["count"], both)

    return table("Related tags", reply, links, ("Tag", "Posts with both"), cells, width="third")


def shared_links(reply: Reply, links: Links) -> Table:
    def cells(row: Row) -> tuple[Cell, ...]:
        def count(posts: int, **more: str) -> Count:
            return Count(posts, links.posts(link=row["url"], **more))

        chips = [
            Chip(tag_name(x["tag"], links), count(x["posts"], has_tag=x["tag"]))
            for x in row["tags"][:3]
        ]
        return outside_link(row["url"], row["title"]), count(row["posts"]), chips

    columns = "Link", "Posts", "Top tags"
    return table("Links", reply, links, columns, cells, width="wide", bars=None)
