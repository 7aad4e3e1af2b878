"""Which sightings of accounts are worth storing. Every post brings one, and most are outdated."""

import numpy as np
import pyarrow as pa

from postcrunch import model
from postcrunch.counting.coder import distinct, distinct_numbers
from postcrunch.native import Int64s, kernel
from postcrunch.native.arrays import string, to_arrow, to_numpy, whole
from postcrunch.native.primitives import get, put


def _codes(column: pa.ChunkedArray) -> Int64s:
    if pa.types.is_string(column.type):
        return distinct(whole(column).fill_null(string("")))[0].astype(np.int64)
    return _renumbered(to_numpy(column))


def _renumbered(numbers: Int64s) -> Int64s:
    return distinct_numbers(numbers)[0].astype(np.int64)


@kernel
def _find_latest(groups: Int64s, seen: Int64s, positions: Int64s, latest: Int64s) -> int:
    for row in range(len(groups)):
        best = get(latest, get(groups, row))
        recency = get(seen, row), get(positions, row)
        if best < 0 or recency >= (get(seen, best), get(positions, best)):
            put(latest, get(groups, row), row)
    return 0


def last_sightings(accounts: pa.Table) -> pa.Table:
    """Of an account's rows with one handle, protection and set of filled columns, the last matters.

    Its older handles stay, because `--author` and mentions find it by them too.
    """
    groups = _codes(accounts["id"])
    if "handle" in accounts.schema.names:
        groups = _renumbered(groups << 32 | _codes(accounts["handle"]))
    if "protected" in accounts.schema.names:
        groups = groups * 2 + to_numpy(accounts["protected"])
    for column in accounts.columns:
        if 0 < column.null_count < len(column):
            groups = groups * 2 + to_numpy(column.is_valid())
    seen = np.zeros(len(accounts), np.int64)
    if "seen_at" in accounts.schema.names:
        seen = to_numpy(accounts["seen_at"]) * to_numpy(accounts["seen_at"].is_valid())
    latest = np.full(len(accounts), -1)
    _find_latest(_renumbered(groups), seen, to_numpy(accounts[model.ORDER]), latest)
    last = np.sort(latest[latest >= 0])
    return accounts if len(last) == len(accounts) else accounts.take(to_arrow(last))
