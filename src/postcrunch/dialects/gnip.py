"""GNIP activity streams: tweets as PowerTrack and the full-archive search sent them."""

from collections.abc import Iterator

from postcrunch.dialects import values
from postcrunch.dialects.base import Dialect, Hints, Reading, accounts, deletions, posts
from postcrunch.dialects.twitter_v1 import PLATFORM, entity_columns
from postcrunch.scan import Column, Path, Test


def id_in(uri: Path) -> Column:
    """The tail of `tag:search.twitter.com,2005:123`, or of a link to a tweet."""
    return values.whole_number(uri.text(), "[:/]")


def claims(record: Path, _: Hints) -> Test:
    return (record.has("verb") & record.has("actor", "object")) | record.has("info.message")


def tables(record: Path, _: Hints) -> Iterator[Reading]:
    activity = record.keep(record["verb"].equals("post") | record["verb"].equals("share"))
    shared = activity["verb"].equals("share")
    original = activity["object"].where(shared)
    body = original.where(original.has("body")) | activity
    text = body["long_object.body"] | body["body"]
    entities = body["long_object.twitter_entities"] | body["twitter_entities"]
    replied, quoted = (
        activity[key].where(~shared) for key in ("inReplyTo.link", "twitter_quoted_status.id")
    )
    actor, place = activity["actor"], activity["location"]
    yield posts(
        PLATFORM,
        activity,
        id=id_in(activity["id"]),
        created_at=activity["postedTime"],
        kind=values.kind(repost=shared, reply=replied.exists(), quote=quoted.exists()),
        author_id=id_in(actor["id"]),
        author_handle=actor["preferredUsername"],
        text=values.plain(text),
        bare_text=values.plain(text.where(~entities.exists())),
        langs=values.listed(body["twitter_lang"]),
        **entity_columns(entities),
        reply_to_id=id_in(replied),
        repost_of_id=id_in(original["id"]),
        repost_of_author_id=id_in(original["actor.id"]),
        quote_of_id=id_in(quoted),
        lon=activity["geo.coordinates"][1],
        lat=activity["geo.coordinates"][0],
        place_name=place["displayName"],
        place_type=place["twitter_place_type"],
        place_country=place["twitter_country_code"],
        place_box=values.box_around(place["geo.coordinates"][0]),
        likes=activity["favoritesCount"],
        reposts=activity["retweetCount"],
        client=activity["generator.displayName"],
        public=values.truth(activity.exists()),
    )
    for person in (actor, original["actor"], activity["twitter_quoted_status.actor"]):
        yield accounts(
            PLATFORM,
            person,
            id=id_in(person["id"]),
            seen_at=activity["postedTime"],
            handle=person["preferredUsername"],
            name=person["displayName"],
            created_at=person["postedTime"],
            description=person["summary"],
            location=person["location.displayName"],
            url=person["links"].items().nth(0)["href"],
            followers=person["followersCount"],
            following=person["friendsCount"],
            posts=person["statusesCount"],
        )
    deleted = record["object"].where(record["verb"].equals("delete"))
    yield deletions(PLATFORM, deleted, id_in(deleted["id"]))


DIALECT = Dialect(claims, tables, rank=40)
