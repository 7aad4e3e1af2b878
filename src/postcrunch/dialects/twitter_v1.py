"""Twitter API v1 and v1.1: tweets, the 2009 search form, users, follower pages and notices."""

import functools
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
from postcrunch.dialects.zeeschuimer import COLLECTED
from postcrunch.scan import Column, Path, Test, apply, struct
from postcrunch.text import markup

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


class Form:
    """Where API v1.1 has the parts of a tweet or user that X's other formats have moved."""

    def fields(self, tweet: Path) -> Path:
        """The object that holds all the other parts."""
        return tweet

    def id(self, tweet: Path) -> Path:
        return tweet.any("id_str", "id")

    def author(self, tweet: Path) -> Path:
        return tweet["user"]

    def named_author_id(self, tweet: Path) -> Path:
        """For a tweet that holds no profile."""
        return tweet.any("from_user_id_str", "from_user_id")

    def original(self, tweet: Path) -> Path:
        return tweet["retweeted_status"]

    def original_id(self, tweet: Path) -> Path:
        return self.id(self.original(tweet))

    def quoted(self, tweet: Path) -> Path:
        return tweet["quoted_status"]

    def escaped_text(self, tweet: Path) -> Column:
        return (tweet["extended_tweet.full_text"] | tweet.any("full_text", "text")).text()

    def long_entities(self, tweet: Path) -> Path:
        return tweet["extended_tweet.entities"]

    def source(self, tweet: Path) -> Path:
        return tweet["source"]

    def views(self, tweet: Path) -> Path:
        return tweet["ext_views.count"]

    def community(self, tweet: Path) -> Path:
        return tweet.any("community_id_str", "community_id")

    def history(self, tweet: Path) -> Path:
        return tweet["edit_history.edit_tweet_ids"]

    def is_early(self, tweet: Path) -> Test:
        """From before `retweeted_status`, or from the search API that never had it."""
        return tweet.has("from_user") | ~tweet.has("id_str", "entities")

    def user_id(self, user: Path) -> Path:
        return user.any("id_str", "id")

    def profile(self, user: Path, key: str) -> Path:
        return user[key]


V1 = Form()


def user_table(user: Path, seen_at: Value, form: Form = V1) -> Table:
    profile = functools.partial(form.profile, user)
    return accounts(
        PLATFORM,
        user,
        id=form.user_id(user).integer(),
        seen_at=seen_at,
        handle=profile("screen_name"),
        name=profile("name"),
        created_at=profile("created_at"),
        description=profile("description"),
        location=profile("location"),
        url=profile("entities.url.urls").items().nth(0)["expanded_url"] | profile("url"),
        followers=profile("followers_count"),
        following=profile("friends_count"),
        posts=profile("statuses_count"),
        protected=profile("protected"),
        short_url=profile("url").text(),
        favourites=profile("favourites_count").integer(),
        utc_offset=profile("utc_offset").integer(),
        profile_background_tile=profile("profile_background_tile").flag(),
        **{key: profile(key).text() for key in STYLE},
    )


def _author_id(tweet: Path, form: Form) -> Path:
    return form.user_id(form.author(tweet)) | form.named_author_id(tweet)


def _quoted_id(tweet: Path, form: Form) -> Path:
    named = form.fields(tweet).any("quoted_status_id_str", "quoted_status_id")
    return named | form.id(form.quoted(tweet))


def _text(tweet: Path, form: Form) -> Column:
    return apply(markup.decode_entities, form.escaped_text(tweet))


