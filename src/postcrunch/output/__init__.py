"""Answers to the terminal and to files."""

import contextlib
import importlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from postcrunch.errors import InputError
from postcrunch.output.answer import Answer

# Each format's module and function. They are imported as needed, for a quick start.
WRITERS = {
    "table": "terminal.write_table",
    "csv": "lines.write_csv",
    "json": "lines.write_json",
    "jsonl": "lines.write_jsonl",
    "parquet": "workbooks.write_parquet",
    "xlsx": "workbooks.write_xlsx",
    "geojson": "geojson.write_geojson",
    "gexf": "gexf.write_gexf",
    "course": "course.write_course",
}
ONLY_FOR = {
    "geojson": ("grid",),
    "gexf": ("edges", "related"),
    "course": ("authors", "places", "travellers", "grid"),
}

__all__ = ["Answer", "check_format", "destination", "fits", "format_for", "write", "write_files"]


def format_for(format: str | None, out: str | None) -> str:
    """Without a choice, the file's ending decides."""
    ending = Path(out or "").suffix.lower().lstrip(".")
    return format or (ending if ending in WRITERS else "jsonl" if ending == "ndjson" else "table")


def fits(format: str, analysis: str) -> bool:
    return format in WRITERS and analysis in ONLY_FOR.get(format, (analysis,))


def check_format(format: str, analysis: str, out: str | None) -> None:
    if format in ("parquet", "xlsx") and out in (None, "-") and sys.stdout.isatty():
        raise InputError(f"{format} is not text: name a file with --out")
    if not fits(format, analysis):
        formats = ", ".join(name for name in WRITERS if fits(name, analysis))
        raise InputError(f"{analysis} has no {format} format. It has {formats}")


def write(answer: Answer, format: str, file: BinaryIO) -> None:
    module, function = WRITERS[format].split(".")
    getattr(importlib.import_module(f"{__name__}.{module}"), function)(answer, file)


def write_files(
    answer: Answer, format: str, folder: Path, check: Callable[[Path], None]
) -> list[Path]:
    """An answer as a report holds it. `check` may refuse a path."""
    from postcrunch.output.course import course_files

    ending = "txt" if format == "table" else format
    texts = course_files(answer) if format == "course" else {f"{answer.name}.{ending}": ""}
    for name, text in texts.items():
        check(folder / name)
        with destination(folder / name) as file:
            if format == "course":
                file.write(text.encode())
            else:
                write(answer, format, file)
    return [folder / name for name in texts]


@contextlib.contextmanager
def destination(out: str | Path | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that replaces an older one only once it is whole."""
    if out is None or out == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    path = Path(out)
    if path.is_dir():
        raise InputError(f"{out} is a folder: name a file")
    in_place = path.exists() and not path.is_file()  # a device or a pipe
    path = path if in_place else path.resolve()
    draft = path if in_place else path.with_name(f".{path.name[:200]}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open("wb")
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from error
    try:
        with file:
            if path.is_file():
                draft.chmod(path.stat().st_mode)
            yield file
        if not in_place:
            draft.replace(path)
    finally:
        if not in_place:
            draft.unlink(missing_ok=True)
