"""X's GraphQL responses and Zeeschuimer's captures of them, rewritten as API v1.1.

Tweets sit at a different depth in every kind of response, and their `legacy` block is v1.1 already.
"""

from collections.abc import Iterator
from typing import Any

from postcrunch.dialects.base import Dialect, Hints
from postcrunch.scan import Path, Test

Json = dict[str, Any]
_COUNTS = {"followers": "followers_count", "following": "friends_count", "tweets": "statuses_count"}


def _at(thing: Any, *keys: str) -> Json:
    for key in keys:
        thing = thing.get(key) if isinstance(thing, dict) else None
    return thing if isinstance(thing, dict) else {}


def _user(result: Json) -> Json:
    """X keeps moving fields out of `legacy` into blocks of their own."""
    if "screen_name" in result:  # older captures hold a plain v1.1 user
        return result
    user: Json = {}
    for block in ("legacy", "core", "privacy", "location", "profile_bio"):
        user |= _at(result, block)
    counts = _at(result, "relationship_counts") | _at(result, "tweet_counts")
    user |= {key: counts[name] for name, key in _COUNTS.items() if name in counts}
    return user | {"id_str": result.get("rest_id")}


def _tweet(result: Json) -> Json | None:
    result = _at(result, "tweet") or result  # TweetWithVisibilityResults
    if not (legacy := _at(result, "legacy")):
        return None
    authors = (_at(result, "core", key, "result") for key in ("user_results", "user_result"))
    user = _user(next(filter(None, authors), _at(result, "user")))
    note = _at(result, "note_tweet", "note_tweet_results", "result")
    original = _at(legacy, "retweeted_status_result", "result")
    return legacy | {
        "id_str": result.get("rest_id") or legacy.get("id_str"),
        "user": user | {"id_str": user.get("id_str") or legacy.get("user_id_str")},
        "source": result.get("source") or legacy.get("source"),
        # Unlike `full_text`, a note is not escaped.
        "extended_tweet": {
            "full_text": note["text"].replace("&", "&amp;"),
            "entities": note.get("entity_set"),
        }
        if isinstance(note.get("text"), str)
        else None,
        "retweeted_status": (_tweet(original) or {}) if original else None,
        "quoted_status": _tweet(_at(result, "quoted_status_result", "result")),
    }


def _found(thing: Any) -> Iterator[Json]:
    """Tweets and users in document order. Those inside a tweet are its context."""
    if "full_text" in _at(thing, "legacy"):
        yield _tweet(thing) or {}
    elif isinstance(thing, dict) and thing.get("__typename") == "User" and thing.get("rest_id"):
        if (user := _user(thing)).get("screen_name"):
            yield user
        yield from _found(list(thing.values()))
    elif isinstance(thing, dict | list):
        for member in thing.values() if isinstance(thing, dict) else thing:
            yield from _found(member)


def rewrite(record: Any) -> list[Json]:
    """A timeline with nothing on it is an empty page, not an unknown format."""
    return list(_found(record)) or [{"statuses": []}] * ("'instructions'" in repr(record))


def claims(record: Path, _: Hints) -> Test:
    response = record["data"].begins("{") & ~record.has("text")
    return response | (record.has("rest_id") & record.has("legacy"))


DIALECT = Dialect(claims, rewrite=rewrite, rank=85)
