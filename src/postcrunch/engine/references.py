"""A post can be named by an earlier version's id, or by one server's number for it."""

from collections.abc import Collection

from postcrunch.engine.tables import Tables

REFERENCES = ("reply_to_id", "repost_of_id", "quote_of_id", "conversation_id")


def with_every_version(db: Tables, posts: str) -> str:
    """From a query of platform and id, the same with the other versions of those posts."""
    if "versions" not in db.holds:
        return posts
    chains = (
        f"select distinct platform, first_id from chains semi join ({posts}) using (platform, id)"
    )
    others = f"from chains semi join {db.broadcast(chains)} using (platform, first_id)"
    return f"from ({posts}) union all select platform, id from {db.materialized(others)}"


def with_true_ids(db: Tables, posts: str) -> str:
    """The same, with the posts that have one of those ids for their local number."""
    if "local_ids" not in db.holds:
        return posts
    numbered = db.repartition("select platform, id, local_id from local_ids", "local_id")
    named = db.repartition(f"select platform, id as local_id from ({posts})", "local_id")
    found = f"select platform, id from {numbered} semi join {named} using (platform, local_id)"
    return f"from ({posts}) union all {found}"


def resolved(db: Tables, posts: str, columns: Collection[str]) -> str:
    """The same posts, in which each reference is the id of the post that it means."""
    if "versions" in db.holds and (wanted := [x for x in REFERENCES if x in columns]):
        latest = db.broadcast(f"select platform, first_id, id from {posts} where first_id not null")
        newer = db.materialized(f"""
            select platform, chains.id as name, latest.id
            from chains join {latest} latest using (platform, first_id) where name <> latest.id""")
        for column in wanted:
            match = f"p.platform = n.platform and p.{column} = n.name"
            posts = _replaced(posts, column, newer, match)
    if "local_ids" in db.holds and "reply_to_id" in columns:
        posts = _replaced(posts, "reply_to_id", _parents(db), "p.position = n.position")
    return posts


def _replaced(posts: str, column: str, names: str, match: str) -> str:
    replaced = f"p.* replace (coalesce(n.id, p.{column}) as {column})"
    return f"(select {replaced} from {posts} p left join {names} n on {match})"


def _parents(db: Tables) -> str:
    """Two servers may use one number, so the author must fit, and only one post may."""
    replies = f"""
        select platform, reply_to_id as local_id, reply_to_author_id as author_id, position,
            {db.comm.rank} as owner
        from copies where reply_to_id not null"""
    numbered = db.repartition("select platform, id, local_id, author_id from local_ids", "local_id")
    found = f"""
        select position, owner, min(id) as id
        from {db.repartition(replies, "local_id")} r join {numbered} n using (platform, local_id)
        where (r.author_id = n.author_id) is not false
        group by position, owner having min(id) = max(id)"""
    return db.materialized(f"select position, id from {db.send(found, 'owner')}")
