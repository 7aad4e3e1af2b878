"""Twitter API v1 and v1.1: tweets, the 2009 search form, users, follower pages and notices."""

from collections.abc import Iterator

from postcrunch.dialects import media, tweets, values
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
from postcrunch.dialects.tweets import PLATFORM, exact_id
from postcrunch.scan import Column, Path, Test, apply, struct
from postcrunch.text import markup

COLLECTED = "timestamp_collected"  # Zeeschuimer's, which is put on what a capture holds
NOTICES = (
    *("delete", "limit", "status_withheld", "disconnect", "warning"),
    *("direct_message", "search_metadata"),
)
LISTS = ("friends", "friends_str", "ids", "statuses", "results", "rows")
STYLE = (
    *("profile_background_color", "profile_text_color", "profile_link_color"),
    *("profile_sidebar_border_color", "profile_sidebar_fill_color"),
    *("profile_background_image_url", "profile_image_url", "time_zone"),
)


def entity_columns(
    entities: Path, extended: Path, id: Column, original_id: Column, quoted_id: Column
) -> dict[str, Value]:
    """`extended` lists all of a tweet's media, where `entities` has only the first."""
    tags, people, urls = (entities[x].items() for x in ("hashtags", "user_mentions", "urls"))
    who = people.any("id_str", "id")
    known = ~who.begins('"-')  # archives say "-1" for every account that is gone
    person = struct(id=who.where(known).text(), handle=people["screen_name"].text())
    typed = urls.where(~tweets.is_media_link(urls))
    link = struct(url=typed.any("expanded_url", "url").text(), title=typed["unwound.title"].text())
    links, shown = urls.collect(link), (extended["media"] | entities["media"]).items()
    medium = media.medium(shown["type"].text(), shown.any("media_url_https", "media_url").text())
    return {
        "tags": tags.collect(tags["text"].text()),
        "mentions": people.collect(person),
        "links": tweets.typed_links(links, id, original_id, quoted_id),
        "media": media.first_filled(
            shown.collect(medium), tweets.linked_media(links, id, original_id)
        ),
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


def _quoted_id(tweet: Path) -> Path:
    return tweet.any("quoted_status_id_str", "quoted_status_id", "quoted_status.id_str")


def _history(tweet: Path) -> Path:
    return tweet["edit_history.edit_tweet_ids"]


def tweet_table(tweet: Path, user: Path, seen_at: Path) -> Table:
    original = tweet["retweeted_status"]
    body = original.where(original.has("text", "full_text")) | tweet
    text = body["extended_tweet.full_text"] | body.any("full_text", "text")
    entities = body["extended_tweet.entities"] | body["entities"]
    extended = body.any("extended_tweet.extended_entities", "extended_entities")
    extended |= entities.where(entities.has("media")) | body["entities"]  # a note lists no media
    quoted = _quoted_id(tweet).where(~original.exists())
    id, original_id = exact_id(tweet), exact_id(original)
    handle = (user["screen_name"] | tweet["from_user"]).text()
    bare_text = values.plain(text.where(~entities.exists()))
    reply_to = tweet.any("in_reply_to_status_id_str", "in_reply_to_status_id")
    reply_to_author = tweet.any("in_reply_to_user_id_str", "in_reply_to_user_id", "to_user_id")
    lon_lat, lat_lon = tweet["coordinates.coordinates"], tweet["geo.coordinates"]
    place = tweet["place"]
    return posts(
        PLATFORM,
        tweet,
        id=id,
        created_at=tweet["created_at"],
        kind=values.kind(repost=original.exists(), reply=reply_to.exists(), quote=quoted.exists()),
        author_id=(
            user.any("id_str", "id") | tweet.any("from_user_id_str", "from_user_id")
        ).integer(),
        author_handle=handle,
        text=values.plain(text),
        bare_text=bare_text,
        bare_links=tweets.before_appended(bare_text, extended.has("media")),
        langs=values.listed(body.any("lang", "iso_language_code")),
        **entity_columns(entities, extended, id, original_id, _quoted_id(body).integer()),
        reply_to_id=reply_to.integer(),
        reply_to_author_id=reply_to_author.integer(),
        repost_of_id=original_id,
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
        conversation_id=exact_id(tweet, "conversation_id"),
        community=tweet.any("community_name", "community_id_str", "community_id"),
        url=tweets.permalink(handle, id),
        views=tweet["ext_views.count"],
        quotes=tweet["quote_count"],
        reply_to_author_handle=tweet.any("in_reply_to_screen_name", "to_user"),
        repost_of_author_handle=values.either(
            original["user.screen_name"].text(),
            tweets.retweeted_handle(tweet.any("full_text", "text").where(original.exists())),
        ),
        quote_of_author_id=exact_id(tweet["quoted_status.user"].where(quoted.exists())),
        edited_at=tweets.edit_time(_history(tweet), id, tweet["created_at"]),
        seen_at=seen_at,
        api_text=(tweet["extended_tweet.full_text"] | tweet.any("full_text", "text")).text(),
        api_source=tweet["source"].text(),
        favorited=tweet["favorited"].flag(),
        truncated=tweet["truncated"].flag(),
    )


def tweet_tables(tweet: Path, seen_at: Path) -> Iterator[Table]:
    yield tweet_table(tweet, tweet["user"], seen_at)
    yield tweets.version_table(_history(tweet))
    sighted = seen_at | tweet["created_at"]
    # A retweet or quote shows its original's author as of the outer tweet.
    for key in ("user", "retweeted_status.user", "quoted_status.user"):
        yield user_table(tweet[key], sighted)
    yield accounts(
        PLATFORM,
        tweet["from_user"],
        id=exact_id(tweet, "from_user_id"),
        seen_at=sighted,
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
    tweet, user = record.keep(is_tweet(record)), record.keep(~is_tweet(record))
    yield from tweet_tables(tweet, tweet[COLLECTED])
    yield user_table(user, user.any(COLLECTED, "status.created_at"))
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


def doubts(record: Path) -> Test:
    return ~record.has("user.screen_name", "from_user")


_SURE_KEYS = "user.screen_name", "user.id_str"
DIALECT = Dialect(claims, tables, rank=20, sure_keys=_SURE_KEYS, doubts=doubts)
NOTICE_DIALECT = Dialect(claims_notice, notice_tables, rank=80)
