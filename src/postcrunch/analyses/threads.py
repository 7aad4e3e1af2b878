"""Conversations, rebuilt from replies: the largest, or one of them post by post."""

import functools
from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from postcrunch.analyses import people
from postcrunch.analyses.base import Ranking, Result, limit, of_posts, sized
from postcrunch.analyses.conversations import COLUMNS, Conversations, conversations
from postcrunch.analyses.groups import Counting
from postcrunch.counting.forest import NONE, reading_order
from postcrunch.engine.ordering import Ordered
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.model import fields, sql
from postcrunch.model.identity import Name
from postcrunch.model.roles import roles_of
from postcrunch.options.declaration import Option
from postcrunch.output import Look
from postcrunch.output.notes import Note

MOST_STEPS = 24  # each reads the ids of all replies
RANKED_ROLES = roles_of(id="root_id", harmless="platform")
TREE_COLUMNS = """platform, root_id, id::varchar as id, parent_id, depth, direct_replies,
    is_missing, created_at, author_id::varchar as author_id, author_handle, text"""


@dataclass(frozen=True, kw_only=True)
class Threads(Counting, Ranking):
    """A parent that was not collected, or does not count, is `missing`, but joins its replies.

    Example: postcrunch threads tweets.jsonl --top 20

    >>> tweets.threads(top=1).column_names
    ['platform', 'root_id', 'posts', 'authors', 'depth', 'first', 'last', 'missing']
    """

    roles = RANKED_ROLES | roles_of(
        id="id parent_id author_id", handle="author_handle", text="text"
    )
    show: Annotated[
        str | None,
        Option("List the whole thread that has this post, as a tree.", "ID", in_report=False),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.show is not None and self.is_grouped:
            raise InputError("--show lists one thread, so it takes no groups")

    @property
    def look(self) -> Look:
        return Look("table" if self.show is None else "tree")

    def unused_roles(self) -> Collection[str]:
        return self.roles.keys() - RANKED_ROLES.keys() if self.show is None else ()

    def relies_on(self) -> list[fields.Field]:
        return [fields.REPLY] * (self.show is None)

    def why_empty(self) -> str | Note:
        if self.show is not None:
            return Note("no post that counts has that id, or replies to it", "`threads` lists some")
        return "no post that counts replies to a post that it names"

    def needs(self) -> Needs:
        return of_posts(*COLUMNS, *("author_handle", "text") * (self.show is not None))

    def answer(self, db: Tables) -> Result:
        return self._ranking(db) if self.show is None else _shown(db, Name.of(str(self.show)))

    def _ranking(self, db: Tables) -> Result:
        found = conversations(db)
        by_author = f"""
            select root, author_id, unnamed, count(*) filter (not is_missing) as posts,
                max(depth) as depth, min(created_at) as first, max(created_at) as last,
                count(*) filter (is_missing) as missing
            from {found.placed(db)} group by all"""
        threads = f"""
            select root as number, sum(posts)::bigint as posts, {people.KNOWN} as authors,
                max(depth)::bigint as depth, min(first) as first, max(last) as last,
                sum(missing)::bigint as missing
            from ({by_author}) group by all"""
        threads, size = sized(db, f"(from ({threads}) where depth > 0)")
        query = f"""
            select platform, id::varchar as root_id, t.* exclude (number)
            from {threads} t join {found.nodes} using (number)
            order by posts desc, platform, {db.by_id("id")}, number {limit(self.top)}"""
        return Result(query, _notes(db, found), ranked=size)


def _notes(db: Tables, found: Conversations) -> list[str]:
    counts = db.total(f"""
        select count(*) filter (is_missing), count(*) filter (is_adrift), {found.forest.cycles}
        from {found.nodes}""")
    notes = (
        "posts that replies lead to, and that are not among those that count: {:,}",
        "replies that name no parent, put under their conversation's first post if any: {:,}",
        "replies that went round in a circle, cut at their earliest post: {:,} times",
    )
    return [note.format(count) for note, count in zip(notes, counts, strict=True) if count]


def _prefixed(name: Name) -> list[str]:
    """Reddit's addresses have an id without its prefix."""
    return [prefix + name.text for prefix in ("t1_", "t3_")]


def _is_called(name: Name) -> str:
    prefixed = sql.literals(_prefixed(name))
    test = f"""(id::varchar = {sql.literal(name.text)}
        or ({fields.ON_REDDIT} and id::varchar in ({prefixed})))"""
    return f"(platform = {sql.literal(name.platform)} and {test})" if name.platform else test


def _shown(db: Tables, name: Name) -> Result:
    """Following its ids for a few steps finds most threads, and spares linking all others."""
    columns = "id, reply_to_id, conversation_id"
    is_linked = "reply_to_id not null or conversation_id <> id"
    every_link = functools.cache(
        lambda: db.materialized(f"select {columns} from posts where {is_linked}")
    )
    known = new = db.materialized(db.as_ids([name.text, *_prefixed(name)]))
    for _ in range(MOST_STEPS):
        test = " or ".join(f"{x} in (from {new})" for x in columns.split(","))
        near = db.naming("posts", f"from {new}")
        links = every_link() if near == "posts" else f"(from {near} where {is_linked})"
        met = db.broadcast(f"select unnest([{columns}]) from {links} where {test}")
        new = db.materialized(f"from {met} except from {known} except select null")
        if not db.rows(f"from {new} limit 1"):
            break
        known = db.materialized(f"from {known} union all from {new}")
    else:
        db.drop(every_link())
        return _tree(db, name)
    ids = f"from {known}"
    near = db.materialized(f"from {db.naming('posts', ids)} where id in ({ids})")
    with db.narrowed(f"from {near}"):
        return _tree(db, name)


def _tree(db: Tables, name: Name) -> Result:
    found = conversations(db, also=_is_called(name))
    parents = found.forest.parents
    replies = np.bincount(parents[parents != NONE], minlength=len(parents))
    placed = found.placed(db, place=reading_order(found.forest), direct_replies=replies)
    roots = f"""
        select number as root, id::varchar as root_id from {found.nodes}
        where number in (select root from {placed} where {_is_called(name)})"""
    thread = db.materialized(f"""
        select platform, root_id, id, if(depth > 0, parent_id::varchar, null) as parent_id,
            depth::bigint as depth, direct_replies, is_missing, place, position
        from {placed} join ({roots}) using (root)""")
    db.drop(found.nodes)
    rows = db.materialized(f"""
        select t.*, created_at, author_id, author_handle, text
        from posts join {db.broadcast(f"from {thread}")} t using (position)
        union all by name from {thread} where is_missing""")
    db.drop(thread)
    # Else DuckDB would fill its whole share with these rows while they are sorted beside it.
    with db.lending(db.budget.database // 2, "sorting the thread"):
        return Result(db.held(Ordered(TREE_COLUMNS, rows, "thread", "place")))
