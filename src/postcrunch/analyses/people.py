"""Who an author is: a platform with an id, or with a case-folded handle where there is no id."""

from postcrunch.engine.filters import AUTHOR
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run

AUTHOR_KEY = "platform, author_id, fold(handle_as_id) as unnamed"
HAS_AUTHOR = "(author_id is not null or handle_as_id is not null)"
SPELLING = "min(handle_as_id)"
HANDLES: Needs = {"posts": AUTHOR, "accounts": frozenset({"handle", "seen_at"})}
# Later is greater: by the time of a sighting where there is one, and then by input order.
RECENCY = f"coalesce(epoch_us(seen_at) + {1 << 62}, 0)::hugeint * {1 << 63}::hugeint + position"


def by_author(run: Run, table: str) -> str:
    return f"{run.by_id(f'{table}.author_id')}, unnamed, platform"


def with_handles(run: Run, authors: str) -> str:
    """Add `handle` to a short list that every rank has: the one each account was last seen with."""
    listed = f"(select platform, author_id as id from {authors})"
    seen = run.spread(
        f"select platform, id, handle, {RECENCY} as recency from sightings "
        f"semi join {listed} using (platform, id)",
        "id",
    )
    latest = f"""
        select platform, id as author_id, arg_max(handle, recency) as seen
        from {seen} group by all"""
    return f"""(
        select *, coalesce(seen, spelling) as handle
        from {authors} left join {run.gather(latest)} using (platform, author_id))"""
