"""Who an author is: a platform with an id, or with a case-folded handle where there is no id."""

from postcrunch import model
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.sql import RECENCY

AUTHOR_KEY = "platform, author_id, fold(handle_as_id) as unnamed"
HAS_AUTHOR = f"({fields.AUTHOR.test})"
SPELLING = "min(handle_as_id)"
HANDLES: Needs = {"posts": frozenset(model.AUTHOR), "accounts": frozenset({"handle", "seen_at"})}
# A mention is known by its folded handle, or by its id where it has none, as on Bluesky.
MENTIONED = (
    "list_distinct(list_transform(mentions, lambda one: coalesce(fold(one.handle), one.id)))"
)


def by_author(db: Tables, table: str) -> str:
    return f"{db.by_id(f'{table}.author_id')}, unnamed, platform"


def with_handles(db: Tables, authors: str) -> str:
    """Add to a short, broadcast list the `handle` that each account was last seen with."""
    listed = f"(select platform, author_id as id from {authors})"
    seen = db.repartition(
        f"select platform, id, handle, {RECENCY} as recency from sightings "
        f"semi join {listed} using (platform, id)",
        "id",
    )
    latest = f"""
        select platform, id as author_id, arg_max(handle, recency) as seen
        from {seen} group by all"""
    return f"""(
        select *, coalesce(seen, spelling) as handle
        from {authors} left join {db.gather(latest)} using (platform, author_id))"""
