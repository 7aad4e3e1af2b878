"""Who follows, likes, mentions, replies to and reposts whom."""

from dataclasses import dataclass

from postcrunch.analyses import people
from postcrunch.analyses.base import Ranking, best, of_posts
from postcrunch.engine.filters import AUTHOR, combined
from postcrunch.engine.options import one_of
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run

STORED = {"edges": frozenset({"kind", "target_id", "post_id"})}
NEEDS: dict[str, Needs] = {
    "follows": STORED,
    "likes": STORED,
    "mentions": combined(people.HANDLES, of_posts("mentions", "kind")),
    "replies": of_posts(*AUTHOR, "reply_to_author_id"),
    "reposts": of_posts(*AUTHOR, "repost_of_author_id"),
}
SOURCE = "coalesce(author_id::varchar, fold(handle_as_id))"


def _stored(run: Run, kind: str) -> str:
    """A follow or like counts once, however many scrapes saw it."""
    rows = run.spread(f"from edge_rows where kind = '{kind}'", "source_id")
    return f"""
        select platform, source_id::varchar, target_id::varchar, null from (
            select platform, source_id, target_id, post_id from {rows}
            where target_id not null or post_id not null group by all)"""


def _mentions(run: Run) -> str:
    """A mention with no id goes to the account last seen with that handle, or to the handle.

    A repost repeats its original's mentions, which the reposter did not make.
    """
    named = run.spread(
        f"""select platform, id as post, {SOURCE} as source_id, one.id as known,
                fold(one.handle) as handle
            from (select *, unnest(mentions) as one from posts where kind is distinct from 'repost')
            where {people.HAS_AUTHOR}""",
        "coalesce(known, handle)",
    )
    seen = (
        f"select platform, id, fold(handle) as handle, {people.RECENCY} as recency from sightings"
    )
    owners = f"""select platform, handle, arg_max(id, recency)::varchar as owner
        from {run.spread(seen, "handle")} group by all"""
    targets = f"""
        select platform, post, source_id, coalesce(known, owner, handle) as target_id
        from {named} left join ({owners}) using (platform, handle)"""
    return (
        f"select distinct platform, source_id, target_id, post from {run.spread(targets, 'post')}"
    )


def _rows(run: Run, kind: str) -> str:
    """One row of platform, source and target for each time that the edge counts."""
    if NEEDS[kind] is STORED:
        return _stored(run, kind)
    if kind == "mentions":
        return _mentions(run)
    target = {"replies": "reply_to_author_id", "reposts": "repost_of_author_id"}[kind]
    return f"""select platform, {SOURCE}, {target}::varchar, null from posts
        where {target} not null and {people.HAS_AUTHOR}"""


@dataclass
class Edges(Ranking):
    name = "edges"
    top: int = 0
    kind: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.kinds = [self.kind] if self.kind else list(NEEDS)
        one_of("kind", self.kinds[0], *NEEDS)

    def needs(self) -> Needs:
        return combined(people.HANDLES, *(NEEDS[kind] for kind in self.kinds))

    def query(self, run: Run) -> str:
        rows = " union all ".join(
            f"select platform, '{kind}' as kind, source_id, target_id "
            f"from ({_rows(run, kind)}) t(platform, source_id, target_id, post)"
            for kind in self.kinds
        )
        counts = run.tally(f"({rows})", "platform, kind, source_id, target_id", count="count(*)")
        ends = "by_number(source_id), source_id, by_number(target_id), target_id"
        return best(run, counts, f"count desc, platform, kind, {ends}", self.top)

    def labels(self, run: Run) -> str:
        """Each account's handle, for naming the nodes of a graph."""
        seen = run.spread(f"select *, {people.RECENCY} as recency from sightings", "id")
        latest = (
            f"select platform, id::varchar as id, arg_max(handle, recency) from {seen} group by all"
        )
        return f"from {run.gather(latest)}"
