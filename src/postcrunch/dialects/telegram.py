"""What Telegram's formats share. Messages are numbered within their chat, so ids name both."""

import numpy as np
import pyarrow as pa

from postcrunch.dialects import values
from postcrunch.native.arrays import list_offsets, to_arrow, to_numpy
from postcrunch.scan import Column, Path, apply, struct

PLATFORM = "telegram"


def message_id(chat: Column, number: Path) -> Column:
    return values.joined(chat, "/", number.integer())


def permalink(id: Column) -> Column:
    """For a channel or a supergroup. A basic group's messages have no address."""
    return values.joined("https://t.me/c/", id)


def tag(typed: Column) -> Column:
    """`#tag@channel` searches one channel for the tag."""
    return values.replaced(typed, "@.*", "")


def mention(handle: Column, user_id: Path) -> Column:
    """One who has no handle is mentioned by id, under any words."""
    return struct(id=values.joined("user", user_id.integer()), handle=values.handle(handle))


def reactions(listed: Path) -> Column:
    """Of every kind. Null where there is no list."""

    def add(counts: pa.Array) -> pa.Array:
        before = np.concatenate([[0], np.cumsum(to_numpy(counts.values))])
        return to_arrow(np.diff(before[list_offsets(counts)]), to_numpy(counts.is_valid()))

    return apply(add, listed.items().collect(listed.items()["count"].integer()))
