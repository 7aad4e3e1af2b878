"""For each tag, the tags that go with it."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pyarrow as pa

from postcrunch import model
from postcrunch.analyses.base import GraphRows, Ranking, Result, of_posts
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.tag_index import TagIndex, tag_index
from postcrunch.counting import Scoring, best_companions, code_of, costs_of
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.identity import fold_tag
from postcrunch.model.roles import roles_of
from postcrunch.native.arrays import table_of, to_arrow
from postcrunch.options.declaration import Option
from postcrunch.output import GRAPH_FORMATS
from postcrunch.output.notes import Note

BLOCK_COST = 4_000_000  # additions in one block of tags, the unit of work and of checkpoints


def blocks_of(index: TagIndex) -> list[range]:
    """Runs of tags of about equal cost. They depend on the data alone, so any run can resume."""
    ends = np.cumsum(costs_of(index.holders, index.items)) // max(BLOCK_COST, 4 * len(index.names))
    cuts = [0, *(np.flatnonzero(np.diff(ends)) + 1).tolist(), len(index.names)]
    return list(itertools.starmap(range, itertools.pairwise(cuts)))


def _graph(db: Tables, rows: pa.RecordBatchReader) -> GraphRows:
    """A pair that is on both of its tags' lists is one edge."""
    pairs = db.materialized(f"""
        select distinct least(tag, related) as source_id, greatest(tag, related) as target_id, count
        from {db.register(rows.read_all())}""")
    tags = f"select source_id as id from {pairs} union select target_id from {pairs} order by id"
    roles = roles_of(text="id source_id target_id")
    return GraphRows(tags, f"from {pairs} order by all", roles, is_directed=False)


@dataclass(frozen=True, kw_only=True)
class Related(Counting, Ranking):
    """The work grows with the square of the tags on one item.

    Example: postcrunch related bookmarks.json --tag beach --score npmi --min-count 5

    >>> tweets.related(tag="coffee", top=1).to_pylist()
    [{'tag': 'coffee', 'related': 'café', 'count': 26}]
    """

    positional, formats, roles = ("tag", "per", "top"), GRAPH_FORMATS, roles_of(text="tag related")
    top: Annotated[int, Option("How many for each tag; 0 for all.", "N")] = 10
    tag: Annotated[str | None, Option("Only for this tag.", "TAG", example="kelp")] = None
    per: Annotated[Literal["post", "link"], Option("What holds both tags.")] = "post"
    score: Annotated[Literal["count", "jaccard", "npmi"], Option("What to rank by.")] = "count"
    min_count: Annotated[int, Option("Leave out rarer pairs.", "N")] = 1

    @property
    def cut_at(self) -> int:
        """`top` cuts the list of each tag, and not the tags."""
        return 0

    def relies_on(self) -> list[fields.Field]:
        return [fields.TAG] + [fields.LINK] * (self.per == "link")

    def why_empty(self) -> str | Note:
        pair = "two tags" if self.tag is None else "that tag and another"
        if self.min_count > 1:
            return Note(f"no {self.min_count:,} {self.per}s share {pair}", "lower --min-count")
        return f"no {self.per} has {pair}"

    def needs(self) -> Needs:
        return of_posts("tags", *["links"] * (self.per == "link"))

    def _count(self, index: TagIndex, tags: range, top: int) -> pa.Table:
        scoring = Scoring(self.score, self.min_count, skip_own=True)
        codes = len(index.names)
        best = best_companions(index.holders, index.items, codes, top, chosen=tags, scoring=scoring)
        table = table_of(
            tag=to_arrow(best.codes.owners() + tags.start),
            related=to_arrow(best.codes.values),
            count=to_arrow(best.counts),
        )
        return (
            table if self.score == "count" else table.append_column("score", to_arrow(best.scores))
        )

    def _every_block(self, db: Tables, index: TagIndex) -> Iterator[pa.Table]:
        cache = db.cache()

        def count(tags: range) -> pa.Table:
            key = "related", self.per, self.score, self.min_count, self.top, tags
            if not (found := cache.get(key)):
                cache.put(key, found := [self._count(index, tags, self.top)])
            return found[0]

        with db.timed("count"):
            return db.map(count, blocks_of(index))

    def answer(self, db: Tables) -> Result:
        with db.timed("index"):
            index = tag_index(db, self.per)
        size = None
        if self.tag is None:
            blocks = self._every_block(db, index)
        elif (code := code_of(index.names, fold_tag(self.tag))) is None:
            blocks = iter(())
        else:
            every = self._count(index, range(code, code + 1), 0)
            blocks, size = iter([every[: self.top or None]]), len(every)
        types = {"tag": model.TEXT, "related": model.TEXT, "count": model.COUNT}
        schema = pa.schema(types | ({} if self.score == "count" else {"score": model.NUMBER}))

        def named(batch: pa.RecordBatch) -> pa.RecordBatch:
            tags = [index.names.take(codes) for codes in batch.columns[:2]]
            return pa.RecordBatch.from_arrays(tags + batch.columns[2:], schema=schema)

        batches = (batch for block in blocks for batch in block.to_batches(1 << 16))
        rows = pa.RecordBatchReader.from_batches(schema, map(named, batches))
        notes = [Note(x, command=self.name) for x in index.notes]
        return Result(rows, personal_notes=notes, ranked=size, graph=lambda: _graph(db, rows))
