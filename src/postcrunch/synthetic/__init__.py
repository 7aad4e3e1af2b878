"""Seeded, made-up dumps of any size, for the demo, the tests and the benchmarks."""

import json
from collections.abc import Iterator
from typing import BinaryIO

from postcrunch.synthetic.shapes import SHAPES
from postcrunch.synthetic.stories import STORIES
from postcrunch.synthetic.world import Post, invent_posts


def write_dump(
    file: BinaryIO,
    shape: str,
    *,
    story: str | None = None,
    seed: int = 0,
    posts: int | None = None,
    size: int | None = None,
) -> int:
    """Stop at so many posts or about so many bytes. Returns the number of posts."""
    count = written = 0

    def limited() -> Iterator[Post]:
        nonlocal count
        for post in (STORIES[story] if story else invent_posts)(seed):
            if count == posts or (size is not None and written >= size):
                return
            count += 1
            yield post

    layout = SHAPES[shape]
    file.write(layout.opening.encode())
    for record in layout.records(limited()):
        separators = None if layout.indent else (",", ":")
        text = json.dumps(record, ensure_ascii=False, indent=layout.indent, separators=separators)
        text = "  " + text.replace("\n", "\n  ") if layout.indent else text
        written += file.write(((layout.separator if written else "") + text).encode())
    file.write(layout.closing.encode())
    return count
