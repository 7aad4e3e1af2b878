"""Wuclan's scrapes, one API request a line, and its flat records."""

import functools
import io
import json
import re
from collections.abc import Iterator

from postcrunch.dialects import values
from postcrunch.dialects.base import Broken, Dialect, FileFormat, Hints, Page, Reading, edges
from postcrunch.dialects.tweets import PLATFORM, exact_id
from postcrunch.dialects.twitter_v1 import tweet_table, tweet_tables, user_table
from postcrunch.dialects.wuclan_flat import account_table, parse_flat, scrape_time
from postcrunch.model.ledger import Rejection
from postcrunch.scan import Path
from postcrunch.scan.record import MAX_RECORD_BYTES
from postcrunch.sources.chunks import Piece
from postcrunch.sources.containers import Document

# Request, the URL path that stands for it, and how healthy contents start.
REQUESTS = {
    "followers_ids": (r"followers/ids", rb'\[|\{(?=.*"ids")'),
    "friends_ids": (r"friends/ids", rb'\[|\{(?=.*"ids")'),
    "followers": (r"statuses/followers", rb'\[|\{(?=.*"users")'),
    "friends": (r"statuses/friends", rb'\[|\{(?=.*"users")'),
    "favorites": (r"favorites", rb"\["),
    "user_timeline": (r"statuses/user_timeline", rb"\["),
    "public_timeline": (r"statuses/\w+", rb"\["),
    "user": (r"users/show", rb'\{(?=.*"id")'),
    "search": (r"search\.json", rb'\{(?=.*"results")'),
}
_REQUEST_LINE = rb"(^|\t) *https?://[^\t\n]*\t *\d{14} *\t *\d* *\t[^\t\n]*\t"
_FLAT_LINE = rb"^(\xef\xbb\xbf)?(a_follows_b|a_favorites_b|tweet|twitter_user\w*)(-\S*)?\t\d+\t"
_LINE = b"(?m)" + _REQUEST_LINE + b"|" + _FLAT_LINE
_BREAKS = {b"&#13;": rb"\r", b"&#10;": rb"\n", b"&#9;": rb"\t"}


def _request(before: list[str], url: str) -> tuple[str | None, str | None]:
    """The kind of request and the user it was about, from the line or else from its URL."""
    kind = re.sub(r"^twitter_|(_request)?(-.*)?$", "", before[0]) if before else ""
    kind = {"follower_ids": "followers_ids", "friend_ids": "friends_ids"}.get(kind, kind)
    by_url = (name for name, (path, _) in REQUESTS.items() if re.search("/" + path, url))
    user = {4: before[1:2], 5: before[2:3]}.get(len(before), [])
    user += re.findall(r"/(\d+)\.json", url) + re.findall(r"[?&](?:user_)?id=(\d+)", url)
    return kind if kind in REQUESTS else next(by_url, None), next(filter(str.isdigit, user), None)


def _restore_breaks(contents: bytes) -> bytes:
    def restore(match: re.Match[bytes]) -> bytes:
        if match[0] in _BREAKS:
            return b" "
        return functools.reduce(lambda text, x: text.replace(*x), _BREAKS.items(), match[0])

    if not any(entity in contents for entity in _BREAKS):
        return contents
    return re.sub(rb'"(?:[^"\\]++|\\.)*+"?|&#(?:13|10|9);', restore, contents)


def _record(line: bytes) -> bytes:
    trimmed = line.rstrip()
    padded = trimmed.endswith((b"]", b"}")) and not re.match(_FLAT_LINE, line)
    *labels, contents = (trimmed if padded else line).split(b"\t")
    fields = [x.decode("utf-8-sig", "replace").strip() for x in labels]
    if flat := parse_flat([*fields, contents.decode(errors="replace").rstrip("\r\n")]):
        return json.dumps(flat).encode()
    if len(fields) < 4:
        raise ValueError("neither a request nor a flat record")
    *before, url, scraped_at, code, message = fields
    kind, user = _request(before, url)
    if not kind:
        raise ValueError(f"neither a flat record nor a known request: {url[:200]}")
    contents = _restore_breaks(contents).strip()
    if not re.match(REQUESTS[kind][1], contents):
        raise ValueError(f"the {kind} request (answered {code} {message[:80]}) holds no {kind}")
    about = {"wuclan_request": kind, "wuclan_user": user, "wuclan_at": scrape_time(scraped_at)}
    return json.dumps(about).encode()[:-1] + b',"wuclan_contents":' + contents + b"}"


def read(document: Document, _: Hints) -> Iterator[Piece | Rejection]:
    file = io.BufferedReader(document.stream, 1 << 20)
    for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD_BYTES), b""), 1):
        try:
            if line.strip():
                yield Piece(document.name, _record(line), "line", number)
        except ValueError as error:
            yield Rejection(document.name, f"line {number:,}", str(error), line)


def tables(request: Path, _: Hints) -> Iterator[Reading]:
    def contents(*kinds: str) -> Path:
        body = request["wuclan_contents"]
        asked = request["wuclan_request"].equals(*kinds)
        return (body.any("results", "ids", "users") | body).where(asked)

    yield account_table(request)
    of_tweets = contents("favorites", "user_timeline", "public_timeline", "search")
    of_users, at = contents("user", "followers", "friends"), request["wuclan_at"]
    items = (of_tweets | of_users).elements()
    yield from (Page(items), Broken(items, ~items.begins("{"), "an item is no object"))

    tweets = of_tweets.items()
    yield from tweet_tables(tweets.where(tweets.begins("{")), tweets.outer(at))
    liked = contents("favorites").items()
    yield edges(
        PLATFORM,
        liked,
        kind=values.constant(liked, "likes"),
        source_id=liked.outer(request["wuclan_user"]).integer(),
        target_id=exact_id(liked["user"]),
        post_id=exact_id(liked),
    )

    listed = of_users.items()
    odd = listed.has("status") & ~listed["status"].begins("{")
    users = listed.where(~odd)
    yield Broken(listed, odd, "a user's tweet is no object")
    yield user_table(users, listed.outer(at))
    yield tweet_table(users["status"], users, listed.outer(at))

    ids = contents("followers_ids", "friends_ids").elements()
    numeric = values.contains(ids.raw(), r'^"?\d{1,18}"?$|^"?[1-8]\d{18}"?$')
    yield from (Page(ids), Broken(ids, ~numeric, "an id is no whole number"))
    for rows, other in ((listed, users.any("id_str", "id")), (ids, ids.where(numeric))):
        kind, asked = (rows.outer(request[key]) for key in ("wuclan_request", "wuclan_user"))
        inward = kind.begins('"followers')
        yield edges(
            PLATFORM,
            other.where(~kind.equals("user")),
            kind=values.constant(rows, "follows"),
            source_id=(other.where(inward) | asked.where(~inward)).integer(),
            target_id=(asked.where(inward) | other.where(~inward)).integer(),
        )


FORMAT = FileFormat(
    lambda head, _: bool(re.search(_LINE, head[: 1 << 16])), read, rank=10, name="Wuclan"
)
DIALECT = Dialect(lambda record, _: record.has("wuclan_request"), tables, rank=45)
