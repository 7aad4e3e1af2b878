"""JSON bytes and wanted paths to Arrow columns. Knows nothing of posts."""

from postcrunch.scan.keys import Keys
from postcrunch.scan.paths import RECORD, Column, Path, Rows, Test, apply, places, struct
from postcrunch.scan.tape import Tape, Walk
from postcrunch.scan.terms import Term

__all__ = [
    "RECORD",
    "Column",
    "Keys",
    "Path",
    "Rows",
    "Tape",
    "Term",
    "Test",
    "Walk",
    "apply",
    "places",
    "struct",
]
