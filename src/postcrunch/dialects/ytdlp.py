"""yt-dlp's `.info.json` for a YouTube video, with its comments, and such comments on their own."""

from collections.abc import Iterator

import pyarrow.compute as pc

from postcrunch import model
from postcrunch.dialects import values, youtube
from postcrunch.dialects.base import Dialect, Hints, Page, Reading, Table, Value
from postcrunch.scan import Column, Path, Test, apply

COMMENT_KEY = "author_is_uploader"


def claims(record: Path, _: Hints) -> Test:
    address = record["webpage_url"].begins(f'"{youtube.WATCH}')
    return record["extractor_key"].equals("Youtube") | address


def _comments(comment: Path, video: Column, **more: Value) -> tuple[Table, ...]:
    time, parent = comment["timestamp"], comment["parent"]
    return youtube.tables(
        comment,
        comment["text"].text(),
        comment["author_id"],
        comment["author"],
        **youtube.of_comment(comment, comment["id"], parent.where(~parent.equals("root")), video),
        created_at=values.counted(time.time(), time.exists(), youtube.WORKED_OUT),
        likes=comment["like_count"],
        **more,
    )


def _day(day: Path) -> Column:
    def parse(texts: object) -> object:
        return pc.strptime(texts, "%Y%m%d", "us", error_is_null=True).cast(model.TIME)

    return apply(parse, day.text())


def tables(video: Path, _: Hints) -> Iterator[Reading]:
    comments, shown = video["comments"].items(), video["availability"]
    is_open = shown.equals("public", "needs_auth")  # which is a limit on age
    shared = {
        "community": video.any("channel", "uploader").text(),
        "public": values.truth(is_open, shown.exists()),
        "seen_at": video["epoch"].time(),
    }
    handle = video["uploader_id"].where(video["uploader_id"].begins('"@'))
    yield Page(comments, is_post=True)
    yield from youtube.tables(
        video,
        values.titled(video["title"].text(), video["description"].text()),
        video["channel_id"],
        handle | video.any("channel", "uploader"),
        **youtube.of_video(video, video["id"]),
        **shared,
        created_at=values.either(video["timestamp"].time(), _day(video["upload_date"])),
        langs=values.single(video["language"].text()),
        likes=video["like_count"],
        replies=video["comment_count"],
        views=video["view_count"],
    )
    owner = comments.outer(video["channel_id"]).where(comments["parent"].equals("root"))
    parent = comments.find(comments["parent"], comments, "id")
    yield from _comments(
        comments,
        values.spread(video["id"].text(), comments),
        reply_to_author_id=(owner | parent["author_id"]).text(),
        **{name: values.spread(column, comments) for name, column in shared.items()},
    )


def comment_tables(comment: Path, _: Hints) -> tuple[Table, ...]:
    return _comments(comment, comment["video_id"].text(), seen_at=values.missing(comment))


DIALECT = Dialect(claims, tables, rank=86, sure_keys=("extractor_key",))
# Before v2's flat tweets, which also have a `text` and an `author_id`.
COMMENT_DIALECT = Dialect(lambda record, _: record.has(COMMENT_KEY), comment_tables, rank=58)
