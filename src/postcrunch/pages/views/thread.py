"""A post in its thread, with its reposts and quotes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from postcrunch.pages.frame import profiles
from postcrunch.pages.frame.cards import Card, Extent, Name, Notice, Row, Table
from postcrunch.pages.frame.lists import turns
from postcrunch.pages.frame.names import account_name, time_name
from postcrunch.pages.frame.page import Page, Parameter, Route, Section
from postcrunch.pages.frame.visit import Visit
from postcrunch.pages.parts.post_cards import Posts, Shown, asked_by_ids, shown, with_ids
from postcrunch.pages.views import posts, subjects

PAGE_SIZE, DEEPEST, REPOSTERS = 50, 8, 10


class Branch(NamedTuple):
    post: Shown | None  # None if it is missing
    indent: int
    is_chosen: bool
    level: int = 0  # its depth, if its indent does not show that


@dataclass
class Thread(Card):
    branches: Sequence[Branch] = ()
    assets = ("posts.css",)


def build(visit: Visit) -> Page:
    id = subjects.required(visit, "id", "twitter:20")
    visit.check("posts", id=id, page=visit.get("page"))
    sections = [
        Section("Post", lambda x: _post(x, id), compared=False),
        Section("Thread", lambda x: _thread(x, id), compared=False),
        Section("Reposted by", lambda x: _reposters(x, id)),
        Section("Quotes", lambda x: posts.first_posts("Quotes", x, id, quote_of=id)),
    ]
    lead = "Its thread is always whole. The search and filters choose among its reposts and quotes."
    return Page("Post", lead, sections)


def _post(visit: Visit, id: str) -> Card:
    reply = asked_by_ids([id], visit)
    if rows := reply.rows:
        first = rows[:PAGE_SIZE]
        card = Posts("Post", "whole", posts=shown(first, visit))
        card.notes = [f"{len(rows):,} posts have this id."] * (len(rows) > 1)
        card.extent = Extent(range(len(first)), len(rows))
        card.download = visit.download(replace(reply, asked={**reply.asked, "fields": None}))
        return card
    if reposts := visit.without_filters().ask("posts", repost_of=id, page=1, page_size=1).rows:
        [post] = shown(reposts, visit)
        post.reposter = post.href = post.permalink = None
        notes = ["The post itself is not here. This is what its first repost says of it."]
        return Posts("Post", "whole", notes, posts=[post])
    return Notice(
        "This post is not here", empty="It was not collected, is deleted, or is not public."
    )


def _thread(visit: Visit, id: str) -> list[Card]:
    """It opens at the page that has the post."""
    reply = visit.without_filters().ask("threads", show=id)
    if len(rows := reply.rows) < 2:
        return []
    chosen = next((at for at, x in enumerate(rows) if id in (x["id"], _key(x))), None)
    number = int(visit.get("page") or (chosen or 0) // PAGE_SIZE + 1)
    places = range(len(rows))[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    drawn = _drawn([rows[at] for at in places], visit)
    branches, here = [], {rows[at]["id"] for at in places}
    highest = min((rows[at]["depth"] for at in places), default=0)
    for at, post in zip(places, drawn, strict=True):
        indent = min((depth := rows[at]["depth"]) - highest, DEEPEST)
        follows = at > places.start and rows[at - 1]["id"] == rows[at]["parent_id"]
        if post and rows[at]["parent_id"] in here and (follows or depth - highest < DEEPEST):
            post.parent = None  # the tree shows it
        if post and at:
            post.community = None  # it is the same for all
        branches.append(Branch(post, indent, at == chosen, depth * (depth != indent)))
    card = Thread("Thread", "whole", download=visit.download(reply), branches=branches)
    others = turns(number, -(-len(rows) // PAGE_SIZE), lambda page: visit.here(page=page))
    card.extent = Extent(places, None if reply.cut else reply.total, turns=others)
    card.empty = "The thread ends before this page."
    if reply.cut or len(rows) < reply.total:
        card.notes = [f"The pages hold its first {len(rows):,} posts, and the downloads hold all."]
    return [card]


def _key(row: Row) -> str:
    return f"{row['platform']}:{row['id']}"


def _drawn(rows: list[Row], visit: Visit) -> list[Shown | None]:
    whole = with_ids((_key(x) for x in rows if not x["is_missing"]), visit)
    found = {(_key(x), x["text"]): y for x, y in zip(whole, shown(whole, visit), strict=True)}
    return [found.get((_key(x), x["text"])) for x in rows]


def _reposters(visit: Visit, id: str) -> list[Card]:
    reply = visit.ask("posts", repost_of=id, page=1, page_size=REPOSTERS)
    handles = profiles.handles_for(reply.rows, visit)

    def cells(row: Row) -> list[Name]:
        platform, author, time = row["platform"], row["author_id"], row["created_at"]
        handle = row["author_handle"] or handles.get((platform, author))
        when = Name(time_name(time) if time else "")
        return [account_name(handle, author, platform, visit), when]

    card = Table("Reposted by", "whole", columns=("Account", "When"), bars=None)
    card.rows, card.download = list(map(cells, reply.rows)), visit.download(reply)
    card.extent = Extent(range(len(card.rows)), reply.total, visit.posts(repost_of=id))
    card.notes = ["These are the reposts in the data. The platform may have counted more."]
    return [card] if card.rows else []


PARAMETERS = posts.PARAMETERS | dict.fromkeys(("id", "page"), Parameter())
ROUTE = Route("/post", build, parameters=PARAMETERS, example={"id": "twitter:1345000000003541762"})
