"""Answers to the terminal and to files."""

import importlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from postcrunch.engine.sorting import Spell
from postcrunch.errors import InputError
from postcrunch.output.answer import Answer, Look

# Each format's module and function. They are imported as needed, for a quick start.
WRITERS = {
    "table": "terminal.write_table",
    "csv": "lines.write_csv",
    "json": "lines.write_json",
    "jsonl": "lines.write_jsonl",
    "raw records": "lines.write_raw",
    "parquet": "workbooks.write_parquet",
    "xlsx": "workbooks.write_xlsx",
    "geojson": "geojson.write_geojson",
    "gexf": "graph_files.write_gexf",
    "graphml": "graph_files.write_graphml",
    "course": "course.write_course",
}
TABLE_FORMATS = "table", "csv", "json", "jsonl", "parquet", "xlsx"  # any answer has these
GRAPH_FORMATS = "gexf", "graphml"  # for an answer with a `Result.graph`

__all__ = [
    "GRAPH_FORMATS",
    "Answer",
    "Look",
    "checked_format",
    "file_names",
    "fits",
    "speller",
    "write",
    "write_files",
]


def _format_for(format: str | None, out: str | None) -> str:
    """Without a choice, the file's ending decides."""
    ending = Path(out or "").suffix.lower().lstrip(".")
    return format or (ending if ending in WRITERS else "jsonl" if ending == "ndjson" else "table")


def fits(format: str, own_formats: Sequence[str]) -> bool:
    return format in (*TABLE_FORMATS, *own_formats)


def checked_format(
    format: str | None, out: str | None, name: str, own_formats: Sequence[str]
) -> str:
    format = _format_for(format, out)
    if format in ("parquet", "xlsx") and out is None and sys.stdout.isatty():
        raise InputError(f"{format} is not text: name a file with --out")
    if not fits(format, own_formats):
        formats = ", ".join([*TABLE_FORMATS, *own_formats])
        raise InputError(f"{name} has no {format} format. It has {formats}")
    return format


def raw_format(format: str | None, out: str | None) -> str:
    """Dumps of JSON Lines are often called .json, so that ending will do."""
    if format not in (None, "jsonl") or _format_for(format, out) not in ("jsonl", "json", "table"):
        raise InputError("--raw writes JSON Lines, and no other format")
    return "raw records"


def write(answer: Answer, format: str, file: BinaryIO) -> None:
    module, function = WRITERS[format].split(".")
    getattr(importlib.import_module(f"{__name__}.{module}"), function)(answer, file)


def speller(format: str) -> Spell | None:
    """For a format that has a line for each row."""
    if not WRITERS[format].startswith("lines."):
        return None
    from postcrunch.output.lines import SPELLERS

    return SPELLERS.get(format)


def file_names(name: str, format: str) -> list[str]:
    """The files that an answer becomes in a report."""
    from postcrunch.output.course import LAYOUTS

    if format == "course":
        return list(LAYOUTS[name])
    return [f"{name}.{'txt' if format == 'table' else format}"]


def write_files(answer: Answer, format: str, folder: Path) -> None:
    from postcrunch.output.course import course_files

    if format == "course":
        for name, text in course_files(answer).items():
            (folder / name).write_bytes(text.encode())
    else:
        with (folder / file_names(answer.name, format)[0]).open("wb") as file:
            write(answer, format, file)
