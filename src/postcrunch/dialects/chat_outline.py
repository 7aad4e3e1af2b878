"""Where each chat of an export has its messages, and what its header says.

Python steps over the few tokens around the arrays of messages, and a kernel over the arrays.
"""

import contextlib
import re
from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from postcrunch.dialects.direct_messages import DIRECT_CHATS, PRIVATE_CHATS, PUBLIC_CHATS
from postcrunch.model.ledger import Rejection
from postcrunch.native import Bytes
from postcrunch.scan import runs
from postcrunch.scan.record import MAX_DEPTH, MAX_RECORD_BYTES
from postcrunch.sources.chunks import Viewable

WINDOW_BYTES = 8 << 20
STRETCH_BYTES = 1 << 19
MAX_WAITING_BYTES = 128 << 20  # of messages, for a header that comes after them
HEADER_BYTES = 1 << 12
HOLDERS = "messages", "chats", "left_chats", "list", "personal_information"
DAMAGE = "cut short or damaged: what cannot be tied to its chat's type is not read"

_DIRECT = {f'"{x}"'.encode() for x in (*DIRECT_CHATS, "DirectTextChat", "DirectGroupTextChat")}
_GROUPS = {f'"{x}"'.encode() for x in PRIVATE_CHATS + PUBLIC_CHATS}
CHAT_TYPES = b"|".join(sorted(x.strip(b'"') for x in _DIRECT | _GROUPS))
_HEADER_KEYS = b'"name"', b'"type"', b'"id"'
_HOLDER_KEYS = {f'"{x}"'.encode() for x in HOLDERS}
_STRING = rb'"(?:[^"\\\n]++|\\.)*+"'
_TOKEN = re.compile(rb'(?:[\s,:\x1e]|\xef\xbb\xbf)*+(%b|[^\s,:"\[\]{}]++|(?s:.)|)' % _STRING)
_HEADER = re.compile(
    rb'\{\s*(?:"name"\s*:\s*(?:null|%b)\s*,\s*)?"type"\s*:\s*"(?:%b)"\s*,\s*"id"\s*:\s*-?\d+\s*,'
    rb'\s*"messages"' % (_STRING, CHAT_TYPES)
)

Members = dict[bytes, bytes]  # as spelled; a container's value is its `type`, if it has one


class Stretch(NamedTuple):
    """Whole messages of one chat. With no `opening`, it is some other record."""

    start: int
    end: int
    line: int
    opening: bytes = b""  # a chat's, up to its first message
    untied: int = 0  # so many messages, of a chat of no known type


Found = tuple[Stretch, Bytes]


class _DamageError(Exception):
    pass


def _kind(chat: Members) -> bytes | None:
    return chat.get(b'"type"') or chat.get(b'"channel"')  # the second is Discord's


def _tied(waiting: list[Found], chat: Members) -> Iterator[Found]:
    """Takes them off the list."""
    header = b"".join(b"%b:%b," % (x, chat[x]) for x in _HEADER_KEYS if chat.get(x))
    for stretch, data in waiting:
        if chat.get(b'"type"') in _GROUPS:
            yield stretch._replace(opening=b'{%b"messages":[' % header, untied=0), data
        elif _kind(chat) not in _DIRECT:
            yield stretch, data[:0]
    waiting.clear()


