"""The races on compressed files and archives."""

import shlex
import sys
from pathlib import Path

from benchmarks.inputs import Inputs, make
from benchmarks.peers.job import CORES
from benchmarks.race import Entrant, Race, vouched_by
from benchmarks.races import COMPARED, ENGINES, FORMAT_GIGABYTES, asking, peer

BZIP2_GIGABYTES = 1
UNPACKERS = {"bzip2": ("lbzip2 -n1",), "gzip": ("igzip", "pigz")}  # each on one core


def _packed(inputs: Inputs, name: str, most_gigabytes: float) -> Path:
    source = inputs.dump("lines", most_gigabytes)
    if not (path := inputs.data / f"{source.stem}-{name}").exists():
        draft = inputs.scratch / name
        make(draft, sys.executable, "-m", "benchmarks.pack", name, source, draft)
        draft.rename(path)
    return path


def _unpacking(inputs: Inputs, most_gigabytes: float, scripts: dict[str, str]) -> list[Entrant]:
    """Unpacking has no answer, so the plain file, counted by DuckDB and untimed, confirms ours."""
    job = "authors", "lines", inputs.dump("lines", most_gigabytes)
    expected = vouched_by(peer("duckdb", COMPARED["authors"], *job), inputs.scratch)
    return [
        Entrant(name, ["sh", "-c", f"{script} > /dev/null"], expected)
        for name, script in scripts.items()
    ]


def beside_lbzip2(inputs: Inputs, name: str) -> Race:
    source = _packed(inputs, name, BZIP2_GIGABYTES)
    scripts = {"lbzip2 -dc": f"lbzip2 -dc {shlex.quote(str(source))}"}
    peers = _unpacking(inputs, BZIP2_GIGABYTES, scripts)
    return Race(source, asking(inputs, "authors", source), peers)


def stream_grab(inputs: Inputs, codec: str) -> Race:
    """The peers get the minute files already out of the tar, an equal share for each core."""
    size = BZIP2_GIGABYTES if codec == "bzip2" else FORMAT_GIGABYTES
    source, folder = _packed(inputs, f"{codec}.tar", size), inputs.scratch / codec
    folder.mkdir()
    make(folder, "tar", "-xf", source, "-C", folder)
    each = -(-len(list(folder.glob("*/*"))) // CORES)
    xargs = f"find {shlex.quote(str(folder))} -type f -print0 | xargs -0 -P{CORES} -n{each}"
    peers = _unpacking(inputs, size, {x: f"{xargs} {x} -dc" for x in UNPACKERS[codec]})
    return Race(source, asking(inputs, "authors", source), peers)


def beside_engines(inputs: Inputs, name: str) -> Race:
    source = _packed(inputs, name, FORMAT_GIGABYTES)
    names = ("msgspec",) if source.suffix == ".zip" else ENGINES
    peers = [peer(x, COMPARED["authors"], "authors", "lines", source) for x in names]
    return Race(source, asking(inputs, "authors", source), peers)