def tweet_table(tweet: Path, user: Path, seen_at: Path, form: Form = V1) -> Table:
    own, original = form.fields(tweet), form.original(tweet)
    short_text = own.any("full_text", "text")
    is_repost = original.exists() | form.original_id(tweet).exists()
    is_repost |= tweets.is_typed_retweet(short_text.where(form.is_early(tweet)))
    body = original.where(form.fields(original).has("text", "full_text")) | tweet
    shown = form.fields(body)
    entities = form.long_entities(body) | shown["entities"]
    extended = shown.any("extended_tweet.extended_entities", "extended_entities")
    extended |= entities.where(entities.has("media")) | shown["entities"]  # a note lists no media
    quoted = _quoted_id(tweet, form).where(~is_repost)
    id, original_id = form.id(tweet).integer(), form.original_id(tweet).integer()
    handle = (form.profile(user, "screen_name") | own["from_user"]).text()
    bare_text = _text(body.where(~entities.exists()), form)
    reply_to = own.any("in_reply_to_status_id_str", "in_reply_to_status_id")
    reply_to_author = own.any("in_reply_to_user_id_str", "in_reply_to_user_id", "to_user_id")
    lon_lat, lat_lon = own["coordinates.coordinates"], own["geo.coordinates"]
    place = own["place"]
    return posts(
        PLATFORM,
        tweet,
        id=id,
        created_at=own["created_at"],
        kind=values.kind(repost=is_repost, reply=reply_to.exists(), quote=quoted.exists()),
        author_id=(form.user_id(user) | form.named_author_id(tweet)).integer(),
        author_handle=handle,
        text=_text(body, form),
        bare_text=bare_text,
        bare_links=tweets.before_appended(bare_text, extended.has("media")),
        langs=values.listed(shown.any("lang", "iso_language_code")),
        **entity_columns(entities, extended, id, original_id, _quoted_id(body, form).integer()),
        reply_to_id=reply_to.integer(),
        reply_to_author_id=reply_to_author.integer(),
        repost_of_id=original_id,
        repost_of_author_id=_author_id(original, form).integer(),
        quote_of_id=quoted.integer(),
        lon=lon_lat[0] | lat_lon[1],
        lat=lon_lat[1] | lat_lon[0],
        place_name=place.any("full_name", "name"),
        place_type=place["place_type"],
        place_country=place["country_code"],
        place_box=place["bounding_box.coordinates"].once_each(lambda x: values.box_around(x[0])),
        sentiment=values.sentiment(own),
        likes=own["favorite_count"],
        reposts=own["retweet_count"],
        replies=own["reply_count"],
        client=client(form.source(tweet)),
        public=values.truth(~form.profile(user, "protected").begins("true")),
        conversation_id=exact_id(own, "conversation_id"),
        community=form.community(tweet),
        url=tweets.permalink(handle, id),
        views=form.views(tweet),
        quotes=own["quote_count"],
        reply_to_author_handle=own.any("in_reply_to_screen_name", "to_user"),
        repost_of_author_handle=values.either(
            form.profile(form.author(original), "screen_name").text(),
            tweets.retweeted_handle(short_text.where(is_repost)),
        ),
        quote_of_author_id=_author_id(form.quoted(tweet), form).where(quoted.exists()).integer(),
        edited_at=tweets.edit_time(form.history(tweet), id, own["created_at"]),
        seen_at=seen_at,
        api_text=form.escaped_text(tweet),
        api_source=form.source(tweet).text(),
        favorited=own["favorited"].flag(),
        truncated=own["truncated"].flag(),
    )


def tweet_and_authors(tweet: Path, seen_at: Path, form: Form) -> Iterator[Table]:
    """A retweet or quote shows its original's author as of the outer tweet."""
    yield tweet_table(tweet, form.author(tweet), seen_at, form)
    yield tweets.version_table(form.history(tweet))
    sighted = seen_at | form.fields(tweet)["created_at"]
    for shown in (tweet, form.original(tweet), form.quoted(tweet)):
        yield user_table(form.author(shown), sighted, form)


def tweet_tables(tweet: Path, seen_at: Path) -> Iterator[Table]:
    yield from tweet_and_authors(tweet, seen_at, V1)
    yield accounts(
        PLATFORM,
        tweet["from_user"],
        id=exact_id(tweet, "from_user_id"),
        seen_at=seen_at | tweet["created_at"],
        handle=tweet["from_user"],
        name=tweet["from_user_name"],
        flat_record=values.constant(tweet, "none"),
    )


def is_tweet(record: Path) -> Test:
    signed = record.has("user.id_str", "user.id", "user.screen_name", "from_user", "id_str")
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
