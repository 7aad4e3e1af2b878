"""The tables that every format is read into, and the ledger that accounts for every record."""

from collections import Counter
from dataclasses import dataclass, field, fields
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
