"""What each command that reads posts is asked, and how each interface asks it."""

import hashlib
import http.client
import itertools
import json
import subprocess
import time
import urllib.parse
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import postcrunch
from benchmarks import answers
from benchmarks.inputs import POSTCRUNCH
from benchmarks.measure import Failure, Limits, measure
from benchmarks.races import COMPARED_COLUMNS, peer
from postcrunch.cli import COMMANDS
from postcrunch.web.questions import MOST_ROWS

BUSIEST = {"handle": "user0"}
ANALYSES: dict[str, dict[str, Any]] = {
    **{x: {} for x in ("summary", "count", "fields", "authors", "communities", "tags")},
    **{x: {} for x in ("languages", "mentions", "reposted", "domains", "links", "related")},
    **{x: {} for x in ("timeline", "spikes", "places", "travellers")},
    "grid": {"cell_size": 0.5},
    **dict.fromkeys(("contacts", "responses", "trends"), BUSIEST),
    **{x: {} for x in ("threads", "network", "coordination", "words")},
    **{x: {} for x in ("accounts", "edges", "posts", "sentiment", "topics")},
    "sql": {"text": "select client, count(*) from posts group by all order by all"},
}
FOLDERS = {"report": "out", "flatten": "out", "ingest": "store"}  # the option that names each's
UNTIMED = "serve", "store", "explain", "slurm", "scaling", "generate", "demo"
# The API refuses to list more than its limit, so it is asked for the first rows of these.
LISTINGS = "related", "coordination", "accounts", "edges", "posts", "sentiment", "topics"
OF_PEERS = {x: COMPARED_COLUMNS[x] for x in ("authors", "tags", "timeline")}
LIMITS = Limits(memory_bytes=12e9, seconds=600)
ANSWER = "answer.jsonl"

# Digests of an answer, by what they cover. Two answers are equal if those that both have are.
Digests = dict[str, str]


def missing_commands() -> set[str]:
    return COMMANDS.keys() - {*ANALYSES, *FOLDERS, *UNTIMED}


def by_command_line(command: str, source: Path, folder: Path) -> float:
    if command in FOLDERS:
        arguments = [source, f"--{FOLDERS[command]}", "out"]
    else:
        options = dict(ANALYSES[command])
        arguments = [*filter(None, [options.pop("text", None)]), source, "--out", ANSWER]
        arguments += [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    return measure([POSTCRUNCH, command, *arguments], folder, LIMITS).seconds


def by_library(command: str, source: Path, folder: Path) -> float:
    began, dataset = time.perf_counter(), postcrunch.open(source)
    if command in FOLDERS:
        getattr(dataset, command)(folder / "out")
    else:
        dataset.write(command, folder / ANSWER, **ANALYSES[command])
    return time.perf_counter() - began


def by_http(command: str, port: int) -> tuple[float, bytes]:
    options = ANALYSES[command] | {"format": "jsonl"}
    options |= {"top": MOST_ROWS} if command in LISTINGS else {}
    began, connection = time.perf_counter(), http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", f"/api/{command}?{urllib.parse.urlencode(options)}")
    response = connection.getresponse()
    body, seconds = response.read(), time.perf_counter() - began
    connection.close()
    if response.status != 200:
        raise Failure(f"status {response.status}: {body.decode()}")
    return seconds, body


def by_peer(
    name: str, command: str, shape: str, source: Path, folder: Path
) -> tuple[float, Digests]:
    job = peer(name, answers.columns(), command, shape, source).command
    seconds = measure(job, folder, LIMITS).seconds
    return seconds, _of_columns(answers.csv_rows(folder / "stdout", *OF_PEERS[command]))


def _digest(pieces: Iterable[bytes]) -> str:
    found = hashlib.sha256()
    for piece in pieces:
        found.update(piece)
    return found.hexdigest()[:16]


def _of_file(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _of_columns(rows: Iterable[Iterable[Any]]) -> Digests:
    return {"columns": _digest(sorted(" ".join(map(str, row)).encode() for row in rows))}


def of_first_rows(command: str, lines: Iterable[bytes]) -> Digests:
    first = list(itertools.islice(lines, MOST_ROWS))
    names = OF_PEERS.get(command, ())
    shared = _of_columns([json.loads(x)[name] for name in names] for x in first) if names else {}
    return {"first rows": _digest(first)} | shared


def of_folder(command: str, folder: Path) -> Digests:
    """Of what the command line or the library left there."""
    if command == "ingest":
        summary = [POSTCRUNCH, "summary", folder / "out", "--format", "jsonl"]
        lines = subprocess.run(summary, capture_output=True, check=True).stdout.splitlines(True)
        return of_first_rows("summary", lines)
    if command in FOLDERS:  # a report's other files say when it was made
        return {"whole": _digest(map(_of_file, sorted(folder.glob("out/*.[ct]sv"))))}
    with (folder / ANSWER).open("rb") as file:
        return of_first_rows(command, file) | {"whole": _of_file(folder / ANSWER).hex()[:16]}
