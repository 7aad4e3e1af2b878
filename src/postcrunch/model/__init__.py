"""The tables that every format is read into."""

import pyarrow as pa

from postcrunch.model import tones

VERSION = 2
TEXT, COUNT, NUMBER, FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
TIME = pa.timestamp("us", "UTC")

SCHEMAS = {
    "posts": pa.schema(
        {
            "platform": TEXT,
            "id": TEXT,
            "created_at": TIME,
            "kind": TEXT,
            "author_id": TEXT,
            "author_handle": TEXT,
            "text": TEXT,
            "langs": pa.list_(TEXT),
            "tags": pa.list_(TEXT),
            "mentions": pa.list_(pa.struct({"id": TEXT, "handle": TEXT})),
            "links": pa.list_(pa.struct({"url": TEXT, "title": TEXT})),
            "reply_to_id": TEXT,
            "reply_to_author_id": TEXT,
            "repost_of_id": TEXT,
            "repost_of_author_id": TEXT,
            "quote_of_id": TEXT,
            "lon": NUMBER,
            "lat": NUMBER,
            "place_name": TEXT,
            "place_type": TEXT,
            "place_country": TEXT,
            "place_box": pa.list_(NUMBER),  # west, south, east, north
            "sentiment": NUMBER,
            "likes": COUNT,
            "reposts": COUNT,
            "replies": COUNT,
            "client": TEXT,
            "public": FLAG,
            "conversation_id": TEXT,
            "community": TEXT,
            "url": TEXT,
            "views": COUNT,
            "quotes": COUNT,
            "media": pa.list_(pa.struct({"type": TEXT, "url": TEXT})),
            "reply_to_author_handle": TEXT,
            "repost_of_author_handle": TEXT,
            "quote_of_author_id": TEXT,
            "edited_at": TIME,
            "seen_at": TIME,
        }
    ),
    "accounts": pa.schema(
        {
            "platform": TEXT,
            "id": TEXT,
            "seen_at": TIME,
            "handle": TEXT,
            "name": TEXT,
            "created_at": TIME,
            "description": TEXT,
            "location": TEXT,
            "url": TEXT,
            "followers": COUNT,
            "following": COUNT,
            "posts": COUNT,
            "protected": FLAG,
        }
    ),
    "edges": pa.schema(
        {"platform": TEXT, "kind": TEXT, "source_id": TEXT, "target_id": TEXT, "post_id": TEXT}
    ),
    # Only a deletion with a time can be undone, by a copy that is seen later.
    "deletions": pa.schema({"platform": TEXT, "id": TEXT, "seen_at": TIME}),
    # What a platform has said of an account. A null says nothing, and false undoes true.
    "notices": pa.schema(
        {
            "platform": TEXT,
            "id": TEXT,
            "seen_at": TIME,
            "deleted": FLAG,
            "suspended": FLAG,  # or deactivated
            "scrubbed_id": TEXT,  # its posts up to this one lose their places
        }
    ),
    # Each version of an edited post, where versions have ids of their own.
    "versions": pa.schema({"platform": TEXT, "id": TEXT, "first_id": TEXT}),
    # The number that one server has for a post. Its replies and delete notices name it so.
    "local_ids": pa.schema({"platform": TEXT, "id": TEXT, "local_id": TEXT, "author_id": TEXT}),
    # An account that some records name by another address.
    "actors": pa.schema({"platform": TEXT, "id": TEXT, "actor_id": TEXT, "handle": TEXT}),
}

# What a question may ask of a post: the columns above, and those computed from its text.
ASKABLE = pa.schema([*SCHEMAS["posts"], (tones.TONE, TEXT), (tones.SCORE, NUMBER)])
REJECTED = pa.schema({"source": TEXT, "place": TEXT, "cause": TEXT, "raw": pa.binary()})

# Every row also carries its place in the input, which breaks ties between copies.
ORDER = "position"
# Of a stored post: for each value that it took from a dropped copy, how that copy ranked, as JSON.
LENDERS = "lenders"
# Not a stored column: the handle of an author who has no id, and so is known by it.
HANDLE_AS_ID = "handle_as_id"
# Nor is this: the bytes of the JSON record that a post came in.
RAW = "raw_record"
# Nor this: how many posts a row of a tally stands for. It is null for a post itself.
WEIGHT = "weight"
AUTHOR = "author_id", HANDLE_AS_ID
REPOSTED = "repost_of_id", "repost_of_author_id", "repost_of_author_handle"
# A sighting with only these columns says that an account is protected, and is no profile.
PROTECTION = "platform", "id", "seen_at", "protected"


def is_id(column: str) -> bool:
    """Id columns travel as 64-bit integers while every id of a run is one."""
    return column == "id" or column.endswith("_id")
