"""What `places`, `travellers` and `posts` share: each distinct place, resolved once."""

import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from postcrunch.analyses.post_counts import count_here
from postcrunch.engine.tables import Tables
from postcrunch.model import sql
from postcrunch.native.arrays import strings
from postcrunch.options.declaration import Declaration, Option

if TYPE_CHECKING:
    from postcrunch.geo.gazetteer import Candidate, Gazetteer

AS_WRITTEN = "with no gazetteer, a name is read as city, then state or country"


class Verdict(NamedTuple):
    status: str  # found, rural, ambiguous, unknown or none
    region: str | None = None
    name: str | None = None
    steps: Sequence[str] = ()
    candidates: Sequence["Candidate"] = ()


def _load_gazetteer(path: str | os.PathLike[str]) -> "Gazetteer":
    file = Path(path)
    return _loaded(file, file.stat().st_mtime_ns if file.is_file() else os.urandom(8))


@functools.lru_cache(2)
def _loaded(path: Path, version: Any) -> "Gazetteer":
    from postcrunch.geo.gazetteer import Gazetteer

    return Gazetteer.load(path)


@dataclass(frozen=True, kw_only=True)
class Regions(Declaration):
    gazetteer: Annotated[
        str | None,
        Option("sal.json, or a CSV of name, region and qualifier.", "FILE", is_input=True),
    ] = None
    level: Annotated[Literal["city", "country"], Option("With no gazetteer.")] = "city"

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self._gazetteer  # a wrong file is refused before the sources are read

    @functools.cached_property
    def _gazetteer(self) -> "Gazetteer | None":
        return _load_gazetteer(self.gazetteer) if self.gazetteer else None

    @property
    def place(self) -> list[str]:
        """The columns that name a post's place."""
        return ["place_name", "place_country"] + ["place_type"] * (not self.gazetteer)

    def within(self, db: Tables, regions: Sequence[str]) -> str:
        """A test of `posts`."""
        same = self.is_same_place("posts", "f")
        chosen = f"region in ({sql.literals(regions)})"
        return f"exists (from {self.resolved(db)} f where {chosen} and {same})"

    def verdict(self, name: str | None, country: str | None, kind: str | None = None) -> Verdict:
        """For the columns of `place`. The counts and every explanation come from here."""
        if not name and not country:
            return Verdict("none", steps=["The name is empty."])
        if not (gazetteer := self._gazetteer):
            from postcrunch.geo.world import world_place

            if found := world_place(name, kind, country, self.level):
                return Verdict(
                    "found", *found, [f"{AS_WRITTEN}: it names the {self.level} {found[1]}"]
                )
            return Verdict("unknown", steps=[f"{AS_WRITTEN}: it names no one {self.level}"])
        resolution = gazetteer.resolve(name or "", country)
        why = resolution.steps, resolution.candidates
        if not (region := resolution.region):
            return Verdict(resolution.status, None, None, *why)
        status = "rural" if gazetteer.is_rural(region) else "found"
        return Verdict(status, region, gazetteer.name_of(region), *why)

    def is_same_place(self, first: str, second: str) -> str:
        """A test of two tables' rows."""
        return " and ".join(f"{first}.{x} is not distinct from {second}.{x}" for x in self.place)

    def resolved(self, db: Tables) -> str:
        """The places, each with its posts and the status, region and name of its verdict."""

        def build() -> str:
            places = db.table(f"from {count_here(db, ', '.join(self.place))}")
            rows = zip(*(places[x].to_pylist() for x in self.place), strict=True)
            verdicts = [self.verdict(*row)[:3] for row in rows]
            for index, name in enumerate(Verdict._fields[:3]):
                places = places.append_column(name, strings(row[index] for row in verdicts))
            return db.register(places)

        return db.memo(("places", self.gazetteer, self.level), build)
