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
EVIDENCE = TIMES | COUNTS | {model.LENDERS}
_STANDING = "version", "moment", "engagement", "audience"  # the evidence, weightiest first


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


def _lender(column: str) -> str:
    """The standing of the dropped copy that a stored value came from. Null for a row's own."""
    pointer = "/" + column.replace("~", "~0").replace("/", "~1")
    return f"json_extract_string({model.LENDERS}, {sql.literal(pointer)})"


def _own(column: str) -> str:
    return f"if({_lender(column)} is null, {sql.name(column)}, null)"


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
        """For each winner that lacks one of these, the values of the best copies that have them.

        A value is ranked as the copy that it first came from, whichever holds it now.
        """
        standing = ", ".join(f"coalesce(try_cast({x} as hugeint), {-(1 << 63)})" for x in _STANDING)
        best, lenders, gaps = [], list[str](), []
        for column in columns:
            name, origin = sql.name(column), f"coalesce({_lender(column)}::hugeint[], standing)"
            by_rank = f"({origin}, is_preferred, -position)) filter ({name} not null)"
            best.append(f"arg_max({name}, {by_rank} as {name}")
            gaps.append(f"arg_max(place, {by_rank} > 1")
            lacks = f"bool_and(place > 1 or {_own(column)} is null)"
            lenders += sql.literal(column), f"if({lacks}, arg_max({origin}, {by_rank}, null)::text"
        return self._at_home(f"""
            select arg_min(position, place) as position, arg_min(owner, place) as owner,
                {", ".join(best)},
                json_merge_patch('{{}}', json_object({", ".join(lenders)}))::text as {model.LENDERS}
            from (select *, [{standing}] as standing from {self.rivals} where is_current)
            group by platform, key having {" or ".join(gaps)}""")


def ranked_copies(
    db: Tables, copies: str, columns: Collection[str], current: str = "", preferred: str = ""
) -> Copies:
    """Rank by as much evidence as is among the `columns`. Only keys and evidence move.

    A copy that fails the test `current` loses and passes nothing on. `preferred` breaks ties.
    """
    if not db.may_repeat:
        none = "select 0::bigint as position, 0 as owner, 1 as place limit 0"
        return Copies(db, f"({none})", 0, "")
    is_complete, inherited = EVIDENCE.issubset(columns), inheritable(columns)
    engagement = " + ".join(f"coalesce({_own(x)}, 0)::double" for x in sorted(COUNTS - {"views"}))
    order = {
        "is_current": current or "true" * is_complete,
        "version": "try_cast(id as hugeint)" * (is_complete or "versions" in db.holds),
        "moment": "epoch_us(greatest(seen_at, edited_at))" * TIMES.issubset(columns),
        "engagement": engagement * is_complete,
        "audience": _own("views") * is_complete,
        "is_preferred": preferred or "true" * is_complete,
    }
    evidence = {name: x for name, x in order.items() if x}
    lent = [*inherited, model.LENDERS] * is_complete
    compared = lent or sorted({*columns} - {"id", model.ORDER})
    sign = f"hash({', '.join([*evidence.values(), *map(sql.name, compared), '0'])})"
    carried = [*(f"{x} as {name}" for name, x in evidence.items()), *map(sql.name, lent)]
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
