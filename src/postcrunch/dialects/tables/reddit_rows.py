"""A table of Reddit's comments or submissions, read as the dumps are."""

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.dialects import values
from postcrunch.dialects.reddit_columns import Thing, post_columns
from postcrunch.dialects.tables.fields import Columns, Fields, first_of
from postcrunch.scan import Column, apply
from postcrunch.text import markup


def reddit_columns(row: Fields, columns: Columns) -> Columns:
    """To replace some of the `columns` that any table has."""

    def text(column: Column | None) -> Column:
        return apply(lambda x: x.cast(pa.string()), row.or_null(column))

    def word(field: str) -> Column:
        return text(row.word(field))

    title, parent = apply(markup.decode_entities, word("title")), word("reply_to_id")
    own, thread = (values.replaced(word(x), "^t[13]_", "") for x in ("id", "conversation_id"))
    is_in_a_thread = values.given(parent) | row.holds(apply(pc.not_equal, own, thread))
    is_comment = ~values.given(title) | is_in_a_thread
    thing = Thing(
        is_comment=is_comment,
        id=values.either(own, values.only(thread, ~is_comment)),
        author=text(columns["author_handle"]),
        subreddit=values.replaced(word("community"), "^/?r/", ""),
        title=title,
        body=apply(markup.decode_entities, word("text")),
        link_id=thread,
        parent_id=parent,
        permalink=word("permalink"),
        url=apply(markup.decode_entities, word("url")),
        crosspost_of=word("repost_of_id"),
    )
    found: Columns = {**post_columns(thing)}
    if row.binding.has("author_handle") and "author_id" not in row.binding.chosen:
        found["author_id"] = None
    found |= dict.fromkeys(x for x in columns if x.startswith("bare_"))
    if not row.binding.has("reply_to_id"):  # only an empty cell means the submission
        found["reply_to_id"] = None
    return found | {"id": first_of(found["id"], columns["id"])}
