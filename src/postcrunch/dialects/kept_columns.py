"""Where the values of `--keep` are found: in a post, or else in the record around it."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from postcrunch.dialects import values, zeeschuimer
from postcrunch.model.kept import KEPT
from postcrunch.native import Int32s
from postcrunch.native.arrays import to_arrow
from postcrunch.scan import Column, Path, Tape


def _spelled(thing: Path, name: str) -> Column:
    """A name is a key, or dotted keys. A table's rows have their cells under a marked one."""
    marked = KEPT + name
    value = thing.member(marked) | thing[marked] | thing.member(name) | thing[name]
    if name == zeeschuimer.REQUEST:
        value = value.where(~thing.has(zeeschuimer.SIGN))
    is_string = value.begins('"')
    string = values.joined('"', value.where(is_string).text())
    return values.either(string, value.where(~is_string).raw())


def _of_own_record(tape: Tape, found: pa.Array, posts: Int32s, records: Int32s) -> pa.Array:
    owners = np.searchsorted(tape.positions(records), tape.positions(posts), "right") - 1
    return found.take(to_arrow(np.maximum(owners, 0)))


def kept_column(name: str, posts: Path, records: Path) -> Column:
    # An object of a page may be another post: deleted, private or a direct message.
    of_page = values.matched(_spelled(records, name), r"(?s)^(?P<x>[^\[{].*|\[[^{]*)$")
    around = Column(_of_own_record, of_page, posts, records)
    return values.either(_spelled(posts, name), around)


def keeping(
    rewrite: Callable[[Any], Iterable[Any]], names: Sequence[str]
) -> Callable[[Any], Iterable[Any]]:
    """A dialect's `rewrite`, whose records carry what the original had under these names."""

    def member(thing: Any, key: str) -> Any:
        return thing.get(key) if isinstance(thing, dict) else None

    def is_plain(value: Any) -> bool:
        return all(map(is_plain, value)) if isinstance(value, list) else not isinstance(value, dict)

    def rewrite_keeping(record: Any) -> Iterator[Any]:
        found = {KEPT + x: functools.reduce(member, x.split("."), record) for x in names}
        if zeeschuimer.SIGN in record:
            found.pop(KEPT + zeeschuimer.REQUEST, None)
        is_post = "rest_id" in record  # a lone GraphQL tweet; all else that is rewritten is a page
        found = {name: x for name, x in found.items() if is_post or is_plain(x)}
        return (item | found if isinstance(item, dict) else item for item in rewrite(record))

    return rewrite_keeping if names else rewrite
