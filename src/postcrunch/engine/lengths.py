"""How long a run's longest texts are. DuckDB hands out rows by the count, whatever their size."""

import re
from collections.abc import Callable, Sequence
from typing import Any

# The columns that people write at length in, each with its view and the bytes of one value.
LONG_COLUMNS = {
    "text": ("copies", "strlen(text)"),
    "description": ("all_sightings", "strlen(description)"),
    "raw_record": ("copies", "octet_length(raw_record)"),
    "raw": ("all_rejected", "octet_length(raw)"),
}
SHORT_BYTES = 512
Query = Callable[[str], Sequence[Any]]


class Lengths:
    """A histogram of the long columns that queries have named so far.

    `has` says whether a view has a column. `rows` may remember what it gave in an earlier run.
    """

    def __init__(self, has: Callable[[str, str], bool], rows: Query) -> None:
        self._has, self._rows = has, rows
        self._unmeasured = dict(LONG_COLUMNS)
        self._bins: list[tuple[int, int]] = []  # a length, and how many texts are about that long

    def measure(self, names: str) -> None:
        """Each column is read once, and only if it is among these names."""
        for column in self._unmeasured.keys() & set(re.findall(r"\w+", names.lower())):
            view, length = self._unmeasured.pop(column)
            if self._has(view, column):
                self._bins += self._rows(f"""
                    select max(size), count(*) from (select {length} as size from {view})
                    where size > {SHORT_BYTES} group by floor(2 * log2(size))""")

    @property
    def total(self) -> int:
        """No fewer bytes than the long texts have."""
        return sum(length * count for length, count in self._bins)

    def rows_within(self, size: int) -> int:
        """How many texts fit in `size` bytes, even if they are the longest of all."""
        rows = 0
        for length, count in sorted(self._bins, reverse=True):
            if length * count > size:
                return max(rows + size // length, 1)
            rows, size = rows + count, size - length * count
        return max(rows + size // SHORT_BYTES, 1)
