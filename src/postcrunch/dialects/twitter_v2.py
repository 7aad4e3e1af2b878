"""Twitter API v2: pages and stream records with their `includes`, and flattened tweets."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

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
from postcrunch.native import Int32s
from postcrunch.native.arrays import to_arrow, to_numpy
from postcrunch.scan import Column, Path, Rows, Test, apply, struct

PLATFORM = "twitter"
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


def tweet_table(tweet: Path, id: Path, author: Path, place: Path, include: Include) -> Table:
    references = _renamed(tweet, "referenced_tweets").items()
    reposted, replied, quoted = (
        references.first(references.where(references["type"].equals(relation)))
        for relation in ("retweeted", "replied_to", "quoted")
    )
    replied, quoted = (x.where(~reposted.exists()) for x in (replied, quoted))
    original = reposted.where(reposted.has("text")) | include("tweets", reposted["id"])
    body = original.where(original.has("text")) | tweet
    text = _renamed(body, "note_tweet.text") | body["text"]
    entities = _renamed(body, "note_tweet.entities") | body["entities"]
    tags, people, links = (entities[x].items() for x in ("hashtags", "mentions", "urls"))
    point, box = tweet["geo.coordinates.coordinates"], place["geo.bbox"].elements()
    return posts(
        PLATFORM,
        tweet,
        id=id.integer(),
        created_at=tweet["created_at"],
        kind=values.kind(repost=reposted.exists(), reply=replied.exists(), quote=quoted.exists()),
        author_id=(tweet["author_id"] | tweet["author.id"]).integer(),
        author_handle=author["username"] | tweet["username"],
        text=values.plain(text),
        bare_text=values.plain(text.where(~entities.exists())),
        langs=values.listed(body["lang"] | tweet["lang"]),
        tags=tags.collect(tags["tag"].text()),
        mentions=people.collect(struct(id=people["id"].text(), handle=people["username"].text())),
        links=links.collect(
            struct(url=links.any("expanded_url", "url").text(), title=links["title"].text())
        ),
        reply_to_id=replied["id"].integer(),
        reply_to_author_id=tweet["in_reply_to_user_id"].integer(),
        repost_of_id=reposted["id"].integer(),
        repost_of_author_id=original["author_id"].integer(),
        quote_of_id=quoted["id"].integer(),
        lon=point[0],
        lat=point[1],
        place_name=place.any("full_name", "name"),
        place_type=place["place_type"],
        place_country=place["country_code"],
        place_box=box.collect(box.number()),
        sentiment=tweet["sentiment.score"] | tweet["sentiment"],
        likes=tweet["public_metrics.like_count"],
        reposts=_renamed(tweet, "public_metrics.retweet_count"),
        replies=tweet["public_metrics.reply_count"],
        client=tweet["source"],
        public=values.truth(~author["protected"].begins("true")),
        api_text=(_renamed(tweet, "note_tweet.text") | tweet["text"]).text(),
        api_source=tweet["source"].text(),
        reply_to_handle=(
            tweet["in_reply_to_user"] | include("users", tweet["in_reply_to_user_id"])
        )["username"].text(),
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
    return apply(lambda times, rows: times.take(to_arrow(rows)), seen, users.owners)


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
    included = {
        kind: _renamed(page["includes"], kind).items() for kind in ("users", "tweets", "places")
    }
    tweet = items.where(is_tweet(items))

    def include(kind: str, id: Path) -> Path:
        return items.find(id, included[kind], "id")

    # The course files hold one tweet each, with its place whether or not the tweet names it.
    alone = page["data"].begins("{") & ~page["data.geo"].has("place_id")
    place = include("places", tweet["geo.place_id"])
    place |= items.outer(included["places"].nth(0).where(alone & page.has("_id")))
    author = tweet["author"] | include("users", tweet["author_id"])
    yield Page(items)
    yield tweet_table(tweet, tweet["id"] | items.outer(page["_id"]), author, place, include)
    yield _signed_authors(tweet, author)
    yield user_table(included["users"], _seen_at(page, items, included["users"]))
    users = page["data"].where(items.nth(0).has("username") & ~items.nth(0).has("text")).items()
    yield user_table(users, _seen_at(page, items, users))
    yield follow_list(users, users["id"].integer(), page["__twarc.url"], hints)
    yield deletions(PLATFORM, items["delete.tweet"], items["delete.tweet.id"].integer())


def _is_compliance(record: Path) -> Test:
    return record.has("id") & record.has("action") & record.has("reason", "redacted_at")


def claims_flat(record: Path, _: Hints) -> Test:
    keys = ["author_id", "author.username", "edit_history_tweet_ids", "conversation_id"]
    keys += ["edit_history_post_ids", "referenced_posts", "referenced_tweets"]
    keys += ["public_metrics", "entities", "__twarc"]
    return (record.has("text", "username") & record.has(*keys)) | _is_compliance(record)


def flat_tables(record: Path, hints: Hints) -> Iterator[Reading]:
    tweet, fetched = record.where(is_tweet(record)), record["__twarc.retrieved_at"]
    nothing = record.where(~record.exists())
    yield tweet_table(tweet, tweet["id"], tweet["author"], tweet["geo"], lambda *_: nothing)
    yield _signed_authors(tweet, tweet["author"])
    yield user_table(tweet["author"], fetched | tweet["created_at"])
    others = _renamed(tweet, "referenced_tweets").items()
    yield user_table(others["author"], others.outer(fetched | tweet["created_at"]))
    user = record.keep(record.has("username") & ~record.has("text"))
    yield user_table(user, user["__twarc.retrieved_at"])
    yield lone_follows(user, lambda x: x["id"].integer(), hints)
    deleted = record.where(record["action"].equals("delete"))
    yield deletions(PLATFORM, deleted, deleted["id"].integer())


PAGE_DIALECT = Dialect(claims_page, page_tables, rank=21)
FLAT_DIALECT = Dialect(
    claims_flat,
    flat_tables,
    rank=60,
    sure_keys=("edit_history_tweet_ids", "referenced_tweets", "public_metrics", "__twarc"),
)
