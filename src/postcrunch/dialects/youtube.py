"""What YouTube's formats share. Their ids are the same, so their copies of a post merge."""

from postcrunch.dialects import values
from postcrunch.dialects.base import Table, Value, accounts, posts
from postcrunch.scan import Column, Path

PLATFORM = "youtube"
WATCH = "https://www.youtube.com/watch?v="
WORKED_OUT = 'times were worked out by their collector from words such as "2 weeks ago"'


def tables(
    rows: Path, text: Column, author_id: Path, name: Path, **columns: Value
) -> tuple[Table, Table]:
    author, handle = author_id.where(~author_id.equals("")).text(), values.handle(name.text())
    columns |= {"author_id": author, "author_handle": handle, "text": text, "bare_text": text}
    seen_at = columns.get("seen_at", columns["created_at"])
    return (
        posts(PLATFORM, rows, **columns),
        accounts(PLATFORM, rows, id=author, handle=handle, seen_at=seen_at),
    )


def of_comment(comment: Path, id: Path, parent: Path, video: Column) -> dict[str, Value]:
    """Where no `parent` is given, a reply's id is its top-level comment's, a dot, and more."""
    top = values.matched(id.text(), r"^(?P<x>[^.]+)\.")
    return {
        "id": id.text(),
        "kind": values.constant(comment, "reply"),
        "reply_to_id": values.either(parent.text(), top, video),
        "conversation_id": video,
        "url": values.joined(WATCH, video, "&lc=", id.text()),
    }


def of_video(video: Path, id: Path) -> dict[str, Value]:
    return {
        "id": id.text(),
        "kind": values.constant(video, "post"),
        "conversation_id": id.text(),
        "url": values.joined(WATCH, id.text()),
    }
