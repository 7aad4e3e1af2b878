"""What a run left in its folder, reduced to a value that is equal when the answers are."""

import csv
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.measure import Command, peer_command, run_into


class Answer(NamedTuple):
    rows: int
    checksum: int


Reader = Callable[[Path], Answer]


def unordered(rows: Iterable[Any]) -> Answer:
    """Row by row: a child's peak memory starts from this process's, which must stay small."""
    count = checksum = 0
    for row in rows:
        count += 1
        checksum += hash(repr(row))
    return Answer(count, checksum)


def csv_rows(path: Path, *names: str) -> Iterator[tuple[str, ...]]:
    with path.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            yield tuple(row[name] for name in names)


def columns(*names: str, file: str = "stdout") -> Reader:
    return lambda folder: unordered(csv_rows(folder / file, *names))


def lines_in_order(folder: Path) -> Answer:
    with (folder / "stdout").open("rb") as file:
        return unordered(enumerate(file))


def _json(folder: Path) -> Any:
    return json.loads((folder / "stdout").read_bytes())


def cells_and_tags(folder: Path) -> Answer:
    """Our grid as the peers give it: a row for each tag, and one with no tag for the cell."""
    return unordered(
        (cell["cell"], item.get("tag", ""), str(item["posts"]))
        for cell in _json(folder)
        for item in (cell, *cell["tags"])
    )


def whole_cells(folder: Path) -> Answer:
    """Posts for each cell, with the pieces of a divided cell added up again."""
    posts = Counter[str]()
    for cell in _json(folder):
        posts[cell["cell"].split("/")[0]] += cell["posts"]
    return unordered(posts.items())


def _asked(folder: Path, command: Command, *names: str) -> Iterator[tuple[str, ...]]:
    run_into(folder / "asked.csv", command)
    return csv_rows(folder / "asked.csv", *names)


def stored_posts(folder: Path) -> Answer:
    command = peer_command("duckdb_copy", "checksum", "store", folder / "store")
    return unordered(row for row in _asked(folder, command, "position", "checksum") if row[1])


def copied_rows(shape: str, files: str) -> Reader:
    """A table's rows, in a store or in a plain copy."""

    def read(folder: Path) -> Answer:
        command = peer_command("duckdb_table", "checksum", shape, folder / files)
        ((posts, checksum),) = _asked(folder, command, "posts", "checksum")
        return Answer(int(posts), int(checksum or 0))

    return read


def comments_in(folder: Path, shape: str, path: Path) -> Answer:
    """Those of the subreddits that are cut out: in a dump, or in what we made of it."""
    command = peer_command("duckdb", "cut", shape, path)
    return unordered(_asked(folder, command, "id", "author", "score"))
