"""What TikTok's formats share."""

from postcrunch.dialects import values
from postcrunch.dialects.base import Value
from postcrunch.scan import Path

PLATFORM = "tiktok"


def of_video(video: Path, id: Path, handle: Path) -> dict[str, Value]:
    return {
        "id": id.integer(),
        "kind": values.constant(video, "post"),
        "author_handle": handle,
        "conversation_id": id.integer(),
        "url": values.joined("https://www.tiktok.com/@", handle.text(), "/video/", id.text()),
    }


def of_comment(comment: Path, id: Path, video: Path, parent: Path) -> dict[str, Value]:
    return {
        "id": id.integer(),
        "kind": values.constant(comment, "reply"),
        "text": comment["text"],
        "created_at": comment["create_time"],
        "reply_to_id": (unless_zero(parent) | video).integer(),
        "conversation_id": video.integer(),
    }


def unless_zero(id: Path) -> Path:
    """TikTok writes 0, "0" or "" for none."""
    return id.where(~(id.begins("0") | id.equals("0", "")))
