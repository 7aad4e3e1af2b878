"""X's personal archives: scripts that assign a JSON array, whose owner is in `account.js`."""

import html
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from postcrunch.dialects.base import FileFormat, Hints, record_piece
from postcrunch.dialects.tweets import PLATFORM, STATUS_URL
from postcrunch.model.identity import fold
from postcrunch.model.ledger import Rejection
from postcrunch.sources.chunks import Piece, parsed_records
from postcrunch.sources.containers import Document
from postcrunch.sources.encodings import as_utf8
from postcrunch.sources.streams import Stream

_ASSIGNMENT = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:window\.YTD\.(\w+)\.part\d+|Grailbird\.data\.(tweets)_\w+)\s*="
)
Json = dict[str, Any]
FIRST_QUOTE_ID = 585 * 10**15  # April 2015


def _items(name: str, script: Stream) -> Iterator[Json | Rejection]:
    """Each item without the one-key object that most parts wrap it in."""
    assignment = _ASSIGNMENT.match(script.head)
    for item in parsed_records(name, script.blocks(), assignment.end()) if assignment else ():
        inner = next(iter(item.values())) if isinstance(item, dict) and len(item) == 1 else item
        yield inner if isinstance(inner, dict | Rejection) else {}


def _beside(document: Document, name: str) -> list[Json]:
    script = as_utf8(Stream([document.sibling(name)]))
    return [item for item in _items(name, script) if isinstance(item, dict)]


def _owner(document: Document, hints: Hints) -> Json:
    account = next(iter(_beside(document, "account.js")), {"accountId": hints.account})
    changes = sorted(
        _beside(document, "protected-history.js"), key=lambda x: str(x.get("protectedAt"))
    )
    return {
        "id_str": account.get("accountId"),
        "screen_name": account.get("username"),
        "protected": changes[-1].get("action") == "Protect" if changes else None,
    }


def _notes(document: Document) -> dict[str, list[Json]]:
    """The full forms of long tweets, by their minute. They do not name their tweets."""
    notes: dict[str, list[Json]] = {}
    for note in _beside(document, "note-tweet.js"):
        if isinstance(core := note.get("core"), dict) and isinstance(core.get("text"), str):
            notes.setdefault(str(note.get("createdAt"))[:16], []).append(core)
    return notes


def _full_form(tweet: Json, notes: dict[str, list[Json]]) -> Json | None:
    """The note of the same time that starts as a cut tweet does, as v1.1's `extended_tweet`."""
    start, cut, _ = html.unescape(str(tweet.get("full_text"))).rpartition("…")
    if not cut or not notes:
        return None
    # A reply's note lacks its leading mentions, and the two may shorten links differently.
    start = re.sub(r"^(@\w+ )+", "", start).partition("https://t.co/")[0].strip()
    try:
        time = datetime.strptime(tweet["created_at"], "%a %b %d %H:%M:%S %z %Y")
        minutes = (f"{time + timedelta(seconds=x):%Y-%m-%dT%H:%M}" for x in (0, -2, 2))
        near = (note for minute in minutes for note in notes.get(minute, ()))
        note = next(x for x in near if re.sub(r"^(@\w+ )+", "", x["text"]).startswith(start))
        people = tweet.get("entities", {}).get("user_mentions", [])
        named = {fold(x["screen_name"]) for x in people}
        others = (x["screenName"] for x in note.get("mentions", ()))
        entities = {
            "hashtags": [
                x if isinstance(x, dict) else {"text": x} for x in note.get("hashtags", ())
            ],
            "urls": [{"expanded_url": x["expandedUrl"]} for x in note.get("urls", ())],
            "user_mentions": people + [{"screen_name": x} for x in others if fold(x) not in named],
        }
    except (StopIteration, LookupError, TypeError, ValueError, AttributeError, OverflowError):
        return None
    return {"full_text": note["text"].replace("&", "&amp;"), "entities": entities}


def _quoted_id(tweet: Json) -> str | None:
    """The archive keeps a quote as the link to a tweet that closes its text, before any media."""
    try:
        link, text = tweet["entities"]["urls"][-1], tweet["full_text"].rstrip()
        for medium in tweet["entities"].get("media", ())[:1]:
            text = text.removesuffix(medium["url"]).rstrip()
        found = re.match(STATUS_URL, link["expanded_url"])
        closes = text.endswith(link["url"]) and int(tweet["id_str"]) >= FIRST_QUOTE_ID
    except (LookupError, TypeError, ValueError, AttributeError):
        return None
    is_quote = found and closes and not found["medium"] and found["id"] != tweet["id_str"]
    return found["id"] if found and is_quote else None


def _edit_history(tweet: Json) -> Json | None:
    try:
        info = tweet["edit_info"]
        first = info.get("initial") or info["edit"]["editControlInitial"]
        return {"edit_tweet_ids": first["editTweetIds"]}
    except (LookupError, TypeError, AttributeError):
        return None


def _tweet(tweet: Json, owner: Json) -> Json:
    """The archive keeps a retweet as its `RT @name:` text alone."""
    if str(tweet.get("full_text")).startswith("RT @"):
        try:
            author = tweet["entities"]["user_mentions"][0]["id_str"]
        except (LookupError, TypeError):
            author = None
        tweet = {
            "retweeted_status": {"user": {"id_str": None if author == "-1" else author}}
        } | tweet
    tweet = {"user": owner, "id_str": tweet.get("id")} | tweet
    return {"quoted_status_id_str": _quoted_id(tweet), "edit_history": _edit_history(tweet)} | tweet


def _edge(kind: str, source: Any, target: Any, post: Any = None) -> Json:
    ends = {"source_id": source, "target_id": target, "post_id": post}
    return {"platform": PLATFORM, "kind": kind, "count": 1} | ends


def _account(item: Json, owner: Json) -> Json:
    bio = item["description"] if isinstance(item.get("description"), dict) else {}
    return {
        "platform": PLATFORM,
        "id": item.get("accountId") or owner["id_str"],
        "handle": item.get("username") or owner["screen_name"] or "",
        "name": item.get("accountDisplayName"),
        "created_at": item.get("createdAt"),
        "description": bio.get("bio"),
        "location": bio.get("location"),
        "url": bio.get("website"),
    }


# Every other part, the direct messages among them, is never parsed.
_PARTS: dict[bytes, Any] = {
    **dict.fromkeys((b"tweets", b"tweet", b"community_tweet"), _tweet),
    **dict.fromkeys((b"account", b"profile"), _account),
    b"like": lambda item, owner: _edge("likes", owner["id_str"], None, item.get("tweetId")),
    b"follower": lambda item, owner: _edge("follows", item.get("accountId"), owner["id_str"]),
    b"following": lambda item, owner: _edge("follows", owner["id_str"], item.get("accountId")),
}


def read(document: Document, hints: Hints) -> Iterator[Piece | Rejection]:
    assignment = _ASSIGNMENT.match(document.stream.head)
    if not assignment or not (convert := _PARTS.get(assignment[1] or assignment[2])):
        return
    owner, notes = _owner(document, hints), _notes(document) if convert is _tweet else {}
    for number, item in enumerate(_items(document.name, document.stream), 1):
        if isinstance(item, Rejection):
            yield item
            continue
        if full := _full_form(item, notes):
            item["extended_tweet"] = full
        yield record_piece(document.name, "item", number, convert(item, owner))


FORMAT = FileFormat(lambda head, _: bool(_ASSIGNMENT.match(head)), read, name="an X archive")
