"""The tables that every format is read into, and the ledger that accounts for every record."""

from collections import Counter
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from typing import NamedTuple

import pyarrow as pa

TEXT, COUNT, NUMBER, FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
TIME = pa.timestamp("us", "UTC")

SCHEMAS = {
    "posts": pa.schema(
        {
            "platform": TEXT,
            "id": TEXT,
            "created_at": TIME,
            "kind": TEXT,
            "author_id": TEXT,
            "author_handle": TEXT,
            "text": TEXT,
            "langs": pa.list_(TEXT),
            "tags": pa.list_(TEXT),
            "mentions": pa.list_(pa.struct({"id": TEXT, "handle": TEXT})),
            "links": pa.list_(pa.struct({"url": TEXT, "title": TEXT})),
            "reply_to_id": TEXT,
            "reply_to_author_id": TEXT,
            "repost_of_id": TEXT,
            "repost_of_author_id": TEXT,
            "quote_of_id": TEXT,
            "lon": NUMBER,
            "lat": NUMBER,
            "place_name": TEXT,
            "place_type": TEXT,
            "place_country": TEXT,
            "place_box": pa.list_(NUMBER),  # west, south, east, north
            "sentiment": NUMBER,
            "likes": COUNT,
            "reposts": COUNT,
            "replies": COUNT,
            "client": TEXT,
            "public": FLAG,
        }
    ),
    "accounts": pa.schema(
        {
            "platform": TEXT,
            "id": TEXT,
            "seen_at": TIME,
            "handle": TEXT,
            "name": TEXT,
            "created_at": TIME,
            "description": TEXT,
            "location": TEXT,
            "url": TEXT,
            "followers": COUNT,
            "following": COUNT,
            "posts": COUNT,
            "protected": FLAG,
        }
    ),
    "edges": pa.schema(
        {"platform": TEXT, "kind": TEXT, "source_id": TEXT, "target_id": TEXT, "post_id": TEXT}
    ),
    "deletions": pa.schema({"platform": TEXT, "id": TEXT}),
}

REJECTED = pa.schema({"source": TEXT, "place": TEXT, "cause": TEXT, "raw": pa.binary()})


class Role(Enum):
    """How a text column can identify a person, which decides what `--pseudonymise` does to it."""

    ID = auto()  # of an account or a post
    HANDLE = auto()
    TEXT = auto()  # what someone typed: a post, a tag, a topic or a word
    TITLE = auto()  # of a linked page, which may begin with a display name
    LINK = auto()
    CLIENT = auto()
    PLACE = auto()  # a name, whose kind is in the row's `place_type`
    PROFILE = auto()  # a detail that gives its account away
    HARMLESS = auto()  # from a fixed vocabulary, a gazetteer or a calendar


def _roles(**columns: str) -> dict[str, Role]:
    return {path: Role[role.upper()] for role, paths in columns.items() for path in paths.split()}


_POST_ROLES = _roles(
    id="id author_id mentions.id reply_to_id reply_to_author_id repost_of_id repost_of_author_id "
    "quote_of_id",
    handle="author_handle mentions.handle",
    text="text tags",
    title="links.title",
    link="links.url",
    client="client",
    place="place_name",
    harmless="platform kind langs place_type place_country",
)
# Each text column of each table and of each analysis's answer, with a dot before a nested field.
# One that is missing here is hashed whole.
ROLES = {
    "posts": _POST_ROLES,
    "accounts": _roles(
        id="id", handle="handle", profile="name description location url", harmless="platform"
    ),
    "edges": _roles(id="source_id target_id post_id", harmless="platform kind"),
    "deletions": _roles(id="id", harmless="platform"),
    "authors": _roles(id="author_id", handle="handle", harmless="platform"),
    "tags": _roles(text="tag"),
    "languages": _roles(harmless="lang"),
    "mentions": _roles(handle="handle"),
    "timeline": _roles(harmless="period"),
    "places": _roles(harmless="region name"),
    "travellers": _roles(id="author_id", handle="handle", harmless="platform by_region.region"),
    "grid": _roles(text="tags.tag", harmless="cell languages.lang"),
    "links": _roles(link="url", title="title", text="tags.tag"),
    "related": _roles(text="tag related"),
    "topics": _roles(id="id", text="topics.topic topics.words"),
    "trends": _POST_ROLES  # it also lists the posts behind a number
    | _roles(
        id="mentioned_by.person mentioned_with.person",
        handle="handle mentioned_by.handle mentioned_with.handle",
        text="topics.topic topics.words.word hashtags.tag hashtags.words.word "
        "rising_topics.topic rising_hashtags.tag",
        harmless="since until days.day",
    ),
}

# Every row also carries its place in the input, which decides "first copy" and "last seen".
ORDER = "position"
# Not a stored column: the handle of an author who has no id, and so is known by it.
HANDLE_AS_ID = "handle_as_id"


def is_id(column: str) -> bool:
    """Id columns travel as 64-bit integers while every id of a run is one."""
    return column == "id" or column.endswith("_id")


class Rejection(NamedTuple):
    source: str
    place: str
    cause: str
    raw: bytes = b""

    def __str__(self) -> str:
        return f"{self.source}, {self.place}: {self.cause}"


@dataclass
class Ledger:
    """read = posts + duplicates + filtered + other + rejected."""

    read: int = 0
    posts: int = 0
    duplicates: int = 0
    filtered: int = 0
    other: int = 0
    rejected: int = 0
    rejections: list[Rejection] = field(default_factory=list)  # the first few
    bad_values: Counter[str] = field(default_factory=Counter)  # by key
    unfinished: Counter[str] = field(default_factory=Counter)  # arrays left open, by source
    skipped: list[str] = field(default_factory=list)  # why each unusable file was passed over
    losses: list[str] = field(default_factory=list)  # bytes that could not be read
    tails: list[tuple[str, int]] = field(default_factory=list)  # where half-written records start
    last_rows: dict[str, list[int]] = field(default_factory=dict)  # of files that are not JSON
    recognised: int = 0  # records and files in a known format

    COUNTS = ("read", "posts", "duplicates", "filtered", "other", "rejected")
    SHOWN = 10

    def add(self, other: "Ledger") -> None:
        for name in (x.name for x in fields(self)):
            mine, theirs = getattr(self, name), getattr(other, name)
            if isinstance(mine, dict):
                mine.update(theirs)  # a Counter adds, and unlike + keeps negative counts
            else:
                setattr(self, name, mine + theirs)
        del self.rejections[self.SHOWN :]

    def counts(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in self.COUNTS}

    def faults(self) -> list[str]:
        """What was damaged: warnings by default, and errors in a strict run."""
        cut = [f"{name} is cut short" for name, arrays in self.unfinished.items() if arrays > 0]
        rejected = [f"rejected {rejection}" for rejection in self.rejections]
        return _first(rejected, self.rejected) + _first(self.losses + cut)

    def warnings(self) -> list[str]:
        bad = [
            f'{count:,} unreadable "{key}" {"value" if count == 1 else "values"} left empty'
            if " " not in key
            else f"{count:,} {key}"
            for key, count in sorted(self.bad_values.items())
        ]
        return self.faults() + bad + _first([f"skipped {reason}" for reason in self.skipped])

    def __str__(self) -> str:
        read, *parts = (f"{count:,} {name}" for name, count in self.counts().items())
        return f"{read} = {' + '.join(parts)}"


def _first(lines: list[str], total: int = 0) -> list[str]:
    shown = lines[: Ledger.SHOWN]
    rest = max(total, len(lines)) - len(shown)
    return [*shown, f"and {rest:,} more"] if rest and shown else shown
