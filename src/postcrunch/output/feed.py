"""Posts in a terminal, one under another, as a person reads them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from postcrunch.output.readable import amount, harmless

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

INDENT = "  "
COLUMNS = (
    *("id", "created_at", "kind", "author_id", "author_handle", "text", "community", "public"),
    *("likes", "reposts", "repost_of_author_handle", "reply_to_author_handle"),
)
_KINDS = {
    "repost": ("reposted", "repost_of_author_handle"),
    "reply": ("replied to", "reply_to_author_handle"),
}


def _named(handle: str) -> str:
    """A display name stands in for a handle in some chats."""
    return handle if " " in handle else f"@{handle}"


def author_of(post: dict[str, Any]) -> str:
    handle = post["author_handle"]
    return _named(handle) if handle else post["author_id"] or "unknown author"


def time_of(post: dict[str, Any]) -> str:
    time = post["created_at"]
    return f"{time.isoformat(' ', 'minutes')[:16]} {time:%Z}" if time else ""


def _context(post: dict[str, Any]) -> Iterator[str]:
    verb, column = _KINDS.get(post["kind"], ("", ""))
    if other := post.get(column):
        yield f"{verb} {_named(other)}"
    elif post["kind"] not in (None, "post"):
        yield post["kind"]
    if post["community"]:
        yield f"in {post['community']}"
    if post["public"] is False:
        yield "not public"


def _footer(post: dict[str, Any]) -> Iterator[str]:
    for noun in "like", "repost":
        if count := post[f"{noun}s"]:
            yield amount(count, noun)
    yield post["id"]


def post_lines(post: dict[str, Any], console: "Console") -> Iterator["Text"]:
    """Its text keeps its own line breaks, and is indented, so that it cannot pass for a post."""
    from rich.text import Text

    heading = Text.assemble(
        (f"{time_of(post)}  ".lstrip(), "cyan"),
        (harmless(author_of(post)), "bold"),
        (harmless("".join(f"  {x}" for x in _context(post))), "dim"),
    )
    yield from heading.wrap(console, console.width, overflow="fold")
    lines = [Text(harmless(line)) for line in (post["text"] or "").strip().splitlines()]
    for line in *lines, Text(harmless(" · ".join(_footer(post))), "dim"):
        wrapped = line.wrap(console, max(console.width - len(INDENT), 8), overflow="fold")
        yield from (Text(INDENT) + part for part in wrapped)
    yield Text()
