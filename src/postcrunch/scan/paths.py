"""Paths: a small language for saying which values of a record are wanted, and as what.

    tags = RECORD["entities.hashtags"].items()
    column = tags.collect(tags["text"].text())

A path has one value, perhaps missing, for each of its rows. `items`, `elements` and `keep` make
new rows; all else stays on the rows it was given. Choices between paths are made on the tape,
so only the chosen value is ever decoded. `places` tells the scan what to look for.
"""

import functools
import json
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from postcrunch.native import Int32s
from postcrunch.native.arrays import to_arrow, to_numpy
from postcrunch.scan import columns, steps
from postcrunch.scan.keys import BYTES, INSIDE, Place
from postcrunch.scan.layout import HEAD_BYTES
from postcrunch.scan.syntax import ENCODED
from postcrunch.scan.tape import Tape
from postcrunch.scan.terms import Term


class Test(Term):
    """True or false for each row."""

    __test__ = False  # not for pytest

    def __and__(self, other: "Test") -> "Test":
        """The other is tried only if some row passes this one."""
        both = Test(lambda tape, one: steps.both(tape, one, other), self)
        both.may_use = (other,)
        return both

    def __or__(self, other: "Test") -> "Test":
        return Test(steps.one_of, self, other)

    def __invert__(self) -> "Test":
        return Test(steps.opposite, self)


class Column(Term):
    """An Arrow array with a value for each row."""


def apply(function: Callable[..., Any], *inputs: Term) -> Column:
    """A column computed from others. A test arrives as a NumPy array of booleans."""
    return Column(lambda _, *arrays: function(*arrays), *inputs)


def struct(**fields: Column) -> Column:
    """Null where every field is."""

    def build(*arrays: pa.Array) -> pa.Array:
        empty = functools.reduce(np.logical_and, (to_numpy(x.is_null()) for x in arrays))
        return pa.StructArray.from_arrays(arrays, list(fields), mask=to_arrow(empty))

    return apply(build, *fields.values())


class Path(Term):
    def __init__(self, where: Iterable[Place], compute: Callable[..., Any], *inputs: Term) -> None:
        super().__init__(compute, *inputs)
        self.places = tuple(dict.fromkeys(where))
        self._members: dict[str, Path] = {}

    def __getitem__(self, key: str | int) -> "Path":
        """A member by its dotted keys, or an element of an array of scalars by its index."""
        if isinstance(key, int):
            return self._elements.nth(key)
        return functools.reduce(Path.member, key.split("."), self)

    def member(self, key: str) -> "Path":
        if key not in self._members:
            self._members[key] = Path(
                ((*place, key) for place in self.places),
                lambda tape, values: steps.members(tape, values, self.places, key),
                self,
            )
        return self._members[key]

    def __or__(self, other: "Path") -> "Path":
        """This value, or the other where this is missing or null."""
        either = Path(
            self.places + other.places, lambda tape, one: steps.either(tape, one, other), self
        )
        either.may_use = (other,)
        return either

    def any(self, *keys: str) -> "Path":
        """The first of these members that is there."""
        return functools.reduce(Path.__or__, (self[key] for key in keys))

    def where(self, test: Test) -> "Path":
        return Path(self.places, steps.masked, self, test)

    def exists(self) -> Test:
        return Test(steps.exists, self)

    def has(self, *keys: str) -> Test:
        return self.any(*keys).exists()

    def equals(self, *texts: str) -> Test:
        """Whether the value is one of these strings."""
        return functools.reduce(Test.__or__, (self.begins(json.dumps(text)) for text in texts))

    def begins(self, raw: str) -> Test:
        """Whether the value's JSON starts so: `{` asks for an object, and `"` for a string."""
        prefix = raw.encode()
        source = self if len(prefix) <= HEAD_BYTES else self._whole
        return Test(lambda tape, values: columns.begins(tape, values, prefix), source)

    @functools.cached_property
    def _whole(self) -> "Path":
        """The same values, with all of their bytes on the tape."""
        whole = Path(self.places, lambda _, values: values, self)
        whole.may_use = (self.member(BYTES),)
        return whole

    def items(self) -> "Rows":
        """A row for each object in an array. A lone object is an array of one."""
        return self._items

    @functools.cached_property
    def _items(self) -> "Rows":
        listing = Term(functools.partial(steps.listed, steps.list_objects), self)
        listing.may_use = (self.member(INSIDE),)
        return _rows_of(self, listing)

    def elements(self) -> "Rows":
        """A row for each scalar or inner array in an array. A lone scalar is an array of one."""
        return self._elements

    @functools.cached_property
    def _elements(self) -> "Rows":
        return _rows_of(
            self, Term(functools.partial(steps.listed, steps.list_elements), self._whole)
        )

    def keep(self, test: Test) -> "Rows":
        return Rows(self, Term(steps.kept_offsets, test), steps.kept, self, test)

    def once_each(self, read: Callable[["Path"], Column]) -> Column:
        """`read(self)`, but worked out once for each spelling: for values that often repeat."""
        found = Term(steps.distinct, self._whole)
        few, every = read(Path(self.places, lambda _, x: x[0], found)), read(self)

        def compute(tape: Tape, distinct: tuple[Int32s, Int32s]) -> pa.Array:
            before = tape.bad_values.copy()
            column = tape[few]
            if tape.bad_values == before:
                return column.take(to_arrow(distinct[1]))
            tape.bad_values = before  # each copy of a bad value counts
            return tape[every]

        column = Column(compute, found)
        column.may_use = few, every
        return column

    def text(self) -> Column:
        return self._decoded(columns.texts)

    def raw(self) -> Column:
        """The value's JSON, as it stands in the input."""
        return _remembered(self, columns.raws, self._label)

    def holds_json(self) -> Test:
        """Whether the value is a string that starts as a record does, or an array of records."""
        return functools.reduce(Test.__or__, map(self.begins, ENCODED))

    def documents(self) -> Term:
        """What these strings hold, as bytes to scan and where each one's end."""
        documents = Term(columns.documents, self)
        # A record that is a string is whole on the tape. Asking for that would copy all others.
        documents.may_use = () if self.places == RECORD.places else (self._whole,)
        return documents

    def offset(self) -> Column:
        """Where the value starts in its document."""
        return Column(steps.offsets_in_document, self)

    def integer(self, *, quiet: bool = False) -> Column:
        return self._decoded(columns.integers, quiet=quiet)

    def number(self) -> Column:
        return self._decoded(columns.numbers)

    def flag(self) -> Column:
        return self._decoded(columns.flags)

    def time(self, *, zoned: bool = False, quiet: bool = False) -> Column:
        return self._decoded(columns.times, zoned, quiet=quiet)

    @property
    def _label(self) -> str:
        return "".join(self.places[-1][-1:])

    def _decoded(self, read: Callable[..., Any], *options: Any, quiet: bool = False) -> Column:
        return _remembered(self._whole, read, "" if quiet else self._label, *options)


