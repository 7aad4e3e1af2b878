"""What a run reads of its sources."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from postcrunch import model
from postcrunch.dialects import Hints
from postcrunch.model.kept import KEPT

Needs = Mapping[str, frozenset[str]]  # the columns wanted of each table

# Tables that can change which posts count. They have few rows, so every run reads them.
_ALWAYS = "deletions", "notices", "versions", "actors"
_WHOLE = *_ALWAYS, "local_ids"
KEYS = dict.fromkeys(model.SCHEMAS, "id") | {"edges": "source_id"}


def combined(*needs: Needs) -> Needs:
    names = dict.fromkeys(name for need in needs for name in need)
    return {name: frozenset().union(*(need.get(name, ()) for need in needs)) for name in names}


@dataclass(frozen=True)
class Sieve:
    """A post that fails this SQL test, which reads these columns, need not be read further."""

    test: str
    columns: tuple[str, ...]


@dataclass(frozen=True)
class Projection:
    """All that a worker must know to read as every other does."""

    needs: tuple[tuple[str, tuple[str, ...]], ...]
    hints: Hints
    tag_rule: str
    period: tuple[datetime | None, datetime | None] = None, None  # posts outside it may go unread
    sieve: Sieve | None = None

    @classmethod
    def of(cls, needs: Needs, hints: Hints, tag_rule: str) -> "Projection":
        tables = dict.fromkeys(("posts", *_ALWAYS), frozenset[str]()) | dict(needs)
        tables |= {x: frozenset(model.SCHEMAS[x].names[1:]) for x in _WHOLE if x in tables}
        wanted = ((name, tuple(sorted(x | {KEYS.get(name, "")}))) for name, x in tables.items())
        own = tuple(sorted(x.removeprefix(KEPT) for x in tables["posts"] if x.startswith(KEPT)))
        return cls(tuple(sorted(wanted)), replace(hints, keep=own), tag_rule)

    @property
    def of_posts(self) -> tuple[str, ...]:
        return dict(self.needs)["posts"]

    def without(self, columns: frozenset[str]) -> "Projection":
        """Of posts."""
        fewer = tuple(x for x in self.of_posts if x not in columns)
        return replace(self, needs=tuple((dict(self.needs) | {"posts": fewer}).items()))

    def covers(self, other: "Projection") -> bool:
        mine = dict(self.needs)
        return all(name in mine and set(wanted) <= set(mine[name]) for name, wanted in other.needs)
