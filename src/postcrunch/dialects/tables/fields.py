"""A binding's fields as columns, over the rows of a sheet or over flat JSON records."""

import functools
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.dialects import values
from postcrunch.dialects.tables import cells, dates, nested
from postcrunch.dialects.tables.binding import Binding, Cell, Place
from postcrunch.dialects.tables.cells import Read
from postcrunch.dialects.tables.layout import Source, plain
from postcrunch.errors import InputError
from postcrunch.native import Bools, Int32s
from postcrunch.native.arrays import list_offsets, string, strings, to_arrow, to_lists, to_numpy
from postcrunch.scan import Column, Path, Term, Test, apply
from postcrunch.scan.terms import Evaluation

RUINED_IDS = "ids were ruined by a spreadsheet (as in 1.45E+18), so they identify nothing"
_KIND_WORDS = {
    "repost": "repost reposted retweet retweeted rt reblog boost share",
    "reply": "reply replied repliedto replyto repliesto",
    "quote": "quote quoted quotetweet quotedtweet",
    "bookmark": "bookmark",
}
_KINDS = {word: kind for kind, words in _KIND_WORDS.items() for word in words.split()}
Columns = dict[str, Column | None]


class Rows(Protocol):
    rows: Path
    number: Column  # that tells a row from the others of its file

    def value(self, places: Sequence[Place], *, is_list: bool = False) -> Column:
        """The cell at the first of these places that has one."""

    def say(self, places: Sequence[Place], nulls: tuple[str, ...]) -> Test:
        """Whether any of these cells is filled."""

    def keep(self, test: Test) -> "Rows": ...

    def unguarded(self, cell: Column) -> Column:
        """A cell of our own exports, as it was before it was made safe for spreadsheets."""


def extracted(given: pa.Array, source: Source) -> pa.Array:
    if not source.pattern:
        return given
    texts = cells.as_text(given)
    try:
        texts = cells.without(texts, ~cells.has(texts, source.pattern))
        if source.template == r"\0" or texts.null_count == len(texts):
            return texts
        return pc.replace_substring_regex(texts, f"(?s)^.*?(?:{source.pattern}).*", source.template)
    except pa.ArrowInvalid as error:
        raise InputError(f'--layout: the pattern of "{source.column}": {error}') from error


def _side_by_side(*items: pa.Array) -> pa.Array:
    spaced = pc.binary_join_element_wise(
        *map(cells.bare, items), string(" "), null_handling="replace"
    )
    return cells.words(spaced)


def kinds_of(given: pa.Array) -> pa.Array:
    """Null for a plain post, and for a word that says nothing of it."""
    return cells.by_spelling(given, lambda x: strings(_KINDS.get(plain(y)) for y in x.to_pylist()))


def differ(_: Evaluation, one: pa.Array, other: pa.Array) -> Bools:
    if one.type != other.type:
        one, other = cells.as_text(one), cells.as_text(other)
    return to_numpy(pc.not_equal(one, other))


def lists_where(lists: pa.Array, kept: Bools) -> pa.Array:
    return to_lists(list_offsets(lists), lists.values, cells.is_given(lists) & kept)


def coalesced(one: pa.Array, other: pa.Array) -> pa.Array:
    """Ids are integers only if all are."""
    if other.null_count == len(other):
        return one
    if one.null_count == len(one):
        return other
    if one.type != other.type:
        one, other = cells.as_text(one), cells.as_text(other)
    return pc.coalesce(one, other)


def first_of(*columns: Column | None) -> Column | None:
    """As `values.either`, but one is read only if those before it leave a gap."""
    if len(given := [x for x in columns if x]) <= 1:
        return next(iter(given), None)
    first, *rest = given

    def compute(tape: Evaluation, found: pa.Array) -> pa.Array:
        for column in rest:
            found = coalesced(found, tape[column]) if found.null_count else found
        return found

    column = Column(compute, first)
    column.may_use = tuple(rest)
    return column


