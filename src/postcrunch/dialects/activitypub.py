"""ActivityPub, as in the `outbox.json` and `actor.json` of a Mastodon export."""

from collections.abc import Iterator

from postcrunch.dialects import values
from postcrunch.dialects.base import Dialect, Hints, Reading, accounts, posts
from postcrunch.dialects.mastodon import PLATFORM, links_in
from postcrunch.scan import Column, Path, Test, struct

EVERYONE = r'(#|"|as:)Public"'


def profile_of(actor: Path) -> Column:
    """The API knows `https://host/users/name` as `https://host/@name`."""
    return values.replaced(actor.text(), r"^(https?://[^/]+)/users/([^/]+)$", r"\1/@\2")


def handle_of(actor: Path) -> Column:
    return values.replaced(actor.text(), r"^https?://([^/]+)/(?:.*/)?@?([^/]+)$", r"\2@\1")


def _author_in(status: Path) -> Column:
    """The profile that a status's address starts with, on servers that spell it so."""
    address = values.replaced(status.text(), "/users/", "/@")
    return values.matched(address, r"^(?P<x>https?://[^/]+/@[^/]+)/")


def _addressed(activity: Path, pattern: str) -> Test:
    return values.any_of(*(values.contains(activity[x].raw(), pattern) for x in ("to", "cc")))


def claims(record: Path, _: Hints) -> Test:
    activity = record.has("actor") & record.has("object") & record.has("type")
    return activity | record.has("orderedItems", "preferredUsername")


def tables(record: Path, _: Hints) -> Iterator[Reading]:
    posted = record["type"].equals("Create") | record["type"].equals("Announce")
    # What is addressed neither to everyone nor to followers is a direct message.
    activity = record.keep(posted & _addressed(record, EVERYONE + r'|/followers"'))
    boosted, note, actor = (
        activity["type"].equals("Announce"),
        activity["object"],
        activity["actor"],
    )
    note_id, actor = note["id"] | note.where(note.begins('"')), actor["id"] | actor
    marked = note["tag"].items()
    tags, people = (marked.where(marked["type"].equals(x)) for x in ("Hashtag", "Mention"))
    person = struct(
        id=profile_of(people["href"]), handle=values.replaced(people["name"].text(), "^@", "")
    )
    quoted, nothing = note.any("quote", "quoteUri", "quoteUrl"), note.where(~note.exists()).text()
    yield posts(
        PLATFORM,
        activity,
        id=note_id.where(~boosted) | activity["id"],
        created_at=activity["published"] | note["published"],
        kind=values.kind(repost=boosted, reply=note.has("inReplyTo"), quote=quoted.exists()),
        author_id=profile_of(actor),
        author_handle=handle_of(actor),
        text=values.from_html(note["content"]),
        langs=values.single(values.matched(note["contentMap"].raw(), r'^\{\s*"(?P<x>[\w-]+)"')),
        tags=marked.collect(tags["name"].text()),
        mentions=marked.collect(person),
        links=values.titled_links(links_in(note["content"]), nothing, nothing),
        reply_to_id=note["inReplyTo"].where(~boosted),
        reply_to_author_id=_author_in(note["inReplyTo"].where(~boosted)),
        repost_of_id=note_id.where(boosted),
        repost_of_author_id=_author_in(note_id.where(boosted)),
        quote_of_id=quoted,
        likes=note["likes.totalItems"],
        reposts=note["shares.totalItems"],
        public=values.truth(_addressed(activity, EVERYONE)),
    )
    seen_at = activity["published"]
    yield accounts(PLATFORM, actor, id=profile_of(actor), handle=handle_of(actor), seen_at=seen_at)
    owner = record.keep(record.has("preferredUsername"))
    yield accounts(
        PLATFORM,
        owner,
        id=profile_of(owner["id"]),
        handle=handle_of(owner["id"]),
        name=owner["name"],
        created_at=owner["published"],
        description=values.from_html(owner["summary"]),
        url=owner["url"],
        protected=owner["manuallyApprovesFollowers"],
    )


DIALECT = Dialect(
    claims, tables, rank=41, sure_keys=("@context", "attributedTo", "object.attributedTo")
)
