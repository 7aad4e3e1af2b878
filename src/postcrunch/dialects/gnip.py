"""GNIP activity streams: tweets as PowerTrack and the full-archive search sent them."""

from collections.abc import Iterator

from postcrunch.dialects import tweets, values
from postcrunch.dialects.base import Dialect, Hints, Reading, accounts, deletions, posts
from postcrunch.dialects.tweets import PLATFORM, exact_id
from postcrunch.dialects.twitter_compliance import account_tables
from postcrunch.dialects.twitter_v1 import entity_columns
from postcrunch.scan import Column, Path, Test


def id_in(uri: Path) -> Column:
    """The tail of `tag:search.twitter.com,2005:123`, or of a link to a tweet."""
    return values.whole_number(uri.text(), "[:/]")


def _replied_account(handle: Column, activity: Path) -> Column:
    """A reply names its target by handle. The id is on its first mention, or on its author."""

    def is_target(name: Path) -> Test:
        return values.same(handle, name.text())

    actor, first = activity["actor"], activity["twitter_entities.user_mentions"].items().nth(0)
    return values.either(
        id_in(actor["id"].where(is_target(actor["preferredUsername"]))),
        exact_id(first.where(is_target(first["screen_name"]))),
    )


def claims(record: Path, _: Hints) -> Test:
    return (record.has("verb") & record.has("actor", "object")) | record.has("info.message")


def tables(record: Path, _: Hints) -> Iterator[Reading]:
    activity = record.keep(record["verb"].equals("post", "share"))
    shared = activity["verb"].equals("share")
    original = activity["object"].where(shared)
    body = original.where(original.has("body")) | activity
    text = body["long_object.body"] | body["body"]
    entities = body["long_object.twitter_entities"] | body["twitter_entities"]
    replied, quoted = (
        activity[key].where(~shared) for key in ("inReplyTo.link", "twitter_quoted_status.id")
    )
    shown = body["twitter_quoted_status.id"] | activity["twitter_quoted_status.id"]
    actor, place = activity["actor"], activity["location"]
    extended = body["long_object.twitter_extended_entities"] | body["twitter_extended_entities"]
    id, original_id = id_in(activity["id"]), id_in(original["id"])
    replied_handle = values.matched(replied.text(), r"/(?P<x>[^/]+)/statuses/")
    history = activity["edit_history.edit_tweet_ids"]
    yield posts(
        PLATFORM,
        activity,
        id=id,
        created_at=activity["postedTime"],
        kind=values.kind(repost=shared, reply=replied.exists(), quote=quoted.exists()),
        author_id=id_in(actor["id"]),
        author_handle=actor["preferredUsername"],
        text=values.plain(text),
        bare_text=values.plain(text.where(~entities.exists())),
        langs=values.listed(body["twitter_lang"]),
        **entity_columns(entities, extended, id, original_id, id_in(shown)),
        reply_to_id=id_in(replied),
        reply_to_author_id=_replied_account(replied_handle, activity),
        repost_of_id=original_id,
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
        url=tweets.permalink(actor["preferredUsername"].text(), id),
        reply_to_author_handle=replied_handle,
        repost_of_author_handle=original["actor.preferredUsername"],
        quote_of_author_id=id_in(activity["twitter_quoted_status.actor.id"].where(~shared)),
        edited_at=tweets.edit_time(history, id, activity["postedTime"]),
        api_text=(activity["long_object.body"] | activity["body"]).text(),
        api_source=activity["generator.displayName"].text(),
    )
    yield tweets.version_table(history)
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
    event = record.keep(record["verb"].begins('"user_') | record["verb"].equals("scrub_geo"))
    user, up_to = id_in(event.any("actor.id", "object.id")), id_in(event["target.up_to_id"])
    yield from account_tables(event, event["verb"].equals, user, event["timestampMs"], up_to)


DIALECT = Dialect(claims, tables, rank=40, sure_keys=("actor.preferredUsername",))
