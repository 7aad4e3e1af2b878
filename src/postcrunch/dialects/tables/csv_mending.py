"""A CSV row that is not plainly well-formed: what it holds, or why it is rejected and how far."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

Cells = list[bytes | None]  # None is an empty cell with no quotes

# Cells of one column tend to be of one shape: long ids, short numbers, or times and fractions.
_SHAPES = re.compile(rb"(\d{9,})|(-?\d+)|(-?\d[-+:./\dTZ ]*)")


class Framing(NamedTuple):
    separator: bytes
    newline: bytes
    width: int
    spaced: bool  # a space follows each separator
    trusted: bool  # written by us, so that a quoted cell may hold anything
    ragged: bool = False  # the last column is a list, with a cell for each item


class Row(NamedTuple):
    """With neither cells nor a cause, it is blank."""

    end: int
    cells: Cells | None = None
    cause: str = ""
    is_loose: bool = False  # read another way, for want of a standard row within the limit


def _undoubled(text: bytes) -> bytes:
    return text.replace(b'""', b'"')


def _unescaped(text: bytes) -> bytes:
    return re.sub(rb'\\(["\\])|"(")', rb"\1\2", text)


class Mender:
    def __init__(self, framing: Framing) -> None:
        self._framing = framing
        separator, newline = re.escape(framing.separator), re.escape(framing.newline)
        parts = {b"S": separator, b"N": newline, b"L": b" ?+" * framing.spaced}

        def cell(quoted: bytes, plain: bytes = b"(?!)") -> re.Pattern[bytes]:
            forms = rb'L(?:"(?P<quoted>%b)" *|(?P<plain>(?!")[^SN]*+|%b))' % (quoted, plain)
            pattern = forms + rb"(?:(?P<more>S)|\r*?(?:N|\Z))"
            return re.compile(re.sub(rb"[SNL]", lambda x: parts[x[0]], pattern), re.DOTALL)

        self._standard = cell(rb'(?:[^"]++|"")*+')
        self._backslashed = cell(rb'(?:[^"\\]++|\\.|"")*+')
        # On one line: "say "hi" to me" has single inner quotes, and "Hi" she said is text.
        one_line = rb'(?:[^"N]++|"")*+'
        self._loose = cell(one_line + rb'|[^"N]*+(?<= )"[^N]*?', rb'"[^"N]*+"[^SN]*+')
        # Tab-separated files are often written with no quoting at all.
        self._unquoted = cell(b"(?!)", rb"[^SN]*+") if framing.separator == b"\t" else None

    def row(self, data: bytes, start: int, limit: int) -> Row:
        """The row at `start`. Its first line ends by `limit`, past which nothing is looked at."""
        framing = self._framing
        line_end = data.find(framing.newline, start, limit) + 1 or limit
        line = data[start:line_end].rstrip(b"\r" + framing.newline)
        is_whole = line and line.count(framing.separator) == framing.width - 1  # as in the kernel
        if not is_whole and not line.strip(framing.separator + b" \t\r\n\x1a"):
            return Row(line_end)
        standard = self._parse(self._standard, data, start, limit)
        if framing.ragged and standard.cells and len(standard.cells) >= framing.width - 1:
            cells, items = standard.cells[: framing.width - 1], standard.cells[framing.width - 1 :]
            last = items[0] if len(items) == 1 else b" ".join(filter(None, items)) or None
            standard = standard._replace(cells=[*cells, last])
        for row in self._readings(standard, data, start, line_end, limit):
            if row.cells and len(row.cells) == framing.width:
                if not self._swallows_rows(row.cells):
                    return row if row is standard else row._replace(is_loose=True)
                lines = data.count(framing.newline, start, row.end - 1)
                after = f"{lines:,} lines that look like rows" if lines > 1 else "the next row"
                return Row(line_end, cause=f"a stray quote would swallow {after}")
        if not standard.cells or self._has_full_line(data[line_end : standard.end]):
            odd = data.count(b'"', start, line_end) % 2
            cause = "a quote is never closed" if odd else "a quote is out of place"
            return Row(line_end, cause=cause)
        cause = f"{len(standard.cells)} cells where the header has {framing.width}"
        if more := data.count(framing.newline, start, standard.end - 1):
            cause += f", in a row that a quote spreads over {more + 1:,} lines"
        return Row(standard.end, cause=cause)

    def _readings(
        self, standard: Row, data: bytes, start: int, line_end: int, limit: int
    ) -> Iterator[Row]:
        yield standard
        if data.find(b'"', start, line_end) < 0:
            return
        yield self._parse(self._backslashed, data, start, limit, _unescaped)
        yield self._parse(self._loose, data, start, line_end)
        # A last line with no end and an open quote has more likely been cut.
        if self._unquoted and data.endswith(self._framing.newline, start, line_end):
            yield self._parse(self._unquoted, data, start, line_end)

    @staticmethod
    def _parse(
        cell: re.Pattern[bytes],
        data: bytes,
        at: int,
        limit: int,
        unquote: Callable[[bytes], bytes] = _undoubled,
    ) -> Row:
        cells: Cells = []
        while found := cell.match(data, at, limit):
            quoted, plain, at = found["quoted"], found["plain"], found.end()
            if quoted is not None:
                cells.append(unquote(quoted))
            else:
                cells.append((plain if found["more"] else plain.rstrip(b"\r")) or None)
            if not found["more"]:
                return Row(at, cells)
        return Row(at)

    def _has_full_line(self, lines: bytes) -> bool:
        separator, newline, width, *_ = self._framing
        return any(x.count(separator) == width - 1 for x in lines.split(newline))

    def _swallows_rows(self, cells: Cells) -> bool:
        """Whether a cell of several lines is rather the rows between two unrelated quotes."""
        framing = self._framing
        if framing.trusted or framing.width == 1:
            return False
        spread = (at for at, cell in enumerate(cells) if cell and framing.newline in cell)
        return any(self._holds_rows(cells, column) for column in spread)

    def _holds_rows(self, cells: Cells, column: int) -> bool:
        """Its first line would end a row, its last would start one, and the rest be whole."""
        separator, newline, width, *_ = self._framing
        first, *middle, last = (cells[column] or b"").split(newline)
        lines = [(x, range(width)) for x in middle if x.strip()]
        lines += [(first, range(column, width)), (last, range(column + 1))]
        scores = [
            self._likeness(line.split(separator), columns, cells, column)
            for line, columns in lines
            if len(columns) > 1
        ]
        alike = [score for score in scores if score >= 0]
        if width == 2 and separator != b"\t" and alike == [0]:
            return False  # one separator between words says too little
        return 2 * len(alike) > len(scores) or max(alike, default=0) >= 2

    def _likeness(self, parts: list[bytes], columns: range, cells: Cells, skipped: int) -> int:
        """Parts with the shape of their column's cell, less those against. Negative for no row."""
        if len(parts) != len(columns):
            return -1
        score = 0 if self._framing.spaced else -sum(x.startswith(b" ") for x in parts[1:])
        for part, column in zip(parts, columns, strict=True):
            mine, theirs = part.strip(b' "\r'), (cells[column] or b"").strip()
            if mine and theirs and column != skipped:
                score += bool(_shape(mine)) if _shape(mine) == _shape(theirs) else -1
        return score


def _shape(cell: bytes) -> int | None:
    return found.lastindex if (found := _SHAPES.fullmatch(cell)) else None
