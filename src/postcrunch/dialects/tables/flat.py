"""Flat JSON records, which are a table's rows by other means."""

import functools
from collections.abc import Iterator, Sequence

import pyarrow as pa

from postcrunch.dialects import values
from postcrunch.dialects.base import Dialect, Hints, Reading, Table, registered
from postcrunch.dialects.direct_messages import is_direct_message
from postcrunch.dialects.normalise import decoded
from postcrunch.dialects.tables import posts
from postcrunch.dialects.tables.binding import SIGNS, Binding, Cell, Place
from postcrunch.dialects.tables.dates import Calendar
from postcrunch.dialects.tables.fields import Fields, coalesced
from postcrunch.dialects.tables.guessing import unsampled
from postcrunch.dialects.tables.layout import own
from postcrunch.dialects.tables.names import NO_LAYOUT, spellings
from postcrunch.model.identity import FINGERPRINT
from postcrunch.scan import Column, Path, Test, apply


class Records:
    """See `fields.Rows`."""

    def __init__(self, rows: Path) -> None:
        self.rows, self.number = rows, rows.offset()

    def _at(self, place: Place) -> Path:
        """A number is an index, as in a sheet."""
        path = self.rows
        for key in place:
            path = path[int(key)] if key.isdecimal() and path is not self.rows else path.member(key)
        return path

    def value(self, places: Sequence[Place], *, is_list: bool = False) -> Column:
        path = _first([self._at(place) for place in places])
        is_text = path.begins('"')
        unquoted = ~is_text if is_list else ~is_text & _is_value(path)
        return apply(coalesced, path.where(is_text).text(), path.where(unquoted).raw())

    def say(self, places: Sequence[Place], nulls: tuple[str, ...] = ()) -> Test:
        if not places:
            return values.never(self.rows)
        return _first([x.where(_is_value(x)) for x in map(self._at, places)]).exists()

    def keep(self, test: Test) -> "Records":
        return Records(self.rows.keep(test))

    def unguarded(self, cell: Column) -> Column:
        return cell


def _is_value(path: Path) -> Test:
    """An object is none, unless it is one of MongoDB's wrappers."""
    return ~path.begins("{") | path.begins('{"$')


def _first(paths: list[Path]) -> Path:
    return functools.reduce(lambda later, one: one | later, reversed(paths))


def _binding(hints: Hints) -> Binding:
    return hints.binding or unsampled(hints, hints.layout or NO_LAYOUT)


def _has(record: Path, binding: Binding, *fields: str) -> Test:
    return Records(record).say(
        [x for y in fields for cell in binding.cells(y) for x in cell.places]
    )


def _is_export(record: Path) -> Test:
    return record.has("platform") & record.has("kind")


def _is_edge(record: Path) -> Test:
    return _is_export(record) & ~record.has("id") & record.has("source_id", "target_id", "count")


def _is_account(record: Path) -> Test:
    return record.has("platform") & ~record.has("kind", "text") & record.has("handle", "seen_at")


def claims_own(record: Path, _: Hints) -> Test:
    return _is_edge(record) | _is_account(record) | (_is_export(record) & record.has("id"))


def own_tables(record: Path, hints: Hints) -> Iterator[Reading]:
    others = {"accounts": _is_account(record), "edges": _is_edge(record)}
    is_post = ~values.any_of(*others.values(), is_direct_message(record))
    for table, test in {"posts": is_post, **others}.items():
        yield from posts.tables(Records(record.keep(test)), unsampled(hints, own(table)))


def tables(record: Path, hints: Hints) -> Iterator[Reading]:
    return posts.tables(Records(record.keep(~is_direct_message(record))), _binding(hints))


def has_column(record: Path, name: str) -> Test:
    return (record.member(name) | record[name]).exists()


def has_named_columns(record: Path, hints: Hints) -> Test:
    """Whether the user has said how to read this record."""
    tests = [has_column(record, name) for name in hints.named]
    return functools.reduce(Test.__and__, tests) if tests else values.never(record)


def with_named_columns(table: Table, hints: Hints) -> Table:
    """A platform's posts keep their identity and privacy, and take the fields that were named."""
    if table.name != "posts" or not hints.column or FINGERPRINT in table.columns:
        return table
    fields = tuple((field, (Cell(spellings(name)),)) for field, name in hints.column)
    chosen, calendar = tuple(dict(hints.column)), Calendar().told(hints.date_format)
    binding = Binding(fields=fields, chosen=chosen, calendar=calendar)
    named = next(posts.post_tables(Fields(Records(table.rows), binding)))
    columns = dict(table.columns)
    if "text" in chosen:
        columns.pop("bare_links", None)
    for field, name in hints.column:
        for key in (field, "bare_text") if field == "text" and "bare_text" in columns else (field,):
            if given := decoded(named, key):
                given, own = values.only(given, has_column(table.rows, name)), decoded(table, key)
                columns[key] = apply(_given_or_own, given, own) if own else given
    return table._replace(columns=columns)


def _given_or_own(given: pa.Array, own: pa.Array) -> pa.Array:
    return coalesced(given, own.cast(given.type) if pa.types.is_list(own.type) else own)


def claims_first(record: Path, hints: Hints) -> Test:
    """Records of no sure platform that the user has said how to read."""
    if not hints.named:
        return values.never(record)
    is_sure = record.has(*(key for dialect in registered()[0] for key in dialect.sure_keys))
    return has_named_columns(record, hints) & ~is_sure


def claims_last(record: Path, hints: Hints) -> Test:
    binding = _binding(hints)
    id, text = (_has(record, binding, field) for field in ("id", "text"))
    if binding.table != "posts":
        return id | _has(record, binding, "source_id")
    signed = _has(record, binding, "author_id", "author_handle")
    textless = id & signed & ~record.has("followers_count", "followers")
    others = id | _has(record, binding, *(x for x in SIGNS if x != "text"))
    return (text & others) | textless | has_named_columns(record, hints)


OWN_DIALECT = Dialect(claims_own, own_tables, rank=10)
FIRST_DIALECT = Dialect(claims_first, tables, rank=11)
LAST_DIALECT = Dialect(claims_last, tables, rank=90)
