"""What is known of the accounts that a page names, whatever its filters say."""

from collections.abc import Collection, Iterable, Iterator

from postcrunch.model import identity
from postcrunch.pages.frame.cards import Row
from postcrunch.pages.frame.names import is_id, platform_name
from postcrunch.pages.frame.visit import Visit

Key = tuple[str, str]  # a platform and an id
ROLES = "author", "reply_to_author", "repost_of_author"


def named(who: str, visit: Visit) -> list[Row]:
    """The profiles that may be shown. A handle may have had several owners."""
    return visit.without_filters().ask("accounts", author=who).rows


def people_in(post: Row) -> Iterator[tuple[str | None, str | None]]:
    """Each id and handle."""
    yield from ((post[f"{x}_id"], post[f"{x}_handle"]) for x in ROLES)
    yield post["quote_of_author_id"], None
    yield from ((x["id"], x["handle"]) for x in post["mentions"] or ())


def handles_in(posts: Iterable[Row]) -> dict[Key, str]:
    return {(x["platform"], id): name for x in posts for id, name in people_in(x) if id and name}


def handles_for(posts: Collection[Row], visit: Visit, most: int = 1000) -> dict[Key, str]:
    """Bluesky's posts name people by id alone, so their profiles are asked for, all at once."""
    known = handles_in(posts)
    ids = dict.fromkeys((x["platform"], id) for x in posts for id, _ in people_in(x) if id)
    if lacking := [":".join(x) for x in ids if x not in known][:most]:
        found = visit.without_filters().ask("accounts", author=lacking).rows
        known |= {(x["platform"], x["id"]): x["handle"] for x in found if x["handle"]}
    return known


def label(who: str, visit: Visit, posts: Iterable[Row] = ()) -> str:
    """An id or handle from an address, as a reader knows it. `posts` may name the account."""
    name = identity.Name.of(who)
    if not is_id(name.text) and "@" in who:
        return f"@{name.text}"
    seen = (y for x, y in handles_in(posts).items() if x == name)
    if handle := next(seen, None) or next((x["handle"] for x in named(who, visit)), None):
        return f"@{handle}"
    if is_id(name.text):
        return f"account {name.text}" + (
            f" on {platform_name(name.platform)}" if name.platform else ""
        )
    return f"@{name.text}"
