"""What `places` and `travellers` share: each distinct place, resolved once to its region."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from postcrunch import sql
from postcrunch.analyses.base import Ranking, of_posts
from postcrunch.engine.options import one_of
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run
from postcrunch.native.arrays import strings, table_of

if TYPE_CHECKING:
    from postcrunch.geo.gazetteer import Gazetteer


class Verdict(NamedTuple):
    status: str  # found, rural, ambiguous, unknown or none
    region: str | None = None
    name: str | None = None


def load_gazetteer(path: str | os.PathLike[str]) -> "Gazetteer":
    file = Path(path)
    return _loaded(file, file.stat().st_mtime_ns if file.is_file() else os.urandom(8))


@functools.lru_cache(2)
def _loaded(path: Path, version: Any) -> "Gazetteer":
    from postcrunch.geo.gazetteer import Gazetteer

    return Gazetteer.load(path)


@dataclass
class Regional(Ranking):
    gazetteer: str | None = None
    level: str = "city"

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("level", self.level, "city", "country")
        self._gazetteer = load_gazetteer(self.gazetteer) if self.gazetteer else None
        self.place = ["place_name", "place_country"] + ["place_type"] * (not self.gazetteer)

    def needs(self) -> Needs:
        return of_posts(*self.place)

    def within(self, run: Run, regions: list[str]) -> str:
        """A test of `posts`."""
        same = " and ".join(f"posts.{x} is not distinct from f.{x}" for x in self.place)
        chosen = f"region in ({sql.literals(regions)})"
        return f"exists (from {self.resolved(run)} f where {chosen} and {same})"

    def _resolve(self, name: str | None, country: str | None, kind: str | None = None) -> Verdict:
        if not name and not country:
            return Verdict("none")
        if not (gazetteer := self._gazetteer):
            from postcrunch.geo.world import world_place

            found = world_place(name, kind, country, self.level)  # type: ignore[arg-type]
            return Verdict("found", *found) if found else Verdict("unknown")
        resolution = gazetteer.resolve(name or "", country)
        if not (region := resolution.region):
            return Verdict(resolution.status)
        return Verdict(
            "rural" if gazetteer.is_rural(region) else "found", region, gazetteer.name_of(region)
        )

    def resolved(self, run: Run) -> str:
        """This rank's places, each with its posts and the fields of its verdict."""
        key = "places", self.gazetteer, self.level
        if key not in run.shared:
            places = run.table(
                f"select {', '.join(self.place)}, count(*) as posts from posts group by all"
            )
            verdicts = [
                self._resolve(*row)
                for row in zip(*(places[x].to_pylist() for x in self.place), strict=True)
            ]
            columns = {
                x: strings(row[i] for row in verdicts) for i, x in enumerate(Verdict._fields)
            }
            given: dict[str, pa.Array] = {name: places[name] for name in places.schema.names}
            run.shared[key] = run.register(table_of(**given, **columns))
        return run.shared[key]
