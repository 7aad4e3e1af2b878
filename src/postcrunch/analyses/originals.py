"""Which post a repost is of: by its id, or where the input has none by its author and text."""

from postcrunch import model
from postcrunch.engine.tables import Tables
from postcrunch.model.identity import FINGERPRINT, REPOST_PREFIX

BY_ID = frozenset({"kind", "repost_of_id"})
COLUMNS = BY_ID | {*model.REPOSTED, "author_id", "author_handle", "text"}
IS_REPOST = "kind is not distinct from 'repost'"
LACKS_ID = f"{IS_REPOST} and repost_of_id is null"
# `RT @name:` pushed a long text past X's limit. Well over this many characters are left of it.
OPENING = 60
OWN_COUNTS = "'reddit', 'facebook'"  # a crosspost or share has votes of its own
_TYPED = f"regexp_extract(text, '{REPOST_PREFIX}', 1)"
_UNCUT = r"regexp_replace(body, '\s*(…|\.\.\.)$', '')"


def told(posts: str) -> str:
    """With the `original_id`, `writer_id`, `writer` and `body` of each one's original, or its own.

    A repost with no `original_id` has a `clue`, which other reposts of that post have too.
    """
    return f"""(
        select *, if(original_id is null and body <> '', who || chr(0) || body, null) as clue
        from (
            select *, coalesce(fold(writer), writer_id::varchar, '') as who,
                if(fold(typed) = fold(writer), ltrim(substr(text, length(typed) + 6)), text) as body
            from (
                select *, {IS_REPOST} as is_repost,
                    if(is_repost, repost_of_id, id) as original_id,
                    if(is_repost, repost_of_author_id, author_id) as writer_id,
                    if(is_repost, nullif({_TYPED}, ''), null) as typed,
                    if(is_repost, coalesce(repost_of_author_handle, typed), author_handle) as writer
                from {posts})))"""


def has_reposts(db: Tables, posts: str, without_id: bool = False) -> bool:
    if without_id and db.resident and not has_clues(db):
        return False
    return db.has_rows(f"{posts} where {LACKS_ID if without_id else IS_REPOST}")


def has_clues(db: Tables) -> bool:
    """Whether any repost lacks its original's id, whatever the filters. A server looks once."""
    key = "clues", db.parts_read
    return db.remembered(key, lambda: db.has_rows(f"{db.unfiltered} where {LACKS_ID}"))


def known_posts(db: Tables) -> str:
    """All that a repost may be of, and whether each `is_hidden`."""
    return f"""(
        select *, false as is_hidden from {db.unfiltered}
        union all select *, true from {db.every_post}
            anti join {db.unfiltered} using (position) where not ({IS_REPOST}))"""


def identified(db: Tables, posts: str, known: str) -> str:
    """Like `told`, with an id for the clue that fits just one of the `known` posts.

    These say whether each `is_hidden`, and so does the result, of any post that a clue fits.
    """
    if not has_reposts(db, posts, without_id=True):
        return f"(select * replace (null::varchar as clue), false as is_hidden from {told(posts)})"
    clues = db.materialized(f"""
        select distinct platform, who, body, clue, {db.comm.rank} as owner
        from {told(posts)} where clue not null""")
    writers = db.broadcast(f"select distinct platform, who from {clues}")
    theirs = f"""
        select distinct platform, who, body as whole, original_id as found_id, is_hidden
        from {told(known)} semi join {writers} using (platform, who) where original_id not null"""
    fitting = f"""
        select c.platform, clue, owner, bool_or(is_hidden) as is_hidden,
            if(min(found_id) = max(found_id), min(found_id), null) as found_id
        from {db.repartition(f"select *, {_UNCUT} as uncut from {clues}", "who")} c
        join {db.repartition(theirs, "who")} k on c.platform = k.platform and c.who = k.who
            and left(body, {OPENING}) = left(whole, {OPENING})
        where body = whole
            or (uncut <> body and length(uncut) >= {OPENING} and starts_with(whole, uncut))
        group by c.platform, clue, owner"""
    found = db.materialized(f"select * exclude (owner) from {db.send(fitting, 'owner')}")
    return f"""(
        select * exclude (found_id) replace (
            coalesce(original_id, found_id) as original_id,
            if(found_id is null, clue, null) as clue, coalesce(is_hidden, false) as is_hidden)
        from {told(posts)} left join {found} using (platform, clue))"""


def copies(db: Tables, posts: str, among: str, measure: str) -> str:
    """A table of the positions of all `posts` but one of each original and its reposts.

    That one has the largest `measure`, and of equals is the original. Clues are fitted `among`.
    """
    rows = identified(db, posts, f"(select *, false as is_hidden from {among})")
    keys = f"""
        select platform, original_id, clue, is_repost, id, {FINGERPRINT}, {measure}, position,
            {db.comm.rank} as owner
        from {rows} where (original_id not null or clue not null)
            and platform not in ({OWN_COUNTS})"""
    behind = f"""
        select position, owner from {db.repartition(keys, "original_id, clue")}
        window ranked as (
            partition by platform, original_id, clue
            order by {measure} desc, is_repost, {db.by_id("id")}, {FINGERPRINT})
        qualify row_number() over ranked > 1 and (is_repost or first(is_repost) over ranked)"""
    return db.materialized(f"select position from {db.send(behind, 'owner')}")
