"""Whole responses of X's own apps, rewritten as a capture of each tweet and user in them.

Tweets sit at a different depth in every kind of response. Before GraphQL, a response held them in
`globalObjects`, and its timeline named them by id.
"""

from collections.abc import Iterator
from typing import Any

from postcrunch.dialects.base import EMPTY_PAGE, Dialect, Hints
from postcrunch.dialects.graphql import FOUND_USER
from postcrunch.dialects.zeeschuimer import COLLECTED
from postcrunch.scan import Path, Test

Json = dict[str, Any]


def _at(thing: Any, *keys: str) -> Json:
    for key in keys:
        thing = thing.get(key) if isinstance(thing, dict) else None
    return thing if isinstance(thing, dict) else {}


def _members(thing: Any) -> list[Any]:
    if isinstance(thing, dict):
        return list(thing.values())
    return thing if isinstance(thing, list) else []


def _named(thing: Any, kind: str) -> Iterator[str]:
    """The ids that an older timeline's entries show, also in a module or behind a tombstone."""
    if id := _at(thing, kind).get("id"):
        yield str(id)
    for member in _members(thing):
        yield from _named(member, kind)


def _joined(objects: Json, id: Any, depth: int = 2) -> Json | None:
    """A tweet of `globalObjects` as GraphQL has it. A retweet of a quote is two steps deep."""
    if depth < 0 or not (legacy := _at(objects, "tweets", str(id))):
        return None
    original, quoted = (
        {"result": _joined(objects, legacy.get(f"{x}_status_id_str"), depth - 1)}
        for x in ("retweeted", "quoted")
    )
    text = legacy.get("full_text") or legacy.get("text") or ""
    return {
        "rest_id": str(id),
        "legacy": legacy | {"full_text": text, "retweeted_status_result": original},
        "user": _at(objects, "users", str(legacy.get("user_id_str") or legacy.get("user_id"))),
        "quoted_status_result": quoted,
    }


def _on_timeline(response: Json) -> Iterator[Json]:
    objects, timeline = _at(response, "globalObjects"), response.get("timeline")
    ids = dict.fromkeys(_named(timeline, "tweet"))
    yield from ({"data": tweet} for id in ids if (tweet := _joined(objects, id)))
    yield from filter(None, (_at(objects, "users", id) for id in _named(timeline, "user")))


def _is_user(thing: Any) -> bool:
    has_profile = _at(thing, "legacy") or _at(thing, "core")
    return bool(has_profile and thing.get("__typename") == "User" and thing.get("rest_id"))


def _found(thing: Any) -> Iterator[Json]:
    """Tweets and users in document order. Those inside a tweet are its context."""
    if _at(thing, "legacy").get("full_text") is not None:
        yield {"data": thing}
    elif _at(thing, "globalObjects"):
        yield from _on_timeline(thing)
    else:
        if _is_user(thing):
            yield {FOUND_USER: thing}
        for member in _members(thing):
            yield from _found(member)


def rewrite(record: Any) -> list[Json]:
    """A timeline with nothing on it is an empty page, not an unknown format."""
    found = [item | {COLLECTED: record.get(COLLECTED)} for item in _found(record)]
    return found or [EMPTY_PAGE] * ("'instructions'" in repr(record))


def claims(record: Path, _: Hints) -> Test:
    response = record.any("data", "globalObjects").begins("{") & ~record.has("text")
    return response | (record.has("rest_id") & record.has("legacy"))


DIALECT = Dialect(claims, rewrite=rewrite, rank=85)
