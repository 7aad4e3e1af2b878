"""Wuclan's flat records from v1.1 JSON Lines, by a plain loop over `json.loads`."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.peers.job import asked

Thing = dict[str, Any]
NAMES = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
MONTHS = {name: f"{number:02}" for number, name in enumerate(NAMES.split(), 1)}
ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"}
UNSAFE = re.compile(r"[^ !#-%(-;=?-\[\]-~]")
COUNTS = ("followers_count", "friends_count", "statuses_count", "favourites_count")
PROFILE = ("name", "url", "location", "description", "time_zone")
COLOURED = ("background", "text", "link", "sidebar_border", "sidebar_fill")
COLOURS = tuple(f"profile_{part}_color" for part in COLOURED)


def entity(match: re.Match[str]) -> str:
    return ENTITIES.get(match[0]) or f"&#{ord(match[0])};"


def text(value: str | None) -> str:
    return UNSAFE.sub(entity, value) if value else ""


def number(value: int | None) -> str:
    return "" if value is None else str(value)


def flag(value: bool | None) -> str:
    return "1" if value else "0"


def padded_id(thing: Thing, key: str = "id") -> str:
    found = thing.get(f"{key}_str") or thing.get(key)
    return str(found).zfill(10) if found else ""


def digits(time: str) -> str:
    return time[-4:] + MONTHS[time[4:7]] + time[8:10] + time[11:19].replace(":", "")


def records_of(tweet: Thing) -> Iterator[tuple[str, ...]]:
    seen = digits(tweet["created_at"])
    yield (
        *("tweet", padded_id(tweet), seen, padded_id(tweet["user"])),
        *(flag(tweet.get("favorited")), flag(tweet.get("truncated"))),
        *(padded_id(tweet, "in_reply_to_user_id"), padded_id(tweet, "in_reply_to_status_id")),
        text(tweet.get("extended_tweet", tweet).get("full_text") or tweet["text"]),
        *(text(tweet.get("source")), text(tweet.get("in_reply_to_screen_name"))),
    )
    embedded = (tweet.get("retweeted_status"), tweet.get("quoted_status"))
    for user in (x["user"] for x in (tweet, *embedded) if x):
        key = padded_id(user), seen
        yield (
            *("twitter_user", *key, text(user["screen_name"]), flag(user["protected"])),
            *(number(user.get(x)) for x in COUNTS),
            digits(user["created_at"]),
        )
        profile = (text(user.get(x)) for x in PROFILE)
        yield ("twitter_user_profile", *key, *profile, number(user.get("utc_offset")))
        yield (
            *("twitter_user_style", *key, *(text(user.get(x)) for x in COLOURS)),
            flag(user.get("profile_background_tile")),
            *(text(user.get("profile_background_image_url")), text(user.get("profile_image_url"))),
        )


if __name__ == "__main__":
    with Path(asked().path).open("rb") as lines:
        for line in lines:
            for record in records_of(json.loads(line)):
                sys.stdout.write("\t".join(record) + "\n")
