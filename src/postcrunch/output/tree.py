"""A thread in a terminal: each post under the one that it answers."""

from collections.abc import Iterable, Iterator
from typing import Any

from postcrunch.output.feed import author_of, time_of
from postcrunch.output.readable import Wrap, harmless

MOST_LEVELS = 8  # deeper posts are indented no further, and say what they answer
QUOTE = "> "  # before each line of a text, so that none can pass for a post
Post = dict[str, Any]


def _heading(post: Post) -> str:
    parts = ["(missing)"] if post["is_missing"] else [time_of(post), author_of(post)]
    parts.append(post["id"])
    if post["depth"] > MOST_LEVELS:
        parts.append(f"(depth {post['depth']:,}, to {post['parent_id']})")
    return harmless("  ".join(filter(None, parts)))


def tree_lines(posts: Iterable[Post], wrap: Wrap) -> Iterator[str]:
    """The posts come in reading order."""
    to_come: list[int] = []  # at each level, the replies that are yet to be drawn
    for number, post in enumerate(posts):
        depth = post["depth"]
        if number and not depth:
            yield ""
        if depth <= MOST_LEVELS:
            to_come[depth:] = [post["direct_replies"]]
            to_come[depth - 1] -= depth > 0
        else:  # its replies join those of its last ancestor that is indented
            to_come[-1] += post["direct_replies"] - 1
        *above, below = ("│  " if x else "   " for x in to_come + [0] * (depth > MOST_LEVELS))
        fork = ("└" if above[-1].isspace() else "├") + "─╌"[depth > MOST_LEVELS] if depth else ""
        start, rails = "".join(above[:-1]) + f"{fork} " * bool(fork), "".join(above) + below[:2]
        first, *rest = wrap(_heading(post), len(rails))
        yield start + first
        yield from (rails + x for x in rest)
        for line in (post["text"] or "").strip().splitlines():
            yield from (rails + QUOTE + x for x in wrap(harmless(line), len(rails + QUOTE)))