class Fields:
    """Each method gives None for a field that the table lacks."""

    def __init__(self, source: Rows, binding: Binding) -> None:
        self.source, self.binding, self.rows = source, binding, source.rows
        self._read_id = functools.cache(self._id_and_bad)
        self.word, self.handle = functools.cache(self._word), functools.cache(self._handle)
        self._read_time = functools.cache(self._time_and_bad)

    def _cell(self, cell: Cell, is_list: bool) -> Column:
        found = self.source.value(cell.places, is_list=is_list)
        if cell.is_spread:
            found = apply(_side_by_side, *(self.source.value([x]) for x in cell.places))
        if self.binding.is_ours:
            found = self.source.unguarded(found)
        if cell.when:
            among = strings(x.lower() for x in cell.source.among)
            applies = apply(cells.lower_words, self.source.value([cell.when]))
            found = values.only(found, Test(lambda _, x: to_numpy(pc.is_in(x, among)), applies))
        return apply(lambda x: extracted(x, cell.source), found) if cell.source.pattern else found

    def _read(
        self, field: str, convert: Callable[..., Read], *more: Term, is_list: bool = False
    ) -> Term | None:
        """A `Read` of the first cell that has a value. `convert` is given the `Cell` too."""
        found = [
            Term(lambda _, *x, cell=cell: convert(cell, *x), self._cell(cell, is_list), *more)
            for cell in self.binding.cells(field)
        ]
        if len(found) <= 1:
            return next(iter(found), None)

        def compute(tape: Evaluation, read: Read) -> Read:
            for later in found[1:]:
                if read.values.null_count:
                    other, bad = tape[later]
                    if bad is not None and read.bad is not None:
                        bad = bad | read.bad
                    read = Read(coalesced(read.values, other), read.bad if bad is None else bad)
            return read

        term = Term(compute, found[0])
        term.may_use = tuple(found[1:])
        return term

    def _counted(self, read: Term | None, label: str) -> Column | None:
        def compute(tape: Evaluation, found: Read, rows: Int32s) -> pa.Array:
            if label and found.bad is not None:
                lost = found.bad & ~cells.is_given(found.values) & (rows != 0)
                tape.bad_values += {label: int(np.count_nonzero(lost))}
            return found.values

        return Column(compute, read, self.rows) if read else None

    def plain(
        self, field: str, convert: Callable[[pa.Array], pa.Array], *, is_list: bool = False
    ) -> Column | None:
        """For a conversion that has no bad values."""
        return self._counted(self._read(field, lambda _, x: Read(convert(x)), is_list=is_list), "")

    def _id_and_bad(self, field: str) -> Term | None:
        def convert(cell: Cell, given: pa.Array) -> Read:
            if self.binding.is_ours and cells.is_text(given):
                return Read(cells.words(given, trim=""))
            found, bad = cells.ids(given, self.binding.id_prefix, are_rounded=cell.is_rounded)
            if cell.blank:
                found = values.masked(found, ~cells.has(cells.as_text(found), f"^{cell.blank}$"))
            return Read(found, bad)

        return self._read(field, convert)

    def id(self, field: str, *, quiet: bool = False) -> Column | None:
        return self._counted(self._read_id(field), "" if quiet else RUINED_IDS)

    def refers(self, field: str) -> Test | None:
        """A ruined id still shows that there is one."""

        def compute(_: Evaluation, read: Read) -> Bools:
            return cells.is_given(read.values) | (False if read.bad is None else read.bad)

        return Test(compute, found) if (found := self._read_id(field)) else None

    def _word(self, field: str) -> Column | None:
        def convert(given: pa.Array) -> pa.Array:
            if self.binding.is_ours and field not in ("platform", "kind"):
                return cells.as_text(given)
            found = cells.words(given, self.binding.nulls, *[""] * field.endswith("text"))
            escape = self.binding.line_break
            return pc.replace_substring(found, escape, "\n") if escape else found

        return self.plain(field, convert)

    def _handle(self, field: str) -> Column | None:
        trim = "" if self.binding.is_ours else cells.SPACES
        return self.plain(field, lambda x: cells.handles(x, self.binding.nulls, trim))

    def flag(self, field: str, *, unclear: bool = True) -> Column | None:
        return self.plain(field, lambda x: cells.flags(x, unclear))

    def time(self, field: str, *, quiet: bool = False) -> Column | None:
        if quiet or not (found := self._read_time(field, True)):
            return self._counted(self._read_time(field, True), "")
        strict = self._read_time(field, False)
        assert strict
        # Only a time that was not read can be an ambiguous one.
        read = Term(lambda tape, x: x if x.bad is None or not x.bad.any() else tape[strict], found)
        read.may_use = (strict,)
        return self._counted(read, field)

    def _time_and_bad(self, field: str, quiet: bool) -> Term | None:
        clock, zone = (self.word(x) if field == "created_at" else None for x in ("clock", "zone"))
        has_clock, has_zone = (
            self.binding.has(x) and field == "created_at" for x in ("clock", "zone")
        )
        more = [x for x, is_used in ((clock, has_clock), (zone, has_zone)) if x and is_used]

        def convert(_: Cell, given: pa.Array, *later: pa.Array) -> Read:
            if has_clock and not pa.types.is_timestamp(given.type):
                given = dates.joined(given, *later)
            offsets = later[-1] if has_zone else None
            return dates.times(given, self.binding.calendar, offsets, quiet=quiet)

        return self._read(field, convert, *more)

    def items(self, field: str, convert: Callable[[pa.Array], pa.Array]) -> Column | None:
        """Lists. `convert` takes all their items at once, and gives null for one to leave out."""

        def read(given: pa.Array) -> pa.Array:
            lists = nested.items(given, of_links=field.endswith(("links", "media")))
            found = convert(lists.values)
            lists = to_lists(list_offsets(lists), found, cells.is_given(lists))
            return values.with_items(lists, cells.is_given(found)) if found.null_count else lists

        return self.plain(field, read, is_list=True)

    def typed(self, field: str, kind: pa.DataType) -> Column | None:
        """By the type that its column has in the model."""
        if model.is_id(field):
            return self.id(field)
        if kind in (model.COUNT, model.NUMBER):
            convert = cells.counts if kind == model.COUNT else cells.numbers
            return self._counted(self._read(field, lambda _, x: convert(x)), field)
        if kind == model.TIME:
            return self.time(field, quiet=True)
        if kind == model.FLAG:
            return self.flag(field)
        return self.handle(field) if field.endswith("handle") else self.word(field)

    def holds(self, column: Column | None, value: str | bool = True) -> Test:
        def compute(_: Evaluation, found: pa.Array) -> Bools:
            return to_numpy(found if value is True else pc.equal(found, string(str(value))))

        return Test(compute, column) if column else values.never(self.rows)

    def only(self, column: Column, test: Test, kind: pa.DataType) -> Column:
        """As `values.only`, but the column is read only if some row passes the test."""

        def compute(tape: Evaluation, flags: Bools) -> pa.Array:
            return cells.where(tape[column], flags) if flags.any() else pa.nulls(len(flags), kind)

        found = Column(compute, test & self.rows.exists())
        found.may_use = (column,)
        return found

    def or_null(self, column: Column | None) -> Column:
        return column or apply(lambda rows: pa.nulls(len(rows), pa.string()), self.rows)


def struct_of(kind: pa.DataType, *members: pa.Array) -> pa.Array:
    """Null where every member is."""
    empty = ~np.logical_or.reduce([cells.is_given(x) for x in members])
    return pa.StructArray.from_arrays(members, fields=list(kind), mask=to_arrow(empty))
