"""What a question or a filter may rely on, and an input may lack."""

from typing import NamedTuple


class Field(NamedTuple):
    noun: str  # as in "no post has a time"
    test: str  # SQL that holds for a post that has it
    columns: tuple[str, ...]  # what `--column` should name
    is_in_text: bool = False  # where no column has it


def _column(noun: str, name: str) -> Field:
    return Field(noun, f"{name} not null", (name,))


def _any_column(noun: str, names: str) -> Field:
    """The first is the one to suggest."""
    columns = names.split()
    return Field(noun, " or ".join(f"{x} not null" for x in columns), (columns[0],))


ID = _column("an id", "id")
TIME = _column("a time", "created_at")
AUTHOR = Field("an author", "author_id not null or handle_as_id not null", ("author_handle",))
TEXT = Field("a text", "text <> ''", ("text",))
COMMUNITY = Field("a community", "community <> ''", ("community",))
LANGUAGE = Field("a language", "len(langs) > 0", ("langs",))
TAG = Field("a tag", "len(tags) > 0", ("tags",), is_in_text=True)
MENTION = Field("a mention", "len(mentions) > 0", ("mentions",), is_in_text=True)
LINK = Field("a link", "len(links) > 0", ("links",), is_in_text=True)
SENTIMENT = _column("a sentiment", "sentiment")
TONE = Field("a text in English", "tone not null", ("text",))
TONE_SCORE = TONE._replace(test="tone_score not null")
LIKES = _column("a count of likes", "likes")
REPOSTS = _column("a count of reposts", "reposts")
ORIGINAL = Field("an original that it reposts", "kind = 'repost'", ("repost_of_id",))
PARENT = _column("the id of a post that it replies to", "reply_to_id")
REPLY = Field(
    "a parent that it replies to",
    f"{PARENT.test} or kind = 'reply' or conversation_id <> id",
    PARENT.columns,
)
ON_REDDIT = "platform = 'reddit'"
REPLIED_TO = _any_column(
    "an author or post that it replies to",
    "reply_to_author_id reply_to_author_handle reply_to_id",
)
REPOSTED = _any_column(
    "an author or post that it reposts", "repost_of_author_id repost_of_author_handle repost_of_id"
)
QUOTED = _any_column("an author or post that it quotes", "quote_of_author_id quote_of_id")
PLACE = Field("a place", "place_name <> '' or place_country <> ''", ("place_name",))
POINT = Field("a point", "lon not null and lat not null", ("lon", "lat"))
POINT_OR_PLACE = Field("a point or a place", f"{POINT.test} or {PLACE.test}", POINT.columns)
POINT_OR_BOX = Field(
    "a point or a place's box", f"{POINT.test} or place_box not null", POINT.columns
)
