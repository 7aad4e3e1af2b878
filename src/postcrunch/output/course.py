"""The layouts that the COMP90024 assignments ask for."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO

from postcrunch.output.answer import Answer
from postcrunch.output.readable import harmless

Rows = list[dict[str, Any]]


def _csv(header: str, rows: Iterable[tuple[Any, ...]]) -> str:
    text = io.StringIO()
    cells = ([re.sub(r"^(?=[-=+@])", "'", harmless(str(cell))) for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(cells)
    return f"{header}\n{text.getvalue()}"


def _author(row: dict[str, Any]) -> str:
    return row["author_id"] or row["handle"]


def _authors(rows: Rows) -> str:
    lines = ((f"#{row['rank']}", _author(row), row["posts"]) for row in rows)
    return _csv("Rank,Author Id,Number of Tweets Made", lines)


def _places(rows: Rows) -> str:
    lines = ((row["region"], row["posts"]) for row in rows)
    return _csv("Greater Capital City,Number of Tweets Made", lines)


def _travellers(rows: Rows) -> str:
    def cities(row: dict[str, Any]) -> str:
        # A code loses its state's digit: 32 posts in 5gper are "#32gper".
        each = (
            f"#{x['posts']}{re.sub(r'^[0-9](?=[a-z]{4}$)', '', x['region'])}"
            for x in row["by_region"]
        )
        return f"{row['regions']} (#{row['posts']} tweets - {', '.join(each)})"

    header = "Rank,Author Id,Number of Unique City Locations and #Tweets"
    return _csv(header, ((row["rank"], _author(row), cities(row)) for row in rows))


def _stays(rows: Rows) -> str:
    stays = [(_author(row), x["region"], x["posts"]) for row in rows for x in row["by_region"]]
    stays.sort(key=lambda stay: (stay[2], len(stay[0]), stay[0]), reverse=True)
    return _csv("author_id,gcc,tweet_count", stays)


def _grid(rows: Rows) -> str:
    lines = [f"{row['cell']}: {row['posts']:,} posts" for row in rows]
    for row in rows:
        tags = ", ".join(f"(#{tag['tag']}, {tag['posts']})" for tag in row["tags"])
        lines.append(f"{row['cell']}: ({tags})")
    return "".join(harmless(line) + "\n" for line in lines)


LAYOUTS: dict[str, dict[str, Callable[[Rows], str]]] = {
    "authors": {"task1.csv": _authors},
    "places": {"task2.csv": _places},
    "travellers": {"task3.csv": _travellers, "task3_1.csv": _stays},
    "grid": {"grid.txt": _grid},
}


def course_files(answer: Answer) -> dict[str, str]:
    """Each file's name and text."""
    rows = answer.rows.read_all().to_pylist()
    return {name: spell(rows) for name, spell in LAYOUTS[answer.name].items()}


def write_course(answer: Answer, file: BinaryIO) -> None:
    """The main file alone. `report` writes them all."""
    file.write(next(iter(course_files(answer).values())).encode())
