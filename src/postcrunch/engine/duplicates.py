"""Which copies of a post do not count: all but the first."""

import numpy as np

from postcrunch.engine.tables import Tables
from postcrunch.native import Bytes, Int64s, kernel
from postcrunch.native.arrays import table_of, to_arrow, to_numpy
from postcrunch.native.primitives import get, prefetch, put, shift_down

BITS_PER_POST = 16


@kernel
def _seen_before(hashes: Int64s, words: Int64s, out: Bytes) -> int:
    """A Bloom filter with one word for each key: never wrong about a repeat, seldom otherwise."""
    last = len(words) - 1
    for row in range(len(hashes)):
        if row + 16 < len(hashes):
            prefetch(words, get(hashes, row + 16) & last)
        key, bits = get(hashes, row), 0
        for shift in range(34, 64, 6):
            bits |= 1 << (shift_down(key, shift) & 63)
        put(out, row, get(words, key & last) & bits == bits)
        put(words, key & last, get(words, key & last) | bits)
    return 0


def _suspects(db: Tables, keys: str) -> str:
    """Hashes that may repeat. Sifting first spares an exact group for each post."""
    [(count,)] = db.rows(f"select count(*) from {keys}")
    size = min(count * BITS_PER_POST // 64, db.budget.database // 64)
    words, found = np.zeros(1 << size.bit_length(), np.int64), []
    for batch in db.stream(f"select hash(platform, id) from {keys}"):
        hashes, repeated = to_numpy(batch[0]), np.empty(len(batch), np.uint8)
        _seen_before(hashes.view(np.int64), words, repeated)
        found.append(hashes[repeated.view(bool)])
    column = to_arrow(np.concatenate([np.empty(0, np.uint64), *found]))
    return db.register(table_of(hash=column))


def later_copies(db: Tables, copies: str) -> tuple[str, int]:
    """A table of this rank's positions, and how many all ranks have. Only keys move."""
    rows = f"select platform, {db.post_key} as id, position, {db.comm.rank} as owner from {copies}"
    keys = db.repartition(rows, "id")
    close = db.materialized(f"from {keys} where hash(platform, id) in (from {_suspects(db, keys)})")
    later = f"""
        select position, owner from {close} anti join (
            select min(position) as position from {close} group by platform, id
        ) using (position)"""
    found = db.materialized(f"select position from {db.send(later, 'owner')}")
    return found, db.total(f"select count(*) from {found}")[0]
