"""The plain rankings, on the pages and in a report."""

from postcrunch.pages.frame.cards import Cell, Chip, Chips, Count, Name, Row
from postcrunch.pages.frame.names import (
    account_name,
    community_name,
    domain_name,
    language_name,
    outside_link,
    platform_name,
    post_link,
    poster,
    tag_name,
)
from postcrunch.pages.frame.page import Ranking
from postcrunch.pages.frame.visit import LONGEST_VALUE, Links

Cells = tuple[Cell, ...]


def _author(row: Row, links: Links) -> Cells:
    name = account_name(row["handle"], row["author_id"], row["platform"], links)
    return name, Count(row["posts"], links.posts(poster=poster(row)))


def _tag(row: Row, links: Links) -> Cells:
    return tag_name(row["tag"], links), Count(row["posts"], links.posts(has_tag=row["tag"]))


def _language(row: Row, links: Links) -> Cells:
    name = language_name(row["lang"])
    posts = Count(row["posts"], links.posts(has_lang=row["lang"]))
    return Name(name, detail=row["lang"] if name != row["lang"] else None), posts


def _community(row: Row, links: Links) -> Cells:
    posts = links.posts(community=row["community"], platform=row["platform"])
    name = community_name(row["community"], row["platform"], links)
    name = name._replace(detail=platform_name(row["platform"]))
    return name, Count(row["posts"], posts), Count(row["authors"])


def _reposts(row: Row, links: Links) -> str | None:
    """An original with no id is known by its author and text, if an address has room for that."""
    if row["id"]:
        return links.posts(repost_of=f"{row['platform']}:{row['id']}")
    if not (text := row["text"] or "").strip() or len(text) > LONGEST_VALUE:
        return None
    writer = [x for x in (row["author_handle"], row["author_id"]) if x]
    return links.posts(original_text=text, original_by=writer, platform=row["platform"])


def _reposted(row: Row, links: Links) -> Cells:
    author = account_name(row["author_handle"], row["author_id"], row["platform"], links)
    reposts = Count(row["reposts"], _reposts(row, links))
    post = post_link(row["id"], row["platform"], links) or reposts.href
    return author._replace(detail=row["text"] or row["id"], post=post), reposts


def _domain(row: Row, links: Links) -> Cells:
    posts = Count(row["posts"], links.about(domain=row["domain"]).posts())
    return domain_name(row["domain"], links), posts, Count(row["authors"])


def link_cells(row: Row, links: Links, *tags: str) -> Cells:
    """Of a link that was counted among the posts with these tags."""

    def count(posts: int, *more: str) -> Count:
        return Count(posts, links.posts(link=row["url"], has_tag=[*tags, *more]))

    def chip(x: Row) -> Chip:
        return Chip(tag_name(x["tag"], links), count(x["posts"], x["tag"]))

    others = Chips([x for x in row["tags"] if x["tag"] not in tags], chip)
    return outside_link(row["url"], row["title"]), count(row["posts"]), others


AUTHORS = Ranking("Top authors", "authors", ("Author", "Posts"), _author, "third")
TAGS = Ranking("Top tags", "tags", ("Tag", "Posts"), _tag, "third")
LANGUAGES = Ranking("Languages", "languages", ("Language", "Posts"), _language, "third")
COMMUNITIES = Ranking(
    "Top communities",
    "communities",
    ("Community", "Posts", "Authors"),
    _community,
    "whole",
    hides_if_empty=True,  # as on most platforms
)
REPOSTED = Ranking(
    "Most reposted", "reposted", ("Post", "Reposts"), _reposted, "whole", "quoting", bars=None
)
DOMAINS = Ranking("Top domains", "domains", ("Domain", "Posts", "Authors"), _domain)
LINKS = Ranking(
    "Links", "links", ("Link", "Posts", "Top tags"), link_cells, "wide", "stacked", bars=None
)
