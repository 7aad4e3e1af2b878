"""The posts behind a count, a page at a time."""

import dataclasses

from postcrunch.pages.cards import Page, author_name, cause_of, outside_link, tag_name
from postcrunch.pages.overview import LENGTHS
from postcrunch.pages.visit import Visit

PAGE_SIZE = 50
MOST_IN_DOWNLOAD = 10_000
# Each parameter that chooses posts, and how the page words it.
WORDING = {
    "has_tag": "tagged #{}",
    "has_lang": "in language {}",
    "poster": "by {}",
    "link": "linking to {}",
    "period": "from {}",
    "by": "for one {}",
    "region": "in {}",
    "cell": "in cell {}",
    "handle": "mentioning @{}",
    "month": "in {}",
    "day": "on {}",
    "topic": "about “{}”",
    "hashtag": "tagged #{}",
    "word": "described as “{}”",
    "person": "involving {}",
    "tone": "of {} tone",
}
CHOICE = *WORDING, "role", "list_posts", "cell_size", "sort"
SORTS = {"time": "Oldest first", "likes": "Most liked", "reposts": "Most reposted"}


def _worded(name: str, value: str) -> str:
    is_several = name == "by" and value in LENGTHS
    return f"for {LENGTHS[value]}" if is_several else WORDING[name].format(value)


def posts(visit: Visit) -> Page:
    choice = {name: visit.params[name] for name in CHOICE if name in visit.params}
    if visit.get("since") or visit.get("until"):  # as on the Trends page, dates replace a month
        choice.pop("month", None)
    number = visit.get("page") or "1"
    if is_trend := "handle" in choice or "list_posts" in choice:
        reply = visit.ask("trends", **choice | {"list_posts": True}, page=number)
    else:
        reply = visit.ask("posts", **choice, page=number)
    page, pages = reply.asked["page"], -(-reply.total // PAGE_SIZE)
    everything = {**reply.asked, "page": 1, "page_size": MOST_IN_DOWNLOAD}

    def turn(to: int) -> str | None:
        return visit.to("/posts", **choice, page=to) if 1 <= to <= pages and to != page else None

    sort = visit.get("sort") or "time"
    more = {
        "total": reply.total,
        "wording": [_worded(x, y) for x in choice if x in WORDING for y in choice[x]],
        "posts": [
            row
            | {
                "author": author_name(row["author_handle"], row["author_id"]),
                "tags": [tag_name(tag, visit) for tag in row["tags"] or ()],
                "links": [outside_link(**link) for link in row["links"] or () if link["url"]],
            }
            for row in reply.rows
        ],
        "sorts": [
            (label, None if x == sort else visit.to("/posts", **choice | {"sort": x}))
            for x, label in SORTS.items()
            if not is_trend
        ],
        "number": page,
        "pages": pages,
        "turns": [turn(1), turn(min(page - 1, pages)), turn(page + 1), turn(pages)],
        "download": visit.download(dataclasses.replace(reply, asked=everything)),
        "cut": MOST_IN_DOWNLOAD if reply.total > MOST_IN_DOWNLOAD else None,
    }
    return Page("posts", "Posts", cause=cause_of(reply), kept=choice, more=more)
