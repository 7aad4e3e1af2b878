"""Records of messaging apps, which the reader of named columns would all take for public posts."""

import dataclasses
import itertools
from collections.abc import Iterator

from postcrunch.dialects import named_columns, values
from postcrunch.dialects.base import Dialect, Hints, Reading, Table
from postcrunch.dialects.direct_messages import DESKTOP, DIRECT, GROUP, PRIVATE_GROUP, UNTIED, shows
from postcrunch.native import Bools
from postcrunch.scan import Path, Tape, Test

EVERYONE = "https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public"


def _holders(record: Path, hints: Hints) -> list[Path]:
    """The record, and each object that a `--column` reaches into."""
    steps = (name.split(".")[:-1] for _, name in hints.column)
    keys = (key for x in steps for key in itertools.accumulate(x, "{}.{}".format))
    return [record, *(record[key] for key in dict.fromkeys(keys))]


def _is_closed_note(record: Path) -> Test:
    """An ActivityPub object that is not addressed to everyone, and so may be a direct message."""
    lists = record["to"].elements(), record["cc"].elements()
    public = (x.first(x.where(values.any_of(*map(x.equals, EVERYONE)))).exists() for x in lists)
    return record.has("attributedTo") & record.has("to", "cc") & ~values.any_of(*public)


def _is_direct(record: Path, hints: Hints) -> Test:
    holders = _holders(record, hints)
    return values.any_of(*(shows(x, DIRECT) | _is_closed_note(x) for x in holders))


def claims(record: Path, hints: Hints) -> Test:
    return _is_direct(record, hints) | shows(record, PRIVATE_GROUP)


def tables(record: Path, hints: Hints) -> Iterator[Reading]:
    readable = record.keep(~_is_direct(record, hints))
    for part in named_columns.LAST_DIALECT.tables(readable, hints):
        if isinstance(part, Table) and part.name == "posts":
            private = shows(part.rows, PRIVATE_GROUP)
            public = values.truth(~private, private)
            part = part._replace(columns={**part.columns, "public": public})
        yield part


def claims_untied(record: Path, hints: Hints) -> Test:
    def count(tape: Tape, flags: Bools) -> Bools:
        if flags.any():
            tape.bad_values[UNTIED] += int(flags.sum())
        return flags

    untied = (shows(x, DESKTOP) & ~shows(x, GROUP) for x in _holders(record, hints))
    return Test(count, values.any_of(*untied) & ~record.member(named_columns.ROW).exists())


def claims_marked_up(record: Path, _: Hints) -> Test:
    """Telegram's `entities` are an array. With `text`, they would pass for a flattened tweet."""
    return record["entities"].begins("[") & record.has("text") & ~record.has("author_id")


def _ahead_of_named_columns(dialect: Dialect) -> Dialect:
    """`--column` claims records before any dialect. Without it, this asks the scan for no key."""

    def claims_first(record: Path, hints: Hints) -> Test:
        if not hints.column:
            return ~record.exists()
        return dialect.claims(record, hints) & named_columns.FIRST_DIALECT.claims(record, hints)

    return dataclasses.replace(dialect, claims=claims_first, rank=5)


# These come after the Twitter dialects, which therefore never pay for their keys.
DIALECT = Dialect(claims, tables, rank=88)
UNTIED_DIALECT = Dialect(claims_untied, rank=87, refuses=True)
MARKED_UP_DIALECT = Dialect(claims_marked_up, tables, rank=59)
FIRST_DIALECT = _ahead_of_named_columns(DIALECT)
FIRST_UNTIED_DIALECT = _ahead_of_named_columns(UNTIED_DIALECT)
