"""The tables that every format is read into."""

import pyarrow as pa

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
    "deletions": pa.schema({"platform": TEXT, "id": TEXT}),
}

REJECTED = pa.schema({"source": TEXT, "place": TEXT, "cause": TEXT, "raw": pa.binary()})

# Every row also carries its place in the input, which decides "first copy" and "last seen".
ORDER = "position"
# Not a stored column: the handle of an author who has no id, and so is known by it.
HANDLE_AS_ID = "handle_as_id"
AUTHOR = "author_id", HANDLE_AS_ID
# A sighting with only these columns says that an account is protected, and is no profile.
PROTECTION = "platform", "id", "seen_at", "protected"


def is_id(column: str) -> bool:
    """Id columns travel as 64-bit integers while every id of a run is one."""
    return column == "id" or column.endswith("_id")
