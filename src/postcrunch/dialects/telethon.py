"""Telegram messages as Telethon's `to_dict` and `to_json` write them."""

from collections.abc import Iterator

from postcrunch.dialects import direct_messages, media, telegram, values
from postcrunch.dialects.base import Dialect, Hints, Reading, Unread, posts
from postcrunch.scan import Column, Path, Test, apply
from postcrunch.text import utf16

CLASSES = "Message", "MessageService", "MessageEmpty"


def claims(record: Path, _: Hints) -> Test:
    return record["_"].equals(*CLASSES)


def _account(peer: Path) -> Column:
    """As Telegram Desktop spells it. Before 2020, a sender was a user's bare number."""
    user = peer["user_id"] | peer.where(~peer.begins("{"))
    kinds = {"user": user, "channel": peer["channel_id"], "chat": peer["chat_id"]}
    return values.either(*(values.joined(kind, id.integer()) for kind, id in kinds.items()))


def _chat(peer: Path) -> Path:
    return peer.any("channel_id", "chat_id")


def _entities(message: Path, text: Column) -> dict[str, Column]:
    marked = message["entities"].items()

    def words(*classes: str) -> Column:
        chosen = marked.where(marked["_"].equals(*(f"MessageEntity{x}" for x in classes)))
        bounds = (chosen[key].integer() for key in ("offset", "length"))
        return apply(utf16.slices, text, marked.owners, *bounds)

    urls = marked.collect(values.either(marked["url"].text(), words("Url")))
    page = message["media.webpage"]
    people = telegram.mention(words("Mention", "MentionName"), marked["user_id"])
    return {
        "tags": marked.collect(telegram.tag(words("Hashtag"))),
        "mentions": marked.collect(people),
        "links": values.titled_links(urls, page["url"].text(), page["title"].text()),
    }


def _media(attached: Path) -> Column:
    photo = values.label(attached, "photo", attached.has("photo"))
    sign = values.either(photo, attached["document.mime_type"].text())
    return values.single(media.medium(sign, values.missing(attached).text()))


def tables(record: Path, _: Hints) -> Iterator[Reading]:
    where = record.any("peer_id", "to_id")
    # A channel's inbox is a channel too, and files each message under its sender.
    is_direct = where.has("user_id") | where["_"].equals("PeerUser") | record.has("saved_peer_id")
    is_message = record["_"].equals("Message")
    is_untied = direct_messages.untied(is_message & ~is_direct & ~_chat(where).exists())
    yield Unread(record.keep(is_direct))
    message = record.keep(is_message & ~is_direct & ~is_untied)
    peer, forward, reply = message.any("peer_id", "to_id"), message["fwd_from"], message["reply_to"]
    chat, typed = _chat(peer).integer(), message["message"].text()
    id = telegram.message_id(chat, message["id"])
    parent = reply["reply_to_msg_id"] | message["reply_to_msg_id"]
    elsewhere = reply["reply_to_peer_id"]
    parent_chat = (_chat(elsewhere) | _chat(peer).where(~elsewhere.exists())).integer()
    root = reply["reply_to_top_id"] | parent.where(~elsewhere.exists()) | message["id"]
    origin = forward["from_id"] | forward.where(forward.has("channel_id"))
    question = message["media.poll.question"]
    is_basic_group = peer.has("chat_id")
    yield posts(
        telegram.PLATFORM,
        message,
        id=id,
        created_at=message["date"],
        kind=values.kind(repost=forward.exists(), reply=parent.exists(), quote=~message.exists()),
        author_id=_account(message["from_id"] | peer.where(~is_basic_group)),
        text=values.either((question["text"] | question).text(), typed),
        **_entities(message, typed),
        media=_media(message["media"]),
        reply_to_id=telegram.message_id(parent_chat, parent),
        repost_of_id=telegram.message_id(origin["channel_id"].integer(), forward["channel_post"]),
        repost_of_author_id=_account(origin),
        repost_of_author_handle=forward["from_name"],
        lon=message["media.geo.long"],
        lat=message["media.geo.lat"],
        likes=telegram.reactions(message["reactions.results"]),
        reposts=message["forwards"],
        replies=message["replies.replies"],
        views=message["views"],
        public=values.truth(~is_basic_group, is_basic_group),
        conversation_id=telegram.message_id(chat, root),
        community=_account(peer),
        url=values.only(telegram.permalink(id), ~is_basic_group),
        edited_at=message["edit_date"],
    )


# Before v2's flat tweets: people add a `text`, and `entities` is a key of both.
DIALECT = Dialect(claims, tables, rank=58, sure_keys=("_",))
