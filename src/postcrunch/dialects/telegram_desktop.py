"""A chat of a Telegram Desktop export, as `chat_exports` hands it on."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.dialects import media, telegram, values
from postcrunch.dialects.base import Dialect, Hints, Page, Reading, Unread, accounts, posts
from postcrunch.dialects.direct_messages import DIRECT_CHATS, PRIVATE_CHATS, PUBLIC_CHATS
from postcrunch.native.arrays import list_offsets, string, to_arrow, to_lists, to_numpy
from postcrunch.scan import Column, Path, Test, apply, struct
from postcrunch.scan.nulls import has_null


def claims(record: Path, _: Hints) -> Test:
    is_chat = record["type"].equals(*DIRECT_CHATS, *PRIVATE_CHATS, *PUBLIC_CHATS)
    return record["messages"].begins("[") & is_chat


def _text(text: Path) -> Column:
    """A string, or a list of strings and of objects that each hold one."""

    def join(own: pa.Array, at: pa.Array, held: pa.Array, held_at: pa.Array) -> pa.Array:
        places = to_numpy(at.values), to_numpy(held_at.values)
        order = to_arrow(np.argsort(np.concatenate(places), kind="stable"))
        parts = pa.concat_arrays([own.values, held.values]).take(order)
        offsets = list_offsets(own) + list_offsets(held)
        return pc.binary_join(to_lists(offsets, parts, to_numpy(own.is_valid())), string(""))

    columns: list[Column] = []
    for rows, part in ((text.elements(), text.elements()), (text.items(), text.items()["text"])):
        words = part.where(part.begins('"')).text()
        at = Column(lambda tape, found: to_arrow(tape.positions(found)), part)
        columns += rows.collect(words), rows.collect(values.only(at, values.given(words)))
    return apply(join, *columns)


def _entities(text: Path) -> dict[str, Column]:
    marked = text.items()

    def words(*types: str) -> Column:
        return marked["text"].where(marked["type"].equals(*types)).text()

    url = values.either(marked["href"].text(), words("link"))
    people = telegram.mention(words("mention", "mention_name"), marked["user_id"])
    return {
        "tags": marked.collect(telegram.tag(words("hashtag"))),
        "mentions": marked.collect(people),
        "links": marked.collect(struct(url=url, title=values.missing(marked).text())),
    }


def _media(message: Path) -> Column:
    """A file that was not exported has a sentence in brackets for its path."""
    file = message.any("photo", "file")
    photo = values.label(message, "photo", message.has("photo"))
    gif = values.label(message, "gif", message["media_type"].equals("animation"))
    named = message.any("mime_type", "media_type").text()
    path = file.where(~file.begins('"(')).text()
    return values.single(media.medium(values.either(photo, gif, named), path))


def tables(record: Path, _: Hints) -> Iterator[Reading]:
    is_direct = record["type"].equals(*DIRECT_CHATS)
    chat = record.keep(~is_direct)
    listed = chat["messages"].items()
    yield from (Unread(record.keep(is_direct)), Page(listed))
    message = listed.keep(listed["type"].equals("message"))

    def of_chat(column: Column) -> Column:
        return values.spread(values.spread(column, listed), message)

    chat_id, is_public = of_chat(chat["id"].integer()), chat["type"].equals(*PUBLIC_CHATS)
    id, author = telegram.message_id(chat_id, message["id"]), message["from_id"].text()
    elsewhere = values.whole_number(message["reply_to_peer_id"].text(), "^[a-z]*")
    parent = telegram.message_id(values.either(elsewhere, chat_id), message["reply_to_message_id"])
    is_reply = message.has("reply_to_message_id")
    is_forward = message.has("forwarded_from") | has_null(message, "forwarded_from")
    created_at = message.any("date_unixtime", "date").time()
    linked = of_chat(values.only(chat["id"].integer(), ~chat["type"].equals("private_group")))
    yield posts(
        telegram.PLATFORM,
        message,
        id=id,
        created_at=created_at,
        kind=values.kind(repost=is_forward, reply=is_reply, quote=~message.exists()),
        author_id=author,
        author_handle=message["from"],
        text=values.either(message["poll.question"].text(), _text(message["text"])),
        **_entities(message["text"]),
        media=_media(message),
        reply_to_id=parent,
        repost_of_author_id=message["forwarded_from_id"].text(),
        repost_of_author_handle=message["forwarded_from"],
        likes=telegram.reactions(message["reactions"]),
        public=of_chat(values.truth(is_public)),
        conversation_id=values.only(id, ~is_reply),
        community=of_chat(chat["name"].text()),
        url=telegram.permalink(telegram.message_id(linked, message["id"])),
        edited_at=message.any("edited_unixtime", "edited").where(
            ~message["edited"].begins('"1970')
        ),
    )
    yield accounts(
        telegram.PLATFORM,
        message,
        id=author,
        seen_at=created_at,
        handle=message["from"],
        name=message["from"],
        protected=of_chat(values.truth(~is_public)),
    )


DIALECT = Dialect(claims, tables, rank=86, sure_keys=("messages",))
