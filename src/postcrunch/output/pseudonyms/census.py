"""The names that posts spell out in their own links, tags or words.

A ranking of links or tags no longer knows whose posts they came from. Hiding every account's
handle there would hide most common words, since each is somebody's handle.
"""

from collections.abc import Mapping

from postcrunch import model
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model.roles import ROLES, Role
from postcrunch.output.pseudonyms import known

_COLUMNS = frozenset({"author_id", "mentions", "text", "tags", "links", "community"})
_OTHERS = "repost_of_author_id", "reply_to_author_id", "quote_of_author_id"
_HANDLES = "author_handle", "repost_of_author_handle", "reply_to_author_handle"
_WORDING = """replace(fold(concat_ws(' ', text, community, tags::varchar, links::varchar,
    try(url_decode(links::varchar)))), '-', '_')"""
_NAMES = f"""[{", ".join(_HANDLES)}, id::varchar, author_id::varchar]
    || flatten(list_transform(coalesce(mentions, []), lambda one: [one.handle, one.id]))"""
_STEM = "replace(replace(split_part(fold(name), '@', 1), '.bsky.social', ''), '-', '_')"
# After an @ or on Twitter, a name is known by its shape, and makes no word a secret.
_BARE = "replace(replace(wording, '@' || stem, ''), 'twitter.com/' || stem, '')"


def needs(roles: Mapping[str, Role]) -> Needs:
    if not any(role in known.WORDED for role in roles.values()):
        return {}
    # A listed post's names are in all its columns, whichever of them are shown.
    listed = model.SCHEMAS["posts"].names[1:] if roles == ROLES["posts"] else ()
    return {"posts": _COLUMNS | {*_OTHERS, *_HANDLES, *listed}, "accounts": frozenset({"handle"})}


def names_in(db: Tables, posts: str, of_others_only: bool) -> list[str]:
    """A listed post has its own names, but maybe only the id of an account that it refers to."""
    others = f"select platform, unnest([{', '.join(_OTHERS)}]) as id from {posts}"
    asked = db.broadcast(f"select distinct * from ({others}) where id not null")
    handles = db.broadcast(f"""
        select distinct platform, id, handle from all_sightings
        semi join {asked} using (platform, id)""")
    each = f"""
        select handle as name, wording from {handles} join (
            select platform, unnest([{", ".join(_OTHERS)}]) as id, {_WORDING} as wording
            from {posts} where coalesce({", ".join(_OTHERS)}) not null
        ) using (platform, id)"""
    if not of_others_only:
        each += f" union all select unnest({_NAMES}), {_WORDING} from {posts}"
    spelled = f"""select distinct name from (select *, {_STEM} as stem from ({each}))
        where contains(wording, stem) and contains({_BARE}, stem)
            and not regexp_full_match(name, '[0-9]{{1,{known.SHORTEST_ID_IN_TEXT - 1}}}')"""
    return [name for (name,) in db.rows(f"from {db.broadcast(spelled)}")]
