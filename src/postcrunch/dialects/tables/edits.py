"""The versions of edited tweets, from a column that lists them."""

import numpy as np
import pyarrow as pa

from postcrunch.dialects import tweets
from postcrunch.dialects.base import Table, versions
from postcrunch.dialects.tables import cells, nested
from postcrunch.dialects.tables.fields import Fields, differ
from postcrunch.native import Bools
from postcrunch.native.arrays import list_offsets, to_arrow
from postcrunch.scan import Column, Path, Term, apply
from postcrunch.scan.terms import Evaluation


def is_later_version(tape: Evaluation, history: pa.Array, ids: pa.Array) -> Bools:
    is_edited = np.diff(list_offsets(history)) > 1
    return (
        is_edited & differ(tape, nested.member(history, "0"), ids) if is_edited.any() else is_edited
    )


def version_rows(row: Fields, history: Column) -> Table:
    """One row for each version, at its post's position."""

    def edited(_: Evaluation, lists: pa.Array, rows: np.ndarray) -> tuple[np.ndarray, Bools]:
        sizes = np.diff(list_offsets(lists))
        owners = np.repeat(np.arange(len(sizes)), sizes)
        return owners, (sizes[owners] > 1) & (rows[owners] != 0)

    each = Term(edited, history, row.rows)
    rows = Path(row.rows.places, lambda _, x, rows: rows[x[0]] * x[1], each, row.rows)
    ids = apply(lambda lists: cells.ids(lists.values).values, history)
    firsts = apply(
        lambda x, y: cells.ids(nested.member(x, "0")).values.take(to_arrow(y[0])), history, each
    )
    return versions(tweets.PLATFORM, rows, ids, firsts)
