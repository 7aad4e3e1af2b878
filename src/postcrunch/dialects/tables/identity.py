"""The id of a row that has none, and the fingerprint of one whose id proves too little."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.dialects import values
from postcrunch.dialects.tables import cells
from postcrunch.dialects.tables.fields import Fields, coalesced
from postcrunch.model import sql
from postcrunch.model.identity import (
    FINGERPRINT,
    FINGERPRINT_SQL,
    MADE_ID,
    PLACED_ID,
    UNKNOWN_PLATFORM,
    id_from_content,
    id_from_place,
)
from postcrunch.native import Bools
from postcrunch.native.arrays import table_of
from postcrunch.scan import Column, Test, apply
from postcrunch.scan.terms import Evaluation

_TIME = "coalesce(epoch_us(created_at)::varchar, nullif(trim(spelled_time), ''))"
_MADE = f"coalesce({id_from_content(_TIME)}, {id_from_place('number', _TIME)})"


def _computed(query: str, needed: Test, **columns: Column) -> Column:
    """SQL over columns that are read only if some row needs it. Otherwise it is None."""

    def compute(tape: Evaluation, flags: Bools) -> pa.Array | None:
        if not flags.any():
            return None
        found = {
            x: cells.as_text(tape[y]) if x.endswith("id") else tape[y] for x, y in columns.items()
        }
        return sql.select(query, table_of(**found))[0]

    column = Column(compute, needed)
    column.may_use = tuple(columns.values())
    return column


def _is_placed(_: Evaluation, ids: pa.Array) -> Bools:
    if not cells.is_text(ids) or not pc.starts_with(ids, MADE_ID).true_count:
        return np.zeros(len(ids), bool)
    return cells.has(ids, f"^{PLACED_ID}$")


def identity(row: Fields, platform: Column, text: Column) -> dict[str, Column]:
    """A row with no id gets one from its author, time and text.

    If it lacks one of those, its place and content serve, so that only a rereading repeats it.
    """
    given, time = row.or_null(row.id("id")), row.or_null(row.time("created_at", quiet=True))
    content = {
        "author_id": row.or_null(row.id("author_id", quiet=True)),
        "author_handle": row.or_null(row.handle("author_handle")),
        "created_at": apply(lambda x: x.cast(pa.timestamp("us", "UTC")), time),
        "text": text,
    }
    has_id, spelled = values.given(given), row.or_null(row.word("created_at"))
    lacks_id = ~has_id & row.rows.exists()
    made = _computed(_MADE, lacks_id, number=row.source.number, spelled_time=spelled, **content)
    id = apply(lambda ids, others: ids if others is None else coalesced(ids, others), given, made)
    if row.binding.cells("platform"):
        is_unknown = row.holds(platform, UNKNOWN_PLATFORM)
    else:
        is_unknown = has_id if row.binding.platform == UNKNOWN_PLATFORM else values.never(row.rows)
    doubtful = (is_unknown & has_id) | Test(_is_placed, id)
    fingerprint = _computed(FINGERPRINT_SQL, doubtful, id=id, platform=platform, **content)
    return {"id": id, FINGERPRINT: fingerprint}
