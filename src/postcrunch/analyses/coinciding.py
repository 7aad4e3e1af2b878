"""The posts that may coincide with another, as arrays for the kernels of counting/matches.py.

Most posts coincide with none. They are dropped first, a batch at a time, so that only the rest
need be in memory at once.
"""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch import model
from postcrunch.analyses import nodes, people
from postcrunch.analyses.alike import Way
from postcrunch.counting.coder import Coder, once_per_list
from postcrunch.counting.codes import Lists, running_total
from postcrunch.counting.matches import (
    ANY_WORDS,
    NONE,
    Acts,
    alike_by,
    close_in_time,
    first_matches,
    stretches_of,
)
from postcrunch.engine.tables import Tables
from postcrunch.errors import LimitError
from postcrunch.native import Int64s
from postcrunch.native.arrays import to_arrow, to_numpy

PATIENCE = 64  # a post is kept once it has been compared with so many
SHIFT_US = 6 * 3_600_000_000  # one rank sifts each stretch of this length
BYTES_PER_POST, BYTES_PER_KEY, BYTES_PER_NAME = 96, 24, 48  # a name is a distinct key
COMPARING = "comparing the posts that coincide"


class Loaded(NamedTuple):
    acts: Acts
    carried: list[Int64s]
    size: int  # the bytes that it takes to count them


class Rule(NamedTuple):
    way: Way
    window_us: int
    similarity: int  # in millionths. With 0, one key in common is a match.
    least_keys: int = 1  # a post with fewer matches nothing

    def sifted(self, db: Tables, among: str = "true") -> str:
        """Of the posts that pass the test, all that match another, and few more.

        Each has its `time`, its author's node as `account`, and a share of the `size` of all.
        """
        posts = f"""
            select platform, position, epoch_us(created_at) as time, {", ".join(model.AUTHOR)},
                {self.way.column}
            from ({self.way.posts(db)})
            where created_at not null and {people.HAS_AUTHOR} and {among}"""
        shifts = db.repartition(posts, f"time // {SHIFT_US}")
        sift = functools.partial(self._sift, has_every_shift=db.comm.size == 1)
        return _with_accounts(db, db.derive(f"from {shifts} order by platform, time", sift))

    def _sift(self, batch: pa.RecordBatch, has_every_shift: bool) -> pa.Table:
        acts, _, size = self._load([batch])
        found = first_matches(stretches_of(acts, acts.holders()), acts.likeness, PATIENCE)
        # Near either end of the batch or of a shift, the match may be out of sight.
        may_match = (found != NONE) | (acts.starts == 0) | (acts.ends == len(batch))
        if not has_every_shift:
            times, reach = to_numpy(batch["time"]), self.window_us + 1
            may_match |= (times - reach) // SHIFT_US != (times + reach) // SHIFT_US
        kept = pa.Table.from_batches([batch.filter(to_arrow(may_match))])
        return kept.append_column("size", to_arrow(np.full(len(kept), size // (len(batch) or 1))))

    def loaded(
        self, db: Tables, rows: str, *carried: str, joined: str = "", ties: str = ""
    ) -> Loaded:
        """Some `sifted` rows, and their `carried` integers beside."""
        [size] = db.total(f"select sum(size) from {rows}")
        if size >= BYTES_PER_KEY << 31:  # they are numbered in 32 bits
            raise LimitError(
                "too many posts coincide: choose a shorter period, or a shorter window"
            )
        columns = ", ".join(["platform", "time", self.way.column, *carried])
        with db.lending(size, COMPARING):
            in_order = f"select {columns} from {rows} {joined} order by platform, time{ties}"
            return self._load(db.stream(in_order), *carried)._replace(size=size)

    def _load(self, batches: Iterable[pa.RecordBatch], *carried: str) -> Loaded:
        """They must be in order of platform and time."""
        platforms, coder = Coder(), Coder()
        kinds = np.int32, np.int32, np.int32, *[np.int64] * (1 + len(carried))
        parts = [[np.empty(0, kind) for kind in kinds]]
        for batch in batches:
            offsets, keys = self.way.keys_of(batch[self.way.column])
            lists = Lists(offsets, coder.codes(keys))
            if np.diff(offsets).max(initial=0) > 1:
                lists = lists.keeping(once_per_list(offsets.astype(np.int32), lists.values))
            if self.least_keys > 1:
                lists = lists.keeping((np.diff(lists.offsets) >= self.least_keys)[lists.owners()])
            numbers = (to_numpy(batch[x]) for x in ("time", *carried))
            counts = np.diff(lists.offsets).astype(np.int32)
            parts.append([counts, lists.values, platforms.codes(batch["platform"]), *numbers])
        counts, codes, scopes, times, *beside = map(np.concatenate, zip(*parts, strict=True))
        size = BYTES_PER_POST * len(times) + BYTES_PER_KEY * len(codes)
        size += BYTES_PER_NAME * len(coder.names()) + 2 * coder.names().nbytes
        del parts, coder
        lists, likeness = Lists(running_total(counts), codes), ANY_WORDS
        if self.similarity:
            lists, likeness = alike_by(lists, self.similarity)
        acts = Acts(lists, *close_in_time(scopes, times, self.window_us), likeness)
        return Loaded(acts, beside, size)


def _with_accounts(db: Tables, rows: str) -> str:
    """With each one's `account`, which as text is a node. Only a bare handle needs looking up."""
    if db.has_unnamed_authors:
        return nodes.with_nodes(db, rows, account=nodes.AUTHOR)
    return f"(select *, author_id as account from {rows})"
