"""The Netscape bookmark page that browsers and bookmarking sites export, as Pinboard's JSON.

An HTML parser lets one stray `<script>` or quote swallow the rest of a page. So the page is split
into its <DT> entries first, and nothing in one entry reaches into the next.
"""

import html
import io
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from postcrunch.dialects.base import FileFormat, Hints, record_piece
from postcrunch.errors import NOT_UTF8, InputError
from postcrunch.model.ledger import Rejection
from postcrunch.sources.chunks import Piece
from postcrunch.sources.containers import Document

BLOCK_CHARACTERS, MAX_BOOKMARK_CHARACTERS = 1 << 20, 16 << 20
CUT = "the page ends inside this bookmark"
OPEN_ARRAY = b"["  # which the ledger reports as a source that is cut short

# Each pattern gives up at the next place where it could start, which keeps the time linear.
_FLAGS = re.IGNORECASE | re.DOTALL
_DT = r"<dt\b[^<>]*+>\s*+"
_DAMAGED_A = r"(?:[^\n]{3}|<?[^<>\n]{0,4})href"
_BOOKMARKLET = r'href="(?:javascript|data):[^"\n]*+"(?=[\s>])'  # its code may hold a <DT>
_ENTRY = re.compile(rf"{_BOOKMARKLET}|(?P<entry>{_DT})(?=<(?:a|h3)\b|{_DAMAGED_A})", _FLAGS)
_UNSEEN = r"<!--(?:(?!<!--|-->).)*+-->|<script\b(?:(?!</?script\b).)*+</script\s*>"
_START = re.compile(
    rf"{_UNSEEN}|(?P<start>\A{_DT}(?=<a\b|{_DAMAGED_A})|(?=<a\s[^<>]*?href))", _FLAGS
)
_ATTRIBUTE = re.compile(r"""([\w:.-]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|(?!')[^\s"<>]*+))?+""")
_ANCHOR = re.compile(rf"<a\s(?P<attributes>(?:\s*+{_ATTRIBUTE.pattern})*+)\s*+/?>", _FLAGS)
_TITLE = re.compile(r"((?:(?!</a\s*>|<a\s).)*+)</a\s*>", _FLAGS)
_TITLE_WITH_LINK = re.compile(r"((?:(?!<d[dt]>)[^\n]){0,500}?)</a\s*>", _FLAGS)
_NOTE = re.compile(rf"{_UNSEEN}|(?P<start><dd\b[^<>]*+>)|(?P<end></?dl\b|{_DT}<|<h3\b)", _FLAGS)
_LIST = re.compile(r"(?P<close></dl\s*>)|<dl\b[^<>]*+>(?=\s*+(?:<|\Z))", _FLAGS)
_MARKUP = re.compile(rf"{_UNSEEN}|</?(?P<name>[a-z]\w*+)(?:[\s/][^<>]*+)?>", _FLAGS)
_END_TAG = re.compile(r"</(\w++)\s*>")
_NEVER_CLOSED = {"br", "dd", "hr", "img", "li", "p"}
# Browsers do not escape URLs, and HTML would read `?a=1&region=2` as `?a=1®ion=2`.
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")
_BAD_BYTE = re.compile("[\udc80-\udcff]")


class _Entry(NamedTuple):
    line: int
    text: str
    last: bool = False


class _Bookmark(NamedTuple):
    line: int
    tag: re.Match[str] | None  # None if it is damaged
    title: str | None  # None if no </A> ends it
    rest: str  # up to the next bookmark
    raw: str


def _entries(document: Document) -> Iterator[_Entry]:
    """The page's head, then each bookmark or folder with whatever follows it."""
    file = io.TextIOWrapper(io.BufferedReader(document.stream), "utf-8-sig", "surrogateescape")
    line, held = 1, ""
    while block := file.read(BLOCK_CHARACTERS) + file.readline(BLOCK_CHARACTERS):
        held, start = held + block, 0
        for end in (x.start() for x in _ENTRY.finditer(held, 1) if x["entry"]):
            yield _Entry(line, held[start:end])
            line, start = line + held.count("\n", start, end), end
        if len(held := held[start:]) > MAX_BOOKMARK_CHARACTERS:
            where, limit = f"{document.name}, line {line:,}", MAX_BOOKMARK_CHARACTERS >> 20
            raise InputError(f"{where}: no bookmark starts within {limit} MB")
    yield _Entry(line, held, last=True)


