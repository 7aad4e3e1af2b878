"""The posts that may coincide with another, as arrays for the kernels of counting/matches.py.

Most posts coincide with none. They are dropped first, a batch at a time, so that only the rest
need be in memory at once.
"""

from collections.abc import Callable, Iterable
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
from postcrunch.native.arrays import offsets_of, to_arrow, to_numpy

PATIENCE = 64  # a post is kept once it has been compared with so many
SHIFT_US = 6 * 3_600_000_000  # one rank sifts each stretch of this length
BYTES_PER_POST, BYTES_PER_KEY = 96, 24  # at the peak of the counting


class Rule(NamedTuple):
    way: Way
    window_us: int
    similarity: int  # in millionths. With 0, one key in common is a match.

    def posts(self, db: Tables) -> str:
        """Those that can match, each with its `time`."""
        return f"""(
            select platform, position, epoch_us(created_at) as time, {", ".join(model.AUTHOR)},
                {self.way.column}
            from ({self.way.posts(db)}) where created_at not null and {people.HAS_AUTHOR})"""

    def sifted(self, db: Tables) -> str:
        """Of those, all that match another, and few more."""
        shifts = db.repartition(f"from {self.posts(db)}", f"time // {SHIFT_US}")
        return db.derive(f"from {shifts} order by platform, time", self._sift)

    def _sift(self, batch: pa.RecordBatch) -> pa.Table:
        acts, _ = self.acts([batch])
        found = first_matches(stretches_of(acts, acts.holders()), acts.likeness, PATIENCE)
        # Near either end of the batch or of a shift, the match may be out of sight.
        times, reach = to_numpy(batch["time"]), self.window_us + 1
        may_match = (found != NONE) | (acts.starts == 0) | (acts.ends == len(batch))
        may_match |= (times - reach) // SHIFT_US != (times + reach) // SHIFT_US
        return pa.Table.from_batches([batch.filter(to_arrow(may_match))])

    def acts(
        self,
        batches: Iterable[pa.RecordBatch],
        *carried: str,
        check_room: Callable[[int], None] = lambda _: None,
    ) -> tuple[Acts, list[np.ndarray]]:
        """For posts in order of platform and time. Their `carried` integers come beside."""
        platforms, coder, size = Coder(), Coder(), 0
        kinds = np.int32, np.int32, np.int32, *[np.int64] * (1 + len(carried))
        parts = [[np.empty(0, kind) for kind in kinds]]
        for batch in batches:
            offsets, keys = self.way.keys_of(batch[self.way.column])
            lists = Lists(offsets, coder.codes(keys))
            if np.diff(offsets).max(initial=0) > 1:
                lists = lists.keeping(once_per_list(offsets_of(np.diff(offsets)), lists.values))
            numbers = (to_numpy(batch[x]) for x in ("time", *carried))
            counts = np.diff(lists.offsets).astype(np.int32)
            parts.append([counts, lists.values, platforms.codes(batch["platform"]), *numbers])
            size += BYTES_PER_POST * len(batch) + BYTES_PER_KEY * len(lists.values)
            check_room(size + coder.size)
        counts, codes, scopes, times, *beside = map(np.concatenate, zip(*parts, strict=True))
        del parts, coder
        lists, likeness = Lists(running_total(counts), codes), ANY_WORDS
        if self.similarity:
            lists, likeness = alike_by(lists, self.similarity)
        return Acts(lists, *close_in_time(scopes, times, self.window_us), likeness), beside

    def held(
        self, db: Tables, rows: str, ties: str, *carried: str
    ) -> tuple[Acts, list[np.ndarray]]:
        """`acts` for all these rows."""
        columns = ", ".join(["platform", "time", self.way.column, *carried])
        return self.acts(
            db.stream(f"select {columns} from {rows} order by platform, time{ties}"),
            *carried,
            check_room=lambda size: db.check_room(size, "comparing the posts that coincide"),
        )


def with_accounts(db: Tables, rows: str) -> str:
    """With each one's `account`, which is a node. Only a bare handle needs looking up."""
    if db.has_unnamed_authors:
        return nodes.with_nodes(db, rows, account=nodes.AUTHOR)
    return f"(select *, author_id::varchar as account from {rows})"
