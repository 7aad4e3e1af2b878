"""Each time that one account follows, likes, mentions, quotes, replies to or reposts another."""

import contextlib
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from postcrunch.analyses import nodes
from postcrunch.analyses.base import of_posts
from postcrunch.analyses.groups import Counting
from postcrunch.analyses.nodes import Reference
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.selection import chosen_edges
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.edges import KINDS, Kind
from postcrunch.output import GRAPH_FORMATS
from postcrunch.output.notes import Note

# The kinds that come from posts. The others are rows of the model's `edges`.
_TARGETS = {
    "mentions": fields.MENTION,
    "quotes": fields.QUOTED,
    "replies": fields.REPLIED_TO,
    "reposts": fields.REPOSTED,
}
# The column of the post that each refers to, and how it names that post's author.
_PARENTS = {
    "quotes": ("quote_of_id", Reference("quote_of_author_id", "no_handle")),
    "replies": ("reply_to_id", nodes.REPLIED_TO),
    "reposts": ("repost_of_id", nodes.REPOSTED),
}
_COLUMNS = {
    "mentions": ("kind",),
    "quotes": ("kind", "quote_of_id", "quote_of_author_id"),
    "replies": ("kind", "reply_to_id"),
    "reposts": ("repost_of_id",),
}
_STORED = {"edges": frozenset({"kind", "target_id", "post_id"})}
_ROW = "platform, source_id, target_id, created_at"


@dataclass(frozen=True, kw_only=True)
class Interactions(Counting):
    """An analysis of some kinds of them."""

    positional, formats = ("kind", "top"), GRAPH_FORMATS

    @property
    @abstractmethod
    def kinds(self) -> tuple[Kind, ...]: ...

    @property
    def is_about_posts(self) -> bool:
        return all(x in _TARGETS for x in self.kinds)

    def relies_on(self) -> list[fields.Field]:
        return [fields.AUTHOR, *(_TARGETS[x] for x in self.kinds)] if self.is_about_posts else []

    def why_empty(self) -> Note:
        if self.kinds == KINDS:
            return Note(
                "the input has no follows or likes that count, and no post links two accounts"
            )
        kinds = " or ".join(self.kinds)
        return Note(
            f"the input has no {kinds} between known accounts", "--kind chooses other edges"
        )

    def needs(self) -> Needs:
        each = (of_posts(*_COLUMNS[x]) if x in _TARGETS else _STORED for x in self.kinds)
        return combined(nodes.NEEDS, *each)


@contextlib.contextmanager
def interactions(db: Tables, kinds: Sequence[Kind], more: str = "") -> Iterator[str]:
    """Their `platform`, `kind` and `created_at`, and the nodes `source_id` and `target_id`.

    A like may have no target, and neither it nor a follow has a time. Kinds that come from
    posts may have one `more` column, `position`.
    """
    each = (f"select '{kind}' as kind, {_ROW}, {more} from ({_rows(db, kind)})" for kind in kinds)
    rows = " union all ".join(each)
    if db.budget.tight:  # an aggregate straight over so many scans holds more than it can spill
        yield (table := db.materialized(rows))
        db.drop(table)
    else:
        yield f"({rows})"


def _rows(db: Tables, kind: Kind) -> str:
    if kind not in _TARGETS:
        return _stored(db, kind)
    # A repost repeats what its original mentions, quotes and answers, which the reposter did not.
    own = " and kind is distinct from 'repost'" * (kind != "reposts")
    posts = f"(select *, null::varchar as no_handle from posts where {nodes.AUTHOR.is_given}{own})"
    return _mentions(db, posts) if kind == "mentions" else _references(db, posts, *_PARENTS[kind])


def _stored(db: Tables, kind: str) -> str:
    """A follow or like counts once, however many scrapes saw it."""
    rows = db.repartition(f"from {chosen_edges(db)} where kind = '{kind}'", "source_id")
    return f"""
        select platform, source_id::varchar as source_id, target_id::varchar as target_id,
            null::timestamptz as created_at
        from (
            select platform, source_id, target_id, post_id from {rows}
            where target_id not null or post_id not null group by all)"""


def _mentions(db: Tables, posts: str) -> str:
    """An account counts once in a post, however often and in whichever ways it is named."""
    named = Reference("named_id", "named_handle")

    def among(test: str) -> str:
        each = f"""(
            select *, one.id as named_id, one.handle as named_handle
            from (select *, unnest(mentions) as one from {posts} where {test}))"""
        ends = nodes.with_nodes(db, each, source_id=nodes.AUTHOR, target_id=named)
        return f"{_ROW}, position from {ends} where target_id not null"

    return f"""select {among("len(mentions) = 1")}
        union all select distinct {among("len(mentions) > 1")}"""


def _references(db: Tables, posts: str, parent: str, target: Reference) -> str:
    """A post that names only its parent goes to that one's author, if the parent counts too."""
    named = f"(from {posts} where {target.is_given})"
    ends = nodes.with_nodes(db, named, source_id=nodes.AUTHOR, target_id=target)
    unnamed = f"(from {posts} where {parent} not null and not {target.is_given})"
    if not db.anywhere(bool(db.rows(f"select 1 from {unnamed} limit 1"))):
        return f"select {_ROW}, position from {ends}"
    children = db.repartition(
        f"""select platform, {parent} as id, source_id, created_at, position
            from {nodes.with_nodes(db, unnamed, source_id=nodes.AUTHOR)}""",
        "id",
    )
    signed = f"(from posts where {nodes.AUTHOR.is_given})"
    parents = db.repartition(
        f"""select platform, id, target_id
            from {nodes.with_nodes(db, signed, target_id=nodes.AUTHOR)}""",
        "id",
    )
    if db.post_key != "id":  # where the platform is unknown, several posts may have one id
        parents = f"""(
            from (select distinct * from {parents})
            qualify count(*) over (partition by platform, id) = 1)"""
    return f"""select {_ROW}, position from {ends}
        union all select {_ROW}, position from {children} join {parents} using (platform, id)"""
