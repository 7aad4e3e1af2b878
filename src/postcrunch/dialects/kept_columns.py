"""Where the values of `--keep` are found: in a post, or else in the record around it."""

import numpy as np
import pyarrow as pa

from postcrunch.dialects import values
from postcrunch.model.kept import KEPT
from postcrunch.native import Int32s
from postcrunch.native.arrays import to_arrow
from postcrunch.scan import Column, Path, Tape


def _spelled(thing: Path, name: str) -> Column:
    """A name is a key, or dotted keys. A table's rows have their cells under a marked one."""
    marked = KEPT + name
    value = thing.member(marked) | thing[marked] | thing.member(name) | thing[name]
    is_string = value.begins('"')
    string = values.joined('"', value.where(is_string).text())
    return values.either(string, value.where(~is_string).raw())


def _of_own_record(tape: Tape, found: pa.Array, posts: Int32s, records: Int32s) -> pa.Array:
    owners = np.searchsorted(tape.positions(records), tape.positions(posts), "right") - 1
    return found.take(to_arrow(np.maximum(owners, 0)))


def kept_column(name: str, posts: Path, records: Path) -> Column:
    around = Column(_of_own_record, _spelled(records, name), posts, records)
    return values.either(_spelled(posts, name), around)
