"""Twitter API v2: pages and stream records with their `includes`, and flattened tweets."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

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
from postcrunch.dialects.tweets import PLATFORM
from postcrunch.native import Int32s
from postcrunch.native.arrays import to_arrow, to_numpy
from postcrunch.scan import Column, Path, Rows, Term, Test, apply, struct

NEVER = np.iinfo(np.int64).min

Include = Callable[[str, Path], Path]  # the included thing of a kind that has an id


def _renamed(thing: Path, key: str) -> Path:
    """X's newer fields say post for tweet, and repost for retweet."""
    return thing.any(*dict.fromkeys([key, key.replace("tweet", "post")]))


def user_table(user: Path, seen_at: Value) -> Table:
    return accounts(
        PLATFORM,
        user,
        id=user["id"].integer(),
        seen_at=seen_at,
        handle=user["username"],
        name=user["name"],
        created_at=user["created_at"],
        description=user["description"],
        location=user["location"],
        url=user["entities.url.urls"].items().nth(0)["expanded_url"] | user["url"],
        followers=user["public_metrics.followers_count"],
        following=user["public_metrics.following_count"],
        posts=_renamed(user, "public_metrics.tweet_count"),
        protected=user["protected"],
        short_url=user["url"].text(),
        favourites=user["public_metrics.like_count"].integer(),
        profile_image_url=user["profile_image_url"].text(),
    )


def _references(tweet: Path, *relations: str) -> Iterator[Path]:
    each = _renamed(tweet, "referenced_tweets").items()
    return (each.first(each.where(each["type"].equals(x))) for x in relations)


def _history(tweet: Path) -> Path:
    return _renamed(tweet, "edit_history_tweet_ids")


def _media(body: Path, include: Include) -> Column:
    """A key whose medium is not in the record still tells its type."""

    def medium(item: Path, key: Path) -> Column:
        return media.medium(
            (item["type"] | key).text(), item.any("url", "preview_image_url").text()
        )

    keys, own = body["attachments.media_keys"].elements(), body["attachments.media"].items()
    found = keys.find(keys, own, "media_key") | include("media", keys)
    return values.either(
        keys.collect(medium(found, keys)), own.collect(medium(own, own["media_key"]))
    )


