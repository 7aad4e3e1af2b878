"""Your data: what each file was taken for, what became of its records, and what the posts lack."""

import dataclasses
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from postcrunch.model.identity import UNKNOWN_PLATFORM
from postcrunch.output.readable import amount, harmless, listed
from postcrunch.pages.frame.cards import (
    Card,
    Cell,
    Count,
    Facts,
    Name,
    Prose,
    Row,
    Score,
    Share,
    Table,
    Tiles,
    sentence,
)
from postcrunch.pages.frame.lists import table
from postcrunch.pages.frame.names import platform_name, size_name
from postcrunch.pages.frame.page import Page, Route, Section
from postcrunch.pages.frame.visit import Visit

FILES_SHOWN = 12


class Meaning(NamedTuple):
    label: str
    lack: str  # for the other pages, if no post has it


MEANINGS = {
    "time": Meaning("Time", "There is no timeline and no spike, and dates choose no posts."),
    "author": Meaning("Author", "Top authors, travellers, the network and coordination are empty."),
    "text": Meaning("Text", "A search finds no words, and there are no tones or topics."),
    "language": Meaning(
        "Language",
        "Languages is empty, and a language chooses no posts. Tones and topics take every text "
        "for English.",
    ),
    "tags": Meaning("Tags", "Top tags, related tags and hashtags are empty."),
    "mentions": Meaning("Mentions", "Trends has no handle to report on: search for a subject."),
    "links": Meaning("Links", "No link or domain is ranked."),
    "community": Meaning("Community", "No subreddit, channel or group is ranked."),
    "parent": Meaning("Post replied to", "Each post stands alone, in no thread."),
    "original": Meaning("Post reposted", "Most reposted is empty, and no reposts are coordinated."),
    "likes": Meaning("Count of likes", "Posts cannot be put in order of their likes."),
    "reposts": Meaning("Count of reposts", "Posts cannot be put in order of their reposts."),
    "place": Meaning("Place name", "No post is counted for a city or a country by its place."),
    "point": Meaning("Coordinates", "The map shows no post at its exact spot."),
    "sentiment": Meaning(
        "Own sentiment", "Tables have no mean sentiment. Tone comes from the text, and is unharmed."
    ),
}
# For each line of the ledger, what one record and several records were.
FATES = {
    "posts": ("counts as a post", "count as posts, each once"),
    "duplicates": (
        "was another copy or an earlier version of a post",
        "were other copies or earlier versions of those",
    ),
    "filtered": (
        "was a post that is left out: {}",
        "were posts that are left out: {}",
    ),
    "other": (
        "was something other than a post, such as an account or a notice",
        "were something other than posts, such as accounts and notices",
    ),
    "rejected": ("was damaged, and is listed below", "were damaged, and are listed below"),
}


def build(_: Visit) -> Page:
    sections = [
        Section("Records", _records, compared=False),
        Section("Files", _files, compared=False),
        Section("Fields", _fields, compared=False),
        Section("Rejected", _rejected, compared=False),
    ]
    return Page("Your data", "What was read, what counts, and what the posts lack.", sections)


ROUTE = Route("/data", build, "Your data", is_about_posts=False)


def _records(visit: Visit) -> Iterator[Card]:
    whole, settings = visit.without_filters(), visit.site.settings
    counts = whole.ask("summary").ledger.counts()
    files = visit.site.listing("sources", FILES_SHOWN)
    tiles: list[tuple[str, Name | Count]] = [
        ("Files", Count(files.ranked or 0)),
        ("Size", Name(size_name(files.asides["bytes"]))),
        ("Records read", Count(counts["read"])),
        ("Posts", Count(counts["posts"], whole.posts())),
    ]
    yield Tiles("Totals", items=tiles if files.ranked else tiles[2:])
    why = ["deleted"] * (not settings.keep_deleted) + ["not public"] * (
        not settings.include_private
    )
    reasons = ", ".join([*why, "forgotten"]) + ", or not chosen when the files were read"
    fates = [
        f"{counts[name]:,} {forms[counts[name] != 1].format(reasons)}."
        for name, forms in FATES.items()
        if counts[name]
    ]
    fates += ["None was damaged."] * (not counts["rejected"])
    read = f"{amount(counts['read'], 'record')} {'was' if counts['read'] == 1 else 'were'} read."
    run = Name("See how the reading was shared out", visit.to("/run"))
    further = run if visit.site.profile else None
    yield Prose("Every record", "whole", paragraphs=[" ".join([read, *fates])], further=further)


