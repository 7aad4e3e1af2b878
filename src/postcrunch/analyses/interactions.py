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
PARENTS: dict[Kind, tuple[str, Reference]] = {
    "quotes": ("quote_of_id", nodes.QUOTED),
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
OF_POSTS: tuple[Kind, ...] = "mentions", *PARENTS
_ROW = "platform, kind, source_id, target_id, created_at, position"
_NAMED = Reference("named_id", "named_handle")
_SIGNED = f"(from posts where {nodes.AUTHOR.is_given})"


def needs_of(kinds: Sequence[Kind]) -> Needs:
    each = (of_posts(*_COLUMNS[x]) if x in _TARGETS else _STORED for x in kinds)
    return combined(nodes.NEEDS, *each)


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
        return needs_of(self.kinds)


@contextlib.contextmanager
def interactions(db: Tables, kinds: Sequence[Kind]) -> Iterator[str]:
    """Their `platform`, `kind` and `created_at`, and the nodes `source_id` and `target_id`.

    One that comes from a post has its `position`, and as `told_by` that of the post which names
    the target: the same, or its parent. A like or follow has no time, and a like may lack a target.
    """
    each = [*_named(db, kinds), *_through_parents(db, kinds)]
    if "edges" in db.holds or not each:
        each += (_stored(db, x) for x in kinds if x not in _TARGETS)
    rows = " union all ".join(each)
    if db.budget.tight:  # an aggregate straight over so many scans holds more than it can spill
        yield (table := db.materialized(rows))
        db.drop(table)
    else:
        yield f"({rows})"


def _stored(db: Tables, kind: str) -> str:
    """A follow or like counts once, however many scrapes saw it."""
    rows = db.repartition(f"from {chosen_edges(db)} where kind = '{kind}'", "source_id")
    return f"""
        select platform, '{kind}' as kind, source_id::varchar as source_id,
            target_id::varchar as target_id, null::timestamptz as created_at,
            null::bigint as position, null::bigint as told_by
        from (
            select platform, source_id, target_id, post_id from {rows}
            where target_id not null or post_id not null group by all)"""


def _acts(kind: Kind, columns: str, test: str) -> str:
    """A repost repeats what its original mentions, quotes and answers. The reposter did not."""
    own = " and posts.kind is distinct from 'repost'" * (kind != "reposts")
    return f"""
        select platform, '{kind}' as kind, created_at, position, {", ".join(nodes.AUTHOR)},
            {columns}
        from posts where {nodes.AUTHOR.is_given} and {test}{own}"""


def _named(db: Tables, kinds: Sequence[Kind]) -> Iterator[str]:
    """An account counts once in a post, however often and in whichever ways it is mentioned."""

    def mentions(test: str) -> str:
        each = _acts("mentions", "unnest(mentions) as one", test)
        return (
            f"select * exclude (one), one.id as named_id, one.handle as named_handle from ({each})"
        )

    def ends(rows: list[str]) -> str:
        every = f"({' union all '.join(rows)})"
        found = nodes.with_nodes(db, every, source_id=nodes.AUTHOR, target_id=_NAMED)
        return f"{_ROW}, position as told_by from {found} where target_id not null"

    once = [
        _acts(kind, f"{x.id}::varchar as named_id, {x.handle} as named_handle", x.is_given)
        for kind, (_, x) in PARENTS.items()
        if kind in kinds
    ]
    if "mentions" in kinds:
        once.append(mentions("len(mentions) = 1"))
        yield f"select distinct {ends([mentions('len(mentions) > 1')])}"
    if once:
        yield f"select {ends(once)}"


def _through_parents(db: Tables, kinds: Sequence[Kind]) -> Iterator[str]:
    """A post that names only its parent goes to that one's author, if the parent counts too."""
    unnamed = " union all ".join(
        _acts(kind, f"{parent} as id", f"{parent} not null and not {author.is_given}")
        for kind, (parent, author) in PARENTS.items()
        if kind in kinds
    )
    if not (unnamed and db.has_rows(f"({unnamed})")):
        return
    children = f"""
        select platform, kind, id, source_id, created_at, position
        from {nodes.with_nodes(db, f"({unnamed})", source_id=nodes.AUTHOR)}"""
    parents = db.repartition(
        f"""select platform, id, target_id, position as told_by
            from {nodes.with_nodes(db, _SIGNED, target_id=nodes.AUTHOR)}""",
        "id",
    )
    if db.ids_may_clash:
        parents = f"""(
            select platform, id, min(target_id) as target_id, min(told_by) as told_by
            from {parents} p group by all having min(p.target_id) = max(p.target_id))"""
    yield f"""
        select {_ROW}, told_by
        from {db.repartition(children, "id")} join {parents} using (platform, id)"""
