"""The Netscape bookmark page that browsers and bookmarking sites export, as Pinboard's JSON."""

import io
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any

from postcrunch.dialects.base import FileFormat, Hints
from postcrunch.dialects.values import record_piece
from postcrunch.errors import InputError
from postcrunch.sources.chunks import Piece
from postcrunch.sources.containers import Document

BLOCK_CHARACTERS, MAX_BOOKMARK_CHARACTERS = 1 << 20, 16 << 20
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
                "description": [],
                "extended": [given.get("description") or ""],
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
            self.found[-1][1][self._filling].append(data)


def read(document: Document, _: Hints) -> Iterator[Piece]:
    parser = _Bookmarks()
    file = io.TextIOWrapper(io.BufferedReader(document.stream), "utf-8-sig", "replace")
    pending = 0  # characters since a bookmark last began

    def pieces(found: list[tuple[int, dict[str, Any]]]) -> Iterator[Piece]:
        for line, mark in found:
            texts = {key: "".join(mark[key]) for key in ("description", "extended")}
            yield record_piece(document.name, "line", line, mark | texts)

    # Not line by line: the parser goes over an unfinished tag again each time that it is fed.
    while block := file.read(BLOCK_CHARACTERS) + file.readline(BLOCK_CHARACTERS):
        before = len(parser.found)
        parser.feed(_BARE_AMPERSAND.sub("&amp;", block))
        pending = 0 if len(parser.found) > before else pending + len(block)
        if pending > MAX_BOOKMARK_CHARACTERS:
            where = f"{document.name}, line {parser.getpos()[0]:,}"
            raise InputError(
                f"{where}: no bookmark starts within {MAX_BOOKMARK_CHARACTERS >> 20} MB"
            )
        finished, parser.found = parser.found[:-1], parser.found[-1:]
        yield from pieces(finished)
    parser.close()
    yield from pieces(parser.found)


def matches(head: bytes, _: Hints) -> bool:
    opening = rb"(?is)(\xef\xbb\xbf)?\s*<(!doctype netscape-bookmark|.{0,4096}<dt>\s*<(a|h3)\b)"
    return bool(re.match(opening, head))


FORMAT = FileFormat(matches, read)
