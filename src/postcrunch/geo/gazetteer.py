"""A list of places and their regions, which resolves the place names in posts."""

import os
import re
from pathlib import Path

from postcrunch.geo import australia
from postcrunch.geo.gazetteer_file import Row, read_rows
from postcrunch.geo.matching import Candidate, Match, Resolution
from postcrunch.geo.place_index import PlaceIndex

__all__ = ["Candidate", "Gazetteer", "Resolution"]


class Gazetteer:
    def __init__(self, rows: list[Row]) -> None:
        self._index = PlaceIndex(rows)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Gazetteer":
        """Read sal.json, or a CSV of name, region and optional qualifier."""
        return cls(read_rows(Path(path)))

    def resolve(self, name: str, country: str | None = None) -> Resolution:
        """The region of a place name. `country` is the post's ISO code, if it has one."""
        return Match(self._index, country).resolve(name)

    def name_of(self, region: str) -> str:
        return australia.REGION_NAMES.get(region, region)

    def is_rural(self, region: str) -> bool:
        return re.fullmatch(r"\dr[a-z]{3}", region) is not None
