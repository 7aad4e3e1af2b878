"""Which copies of a post do not count: all but the first, and those with a delete notice."""

from typing import NamedTuple

import numpy as np

from postcrunch.engine.database import Database
from postcrunch.native import Bytes, Int64s, kernel
from postcrunch.native.arrays import table_of, to_arrow, to_numpy
from postcrunch.native.primitives import get, prefetch, put, shift_down

BITS_PER_POST = 16


class Dropped(NamedTuple):
    positions: str | None  # a query for this rank's, if there are any on any rank
    duplicates: int
    deleted: int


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


def _suspects(database: Database, keys: str, count: int) -> str:
    """Hashes that may repeat. Sifting first spares an exact group for each post."""
    size = min(count * BITS_PER_POST // 64, database.budget.database // 64)
    words, found = np.zeros(1 << size.bit_length(), np.int64), []
    for batch in database.stream(f"select hash(platform, id) from {keys}"):
        hashes, repeated = to_numpy(batch[0]), np.empty(len(batch), np.uint8)
        _seen_before(hashes.view(np.int64), words, repeated)
        found.append(hashes[repeated.view(bool)])
    column = to_arrow(np.concatenate([np.empty(0, np.uint64), *found]))
    return database.register(table_of(hash=column))


def find_dropped(database: Database, posts: str, deletions: str | None, repeats: bool) -> Dropped:
    """`posts` has platform, id and position. Only these move between ranks, never whole rows."""
    owner = database.team.rank
    keys = database.spread(f"select platform, id, position, {owner} as owner from {posts}", "id")
    queries = []
    if repeats:
        count = database.rows(f"select count(*) from {keys}")[0][0]
        suspects = _suspects(database, keys, count)
        close = database.saved(f"from {keys} where hash(platform, id) in (from {suspects})")
        queries.append(f"""
            select position, owner, true as repeat from {close} anti join (
                select min(position) as position from {close} group by platform, id
            ) using (position)""")
    if deletions:
        notices = database.spread(f"select platform, id from {deletions}", "id")
        queries.append(f"""
            select min(position) as position, arg_min(owner, position) as owner, false as repeat
            from {keys} semi join {notices} using (platform, id) group by platform, id""")
    dropped = database.saved(f"from {database.send(' union all '.join(queries), 'owner')}")
    counts = database.total(f"select count_if(repeat), count_if(not repeat) from {dropped}")
    return Dropped(f"select position from {dropped}" if any(counts) else None, *counts)
