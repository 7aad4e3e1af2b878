"""What may not be shown: deleted posts, scrubbed places, and all that was not public.

Each function gives a query. A repost holds its original's words, so it goes where that goes.
"""

from postcrunch import model
from postcrunch.engine.duplicates import TIMES
from postcrunch.engine.projection import Needs
from postcrunch.engine.references import with_every_version, with_true_ids
from postcrunch.engine.tables import Tables

NEEDS: Needs = {
    "posts": frozenset({*model.AUTHOR, *model.REPOSTED, "public"}),
    "accounts": frozenset({"protected", "seen_at", "handle"}),
}
# What must be read as well, once the input turns out to have rows of one of these tables.
NEEDS_BESIDE: dict[str, Needs] = {
    "deletions": {"posts": TIMES | {"repost_of_id"}, "local_ids": frozenset()},
    "notices": {"posts": frozenset({"author_id", "repost_of_id", "repost_of_author_id"})},
}
PLACE = "lon", "lat", "place_name", "place_type", "place_country", "place_box"
# A locked Mastodon account only approves its followers. Each status says who may read it.
# A Telegram account is protected if only private chats show it, so any other sighting is later.
_PROTECTION = """(
    select platform, id, protected, if(platform = 'telegram',
        if(protected, '-infinity', 'infinity')::timestamptz, seen_at) as seen_at
    from all_sightings where platform <> 'mastodon')"""


def deleted_posts(db: Tables, posts: str) -> str:
    gone = []
    if "deletions" in db.holds:
        gone.append(with_true_ids(db, _standing_deletions(db, posts)))
    found = []
    if "notices" in db.holds:
        accounts = db.materialized(_last_seen_as(db, "notices", "deleted"))
        for column in ("author_id", "repost_of_author_id"):
            by_them = f"{posts} semi join (select platform, id as {column} from {accounts})"
            found.append(f"select position from {by_them} using (platform, {column})")
        gone.append(f"select platform, id from {posts} where position in ({found[0]})")
    ids = db.materialized(with_every_version(db, " union all ".join(f"({x})" for x in gone)))
    found += (db.positions_with(posts, x, f"from {ids}") for x in ("id", "repost_of_id"))
    return " union ".join(found)


def _standing_deletions(db: Tables, posts: str) -> str:
    """A post that was seen after its deletion has been made again."""
    if not db.total("select count(seen_at) from deletions")[0]:
        return "select platform, id from deletions"
    notices, seen = (
        db.repartition(f"select platform, id, seen_at from {x}", "id") for x in ("deletions", posts)
    )
    return f"""
        select platform, id from {notices} d anti join {seen} p
        on p.platform = d.platform and p.id = d.id and p.seen_at > d.seen_at"""


def scrubbed_posts(db: Tables, posts: str) -> str:
    """An edited post goes by its first version. A batch job names a post for the account."""
    limits = db.broadcast("""
        select platform, id as account, max(try_cast(scrubbed_id as hugeint)) as last
        from notices where scrubbed_id not null group by all""")
    lone = "from " + db.broadcast("select platform, id from notices where id = scrubbed_id")
    first = "coalesce(first_id, id)" if "versions" in db.holds else "id"
    return f"""
        select position from {posts} p semi join {limits} s on p.platform = s.platform
        and author_id = account and try_cast({first} as hugeint) <= last
        union select position from {posts}
        where (platform, id) in (select (platform, id) from ({with_every_version(db, lone)}))"""


def _last_seen_as(db: Tables, rows: str, state: str) -> str:
    """Platform and id of the accounts whose last word is this state, on every rank.

    An undated word, or one at the same moment, cannot be shown to be the earlier.
    """
    ever = db.broadcast(f"select distinct platform, id from {rows} where {state}")
    if not db.rows(f"from {(ever := db.materialized(f'from {ever}'))} limit 1"):
        return f"from {ever}"
    words = (
        f"select platform, id, seen_at, {state} from {rows} semi join {ever} using (platform, id)"
    )
    return "from " + db.broadcast(f"""
        select platform, id from {db.repartition(words, "id")} group by platform, id
        having max(coalesce(seen_at, 'infinity')) filter ({state})
            >= coalesce(max(seen_at) filter (not {state}), '-infinity')""")  # fmt: skip


def hidden_accounts(db: Tables) -> str:
    """Platform, id and folded handles of those that are protected or gone, on every rank."""
    states = [(_PROTECTION, "protected")]
    states += [("notices", "suspended"), ("notices", "deleted")] * ("notices" in db.holds)
    hidden = db.materialized(" union ".join(f"({_last_seen_as(db, *x)})" for x in states))
    unnamed = f"select *, null::varchar as handle from {hidden}"
    if not db.rows(f"from {hidden} limit 1"):
        return unnamed
    handles = db.broadcast(f"""
        select distinct platform, id, fold(handle) from all_sightings
        semi join {hidden} using (platform, id)""")
    return f"{unnamed} union from {handles}"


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
                and (platform, fold({model.HANDLE_AS_ID})) in {handles})
            or (repost_of_author_id is null and repost_of_author_handle not null
                and (platform, fold(repost_of_author_handle)) in {handles})""")
    originals = f"select platform, id from copies semi join {own} using (position)"
    reposts = db.positions_with("copies", "repost_of_id", with_every_version(db, originals))
    return f"from {own} union {reposts}"


def shown_sightings(hidden: str) -> str:
    return f"from all_sightings anti join {hidden} using (platform, id)"


def shown_edges(hidden: str) -> str:
    """Whom a protected account follows, who follows it and what it likes are not public."""
    return f"""
        from all_edges e
        anti join {hidden} a on a.platform = e.platform and a.id = e.source_id
        anti join {hidden} b on b.platform = e.platform and b.id = e.target_id"""
