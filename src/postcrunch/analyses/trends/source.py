"""Where a report's mention rows come from."""

from collections.abc import Callable, Iterator

import pyarrow as pa

from postcrunch.analyses.people import MENTIONED
from postcrunch.analyses.trends import layout, mentions
from postcrunch.analyses.trends.period import Period
from postcrunch.engine import visibility
from postcrunch.engine.collector import TASK_BITS
from postcrunch.engine.tables import Tables
from postcrunch.model import sql
from postcrunch.native import Int64s
from postcrunch.native.arrays import table_of, to_arrow, to_numpy


def mentioning(keys: pa.Array) -> str:
    return f"list_has_any({MENTIONED}, [{sql.literals(keys.to_pylist())}])"


class Source:
    """Mention rows: from a store's layout as far as it goes, and beyond it by tagging posts."""

    def __init__(self, db: Tables, period: Period) -> None:
        self._db, self.period, options, store = db, period, db.options, db.store
        # The layout has the platforms' own tags, and no deleted posts.
        has_deleted = options.keep_deleted and db.holds & visibility.NEEDS_BESIDE.keys()
        usable = store if options.tag_rule == "entities" and not has_deleted else None
        self._layout = db.once(lambda: layout.stored_layout(usable))
        self._complete = usable and self._layout.covered == usable.manifest.tasks << TASK_BITS
        self._untagged = f"position >= {self._layout.covered} and {period.with_before()}"
        is_current = usable and self._layout.generation == usable.manifest.generation
        leaves_out = options.active() or not options.include_private
        self._has_others = bool(self._layout.files and (leaves_out or not is_current))

    def rows_of(self, keys: pa.Array) -> tuple[list[pa.Table], Int64s | None]:
        """And the positions of those that count, unless all do."""
        db, fresh, live = self._db, [], None
        if not self._complete:
            untagged = f"{self._untagged} and {mentioning(keys)}"
            fresh = list(mentions.mention_rows(db, untagged, keys))
        laid_out = [x for key in keys.to_pylist() for x in self._layout.rows_of(key)]
        if self._has_others:  # the layout holds every stored post, whatever the filters say
            found = [x.select(["position"]) for x in (mentions.no_rows(), *fresh, *laid_out)]
            among = f"semi join {db.register(pa.concat_tables(found))} using (position)"
            live = layout.live_positions(db, among)
        return [mentions.no_rows(), *db.collect(fresh), *laid_out], live

    def live(self) -> Int64s | None:
        """The positions of all the posts that count, unless all the rows do."""
        if not self._has_others:
            return None
        db = self._db
        [found] = db.cached(
            "positions", 1, lambda: [table_of(x=to_arrow(layout.live_positions(db)))]
        )
        return to_numpy(found[0])

    def by_bucket(self, report: Callable[[list[pa.Table]], pa.Table]) -> Iterator[pa.Table]:
        """`report` of all the rows of each bucket that has any, in order."""
        nothing = report([])

        def reduce(number: int, tables: list[pa.Table]) -> pa.Table:
            tables = list(filter(len, tables + self._layout.bucket(number)))
            return report(tables) if tables else nothing

        with self._db.timed("tag"):
            fresh = () if self._complete else mentions.mention_rows(self._db, self._untagged)
            loose = layout.spilled(self._db, fresh, "mentions")
        return self._db.reduce_by_number(
            mentions.BUCKETS, lambda x: _joined(loose.bucket(x)), reduce
        )


def _joined(tables: list[pa.Table]) -> list[pa.Table]:
    """Many small tables cost more to code than one large one. Texts are not coded."""
    if not tables:
        return []
    rows = pa.concat_tables(tables)
    return [rows.drop_columns("text").combine_chunks().append_column("text", rows["text"])]
