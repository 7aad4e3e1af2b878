"""Which posts are behind each row of a count, so that a server counts any choice of them by looking
up one bit for each, and hashes no key again.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch import model
from postcrunch.engine.database import Database
from postcrunch.model import sql
from postcrunch.native import Bytes, Int32s, Int64s, inline, kernel
from postcrunch.native.arrays import to_arrow, to_numpy
from postcrunch.native.primitives import get, put

BYTES_WHILE_SORTED = 24  # for each posting


@inline
def bit_at(bits: Bytes, number: int) -> int:
    return get(bits, number >> 3) >> (number & 7) & 1


@kernel
def _count_chosen(offsets: Int64s, numbers: Int32s, bits: Bytes, counts: Int64s) -> int:
    for row in range(len(counts)):
        count = 0
        for at in range(get(offsets, row), get(offsets, row + 1)):
            count += bit_at(bits, get(numbers, at))
        put(counts, row, count)
    return 0


class Postings(NamedTuple):
    rows: pa.Table  # distinct
    offsets: Int64s  # where each row's posts start among the numbers
    numbers: Int32s
    parts: Mapping[str, int]  # the posts of each path, in the order of the numbers

    @property
    def nbytes(self) -> int:
        return self.rows.get_total_buffer_size() + self.offsets.nbytes + self.numbers.nbytes

    def weighed(self, bits: Bytes) -> pa.Table:
        """The rows with their WEIGHT, perhaps 0, given which posts are chosen."""
        counts = np.empty(len(self.rows), np.int64)
        _count_chosen(self.offsets, self.numbers, bits, counts)
        return self.rows.append_column(model.WEIGHT, to_arrow(counts))


def postings_of(
    db: Database, query: str, parts: Mapping[str, int], check: Callable[[int], None]
) -> Postings:
    """Of a query whose rows each have their post's `number`. `check` is told how large they grow.

    A list for each group would be made in one query, but DuckDB cannot spill those.
    """
    rows = db.materialized(
        f"select * exclude (number), count(*) as size from ({query}) group by all"
    )
    [(count,)] = db.rows(f"select coalesce(sum(size), 0) from {rows}")
    check(size := BYTES_WHILE_SORTED * count)
    found, batches = db.stream(f"select * exclude (size) from {rows} order by rowid"), []
    for batch in found:
        check(size := size + batch.get_total_buffer_size())
        batches.append(batch)
    same = (f"p.{x} is not distinct from r.{x}" for x in map(sql.name, found.schema.names))
    pairs = db.table(f"""
        select r.rowid << 32 | number from ({query}) p join {rows} r on {" and ".join(same)}""")
    db.drop(rows)
    entries, table = np.sort(to_numpy(pairs[0])), pa.Table.from_batches(batches, found.schema)
    offsets = entries.searchsorted(np.arange(len(table) + 1, dtype=np.int64) << 32)
    return Postings(table, offsets, entries.astype(np.int32), parts)