def _platform(platform: str) -> str:
    return "an unknown platform" if platform == UNKNOWN_PLATFORM else platform_name(platform)


def _taken_for(row: Row) -> Name:
    faults = list(map(sentence, row["faults"]))
    if not row["is_recorded"]:
        return Name("Not recorded")
    if not row["tables"]:
        return Name("No posts" if row["formats"] else "Not read", detail=" ".join(faults))
    what = {"posts": "Posts", "accounts": "Accounts", "edges": "Follows or likes"}[row["tables"][0]]
    platforms = listed(list(map(_platform, row["platforms"])))
    details = [*faults, *(f"Its layout is that of {x}." for x in row["layouts"])]
    for guess in row["guesses"]:
        details.append(f"Its columns were guessed: {guess.replace('=', ' from ')}.")
    details += [f"Columns not read: {', '.join(x)}." for x in [row.get("ignored")] if x]
    text = f"{what} from {platforms}, in {listed(row['formats'])}"
    return Name(text, detail=" ".join(details))


def _files(visit: Visit) -> Card:
    def cells(row: Row) -> tuple[Cell, ...]:
        about = size_name(row["bytes"]) + (f" in {row['folder']}" if "folder" in row else "")
        posts = Score(None) if row["posts"] is None else Count(row["posts"])
        return Name(row["file"], detail=about), _taken_for(row), posts, Count(row["rejected"])

    reply = visit.site.listing("sources", visit.top(FILES_SHOWN))
    columns = "File", "Taken for", "Posts read", "Rejected"
    empty = "No file was read: everything came through a pipe or from an address."
    card = table(
        "Files", reply, visit, columns, cells, width="whole", look="told", bars=None, empty=empty
    )
    notes = ["Damaged files come first. Posts read include copies."] * (len(card.rows) > 1)
    if count := reply.asides["unrecorded"]:
        notes.append(
            f"An earlier release read {amount(count, 'file')}, and did not record what a file was "
            "taken for or how many posts it gave. Refreshing the store from its files adds that."
        )
    if reply.asides["is_old"]:
        notes.append(
            "Some posts are stored in the first format, which has no communities, permalinks or "
            "media: those fields are empty here even if the files have them."
        )
    if reply.asides["has_others"] and card.rows:
        notes.append("Some posts came through a pipe, or from a file that was later replaced.")
    card.notes = [*card.notes, *notes]
    return card


def _fields(visit: Visit) -> Iterator[Card]:
    whole = visit.without_filters()
    reply, having = whole.ask("fields"), Counter[str]()
    if not (posts := reply.ledger.posts):
        return
    for row in reply.rows:
        having[row["field"]] += row["posts"]

    def name(field: str) -> Name:
        rows = [x for x in reply.rows if x["field"] == field]
        on, off = (
            [_platform(x["platform"]) for x in rows if bool(x["posts"]) == y] for y in (1, 0)
        )
        where = f"Only on {listed(on)}" if len(on) < len(off) else off and f"None on {listed(off)}"
        few = having[field] < posts / 1000 and amount(having[field], "post")  # which rounds to none
        return Name(MEANINGS[field].label, detail=". ".join(map(str, filter(None, [few, where]))))

    rows = [(name(x), Share(count / posts)) for x, count in having.items() if count]
    notes = ["A post that lacks a field is left out only of the cards that need it."]
    card = Table("Filled fields", "half", notes, columns=("Field", "Share of posts"), rows=rows)
    yield dataclasses.replace(card, download=whole.download(reply))
    if empty := [MEANINGS[x] for x, count in having.items() if not count]:
        advice = [
            "No post has these. If a file has one in a column, name it when the file is read."
        ]
        yield Facts("Empty fields", notes=advice, items=empty)


def _rejected(visit: Visit) -> list[Card]:
    def cells(row: Row) -> tuple[Cell, ...]:
        excerpt = harmless(row.get("raw") or "")
        where = Name(row["source"].rpartition("/")[2], detail=row["place"].capitalize())
        return where, Name(sentence(row["cause"]), detail=excerpt)

    reply = visit.site.listing("rejected", visit.top())
    if not reply.ranked:
        return []
    title, columns = "Rejected records", ("Where", "What was wrong")
    card = table(title, reply, visit, columns, cells, width="whole", look="told", bars=None)
    shared = " This site is shared, so it does not show what they hold, which may be private."
    card.notes = [*card.notes, "Damage costs only these records." + shared * visit.site.is_shared]
    return [card]
