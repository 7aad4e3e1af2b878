"""Which columns can identify a person, and how."""

from enum import Enum, auto


class Role(Enum):
    """How a text column can identify a person, which decides what `--pseudonymise` does to it."""

    ID = auto()  # of an account or a post
    HANDLE = auto()
    TEXT = auto()  # what someone typed: a post, a tag, a topic or a word
    TITLE = auto()  # of a linked page, which may begin with a display name
    LINK = auto()
    CLIENT = auto()
    PLACE = auto()  # a name, whose kind is in the row's `place_type`
    PROFILE = auto()  # a detail that gives its account away
    HARMLESS = auto()  # from a fixed vocabulary, a gazetteer or a calendar


def roles_of(**columns: str) -> dict[str, Role]:
    """Each keyword is a role, and lists its columns. A dot comes before a nested field."""
    return {path: Role[role.upper()] for role, paths in columns.items() for path in paths.split()}


_POST_ROLES = roles_of(
    id="id author_id mentions.id reply_to_id reply_to_author_id repost_of_id repost_of_author_id "
    "quote_of_id quote_of_author_id conversation_id",
    handle="author_handle mentions.handle reply_to_author_handle repost_of_author_handle",
    text="text tags community",
    profile="url media.url",
    title="links.title",
    link="links.url",
    client="client",
    place="place_name",
    harmless="platform kind langs place_type place_country media.type tone",
)
# Each text column of each table. One that is missing here is hashed whole.
ROLES = {
    "posts": _POST_ROLES,
    "accounts": roles_of(
        id="id", handle="handle", profile="name description location url", harmless="platform"
    ),
    "edges": roles_of(id="source_id target_id post_id", harmless="platform kind"),
}
