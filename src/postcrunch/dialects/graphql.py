"""The responses that X's own apps get, and Zeeschuimer's captures of them, rewritten as API v1.1.

Tweets sit at a different depth in every kind of response, and their `legacy` block is v1.1 already.
Before GraphQL, a response held them in `globalObjects`, and its timeline named them by id.
"""

from collections.abc import Iterator
from typing import Any

from postcrunch.dialects.base import EMPTY_PAGE, Dialect, Hints
from postcrunch.dialects.twitter_v1 import COLLECTED
from postcrunch.scan import Path, Test

Json = dict[str, Any]
_COUNTS = {"followers": "followers_count", "following": "friends_count", "tweets": "statuses_count"}


def _at(thing: Any, *keys: str) -> Json:
    for key in keys:
        thing = thing.get(key) if isinstance(thing, dict) else None
    return thing if isinstance(thing, dict) else {}


def _members(thing: Any) -> list[Any]:
    if isinstance(thing, dict):
        return list(thing.values())
    return thing if isinstance(thing, list) else []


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


def _community(result: Json) -> Any:
    holders = (result, *(_at(result, f"{x}community_relationship") for x in ("", "author_")))
    found = next(filter(None, (_at(x, "community_results", "result") for x in holders)), {})
    return found.get("name") or found.get("id_str")


def _edit_history(control: Json) -> Json:
    """A later version has the list inside the first version's block."""
    return _at(control, "edit_control_initial") or control


def _original(legacy: Json) -> Json | None:
    id = legacy.get("retweeted_status_id_str")
    if original := _at(legacy, "retweeted_status_result", "result"):
        return _tweet(original) or {}
    return _at(legacy, "retweeted_status") or ({"id_str": id} if id else None)


def _tweet(result: Json) -> Json | None:
    result = _at(result, "tweet") or result  # TweetWithVisibilityResults
    if not (legacy := _at(result, "legacy")):
        return None
    authors = (_at(result, "core", key, "result") for key in ("user_results", "user_result"))
    user = _user(next(filter(None, authors), _at(result, "user")))
    note = _at(result, "note_tweet", "note_tweet_results", "result")
    older = _at(legacy, "ext_edit_control")
    older = _at(older, "initial") or _at(older, "edit")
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
        "retweeted_status": _original(legacy),
        "quoted_status": _tweet(_at(result, "quoted_status_result", "result")),
        "ext_views": result.get("views") or legacy.get("ext_views"),
        "community_name": _community(result),
        "edit_history": _edit_history(_at(result, "edit_control") or older),
    }


def _named(thing: Any, kind: str) -> Iterator[str]:
    """The ids that an older timeline's entries show, also in a module or behind a tombstone."""
    if id := _at(thing, kind).get("id"):
        yield str(id)
    for member in _members(thing):
        yield from _named(member, kind)


def _joined(objects: Json, id: Any, depth: int = 2) -> Json:
    """A tweet of `globalObjects` as GraphQL has it. A retweet of a quote is two steps deep."""
    if depth < 0 or not (legacy := _at(objects, "tweets", str(id))):
        return {}
    original, quoted = (
        {"result": _joined(objects, legacy.get(f"{x}_status_id_str"), depth - 1)}
        for x in ("retweeted", "quoted")
    )
    return {
        "rest_id": str(id),
        "legacy": legacy | {"retweeted_status_result": original},
        "user": _at(objects, "users", str(legacy.get("user_id_str") or legacy.get("user_id"))),
        "quoted_status_result": quoted,
    }


def _on_timeline(response: Json) -> Iterator[Json]:
    objects, timeline = _at(response, "globalObjects"), response.get("timeline")
    ids = dict.fromkeys(_named(timeline, "tweet"))
    yield from filter(None, (_tweet(_joined(objects, id)) for id in ids))
    yield from filter(None, (_at(objects, "users", id) for id in _named(timeline, "user")))


def _found(thing: Any) -> Iterator[Json]:
    """Tweets and users in document order. Those inside a tweet are its context."""
    if "full_text" in _at(thing, "legacy"):
        yield _tweet(thing) or {}
    elif _at(thing, "globalObjects"):
        yield from _on_timeline(thing)
    else:
        is_user = isinstance(thing, dict) and thing.get("__typename") == "User"
        if is_user and thing.get("rest_id") and (user := _user(thing)).get("screen_name"):
            yield user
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
