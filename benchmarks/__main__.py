"""Time postcrunch and its peers as whole processes, on all cores, and print a Markdown table.

Each cell is the best wall time, with peak resident memory. A ratio is the fastest peer's time over
ours. The exit status is 1 if an answer is unequal or postcrunch fails. Linux only.
"""

import argparse
import fnmatch
import json
import signal
import sys
import tempfile
from pathlib import Path

import psutil

from benchmarks import table
from benchmarks.cases import CASES
from benchmarks.inputs import Inputs
from benchmarks.measure import Failure, Limits, compile_kernels
from benchmarks.race import Result, run_race


def full_path(text: str) -> Path:
    return Path(text).resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, epilog=f"Cases: {', '.join(CASES)}"
    )
    add, memory = parser.add_argument, psutil.virtual_memory().available / 1e9 * 0.6
    add("patterns", nargs="*", metavar="CASE-PATTERN", help="such as 'authors-*'; default: all")
    add("--data", type=full_path, required=True, metavar="DIR", help="holds SHAPE-GB.json files")
    add("--gigabytes", type=float, default=1, metavar="N", help="of input; default: 1")
    add("--runs", type=int, default=3, metavar="N", help="default: 3")
    add("--json", type=Path, metavar="FILE", help="also write the results here")
    add("--inflate", type=full_path, metavar="PATH", help="a script that takes SHAPE GB OUT")
    add("--table", type=full_path, metavar="FILE", help="a CSV with the generated one's columns")
    add("--capture", type=full_path, metavar="FILE", help="of Zeeschuimer's, to repeat")
    add("--gazetteer", type=full_path, metavar="FILE", help="default: the generated one")
    add("--grid", type=full_path, metavar="FILE", help="of rectangles; default: the generated one")
    add("--cap-gigabytes", type=float, default=memory, metavar="N", help="default: 60%% of free")
    add("--cap-seconds", type=float, default=600, metavar="N", help="for one run; default: 600")
    args = parser.parse_args()
    if unknown := [x for x in args.patterns if not fnmatch.filter(CASES, x)]:
        parser.error(f"no case matches {unknown[0]}; --help lists them")
    if args.runs < 1 or args.gigabytes <= 0:
        parser.error("--runs and --gigabytes must be above zero")
    return args


def main() -> int:
    args = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the scratch is removed
    names = [x for x in CASES if any(fnmatch.fnmatch(x, y) for y in args.patterns or ["*"])]
    limits, results, notes = Limits(args.cap_gigabytes * 1e9, args.cap_seconds), [], []
    args.data.mkdir(parents=True, exist_ok=True)
    compile_kernels()
    print(table.HEADER, flush=True)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=args.data) as folder:
        scratch = Path(folder)
        given = args.inflate, args.gazetteer, args.grid, args.table, args.capture
        inputs = Inputs(args.data, scratch, args.gigabytes, *given)
        for name in names:
            print(name, file=sys.stderr)
            race, target = CASES[name]
            try:
                result = run_race(race(inputs), args.runs, scratch, limits)
            except Failure as failure:
                result = Result(faults=[str(failure)])
            print(table.row(name, target, result), flush=True)
            notes += [f"- {name}: {note}" for note in table.notes(result)]
            results.append(table.as_json(name, target, result))
            if args.json:  # after every case, so that an interrupted series keeps its results
                args.json.write_text(json.dumps(results, indent=1) + "\n")
    print("", *notes, sep="\n")
    return int(any(result["faults"] for result in results))


if __name__ == "__main__":
    sys.exit(main())
