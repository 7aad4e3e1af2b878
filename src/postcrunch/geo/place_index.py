"""A gazetteer's entries, and the ways to look a name up among them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from postcrunch.geo import areas, australia
from postcrunch.geo.gazetteer_file import Row
from postcrunch.geo.names import key_of, parts_of

_LONGEST_NAME = 80
_CENTRES = ("city", "central")
# Words that a town's name gains or loses from one list to the next.
_DESCRIPTORS = _CENTRES + tuple(
    key_of(
        "north south east west upper lower greater old the town township village estate shire "
        "cbd airport beach bay heads head harbour point island valley heights park lake port mount"
    ).split()
)


class Entry(NamedTuple):
    name: str
    region: str
    qualifiers: tuple[str, ...]  # keys
    areas: tuple[str, ...]  # the states it may be in; none if the file does not say


class PlaceIndex:
    def __init__(self, rows: list[Row]) -> None:
        self.regions = {region for _, region, _ in rows}
        self.is_australian = self.regions <= australia.REGION_NAMES.keys()
        self._by_name: dict[str, list[Row]] = {}
        self._by_district: dict[str, list[Row]] = {}
        self._entries: dict[Row, Entry] = {}
        for row in rows:
            name = row[0].partition("(")[0].partition(",")[0]
            self._by_name.setdefault(key_of(name), []).append(row)
            if self.is_australian and " - " in row[0][len(name) :]:  # "alison (dungog - nsw)"
                self._by_district.setdefault(_qualifiers(row)[0], []).append(row)
        self._by_name.pop("", None)
        self._aliases = australia.CAPITALS | australia.DISTRICTS if self.is_australian else {}

    def areas_named(self, key: str) -> tuple[str, ...]:
        return australia.AREAS.get(key, ()) if self.is_australian else areas.areas_named(key)

    def is_well_known(self, key: str) -> bool:
        """Whether the name is safe to trust with no state or country beside it."""
        return key in self._aliases

    def named(self, *keys: str) -> list[Entry]:
        return [self._entry(row) for key in keys for row in self._by_name.get(key, ())]

    def searches(self, key: str, at_home: bool) -> Iterator[tuple[str, list[Entry]]]:
        """What each way of looking finds, the surest first.

        The loose ways need `at_home`: evidence that the place is in the gazetteer's country.
        """
        yield "by name", self.named(key)
        if not self.is_australian:
            return
        yield "as a well-known district", self._aliased(key)
        yield "as a town centre", self.named(*(f"{key} {word}" for word in _CENTRES))
        if at_home:
            yield "with other spacing", self.named(*_respaced(key[:_LONGEST_NAME]))
            district = self._by_district.get(key, ())
            yield "as a district in the gazetteer", [self._entry(row) for row in district]
        words = key.split()
        core = " ".join(word for word in words if word not in _DESCRIPTORS)
        if at_home and core:
            yield f'as "{core}"', self.named(core) or self._aliased(core)
            longer = [f"{core} {word}" for word in _DESCRIPTORS]
            longer += [f"{word} {core}" for word in _DESCRIPTORS]
            yield f'as "{core}" with a word such as North or Beach', self.named(*longer)
        phrases = dict.fromkeys(words + [" ".join(two) for two in pairwise(words)])
        yield "by a city in its name", [entry for text in phrases for entry in self._aliased(text)]

    def _aliased(self, key: str) -> list[Entry]:
        region = self._aliases.get(key)
        return [self._entry((key, region, ""))] if region and region in self.regions else []

    def _entry(self, row: Row) -> Entry:
        """Entries are made on first use: a dump names few of a gazetteer's places."""
        if row not in self._entries:
            name, region, column = row
            qualifiers = _qualifiers(row)
            within = self._areas_of(region, qualifiers)
            name = ", ".join([name, *parts_of(column)])
            self._entries[row] = Entry(name, region, qualifiers, within)
        return self._entries[row]

    def _areas_of(self, region: str, qualifiers: tuple[str, ...]) -> tuple[str, ...]:
        if self.is_australian:
            return australia.STATE_OF_REGION[region]
        groups = [group for group in map(self.areas_named, qualifiers) if group]
        agreed = [
            a for group in groups for a in group if all(areas.overlap([a], g) for g in groups)
        ]
        return tuple(a for a in agreed if not any(b != a and b.startswith(a) for b in agreed))


def _respaced(key: str) -> list[str]:
    """`key` with one space more or less: "glasshouse" is also "glass house"."""
    return [
        key[:at] + (key[at + 1 :] if key[at] == " " else " " + key[at:])
        for at in range(2, len(key) - 2)
    ]


def _qualifiers(row: Row) -> tuple[str, ...]:
    parts = parts_of(row[0])[1:] + parts_of(row[2])
    return tuple(key_of(piece) for part in parts for piece in part.split(" - "))
