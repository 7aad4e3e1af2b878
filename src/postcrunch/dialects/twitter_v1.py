"""Twitter API v1 and v1.1: tweets, the 2009 search form, users, follower pages and notices."""

from collections.abc import Iterator

from postcrunch.dialects import values
from postcrunch.dialects.base import (
    Dialect,
    Hints,
    Page,
    Reading,
    Table,
    Value,
    accounts,
    deletions,
    posts,
)
from postcrunch.dialects.direct_messages import is_direct_message
from postcrunch.dialects.follows import follow_list, lone_follows
from postcrunch.scan import Column, Path, Test, apply, struct
from postcrunch.text import markup

PLATFORM = "twitter"
NOTICES = (
    *("delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"),
    *("direct_message", "search_metadata"),
)
LISTS = ("friends", "friends_str", "ids", "statuses", "results", "rows")
STYLE = (
    *("profile_background_color", "profile_text_color", "profile_link_color"),
    *("profile_sidebar_border_color", "profile_sidebar_fill_color"),
    *("profile_background_image_url", "profile_image_url", "time_zone"),
)


def exact_id(thing: Path, key: str = "id") -> Column:
    """JavaScript rounds the number, so the string goes first."""
    return thing.any(f"{key}_str", key).integer()


def entity_columns(entities: Path) -> dict[str, Value]:
    tags, people, links = (entities[x].items() for x in ("hashtags", "user_mentions", "urls"))
    id = people.any("id_str", "id")
    known = ~id.begins('"-')  # archives say "-1" for every account that is gone
    person = struct(id=id.where(known).text(), handle=people["screen_name"].text())
    link = struct(url=links.any("expanded_url", "url").text(), title=links["unwound.title"].text())
    return {
        "tags": tags.collect(tags["text"].text()),
        "mentions": people.collect(person),
        "links": links.collect(link),
    }


def client(source: Path) -> Column:
    return source.once_each(lambda x: apply(markup.strip_tags, values.plain(x)))


def user_table(user: Path, seen_at: Value) -> Table:
    return accounts(
        PLATFORM,
        user,
        id=exact_id(user),
        seen_at=seen_at,
        handle=user["screen_name"],
        name=user["name"],
        created_at=user["created_at"],
        description=user["description"],
        location=user["location"],
        url=user["entities.url.urls"].items().nth(0)["expanded_url"] | user["url"],
        followers=user["followers_count"],
        following=user["friends_count"],
        posts=user["statuses_count"],
        protected=user["protected"],
        short_url=user["url"].text(),
        favourites=user["favourites_count"].integer(),
        utc_offset=user["utc_offset"].integer(),
        profile_background_tile=user["profile_background_tile"].flag(),
        **{key: user[key].text() for key in STYLE},
    )


