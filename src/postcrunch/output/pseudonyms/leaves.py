"""The flat arrays inside nested columns."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.native import Int64s
from postcrunch.native.arrays import list_offsets, to_lists, to_numpy


class Leaf(NamedTuple):
    """A column, or the items or a field within one, with the row that each value belongs to."""

    path: str
    values: pa.Array
    rows: Int64s


def _parts(column: Leaf) -> list[Leaf]:
    """A list's items or a struct's fields. Anything else has no parts."""
    path, values, rows = column
    if pa.types.is_list(values.type):
        offsets = list_offsets(values)
        items = values.values.slice(offsets[0], offsets[-1] - offsets[0])
        return [Leaf(path, items, rows.repeat(np.diff(offsets)))]
    if pa.types.is_struct(values.type):
        fields = zip(values.type, values.flatten(), strict=True)
        return [Leaf(f"{path}.{field.name}", member, rows) for field, member in fields]
    return []


def leaves_of(column: Leaf) -> Iterator[Leaf]:
    if parts := _parts(column):
        yield from (leaf for part in parts for leaf in leaves_of(part))
    else:
        yield column


def rebuilt(column: Leaf, change: Callable[[Leaf], pa.Array]) -> pa.Array:
    values, parts = column.values, [rebuilt(part, change) for part in _parts(column)]
    if not parts:
        return change(column)
    if pa.types.is_list(values.type):
        offsets = list_offsets(values)
        return to_lists(offsets - offsets[0], parts[0], to_numpy(values.is_valid()))
    return pa.StructArray.from_arrays(parts, values.type.names, mask=values.is_null())
