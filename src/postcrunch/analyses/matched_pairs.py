"""The pairs of accounts whose posts match, counted within stated limits."""

import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.analyses import account_graphs, nodes
from postcrunch.analyses.coinciding import COMPARING, Loaded, Rule
from postcrunch.counting.codes import renumbered, tally
from postcrunch.counting.pairs import PairCounter
from postcrunch.engine.tables import Tables
from postcrunch.errors import LimitError
from postcrunch.graphs import Graph, clusters_of
from postcrunch.native.arrays import table_of, to_arrow, to_numpy, whole

MOST_PAIRS = 30_000_000
MOST_STEPS, MORE_STEPS_PER_POST, STEPS_PER_LIKENESS = 5_000_000_000, 2000, 10
PAIR_BYTES, ROWS_PER_BATCH = 12, 16_384
FEWER = "raise --min-count, shorten --window-seconds, or choose fewer posts with a filter"
_ORDER = "order by count desc, source, target"


class MatchedPairs(NamedTuple):
    """Two tables, whose rows are on the first rank."""

    accounts: str  # platform, id, and a `number` that keeps their order
    pairs: str  # count, and the numbers of `source` and `target`
    total: int  # of pairs, before any `top`

    @property
    def query(self) -> str:
        """As account_graphs.py takes them."""
        return account_graphs.spelled(self.pairs, self.accounts)

    @property
    def _paired(self) -> str:
        return f"(select source from {self.pairs} union select target from {self.pairs})"

    def clustered(self, db: Tables) -> tuple[str, str]:
        """The paired accounts with their `cluster`, and each cluster's own `pairs` and `count`."""
        room = account_graphs.room_for(db.count(self._paired), db.count(self.pairs))
        db.check_lendable(*room)
        edges = db.table(f"select source, target, count::bigint from {self.pairs}")
        [(count,)] = db.rows(f"select count(*) from {self.accounts}")
        with db.lending(*room):
            paired, (sources, targets) = renumbered(count, *map(to_numpy, edges.columns[:2]))
            numbers = clusters_of(Graph(len(paired), sources, targets, to_numpy(edges[2]))).numbers
            within = np.where(numbers[sources] == numbers[targets], numbers[sources], 0)
        size, within = int(numbers.max(initial=0)) + 1, within.astype(np.int32)
        members = db.register(table_of(number=to_arrow(paired), cluster=to_arrow(numbers)))
        sums = table_of(
            cluster=to_arrow(np.arange(size)),
            pairs=to_arrow(tally(within, size)),
            count=to_arrow(tally(within, size, to_numpy(edges[2]))),
        )
        accounts = (
            f"select platform, id, cluster from {self.accounts} join {members} using (number)"
        )
        return db.materialized(accounts), db.register(sums)

    def listed(self, db: Tables) -> pa.RecordBatchReader:
        """Only numbers are sorted, and the names are put in as the rows leave."""
        paired = db.materialized(f"from {self.accounts} where number in {self._paired}")
        named = db.gather(f"from {nodes.with_handles(db, paired, handle='id')}")
        names = db.table(f"from {named} order by number")
        numbers = to_numpy(names["number"])
        rows = np.zeros(numbers.max(initial=0) + 1, np.int32)
        rows[numbers] = np.arange(len(numbers))
        platforms, ids, handles = (whole(names[x]) for x in ("platform", "id", "handle"))

        def spelled(sources: np.ndarray, targets: np.ndarray, counts: np.ndarray) -> pa.Table:
            source, target = to_arrow(rows[sources]), to_arrow(rows[targets])
            return table_of(
                platform=platforms.take(source),
                source_id=ids.take(source),
                target_id=ids.take(target),
                count=to_arrow(counts.astype(np.int64)),
                source_handle=handles.take(source),
                target_handle=handles.take(target),
            )

        def batches() -> Iterator[pa.RecordBatch]:
            for batch in db.stream(f"from {self.pairs} {_ORDER}", ROWS_PER_BATCH):
                yield from spelled(*map(to_numpy, batch.columns)).to_batches()

        return pa.RecordBatchReader.from_batches(spelled(*np.empty((3, 0), int)).schema, batches())


class _Coinciding(NamedTuple):
    accounts: pa.Table
    posts: Loaded  # each carries its account's number

    @property
    def nbytes(self) -> int:
        return self.accounts.nbytes + self.posts.size


def _coinciding(db: Tables, rule: Rule) -> _Coinciding:
    posts = db.gather(f"from {rule.sifted(db)}")
    order = nodes.by_node("account") if db.has_unnamed_authors else db.by_id("account")
    accounts = db.materialized(f"""
        select *, row_number() over (order by platform, {order}) - 1 as number
        from (select distinct platform, account from {posts})""")
    loaded = rule.loaded(db, posts, "number", joined=f"join {accounts} using (platform, account)")
    listed = db.table(f"select platform, account::varchar as id, number from {accounts}")
    db.drop(accounts)
    return _Coinciding(listed, loaded)


def matched_pairs(db: Tables, rule: Rule, least_count: int, top: int) -> MatchedPairs:
    listed, (acts, [authors], size) = db.shared("coinciding", rule, lambda: _coinciding(db, rule))
    accounts = db.register(listed)
    with db.lending(size, COMPARING):
        counter = PairCounter(acts, authors.astype(np.int32), len(listed), least_count)
        _check_steps(counter.steps * (STEPS_PER_LIKENESS if rule.similarity else 1), len(authors))
        pairs, total = _counted(db, counter, top)
    best = db.materialized(f"from {pairs} {_ORDER} limit {top}") if top else pairs
    return MatchedPairs(accounts, best, total)


def _check_steps(steps: int, posts: int) -> None:
    if steps > (most := MOST_STEPS + MORE_STEPS_PER_POST * posts):
        raise LimitError(
            f"so many posts coincide that it would take {steps:,} comparisons, and the most is "
            f"{most:,}: {FEWER}"
        )


def _counted(db: Tables, counter: PairCounter, top: int) -> tuple[str, int]:
    """The pairs, of which each share of the sources keeps only the `top`, and their number."""
    shares, lock = counter.shares(db.budget.batch // PAIR_BYTES), threading.Lock()
    found = total = 0

    def count(batch: pa.RecordBatch) -> pa.Table:
        nonlocal found, total
        every = counter.pairs(shares[batch[0][0].as_py()] if len(batch) else range(0))
        pairs = every.best(top)
        with lock:
            found, total = found + len(pairs.counts), total + len(every.counts)
        if found > MOST_PAIRS:
            raise LimitError(f"there are over {MOST_PAIRS:,} pairs: {FEWER}")
        source, target, times = map(to_arrow, pairs)
        return table_of(source=source, target=target, count=times)

    counted = db.derive(f"from range({len(shares)})", count, rows=1)
    return counted, total
