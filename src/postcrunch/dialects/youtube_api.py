"""YouTube's Data API: comment threads, comments, videos and search results, in pages or alone."""

from collections.abc import Iterator

from postcrunch.dialects import values, youtube
from postcrunch.dialects.base import Dialect, Hints, Page, Reading, Table
from postcrunch.scan import Column, Path, Test


def claims(record: Path, _: Hints) -> Test:
    """A request that names its `fields` may leave out `kind`."""
    first = record["items"].items().nth(0) | record
    return record["kind"].begins('"youtube#') | first.has("snippet.topLevelComment")


def _comments(comment: Path, video: Column, addressee: Column, **more: Path) -> tuple[Table, ...]:
    about = comment["snippet"]
    shown = about["textDisplay"].where(~about.has("textOriginal"))
    published, updated = about["publishedAt"].time(), about["updatedAt"].time()
    columns = youtube.of_comment(comment, comment["id"], about["parentId"], video) | more
    return youtube.tables(
        comment,
        values.either(about["textOriginal"].text(), values.from_html(shown)),
        about["authorChannelId.value"],
        about["authorDisplayName"],
        **columns,
        created_at=published,
        edited_at=values.only(updated, values.differ(published, updated)),
        reply_to_author_id=addressee,
        likes=about["likeCount"],
    )


def _videos(video: Path) -> tuple[Table, ...]:
    """A search result's words have HTML entities."""
    about, counts, is_found = video["snippet"], video["statistics"], video.has("id.videoId")
    title, description = (
        values.either(values.plain(about[key].where(is_found)), about[key].text())
        for key in ("title", "description")
    )
    status = video["status.privacyStatus"]
    return youtube.tables(
        video,
        values.titled(title, description),
        about["channelId"],
        about["channelTitle"],
        **youtube.of_video(video, video["id.videoId"] | video["id"]),
        created_at=about["publishedAt"],
        langs=values.single(about.any("defaultLanguage", "defaultAudioLanguage").text()),
        likes=counts["likeCount"],
        replies=counts["commentCount"],
        views=counts["viewCount"],
        community=about["channelTitle"],
        public=values.truth(status.equals("public"), status.exists()),
    )


def tables(record: Path, _: Hints) -> Iterator[Reading]:
    listed = (record["items"] | record).items()
    thread = listed.keep(listed.has("snippet.topLevelComment"))
    top, replies = thread["snippet.topLevelComment"], thread["replies.comments"].items()
    video = (thread["snippet.videoId"] | top["snippet.videoId"]).text()
    yield from (Page(listed), Page(replies, is_post=True))
    count = thread["snippet.totalReplyCount"]
    yield from _comments(top, video, thread["snippet.channelId"].text(), replies=count)
    starter = values.spread(top["snippet.authorChannelId.value"].text(), replies)
    yield from _comments(replies, values.spread(video, replies), starter)
    lone = listed.keep(listed.has("snippet.textOriginal", "snippet.textDisplay"))
    yield from _comments(lone, lone["snippet.videoId"].text(), values.missing(lone).text())
    is_video = listed["kind"].equals("youtube#video") | listed.has("id.videoId")
    yield from _videos(listed.keep(is_video))


DIALECT = Dialect(claims, tables, rank=86, sure_keys=("snippet.topLevelComment",))
