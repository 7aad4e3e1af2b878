"""Pairs of accounts that do the same thing at nearly the same time, again and again."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Literal

from postcrunch.analyses import account_graphs, nodes, originals
from postcrunch.analyses.account_graphs import graph_rows
from postcrunch.analyses.alike import WAYS
from postcrunch.analyses.base import Ranking, Result, Top, of_posts
from postcrunch.analyses.coinciding import Rule
from postcrunch.analyses.evidence import EVIDENCE_ROLES, evidence
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.matched_pairs import MatchedPairs, matched_pairs
from postcrunch.counting.matches import WHOLE
from postcrunch.engine.ordering import Ordered
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.model import fields
from postcrunch.model.roles import roles_of
from postcrunch.options.declaration import Names, Option
from postcrunch.output import GRAPH_FORMATS, Look
from postcrunch.output.notes import Note

USUAL_ROLES = roles_of(
    id="source_id target_id ids", handle="source_handle target_handle handles", harmless="platform"
)


@dataclass(frozen=True, kw_only=True)
class Coordination(Counting, Ranking):
    """A count is how many of the source's posts the target matched. It is no proof of intent.

    Example: postcrunch coordination ring.jsonl --by link --window-seconds 30

    >>> tweets.coordination("link", window_seconds=86400, top=1).column_names[:4]
    ['platform', 'source_id', 'target_id', 'count']
    """

    positional, formats, roles = ("by",), GRAPH_FORMATS, USUAL_ROLES | EVIDENCE_ROLES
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
    ] = 0.8
    min_words: Annotated[
        int,
        Option("For similar: the fewest distinct words of a post.", "N", least=1, in_report=False),
    ] = 1
    clusters: Annotated[bool, Option("List the clusters that the pairs form.")] = False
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
        if self.by != "similar" and self.chosen().keys() & {"similarity", "min_words"}:
            raise InputError("--similarity and --min-words are for --by similar")
        if self.pair and (len(self._pair) != 2 or not all(map(str.strip, self._pair))):
            raise InputError("--pair takes two ids or handles, as SOURCE,TARGET")
        if self.pair and self.clusters:
            raise InputError("give either --pair or --clusters")

    @property
    def look(self) -> Look:
        if self.pair:
            shown = "created_at seconds text matched_text post_id matched_id"
        elif self.clusters:
            shown = "cluster platform size pairs count handles"
        else:
            return Look()
        return Look(columns=["group", *shown.split()])

    @property
    def own_formats(self) -> tuple[str, ...]:
        return () if self.pair else super().own_formats

    @property
    def _pair(self) -> list[str]:
        """Given apart, the names may have commas."""
        return self.pair[0].split(",") if len(self.pair) == 1 else list(self.pair)

    def unused_roles(self) -> Collection[str]:
        return () if self.pair else EVIDENCE_ROLES.keys() - USUAL_ROLES.keys()

    def relies_on(self) -> list[fields.Field]:
        return [fields.AUTHOR, fields.TIME, WAYS[self.by].relies_on]

    def why_empty(self) -> Note:
        within = f"by {self.by} within {self.window_seconds:,} seconds"
        if self.pair:
            return Note(f"no post of the source matches one of the target {within}")
        return Note(
            f"no two accounts match {within} with a count of {self.min_count:,}",
            "widen --window-seconds, lower --min-count, or try another --by",
        )

    def needs(self) -> Needs:
        own = of_posts("kind", *WAYS[self.by].columns, *["text", "author_handle"] * bool(self.pair))
        return combined(nodes.NEEDS, own)

    def seldom_needs(self) -> frozenset[str]:
        """Only a repost that lacks its original's id is known by its text."""
        is_plain = self.by == "repost" and not (self.pair or self.is_grouped)
        return frozenset(["text"] * is_plain)

    def answer(self, db: Tables) -> Result:
        if db.read_whole and originals.has_reposts(db, "posts", without_id=True):
            db.read_whole(None)
        similarity = round(self.similarity * WHOLE) if self.by == "similar" else 0
        rule = Rule(WAYS[self.by], self.window_seconds * 1_000_000, similarity, self.min_words)
        if self.pair:
            return evidence(db, rule, self._pair, self.top)
        found = matched_pairs(db, rule, self.min_count, 0 if self.clusters else self.top)
        if self.clusters:
            return _clusters(db, found, self.top)
        return Result(
            found.listed(db),
            ranked=found.total,
            graph=lambda: graph_rows(db, db.materialized(found.query)),
        )


def _clusters(db: Tables, found: MatchedPairs, top: int) -> Result:
    """Only the pairs within a cluster are counted for it."""
    clustered, sums = found.clustered(db)
    [count] = db.total(f"select max(cluster) from {clustered}")
    members = f"(from {clustered} where cluster <= {top or 'cluster'})"
    named = nodes.with_handles(db, members, handle="id")
    accounts = db.materialized(f"from {db.gather(f'from {named}')}")
    among = f"""(
        select p.*, s.cluster, s.cluster = t.cluster as is_within from ({found.query}) p
        join {members} s on s.platform = p.platform and s.id = source_id
        join {members} t on t.platform = p.platform and t.id = target_id)"""
    query = f"""
        select cluster, platform, size, pairs, count, ids, handles
        from (
            select cluster, platform, count(*) as size,
                list(id order by {nodes.by_node("id")}) as ids,
                list(coalesce(handle, id) order by {nodes.by_node("id")}) as handles
            from {accounts} group by all)
        join {sums} using (cluster)
        order by cluster"""
    in_graph = Ordered("platform, id, handle, cluster", accounts, "a", account_graphs.BY_ACCOUNT)
    return Result(
        query,
        ranked=count,
        graph=lambda: graph_rows(db, db.materialized(f"from {among}"), in_graph),
    )
