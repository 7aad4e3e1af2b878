"""The events of Mastodon's streaming API. Only statuses and their deletions are read."""

import json
from collections.abc import Iterator
from typing import Any

from postcrunch.dialects.base import Broken, Dialect, Hints, Reading, deletions
from postcrunch.dialects.mastodon import PLATFORM
from postcrunch.scan import Path, Test

_OF_STATUSES = ("update", "status.update")
_OTHERS = ("delete", "notification", "conversation", "encrypted_message", "announcement")


def claims_encoded(event: Path, _: Hints) -> Test:
    """As servers send a status. Any other spelling takes the slower way of `status_of`."""
    return event["event"].equals(*_OF_STATUSES) & event["payload"].begins(r'"{\"id\"')


def claims_status(event: Path, _: Hints) -> Test:
    payload = event["payload"]
    return event["event"].equals(*_OF_STATUSES) & (payload.begins('"{') | payload.has("account"))


def status_of(event: Any) -> list[Any]:
    """One that holds no status goes on without its payload, which may be a direct message."""
    status = event["payload"]
    try:
        status = json.loads(status, strict=False) if isinstance(status, str) else status
    except (ValueError, RecursionError):
        status = {}
    if isinstance(status.get("account"), dict):
        return [status]
    return [{"stream": [], "event": event["event"]}] if "stream" in event else []


def claims(event: Path, _: Hints) -> Test:
    """A stream over HTTP does not name itself."""
    payload = event["payload"]
    usual = payload.begins('"') | payload.has("account", "accounts")
    named = event["stream"].begins("[") & event.has("event")
    return named | (event["event"].equals(*_OTHERS) & usual)


def tables(event: Path, _: Hints) -> Iterator[Reading]:
    unread = event["event"].equals(*_OF_STATUSES)
    yield Broken(event, unread, "the event's payload is no status", is_hidden=True)
    deleted = event["payload"].where(event["event"].equals("delete"))
    yield deletions(PLATFORM, deleted, deleted)


# The sure keys stop `--column` from reading a direct message out of a payload.
ENCODED_DIALECT = Dialect(claims_encoded, encoded=lambda event: event["payload"], rank=73)
STATUS_DIALECT = Dialect(claims_status, rewrite=status_of, rank=74, sure_keys=("payload",))
DIALECT = Dialect(claims, tables, rank=75)
