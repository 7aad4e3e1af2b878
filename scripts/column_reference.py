"""Print docs/columns.md from the model's schemas, the dialects' paths and the layouts."""

from collections import defaultdict
from collections.abc import Iterator

import pyarrow as pa

from postcrunch import model
from postcrunch.dialects.base import Hints, Table, registered
from postcrunch.dialects.tables.layout import exporters
from postcrunch.scan import RECORD

PLATFORMS = {
    "twitter": "X",
    "mastodon": "Mastodon",
    "bluesky": "Bluesky",
    "reddit": "Reddit",
    "telegram": "Telegram",
    "youtube": "YouTube",
    "tiktok": "TikTok",
    "instagram": "Instagram",
    "threads": "Threads",
    "facebook": "Facebook",
    "bookmarks": "Bookmarks",
}
TYPES = {
    model.TEXT: "text",
    model.COUNT: "integer",
    model.NUMBER: "number",
    model.FLAG: "true or false",
    model.TIME: "time",
}
IN_TEXT = "tags", "mentions", "links"
# The fields of a layout that fill other columns than their own.
FILLS = {
    "text": ("text", "kind", *IN_TEXT),
    "permalink": ("url",),
    "shared_id": ("repost_of_id", "quote_of_id"),
}
PLATFORM = (
    f"One of {', '.join(f'`{x}`' for x in PLATFORMS)}, or `other` for a table that does not say."
)
POSTS = {
    "platform": PLATFORM,
    "id": "The post's id on its platform. It is exact, however long.",
    "created_at": "When it was posted. For a repost, that is the time of the reposting.",
    "kind": "The first that fits of `repost`, `reply`, `quote` and `post`; or `bookmark`.",
    "author_id": "The id of the account that posted it. A repost's author is the reposter.",
    "author_handle": "That account's user name, without `@`.",
    "text": "The whole text as it was typed. A repost has its original's, if the record holds it.",
    "langs": "Its language codes, as the platform gives them. `und` means undetermined.",
    "tags": "Its hashtags, each once, case-folded and without `#`.",
    "mentions": "The accounts that it mentions. The id or the handle may be null.",
    "links": "The addresses that it links to, expanded where the record has the long form.",
    "reply_to_id": "The post that it answers, which is called its parent.",
    "reply_to_author_id": "The id of the parent's author.",
    "repost_of_id": "The post that it reposts, which is called its original.",
    "repost_of_author_id": "The id of the original's author.",
    "quote_of_id": "The post that it quotes.",
    "lon": "The longitude of its exact point, in degrees.",
    "lat": "The latitude of that point.",
    "place_name": 'The place that it was tagged with, such as "Box Hill, Melbourne".',
    "place_type": "That place's kind, such as `city`, or `poi` for a point of interest.",
    "place_country": "That place's country, as a code of two letters.",
    "place_box": "The west, south, east and north bounds of that place, in degrees.",
    "sentiment": "A score that whoever collected the data added to it. No platform gives one.",
    "likes": "The platform's count of its likes, when it was collected.",
    "reposts": "The platform's count of its reposts or shares, in the input or not.",
    "replies": "The platform's count of its replies or comments.",
    "client": "The app that it was posted with.",
    "public": "False if it was [not public](privacy.md#posts-that-were-not-public).",
    "conversation_id": "The id of its thread, which is usually that of the first post.",
    "community": "Its subreddit, channel, group or page.",
    "url": "Its own address on the platform.",
    "views": "The platform's count of its views or plays.",
    "quotes": "The platform's count of the posts that quote it.",
    "media": "Its attachments. A type is `photo`, `video`, `gif`, `audio` or `other`.",
    "reply_to_author_handle": "The handle of the parent's author.",
    "repost_of_author_handle": "The handle of the original's author.",
    "quote_of_author_id": "The id of the quoted post's author.",
    "edited_at": "When it was last edited.",
    "seen_at": "When this copy was collected. Of several copies, the one seen last counts.",
    "tone": "`negative`, `neutral` or `positive`, [judged from an English text](tone.md) "
    "when you name this column.",
    "tone_score": "The same judgement, from -1 to 1.",
}
ACCOUNTS = {
    "platform": "As for a post.",
    "id": "The account's id, which is the `author_id` of its posts.",
    "seen_at": "When the profile was last seen: the time of collection, or else of its post.",
    "handle": "Its user name, without `@`.",
    "name": "Its display name.",
    "created_at": "When the account was opened.",
    "description": "The text of its profile.",
    "location": "The location in its profile, as its owner typed it.",
    "url": "An address that its profile gives.",
    "followers": "The platform's count of its followers.",
    "following": "The platform's count of the accounts that it follows.",
    "posts": "The platform's count of its posts, in the input or not.",
    "protected": "True if it is protected, private or locked: see [Privacy](privacy.md).",
}
EDGES = {
    "platform": "As for a post.",
    "kind": "`follows` or `likes`.",
    "source_id": "The account that follows or likes.",
    "target_id": "The account that is followed, or whose post is liked.",
    "post_id": "The post that is liked.",
}
REJECTED = {
    "source": "The file that the record is in.",
    "place": "Its line, byte or row there.",
    "cause": "What is wrong with it.",
    "raw": "Its bytes, unless they may hold a direct message.",
}
OPENING = """\
# Columns

Every format is read into the same tables, so a question is asked in the same way of any platform.
This page says what each column means, and which platforms fill it. Use these names in `--fields`,
`--group-by`, `--query` and [`sql`](store.md#sql). To see which of the main ones your own files
fill, run `fields`:

```sh
postcrunch fields tweets.jsonl
postcrunch posts tweets.jsonl --fields id,created_at,author_handle,text --top 5
```

A platform is listed if at least one of its formats can fill the column. A given file may still lack
it, since collectors save different things. A missing value is null, except that a missing `langs`,
`tags`, `mentions`, `links` or `media` is an empty list. A [table](tables.md) can fill any column,
whatever its platform. [Input formats](formats.md), [Reddit](reddit.md) and
[More platforms](platforms.md) say where each value comes from.

`make reference` writes this page from the readers' declarations."""


