"""What a run reads of its sources."""

from collections.abc import Mapping
from dataclasses import dataclass

from postcrunch import model
from postcrunch.dialects import Hints

Needs = Mapping[str, frozenset[str]]  # the columns wanted of each table

KEYS = dict.fromkeys(model.SCHEMAS, "id") | {"edges": "source_id"}


def combined(*needs: Needs) -> Needs:
    names = dict.fromkeys(name for need in needs for name in need)
    return {name: frozenset().union(*(need.get(name, ()) for need in needs)) for name in names}


@dataclass(frozen=True)
class Projection:
    """All that a worker must know to read as every other does."""

    needs: tuple[tuple[str, tuple[str, ...]], ...]
    hints: Hints
    tag_rule: str

    @classmethod
    def of(cls, needs: Needs, hints: Hints, tag_rule: str) -> "Projection":
        tables = {"posts": frozenset(), "deletions": frozenset(), **needs}
        wanted = ((name, tuple(sorted(x | {KEYS.get(name, "")}))) for name, x in tables.items())
        return cls(tuple(wanted), hints, tag_rule)
