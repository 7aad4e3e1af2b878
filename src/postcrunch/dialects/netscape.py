"""The Netscape bookmark page that browsers and bookmarking sites export, as Pinboard's JSON."""

import codecs
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any

from postcrunch.dialects.base import FileFormat, Hints
from postcrunch.dialects.values import record_piece
from postcrunch.sources.chunks import Piece
from postcrunch.sources.containers import Document


class _Bookmarks(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[int, dict[str, Any]]] = []
        self._filling: str | None = None
        self._describable = False  # a <DD> describes the bookmark before it, unless a folder is

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if tag == "a" and given.get("href"):
            added = given.get("add_date")
            mark = {
                "href": given["href"],
                "time": None if added == "0" else added,
                "tags": (given.get("tags") or "").split(","),
                "shared": "yes" if given.get("private") == "0" else "no",
                "description": "",
                "extended": given.get("description") or "",
            }
            self.found.append((self.getpos()[0], mark))
            self._filling, self._describable = "description", True
        elif tag == "dd" and self._describable:
            self._filling = "extended"
        elif tag in ("dt", "dl", "h3", "script"):
            self._filling, self._describable = None, False

    def handle_endtag(self, tag: str) -> None:
        if tag in ("a", "dl"):
            self._filling = None

    def handle_data(self, data: str) -> None:
        if self._filling:
            self.found[-1][1][self._filling] += data.replace("\r\n", "\n")


def read(document: Document, _: Hints) -> Iterator[Piece]:
    parser = _Bookmarks()
    for text in codecs.iterdecode(document.stream.blocks(), "utf-8-sig", "replace"):
        parser.feed(text)
        finished, parser.found = parser.found[:-1], parser.found[-1:]
        yield from (record_piece(document.name, "line", *mark) for mark in finished)
    parser.close()
    yield from (record_piece(document.name, "line", *mark) for mark in parser.found)


def matches(head: bytes, _: Hints) -> bool:
    opening = rb"(?is)(\xef\xbb\xbf)?\s*<(!doctype netscape-bookmark|.{0,4096}<dt>\s*<(a|h3)\b)"
    return bool(re.match(opening, head))


FORMAT = FileFormat(matches, read)