def _remembered(path: Path, read: Callable[..., Any], label: str, *options: Any) -> Column:
    """Paths that come to the same values on a tape share one reading of them."""

    def compute(tape: Tape, values: Int32s) -> pa.Array:
        if (key := (id(values), read, bool(label), *options)) not in tape.memo:
            tape.memo[key] = read(tape, values, label, *options)
        return tape.memo[key]

    return Column(compute, path)


class Rows(Path):
    """A path on new rows, each of which belongs to a row of `parent`."""

    def __init__(
        self, parent: Path, offsets: Term, compute: Callable[..., Any], *inputs: Term
    ) -> None:
        super().__init__(parent.places, compute, *inputs)
        self.parent, self.offsets = parent, offsets
        self.owners = Term(steps.owners_of, self.offsets)

    def outer(self, path: Path) -> Path:
        """A path on the parent's rows, repeated on these."""
        return Path(path.places, steps.taken, path, self.owners)

    def nth(self, index: int) -> Path:
        """Each parent's row of that index, back on the parent's rows."""
        return Path(self.places, functools.partial(steps.nth, index), self, self.offsets)

    def first(self, path: Path) -> Path:
        """The first value that `path` has on each parent's rows, back on the parent's rows."""
        return Path(path.places, steps.first_of, path, self.owners, self.parent)

    def collect(self, column: Column) -> Column:
        """A list on each parent's row, without nulls. Lists in `column` are joined into it."""
        return Column(steps.collected, column, self.offsets, self.parent)

    def find(self, wanted: Path, among: "Rows", key: str) -> Path:
        """For each of these rows, the row of `among` with the same parent and `wanted` at `key`."""
        inputs = wanted._whole, self.offsets, among, among[key]._whole, among.offsets
        return Path(among.places, steps.found, *inputs)


def _rows_of(parent: Path, listing: Term) -> Rows:
    """From a term that gives both the offsets and the values."""
    return Rows(parent, Term(lambda _, x: x[0], listing), lambda _, x: x[1], listing)


RECORD = Path([()], lambda tape: tape.records())


def places(terms: Iterable[Term]) -> list[Place]:
    """Every place that computing these terms looks at."""
    pending, seen = list(terms), {}
    while pending:
        term = pending.pop()
        if term not in seen:
            seen[term] = term.places if isinstance(term, Path) else ()
            pending += term.inputs + term.may_use
    return [place for found in seen.values() for place in found]