def declared() -> dict[tuple[str, str], set[str]]:
    """The columns that can be filled, for each table and platform."""
    found: dict[tuple[str, str], set[str]] = defaultdict(lambda: {"platform"})
    for dialect in registered()[0]:
        for table in dialect.tables(RECORD, Hints(account="1", relation="followers")):
            if isinstance(table, Table) and table.platform in PLATFORMS:
                in_text = IN_TEXT if "bare_text" in table.columns else ()
                found[table.name, table.platform].update(table.columns, in_text)
    for layout in exporters():
        if layout.platform in PLATFORMS.keys() - {"reddit"}:  # whose rows its dialect's code reads
            fields = {y for x, _ in layout.columns for y in FILLS.get(x, (x,))}
            found["posts", layout.platform] |= fields
            if "author_id" in fields:
                about = (x.removeprefix("author_") for x in fields if x.startswith("author_"))
                found["accounts", layout.platform].update(about, ["seen_at"])
    for platform in PLATFORMS:
        found["posts", platform] |= {"tone", "tone_score"}
    return dict(found)


def type_name(kind: pa.DataType) -> str:
    if pa.types.is_struct(kind):
        return "{" + ", ".join(x.name for x in kind) + "}"
    if pa.types.is_list(kind):
        return f"list of {type_name(kind.value_type)}"
    return "bytes" if pa.types.is_binary(kind) else TYPES[kind]


def filled_by(table: str, column: str, filled: dict[tuple[str, str], set[str]]) -> str:
    having = [name for x, name in PLATFORMS.items() if column in filled.get((table, x), ())]
    lacking = [name for name in PLATFORMS.values() if name not in having]
    if table == "rejected" or not lacking:
        return "All"
    return f"All but {', '.join(lacking)}" if len(lacking) < 4 else ", ".join(having)


def blocks() -> Iterator[str]:
    filled = declared()

    def table(name: str, schema: pa.Schema, meanings: dict[str, str]) -> str:
        rows = (
            f"| `{x.name}` | {type_name(x.type)} | {meanings[x.name]} "
            f"| {filled_by(name, x.name, filled)} |"
            for x in schema
        )
        return "\n".join(["| Column | Type | Meaning | Filled for |", "|---|---|---|---|", *rows])

    yield OPENING
    yield "## posts"
    yield "Each post has one row. [Columns of your own](counting.md#your-own-columns) follow these."
    yield table("posts", model.ASKABLE, POSTS)
    yield "## accounts"
    yield "Each account has one row, as it was last seen."
    yield table("accounts", model.SCHEMAS["accounts"], ACCOUNTS)
    yield "## edges"
    yield (
        "Each follow and each like has one row. The [command `edges`](networks.md#edges) counts "
        "these, and also the\nmentions, replies, reposts and quotes in `posts`."
    )
    yield table("edges", model.SCHEMAS["edges"], EDGES)
    yield "## rejected"
    yield "Each record that could not be read has one row."
    yield table("rejected", model.REJECTED, REJECTED)


def reference() -> str:
    return "\n\n".join(blocks()) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
