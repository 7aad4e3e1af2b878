"""Which copy of a post counts: its latest version, as it was seen last."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from postcrunch import model
from postcrunch.engine.tables import Tables
from postcrunch.model import sql
from postcrunch.model.kept import KEPT
from postcrunch.native import Bytes, Int64s, kernel
from postcrunch.native.arrays import table_of, to_arrow, to_numpy
from postcrunch.native.primitives import get, prefetch, put, shift_down

BITS_PER_POST = 16
TIMES = frozenset({"seen_at", "edited_at"})
COUNTS = frozenset({"likes", "reposts", "replies", "quotes", "views"})
EVIDENCE = TIMES | COUNTS
_ENGAGEMENT = " + ".join(f"coalesce({x}, 0)::double" for x in sorted(COUNTS - {"views"}))


@kernel
def _seen_before(hashes: Int64s, words: Int64s, out: Bytes) -> int:
    """A Bloom filter with one word for each key: never wrong about a repeat, seldom otherwise."""
    last = len(words) - 1
    for row in range(len(hashes)):
        if row + 48 < len(hashes):
            prefetch(words, get(hashes, row + 48) & last)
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
    for batch in db.stream(f"select hash(platform, key) from {keys}"):
        hashes, repeated = to_numpy(batch[0]), np.empty(len(batch), np.uint8)
        _seen_before(hashes.view(np.int64), words, repeated)
        found.append(hashes[repeated.view(bool)])
    column = to_arrow(np.concatenate([np.empty(0, np.uint64), *found]))
    return db.register(table_of(hash=column))


def inheritable(columns: Iterable[str]) -> list[str]:
    """A stream's copy has no counts, and only one copy may bear the user's label."""
    return sorted(x for x in columns if x in COUNTS or x.startswith(KEPT))


class Copies(NamedTuple):
    """The posts that have more than one copy. Each query gives positions of this rank."""

    db: Tables
    places: str  # for each copy: its platform, key, position, owner, and `place`, 1 for the winner
    losers: int  # on all ranks
    rivals: str  # a table of those that differ, if any do, with their `tier` by the evidence alone

    def positions(self, test: str) -> str:
        return self._at_home(f"select position, owner from {self.places} where {test}")

    def _at_home(self, found: str) -> str:
        return f"select * exclude (owner) from {self.db.send(found, 'owner')}"

    def undecided(self) -> str:
        """Copies that differ, and that the evidence which was read cannot rank."""
        return self._at_home(f"""
            select position, owner from {self.rivals} where tier = 1
            window post as (partition by platform, key)
            qualify min(sign) over post <> max(sign) over post""")

    def inherited(self, columns: Collection[str]) -> str:
        """For each winner that lacks one of these, the values of the best copies that have them."""
        names = list(map(sql.name, columns))
        best = ", ".join(f"arg_min({x}, place) as {x}" for x in names)
        gaps = " or ".join(f"min(place) filter ({x} not null) > 1" for x in names)
        return self._at_home(f"""
            select arg_min(position, place) as position, arg_min(owner, place) as owner, {best}
            from {self.rivals} group by platform, key having {gaps}""")


def ranked_copies(
    db: Tables, copies: str, columns: Collection[str], *, first: str = "", last: str = ""
) -> Copies:
    """Rank by as much evidence as is among the `columns`. Only keys and evidence move.

    `first` and `last` are tests for the copies to prefer, before the evidence and after it.
    """
    is_complete, inherited = EVIDENCE.issubset(columns), inheritable(columns)
    order = [
        first,
        "try_cast(id as hugeint)" * ("versions" in db.holds),
        "greatest(seen_at, edited_at)" * TIMES.issubset(columns),
        *([_ENGAGEMENT, "views"] * is_complete),
        last,
    ]
    evidence = {f"evidence_{at}": x for at, x in enumerate(filter(None, order))}
    compared = inherited if is_complete else sorted({*columns} - {"id", model.ORDER})
    sign = f"hash({', '.join([*evidence.values(), *map(sql.name, compared), '0'])})"
    carried = [*(f"{x} as {name}" for name, x in evidence.items()), *map(sql.name, inherited)]
    rows = f"""
        select platform, {db.post_key} as key, position, {db.comm.rank} as owner,
            {", ".join([*carried, f"{sign} as sign"])} from {copies}"""
    keys = db.repartition(rows, "key")
    close = db.materialized(
        f"from {keys} where hash(platform, key) in (from {_suspects(db, keys)})"
    )
    # Most copies are alike, and those need no sorting.
    posts = db.materialized(f"""
        select platform, key, min(position) as earliest, min(sign) = max(sign) as alike,
            count(*) - 1 as losers
        from {close} group by platform, key having losers > 0""")
    losers, unlike = db.total(f"select sum(losers), count_if(not alike) from {posts}")
    best_first = [f"{name} desc nulls last" for name in evidence]
    rivals = f"""(
        select *, rank() over (post order by {", ".join(best_first) or "key"}) as tier,
            row_number() over (post order by {", ".join([*best_first, "position"])}) as place
        from {close} semi join (from {posts} where not alike) using (platform, key)
        window post as (partition by platform, key))"""
    places = f"""
        select platform, key, position, owner, if(position = earliest, 1, 2) as place
        from {close} join {posts} using (platform, key) where alike"""
    if not unlike:
        return Copies(db, f"({places})", losers, "")
    rivals = db.materialized(f"from {rivals}")
    places += f" union all select platform, key, position, owner, place from {rivals}"
    return Copies(db, f"({places})", losers, rivals)
