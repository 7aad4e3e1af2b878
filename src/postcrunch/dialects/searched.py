"""The columns that say whether a post's text has a query's terms. The text need not be kept."""

import functools
from collections.abc import Iterable

import pyarrow as pa

from postcrunch.dialects.base import Table
from postcrunch.dialects.normalise import column_of
from postcrunch.model import terms
from postcrunch.native import Bools
from postcrunch.native.arrays import to_arrow
from postcrunch.scan import Column, apply


def searched_columns(table: Table, wanted: Iterable[str]) -> dict[str, Column]:
    """For those of the wanted columns that are such. One pass over the text fills them all."""
    if not (names := terms.among(wanted)) or not (text := column_of(table, "text")):
        return {}
    from postcrunch.text.search import search_for

    def one(number: int, found: Bools) -> pa.Array:
        return to_arrow(found[number])

    found = apply(search_for(names), text)
    return {name: apply(functools.partial(one, at), found) for at, name in enumerate(names)}
