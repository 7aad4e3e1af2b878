"""Which columns are which fields: by the user's names, a layout's, then the usual that fit."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from postcrunch.dialects.base import Hints
from postcrunch.dialects.tables import cells, fitting
from postcrunch.dialects.tables.binding import SIGNS, Cell, Place
from postcrunch.dialects.tables.dates import Calendar, times
from postcrunch.dialects.tables.entities import ITEM_KEYS
from postcrunch.dialects.tables.fields import extracted
from postcrunch.dialects.tables.layout import FIELDS, Layout, Source
from postcrunch.dialects.tables.names import alike, spellings, usual_sources
from postcrunch.dialects.tables.sample import Sample, holds_objects, share

_ANY_LONG_NUMBERS = Source("*", fits=r"^\d{17,19}$")
_PLURAL = "tweets"  # it may name a count or a list of them, so it is a text only by its cells
_REFERENCES = ("reply_to_", "repost_of_", "quote_of_")


class Matching:
    """`found` has each field's cells, and `platforms` what those cells have shown."""

    def __init__(self, sample: Sample, layout: Layout, table: str, hints: Hints) -> None:
        self.sample, self.layout, self.table, self.hints = sample, layout, table, hints
        self.chosen = dict(hints.column) if table == "posts" else {}
        self._ignored = set(filter(None, map(sample.find, layout.ignore)))
        self._taken = set(self._ignored)
        self.platforms: list[str] = []
        self.found: dict[str, list[Cell]] = {field: [] for field in FIELDS[table]}
        for field, name in self.chosen.items():
            self._add(field, list(self._named(field, Source(name))))
        for field, sources in layout.columns:
            if field not in self.chosen:
                self._add(field, self._intact([x for y in sources for x in self._named(field, y)]))
        # A column that could be either is the author's handle rather than their name.
        for field in sorted(FIELDS[table], key=lambda x: x not in ("id", *SIGNS)):
            if not self.found[field]:
                self._add(field, self._usual(field))
        if table == "posts" and "id" not in self.chosen and not layout.sources("id"):
            self._find_tweet_ids()

    def _find_tweet_ids(self) -> None:
        """Under any name, they hold their rows' times."""
        has_ids = fitting.serves("id", self.first("id"))
        if has_ids or self.layout.is_ours or not self.found["created_at"]:
            return
        created = times(self.read("created_at"), Calendar(), quiet=True).values
        for cell in self._named("id", _ANY_LONG_NUMBERS):
            ids = cells.ids(self.sample.at(cell.places[0])).values
            if fitting.are_tweet_times(ids, created) and 2 * len(ids.unique()) > len(ids):
                self.found["id"] = []
                self._add("id", [cell])
                return

    def _add(self, field: str, found: list[Cell]) -> None:
        """The later ones fill the gaps of the earlier, so none follows one that has no gaps."""
        for cell in found:
            filled = self._filled(cell)
            if field.endswith("id") and len(filled) and not self.layout.is_ours:
                blank = fitting.blank_id(filled) if field.startswith(_REFERENCES) else ""
                cell = cell._replace(is_rounded=fitting.are_rounded(filled), blank=blank)
            self.found[field].append(cell)
            if not cell.source.pattern and not cell.when:
                self._taken.add(cell.places[0])
            if self._is_full(cell):
                break

    def _named(self, field: str, source: Source) -> Iterator[Cell]:
        place, when = self.sample.find(source.column), self.sample.find(source.when)
        if source.when and not when:
            return
        keys = ITEM_KEYS.get(field.removeprefix("original_"))
        is_empty = not place or not len(self.sample.filled(place))
        if keys is not None and is_empty and (spread := self.sample.numbered(source.column, keys)):
            yield Cell(tuple((x,) for x in spread), source, when or (), is_spread=True)
            return
        for cell in (Cell((x,), source, when or ()) for x in self._places(source)):
            if source.fits and share(self.sample.filled(cell.places[0]), source.fits) < 0.9:
                continue
            if source.platform and self._is_nearly_full(cell):
                self.platforms.append(source.platform)
            yield cell

    def _places(self, source: Source) -> list[Place]:
        """A name with a * says little, so such a column must have a value in most rows."""
        if "*" not in source.column or source.column in self.sample.names:
            return list(filter(None, [self.sample.find(source.column)]))
        barred = self._ignored if source.pattern else self._taken
        found = ((x,) for x in alike(source.column, self.sample.names))
        return [x for x in found if x not in barred and self._is_nearly_full(Cell((x,), source))]

    def _is_nearly_full(self, cell: Cell) -> bool:
        return len(self._filled(cell)) > 0.9 * len(self.sample.at(cell.places[0]))

    def _filled(self, cell: Cell) -> pa.Array:
        found = self.sample.filled(cell.places[0])
        return extracted(found, cell.source).drop_null() if cell.source.pattern else found

    def _is_full(self, cell: Cell) -> bool:
        return not cell.when and 0 < len(self._filled(cell)) == len(self.sample.at(cell.places[0]))

    def _usual(self, field: str) -> list[Cell]:
        """A * has many columns sampled, so it is tried only where the names give too little."""
        sources = usual_sources(self.table, field)
        named = [x for x in sources if "*" not in x.column]
        found = self._fitting(field, named)
        if len(named) == len(sources) or any(fitting.serves(field, self._filled(x)) for x in found):
            return found
        return self._fitting(field, sources)

    def _fitting(self, field: str, sources: Sequence[Source]) -> list[Cell]:
        named: dict[tuple[Place, str], Cell] = {}
        for cell in (x for source in sources for x in self._named(field, source)):
            named.setdefault((cell.places[0], cell.source.pattern), cell)
        found = [x for x in named.values() if x.source.pattern or x.places[0] not in self._taken]
        found = [x for x in found if x.places[0] not in self._ignored]
        if self.layout.is_ours and (own := [x for x in found if x.source == Source(field)]):
            return own
        filled = [x for x in found if len(self._filled(x))]
        fitted = self._intact([x for x in filled if fitting.fits(field, self._filled(x))])
        if field.endswith("handle"):
            fitted = [x for x in fitted if not fitting.are_names(self._filled(x))] or fitted
        if field == "id":
            return self._one_id(fitted) or fitted
        if not fitted and field in ("created_at", "text"):  # reading it will say what is wrong
            fitted = [x for x in filled if not holds_objects(self._filled(x))][:1]
            fitted = [x for x in fitted if x.source.column != _PLURAL]
        return [x for x in found if x in fitted or self._may_fill_later(x, bool(fitted))]

    def _may_fill_later(self, cell: Cell, has_rivals: bool) -> bool:
        [place] = cell.places
        if not len(self.sample.filled(place[:1])):
            return True
        return len(place) > 1 and not has_rivals and not len(self.sample.filled(place))

    def _intact(self, found: list[Cell]) -> list[Cell]:
        """Without the ids that have been through a float, if any other is left."""
        return [x for x in found if not fitting.are_ruined(self._filled(x))] or found

    def _one_id(self, found: list[Cell]) -> list[Cell]:
        """Another column that could be the id numbers something else, unless they agree."""
        linked = [x for x in found if x.source.platform and self._is_full(x)]
        best = linked[0] if linked else next(iter(found), None)
        return [x for x in found if best and self._agree(x, best)]

    def _agree(self, *both: Cell) -> bool:
        if both[0] is both[1]:
            return True
        texts = (extracted(self.sample.at(x.places[0]), x.source) for x in both)
        pairs = zip(*(cells.as_text(cells.ids(x).values).to_pylist() for x in texts), strict=True)
        same = [one.endswith(other) or other.endswith(one) for one, other in pairs if one and other]
        return sum(same) >= 0.9 * len(same) and not any(
            fitting.are_no_tweet_ids(self._filled(x)) for x in both
        )

    def first(self, field: str) -> pa.Array:
        """The filled cells of a field's main column."""
        found = (self._filled(x) for x in self.found.get(field, ()))
        return max(found, key=len, default=pa.nulls(0, pa.string()))

    def read(self, field: str) -> pa.Array:
        cell = max(self.found[field], key=lambda x: len(self._filled(x)))
        return extracted(self.sample.at(cell.places[0]), cell.source)

    def with_unseen(self, field: str) -> list[Cell]:
        found = self.found[field]
        if not self.sample.is_open or (found and self._is_full(found[-1]) and field != "text"):
            return found
        usual = (x for x in usual_sources(self.table, field) if x.column != _PLURAL)
        chosen = [Source(self.chosen[field])] if field in self.chosen else []
        sources = (*chosen, *self.layout.sources(field), *usual)
        names = (x.column for x in sources if not (x.pattern or x.fits or x.when))
        places = dict.fromkeys(
            x for y in names for x in spellings(y) if x[0] not in self.sample.names
        )
        own = (field,) * self.layout.is_ours
        places = dict.fromkeys([*(x for x in places if x == own), *places])
        return [*found, Cell(tuple(places), is_seen=False)] if places else found
