"""ActivityPub, as in the `outbox.json` and `actor.json` of a Mastodon export."""

from collections.abc import Iterator

from postcrunch.dialects import media, values
from postcrunch.dialects.base import (
    Dialect,
    Hints,
    Reading,
    Table,
    accounts,
    actors,
    local_ids,
    posts,
)
from postcrunch.dialects.mastodon import PLATFORM, links_in
from postcrunch.scan import Column, Path, Test, struct

EVERYONE = r'(#|"|as:)Public"'
_SERVER = r"https?://[^/]+"
# Newer Mastodon accounts have a number in their address, where older ones have their name.
_NUMBERED = rf"^(?P<x>{_SERVER})/ap/users/\d+$"
# A server's numbers are its own. Only those made from the clock, since 2017, will not be another's.
_OWN_NUMBER = rf"^{_SERVER}/(?:ap/)?users/[^/]+/statuses/(?P<x>\d{{17,}})(?:/activity)?$"


def _named_profile(actor: Column, name: Column) -> Column:
    """Null unless the actor is a numbered one."""
    return values.joined(values.matched(actor, _NUMBERED), "/@", name)


def profile_of(actor: Column, name: Column | None = None) -> Column:
    """The API knows `https://host/users/name` as `https://host/@name`.

    A numbered actor keeps its address unless the record has its name.
    """
    profile = values.replaced(actor, rf"^({_SERVER})/users/([^/]+)$", r"\1/@\2")
    return values.either(_named_profile(actor, name), profile) if name else profile


def _is_named(profile: Column) -> Test:
    return ~values.contains(profile, _NUMBERED)


def handle_of(profile: Column) -> Column:
    named = values.only(profile, _is_named(profile))
    return values.replaced(named, r"^https?://([^/]+)/(?:.*/)?@?([^/]+)$", r"\2@\1")


def _actor_table(rows: Path, actor: Column, name: Column) -> Table:
    profile = _named_profile(actor, name)
    return actors(PLATFORM, rows, id=profile, actor_id=actor, handle=handle_of(profile))


def _actor_in(status: Path) -> Column:
    """The actor that a status's address starts with, on servers that spell it so."""
    return values.matched(status.text(), rf"^(?P<x>{_SERVER}/(?:@|(?:ap/)?users/)[^/]+)/")


def _text(path: Path) -> Column:
    """Null for an object, which ActivityPub allows wherever it allows an address."""
    return path.where(path.begins('"')).text()


def _addressed(activity: Path, pattern: str) -> Test:
    return values.any_of(*(values.contains(activity[x].raw(), pattern) for x in ("to", "cc")))


def claims(record: Path, _: Hints) -> Test:
    activity = record.has("actor") & record.has("object") & record.has("type")
    return activity | record.has("orderedItems", "preferredUsername")


def tables(record: Path, _: Hints) -> Iterator[Reading]:
    posted = record["type"].equals("Create", "Announce")
    # What is addressed neither to everyone nor to followers is a direct message.
    activity = record.keep(posted & _addressed(record, EVERYONE + r'|/followers"'))
    boosted, note = activity["type"].equals("Announce"), activity["object"]
    note_id, actor = note["id"] | note.where(note.begins('"')), activity.any("actor.id", "actor")
    marked = note["tag"].items()
    tags, people = (marked.where(marked["type"].equals(x)) for x in ("Hashtag", "Mention"))
    href, mentioned = people["href"].text(), values.replaced(people["name"].text(), "^@", "")
    mentioned_name = values.matched(mentioned, "^(?P<x>[^@/]+)")
    person = struct(id=profile_of(href, mentioned_name), handle=mentioned)
    own = note.where(~boosted)
    url, files = values.absolute(_text(own["url"])), note["attachment"].items()
    name = values.matched(url, rf"^{_SERVER}/@(?P<x>[^@/]+)/")
    id, author = (note_id.where(~boosted) | activity["id"]).text(), profile_of(actor.text(), name)
    replied, reposted = (
        profile_of(_actor_in(x)) for x in (own["inReplyTo"], note_id.where(boosted))
    )
    quoted, nothing = note.any("quote", "quoteUri", "quoteUrl"), values.missing(note).text()
    yield posts(
        PLATFORM,
        activity,
        id=id,
        created_at=activity["published"] | note["published"],
        kind=values.kind(repost=boosted, reply=note.has("inReplyTo"), quote=quoted.exists()),
        author_id=author,
        author_handle=handle_of(author),
        text=values.from_html(note["content"]),
        langs=values.single(values.matched(note["contentMap"].raw(), r'^\{\s*"(?P<x>[\w-]+)"')),
        tags=marked.collect(tags["name"].text()),
        mentions=marked.collect(person),
        links=values.titled_links(links_in(note["content"].text()), nothing, nothing),
        reply_to_id=own["inReplyTo"],
        reply_to_author_id=replied,
        repost_of_id=note_id.where(boosted),
        repost_of_author_id=reposted,
        quote_of_id=quoted,
        likes=note["likes.totalItems"],
        reposts=note["shares.totalItems"],
        public=values.truth(_addressed(activity, EVERYONE)),
        conversation_id=_text(own.any("conversation", "context")),
        community=_text(note["audience"]),
        url=url,
        media=files.collect(media.medium(_text(files["mediaType"]), _text(files["url"]))),
        reply_to_author_handle=handle_of(replied),
        repost_of_author_handle=handle_of(reposted),
        quote_of_author_id=profile_of(_actor_in(quoted)),
        edited_at=own["updated"],
    )
    number = values.matched(id, _OWN_NUMBER)
    numbered = activity.where(values.contains(id, _OWN_NUMBER))
    yield local_ids(PLATFORM, numbered, id=id, local_id=number, author_id=author)
    named, seen_at = actor.where(_is_named(author)), activity["published"]
    yield accounts(PLATFORM, named, id=author, handle=handle_of(author), seen_at=seen_at)
    yield _actor_table(activity, actor.text(), name)
    yield _actor_table(people, href, mentioned_name)
    yield from _owner_tables(record.keep(record.has("preferredUsername")))


def _owner_tables(owner: Path) -> Iterator[Table]:
    actor, name = owner["id"].text(), owner["preferredUsername"].text()
    profile = profile_of(actor, name)
    yield _actor_table(owner, actor, name)
    yield accounts(
        PLATFORM,
        owner,
        id=profile,
        handle=handle_of(profile),
        name=owner["name"],
        created_at=owner["published"],
        description=values.from_html(owner["summary"]),
        url=owner["url"],
        protected=owner["manuallyApprovesFollowers"],
    )


DIALECT = Dialect(
    claims, tables, rank=41, sure_keys=("@context", "attributedTo", "object.attributedTo")
)
