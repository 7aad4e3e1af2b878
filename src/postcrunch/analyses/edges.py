"""Who follows, likes, mentions, quotes, replies to and reposts whom."""

from dataclasses import dataclass
from typing import Annotated

from postcrunch.analyses import account_graphs, nodes
from postcrunch.analyses.base import GraphRows, Result, Top, sized
from postcrunch.analyses.interactions import Interactions, interactions
from postcrunch.engine.tables import Tables
from postcrunch.model.edges import KINDS, Kind
from postcrunch.model.roles import roles_of
from postcrunch.options.declaration import Option

COLUMNS = "platform, kind, source_id, target_id, count, source_handle, target_handle, first, last"
IN_GRAPH = "platform, kind, source_id, target_id, count, first, last"
ORDER = f"count desc, platform, kind, {nodes.by_node('source_id', 'target_id')}"


@dataclass(frozen=True, kw_only=True)
class Edges(Interactions):
    """With a filter, only the edges from the authors of the posts that it chooses.

    Example: postcrunch edges tweets.jsonl --kind mentions --out mentions.gexf

    >>> tweets.edges(kind="mentions", top=1)["count"].to_pylist()
    [9]
    """

    roles = roles_of(
        id="source_id target_id", handle="source_handle target_handle", harmless="platform kind"
    )
    top: Top = 0
    kind: Annotated[Kind | None, Option("Only this kind. Default: all.")] = None

    @property
    def kinds(self) -> tuple[Kind, ...]:
        return (self.kind,) if self.kind else KINDS

    def answer(self, db: Tables) -> Result:
        with interactions(db, self.kinds) as each:
            counts = db.aggregate(
                each,
                "platform, kind, source_id, target_id",
                count="count(*)",
                first="min(created_at)",
                last="max(created_at)",
            )
            counts, size = sized(db, counts) if self.top else (counts, None)
            best = db.first(counts, ORDER, self.top) if self.top else f"from {counts}"
            shown = db.materialized(best)
        named = nodes.with_handles(db, shown, source_handle="source_id", target_handle="target_id")

        def graph() -> GraphRows:
            pairs = f"(from {shown} where target_id not null)"
            return account_graphs.graph_rows(db, pairs, columns=IN_GRAPH, order=ORDER)

        return Result(f"select {COLUMNS} {db.first(named, ORDER, 0)}", ranked=size, graph=graph)
