"""Binding a file: the user's names go first, then a layout's, then the usual ones that fit."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence

import pyarrow as pa

from postcrunch.dialects import tweets
from postcrunch.dialects.base import Hints
from postcrunch.dialects.tables import cells, dates, fitting
from postcrunch.dialects.tables.binding import LISTS, SIGNS, Binding, Cell, Place
from postcrunch.dialects.tables.dates import Calendar
from postcrunch.dialects.tables.fields import extracted, kinds_of
from postcrunch.dialects.tables.layout import FIELDS, Layout, Source, exporters, general, plain
from postcrunch.dialects.tables.literal_kernel import NULL_WORDS
from postcrunch.dialects.tables.sample import Sample, holds_objects, share
from postcrunch.errors import InputError
from postcrunch.model.identity import UNKNOWN_PLATFORM

NO_LAYOUT = Layout("")
_REFERENCES = ("reply_to_id", "repost_of_id", "quote_of_id", "reply_to_author_id")
_ORDERS = {"": "", "day-first": "dmy", "month-first": "mdy"}


def usual_sources(table: str, field: str) -> tuple[Source, ...]:
    listed = general(table).sources(field)
    return listed if Source(field) in listed else (Source(field), *listed)


def usual_keys(field: str) -> list[str]:
    return [x.column for x in usual_sources("posts", field) if not (x.pattern or x.fits)]


def recognised(names: Sequence[str]) -> Layout:
    """The layout with the longest sign that these names show."""
    present, best, most = set(map(plain, names)), NO_LAYOUT, 0
    for layout in exporters():
        for sign in layout.signs:
            if len(sign) > most and present.issuperset(map(plain, sign)):
                best, most = layout, len(sign)
    return best


@functools.lru_cache(8)
def _fields_by_name(hints: Hints) -> dict[str, set[tuple[str, str]]]:
    """For each name, and each name's first step, the tables and fields that it may be."""
    found: dict[str, set[tuple[str, str]]] = {}
    named = [("posts", field, name) for field, name in hints.column]
    for table, fields in FIELDS.items():
        sources = ((x, y) for x in fields for y in usual_sources(table, x))
        named += ((table, x, y.column) for x, y in sources if not y.fits)
    for layout in filter(None, [hints.layout]):
        named += ((layout.table, x, y.column) for x, sources in layout.columns for y in sources)
    for table, field, name in named:
        found.setdefault(plain(name), set()).add((table, field))
    for field, name in hints.column:
        found.setdefault(plain(name.partition(".")[0]), set()).add(("posts", field))
    return found


def known_names(hints: Hints) -> set[str]:
    return set(_fields_by_name(hints))


def fields_named(header: Sequence[str], hints: Hints) -> int:
    """How many of these cells name a field, or 0 if they cannot head a table."""
    known = _fields_by_name(hints)
    named = [known[x] for x in set(map(plain, header)) if x in known]
    found = {table: {y for x in named for kind, y in x if kind == table} for table in FIELDS}
    if any(_is_usable(*x) for x in found.items()) or (len(header) > 2 and recognised(header).name):
        return max(len(named), 1)
    return 0


def _is_usable(table: str, fields: set[str]) -> bool:
    if table == "posts":
        return "text" in fields or ("id" in fields and not fields.isdisjoint(SIGNS))
    if table == "accounts":
        return fields >= {"id", "handle", "followers"}
    return fields >= {"platform", "kind", "source_id"}


def bind(sample: Sample, hints: Hints) -> Binding | None:
    """None if the sample is no table of the model's."""
    layout = hints.layout or recognised(sample.names)
    found = _Binder(sample, layout, layout.table, hints).binding()
    if not layout.name and not found.has("text"):
        users = _Binder(sample, layout, "accounts", hints).binding()
        if _is_usable("accounts", set(users.seen())):
            return users
    is_usable = _is_usable(found.table, set(found.seen())) or found.table != "posts"
    return found if is_usable else None


def bind_table(name: str, sample: Sample, hints: Hints) -> Binding:
    """A table, unlike a JSON record, must have every column that the user has named."""
    among = ", ".join(sample.names)
    for _, wanted in hints.column:
        if not sample.find(wanted):
            raise InputError(f'{name}: no column "{wanted}" among {among}')
    if not (found := bind(sample, hints)):
        raise InputError(
            f"{name}: no column of text among {among}. Name it with --column text=NAME"
        )
    return found


def bind_doubted(sample: Sample, hints: Hints) -> Binding | None:
    """For records with a platform's keys, if they say something that its dialect would not read."""
    found = bind(sample, hints)
    if not found or not found.has("text"):
        return None
    seen = found.seen()
    has_lists = any(len(cell.places[0]) == 1 for x in LISTS for cell in seen.get(x, ()))
    is_numbered = any(share(sample.filled(x.places[0]), r"^\d+$") > 0.5 for x in seen.get("id", ()))
    if hints.layout or has_lists or found.has("author_handle") or not is_numbered:
        return dataclasses.replace(found, overrules=True)
    return None


