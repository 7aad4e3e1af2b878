"""A table as pandas' `to_json` writes it in any orient but `records`, as JSON Lines of its rows."""

import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from postcrunch.sources.streams import Blocks

MAX_FRAME_BYTES = 256 << 20
MEMBERS_COMPARED = 50
LABEL = "index"  # the key that a row's label gets, as in pandas' `table` orient

Row = dict[str, Any]
Orient = Callable[[Any], Iterable[Row]]

_TEXT = r'"(?:[^"\\]|\\.){0,200}+"'
# With any other labels than numbers and times, rows cannot be told from columns.
_LABEL = r'"(?:-?\d+|\d{4}-\d\d-\d\dT[\d:.]+Z?)"'
_OPENING = re.compile(
    rf"""(?:\xef\xbb\xbf)? \s*+ \{{ \s*+ (?:
        (?P<split> "columns" \s*:\s* \[ (?: \s* (?:{_TEXT}|\d+) \s* ,? )++ \] \s*,\s*
            "(?:index|data)" \s*:\s* \[ )
      | (?P<table> "schema" \s*:\s* \{{ \s* "fields" \s*:\s* \[ [^\0]*? "pandas_version" )
      | (?P<columns> {_TEXT} \s*:\s* \{{ \s* {_LABEL} \s*:\s*+ (?P<nested> \{{ )? )
      | (?P<index> {_LABEL} \s*:\s* \{{ ) )""".encode(),
    re.VERBOSE,
)
_MEMBER = re.compile(rf"\s*[{{,]\s*{_TEXT}\s*:\s*")
_SPACE = re.compile(r"\s*")
_decode = json.JSONDecoder(strict=False).raw_decode


def _labelled(row: Row, label: Any) -> Row:
    return {**row, LABEL: row.get(LABEL, label)}


def _columns(frame: dict[str, Row]) -> Iterator[Row]:
    for label in dict.fromkeys(itertools.chain(*(x.keys() for x in frame.values()))):
        yield _labelled({name: column.get(label) for name, column in frame.items()}, label)


def _index(frame: dict[str, Row]) -> Iterator[Row]:
    return (_labelled(row, label) for label, row in frame.items())


def _split(frame: dict[str, list[Any]]) -> Iterator[Row]:
    labels = frame.get("index", range(len(frame["data"])))
    for label, cells in zip(labels, frame["data"], strict=True):
        yield _labelled(dict(zip(frame["columns"], cells, strict=True)), label)


def _table(frame: dict[str, list[Row]]) -> list[Row]:
    return frame["data"]


_ORIENTS: dict[str | None, Orient] = {
    "columns": _columns,
    "index": _index,
    "split": _split,
    "table": _table,
}


opening = _OPENING.match  # of every frame, and of little else


def orient_of(head: bytes) -> Orient | None:
    """What lists the rows, if this starts a frame. Other JSON fails within its first keys."""
    if not (found := opening(head)):
        return None
    if found.lastgroup in ("columns", "index"):
        keys = [list(x) if isinstance(x, dict) else None for x in _first_values(head)]
        # An object of objects by id is common, so one such member alone proves nothing.
        enough = 2 if found["nested"] else 1 if found["index"] else 0
        if len(keys) < enough or any(x != keys[0] for x in keys):
            return None
    return _ORIENTS[found.lastgroup]


def _first_values(head: bytes) -> Iterator[Any]:
    """Of the outer object, as far as they are whole."""
    text, at = head.decode("utf-8-sig", "replace"), 0
    for _ in range(MEMBERS_COMPARED):
        if not (member := _MEMBER.match(text, at)) or (at and member[0].lstrip()[0] == "{"):
            return
        try:
            value, at = _decode(text, member.end())
        except (ValueError, RecursionError):
            return
        yield value


def lines_of(data: bytes, orient: Orient, fail: Callable[[str], None]) -> Blocks:
    """Of each frame, where several were written to one file."""
    advice = 'write it with to_json(orient="records", lines=True)'
    if len(data) > MAX_FRAME_BYTES:
        return fail(f"is a pandas table of over {MAX_FRAME_BYTES >> 20} MB: {advice}")
    text, at = data.decode("utf-8-sig", "surrogateescape"), 0
    try:
        while (space := _SPACE.match(text, at)) and space.end() < len(text):
            frame, at = _decode(text, space.end())
            rows = iter(orient(frame))
            while block := b"".join(map(_line, itertools.islice(rows, 1024))):
                yield block
    except (ValueError, RecursionError) as error:
        fail(f"is a pandas table that is cut short or damaged ({error})")
    except (LookupError, TypeError, AttributeError):
        fail(f"starts as a pandas table, and goes on as something else: {advice}")
    return None


def _line(row: Row) -> bytes:
    """A byte that is not UTF-8 stays what it was, and so costs what it costs in any JSON."""
    try:
        return json.dumps(row, ensure_ascii=False).encode(errors="surrogateescape") + b"\n"
    except UnicodeEncodeError:  # half of a surrogate pair
        return json.dumps(row).encode() + b"\n"
