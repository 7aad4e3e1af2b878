"""The Netscape bookmark page that browsers and bookmarking sites export, as Pinboard's JSON."""

import io
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any

from postcrunch.dialects.base import FileFormat, Hints
from postcrunch.dialects.values import record_piece
from postcrunch.scan.record import MAX_RECORD_BYTES
from postcrunch.sources.chunks import Piece
from postcrunch.sources.containers import Document

# Browsers do not escape URLs, and the parser would read `?a=1&region=2` as `?a=1®ion=2`.
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")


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
            self.found[-1][1][self._filling] += data


def read(document: Document, _: Hints) -> Iterator[Piece]:
    parser = _Bookmarks()
    file = io.TextIOWrapper(io.BufferedReader(document.stream), "utf-8-sig", "replace")
    for line in iter(lambda: file.readline(MAX_RECORD_BYTES), ""):
        parser.feed(_BARE_AMPERSAND.sub("&amp;", line))
        finished, parser.found = parser.found[:-1], parser.found[-1:]
        yield from (record_piece(document.name, "line", *mark) for mark in finished)
    parser.close()
    yield from (record_piece(document.name, "line", *mark) for mark in parser.found)


def matches(head: bytes, _: Hints) -> bool:
    opening = rb"(?is)(\xef\xbb\xbf)?\s*<(!doctype netscape-bookmark|.{0,4096}<dt>\s*<(a|h3)\b)"
    return bool(re.match(opening, head))


FORMAT = FileFormat(matches, read)
