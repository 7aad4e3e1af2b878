"""Time every command's CSV through the command line, the library and HTTP, and print a table.

A cell is FORM/MEGABYTES/WAY/COMMAND, as in csv/100/library/tags, and is timed once. The command
line and the peers are whole processes. The library has loaded its code. A server reads the file
into a store, which is its `ingest`, and is then asked at once, before it has prepared any answer.
Each question leaves its columns in the server's memory for the later ones.

A run goes on from the cells in --results. It fails if an answer is unequal or a command is missing.
"""

import argparse
import fnmatch
import itertools
import json
import logging
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks import commands
from benchmarks.commands import ANALYSES, FOLDERS, OF_PEERS, Digests
from benchmarks.inputs import kept
from benchmarks.measure import ROOT, Failure, compile_kernels
from benchmarks.race import set_cache
from benchmarks.web_load import server
from postcrunch.web.questions import COMMANDS as SERVED

MEGABYTES, OURS = (1, 100, 1000), ("cli", "library", "http")
SHAPES = {"json": "lines", "csv": "twarc"}
PEERS = {"json": ("duckdb", "polars", "msgspec"), "csv": ("duckdb_table", "polars_table")}


class Cell(NamedTuple):
    form: str
    megabytes: int
    way: str  # one of ours, or a peer
    command: str

    def __str__(self) -> str:
        return "/".join(map(str, self))


class Timing(NamedTuple):
    seconds: float
    digests: Digests
    commit: str = ""


Results = dict[Cell, Timing]


def every_cell() -> Iterator[Cell]:
    for megabytes, form in itertools.product(MEGABYTES, SHAPES):
        asked = dict.fromkeys(OURS, (*ANALYSES, *FOLDERS))
        asked["http"] = ("ingest", *(x for x in ANALYSES if x in SERVED))
        for way, names in (asked | dict.fromkeys(PEERS[form], OF_PEERS)).items():
            yield from (Cell(form, megabytes, way, name) for name in names)


def export(form: str, megabytes: int, given: argparse.Namespace) -> Path:
    path = given.data / f"export-{given.seed}-{megabytes}.{form}"
    size, seed = str(megabytes * 10**6), str(given.seed)
    return kept(path, sys.executable, "-m", "benchmarks.exports", form, size, seed, given.texts)


def served(cells: list[Cell], source: Path) -> Iterator[tuple[Cell, Timing]]:
    """With no pause between questions, in which the server would prepare its pages."""
    names = dict.fromkeys(["summary", *(x.command for x in cells if x.command in SERVED)])
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=source.parent) as scratch:
        folders = {x: Path(tempfile.mkdtemp(dir=scratch)) for x in names}
        began, limit = time.perf_counter(), f"--time-limit-seconds={commands.LIMITS.seconds}"
        with server(str(source), limit, once="Ready") as port:
            seconds = {"ingest": time.perf_counter() - began}
            seconds |= {x: commands.by_http(x, port, folders[x]) for x in names}
        for cell in cells:
            name = cell.command if cell.command in SERVED else "summary"
            yield cell, Timing(seconds[cell.command], commands.digests(name, folders[name]))


def timed(cell: Cell, source: Path, smallest: Path) -> Timing:
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=source.parent) as name:
        folder, command = Path(name), cell.command
        if cell.way == "cli":
            seconds = commands.by_command_line(command, source, folder)
        elif cell.way == "library":
            (folder / "first").mkdir()
            commands.by_library(command, smallest, folder / "first")  # which loads its code
            seconds = commands.by_library(command, source, folder)
        else:
            seconds = commands.by_peer(cell.way, command, SHAPES[cell.form], source, folder)
            return Timing(seconds, commands.shared_columns(command, folder))
        return Timing(seconds, commands.digests(command, folder))


def timings(cells: list[Cell], given: argparse.Namespace) -> Iterator[tuple[Cell, Timing]]:
    for (form, megabytes, way), some in itertools.groupby(cells, lambda cell: cell[:3]):
        source, smallest = (export(form, size, given) for size in (megabytes, MEGABYTES[0]))
        set_cache(source, cold=False)
        if way == "http":
            yield from served(list(some), source)
        else:
            yield from ((cell, timed(cell, source, smallest)) for cell in some)


