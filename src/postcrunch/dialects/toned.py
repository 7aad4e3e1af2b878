"""The columns of a post's tone, filled while it is read. The text need not be kept."""

import functools
from collections.abc import Iterable

import pyarrow as pa

from postcrunch.dialects.base import Table
from postcrunch.dialects.normalise import column_of
from postcrunch.model import tones
from postcrunch.scan import Column, apply


def tone_columns(table: Table, wanted: Iterable[str]) -> dict[str, Column]:
    """For those of the wanted columns that are such."""
    if not (names := tones.among(wanted)) or not (text := column_of(table, "text")):
        return {}
    from postcrunch.text.tone import Judged, judge_posts

    def one(name: str, judged: Judged) -> pa.Array:
        return judged.column(name)

    judged = apply(judge_posts, text, *filter(None, [column_of(table, "langs")]))
    return {name: apply(functools.partial(one, name), judged) for name in names}
