"""The tweets of `collection` as v1.1 JSON Lines, or as twarc-csv exports them.

    python -m benchmarks.exports json|csv BYTES SEED TEXTS.txt.gz|"" OUT

With no file of real texts they are the generator's, whose few words flatter the text analyses.
"""

import csv
import functools
import itertools
import json
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.collection import FIRST_ID, World, texts_in
from benchmarks.peers.job import TWARC_COLUMNS
from postcrunch.synthetic.world import invent_posts

Json = dict[str, Any]
LEAST_POST_BYTES, MADE_UP_TEXTS = 700, 5000
CLIENTS = "Twitter for iPhone", "Twitter for Android", "Twitter Web App"
SEARCH = "https://api.twitter.com/2/tweets/search/all?expansions=" + "author_id%2C" * 20


def tweets(texts: list[str], size: int, seed: int) -> Iterator[Json]:
    world = World(texts, size // LEAST_POST_BYTES, seed)

    def filled(tweet: Json) -> Json:
        """With the fields that make up most of a real record."""
        user = tweet["user"]
        number = int(user["id_str"])
        user |= {
            "id": number,
            "location": "Australia",
            "description": texts[number % len(texts)],
            "friends_count": number % 700,
            "statuses_count": number % 50_000,
            "created_at": "Mon Jul 16 12:59:01 +0000 2012",
            "profile_image_url": f"https://example.org/profile_images/{number}/photo_normal.jpg",
        }
        if original := tweet.get("retweeted_status"):
            tweet["lang"] = filled(original)["lang"]
        source = f'<a href="https://example.org" rel="nofollow">{CLIENTS[number % 3]}</a>'
        tweet |= {"id": int(tweet["id_str"]), "source": source}
        return tweet

    for number, now in enumerate(world.times()):
        yield filled(msgspec.json.decode(world.tweet(FIRST_ID + (number << 22), now)))


@functools.lru_cache(4)
def _iso(clock: str) -> str:
    return datetime.strptime(clock, "%a %b %d %H:%M:%S %z %Y").strftime("%Y-%m-%dT%H:%M:%S.000Z")


def _listed(items: list[Json], key: str, mark: str = "") -> str:
    return json.dumps([mark + item[key] for item in items]) if items else ""


def _row(tweet: Json) -> Json:
    """twarc-csv gives a retweet the text, entities and counts of its original."""
    user, shown = tweet["user"], tweet.get("retweeted_status", tweet)
    entities, place = shown["entities"], tweet.get("place", {})
    row = {
        "id": tweet["id"],
        "referenced_tweets.replied_to.id": tweet.get("in_reply_to_status_id_str"),
        "author_id": user["id"],
        "in_reply_to_user_id": tweet.get("in_reply_to_user_id_str"),
        "created_at": _iso(tweet["created_at"]),
        "text": shown["text"],
        "lang": tweet["lang"],
        "source": CLIENTS[user["id"] % 3],
        "public_metrics.retweet_count": shown["retweet_count"],
        "public_metrics.like_count": shown["favorite_count"],
        "reply_settings": "everyone",
        "possibly_sensitive": False,
        "entities.hashtags": _listed(entities["hashtags"], "text", "#"),
        "entities.mentions": _listed(entities["user_mentions"], "screen_name", "@"),
        "entities.urls": _listed(entities["urls"], "expanded_url"),
        "author.id": user["id"],
        "author.created_at": _iso(user["created_at"]),
        "author.username": user["screen_name"],
        "author.public_metrics.followers_count": user["followers_count"],
        "author.public_metrics.following_count": user["friends_count"],
        "author.public_metrics.tweet_count": user["statuses_count"],
        "geo.coordinates.coordinates": tweet.get("coordinates", {}).get("coordinates"),
        "__twarc.retrieved_at": "2021-04-02T09:00:00+00:00",
        "__twarc.url": SEARCH,
        "__twarc.version": "2.14.0",
    }
    for key in ("name", "description", "location", "profile_image_url", "protected"):
        row[f"author.{key}"] = user[key]
    if shown is not tweet:
        row["referenced_tweets.retweeted.id"] = shown["id"]
        row["retweeted_user_id"] = shown["user"]["id"]
        row["retweeted_username"] = shown["user"]["screen_name"]
    return row | {f"geo.{key}": value for key, value in place.items()}


def main(form: str, size: str, seed: str, texts: str, out: str) -> None:
    made_up = (post.text for post in itertools.islice(invent_posts(int(seed)), MADE_UP_TEXTS))
    each = tweets(texts_in(texts) if texts else list(made_up), int(size), int(seed))
    with Path(out).open("w", newline="", encoding="utf-8") as file:
        if form == "csv":
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(TWARC_COLUMNS)
            sizes = (writer.writerow(map(_row(x).get, TWARC_COLUMNS)) for x in each)
        else:
            sizes = (file.buffer.write(msgspec.json.encode(x) + b"\n") for x in each)
        if not any(written >= int(size) for written in itertools.accumulate(sizes)):
            sys.exit("the posts ran out before the file had its size")


if __name__ == "__main__":
    main(*sys.argv[1:])
