"""Matches one place name against a gazetteer, and records why."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from postcrunch.geo import australia
from postcrunch.geo.areas import overlap
from postcrunch.geo.names import key_of, parts_of
from postcrunch.geo.place_index import Entry, PlaceIndex

_JOINED = re.compile(r"[-\u2013/&]| and ")
# "Melbourne Cricket Ground (MCG)" and the council type in "Ballarat (C)" qualify nothing.
_ABBREVIATION = re.compile(r"(?<=\w )\((?:[A-Z]|(?!NSW|VIC|QLD|TAS|ACT|USA)[A-Z]{3,4})\)")
_MOST_PARTS = 8


@dataclass(frozen=True, slots=True)
class Candidate:
    name: str
    region: str
    kept: bool
    reason: str


@dataclass(frozen=True, slots=True)
class Resolution:
    region: str | None
    status: Literal["found", "unknown", "ambiguous"]
    steps: tuple[str, ...]
    candidates: tuple[Candidate, ...]


class Part(NamedTuple):
    text: str
    key: str
    areas: tuple[str, ...]  # the states or countries it may name


class Match:
    """The work of resolving one name: find entries, then let each qualifier rule some out."""

    def __init__(self, index: PlaceIndex, country: str | None) -> None:
        self._index = index
        self._country = country.strip().upper() if country else None
        self._steps: list[str] = []
        self._verdicts: dict[Entry, tuple[bool, str]] = {}

    def resolve(self, name: str) -> Resolution:
        regions = sorted(self._regions(name))
        status: Literal["found", "unknown", "ambiguous"]
        if len(regions) == 1:
            status, outcome = "found", f"The region is {regions[0]}."
        elif regions:
            status, outcome = "ambiguous", f"It is ambiguous: {' or '.join(regions)}."
        else:
            status, outcome = "unknown", "It has no region."
        candidates = [Candidate(e.name, e.region, *why) for e, why in self._verdicts.items()]
        region = regions[0] if status == "found" else None
        return Resolution(region, status, (*self._steps, outcome), tuple(candidates))

    def _regions(self, name: str) -> set[str]:
        if self._index.is_australian and self._country not in (None, *australia.COUNTRY_CODES):
            self._steps.append(f"The post's country is {self._country}, not Australia.")
            return set()
        parts = self._parse(name)
        if not parts:
            self._steps.append("The name is empty.")
            return set()
        if len(parts) == 1 and self._is_foreign_country(parts[0]):
            self._steps.append(f'"{parts[0].text}" alone is the name of a country.')
            return set()
        return self._narrowest(parts[0], parts[1:])

    def _parse(self, name: str) -> list[Part]:
        texts = parts_of(_ABBREVIATION.sub("", name))[-_MOST_PARTS:]
        if texts and self._index.is_australian:
            texts[-1:] = self._split_address(texts[-1])
        keys = map(key_of, texts)
        return [
            Part(text, key, self._index.areas_named(key))
            for text, key in zip(texts, keys, strict=True)
            if key
        ]

    def _split_address(self, text: str) -> list[str]:
        """Two parts for "Richmond VIC 3121", with no postcode."""
        words = text.split()
        if len(words[-1]) == 4 and words[-1].isdigit():
            words.pop()
        last = words[-1].lower() if len(words) > 1 else ""
        if len(last) <= 3 and last in australia.AREAS and not self._index.named(key_of(text)):
            return [" ".join(words[:-1]), words[-1]]
        return [" ".join(words)]

    def _is_foreign_country(self, part: Part) -> bool:
        unplaced = self._index.is_australian and not self._country
        return unplaced and part.key in australia.COUNTRY_NAMESAKES

    def _narrowest(self, subject: Part, qualifiers: list[Part]) -> set[str]:
        """The regions of `subject`, or failing that of the place that holds it."""
        if self._index.is_australian and subject.areas:
            return self._regions_of_state(subject, qualifiers)
        if " - " in subject.text and not self._index.named(subject.key):
            regions = self._joined(subject, qualifiers)
        else:
            regions = self._look_up(subject, qualifiers) or self._joined(subject, qualifiers)
        if regions or not qualifiers:
            return regions
        wider, *rest = qualifiers
        if not self._may_stand_in(wider, rest):
            return set()
        self._steps.append(f'Trying "{wider.text}", which holds it.')
        return self._narrowest(wider, rest)

    def _may_stand_in(self, wider: Part, rest: list[Part]) -> bool:
        """Not for "Copenhagen, Denmark", although Denmark is a town in Western Australia."""
        if self._index.is_australian:
            return self._at_home([wider, *rest])
        # With no type to go by, "Albany, New York" must not fall to the city of New York.
        return bool(rest) or not wider.areas

    def _at_home(self, qualifiers: list[Part]) -> bool:
        """Whether anything shows that the place is in an Australian gazetteer's country."""
        return self._index.is_australian and (
            self._country is not None
            or any(part.areas or self._index.is_well_known(part.key) for part in qualifiers[-1:])
        )

    def _regions_of_state(self, state: Part, qualifiers: list[Part]) -> set[str]:
        region = australia.ONLY_REGION.get(state.areas[0])
        if region in self._index.regions and all(part.areas for part in qualifiers):
            self._steps.append(f'"{state.text}" is a territory with only one region.')
            return {str(region)}
        self._steps.append(f'"{state.text}" is a state or country, which names no one region.')
        return set()

    def _look_up(self, subject: Part, qualifiers: list[Part]) -> set[str]:
        for way, entries in self._index.searches(subject.key, self._at_home(qualifiers)):
            if not entries:
                continue
            kept = self._sift(entries, qualifiers)
            found = f"{len(entries)} {'entry' if len(entries) == 1 else 'entries'}"
            self._steps.append(f'Looked up "{subject.text}" {way}: {found}, {len(kept)} kept.')
            if kept:
                return {entry.region for entry in kept}
        self._steps.append(f'No entry fits "{subject.text}".')
        return set()

    def _joined(self, subject: Part, qualifiers: list[Part]) -> set[str]:
        """The regions of twin towns, such as "Bowral - Mittagong"."""
        towns = [town.strip() for town in _JOINED.split(subject.text)]
        if not 1 < len(towns) <= _MOST_PARTS:
            return set()
        self._steps.append(f'"{subject.text}" may join several towns.')
        each = [self._look_up(Part(town, key_of(town), ()), qualifiers) for town in towns]
        known = [regions for regions in each if regions]
        if not known or (len(known) < len(each) and not self._at_home(qualifiers)):
            return set()
        return set.intersection(*known) or set.union(*known)

    def _sift(self, entries: list[Entry], qualifiers: list[Part]) -> list[Entry]:
        """The entries that fit every qualifier, and of those the ones that fit best."""
        fits = {entry: self._fit(entry, qualifiers) for entry in entries}
        best = max(score for score, _ in fits.values())
        kept = [entry for entry, (score, _) in fits.items() if score == best >= 0]
        for entry, (score, reason) in fits.items():
            self._verdicts[entry] = (score >= 0, reason)
            if 0 <= score < best:
                self._verdicts[entry] = (False, "another entry fits the qualifiers better")
        # "perth" beside "perth (tas.)" is the file's own word on what the bare name means.
        plain = [entry for entry in kept if not entry.qualifiers]
        if plain and len({key_of(parts_of(entry.name)[0]) for entry in kept}) == 1:
            for entry in set(kept) - set(plain):
                self._verdicts[entry] = (False, "the entry with no qualifier is the default")
            return plain
        return kept

    def _fit(self, entry: Entry, qualifiers: list[Part]) -> tuple[int, str]:
        """How strongly the qualifiers back `entry`, negative if one rules it out, and why."""
        if self._is_abroad(entry, qualifiers):
            return -1, f"not in the post's country, {self._country}"
        total, reasons = 0, []
        for at, part in enumerate(qualifiers):
            score, reason = self._fit_one(entry, part, qualifiers[at + 1 :])
            if score < 0:
                return score, reason
            total += score
            reasons.append(reason)
        return total, "; ".join(reasons) or "nothing rules it out"

    def _is_abroad(self, entry: Entry, qualifiers: list[Part]) -> bool:
        if self._index.is_australian or not self._country or not entry.areas:
            return False
        named = any(part.key in entry.qualifiers and len(part.key) > 2 for part in qualifiers)
        return not named and not overlap(entry.areas, [f"{self._country}/"])

    def _fit_one(self, entry: Entry, part: Part, wider: list[Part]) -> tuple[int, str]:
        if overlap(entry.areas, part.areas):
            return 3, f"in {part.text}"
        if part.key in entry.qualifiers or part.key == key_of(entry.region):
            return 3, f"listed under {part.text}"
        if self._index.is_australian and part.areas:
            return -1, f"not in {part.text}"
        towns = self._towns(part, wider)
        if any(town.region == entry.region for town in towns):
            return 2, f"in the same region as {part.text}"
        if self._index.is_well_known(part.key) and any(t.areas == entry.areas for t in towns):
            return 1, f"in the same state as {part.text}"
        if towns and not (part.areas and not entry.qualifiers):
            return -1, f"not in the same region as {part.text}"
        if self._at_home(wider) or not (entry.areas or entry.qualifiers):
            return 0, f'the gazetteer cannot check "{part.text}"'
        return -1, f'nothing puts it in "{part.text}"'

    def _towns(self, part: Part, wider: list[Part]) -> list[Entry]:
        """The entries that a qualifier such as "Melbourne" stands for."""
        states = [other.areas for other in wider if other.areas]
        keys = [key_of(town) for town in part.text.split(" - ")]
        for _, entries in (found for key in keys for found in self._index.searches(key, False)):
            towns = [e for e in entries if not e.areas or all(overlap(e.areas, s) for s in states)]
            if towns:
                return [town for town in towns if not town.qualifiers] or towns
        return []
