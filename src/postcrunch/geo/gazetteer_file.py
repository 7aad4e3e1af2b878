"""Reads a gazetteer file, sal.json or CSV, into rows."""

import csv
import io
import json
from pathlib import Path

from postcrunch.errors import InputError
from postcrunch.geo.names import key_of

Row = tuple[str, str, str]  # name, region, qualifiers joined by commas

_HEADINGS = {
    "name": ("name", "place", "place name", "suburb", "locality", "town", "city"),
    "region": ("region", "region code", "region id", "gcc", "code"),
    "qualifier": ("qualifier", "state", "province", "county", "country"),
}
_EXPECTED = "a gazetteer is sal.json, or a CSV of name, region and optional qualifier"


def read_rows(path: Path) -> list[Row]:
    text = _read_text(path)
    is_json = text.lstrip().startswith(("{", "["))
    rows = _json_rows(text, path) if is_json else _csv_rows(text, path)
    if not rows:
        raise InputError(f"{path} lists no places: {_EXPECTED}")
    return rows


def _read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the gazetteer {path}: {error.strerror}") from error
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")  # what Excel saves as plain "CSV"
    if "\0" in text:
        raise InputError(f"{path} is not a text file: {_EXPECTED}")
    return text


def _json_rows(text: str, path: Path) -> list[Row]:
    try:
        places = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}): {_EXPECTED}") from error
    if not isinstance(places, dict):
        raise InputError(f"{path} is a JSON array, not an object of place names: {_EXPECTED}")
    rows = []
    for name, fields in places.items():
        region = fields.get("gcc") if isinstance(fields, dict) else None
        if not region or not isinstance(region, str):
            raise InputError(f'{path}: {name!r} has no "gcc" region code: {_EXPECTED}')
        rows.append((name, region, ""))
    return rows


def _csv_rows(text: str, path: Path) -> list[Row]:
    try:
        lines = _table(text)
    except csv.Error as error:
        raise InputError(f"{path} is not valid CSV ({error}): {_EXPECTED}") from error
    name, region, qualifiers = 0, 1, [2]
    for index, (_, cells) in enumerate(lines[:10]):
        if columns := _header_columns(cells):
            (name, region, *qualifiers), lines = columns, lines[index + 1 :]
            break
    rows: list[Row] = []
    for number, cells in lines:
        cells += [""] * (max(name, region, *qualifiers) + 1 - len(cells))
        if cells[name] and cells[region]:
            rows.append((cells[name], cells[region], ",".join(cells[at] for at in qualifiers)))
        elif rows:  # before the first place, such a line is a title
            lacking = "region" if cells[name] else "name"
            raise InputError(f"{path}, line {number} has no {lacking}: {_EXPECTED}")
    return rows


def _table(text: str) -> list[tuple[int, list[str]]]:
    """The lines that hold anything, numbered, split by the delimiter that most lines have."""
    sample = text[:20_000].splitlines()
    delimiter = max("\t;,", key=lambda mark: sum(mark in line for line in sample))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    lines = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return [(number, cells) for number, cells in lines if any(cells)]


def _header_columns(cells: list[str]) -> list[int] | None:
    """Where the name, the region and the qualifiers are, if `cells` is a header."""
    keys = [key_of(cell) for cell in cells]
    names, regions, qualifiers = (
        [keys.index(word) for word in words if word in keys] for words in _HEADINGS.values()
    )
    if names and regions:
        return [names[0], regions[0], *qualifiers]
    # A header in the user's own words, such as "suburb,district", keeps the usual order.
    if sum(map(bool, keys)) > 1 and (keys[0] in ("name", "place", "suburb") or keys[1] == "region"):
        return [0, 1, 2]
    return None
