"""What may not be shown: deleted posts, and all that was not public.

Each function gives a query. A repost holds its original's words, so it goes where that goes.
"""

from postcrunch import model
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables

NEEDS: Needs = {
    "posts": frozenset({*model.AUTHOR, "public", "repost_of_id", "repost_of_author_id"}),
    "accounts": frozenset({"protected", "seen_at", "handle"}),
}
# A locked Mastodon account only approves its followers. Each status says who may read it.
_HIDDEN_IF_PROTECTED = "platform <> 'mastodon'"


def deleted_posts(db: Tables, posts: str) -> str:
    notices = "select platform, id from deletions"
    return " union ".join(db.positions_with(posts, x, notices) for x in ("id", "repost_of_id"))


def hidden_accounts(db: Tables) -> str:
    """Platform, id and folded handles of those last seen as protected, on every rank.

    An undated sighting, or one at the same moment, cannot be shown to be the earlier.
    """
    ever = db.materialized("from " + db.broadcast(f"""
        select distinct platform, id from all_sightings
        where protected and {_HIDDEN_IF_PROTECTED}"""))  # fmt: skip
    if not db.rows(f"from {ever} limit 1"):
        return f"select *, null::varchar as handle from {ever}"
    seen = db.repartition(f"from all_sightings semi join {ever} using (platform, id)", "id")
    return "from " + db.broadcast(f"""
        select platform, id, unnest(coalesce(list(distinct fold(handle)), [null])) as handle
        from {seen} group by platform, id
        having max(coalesce(seen_at, 'infinity')) filter (protected)
            >= coalesce(max(seen_at) filter (not protected), '-infinity')""")  # fmt: skip


def with_a_private_copy(db: Tables, copies: str) -> str:
    private = f"select platform, {db.post_key} as id from {copies} where public is false"
    return db.positions_with(copies, db.post_key, private)


def private_posts(db: Tables, hidden: str) -> str:
    """The positions of every copy that is not public, whatever it says of itself."""
    ids = f"(select (platform, id) from {hidden})"
    handles = f"(select (platform, handle) from {hidden} where handle not null)"
    own = db.materialized(f"""
        {with_a_private_copy(db, "copies")} union select position from copies
        where (author_id not null and (platform, author_id) in {ids})
            or (repost_of_author_id not null and (platform, repost_of_author_id) in {ids})
            or ({model.HANDLE_AS_ID} not null
                and (platform, fold({model.HANDLE_AS_ID})) in {handles})""")
    originals = f"select platform, id from copies semi join {own} using (position)"
    return f"from {own} union {db.positions_with('copies', 'repost_of_id', originals)}"


def shown_sightings(hidden: str) -> str:
    return f"from all_sightings anti join {hidden} using (platform, id)"


def shown_edges(hidden: str) -> str:
    """Whom a protected account follows, who follows it and what it likes are not public."""
    return f"""
        from all_edges e
        anti join {hidden} a on a.platform = e.platform and a.id = e.source_id
        anti join {hidden} b on b.platform = e.platform and b.id = e.target_id"""
