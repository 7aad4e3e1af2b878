"""Made-up posts of Telegram, TikTok, Instagram and YouTube."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from postcrunch.synthetic.world import Post, handle

Json = dict[str, Any]
CHAT_ID, CHAT_NAME, VIDEO = 1_900_000_001, "Example Talk", "exampleVid0"
EXPORT_OPENING = (
    f'{{\n "name": "{CHAT_NAME}",\n "type": "public_supergroup",\n "id": {CHAT_ID},\n'
    ' "messages": [\n'
)
PAGE_POSTS = 100
_MARKED = re.compile(r"(#\w+|@\w+|https://\S+)")
_TYPES = {"#": "hashtag", "@": "mention", "h": "link"}
_CLASSES = {"hashtag": "Hashtag", "mention": "Mention", "link": "Url"}


def _parts(post: Post) -> list[Json]:
    parts = enumerate(_MARKED.split(post.text))
    return [{"type": _TYPES[x[0]] if i % 2 else "plain", "text": x} for i, x in parts if x]


def in_pages(posts: Iterator[Post]) -> Iterator[list[Post]]:
    return iter(lambda: list(itertools.islice(posts, PAGE_POSTS)), [])


def desktop_message(post: Post) -> Json:
    parts = _parts(post)
    message: Json = {
        "id": post.id,
        "type": "message",
        "date": post.created_at.strftime("%Y-%m-%dT%H:%M:%S"),
        "date_unixtime": str(post.seconds),
        "from": handle(post.author),
        "from_id": f"user{post.author_id}",
    }
    if post.repost_of:
        message["forwarded_from"] = handle(post.repost_of.author)
    if post.reply_to:
        message["reply_to_message_id"] = post.reply_to.id
    if post.likes:
        message["reactions"] = [{"type": "emoji", "count": post.likes, "emoji": "👍"}]
    mixed = [x["text"] if x["type"] == "plain" else x for x in parts]
    return message | {"text": post.text if mixed == [post.text] else mixed, "text_entities": parts}


def telethon_message(post: Post) -> Json:
    def user(of: Post) -> Json:
        return {"_": "PeerUser", "user_id": of.author_id}

    entities, offset = [], 0
    for part in _parts(post):
        length = len(part["text"].encode("utf-16-le")) // 2
        if kind := _CLASSES.get(part["type"]):
            entities.append({"_": f"MessageEntity{kind}", "offset": offset, "length": length})
        offset += length
    original, parent = post.repost_of, post.reply_to
    return {
        "_": "Message",
        "id": post.id,
        "peer_id": {"_": "PeerChannel", "channel_id": CHAT_ID},
        "date": post.created_at.isoformat(timespec="seconds"),
        "message": post.text,
        **dict.fromkeys(("out", "mentioned", "media_unread", "silent", "post", "pinned"), False),
        "from_id": user(post),
        "fwd_from": original and {"_": "MessageFwdHeader", "from_id": user(original)},
        "reply_to": parent and {"_": "MessageReplyHeader", "reply_to_msg_id": parent.id},
        "entities": entities,
        "reactions": {"_": "MessageReactions", "results": [{"count": post.likes}]},
        **dict.fromkeys(("media", "views", "forwards", "replies", "edit_date", "grouped_id")),
    }


def tiktok_pages(posts: Iterator[Post]) -> Iterator[Json]:
    def video(post: Post) -> Json:
        return {
            "id": post.id,
            "username": handle(post.author),
            "create_time": post.seconds,
            "video_description": post.text,
            "region_code": "AU",
            "view_count": 30 * post.likes,
            "like_count": post.likes,
            "hashtag_names": list(post.tags),
        }

    for page in in_pages(posts):
        data = {"videos": list(map(video, page)), "has_more": True}
        yield {"data": data, "error": {"code": "ok", "message": "", "log_id": str(page[0].id)}}


def _captured(source: str, post: Post, data: Json) -> Json:
    return {
        "item_id": str(post.id),
        "timestamp_collected": 1000 * post.seconds + 86_400_000,
        "source_platform": source,
        "source_platform_url": f"https://www.{source}/explore",
        "source_url": f"https://www.{source}/api/feed?" + "flag=1&" * 100,
        "data": data,
    }


def tiktok_capture(post: Post) -> Json:
    extras = [{"hashtagName": x, "userUniqueId": ""} for x in post.tags]
    extras += [{"hashtagName": "", "userUniqueId": x} for x in post.mentions]
    video = {
        "id": str(post.id),
        "desc": post.text,
        "createTime": post.seconds,
        "video": {"cover": f"https://example.org/covers/{post.id}.jpg", "duration": 12},
        "author": {"id": str(post.author_id), "uniqueId": handle(post.author), "secret": False},
        "stats": {"diggCount": post.likes, "playCount": 30 * post.likes},
        "textExtra": extras,
    }
    return _captured("tiktok.com", post, video)


def instagram_capture(post: Post) -> Json:
    picture = {
        "pk": str(post.id),
        "code": f"{post.id:x}",
        "taken_at": post.seconds,
        "media_type": 1,
        "user": {"pk": str(post.author_id), "username": handle(post.author), "is_private": False},
        "caption": {"text": post.text},
        "like_count": post.likes,
        "image_versions2": {"candidates": [{"url": f"https://example.org/photos/{post.id}.jpg"}]},
    }
    return _captured("instagram.com", post, picture)


def youtube_pages(posts: Iterator[Post]) -> Iterator[Json]:
    def thread(post: Post) -> Json:
        about = {
            "textOriginal": post.text,
            "authorDisplayName": f"@{handle(post.author)}",
            "authorChannelId": {"value": f"UC{post.author_id:022}"},
            "likeCount": post.likes,
            "publishedAt": post.created_at.strftime("%Y-%m-%dT%H:%M:%SZ"),
        }
        comment = {"kind": "youtube#comment", "id": f"Ug{post.id:x}", "snippet": about}
        snippet = {"videoId": VIDEO, "topLevelComment": comment, "totalReplyCount": 0}
        return {"kind": "youtube#commentThread", "id": comment["id"], "snippet": snippet}

    for page in in_pages(posts):
        yield {"kind": "youtube#commentThreadListResponse", "items": list(map(thread, page))}
