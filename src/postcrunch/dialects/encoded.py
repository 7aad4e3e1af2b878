"""Records that were encoded twice: a JSON string holds each, alone or under a wrapper's key."""

import functools

from postcrunch.dialects.base import WRAPPERS, Dialect, Hints
from postcrunch.dialects.tables.names import usual_keys
from postcrunch.scan import Path, Test


def wrapped(record: Path) -> Path:
    strings = (record[key].where(record[key].holds_json()) for key in WRAPPERS)
    return functools.reduce(Path.__or__, strings)


def claims_wrapped(record: Path, _: Hints) -> Test:
    """A flat post may keep its source beside its text, and someone may tweet a piece of JSON."""
    has_text = record.has(*(name for name in usual_keys("text") if name not in WRAPPERS))
    is_tweet = record.has("tweet") & record.has(
        *usual_keys("author_id"), *usual_keys("author_handle")
    )
    return wrapped(record).exists() & ~has_text & ~is_tweet


# This one asks for no key, so it comes first: the scan then looks only for those of what is inside.
DIALECT = Dialect(lambda record, _: record.begins('"'), encoded=lambda record: record, rank=1)
WRAPPED_DIALECT = Dialect(claims_wrapped, encoded=wrapped, rank=89)