def tweet_table(
    tweet: Path, id: Column, author: Path, place: Path, seen_at: Value, include: Include
) -> Table:
    reposted, replied, quoted = _references(tweet, "retweeted", "replied_to", "quoted")
    replied, quoted = (x.where(~reposted.exists()) for x in (replied, quoted))
    original = reposted.where(reposted.has("text")) | include("tweets", reposted["id"])
    body = original.where(original.has("text")) | tweet
    text = _renamed(body, "note_tweet.text") | body["text"]
    entities = _renamed(body, "note_tweet.entities") | body["entities"]
    tags, people, urls = (entities[x].items() for x in ("hashtags", "mentions", "urls"))
    typed, original_id = urls.where(~tweets.is_media_link(urls)), reposted["id"].integer()
    links, all_links = (
        urls.collect(struct(url=x.any("expanded_url", "url").text(), title=x["title"].text()))
        for x in (typed, urls)
    )
    (shown,) = _references(body, "quoted")  # a retweet has the link to its original's quote
    bare_text = values.plain(text.where(~entities.exists()))
    handle = (author["username"] | tweet["username"]).text()
    replied_user = tweet["in_reply_to_user"] | include("users", tweet["in_reply_to_user_id"])
    reposted_user = original["author"] | include("users", original["author_id"])
    point, box = tweet["geo.coordinates.coordinates"], place["geo.bbox"].elements()
    return posts(
        PLATFORM,
        tweet,
        id=id,
        created_at=tweet["created_at"],
        kind=values.kind(repost=reposted.exists(), reply=replied.exists(), quote=quoted.exists()),
        author_id=(tweet["author_id"] | tweet["author.id"]).integer(),
        author_handle=handle,
        text=values.plain(text),
        bare_text=bare_text,
        bare_links=tweets.before_appended(
            bare_text, body.has("attachments.media_keys"), shown.exists()
        ),
        langs=values.listed(body["lang"] | tweet["lang"]),
        tags=tags.collect(tags["tag"].text()),
        mentions=people.collect(struct(id=people["id"].text(), handle=people["username"].text())),
        links=tweets.typed_links(links, id, original_id, shown["id"].integer()),
        reply_to_id=replied["id"].integer(),
        reply_to_author_id=tweet["in_reply_to_user_id"].integer(),
        repost_of_id=original_id,
        repost_of_author_id=original["author_id"].integer(),
        quote_of_id=quoted["id"].integer(),
        lon=point[0],
        lat=point[1],
        place_name=place.any("full_name", "name"),
        place_type=place["place_type"],
        place_country=place["country_code"],
        place_box=box.collect(box.number()),
        sentiment=values.sentiment(tweet),
        likes=tweet["public_metrics.like_count"],
        reposts=_renamed(tweet, "public_metrics.retweet_count"),
        replies=tweet["public_metrics.reply_count"],
        client=tweet["source"],
        public=values.truth(~author["protected"].begins("true")),
        conversation_id=tweet["conversation_id"].integer(),
        community=tweet["community_id"],
        url=tweets.permalink(handle, id),
        views=tweet["public_metrics.impression_count"],
        quotes=tweet["public_metrics.quote_count"],
        media=media.first_filled(
            _media(body, include), tweets.linked_media(all_links, id, original_id)
        ),
        reply_to_author_handle=replied_user["username"],
        repost_of_author_handle=values.either(
            reposted_user["username"].text(),
            tweets.retweeted_handle(tweet["text"].where(reposted.exists())),
        ),
        quote_of_author_id=(
            quoted["author_id"] | include("tweets", quoted["id"])["author_id"]
        ).integer(),
        edited_at=tweets.edit_time(_history(tweet), id, tweet["created_at"]),
        seen_at=seen_at,
        api_text=(_renamed(tweet, "note_tweet.text") | tweet["text"]).text(),
        api_source=tweet["source"].text(),
    )


def _signed_authors(tweet: Path, author: Path) -> Table:
    """A post may have its author's `username`, and the page no profile of that author."""
    signed = tweet.keep(tweet.has("username") & tweet.has("author_id") & ~author.exists())
    id, handle = signed["author_id"].integer(), signed["username"]
    return accounts(PLATFORM, signed, id=id, handle=handle, seen_at=signed["created_at"])


def is_tweet(item: Path) -> Test:
    return item.has("text", "author_id") & ~is_direct_message(item)


def _latest(times: pa.Array, owners: Int32s, pages: Int32s) -> pa.Array:
    latest, valid = np.full(len(pages), NEVER), to_numpy(times.is_valid())
    np.maximum.at(latest, owners[valid], to_numpy(times)[valid])
    return to_arrow(latest, latest != NEVER).view(times.type)


def _seen_at(page: Path, items: Rows, users: Rows) -> Column:
    """When the page was fetched, or failing that the time of its newest tweet."""
    fetched = page["__twarc.retrieved_at"]
    created = items["created_at"].where(is_tweet(items) & ~items.outer(fetched).exists())
    seen = values.either(fetched.time(), apply(_latest, created.time(), items.owners, page))
    return values.spread(seen, users)


def _by_page(rows: Rows, items: Rows) -> Rows:
    """Rows that belong to a page's items, as rows of the page itself."""
    offsets = Term(lambda _, inner, outer: inner[outer], rows.offsets, items.offsets)
    return Rows(items.parent, offsets, lambda _, found: found, rows)


def is_empty_page(record: Path) -> Test:
    signed = record.has("meta.result_count", "errors", "__twarc", "includes")
    return signed & ~record.has("data", "id")


def claims_page(record: Path, _: Hints) -> Test:
    item = record["data"].items().nth(0)
    keys = ("text", "author_id", "username", "tweet_count", "owner_id", "creator_id", "event_type")
    known = item.has(*keys, "delete") & ~item.has("id_str", "user")
    return known | is_empty_page(record)


