"""A sheet's rows as tables of the model, without those that are direct messages."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.dialects import direct_messages, values
from postcrunch.dialects.base import Hints, Table
from postcrunch.dialects.tables import cells, posts
from postcrunch.dialects.tables.binding import Place
from postcrunch.dialects.tables.sheet import Header, Sheet
from postcrunch.model import sql
from postcrunch.model.kept import KEPT
from postcrunch.native import Bools, Int32s
from postcrunch.native.arrays import string, table_of, to_arrow, to_numpy
from postcrunch.scan import Column, Path, Test, apply

_BARE = r"(?i)^(true|false|-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?)$"  # 007 is a code, and stays text


class SheetRows:
    """See `fields.Rows`."""

    number = Column(lambda sheet: to_arrow(sheet.numbers))

    def __init__(self, header: Header, rows: Path) -> None:
        self._header, self.rows = header, rows

    def value(self, places: Sequence[Place], *, is_list: bool = False) -> Column:
        def read(sheet: Sheet, rows: Int32s) -> pa.Array:
            found = sheet.at(places[0])
            return found if rows.all() else cells.where(found, rows != 0)

        return Column(read, self.rows)

    def say(self, places: Sequence[Place], nulls: tuple[str, ...]) -> Test:
        texts = [cell.places[0] for cell in self._header.binding.cells("text")]

        def compute(sheet: Sheet) -> Bools:
            found = np.full(sheet.size, any(len(x) == 1 and sheet.is_full(x[0]) for x in places))
            for place in places:
                if not found.all():
                    trim = "" if place in texts else cells.SPACES
                    found |= cells.is_given(cells.words(sheet.at(place), nulls, trim))
            return found

        return Test(compute)

    def keep(self, test: Test) -> "SheetRows":
        return SheetRows(self._header, self.rows.where(test))

    def unguarded(self, cell: Column) -> Column:
        def restore(texts: pa.Array) -> pa.Array:  # see output/cells.py
            if not pc.starts_with(texts, "'").true_count:
                return texts
            return pc.replace_substring_regex(texts, r"^'('*[-=+@\t\r])", r"\1")

        return apply(restore, cell) if self._header.is_text else cell

    def spelled(self, name: str) -> Column:
        """A column of `--keep`, as `model/kept.py` has it travel."""
        if not (place := self._header.kept(name)):
            return apply(lambda rows: pa.nulls(len(rows), pa.string()), self.rows)
        binding, cell = self._header.binding, self.value([place])
        cell = self.unguarded(cell) if binding.is_ours else cell

        def of_text(texts: pa.Array) -> pa.Array:
            trimmed = cells.words(texts)
            if binding.line_break:
                texts = pc.replace_substring(texts, binding.line_break, "\n")
            quoted = pc.binary_join_element_wise(string('"'), texts, string(""))
            is_bare = pc.match_substring_regex(trimmed, _BARE)
            return pc.if_else(is_bare, pc.ascii_lower(trimmed), quoted)

        def of_any(given: pa.Array) -> pa.Array:
            json = "to_json(cell)"
            query = f"if(json_type({json}) = 'VARCHAR', '\"' || ({json} ->> '$'), {json}::varchar)"
            return sql.select(query, table_of(cell=given))[0]

        return apply(of_text if self._header.is_text else of_any, cell)


def _query(header: Header, signs: list[direct_messages.Sign]) -> tuple[str, dict[str, str]]:
    """SQL for the rows that show a sign, and the columns that it reads, by their names in it."""
    asked: dict[str, str] = {}

    def cell(name: str) -> str | None:
        found = header.once_called(name) or header.column(name)
        return found and asked.setdefault(found, f"c{len(asked)}_")

    query = direct_messages.in_table(signs, cell)
    return query, {alias: name for name, alias in asked.items() if alias in query}


def shown(header: Header, signs: list[direct_messages.Sign]) -> Test | None:
    """None if the header rules the signs out."""
    query, used = _query(header, signs)

    def compute(sheet: Sheet) -> Bools:
        columns = table_of(**{alias: sheet.at((name,)) for alias, name in used.items()})
        return to_numpy(sql.select(query, columns)[0])

    return Test(compute) if query else None


@functools.lru_cache(32)
def privacy_columns(header: Header) -> set[str]:
    """Those that may show a row to be a direct message, or of a private group."""
    signs = [*direct_messages.DIRECT, *direct_messages.DESKTOP, *direct_messages.PRIVATE_GROUP]
    named = (x for y in ("recipient_id", "visibility") for x in header.binding.cells(y))
    return {*_query(header, signs)[1].values(), *(x.places[0][0] for x in named)}


def sheet_tables(header: Header, hints: Hints) -> Iterator[Table]:
    """Direct messages are left out, and the messages of private groups are marked."""
    rows = Path([()], lambda sheet: sheet.rows)
    kinds = direct_messages.DIRECT, direct_messages.DESKTOP, direct_messages.GROUP
    direct, desktop, group = (shown(header, x) or values.never(rows) for x in kinds)
    untied = direct_messages.untied(desktop & ~group & ~direct & rows.exists())
    source = SheetRows(header, rows.where(~direct & ~untied))
    for table in posts.tables(source, header.binding):
        if table.name == "posts":
            own = SheetRows(header, table.rows)
            columns = {KEPT + x: own.spelled(x) for x in hints.keep}
            table = table._replace(columns={**table.columns, **columns})
            if private := shown(header, direct_messages.PRIVATE_GROUP):
                table = direct_messages.with_private(table, private)
        yield table