def faults(results: Results) -> Iterator[str]:
    first: dict[tuple[Cell, str], tuple[Cell, str]] = {}
    for cell, timing in results.items():
        for part, digest in timing.digests.items():
            other, expected = first.setdefault((cell._replace(way=""), part), (cell, digest))
            if digest != expected:
                yield f"{cell} and {other} gave unequal answers ({part})"


def table(results: Results) -> Iterator[str]:
    def seconds(cell: Cell) -> str:
        timing = results.get(cell)
        return f"{timing.seconds:.{1 if timing.seconds >= 9.995 else 2}f}" if timing else "-"

    def entry(cell: Cell) -> str:
        peers = (cell._replace(way=name) for name in PEERS[cell.form])
        best = min((x for x in peers if x in results), key=results.__getitem__, default=None)
        ours = " / ".join(seconds(cell._replace(way=way)) for way in OURS)
        return ours + (f" ({best.way.removesuffix('_table')} {seconds(best)})" if best else "")

    inputs = list(itertools.product(SHAPES, MEGABYTES))
    yield "Seconds through the command line / the library / HTTP, and the fastest peer's.\n"
    yield f"| Command | {' | '.join(f'{x.upper()}, {y:,} MB' for x, y in inputs)} | Commit |"
    yield f"|---|{'--:|' * len(inputs)}---|"
    for name in (*ANALYSES, *FOLDERS):
        commits = dict.fromkeys(y.commit for x, y in results.items() if x.command == name)
        entries = (entry(Cell(*x, "", name)) for x in inputs)
        yield f"| `{name}` | {' | '.join(entries)} | {', '.join(commits)} |"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.interfaces",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("patterns", nargs="*", metavar="CELL-PATTERN", help="such as 'csv/1/*'; default: all")
    add("--data", type=lambda x: Path(x).resolve(), required=True, metavar="DIR", help="for inputs")
    add("--seed", type=int, required=True, metavar="N", help="of the inputs")
    add("--texts", default="", metavar="FILE", help="gzipped real posts, one on each line")
    add("--results", type=Path, metavar="FILE", help="default: timings-SEED.jsonl in DIR")
    add("--again", action="store_true", help="also time the chosen cells that have a result")
    return parser.parse_args()


def main() -> None:
    given, results = parse_arguments(), Results()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the scratch is removed
    logging.getLogger("postcrunch").setLevel(logging.ERROR)
    if missing := commands.missing_commands():
        sys.exit(f"benchmarks/commands.py lacks {', '.join(sorted(missing))}")
    patterns = given.patterns or ["*"]
    if not (
        cells := [x for x in every_cell() if any(fnmatch.fnmatch(str(x), y) for y in patterns)]
    ):
        sys.exit("no cell matches: a cell is FORM/MEGABYTES/WAY/COMMAND")
    given.data.mkdir(parents=True, exist_ok=True)
    describe = "git", "-C", ROOT, "describe", "--always", "--dirty=+"
    commit = subprocess.run(describe, capture_output=True, text=True).stdout.strip()
    compile_kernels()
    with (given.results or given.data / f"timings-{given.seed}.jsonl").open("a+") as file:
        file.seek(0)
        results |= {Cell(*cell): Timing(*timing) for cell, timing in map(json.loads, file)}
        try:
            for cell, timing in timings(
                [x for x in cells if given.again or x not in results], given
            ):
                results[cell] = timing._replace(commit=commit)
                print(json.dumps([cell, results[cell]]), file=file, flush=True)
                print(f"  {cell}: {timing.seconds:.2f} s", file=sys.stderr)
        except Failure as failure:
            sys.exit(f"a run failed: {failure}")
    print(*table(results), sep="\n")
    sys.exit("\n".join(faults(results)) or 0)


if __name__ == "__main__":
    main()