def page_tables(page: Path, hints: Hints) -> Iterator[Reading]:
    items = page["data"].items()
    kinds = ("users", "tweets", "places", "media")
    included = {kind: _renamed(page["includes"], kind).items() for kind in kinds}
    tweet = items.where(is_tweet(items))

    def include(kind: str, id: Path) -> Path:
        if isinstance(id, Rows):  # a tweet has a list of media keys
            return _by_page(id, items).find(id, included[kind], "media_key")
        return items.find(id, included[kind], "id")

    # The course files hold one tweet each, with its place whether or not the tweet names it.
    alone = page["data"].begins("{") & ~page["data.geo"].has("place_id")
    place = include("places", tweet["geo.place_id"])
    place |= items.outer(included["places"].nth(0).where(alone & page.has("_id")))
    author = tweet["author"] | include("users", tweet["author_id"])
    yield Page(items)
    id = (tweet["id"] | items.outer(page["_id"])).integer()
    fetched = values.spread(page["__twarc.retrieved_at"].time(), items)
    yield tweet_table(tweet, id, author, place, fetched, include)
    yield tweets.version_table(_history(tweet))
    yield _signed_authors(tweet, author)
    yield user_table(included["users"], _seen_at(page, items, included["users"]))
    users = page["data"].where(items.nth(0).has("username") & ~items.nth(0).has("text")).items()
    yield user_table(users, _seen_at(page, items, users))
    yield follow_list(users, users["id"].integer(), page["__twarc.url"], hints)
    yield deletions(PLATFORM, items["delete.tweet"], items["delete.tweet.id"].integer())


def claims_includes(record: Path, _: Hints) -> Test:
    """A page's `includes`, saved apart from its `data` as academictwitteR does."""
    user = record["users"].items().nth(0)
    is_profile = user.has("username") & user.has("id") & user.has("public_metrics", "protected")
    return is_profile & ~record.has("data", "id", "text")


def includes_tables(includes: Path, hints: Hints) -> Iterator[Reading]:
    users = includes["users"].items()
    yield from (Page(users), user_table(users, values.missing(users)))
    yield lone_follows(users, lambda x: x["id"].integer(), hints)


_OWN_KEYS = (
    *("edit_history_tweet_ids", "edit_history_post_ids", "referenced_posts", "referenced_tweets"),
    "public_metrics",
)


def claims_flat(record: Path, _: Hints) -> Test:
    keys = "author_id", "author.username", "conversation_id", "entities", "__twarc"
    return record.has("text", "username") & record.has(*keys, *_OWN_KEYS)


def doubts_flat(record: Path) -> Test:
    is_joined = record.has("username") & record.has("text")  # as people add the author to a tweet
    return ~record.has("author.username", "__twarc") & (is_joined | ~record.has(*_OWN_KEYS))


def _nothing_included(_: str, id: Path) -> Path:
    return values.missing(id)


def flat_tables(record: Path, hints: Hints) -> Iterator[Reading]:
    tweet, fetched = record.where(is_tweet(record)), record["__twarc.retrieved_at"]
    id = tweet["id"].integer()
    yield tweet_table(tweet, id, tweet["author"], tweet["geo"], fetched, _nothing_included)
    yield tweets.version_table(_history(tweet))
    yield _signed_authors(tweet, tweet["author"])
    yield user_table(tweet["author"], fetched | tweet["created_at"])
    others = _renamed(tweet, "referenced_tweets").items()
    yield user_table(others["author"], others.outer(fetched | tweet["created_at"]))
    user = record.keep(record.has("username") & ~record.has("text"))
    yield user_table(user, user["__twarc.retrieved_at"])
    yield lone_follows(user, lambda x: x["id"].integer(), hints)


PAGE_DIALECT = Dialect(claims_page, page_tables, rank=21)
INCLUDES_DIALECT = Dialect(claims_includes, includes_tables, rank=77)
FLAT_DIALECT = Dialect(
    claims_flat,
    flat_tables,
    doubts=doubts_flat,
    rank=60,
    sure_keys=("edit_history_tweet_ids", "referenced_tweets", "public_metrics", "__twarc"),
)
