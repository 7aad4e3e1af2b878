"""What CSV and Parquet share: the header says which column is which, and rows go on as JSON."""

from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa

from postcrunch import model
from postcrunch.dialects import direct_messages
from postcrunch.dialects.base import Hints
from postcrunch.dialects.column_names import ACCOUNT_NAMES, TWITTER_NAMES, has_any, resolve
from postcrunch.dialects.named_columns import ROW, TYPED
from postcrunch.errors import InputError
from postcrunch.model import sql
from postcrunch.model.kept import KEPT
from postcrunch.native.arrays import string_buffers
from postcrunch.sources.chunks import Piece


def fields_of(header: list[str], hints: Hints) -> dict[str, int]:
    """Empty unless the header is one of posts, or of our own accounts or edges."""
    is_edges, is_posts = has_any(header, "source_id"), has_any(header, "kind")
    if is_ours(header) and (is_edges or not is_posts):
        names = model.SCHEMAS["edges" if is_edges else "accounts"].names
        return resolve(header, usual={x: (x,) for x in names})
    fields, accounts = resolve(header, hints.column), resolve(header, usual=ACCOUNT_NAMES)
    if "text" not in fields and accounts.keys() >= {"id", "handle", "followers"}:
        return accounts
    dated_or_signed = fields.keys() & {"created_at", "author_id", "author_handle"}
    return fields if "text" in fields or ("id" in fields and dated_or_signed) else {}


def kept_cells(header: list[str], hints: Hints) -> dict[str, int]:
    """The user's own columns, each under its marked name. A dotted one may be inside a struct."""
    found = {}
    for name in hints.keep:
        spellings = (x for x in (name, name.partition(".")[0]) if x in header or has_any(header, x))
        if (given := next(spellings, None)) is not None:
            exact = given in header
            found[KEPT + given] = (
                header.index(given) if exact else resolve(header, usual={"": (given,)})[""]
            )
    return found


def is_ours(header: list[str]) -> bool:
    return has_any(header, "platform") and (
        has_any(header, "kind") or (has_any(header, "seen_at") and not has_any(header, "text"))
    )


def checked_fields(name: str, header: list[str], hints: Hints) -> dict[str, int]:
    if not (fields := fields_of(header, hints)):
        raise InputError(
            f"{name}: no column of text among {', '.join(header)}. Name it with --column text=NAME"
        )
    for _, wanted in hints.column:
        if not has_any(header, wanted):
            raise InputError(f'{name}: no column "{wanted}" among {", ".join(header)}')
    return fields


class Privacy(NamedTuple):
    """SQL for the rows that are each of these. It is "" where the header rules that out."""

    direct: str
    untied: str
    private: str
    columns: set[int]  # that the SQL reads


def privacy_of(header: list[str], column: Callable[[int], str]) -> Privacy:
    """`column` gives the SQL for a column."""
    asked: set[int] = set()

    def cell(name: str) -> str | None:
        # Names match without their punctuation, and some are nothing else.
        found = resolve(header, usual={name: (name,)}).get(name)
        if found is None or (not name.strip("_") and header[found] != name):
            return None
        asked.add(found)
        return column(found)

    def test(signs: list[direct_messages.Sign]) -> str:
        return direct_messages.in_table(signs, cell)

    desktop, group = test(direct_messages.DESKTOP), test(direct_messages.GROUP)
    untied = f"{desktop} and not {group}" if desktop and group else desktop
    tests = test(direct_messages.DIRECT), untied, test(direct_messages.PRIVATE_GROUP)
    return Privacy(*tests, {x for x in asked if f"{column(x)}::" in "".join(tests)})


class Converter:
    """Batches of a table's rows to JSON lines. `values` is the SQL for each field."""

    def __init__(
        self, name: str, header: list[str], values: dict[str, str], privacy: Privacy
    ) -> None:
        values = {
            "platform": "'twitter'" if has_any(header, *TWITTER_NAMES) else "'other'"
        } | values
        if has_any(header, "collected_via"):  # twitwi has decoded its text
            values |= {TYPED: "true"}
        if privacy.private:
            values |= {"public": f"if({privacy.private}, false, {values.get('public', 'null')})"}
        self._members = ", ".join(f"{sql.literal(field)}: {x}" for field, x in values.items())
        self._name, self._privacy, self._row = name, privacy, 1

    def skip(self, count: int) -> range:
        """The numbers of rows that cannot be read. Later rows keep theirs, and so their ids."""
        self._row += count
        return range(self._row - count, self._row)

    def piece(self, batch: pa.RecordBatch) -> Piece:
        row, (direct, untied, *_) = self._row, self._privacy
        record = f"to_json({{'{ROW}': row_number() over () + {row - 1}, {self._members}}})::varchar"
        if untied:
            record = f"if({untied}, {sql.literal(direct_messages.UNTIED_RECORD)}, {record})"
        if direct:  # it goes on as a blank row
            record = f"""if({direct}, '{{"{ROW}":0}}', {record})"""
        offsets, data = string_buffers(sql.select(f"{record} || chr(10)", batch)[0])
        self._row += len(batch)
        return Piece(self._name, data[: offsets[-1]].tobytes(), "row", row)
