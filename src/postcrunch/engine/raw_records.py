"""The record that each post came in, as it stands in the input."""

from collections.abc import Collection, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.dialects import Page, zeeschuimer
from postcrunch.errors import InputError
from postcrunch.model import RAW
from postcrunch.native import Int32s
from postcrunch.scan import Column, Path, Tape
from postcrunch.scan.columns import raw_bytes
from postcrunch.text.markup import rewrite_where


def refuse_raw(columns: Collection[str], what: str) -> None:
    """For a source that has no such records, if they are among the columns to be read."""
    if RAW in columns:
        raise InputError(f"--raw writes JSON records as they were, and {what}: leave --raw out")


def raw_column(posts: Path, records: Path, pages: Iterable[Page]) -> Column:
    return Column(_on_one_line, posts, records, *(page.items for page in pages))


def _holders(tape: Tape, posts: Int32s, records: Int32s, items: Iterable[Int32s]) -> Int32s:
    """A page holds other posts, and perhaps direct messages, so its item stands for the post."""
    at = tape.positions(posts)
    holders = records[np.searchsorted(tape.positions(records), at, "right") - 1]
    for listed in (x[x != 0] for x in items if x.any()):
        listed = listed[np.argsort(tape.positions(listed))]
        before = np.searchsorted(tape.positions(listed), at, "right") - 1
        is_inside = (before >= 0) & (at < tape.ends(listed)[before])
        holders = np.where(is_inside, listed[before], holders)
    _, owners, sharers = np.unique(holders, return_inverse=True, return_counts=True)
    return np.where(sharers[owners] > 1, posts, holders)


def _on_one_line(tape: Tape, posts: Int32s, records: Int32s, *items: Int32s) -> pa.Array:
    """No string holds a line break, so the blanks around one are the layout's."""
    holders, there = np.zeros_like(posts), posts != 0
    holders[there] = _holders(tape, posts[there], records, items)
    raws = zeeschuimer.without_requests(raw_bytes(tape, holders))
    is_pretty = pc.match_substring_regex(raws, "[\r\n]")
    return rewrite_where(
        raws, is_pretty, lambda x: pc.replace_substring_regex(x, r"[ \t]*\r?\n\s*", "")
    )