@functools.lru_cache(32)
def unsampled(hints: Hints, layout: Layout = NO_LAYOUT) -> Binding:
    """For JSON records of which the start of their file showed none."""
    return _Binder(Sample.of_records([]), layout, layout.table, hints).binding()


def spellings(name: str) -> tuple[Place, ...]:
    """A name in JSON is a key, or dotted keys."""
    return tuple(dict.fromkeys([(name,), tuple(name.split("."))]))


class _Binder:
    def __init__(self, sample: Sample, layout: Layout, table: str, hints: Hints) -> None:
        self._sample, self._layout, self._table, self._hints = sample, layout, table, hints
        self._chosen = dict(hints.column) if table == "posts" else {}
        self._taken = set(filter(None, map(sample.find, layout.ignore)))
        self._platforms: list[str] = []  # as the cells show them
        self._found: dict[str, list[Cell]] = {field: [] for field in FIELDS[table]}
        for field, name in self._chosen.items():
            self._add(field, list(self._named(Source(name))))
        for field, sources in layout.columns:
            if field not in self._chosen:
                self._add(field, self._intact([x for y in sources for x in self._named(y)]))
        # A column that could be either is the author's handle rather than their name.
        for field in sorted(FIELDS[table], key=lambda x: x not in ("id", *SIGNS)):
            if not self._found[field]:
                self._add(field, self._usual(field))

    def _add(self, field: str, found: list[Cell]) -> None:
        """The later ones fill the gaps of the earlier, so none follows one that has no gaps."""
        for cell in found:
            filled = self._filled(cell)
            if field.endswith("id") and len(filled) and not self._layout.is_ours:
                blank = fitting.blank_id(filled) if field in _REFERENCES else ""
                cell = cell._replace(is_rounded=fitting.are_rounded(filled), blank=blank)
            self._found[field].append(cell)
            if not cell.source.pattern and not cell.when:
                self._taken.add(cell.places[0])
            if self._is_full(cell):
                break

    def _named(self, source: Source) -> Iterator[Cell]:
        place, when = self._sample.find(source.column), self._sample.find(source.when)
        if not place or (source.when and not when):
            return
        cell, given = Cell((place,), source, when or ()), self._sample.filled(place)
        if source.fits and share(given, source.fits) < 0.9:
            return
        if source.platform and len(self._filled(cell)) > 0.9 * len(self._sample.at(place)):
            self._platforms.append(source.platform)
        yield cell

    def _filled(self, cell: Cell) -> pa.Array:
        found = self._sample.filled(cell.places[0])
        return extracted(found, cell.source).drop_null() if cell.source.pattern else found

    def _is_full(self, cell: Cell) -> bool:
        return not cell.when and 0 < len(self._filled(cell)) == len(self._sample.at(cell.places[0]))

    def _usual(self, field: str) -> list[Cell]:
        sources = usual_sources(self._table, field)
        named = {(x.places, x.source.pattern): x for y in reversed(sources) for x in self._named(y)}
        found = sorted(named.values(), key=lambda x: sources.index(x.source))
        found = [x for x in found if x.source.pattern or x.places[0] not in self._taken]
        if self._layout.is_ours and (own := [x for x in found if x.source == Source(field)]):
            return own
        filled = [x for x in found if len(self._filled(x))]
        fitted = self._intact([x for x in filled if fitting.fits(field, self._filled(x))])
        if field.endswith("handle"):
            fitted = [x for x in fitted if not fitting.are_names(self._filled(x))] or fitted
        if field == "id":
            return self._one_id(fitted) or fitted
        if not fitted and field in ("created_at", "text"):  # reading it will say what is wrong
            fitted = [x for x in filled if not holds_objects(self._filled(x))][:1]
        return [x for x in found if x in fitted or self._may_fill_later(x, bool(fitted))]

    def _may_fill_later(self, cell: Cell, has_rivals: bool) -> bool:
        [place] = cell.places
        if not len(self._sample.filled(place[:1])):
            return True
        return len(place) > 1 and not has_rivals and not len(self._sample.filled(place))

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
        texts = (extracted(self._sample.at(x.places[0]), x.source) for x in both)
        pairs = zip(*(cells.as_text(cells.ids(x).values).to_pylist() for x in texts), strict=True)
        same = [one.endswith(other) or other.endswith(one) for one, other in pairs if one and other]
        return sum(same) >= 0.9 * len(same) and not any(
            fitting.are_no_tweet_ids(self._filled(x)) for x in both
        )

    def _first(self, field: str) -> pa.Array:
        """The filled cells of a field's main column."""
        found = (self._filled(x) for x in self._found.get(field, ()))
        return max(found, key=len, default=pa.nulls(0, pa.string()))

    def _read(self, field: str) -> pa.Array:
        cell = max(self._found[field], key=lambda x: len(self._filled(x)))
        return extracted(self._sample.at(cell.places[0]), cell.source)

    def binding(self) -> Binding:
        layout, prefix = (
            self._layout,
            self._layout.id_prefix or fitting.id_prefix(self._first("id")),
        )
        calendar = self._calendar(prefix)
        platform = layout.platform or self._platform(prefix, calendar)
        form = "typed" if platform == "bluesky" else "entities"
        stated = (x for x in LISTS if self._found.get(x))
        found = Binding(
            layout=layout.name,
            table=self._table,
            platform=platform,
            fields=tuple((x, tuple(y)) for x in self._found if (y := self._with_unseen(x))),
            chosen=tuple(self._chosen),
            stated=tuple(x for x in stated if layout.name or self._is_stated(x)),
            nulls=layout.nulls or self._nulls(),
            id_prefix=prefix,
            text=layout.text or fitting.text_form(self._first("text")) or form,
            line_break=layout.line_break * (not self._sample.is_open),
            calendar=calendar,
            text_marks_reposts=not self._marks_reposts(),
            ragged=layout.ragged,
            is_ours=layout.is_ours,
        )
        if layout.text_marks_reposts is None:
            return found
        return dataclasses.replace(found, text_marks_reposts=layout.text_marks_reposts)

    def _with_unseen(self, field: str) -> list[Cell]:
        found = self._found[field]
        if not self._sample.is_open or (found and self._is_full(found[-1]) and field != "text"):
            return found
        usual = usual_sources(self._table, field)
        chosen = [Source(self._chosen[field])] if field in self._chosen else []
        sources = (*chosen, *self._layout.sources(field), *usual)
        names = (x.column for x in sources if not (x.pattern or x.fits or x.when))
        places = dict.fromkeys(
            x for y in names for x in spellings(y) if x[0] not in self._sample.names
        )
        own = (field,) * self._layout.is_ours
        places = dict.fromkeys([*(x for x in places if x == own), *places])
        return [*found, Cell(tuple(places), is_seen=False)] if places else found

    def _is_stated(self, field: str) -> bool:
        return not self._sample.is_open and bool(len(self._first(field)))

    def _nulls(self) -> tuple[str, ...]:
        """Someone may be called NA, so it is a null only in a table that uses it as one."""
        if self._layout.is_ours:
            return ()
        others = (y for x, y in self._found.items() if x not in ("text", "author_handle") and y)
        texts = (self._sample.at(x[0].places[0]) for x in others)
        used = {y for x in texts if cells.is_text(x) for y in x.unique().to_pylist()}
        return tuple(x for x in NULL_WORDS if x in used)

    def _calendar(self, prefix: str) -> Calendar:
        calendar = Calendar(_ORDERS[self._layout.dates], zones=self._layout.zones)
        if self._hints.date_format or calendar.order or not len(self._first("created_at")):
            return calendar.told(self._hints.date_format)
        if (order := dates.order_shown(self._first("created_at"))) is None:
            tried = (calendar._replace(order=x) for x in ("dmy", "mdy"))
            fitted = [x.order for x in tried if self._has_tweet_times(prefix, x)]
            order = fitted[0] if len(fitted) == 1 else ""
        return calendar._replace(order=order)

    def _has_tweet_times(self, prefix: str, calendar: Calendar) -> bool:
        if not (self._found.get("id") and self._found.get("created_at")):
            return False
        times = dates.times(self._read("created_at"), calendar, quiet=True).values
        return fitting.are_tweet_times(cells.ids(self._read("id"), prefix).values, times)

    def _platform(self, prefix: str, calendar: Calendar) -> str:
        if self._platforms:
            return self._platforms[0]
        present = set(map(plain, self._sample.names))
        if (
            any(present.issuperset(map(plain, x)) for x in general("posts").signs)
            or self._has_tweet_times(prefix, calendar)
            or share(self._first("text"), r"https?://t\.co/") > 0.1
        ) and not fitting.are_no_tweet_ids(self._first("id")):
            return tweets.PLATFORM
        return UNKNOWN_PLATFORM

    def _marks_reposts(self) -> bool:
        """A column that marks none, as Tweepy's `retweeted` does, is no evidence."""
        kinds = kinds_of(self._first("kind")).to_pylist()
        marked = cells.flags(self._first("is_repost")).true_count
        return bool(marked or "repost" in kinds or len(self._first("repost_of_id")))
