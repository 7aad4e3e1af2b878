"""One case: run every entrant, check that the answers are equal, and keep the best times."""

import functools
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.answers import Answer, Reader
from benchmarks.measure import Command, Cost, Failure, Limits, measure, run_into

HOPELESS = 2  # a peer this many times slower than the best peer runs only once


@dataclass(frozen=True)
class Entrant:
    name: str
    command: Command
    answer: Reader
    clock: Callable[[Path], float] | None = None  # for timing less than the whole process
    prepare: Callable[[Path], object] | None = None  # fills the run's folder, untimed


@dataclass(frozen=True)
class Race:
    source: Path
    ours: Entrant
    peers: Sequence[Entrant]
    cold: bool = False
    # Ours again, on an input that the peers are too slow for, to compare posts a second.
    at_scale: "Race | None" = None


@dataclass
class Result:
    input_bytes: int = 0
    rows: int = 0
    ours: Cost | None = None
    peers: dict[str, Cost] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # with the cause
    faults: list[str] = field(default_factory=list)  # our failure, or an unequal answer
    at_scale: "Result | None" = None


def vouched_by(witness: Entrant, scratch: Path) -> Reader:
    """For an entrant with no answer to compare: that of `witness`, which runs once, untimed."""

    @functools.cache
    def answer() -> Answer:
        run_into(scratch / "stdout", witness.command)
        return witness.answer(scratch)

    return lambda _: answer()


def files_of(source: Path) -> list[Path]:
    return [x for x in source.rglob("*") if x.is_file()] if source.is_dir() else [source]


def set_cache(source: Path, cold: bool) -> None:
    os.sync()  # unwritten pages cannot be dropped, and writing them would slow the run
    buffer = bytearray(1 << 20)
    for path in files_of(source):
        with path.open("rb", buffering=0) as file:
            if cold:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            while not cold and file.readinto(buffer):
                pass


def run_once(race: Race, entrant: Entrant, scratch: Path, limits: Limits) -> tuple[Cost, Answer]:
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        folder = Path(name)
        if entrant.prepare:
            entrant.prepare(folder)
        set_cache(race.source, race.cold)
        cost = measure(entrant.command, folder, limits)
        if entrant.clock:
            cost = cost._replace(seconds=entrant.clock(folder))
        print(f"  {entrant.name}: {cost.seconds:.2f} s", file=sys.stderr)
        return cost, entrant.answer(folder)


def best_of(earlier: Cost | None, latest: Cost) -> Cost:
    """The least time, but the most memory."""
    earlier = earlier or latest
    return Cost(min(earlier.seconds, latest.seconds), max(earlier.peak_bytes, latest.peak_bytes))


def run_race(race: Race, runs: int, scratch: Path, limits: Limits) -> Result:
    """Entrants take turns, so that a busy spell on the machine falls on all of them."""
    result = Result(sum(path.stat().st_size for path in files_of(race.source)))
    expected, peers = None, list(race.peers)
    for _ in range(runs):
        for entrant in (race.ours, *peers):
            try:
                cost, answer = run_once(race, entrant, scratch, limits)
            except Failure as failure:
                if entrant is race.ours:
                    return Result(result.input_bytes, faults=[f"postcrunch failed: {failure}"])
                result.left_out[entrant.name] = str(failure)
                result.peers.pop(entrant.name, None)
                continue
            expected = expected or answer
            if not answer.rows:
                result.faults.append(f"{entrant.name} gave an empty answer")
            elif answer != expected:
                sizes = f"{answer.rows:,} rows against our {expected.rows:,}"
                result.faults.append(f"{entrant.name} gave an unequal answer ({sizes})")
            elif entrant is race.ours:
                result.ours, result.rows = best_of(result.ours, cost), answer.rows
            else:
                result.peers[entrant.name] = best_of(result.peers.get(entrant.name), cost)
        if result.faults:
            return result
        times = {name: cost.seconds for name, cost in result.peers.items()}
        peers = [x for x in peers if x.name in times]
        peers = [x for x in peers if times[x.name] <= HOPELESS * min(times.values())]
    if race.at_scale:
        result.at_scale = run_race(race.at_scale, runs, scratch, limits)
        result.faults += result.at_scale.faults
    return result
