"""Exports that say once, outside its messages, what kind of chat each is: Telegram Desktop's.

A worker that starts in the middle of such a file cannot know whose messages it sees. So it is read
from start to end, and only the messages of groups and channels go on, to be read by their keys.
"""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from postcrunch.dialects.base import FileFormat, Hints
from postcrunch.dialects.direct_messages import (
    DIRECT_CHATS,
    PRIVATE_CHATS,
    PUBLIC_CHATS,
    UNTIED_RECORD,
)
from postcrunch.dialects.tables.flat import PASSED
from postcrunch.model.ledger import Rejection
from postcrunch.scan.record import MAX_RECORD_BYTES
from postcrunch.sources.chunks import Piece
from postcrunch.sources.containers import Document

BLOCK_CHARACTERS = 1 << 20
MAX_WAITING_MESSAGES = 200_000  # for a type that comes after them
_HOLDERS = ("chats", "left_chats", "list")
_DISCORD_DIRECT = ("DirectTextChat", "DirectGroupTextChat")
_TYPES = "|".join(DIRECT_CHATS + PRIVATE_CHATS + PUBLIC_CHATS + _DISCORD_DIRECT).encode()
_CHAT = re.compile(
    rb'"(?:type"\s*:\s*"(?:%b)"|date_unixtime"|text_entities"|from_id"\s*:\s*["\d])' % _TYPES
)
_ACCOUNT = re.compile(rb'\s*\{\s*"about"\s*:\s*"Here is the data you requested')
_FILLER = re.compile(r"[\s,:\ufeff\x1e]*")
_DECODER = json.JSONDecoder(strict=False)


class _Cursor:
    """JSON, a bracket or a whole value at a time. Raises ValueError where it is damaged."""

    def __init__(self, file: io.TextIOWrapper) -> None:
        self._file, self._text, self._at, self._lines = file, "", 0, 1

    def line(self) -> int:
        return self._lines + self._text.count("\n", 0, self._at)

    def _more(self) -> bool:
        rest = self._text[self._at :]
        block = self._file.read(BLOCK_CHARACTERS + len(rest))
        self._lines, self._text, self._at = self.line(), rest + block, 0
        return bool(block)

    def peek(self) -> str:
        while True:
            self._at = filler.end() if (filler := _FILLER.match(self._text, self._at)) else self._at
            if self._at < len(self._text) or not self._more():
                return self._text[self._at : self._at + 1]

    def take(self, bracket: str) -> bool:
        found = self.peek() == bracket
        self._at += found
        return found

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except ValueError:
                if len(self._text) - self._at > MAX_RECORD_BYTES or not self._more():
                    raise
                continue
            size = end - self._at
            if end < len(self._text) or not self._more():  # a number may go on in the next block
                self._at += size
                return value


def _passed(message: Any, kind: Any) -> Iterator[Any]:
    """What goes on for a message of a chat of this type."""
    if kind in PUBLIC_CHATS + PRIVATE_CHATS and isinstance(message, dict):
        yield message | {PASSED: 1, "public": kind in PUBLIC_CHATS}
    elif kind not in DIRECT_CHATS + _DISCORD_DIRECT:
        yield json.loads(UNTIED_RECORD)


def _kind(chat: dict[str, Any]) -> Any:
    channel = chat.get("channel")
    return chat.get("type") or (channel.get("type") if isinstance(channel, dict) else None)


def _object(cursor: _Cursor, outermost: bool) -> Iterator[Any]:
    """A chat, an object that holds chats, or some other record."""
    members: dict[str, Any] = {}
    waiting: list[Any] = []
    while not cursor.take("}"):
        if not isinstance(key := cursor.value(), str) or key in members:
            raise ValueError("one chat runs into another")
        if key == "messages" and cursor.take("["):
            members[key], kind = None, _kind(members)
            while not cursor.take("]"):
                message = cursor.value()
                if kind or len(waiting) == MAX_WAITING_MESSAGES:
                    yield from _passed(message, kind)
                else:
                    waiting.append(message)
        elif key in _HOLDERS:
            members[key] = None
            yield from _records(cursor, False)
        else:
            members[key] = cursor.value()
    for message in waiting:
        yield from _passed(message, _kind(members))
    if outermost and members.keys().isdisjoint(("messages", "personal_information", *_HOLDERS)):
        yield members


def _records(cursor: _Cursor, outermost: bool) -> Iterator[Any]:
    if cursor.take("{"):
        yield from _object(cursor, outermost)
    elif cursor.take("["):
        while not cursor.take("]"):
            yield from _records(cursor, outermost)
    else:
        cursor.value()


def read(document: Document, _: Hints) -> Iterator[Piece | Rejection]:
    cursor = _Cursor(io.TextIOWrapper(io.BufferedReader(document.stream), "utf-8-sig", "replace"))
    number = 0
    try:
        while cursor.peek():
            for record in _records(cursor, True):
                number += 1
                yield Piece(document.name, json.dumps(record).encode(), "message", number)
    except (ValueError, RecursionError):
        cause = "cut short or damaged: what cannot be tied to its chat's type is not read"
        yield Rejection(document.name, f"line {cursor.line():,}", cause)


def matches(head: bytes, _: Hints) -> bool:
    if _ACCOUNT.match(head):
        return True
    if not re.search(rb'"messages"\s*:\s*\[', head) or not _CHAT.search(head):
        return False
    text = head.decode("utf-8-sig", "replace").lstrip("[ \t\r\n\x1e")
    try:
        first = _DECODER.raw_decode(text)[0]
    except (ValueError, RecursionError):
        return text.startswith("{")  # longer than the head, or cut short
    return isinstance(first, dict) and not first.keys().isdisjoint(("messages", *_HOLDERS))


FORMAT = FileFormat(matches, read, name="a chat export")
