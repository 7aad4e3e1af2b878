"""TikTok's Research API: videos and comments, in pages or alone. Any field may be left out."""

from collections.abc import Iterator

from postcrunch.dialects import tiktok, values
from postcrunch.dialects.base import Dialect, Hints, Page, Reading, Table, posts
from postcrunch.scan import Path, Test

LISTS = "videos", "comments", "user_liked_videos", "pinned_videos_list"


def claims_page(record: Path, _: Hints) -> Test:
    """A page of which only the start was seen has no `error` yet."""
    first = record["data"].any(*LISTS).items().nth(0)
    return first.has("create_time", "video_description", "video_id") | record.has("error.log_id")


def claims_item(record: Path, _: Hints) -> Test:
    is_video = record.has("video_description", "hashtag_names") & record.has("id", "video_id")
    is_comment = record.has("parent_comment_id") & record.has("video_id")
    return (is_video | is_comment) & record.has("create_time")


def _videos(video: Path) -> Table:
    text, named = video["video_description"], video["hashtag_names"]
    return posts(
        tiktok.PLATFORM,
        video,
        **tiktok.of_video(video, video.any("id", "video_id"), video["username"]),
        created_at=video["create_time"],
        text=text,
        tags=values.listed(named.where(named.begins("["))),
        bare_text=text.text(),
        bare_tags=text.where(~named.begins("[")).text(),
        likes=video["like_count"],
        reposts=video["share_count"],
        replies=video["comment_count"],
        views=video["view_count"],
    )


def _comments(comment: Path) -> Table:
    return posts(
        tiktok.PLATFORM,
        comment,
        **tiktok.of_comment(
            comment, comment["id"], comment["video_id"], comment["parent_comment_id"]
        ),
        bare_text=comment["text"].text(),
        likes=comment["like_count"],
        replies=comment["reply_count"],
    )


def page_tables(page: Path, _: Hints) -> Iterator[Reading]:
    items = page["data"].any(*LISTS).items()
    is_comment = items.outer(page["data.comments"]).exists()
    yield from (Page(items), _videos(items.keep(~is_comment)), _comments(items.keep(is_comment)))


def item_tables(item: Path, _: Hints) -> Iterator[Reading]:
    is_comment = item.has("parent_comment_id")
    yield from (_videos(item.keep(~is_comment)), _comments(item.keep(is_comment)))


# Before X's responses, which are any record with an object under `data`.
PAGE_DIALECT = Dialect(claims_page, page_tables, rank=83)
ITEM_DIALECT = Dialect(claims_item, item_tables, rank=86, sure_keys=("video_description",))
