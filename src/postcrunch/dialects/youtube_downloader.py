"""Comments from youtube-comment-downloader, which does not say what video they are on."""

from collections.abc import Iterator

from postcrunch.dialects import values, youtube
from postcrunch.dialects.base import Dialect, Hints, Reading
from postcrunch.dialects.tables import cells
from postcrunch.scan import Column, Path, Test, apply


def claims(record: Path, _: Hints) -> Test:
    return record.has("cid") & record.has("votes")


def _as_shown(count: Path) -> Column:
    return apply(lambda texts: cells.counts(texts).values, count.text())


def tables(comment: Path, _: Hints) -> Iterator[Reading]:
    time, video = comment["time_parsed"], comment.any("video_id", "videoId")  # people add one
    yield from youtube.tables(
        comment,
        comment["text"].text(),
        comment["channel"],
        comment["author"],
        **youtube.of_comment(comment, comment["cid"], values.missing(comment), video.text()),
        created_at=values.counted(time.time(), time.exists(), youtube.WORKED_OUT),
        seen_at=values.missing(comment),
        likes=_as_shown(comment["votes"]),
        replies=_as_shown(comment["replies"]),
    )


DIALECT = Dialect(claims, tables, rank=86, sure_keys=("time_parsed",))
