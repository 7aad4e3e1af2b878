"""What a peer is asked: `python -m benchmarks.peers.NAME QUESTION SHAPE PATH [GRID]`."""

import json
import os
import sys
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

CORES = len(os.sched_getaffinity(0))
TOP, CELL_TAGS, RELATED_TAGS = 10, 5, 15
POSTED = ("app.bsky.feed.post", "app.bsky.feed.repost")  # Jetstream's events that are posts


class Digits:
    """The type of an integer that is written as a string."""


# A schema is a type, a list of one schema, or a dict of them.
Schema = Any
Box = tuple[float, float, float, float]  # west, south, east, north
Fields = dict[str, tuple[Schema, list[str]]]  # each field's type, and its paths by preference

# A repost has its original's tags, and the long form goes before the short.
TAG_PATHS = [
    f"{tweet}{form}entities.hashtags"
    for tweet in ("retweeted_status.", "")
    for form in ("extended_tweet.", "")
]
V1: Fields = {
    "id": (int, ["id"]),
    "author": (int, ["user.id"]),
    "created_at": (str, ["created_at"]),
    "tags": ([{"text": str}], TAG_PATHS),
    "point": ([float], ["coordinates.coordinates"]),
}
FIELDS: dict[str, Fields] = {
    "lines": V1,
    "damaged": V1,
    "minified": V1,
    "rows": {name: (kind, [f"doc.{x}" for x in paths]) for name, (kind, paths) in V1.items()},
    "pretty": {"id": (Digits, ["_id"]), "author": (Digits, ["data.author_id"])},
    "pages": {"id": (Digits, ["id"]), "author": (Digits, ["author_id"])},  # in each item of `data`
    "captures": {
        "id": (Digits, ["data.rest_id"]),
        "author": (Digits, ["data.legacy.user_id_str"]),
    },
    "mastodon": {"id": (str, ["uri"]), "author": (str, ["account.url"])},
    "reddit": {"id": (str, ["id"]), "author": (str, ["author"]), "community": (str, ["subreddit"])},
    "jetstream": {
        "id": (str, ["commit.rkey"]),  # unique only with the other two
        "author": (str, ["did"]),
        "collection": (str, ["commit.collection"]),
    },
}
TABLE_COLUMNS: dict[str, type] = {
    "tweet_id": int,
    "created_at": datetime,
    "author_id": int,
    **dict.fromkeys(("username", "text", "lang", "hashtags"), str),
    **dict.fromkeys(("like_count", "retweet_count"), int),
    **dict.fromkeys(("source", "user_description"), str),
}
TWARC_COLUMNS = """
    id conversation_id referenced_tweets.replied_to.id referenced_tweets.retweeted.id
    referenced_tweets.quoted.id author_id in_reply_to_user_id in_reply_to_username retweeted_user_id
    retweeted_username quoted_user_id quoted_username created_at text lang source
    public_metrics.impression_count public_metrics.reply_count public_metrics.retweet_count
    public_metrics.quote_count public_metrics.like_count public_metrics.bookmark_count
    reply_settings edit_history_tweet_ids edit_controls.edits_remaining edit_controls.editable_until
    edit_controls.is_edit_eligible possibly_sensitive withheld.scope withheld.copyright
    withheld.country_codes entities.annotations entities.cashtags entities.hashtags
    entities.mentions entities.urls context_annotations attachments.media attachments.media_keys
    attachments.poll.duration_minutes attachments.poll.end_datetime attachments.poll.id
    attachments.poll.options attachments.poll.voting_status attachments.poll_ids author.id
    author.created_at author.username author.name author.description
    author.entities.description.cashtags author.entities.description.hashtags
    author.entities.description.mentions author.entities.description.urls author.entities.url.urls
    author.url author.location author.pinned_tweet_id author.profile_image_url author.protected
    author.public_metrics.followers_count author.public_metrics.following_count
    author.public_metrics.listed_count author.public_metrics.tweet_count author.verified
    author.verified_type author.withheld.scope author.withheld.copyright
    author.withheld.country_codes geo.coordinates.coordinates geo.coordinates.type geo.country
    geo.country_code geo.full_name geo.geo.bbox geo.geo.type geo.id geo.name geo.place_id
    geo.place_type matching_rules __twarc.retrieved_at __twarc.url __twarc.version
""".split()  # noqa: SIM905
TWARC_TYPES = dict.fromkeys(TWARC_COLUMNS, str) | {
    "id": int,
    "author_id": int,
    "created_at": datetime,
}
SUBREDDITS = "c100", "Example11"  # to cut out: the inflated dump has one, the generated the other
COPY = "copy.parquet"  # of a table, in the folder that its peer runs in
NEEDS = {
    "authors": ("id", "author", "collection"),
    "communities": ("id", "author", "community"),
    "tags": ("id", "tags"),
    "timeline": ("id", "created_at"),
    "grid": ("id", "point", "tags"),
}


class Job(NamedTuple):
    question: str
    shape: str
    path: str
    grid: str = ""

    @property
    def is_array(self) -> bool:
        return self.shape in ("pretty", "minified")

    @property
    def glob(self) -> str:
        return f"{self.path}/*.json*" if Path(self.path).is_dir() else self.path

    @property
    def fields(self) -> Fields:
        return {x: y for x, y in FIELDS[self.shape].items() if x in NEEDS[self.question]}

    @property
    def schema(self) -> dict[str, Schema]:
        record: dict[str, Schema] = {}
        for kind, paths in self.fields.values():
            for *parents, key in (path.split(".") for path in paths):
                inner = record
                for parent in parents:
                    inner = inner.setdefault(parent, {})
                inner[key] = kind
        return {"data": [record]} if self.shape == "pages" else record

    def case_of_cells(self, lon: str, lat: str) -> str:
        """A point's cell, in the SQL that DuckDB and ClickHouse share."""
        tests = (
            f"when {lon} between {west} and {east} and {lat} between {south} and {north} "
            f"then '{name}'"
            for name, (west, south, east, north) in read_boxes(self.grid).items()
        )
        return f"case {' '.join(tests)} end"


def asked() -> Job:
    return Job(*sys.argv[1:])


def read_boxes(grid: str | Path) -> dict[str, Box]:
    """A grid of rectangles. Left and upper cells come first, as they take the shared borders."""
    boxes = {}
    for feature in json.loads(Path(grid).read_bytes())["features"]:
        lons, lats = zip(*feature["geometry"]["coordinates"][0], strict=True)
        boxes[str(feature["properties"]["id"])] = (min(lons), min(lats), max(lons), max(lats))
    return dict(sorted(boxes.items(), key=lambda cell: (cell[1][0], -cell[1][3])))