class Outline:
    """Iterate for the stretches that may be read, each with its bytes, and for the damage."""

    def __init__(self, name: str, source: Viewable) -> None:
        self._name, self._source, self._follower = name, source, runs.Follower()
        self._data, self._final = source.view(0, WINDOW_BYTES)
        self._base = self._at = self._counted = 0  # the window's offset, and two places in it
        self._lines = 1
        self._record: int | None = None  # the offset of an object that may be no chat

    def __iter__(self) -> Iterator[Found | Rejection]:
        with contextlib.suppress(_DamageError):
            while token := self._token():
                yield from self._value(token, 0)
            return
        yield Rejection(self._name, f"line {self._line():,}", DAMAGE)
        self._record = None
        while self._find_header():
            try:
                yield from self._value(self._token(), 1)
            except _DamageError:
                yield Rejection(self._name, f"line {self._line():,}", DAMAGE)

    def _line(self) -> int:
        self._lines += int(np.count_nonzero(self._data[self._counted : self._at] == ord("\n")))
        self._counted = self._at
        return self._lines

    def _more(self) -> None:
        """A window that starts at the present place, or at the record around it."""
        self._line()
        first = self._at if self._record is None else self._record - self._base
        if (held := len(self._data) - first) > 2 * MAX_RECORD_BYTES:
            raise _DamageError
        self._base, self._at, self._counted = self._base + first, *[self._at - first] * 2
        self._data, self._final = self._source.view(
            self._base, self._base + 2 * held + WINDOW_BYTES
        )

    def _token(self) -> bytes:
        """Empty at the end. A lone quote opens a string that its line does not close."""
        while True:
            found = _TOKEN.match(self._data.data, self._at)
            assert found
            may_go_on = found.end() == len(self._data) or (
                found[1] == b'"' and ord("\n") not in self._data[found.end() :]
            )
            if self._final or not may_go_on:
                self._at = found.end()
                return bytes(found[1])
            self._more()

    def _find_header(self) -> bool:
        while not (found := _HEADER.search(self._data.data, self._at)):
            if self._final:
                return False
            self._at = max(self._at, len(self._data) - HEADER_BYTES)
            self._more()
        self._at = found.start()
        return True

    def _value(self, token: bytes, depth: int, nesting: int = 0) -> Generator[Found, None, bytes]:
        """`depth` counts the objects around it, and `nesting` the arrays too."""
        if token in (b"", b'"', b"]", b"}") or nesting > MAX_DEPTH:
            self._at -= len(token)
            raise _DamageError
        if token == b"{":
            return (yield from self._object(depth, nesting))
        if token != b"[":
            return token
        while (token := self._token()) != b"]":
            yield from self._value(token, depth, nesting + 1)
        return b""

    def _object(self, depth: int, nesting: int) -> Generator[Found, None, bytes]:
        members: Members = {}
        waiting: list[Found] = []
        if not depth:
            self._record, line = self._base + self._at - 1, self._line()
        while (key := self._token()) != b"}":
            if len(key) < 2 or not key.startswith(b'"') or key in members:
                self._at -= len(key)  # one chat may have run into another
                raise _DamageError
            if key == b'"messages"' or (key in _HOLDER_KEYS and not depth):
                self._record = None
            if (token := self._token()) == b"[" and key == b'"messages"':
                members[key] = b""
                yield from self._messages(members, waiting)
            else:
                members[key] = yield from self._value(token, depth + 1, nesting + 1)
        yield from _tied(waiting, members)
        if not depth and (start := self._record) is not None:
            self._record, end = None, self._base + self._at
            yield Stretch(start, end, line), self._data[start - self._base : self._at]
        return members.get(b'"type"', b"")

    def _messages(self, chat: Members, waiting: list[Found]) -> Iterator[Found]:
        is_settled = _kind(chat) in _DIRECT or all(x in chat for x in _HEADER_KEYS)
        first = self._base + self._at
        while True:
            start, line = self._at, self._line()
            run = self._follower.run(self._data, start, start + STRETCH_BYTES, self._final)
            if run.objects:
                stretch = Stretch(self._base + start, self._base + run.end, line, b"", run.objects)
                waiting.append((stretch, self._data[start : run.end]))
            self._at = run.stopped
            has_type = run.status == runs.DAMAGED and _kind(chat)
            if is_settled or has_type or self._base + self._at - first > MAX_WAITING_BYTES:
                yield from _tied(waiting, chat)
            if run.status == runs.CLOSED:
                self._at += 1
                return
            if run.status == runs.DAMAGED:
                raise _DamageError
            if run.status == runs.NEEDS_BYTES:
                self._more()
