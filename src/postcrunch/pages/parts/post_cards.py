"""How a post is drawn, with the posts that it answers, quotes or reposts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from postcrunch import model
from postcrunch.model.identity import REPOST_PREFIX, fold
from postcrunch.output.readable import amount
from postcrunch.output.reply import Reply
from postcrunch.pages.frame import names, profiles
from postcrunch.pages.frame.cards import Card, Name, Row
from postcrunch.pages.frame.lists import extent_of, total_of
from postcrunch.pages.frame.profiles import Key
from postcrunch.pages.frame.visit import Links, Visit
from postcrunch.pages.parts.marking import Marker, Piece
from postcrunch.text.domains import domain_of

REFERENCES = "reply_to_id", "quote_of_id", "repost_of_id"
EXCERPT = 280  # characters of a parent or a quote
_FIELDS = ",".join([*model.SCHEMAS["posts"].names, "tone"])
_MEDIA = {"photo": "Photo", "video": "Video", "gif": "Animation", "audio": "Audio"}
IN_REPORT = 50


class Context(NamedTuple):
    """A post that another refers to. One that is private or deleted is as one never collected."""

    author: Name | None
    href: str | None
    text: Sequence[Piece] | None = None  # None if it is not here
    is_cut: bool = False


@dataclass
class Shown:
    """A repost has its original's author, time and address, where these are known."""

    author: Name
    href: str | None
    time: datetime | None
    text: Sequence[Piece] = ()
    tone: str | None = None
    permalink: Name | None = None
    community: Name | None = None
    reposter: Name | None = None
    reposted_at: datetime | None = None
    parent: Context | None = None
    quoted: Context | None = None
    labels: list[str] = field(default_factory=list)
    names: list[Name] = field(default_factory=list)  # tags, mentions, sites and media
    links: list[Name] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)


@dataclass
class Posts(Card):
    posts: Sequence[Shown] = ()
    total: int = 0
    assets = ("posts.css",)


def asked_by_ids(ids: list[str], visit: Visit) -> Reply:
    """With their tones, and whatever the filters say."""
    return visit.without_filters().ask("posts", id=ids, fields=_FIELDS)


def with_ids(ids: Iterable[str], visit: Visit) -> list[Row]:
    return asked_by_ids(wanted, visit).rows if (wanted := sorted(set(ids))) else []


def shown(posts: Sequence[Row], visit: Visit, without: str = "") -> list[Shown]:
    """One question finds their tones and all that they refer to, but for the post `without`."""
    ids = (f"{x['platform']}:{x[y]}" for x in posts for y in ("id", *REFERENCES) if x[y])
    near = with_ids(ids, visit)
    drawer = _Drawer(near, profiles.handles_for(near, visit), visit, Marker.of(visit), without)
    return list(map(drawer.post, posts))


def in_report(reply: Reply, links: Links) -> Posts:
    """Each is drawn from its own row alone."""
    extent = extent_of("Posts", links, len(reply.table), total_of(reply), IN_REPORT)
    rows = reply.table.slice(0, len(extent.rows)).to_pylist()
    posts = list(map(_Drawer([], {}, links, Marker(())).post, rows))
    return Posts("Posts", "whole", download=links.download(reply), extent=extent, posts=posts)


