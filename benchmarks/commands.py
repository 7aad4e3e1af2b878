"""What each command that reads posts is asked, and how each interface asks it."""

import codecs
import contextlib
import hashlib
import http.client
import shutil
import time
import urllib.parse
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import postcrunch
from benchmarks import answers
from benchmarks.inputs import POSTCRUNCH
from benchmarks.measure import Failure, Limits, measure, peer_command
from benchmarks.races import COMPARED_COLUMNS
from postcrunch.cli import COMMANDS

BUSIEST = {"handle": "user0"}
ANALYSES: dict[str, dict[str, Any]] = {
    **{x: {} for x in ("summary", "count", "fields", "authors", "communities", "tags")},
    **{x: {} for x in ("languages", "mentions", "reposted", "domains", "links")},
    "related": {"top": 10},
    **{x: {} for x in ("timeline", "spikes", "places", "travellers")},
    "grid": {"cell_size": 0.5},
    **dict.fromkeys(("contacts", "responses", "trends"), BUSIEST),
    **{x: {} for x in ("threads", "network", "coordination", "words")},
    **{x: {} for x in ("accounts", "edges", "posts", "sentiment", "topics")},
    "sql": {"text": "select client, count(*) from posts group by all order by all"},
}
FOLDERS = {"report": "out", "flatten": "out", "ingest": "store"}  # the option that names each's
UNTIMED = "serve", "store", "explain", "slurm", "scaling", "generate", "demo"
# The API refuses to list more than its limit, so these are downloaded.
LISTINGS = "related", "coordination", "accounts", "edges", "posts", "sentiment", "topics"
OF_PEERS = "authors", "tags", "timeline"
LIMITS = Limits(memory_bytes=12e9, seconds=600)
ANSWER = "stdout"  # as `measure` names it

# Digests of an answer, by what they cover. Two answers are equal if those that both have are.
Digests = dict[str, str]


def missing_commands() -> set[str]:
    return COMMANDS.keys() - {*ANALYSES, *FOLDERS, *UNTIMED}


def by_command_line(command: str, source: Path, folder: Path) -> float:
    if command in FOLDERS:
        arguments = [source, f"--{FOLDERS[command]}", "out"]
    else:
        options = dict(ANALYSES[command])
        arguments = [*filter(None, [options.pop("text", None)]), source, "--format=csv"]
        arguments += [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    return measure([POSTCRUNCH, command, *arguments], folder, LIMITS).seconds


def by_library(command: str, source: Path, folder: Path) -> float:
    began, dataset = time.perf_counter(), postcrunch.open(source)
    if command in FOLDERS:
        getattr(dataset, command)(folder / "out")
    else:
        dataset.write(command, folder / ANSWER, "csv", **ANALYSES[command])
    return time.perf_counter() - began


def by_http(command: str, port: int, folder: Path) -> float:
    is_listing = command in LISTINGS
    path = f"/download/{command}.csv" if is_listing else f"/api/{command}"
    options = ANALYSES[command] | ({} if is_listing else {"format": "csv"})
    began, connection = time.perf_counter(), http.client.HTTPConnection("127.0.0.1", port)
    with contextlib.closing(connection), (folder / ANSWER).open("wb") as file:
        connection.request("GET", f"{path}?{urllib.parse.urlencode(options)}")
        if (response := connection.getresponse()).status != 200:
            raise Failure(f"{path} gave status {response.status}: {response.read().decode()}")
        response.read(len(codecs.BOM_UTF8) * is_listing)
        shutil.copyfileobj(response, file, 1 << 20)
    return time.perf_counter() - began


def by_peer(name: str, command: str, shape: str, source: Path, folder: Path) -> float:
    return measure(peer_command(name, command, shape, source), folder, LIMITS).seconds


def _of_files(paths: Iterable[Path]) -> Digests:
    whole = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: whole)
    return {"bytes": whole.hexdigest()[:16]}


def shared_columns(command: str, folder: Path) -> Digests:
    """A peer gives only some of our columns."""
    rows = sorted(answers.csv_rows(folder / ANSWER, *COMPARED_COLUMNS[command]))
    return {"columns": hashlib.sha256(repr(rows).encode()).hexdigest()[:16]}


def digests(command: str, folder: Path) -> Digests:
    """A store is known by its summary, and a report by its tables."""
    if command == "ingest":
        by_command_line("summary", folder / "out", folder)
    elif command in FOLDERS:
        return _of_files(sorted(folder.glob("out/*.[ct]sv")))
    shared = shared_columns(command, folder) if command in OF_PEERS else {}
    return _of_files([folder / ANSWER]) | shared
