"""Records of messaging apps, which the reader of tables would all take for public posts."""

import dataclasses
import itertools
from collections.abc import Iterator

from postcrunch.dialects import direct_messages, values
from postcrunch.dialects.base import Dialect, Hints, Reading, Table
from postcrunch.dialects.direct_messages import DESKTOP, DIRECT, GROUP, PRIVATE_GROUP, shows
from postcrunch.dialects.tables import flat
from postcrunch.scan import Path, Test

EVERYONE = "https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public"


def _holders(record: Path, hints: Hints) -> list[Path]:
    """The record, and each object that a `--column` reaches into."""
    steps = (name.split(".")[:-1] for name in hints.named)
    keys = (key for x in steps for key in itertools.accumulate(x, "{}.{}".format))
    return [record, *(record[key] for key in dict.fromkeys(keys))]


def _is_closed_note(record: Path) -> Test:
    """An ActivityPub object that is not addressed to everyone, and so may be a direct message."""
    lists = record["to"].elements(), record["cc"].elements()
    public = (x.first(x.where(x.equals(*EVERYONE))).exists() for x in lists)
    return record.has("attributedTo") & record.has("to", "cc") & ~values.any_of(*public)


def _is_direct(record: Path, hints: Hints) -> Test:
    holders = _holders(record, hints)
    return values.any_of(*(shows(x, DIRECT) | _is_closed_note(x) for x in holders))


def claims(record: Path, hints: Hints) -> Test:
    return _is_direct(record, hints) | shows(record, PRIVATE_GROUP)


def tables(record: Path, hints: Hints) -> Iterator[Reading]:
    readable = record.keep(~_is_direct(record, hints))
    for part in flat.tables(readable, hints):
        if isinstance(part, Table) and part.name == "posts":
            part = direct_messages.with_private(part, shows(part.rows, PRIVATE_GROUP))
        yield part


def claims_untied(record: Path, hints: Hints) -> Test:
    untied = (shows(x, DESKTOP) & ~shows(x, GROUP) for x in _holders(record, hints))
    return direct_messages.untied(values.any_of(*untied))


def claims_marked_up(record: Path, _: Hints) -> Test:
    """Telegram's `entities` are an array. With `text`, they would pass for a flattened tweet."""
    return record["entities"].begins("[") & record.has("text") & ~record.has("author_id")


def _ahead_of_named_columns(dialect: Dialect) -> Dialect:
    """`--column` claims records before any dialect. Without it, this asks the scan for no key."""

    def claims_first(record: Path, hints: Hints) -> Test:
        if not hints.named:
            return ~record.exists()
        return dialect.claims(record, hints) & flat.claims_first(record, hints)

    return dataclasses.replace(dialect, claims=claims_first, rank=5)


# These come after the Twitter dialects, which therefore never pay for their keys.
DIALECT = Dialect(claims, tables, rank=88)
UNTIED_DIALECT = Dialect(claims_untied, rank=87, refuses=True)
MARKED_UP_DIALECT = Dialect(claims_marked_up, tables, rank=59)
FIRST_DIALECT = _ahead_of_named_columns(DIALECT)
FIRST_UNTIED_DIALECT = _ahead_of_named_columns(UNTIED_DIALECT)
