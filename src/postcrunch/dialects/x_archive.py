"""X's personal archives: scripts that assign a JSON array, whose owner is in `account.js`."""

import re
from collections.abc import Iterator
from typing import Any

from postcrunch.dialects.base import FileFormat, Hints
from postcrunch.dialects.values import record_piece
from postcrunch.model import Rejection
from postcrunch.sources.chunks import Piece, parsed_records
from postcrunch.sources.containers import Document

_ASSIGNMENT = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:window\.YTD\.(\w+)\.part\d+|Grailbird\.data\.(tweets)_\w+)\s*="
)
Json = dict[str, Any]


def _items(name: str, head: bytes, blocks: Iterator[bytes]) -> Iterator[Json | Rejection]:
    """Each item without the one-key object that most parts wrap it in."""
    assignment = _ASSIGNMENT.match(head)
    for item in parsed_records(name, blocks, assignment.end()) if assignment else ():
        inner = next(iter(item.values())) if isinstance(item, dict) and len(item) == 1 else item
        yield inner if isinstance(inner, dict | Rejection) else {}


def _beside(document: Document, name: str) -> list[Json]:
    script = document.sibling(name)
    return [item for item in _items(name, script, iter([script])) if isinstance(item, dict)]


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


def _tweet(tweet: Json, owner: Json) -> Json:
    """The archive keeps a retweet as its `RT @name:` text alone."""
    if str(tweet.get("full_text")).startswith("RT @"):
        try:
            original = {"user": {"id_str": tweet["entities"]["user_mentions"][0]["id_str"]}}
        except (LookupError, TypeError):
            original = {}
        tweet = {"retweeted_status": original} | tweet
    return {"user": owner, "id_str": tweet.get("id")} | tweet


def _edge(kind: str, source: Any, target: Any, post: Any = None) -> Json:
    ends = {"source_id": source, "target_id": target, "post_id": post}
    return {"platform": "twitter", "kind": kind, "count": 1} | ends


def _account(item: Json, owner: Json) -> Json:
    bio = item["description"] if isinstance(item.get("description"), dict) else {}
    return {
        "platform": "twitter",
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
    head = document.stream.head
    assignment = _ASSIGNMENT.match(head)
    if not assignment or not (convert := _PARTS.get(assignment[1] or assignment[2])):
        return
    owner = _owner(document, hints)
    for number, item in enumerate(_items(document.name, head, document.stream.blocks()), 1):
        if isinstance(item, Rejection):
            yield item
        else:
            yield record_piece(document.name, "item", number, convert(item, owner))


FORMAT = FileFormat(lambda head, _: bool(_ASSIGNMENT.match(head)), read)
