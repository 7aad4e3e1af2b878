"""For each tag, the tags that go with it."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from postcrunch import model
from postcrunch.analyses.base import Ranking, check_count, of_posts
from postcrunch.analyses.tag_index import TagIndex, tag_index
from postcrunch.counting import Scoring, best_companions, code_of, costs_of
from postcrunch.dialects.normalise import fold_tag
from postcrunch.engine.executors import in_order
from postcrunch.engine.harvest import Batch
from postcrunch.engine.options import one_of
from postcrunch.engine.parcels import Parcel
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run
from postcrunch.native.arrays import table_of, to_arrow
from postcrunch.store.parts import read_part

BLOCK_COST = 4_000_000  # additions in one block of tags, the unit of work and of checkpoints


def blocks_of(index: TagIndex) -> list[range]:
    """Runs of tags of about equal cost. They depend on the data alone, so any run can resume."""
    ends = np.cumsum(costs_of(index.holders, index.items)) // max(BLOCK_COST, 4 * len(index.names))
    cuts = [0, *(np.flatnonzero(np.diff(ends)) + 1).tolist(), len(index.names)]
    return list(itertools.starmap(range, itertools.pairwise(cuts)))


@dataclass
class Related(Ranking):
    name = "related"
    tag: str | None = None
    per: str = "post"
    score: str = "count"
    min_count: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("min-count", self.min_count)
        one_of("item", self.per, "post", "link")
        one_of("score", self.score, "count", "jaccard", "npmi")

    def needs(self) -> Needs:
        return of_posts("tags", *["links"][: self.per == "link"])

    def _count(self, index: TagIndex, tags: range) -> pa.Table:
        scoring = Scoring(self.score, self.min_count, skip_own=True)
        codes = len(index.names)
        best = best_companions(
            index.holders, index.items, codes, self.top, chosen=tags, scoring=scoring
        )
        table = table_of(
            tag=to_arrow(best.codes.owners() + tags.start),
            related=to_arrow(best.codes.values),
            count=to_arrow(best.counts),
        )
        return (
            table if self.score == "count" else table.append_column("score", to_arrow(best.scores))
        )

    def _blocks(self, run: Run, index: TagIndex) -> Iterator[pa.Table]:
        """On the first rank, every block in order. Ranks take the blocks in turn."""

        def count(tags: range) -> Parcel:
            key = "related", self.per, self.score, self.min_count, self.top, tags
            if not (found := run.cache.get(key)):
                run.cache.put(key, found := [self._count(index, tags)])
            return run.keep(Batch("", "", found[0]))

        team = run.team
        with run.profile.phase("count"):
            blocks = blocks_of(index)
            mine = list(
                in_order(
                    count, blocks[team.rank :: team.size], run.budget.workers, ahead=len(blocks)
                )
            )
        tables = (read_part(Path(x.rows)) if isinstance(x.rows, str) else x.rows for x in mine)
        for _ in range(0, len(blocks), team.size):
            yield from (x for x in team.to_first(next(tables, None)) if x is not None)

    def answer(self, run: Run) -> pa.RecordBatchReader:
        with run.profile.phase("index"):
            index = tag_index(run, self.per)
        run.notes += index.notes
        if self.tag is None:
            blocks = self._blocks(run, index)
        elif (code := code_of(index.names, tag := fold_tag(self.tag))) is None:
            blocks = iter(())
            run.notes.append(f'no {self.per} has the tag "{tag}"')
        else:
            blocks = iter([] if run.team.rank else [self._count(index, range(code, code + 1))])
        fields = {"tag": model.TEXT, "related": model.TEXT, "count": model.COUNT}
        schema = pa.schema(fields | ({} if self.score == "count" else {"score": model.NUMBER}))

        def named(batch: pa.RecordBatch) -> pa.RecordBatch:
            tags = [index.names.take(codes) for codes in batch.columns[:2]]
            return pa.RecordBatch.from_arrays(tags + batch.columns[2:], schema=schema)

        batches = (batch for block in blocks for batch in block.to_batches(1 << 16))
        return pa.RecordBatchReader.from_batches(schema, map(named, batches))
