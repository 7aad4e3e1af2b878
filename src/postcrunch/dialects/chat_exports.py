"""Exports that say once, outside its messages, what kind of chat each is: Telegram Desktop's.

A worker that starts in the middle of such a file cannot know whose messages it sees. So the file is
outlined first, and each stretch of a group's or channel's messages goes on as a small chat of its
own, under the same header. The other chats' messages go nowhere.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from postcrunch.dialects.base import FileFormat, Hints
from postcrunch.dialects.chat_outline import CHAT_TYPES, HOLDERS, Outline, Stretch
from postcrunch.dialects.direct_messages import UNTIED_RECORD
from postcrunch.model.ledger import Rejection
from postcrunch.native import Bytes
from postcrunch.sources.chunks import Piece, StreamView, Viewable
from postcrunch.sources.containers import Document
from postcrunch.sources.threads import read_ahead

_CHAT = re.compile(
    rb'"(?:type"\s*:\s*"(?:%b)"|date_unixtime"|text_entities"|from_id"\s*:\s*["\d])' % CHAT_TYPES
)
_ACCOUNT = re.compile(rb'\s*\{\s*"about"\s*:\s*"Here is the data you requested')
_TELETHON = re.compile(rb'"_"\s*:\s*"Message"')  # each of its messages names its chat
_CLASSLESS = re.compile(rb'"type"\s*:\s*"(?:message|service)"')


def _piece(name: str, stretch: Stretch, data: Bytes) -> Piece:
    if stretch.untied:
        return Piece(name, f"{UNTIED_RECORD}\n".encode() * stretch.untied, "line", stretch.line)
    parts = stretch.opening, data.data, b"]}" * bool(stretch.opening)
    return Piece(name, b"".join(parts), "line", stretch.line)


def read(document: Document, _: Hints) -> Iterator[Piece | Rejection]:
    view = StreamView(read_ahead(document.stream.blocks()))
    for found in Outline(document.name, view):
        yield found if isinstance(found, Rejection) else _piece(document.name, *found)


class Share(NamedTuple):
    """See `base.Section`."""

    start: int
    stop: int
    found: tuple[Stretch | Rejection, ...]

    @property
    def format(self) -> str:
        return FORMAT.name

    def read(self, name: str, file: Viewable) -> Iterator[Piece | Rejection]:
        for x in self.found:
            yield x if isinstance(x, Rejection) else _piece(name, x, file.view(x.start, x.end)[0])


def cut(name: str, file: Viewable, size: int, chunk_size: int) -> Iterator[Share]:
    start, taken, share = 0, 0, list[Stretch | Rejection]()
    for found in Outline(name, file):
        if isinstance(found, Rejection):
            share.append(found)
            continue
        stretch, _ = found
        if taken >= chunk_size:
            yield Share(start, stretch.start, tuple(share))
            start, taken, share = stretch.start, 0, []
        share.append(stretch)
        taken += stretch.end - stretch.start
    yield Share(start, size, tuple(share))


def matches(head: bytes, _: Hints) -> bool:
    if _ACCOUNT.match(head):
        return True
    if not re.search(rb'"messages"\s*:\s*\[', head) or not _CHAT.search(head):
        return False
    if _TELETHON.search(head) and not _CLASSLESS.search(head):
        return False
    text = head.decode("utf-8-sig", "replace").lstrip("[ \t\r\n\x1e")
    try:
        first = json.JSONDecoder(strict=False).raw_decode(text)[0]
    except (ValueError, RecursionError):
        return text.startswith("{")  # longer than the head, or cut short
    return isinstance(first, dict) and not first.keys().isdisjoint(HOLDERS)


FORMAT = FileFormat(matches, read, name="a chat export", cut=cut)
