"""Where a report's mention rows come from."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from postcrunch import sql
from postcrunch.analyses.trends import layout, mentions
from postcrunch.analyses.trends.period import Period
from postcrunch.engine.reading import TASK_BITS
from postcrunch.engine.run import Run
from postcrunch.native import Bools, Int64s
from postcrunch.native.arrays import to_numpy


class Source:
    """Mention rows: from a store's layout as far as it goes, and beyond it by tagging posts."""

    def __init__(self, run: Run, period: Period) -> None:
        self._run, self.period = run, period
        usable = run.store if run.options.tag_rule == "entities" else None
        self._layout = run.team.from_first(layout.stored_layout(usable))
        self._complete = usable and self._layout.covered == usable.manifest.tasks << TASK_BITS
        self._untagged = f"position >= {self._layout.covered} "
        self._untagged += f"and {mentions.TIME} between {period.before} and {period.end}"
        self._chosen: Int64s | None = None
        if self._layout.shelves and run.leaves_posts_out:
            query = "select position from posts union all select -1"  # never empty
            found = run.cached(
                "positions",
                1,
                lambda: [run.table(f"from {run.share(query)} order by 1").combine_chunks()],
            )
            self._chosen = to_numpy(found[0][0])

    def counts(self, positions: Int64s) -> Bools:
        """The layout holds every stored post, whatever this run's filters say."""
        if self._chosen is None:
            return np.ones(len(positions), bool)
        return self._chosen.take(np.searchsorted(self._chosen, positions), mode="clip") == positions

    def rows_of(self, keys: pa.Array) -> list[pa.Table]:
        """On the first rank."""
        run, fresh = self._run, []
        if not self._complete:
            mentioned = f"list_has_any({mentions.KEYS}, [{sql.literals(keys.to_pylist())}])"
            fresh = list(mentions.mention_rows(run, f"{self._untagged} and {mentioned}", keys))
        tables = [mentions.no_rows(), *(x for theirs in run.team.to_first(fresh) for x in theirs)]
        laid_out = (x for key in keys.to_pylist() for x in self._layout.rows_of(key))
        return tables if run.team.rank else [*tables, *laid_out]

    def buckets(self) -> Iterator[list[pa.Table]]:
        """This rank's buckets. Ranks take them in turn, and all take the same number."""
        run, team = self._run, self._run.team
        with run.profile.phase("tag"):
            fresh = () if self._complete else mentions.mention_rows(run, self._untagged)
            mine = layout.shelve(run, fresh, "mentions")
        for first in range(0, mentions.BUCKETS, team.size):
            numbers = [x if x < mentions.BUCKETS else None for x in range(first, first + team.size)]
            parts = team.exchange([[] if x is None else _joined(mine.bucket(x)) for x in numbers])
            own = numbers[team.rank]
            yield [x for theirs in parts for x in theirs] + (
                [] if own is None else self._layout.bucket(own)
            )


def _joined(tables: list[pa.Table]) -> list[pa.Table]:
    """Many small tables cost more to code than one large one."""
    return [pa.concat_tables(tables).combine_chunks()] if tables else []
