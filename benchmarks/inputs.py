"""The files that the cases read, each made when it is first asked for."""

import functools
import itertools
import json
import math
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.measure import Command, Failure, environment, peer_command
from benchmarks.peers.job import COPY, read_boxes

PROGRAMS = Path(sys.executable).parent
POSTCRUNCH = PROGRAMS / "postcrunch"
INFLATED = ("pretty", "lines", "rows", "pages", "bookmarks", "table", "reddit", "mentions")
GROW = (sys.executable, "-m", "benchmarks.grow")
ZSTD = ("zstd", "--long=31")
FINE_CELLS = 10_000
MOST_MADE_POSTS = 2_000_000


def make(path: Path, *command: str | Path, folder: Path | None = None) -> None:
    print(f"  making {path.name}", file=sys.stderr)
    if subprocess.run(command, stdout=subprocess.DEVNULL, cwd=folder, env=environment()).returncode:
        raise Failure(f"{path.name} could not be made")
    if path.is_file():  # one that was just written is taken to be growing, and is not mapped
        os.utime(path, (0, time.time() - 60))


def kept(path: Path, *command: str | Path) -> Path:
    """A file that lasts from run to run. The command that makes it takes its name last."""
    if not path.exists():
        make(draft := path.with_suffix(".partial"), *command, draft)
        draft.rename(path)
    return path


@dataclass
class Inputs:
    data: Path  # dumps, which are kept
    scratch: Path  # whatever is made from them, which is not
    gigabytes: float
    inflate: Path | None = None
    given_gazetteer: Path | None = None
    given_grid: Path | None = None
    given_table: Path | None = None
    capture: Path | None = None
    _derived: list[Path] = field(default_factory=list)

    def dump(self, shape: str, most_gigabytes: float = math.inf) -> Path:
        size = min(self.gigabytes, most_gigabytes)
        path = self.data / f"{shape}-{size:g}.{'csv' if shape == 'table' else 'json'}"
        return kept(path, *self._writer(shape, size))

    def _writer(self, shape: str, size: float) -> Command:
        """The command that makes a dump, but for the file to write."""
        if self.inflate and shape in INFLATED:
            return [sys.executable, self.inflate, shape, str(size)]
        if shape in ("table", "mentions"):
            return [*GROW, shape, str(size)]
        if shape == "captures" and self.capture:
            return [*GROW, shape, self.capture, str(size)]
        return [POSTCRUNCH, "generate", "--shape", shape, "--size", str(round(size * 1e9)), "--out"]

    def made_by(self, module: str, share: float = 1) -> Path:
        """A module of ours writes a million posts for each gigabyte, up to a limit."""
        posts = round(min(self.gigabytes * 1e6, MOST_MADE_POSTS) * share)
        path = self.data / f"{module}-{posts}.json"
        return kept(path, sys.executable, "-m", f"benchmarks.{module}", str(posts))

    def packed(self, shape: str, most_gigabytes: float = math.inf) -> Path:
        """As Reddit's monthly dumps are."""
        source = self.dump(shape, most_gigabytes)
        return kept(source.with_name(f"{source.name}.zst"), *ZSTD, "-qf", source, "-o")

    @property
    def table(self) -> Path:
        return self.given_table or self.dump("table")

    @functools.cached_property
    def parquet(self) -> Path:
        """The table's rows, as DuckDB writes them."""
        copy = peer_command("duckdb_table", "copy", "csv", self.table)
        make(path := self.scratch / COPY, *copy, folder=self.scratch)
        return path

    def derived(self, name: str, most_gigabytes: float = math.inf) -> Path:
        """Made from `lines`. Each is about as large, so only the last two stay on the disk."""
        path = self.scratch / {"gzip": "lines.json.gz", "files": name}.get(name, f"{name}.json")
        if path not in self._derived:
            for old in self._derived[:-1]:
                shutil.rmtree(old) if old.is_dir() else old.unlink()
            source = self.dump("lines", most_gigabytes)
            make(path, sys.executable, "-m", "benchmarks.derive", name, source, path)
            self._derived = [*self._derived[-1:], path]
        return path

    @functools.cached_property
    def store(self) -> Path:
        path = self.scratch / "store"
        make(path, POSTCRUNCH, "ingest", self.derived("slim"), "--store", path)
        return path

    def _generated(self, option: str) -> Path:
        path = self.scratch / f"{option}.json"
        make(path, POSTCRUNCH, "generate", "--posts", "0", f"--{option}", path)
        return path

    @functools.cached_property
    def gazetteer(self) -> Path:
        return self.given_gazetteer or self._generated("gazetteer")

    @functools.cached_property
    def grid(self) -> Path:
        return self.given_grid or self._generated("grid")

    @functools.cached_property
    def fine_grid(self) -> Path:
        """The grid with each cell divided into pieces named CELL/NUMBER."""
        boxes, features = read_boxes(self.grid), []
        steps = round(math.sqrt(FINE_CELLS / len(boxes)))

        def spans(low: float, high: float) -> list[tuple[float, float]]:
            edges = [low + (high - low) * step / steps for step in range(steps)]
            return list(itertools.pairwise([*edges, high]))

        for name, box in boxes.items():
            pieces = itertools.product(spans(*box[::2]), spans(*box[1::2]))
            for number, ((west, east), (south, north)) in enumerate(pieces):
                ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
                features.append(
                    {
                        "type": "Feature",
                        "properties": {"id": f"{name}/{number}"},
                        "geometry": {"type": "Polygon", "coordinates": [ring]},
                    }
                )
        path = self.scratch / "fine-grid.json"
        path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
        return path
