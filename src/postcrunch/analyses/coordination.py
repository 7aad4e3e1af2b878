"""Pairs of accounts that do the same thing at nearly the same time, again and again."""

import threading
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pyarrow as pa

from postcrunch.analyses import nodes
from postcrunch.analyses.alike import WAYS
from postcrunch.analyses.base import Ranking, Result, Top, limit, of_posts
from postcrunch.analyses.coinciding import Rule, with_accounts
from postcrunch.analyses.evidence import EVIDENCE_ROLES, evidence
from postcrunch.analyses.groups import Counting
from postcrunch.counting.matches import WHOLE
from postcrunch.counting.pairs import PairCounter
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError, LimitError
from postcrunch.model import fields
from postcrunch.model.roles import roles_of
from postcrunch.native.arrays import table_of, to_arrow, to_numpy, whole
from postcrunch.options.declaration import Names, Option

USUAL_SIMILARITY = 0.8
MOST_PAIRS = 30_000_000
MOST_STEPS, MORE_STEPS_PER_POST, STEPS_PER_LIKENESS = 5_000_000_000, 2000, 10
PAIR_BYTES, ROWS_PER_BATCH = 12, 16_384
FEWER = "raise --min-count, shorten --window-seconds, or choose fewer posts with --query or --since"
PAIR_ROLES = roles_of(
    id="source_id target_id", handle="source_handle target_handle", harmless="platform"
)


@dataclass(frozen=True, kw_only=True)
class Coordination(Counting, Ranking):
    """A count is how many of the source's posts the target matched. It is no proof of intent.

    Example: postcrunch coordination tweets.jsonl --by link --window-seconds 86400

    >>> tweets.coordination("link", window_seconds=86400, top=1).column_names[:4]
    ['platform', 'source_id', 'target_id', 'count']
    """

    positional, roles = ("by",), PAIR_ROLES | EVIDENCE_ROLES
    top: Top = 0
    by: Annotated[
        Literal["repost", "text", "similar", "link", "reply"],
        Option(
            "What is the same: the original, text, most words, a link or the parent.",
            in_report=False,
        ),
    ] = "repost"
    window_seconds: Annotated[int, Option("Two posts are at most so far apart.", "N")] = 60
    min_count: Annotated[int, Option("The least count of a pair.", "N", least=1)] = 2
    similarity: Annotated[
        float,
        Option(
            "For similar: the least share of two posts' words that both have.", "X", in_report=False
        ),
    ] = USUAL_SIMILARITY
    pair: Annotated[
        Names,
        Option(
            "List the source's posts that the target matched.", "SOURCE,TARGET", in_report=False
        ),
    ] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.similarity, int | float) or not 0.1 <= self.similarity <= 1:
            raise InputError(f"--similarity is from 0.1 to 1, not {self.similarity}")
        if self.similarity != USUAL_SIMILARITY and self.by != "similar":
            raise InputError("--similarity is for --by similar")
        if self.pair and len(self._pair) != 2:
            raise InputError("--pair takes two ids or handles, as SOURCE,TARGET")

    @property
    def _pair(self) -> list[str]:
        """Given apart, the names may have commas."""
        return self.pair[0].split(",") if len(self.pair) == 1 else list(self.pair)

    def unused_roles(self) -> Collection[str]:
        return () if self.pair else EVIDENCE_ROLES.keys() - PAIR_ROLES.keys()

    def relies_on(self) -> list[fields.Field]:
        return [fields.AUTHOR, fields.TIME, WAYS[self.by].relies_on]

    def why_empty(self) -> str:
        within = f"by {self.by} within {self.window_seconds:,} seconds"
        if self.pair:
            return f"no post of the source matches one of the target {within}"
        return (
            f"no two accounts match {within} with a count of {self.min_count:,}: "
            "widen --window-seconds, lower --min-count, or try another --by"
        )

    def needs(self) -> Needs:
        own = of_posts("kind", *WAYS[self.by].columns, *["text"] * bool(self.pair))
        return combined(nodes.NEEDS, own)

    def answer(self, db: Tables) -> Result:
        similarity = round(self.similarity * WHOLE) if self.by == "similar" else 0
        rule = Rule(WAYS[self.by], self.window_seconds * 1_000_000, similarity)
        if self.pair:
            return evidence(db, rule, self._pair, self.top)
        posts = db.gather(f"from {with_accounts(db, rule.sifted(db))}")
        accounts = db.materialized(f"""
            select *,
                row_number() over (order by platform, {nodes.by_node("account")}) - 1 as number
            from (select distinct platform, account from {posts})""")
        numbered = f"(from {posts} join {accounts} using (platform, account))"
        [(count,)] = db.rows(f"select count(*) from {accounts}")
        acts, [authors] = rule.held(db, numbered, "", "number")
        counter = PairCounter(acts, authors.astype(np.int32), count, self.min_count)
        _check_steps(counter.steps * (STEPS_PER_LIKENESS if similarity else 1), len(authors))
        pairs = _counted(db, counter, self.top)
        if self.top:
            pairs = db.materialized(f"from {pairs} {_ORDER} {limit(self.top)}")
        return Result(_listed(db, pairs, accounts))


_ORDER = "order by count desc, source, target"


def _check_steps(steps: int, posts: int) -> None:
    if steps > (most := MOST_STEPS + MORE_STEPS_PER_POST * posts):
        raise LimitError(
            f"so many posts coincide that counting would take {steps / most:.1f} times the most "
            f"steps that are allowed: {FEWER}"
        )


def _counted(db: Tables, counter: PairCounter, top: int) -> str:
    """The numbers of each pair's `source` and `target`, and its `count`: all, or over the `top`."""
    shares, lock, found = counter.shares(db.budget.batch // PAIR_BYTES), threading.Lock(), 0

    def count(batch: pa.RecordBatch) -> pa.Table:
        nonlocal found
        pairs = counter.pairs(shares[batch[0][0].as_py()] if len(batch) else range(0)).best(top)
        with lock:
            found += len(pairs.counts)
        if found > MOST_PAIRS:
            raise LimitError(
                f"there are over {MOST_PAIRS:,} pairs: ask for the --top ones, {FEWER}"
            )
        source, target, times = map(to_arrow, pairs)
        return table_of(source=source, target=target, count=times)

    return db.derive(f"from range({len(shares)})", count, rows=1)


def _listed(db: Tables, pairs: str, accounts: str) -> pa.RecordBatchReader:
    """Only numbers are sorted, and the names are put in as the rows leave."""
    ends = f"select source from {pairs} union select target from {pairs}"
    paired = db.materialized(f"from {accounts} where number in ({ends})")
    named = db.gather(f"from {nodes.with_handles(db, paired, handle='account')}")
    names = db.table(f"from {named} order by number")
    numbers = to_numpy(names["number"])
    rows = np.zeros(numbers.max(initial=0) + 1, np.int32)
    rows[numbers] = np.arange(len(numbers))
    platforms, ids, handles = (whole(names[x]) for x in ("platform", "account", "handle"))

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
        for batch in db.stream(f"from {pairs} {_ORDER}", ROWS_PER_BATCH):
            yield from spelled(*map(to_numpy, batch.columns)).to_batches()

    return pa.RecordBatchReader.from_batches(spelled(*np.empty((3, 0), int)).schema, batches())
