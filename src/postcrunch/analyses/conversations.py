"""Which thread each post is in: replies linked to their parents, across the missing ones."""

from typing import NamedTuple

import numpy as np

from postcrunch import model
from postcrunch.analyses import people
from postcrunch.analyses.originals import IS_REPOST
from postcrunch.counting.forest import NONE, Forest, forest_of
from postcrunch.engine.tables import Tables
from postcrunch.native.arrays import table_of, to_arrow, to_numpy

COLUMNS = frozenset({"created_at", "kind", "reply_to_id", "conversation_id", *model.AUTHOR})
OWN_CONVERSATION_IDS = "platform = 'mastodon'"  # which are not those of their first posts
# Some tables give a repost the parent and the conversation of its original.
_IS_WITHIN = f"(conversation_id <> id and not ({IS_REPOST}))"
_IS_REPLY = f"""(kind = 'reply' or (reply_to_id not null and not ({IS_REPOST}))
    or ({_IS_WITHIN} and not {OWN_CONVERSATION_IDS})) is true"""
BYTES_PER_POST = 32


class Conversations(NamedTuple):
    """All on the first rank."""

    # For each post: its `number` in the forest, platform, id, position, created_at, author_id,
    # unnamed, parent_id, `is_missing` and `is_adrift`: a reply that does not name its parent.
    nodes: str
    forest: Forest

    def placed(self, db: Tables, **more: np.ndarray) -> str:
        """The nodes with the number of their `root`, their `depth`, and more such columns."""
        columns = {"root": self.forest.roots, "depth": self.forest.depths, **more}
        columns["number"] = np.arange(len(self.forest.roots), dtype=np.int32)
        table = table_of(**{name: to_arrow(x) for name, x in columns.items()})
        return f"(from {self.nodes} join {db.register(table)} using (number))"


def conversations(db: Tables, also: str = "false") -> Conversations:
    """Of the replies, what they answer, and the posts that pass the test `also`."""
    members = _members(db, also)
    nodes = db.materialized(f"""
        select *, (row_number() over (
            order by first_sign, platform, {db.by_id("id")}, position) - 1)::integer as number
        from ({_with_missing(db, members)})""")
    db.drop(members)
    [count] = db.total(f"select count(*) from {nodes}")
    # Unrelated tables may share an id. A reply then goes to the first post that has it.
    named = f"select platform, id as parent_id, min(number) as parent from {nodes} group by all"
    links = f"select number, parent from {nodes} join ({named}) using (platform, parent_id)"
    with db.lending(count * BYTES_PER_POST, f"linking {count:,} posts into threads"):
        parents = np.full(count * (db.comm.rank == 0), NONE, np.int32)
        for batch in db.stream(links):
            parents[to_numpy(batch["number"])] = to_numpy(batch["parent"])
        return Conversations(nodes, forest_of(parents))


def _members(db: Tables, also: str) -> str:
    """Most posts neither reply nor have a reply, and are left where they are."""
    posts = f"""
        select {people.author_key(db)}, id, position, created_at, conversation_id,
            {_IS_REPLY} as is_reply, if(is_reply, reply_to_id, null) as parent_id,
            (is_reply or {_IS_WITHIN} or {also}) is true as is_member
        from posts"""
    sure = db.materialized(f"from ({posts}) where is_member")
    named = f"select platform, unnest([parent_id, conversation_id]) as id from {sure}"
    answered = f"""
        from {db.repartition(f"from ({posts}) where not is_member", "id")}
        semi join {db.repartition(f"from ({named}) where id not null", "id")}
        using (platform, id)"""
    members = db.materialized(f"from {db.gather(f'from {sure} union all {answered}')}")
    db.drop(sure)
    return members


def _with_missing(db: Tables, members: str) -> str:
    """A missing parent gets a node, which hangs from the first post of its conversation."""
    orphans = f"""(
        from {members} m anti join {members} p on m.platform = p.platform and m.parent_id = p.id
        where is_reply)"""
    starts = f"""
        select platform, conversation_id, first(coalesce(parent_id, id)
            order by is_reply, created_at, {db.by_id("id")}, parent_id) as start_id
        from (from {members} where not is_reply union all from {orphans})
        where {OWN_CONVERSATION_IDS} and conversation_id not null group by all"""
    gaps = db.materialized(f"""
        select platform, position, parent_id, created_at,
            nullif(coalesce(start_id, conversation_id), id) as head_id
        from {orphans} left join ({starts}) using (platform, conversation_id)""")
    missing = f"""
        select platform, id, min(above) as parent_id, min(created_at) as first_sign
        from (
            select platform, parent_id as id, nullif(head_id, parent_id) as above, created_at
            from {gaps} union all select platform, head_id, null, created_at from {gaps})
        anti join {members} using (platform, id) where id not null group by all"""
    adrift = f"select position, head_id from {gaps} where parent_id is null"
    return f"""
        select platform, id, position, created_at, created_at as first_sign, author_id, unnamed,
            is_reply and parent_id is null as is_adrift, false as is_missing,
            coalesce(parent_id, head_id) as parent_id
        from {members} left join ({adrift}) using (position)
        union all by name select *, false as is_adrift, true as is_missing from ({missing})"""
