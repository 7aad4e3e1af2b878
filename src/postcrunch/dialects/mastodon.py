"""Mastodon API statuses, in snake_case or camelCase.

Numeric ids differ from server to server, so a post is known by its `uri` and an account by the
address of its profile.
"""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.dialects import media, values
from postcrunch.dialects.base import (
    EMPTY_PAGE,
    Dialect,
    Hints,
    Reading,
    Table,
    accounts,
    local_ids,
    posts,
)
from postcrunch.dialects.direct_messages import is_direct_message
from postcrunch.dialects.values import either_case
from postcrunch.native import Bools
from postcrunch.native.arrays import list_offsets, offsets_of, to_arrow, to_lists, to_numpy
from postcrunch.scan import Column, Path, Test, apply, struct
from postcrunch.text import markup

PLATFORM = "mastodon"
PUBLIC_VISIBILITIES = "public", "unlisted"


def links_in(content: Column) -> Column:
    """The targets of the anchors that are no mention, hashtag or stand-in for a quote."""

    def find(html: pa.Array) -> pa.Array:
        pieces = pc.split_pattern(html, "<a ")
        targets = pc.extract_regex(pieces.values, r'^[^<>]*?\bhref="(?P<x>[^"]*)"').flatten()[0]
        social = r'^[^<>]*(class="[^"]*(mention|hashtag)|rel="[^"]*\btag\b|[^<>]*>[#@])'
        kept = to_numpy(targets.is_valid())
        kept &= ~to_numpy(pc.match_substring_regex(pieces.values, social))
        opens_quote = to_numpy(pc.match_substring(pieces.values, 'quote-inline">'))
        kept[1:] &= ~opens_quote[:-1]
        found = markup.decode_entities(targets.filter(to_arrow(kept)))
        return to_lists(offsets_of(kept)[list_offsets(pieces)], found)

    return apply(find, content)


def _is_restricted(visibility: Path) -> Test:
    return visibility.exists() & ~visibility.equals(*PUBLIC_VISIBILITIES)


def is_public(*visibilities: Path) -> Column:
    """Null if none is given."""
    restricted = values.any_of(*map(_is_restricted, visibilities))
    return values.truth(~restricted, values.any_of(*(x.exists() for x in visibilities)))


def _profile(account: Path) -> Path:
    return account.any("url", "uri", "id")


def account_table(account: Path, seen_at: Path) -> Table:
    return accounts(
        PLATFORM,
        account,
        id=_profile(account),
        seen_at=seen_at,
        handle=account.any("acct", "username"),
        name=either_case(account, "display_name"),
        created_at=either_case(account, "created_at"),
        description=values.from_html(account["note"]),
        url=account["url"],
        followers=either_case(account, "followers_count"),
        following=either_case(account, "following_count"),
        posts=either_case(account, "statuses_count"),
        protected=account["locked"],
    )


def _replied_account(status: Path) -> Path:
    """A reply names its target by a local id. The same id is on a mention, or on the author."""
    itself = status.items()
    wanted = either_case(itself, "in_reply_to_account_id")
    mentioned, own = (itself.find(wanted, status[x].items(), "id") for x in ("mentions", "account"))
    return itself.first(mentioned | own)


def _status_id(status: Path) -> Column:
    """Pleroma and Akkoma give a boost its original's `uri`."""

    def choose(own: pa.Array, same: Bools, stand_ins: pa.Array) -> pa.Array:
        return pc.if_else(to_arrow(same), stand_ins, own) if same.any() else own

    own, original = status.any("uri", "url").text(), status["reblog.uri"]
    same = values.same(own, original.text())
    booster = _profile(status["account"]).where(same)
    return apply(choose, own, same, values.repost_id(booster.text(), original.text()))


def claims(record: Path, _: Hints) -> Test:
    status = record.has("account.acct", "account.username", "account.id")
    return (status & record.has("uri", "content", "reblog", "visibility")) | record.has("acct")


def tables(record: Path, _: Hints) -> Iterator[Reading]:
    direct = is_direct_message(record) | record["reblog.visibility"].equals("direct")
    status = record.keep(record.has("account") & ~direct)
    original, account = status["reblog"], status["account"]
    created_at = either_case(status, "created_at")
    body = original.where(original.has("content")) | status
    tags, people = body["tags"].items(), body["mentions"].items()
    reply_to, quoted = either_case(status, "in_reply_to_id"), status["quote"]
    quoted = either_case(quoted, "quoted_status") | quoted
    id, replied = _status_id(status), _replied_account(status)
    shown = either_case(body, "media_attachments").items()
    address = shown["url"] | either_case(shown, "remote_url")
    yield posts(
        PLATFORM,
        status,
        id=id,
        created_at=created_at,
        kind=values.kind(
            repost=original.exists(), reply=reply_to.exists(), quote=quoted.has("uri")
        ),
        author_id=_profile(account),
        author_handle=account.any("acct", "username"),
        text=values.from_html(body["content"]),
        langs=values.listed(body["language"]),
        tags=tags.collect(tags["name"].text()),
        mentions=people.collect(
            struct(id=people["url"].text(), handle=people.any("acct", "username").text())
        ),
        links=values.titled_links(
            links_in(body["content"].text()), body["card.url"].text(), body["card.title"].text()
        ),
        reply_to_id=reply_to,
        reply_to_author_id=replied["url"],
        repost_of_id=original["uri"],
        repost_of_author_id=_profile(original["account"]),
        quote_of_id=quoted["uri"],
        sentiment=values.sentiment(status),
        likes=either_case(status, "favourites_count"),
        reposts=either_case(status, "reblogs_count"),
        replies=either_case(status, "replies_count"),
        client=status["application.name"],
        public=is_public(status["visibility"], original["visibility"]),
        url=values.absolute((status["url"] | status["uri"].where(~original.exists())).text()),
        quotes=either_case(status, "quotes_count"),
        media=shown.collect(media.medium(shown["type"].text(), address.text())),
        reply_to_author_handle=replied.any("acct", "username"),
        repost_of_author_handle=original["account"].any("acct", "username"),
        quote_of_author_id=_profile(quoted["account"]),
        edited_at=either_case(status, "edited_at"),
    )
    for post, uri in ((status, id), (original, original.any("uri", "url"))):
        numbered, author = post.where(post.has("id")), _profile(post["account"])
        yield local_ids(PLATFORM, numbered, id=uri, local_id=post["id"], author_id=author)
    yield from (account_table(x, created_at) for x in (account, original["account"]))
    yield account_table(record.where(record.has("acct")), either_case(record, "last_status_at"))


CONTEXT_KEYS = "ancestors", "descendants"


def claims_context(record: Path, _: Hints) -> Test:
    """The head of a long context shows only its first list."""
    lists = [record[key] for key in CONTEXT_KEYS]
    both = lists[0].begins("[") & lists[1].begins("[")
    first = (x.where(x.begins("[")).items().nth(0).has("account") for x in lists)
    return both | (values.any_of(*first) & ~record.has("id"))


def statuses_of(context: Any) -> list[Any]:
    """A status with no thread around it has an empty page for its context."""
    lists = map(context.get, CONTEXT_KEYS)
    return [x for items in lists if isinstance(items, list) for x in items] or [EMPTY_PAGE]


DIALECT = Dialect(claims, tables, rank=30, sure_keys=("account.acct",))
CONTEXT_DIALECT = Dialect(claims_context, rewrite=statuses_of, rank=73)
