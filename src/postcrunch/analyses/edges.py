"""Who follows, likes, mentions, replies to and reposts whom."""

from dataclasses import dataclass
from typing import Annotated, Literal

from postcrunch import model
from postcrunch.analyses import people
from postcrunch.analyses.base import Ranking, Result, Top, of_posts
from postcrunch.analyses.groups import Counting
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.selection import chosen_edges
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.roles import roles_of
from postcrunch.model.sql import RECENCY
from postcrunch.options.declaration import Option

STORED = {"edges": frozenset({"kind", "target_id", "post_id"})}
NEEDS: dict[str, Needs] = {
    "follows": STORED,
    "likes": STORED,
    "mentions": combined(people.HANDLES, of_posts("mentions", "kind")),
    "replies": of_posts(*model.AUTHOR, "reply_to_author_id", "reply_to_id"),
    "reposts": of_posts(*model.AUTHOR, "repost_of_author_id", "repost_of_author_handle"),
}
TARGETS = {"mentions": fields.MENTION, "replies": fields.REPLIED_TO, "reposts": fields.REPOSTED}
SOURCE = "coalesce(author_id::varchar, fold(handle_as_id))"


def _stored(db: Tables, kind: str) -> str:
    """A follow or like counts once, however many scrapes saw it."""
    rows = db.repartition(f"from {chosen_edges(db)} where kind = '{kind}'", "source_id")
    return f"""
        select platform, source_id::varchar, target_id::varchar, null from (
            select platform, source_id, target_id, post_id from {rows}
            where target_id not null or post_id not null group by all)"""


def _mentions(db: Tables) -> str:
    """A mention with no id goes to the account last seen with that handle, or to the handle.

    A repost repeats its original's mentions, which the reposter did not make.
    """
    named = db.repartition(
        f"""select platform, position as post, {SOURCE} as source_id, one.id as known,
                fold(one.handle) as handle
            from (select *, unnest(mentions) as one from posts where kind is distinct from 'repost')
            where {people.HAS_AUTHOR}""",
        "coalesce(known, handle)",
    )
    seen = f"select platform, id, fold(handle) as handle, {RECENCY} as recency from sightings"
    owners = f"""select platform, handle, arg_max(id, recency)::varchar as owner
        from {db.repartition(seen, "handle")} group by all"""
    targets = f"""
        select platform, post, source_id, coalesce(known, owner, handle) as target_id
        from {named} left join ({owners}) using (platform, handle)"""
    by_post = db.repartition(targets, "post")
    return f"select distinct platform, source_id, target_id, post from {by_post}"


def _without_target_ids(db: Tables, kind: str) -> str:
    """A repost goes to a handle, and a reply to the author of its parent, which must count too."""
    signed = f"posts where {fields.NAMES_NO_TARGET} and {people.HAS_AUTHOR}"
    if kind == "reposts":
        return f"""select platform, {SOURCE}, fold(repost_of_author_handle), null from {signed}
            and repost_of_author_id is null and repost_of_author_handle not null"""
    replies = f"""select platform, reply_to_id as id, {SOURCE} as source from {signed}
        and reply_to_author_id is null and reply_to_id not null"""
    parents = f"select platform, id, {SOURCE} as target from {signed}"
    return f"""select platform, source, target, null from {db.repartition(replies, "id")}
        join {db.repartition(parents, "id")} using (platform, id)"""


def _rows(db: Tables, kind: str) -> str:
    """One row of platform, source and target for each time that the edge counts."""
    if NEEDS[kind] is STORED:
        return _stored(db, kind)
    if kind == "mentions":
        return _mentions(db)
    [target] = TARGETS[kind].columns
    by_id = f"""select platform, {SOURCE}, {target}::varchar, null from posts
        where {target} not null and {people.HAS_AUTHOR}"""
    return f"{by_id} union all {_without_target_ids(db, kind)}"


@dataclass(frozen=True, kw_only=True)
class Edges(Counting, Ranking):
    """With a filter, only the edges from the authors of the posts that it chooses.

    Example: postcrunch edges tweets.jsonl --kind mentions --out mentions.gexf

    >>> tweets.edges(kind="mentions", top=1)["count"].to_pylist()
    [9]
    """

    positional, formats = ("kind", "top"), ("gexf",)
    roles = roles_of(id="source_id target_id", harmless="platform kind")
    top: Top = 0
    kind: Annotated[
        Literal["follows", "likes", "mentions", "replies", "reposts"] | None,
        Option("Only this kind. Default: all."),
    ] = None

    @property
    def kinds(self) -> list[str]:
        return [self.kind] if self.kind else list(NEEDS)

    @property
    def is_about_posts(self) -> bool:
        return self.kind in TARGETS

    def relies_on(self) -> list[fields.Field]:
        return [fields.AUTHOR, TARGETS[self.kind]] if self.kind in TARGETS else []

    def why_empty(self) -> str:
        if self.is_about_posts:
            return super().why_empty()
        if self.kind:
            return f"the input has no {self.kind} that count: --kind chooses other edges"
        return "the input has no follows or likes that count, and no post links two known accounts"

    def needs(self) -> Needs:
        return combined(people.HANDLES, *(NEEDS[kind] for kind in self.kinds))

    def answer(self, db: Tables) -> Result:
        rows = " union all ".join(
            f"select platform, '{kind}' as kind, source_id, target_id "
            f"from ({_rows(db, kind)}) t(platform, source_id, target_id, post)"
            for kind in self.kinds
        )
        counts = db.aggregate(f"({rows})", "platform, kind, source_id, target_id", count="count(*)")
        ends = "by_number(source_id), source_id, by_number(target_id), target_id"
        ranked = db.first(counts, f"count desc, platform, kind, {ends}", self.top)
        return Result(ranked, labels=lambda: _labels(db))


def _labels(db: Tables) -> str:
    """Each account's handle, for naming the nodes of a graph."""
    seen = db.repartition(f"select *, {RECENCY} as recency from sightings", "id")
    latest = (
        f"select platform, id::varchar as id, arg_max(handle, recency) from {seen} group by all"
    )
    return f"from {db.gather(latest)}"
