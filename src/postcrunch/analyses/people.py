"""Who an author is: a platform with an id, or with a case-folded handle where there is no id."""

from postcrunch import model
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.sql import RECENCY

HAS_AUTHOR = f"({fields.AUTHOR.test})"
FEW_AUTHORS = 500_000  # picking out the sightings of more costs more than it saves
KNOWN = "count(coalesce(author_id::varchar, unnamed))"  # of rows that have an `author_key`
SPELLING = "min(handle_as_id)"
HANDLES: Needs = {"posts": frozenset(model.AUTHOR), "accounts": frozenset({"handle", "seen_at"})}
# A mention is known by its folded handle, or by its id where it has none, as on Bluesky.
MENTIONED = (
    "list_distinct(list_transform(mentions, lambda one: coalesce(fold(one.handle), one.id)))"
)


def author_key(db: Tables) -> str:
    """Grouping by a column of nulls takes half as long again as grouping by a constant."""
    unnamed = "fold(handle_as_id)" if db.has_unnamed_authors else "null::varchar"
    return f"platform, author_id, {unnamed} as unnamed"


def by_author(db: Tables, table: str) -> str:
    return f"{db.by_id(f'{table}.author_id')}, unnamed, platform"


def with_handles(db: Tables, authors: str, count: int) -> str:
    """Add to a broadcast list of about `count` authors the `handle` each was last seen with."""
    listed = f"semi join (select platform, author_id as id from {authors}) using (platform, id)"
    seen = db.repartition(
        f"select platform, id, handle, {RECENCY} as recency from sightings "
        + listed * (count <= FEW_AUTHORS),
        "id",
    )
    latest = f"""
        select platform, id as author_id, arg_max(handle, recency) as seen
        from {seen} group by all"""
    return f"""(
        select *, coalesce(seen, spelling) as handle
        from {authors} left join {db.gather(latest)} using (platform, author_id))"""