def _next_start(text: str, at: int) -> int:
    """Where the next bookmark's <A> is, or the end."""
    return next((x.end() for x in _START.finditer(text, at) if x["start"] is not None), len(text))


def _bookmarks(entry: _Entry) -> Iterator[_Bookmark]:
    """One as a rule, but a link with no <DT> of its own is a bookmark too."""
    text, start = entry.text, _next_start(entry.text, 0)
    line = entry.line + text.count("\n", 0, start)
    while start < len(text):
        tag = _ANCHOR.match(text, start)
        title = tag and (_TITLE.match(text, tag.end()) or _TITLE_WITH_LINK.match(text, tag.end()))
        after = found.end() if (found := title or tag) else start + 1
        end = _next_start(text, after)
        yield _Bookmark(line, tag, title[1] if title else None, text[after:end], text[start:end])
        line, start = line + text.count("\n", start, end), end


def _lists_opened(entry: _Entry, marks: list[_Bookmark]) -> int:
    """Less those closed. A <DL> in a title or an address is text."""
    head = entry.text[: len(entry.text) - sum(len(x.raw) for x in marks)]
    parts = [head, *(x.rest for x in marks)]
    return sum(-1 if x["close"] else 1 for part in parts for x in _LIST.finditer(part))


def _decoded(text: str) -> str:
    text = _BAD_BYTE.sub("\N{REPLACEMENT CHARACTER}", text)
    return html.unescape(_BARE_AMPERSAND.sub("&amp;", text))


def _plain(text: str) -> str:
    """Without its markup. A tag that nothing closes, as in `vector<int>`, was typed."""
    tags = _NEVER_CLOSED.union(_END_TAG.findall(text.lower()))
    return _decoded(
        _MARKUP.sub(lambda x: x[0] if x["name"] and x["name"].lower() not in tags else "", text)
    )


def _note(rest: str) -> tuple[str, bool]:
    """The text of the <DD>, and whether nothing ends it."""
    start = None
    for found in _NOTE.finditer(rest):
        if found["end"]:
            return rest[start : found.start()] if start else "", False
        if found["start"] and not start:
            start = found.end()
    return (rest[start:], True) if start else ("", False)


def _attributes(tag: re.Match[str]) -> dict[str, str]:
    pairs = _ATTRIBUTE.findall(tag["attributes"])
    return {key.lower(): _decoded(x[1:-1] if x.startswith(("'", '"')) else x) for key, x in pairs}


def _record(mark: _Bookmark, at_cut: bool) -> dict[str, Any] | str:
    """Pinboard's record, or why there is none."""
    note, endless = _note(mark.rest)
    if at_cut and (endless or (mark.title is None and "\n" not in mark.rest)):
        return CUT
    if not mark.tag:
        return "its <A> tag is damaged, or has a quote that is never closed"
    if _BAD_BYTE.search(mark.tag[0]):
        return f"its <A> tag is {NOT_UTF8}"
    if not (given := _attributes(mark.tag)).get("href"):
        return "it has no address"
    if mark.title is None:
        return "no </A> ends its title"
    return {
        "href": given["href"],
        "time": None if given.get("add_date") == "0" else given.get("add_date"),
        "tags": given.get("tags", "").split(","),
        "shared": "yes" if given.get("private") == "0" else "no",
        "description": _plain(mark.title),
        "extended": given.get("description", "") + _plain(note),
    }


def _item(name: str, mark: _Bookmark, at_cut: bool) -> Piece | Rejection:
    if isinstance(record := _record(mark, at_cut), str):
        raw = mark.raw.encode("utf-8", "surrogateescape")
        return Rejection(name, f"line {mark.line:,}", record, raw)
    return record_piece(name, "line", mark.line, record)


def read(document: Document, _: Hints) -> Iterator[Piece | Rejection]:
    depth, begun = 0, False
    for entry in _entries(document):
        marks = list(_bookmarks(entry))
        depth += _lists_opened(entry, marks)
        begun = begun or bool(marks or _LIST.search(entry.text))
        cut = entry.last and (depth > 0 or not begun)
        yield from (_item(document.name, x, cut and x is marks[-1]) for x in marks)
        if cut:
            yield Piece(document.name, OPEN_ARRAY)


def matches(head: bytes, _: Hints) -> bool:
    opening = rb"(?is)(\xef\xbb\xbf)?\s*<(!doctype netscape-bookmark|.{0,4096}<dt>\s*<(a|h3)\b)"
    return bool(re.match(opening, head))


FORMAT = FileFormat(matches, read, name="a bookmark page")
