"""Responses of Reddit's API, and saved threads, rewritten as a dump's record for each thing.

Replies nest to any depth, which no path can follow.
"""

from collections.abc import Iterator
from typing import Any

from postcrunch.dialects import values
from postcrunch.dialects.base import EMPTY_PAGE, WRAPPERS, Dialect, Hints
from postcrunch.scan import Path, Test

POSTS, OTHERS = ("t1", "t3"), ("Listing", "more", "t2", "t5")
NESTING_KEYS = "comments", "replies"


def _things(given: Any) -> Iterator[Any]:
    """In document order. What is no post leaves an empty page to be counted, and no word."""
    if isinstance(given, list):
        yield from (thing for item in given for thing in _things(item))
    elif not isinstance(given, dict):
        yield EMPTY_PAGE
    elif inner := [given[key] for key in WRAPPERS if isinstance(given.get(key), dict)]:
        yield from _things(inner[0])
    elif not isinstance(data := given.get("data"), dict):
        nested = [x for x in NESTING_KEYS if isinstance(given.get(x), dict | list)]
        yield {key: value for key, value in given.items() if key not in nested}
        yield from _things([given[key] for key in nested])
    elif given.get("kind") in POSTS:
        yield from _things(data)
    elif given.get("kind") in ("Listing", None):
        yield from _things(data.get("children") or data.get("things") or [])
    else:
        yield EMPTY_PAGE


def rewrite(record: Any) -> list[Any]:
    return list(_things(record)) or [EMPTY_PAGE]


def claims(record: Path, _: Hints) -> Test:
    is_wrapped = record["kind"].equals(*POSTS, *OTHERS) & record.has("data")
    nests = values.any_of(*(record[key].items().nth(0).has("body", "data") for key in NESTING_KEYS))
    is_expansion = record["data.things"].begins("[")  # of a `more` stub
    return is_wrapped | is_expansion | (record.has("created_utc") & nests)


DIALECT = Dialect(claims, rewrite=rewrite, rank=23)