class _Drawer:
    def __init__(
        self,
        near: list[Row],
        handles: Mapping[Key, str],
        links: Links,
        mark: Marker,
        without: str = "",
    ) -> None:
        self._links, self._without, self._mark, self._handles = links, without, mark, handles
        self._near: dict[Key, list[Row]] = defaultdict(list)
        for row in near:
            self._near[row["platform"], row["id"]].append(row)

    def _referred(self, row: Row, column: str) -> Row | None:
        """Unrelated tables may share an id, which then tells nothing."""
        found = self._near[row["platform"], row[column]]
        return found[0] if len(found) == 1 else None

    def _account(self, platform: str, id: str | None, handle: str | None) -> Name:
        handle = handle or self._handles.get((platform, id or ""))
        return names.account_name(handle, id, platform, self._links)

    def _person(self, row: Row, role: str) -> Name | None:
        id, handle = row[f"{role}_id"], row.get(f"{role}_handle")
        return self._account(row["platform"], id, handle) if id or handle else None

    def _context(self, row: Row, role: str) -> Context | None:
        id, author = row[f"{role}_id"], self._person(row, f"{role}_author")
        if not (id or author) or f"{row['platform']}:{id}" == self._without:
            return None
        href = names.post_link(id, row["platform"], self._links)
        if not (other := self._referred(row, f"{role}_id")):
            return Context(author, href)
        text = (other["text"] or "").strip()
        pieces = list(self._mark(text[:EXCERPT]))
        return Context(self._person(other, "author") or author, href, pieces, len(text) > EXCERPT)

    def post(self, row: Row) -> Shown:
        alike = self._near[row["platform"], row["id"]]
        row = next((x for x in alike if x["text"] == row["text"]), row)
        if row["kind"] != "repost":
            return self._own(row)
        original = self._referred(row, "repost_of_id")
        post = self._own(original or row)
        if not original:
            text, handle = row["text"] or "", row["repost_of_author_handle"]
            typed = re.match(REPOST_PREFIX, text)
            if typed and fold(handle := handle or typed[1]) == fold(typed[1]):
                post.text = list(self._mark(text[typed.end() :].lstrip()))
            post.author = self._account(row["platform"], row["repost_of_author_id"], handle)
            id = row["repost_of_id"] or row["id"]  # with no other, the repost's own page has it
            post.href = names.post_link(id, row["platform"], self._links)
            post.time = None
            post.labels = post.labels if text else ["The original is not here"]
        post.reposter = self._account(row["platform"], row["author_id"], row["author_handle"])
        post.reposted_at = row["created_at"]
        return post

    def _own(self, row: Row) -> Shown:
        links, platform, text = self._links, row["platform"], (row["text"] or "").strip()
        author = self._account(platform, row["author_id"], row["author_handle"])
        post = Shown(author, names.post_link(row["id"], platform, links), row["created_at"])
        post.text, post.tone = list(self._mark(text)) if text else (), row.get("tone")
        post.parent, post.quoted = self._context(row, "reply_to"), self._context(row, "quote_of")
        if row["community"]:
            post.community = names.community_name(row["community"], platform, links)
        if (link := names.outside_link(row["url"] or "")).href:
            post.permalink = link._replace(text=f"Open on {domain_of(link.text) or 'its site'}")
        is_adrift = row["kind"] == "reply" and not (post.parent or row["reply_to_id"])
        labels = {"Private": row["public"] is False, "Edited": row["edited_at"], "Reply": is_adrift}
        labels["No text"] = not (text or row["media"] or row["links"] or post.quoted)
        post.labels = [label for label, holds in labels.items() if holds]
        post.links = [names.outside_link(**x) for x in row["links"] or () if x["url"]]
        sites = filter(None, (domain_of(x["url"]) for x in row["links"] or () if x["url"]))
        post.names = [
            *(names.tag_name(x, links) for x in row["tags"] or ()),
            *(self._account(platform, x["id"], x["handle"]) for x in row["mentions"] or ()),
            *(names.domain_name(x, links) for x in dict.fromkeys(sites)),
            *map(_medium, row["media"] or ()),
        ]
        nouns = {"likes": "point" if platform == "reddit" else "like"}  # its score may be below 0
        nouns |= {"reposts": "repost", "views": "view"}
        counts = (amount(row[x], noun).replace("-", "−") for x, noun in nouns.items() if row[x])
        post.facts = [*filter(None, [row["place_name"]]), *counts]
        return post


def _medium(medium: Row) -> Name:
    """A link, since showing it would ask another machine."""
    return names.outside_link(medium["url"] or "")._replace(text=_MEDIA.get(medium["type"], "File"))
