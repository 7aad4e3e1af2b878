"""The ledger, which accounts for every record."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import NamedTuple

# What a cause may quote of a record or a path: all in brackets, or after its first clause.
DETAILS = re.compile(r"(?s) \(.*\)|[:.] .*")


class Finding(NamedTuple):
    """What a document was taken for, or how many rows of a table it gave for a platform."""

    source: str
    kind: str  # format, layout, guess, ignored, or a table
    value: str
    rows: int = 0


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
    skipped: list[tuple[str, str]] = field(default_factory=list)  # each unusable file, and why
    losses: list[str] = field(default_factory=list)  # bytes that could not be read
    tails: list[tuple[str, int]] = field(default_factory=list)  # where half-written records start
    last_rows: dict[str, list[int]] = field(default_factory=dict)  # of files that are not JSON
    columns_found: Counter[str] = field(default_factory=Counter)  # of those that the user named
    guesses: dict[str, str] = field(default_factory=dict)  # of columns, each with a file
    findings: list[Finding] = field(default_factory=list)  # only for a store to keep
    recognised: int = 0  # records and files in a known format

    COUNTS = ("read", "posts", "duplicates", "filtered", "other", "rejected")
    SHOWN = 10

    @classmethod
    def total(cls, ledgers: Iterable["Ledger"]) -> "Ledger":
        total = cls()
        for ledger in ledgers:
            total.add(ledger)
        return total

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
        skipped = [f"skipped {name}, which {seen}" for name, seen in self.skipped]
        return self.faults() + bad + _first(skipped)

    def guess(self) -> str:
        """One line, if the layout of any table was guessed."""
        if not self.guesses:
            return ""
        (columns, name), *others = sorted(self.guesses.items())
        more = f" and of {len(others):,} more" * bool(others)
        return (
            f"guessed the layout of {name} ({columns}){more}: "
            "`postcrunch explain source` shows it, and --column or --layout changes it"
        )

    def __str__(self) -> str:
        read, *parts = (f"{count:,} {name}" for name, count in self.counts().items())
        return f"{read} = {' + '.join(parts)}"


def _first(lines: list[str], total: int = 0) -> list[str]:
    shown = lines[: Ledger.SHOWN]
    rest = max(total, len(lines)) - len(shown)
    return [*shown, f"and {rest:,} more"] if rest and shown else shown