def tweet_table(tweet: Path, user: Path) -> Table:
    original = tweet["retweeted_status"]
    body = original.where(original.has("text", "full_text")) | tweet
    text = body["extended_tweet.full_text"] | body.any("full_text", "text")
    entities = body["extended_tweet.entities"] | body["entities"]
    quoted = tweet.any("quoted_status_id_str", "quoted_status_id", "quoted_status.id_str")
    quoted = quoted.where(~original.exists())
    reply_to = tweet.any("in_reply_to_status_id_str", "in_reply_to_status_id")
    reply_to_author = tweet.any("in_reply_to_user_id_str", "in_reply_to_user_id", "to_user_id")
    lon_lat, lat_lon = tweet["coordinates.coordinates"], tweet["geo.coordinates"]
    place = tweet["place"]
    return posts(
        PLATFORM,
        tweet,
        id=exact_id(tweet),
        created_at=tweet["created_at"],
        kind=values.kind(repost=original.exists(), reply=reply_to.exists(), quote=quoted.exists()),
        author_id=(
            user.any("id_str", "id") | tweet.any("from_user_id_str", "from_user_id")
        ).integer(),
        author_handle=user["screen_name"] | tweet["from_user"],
        text=values.plain(text),
        bare_text=values.plain(text.where(~entities.exists())),
        langs=values.listed(body.any("lang", "iso_language_code")),
        **entity_columns(entities),
        reply_to_id=reply_to.integer(),
        reply_to_author_id=reply_to_author.integer(),
        repost_of_id=exact_id(original),
        repost_of_author_id=exact_id(original["user"]),
        quote_of_id=quoted.integer(),
        lon=lon_lat[0] | lat_lon[1],
        lat=lon_lat[1] | lat_lon[0],
        place_name=place.any("full_name", "name"),
        place_type=place["place_type"],
        place_country=place["country_code"],
        place_box=place["bounding_box.coordinates"].once_each(lambda x: values.box_around(x[0])),
        sentiment=tweet["sentiment.score"] | tweet["sentiment"],
        likes=tweet["favorite_count"],
        reposts=tweet["retweet_count"],
        replies=tweet["reply_count"],
        client=client(tweet["source"]),
        public=values.truth(~user["protected"].begins("true")),
        api_text=(tweet["extended_tweet.full_text"] | tweet.any("full_text", "text")).text(),
        api_source=tweet["source"].text(),
        favorited=tweet["favorited"].flag(),
        truncated=tweet["truncated"].flag(),
        reply_to_handle=tweet.any("in_reply_to_screen_name", "to_user").text(),
    )


def tweet_tables(tweet: Path, seen_at: Value | None = None) -> Iterator[Table]:
    yield tweet_table(tweet, tweet["user"])
    # A retweet or quote shows its original's author as of the outer tweet.
    for key in ("user", "retweeted_status.user", "quoted_status.user"):
        yield user_table(tweet[key], seen_at or tweet["created_at"])
    yield accounts(
        PLATFORM,
        tweet["from_user"],
        id=exact_id(tweet, "from_user_id"),
        seen_at=seen_at or tweet["created_at"],
        handle=tweet["from_user"],
        name=tweet["from_user_name"],
        flat_record=values.constant(tweet, "none"),
    )


def is_tweet(record: Path) -> Test:
    signed = record.has("user.id", "user.id_str", "user.screen_name", "from_user", "id_str")
    return signed & record.has("text", "full_text") & ~is_direct_message(record)


def claims(record: Path, _: Hints) -> Test:
    is_user = record.has("screen_name") & record.has("followers_count", "id_str")
    return is_tweet(record) | (is_user & ~record.has("text", "full_text"))


def tables(record: Path, hints: Hints) -> Iterator[Reading]:
    yield from tweet_tables(record.keep(is_tweet(record)))
    user = record.keep(~is_tweet(record))
    yield user_table(user, user["status.created_at"])
    yield lone_follows(user, exact_id, hints)


def claims_notice(record: Path, _: Hints) -> Test:
    """By shape too, since other data may well have a key called `event` or `limit`."""
    notice = record.any(*NOTICES).begins("{") | record.any(*LISTS).begins("[")
    notice |= record.has("event") & record["target"].begins("{")
    notice |= record["users"].items().nth(0).has("screen_name")
    notice |= record.has("total_rows", "next_cursor")
    return (notice & ~record.has("text", "full_text")) | is_direct_message(record)


def notice_tables(record: Path, hints: Hints) -> Iterator[Reading]:
    yield deletions(PLATFORM, record["delete.status"], exact_id(record["delete.status"]))
    users, ids = record["users"].items(), record["ids"].elements()
    yield from (Page(users), Page(ids), user_table(users, users["status.created_at"]))
    url = record["__twarc.url"]
    yield follow_list(users, exact_id(users), url, hints)
    yield follow_list(ids, ids.integer(), url, hints)


DIALECT = Dialect(claims, tables, rank=20, sure_keys=("user.screen_name", "user.id_str"))
NOTICE_DIALECT = Dialect(claims_notice, notice_tables, rank=80)
