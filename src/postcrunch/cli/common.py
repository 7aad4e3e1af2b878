"""How the commands call the library, and show what is no analysis."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

import postcrunch
from postcrunch import output
from postcrunch.cli.messages import progress_bar, say
from postcrunch.engine.communicator import communicator
from postcrunch.model.ledger import Ledger
from postcrunch.output.files import destination


@contextlib.contextmanager
def opened(sources: tuple[str, ...]) -> Iterator["postcrunch.Dataset"]:
    """A dataset that shows its progress, and ends with its notes and ledger."""
    with progress_bar() as progress:
        dataset = postcrunch.open(*sources, progress=progress)
        yield dataset
    conclude(dataset.ledger, dataset.notes)


def conclude(ledger: Ledger, notes: list[str]) -> None:
    for line in (*notes, str(ledger)) if communicator().rank == 0 else ():
        say(line)


def show(rows: list[dict[str, Any]] | dict[str, Any], format: str | None) -> None:
    """A small answer that is no analysis."""
    format = format or "table"
    with destination(None) as file:
        if format == "json":
            file.write(
                json.dumps(rows, ensure_ascii=False, indent=1).encode(errors="replace") + b"\n"
            )
            return
        table = pa.Table.from_pylist([rows] if isinstance(rows, dict) else rows)
        output.write(
            output.Answer("answer", table.to_reader(), isinstance(rows, dict)), format, file
        )
