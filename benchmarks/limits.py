"""The targets that have no peer: start-up, memory, and growth with the size of the input.

python -m benchmarks.limits start SMALL_FILE
python -m benchmarks.limits memory HUGE_FILE GAZETTEER
python -m benchmarks.limits export FOUR_GB_OF_SHORT_POSTS
python -m benchmarks.limits crowd MILLIONS_OF_POSTS
python -m benchmarks.limits related BOOKMARKS TEN_TIMES_AS_MANY
python -m benchmarks.limits trends MONTH FILE...
python -m benchmarks.limits tones COMMAND_OF_0.1 MONTH FILE...
"""

import filecmp
import json
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import duckdb

import postcrunch
from benchmarks.inputs import POSTCRUNCH
from benchmarks.measure import Command, Cost, Limits, measure

LIMITS = Limits(12e9, 1200)
TIGHT = ("--memory", "1GB")


def run(
    folder: Path,
    label: str,
    target: str,
    *arguments: str | Path,
    runs: int = 1,
    program: Command = (POSTCRUNCH,),
) -> Cost:
    cost = min(measure([*program, *arguments], folder, LIMITS) for _ in range(runs))
    print(f"| {label} | {cost.seconds:.2f} s, {cost.peak_bytes / 1e6:,.0f} MB | {target} |")
    return cost


def in_process(label: str, target: str, ask: Callable[[], object]) -> None:
    times = []
    for _ in range(6):
        began = time.perf_counter()
        ask()
        times.append(1000 * (time.perf_counter() - began))
    print(f"| {label} | {statistics.median(times[1:]):.0f} ms, first {times[0]:.0f} | {target} |")


def start(folder: Path, small: str) -> None:
    run(folder, "--help", "under 0.15 s", "--help", runs=5)
    run(folder, "authors, small file", "under 0.2 s", "authors", small, runs=5)
    uncached = "env", f"POSTCRUNCH_CACHE={folder / 'kernels'}", POSTCRUNCH
    run(
        folder,
        "the same with the one-time compile",
        "under 8 s",
        "authors",
        small,
        program=uncached,
    )


def memory(folder: Path, huge: str, gazetteer: str) -> None:
    job = "--gazetteer", gazetteer, "--only", "authors,places,travellers", "--format", "course"
    run(folder, "the main job", "under 1 GB", "report", huge, *job, "--out", "out", runs=2)


def export(folder: Path, short: str) -> None:
    """Every post in order: millions of short ones, and 100,000 of 40 KB each."""
    words = "list_transform(range(1213), lambda word: md5((range * 1213 + word)::varchar))"
    duckdb.sql(f"""
        copy (
            select (1412000000000000000 + range * 4099)::varchar as id,
                (1000000000 + range % 5000)::varchar as author_id,
                make_timestamp(1609459200000000 + range * 7919 % 100000 * 1000000) as created_at,
                array_to_string({words}, ' ') as text
            from range(100000)
        ) to '{folder / "long.json"}'""")
    for source in (short, "long.json"):
        label, question = f"posts, {Path(source).name}", ("posts", source)
        run(folder, label, "none", *question, "--out=ample.csv")
        run(folder, f"{label}, in 1 GB", "under 1.5 GB", *question, "--out=tight.csv", *TIGHT)
        assert filecmp.cmp(folder / "ample.csv", folder / "tight.csv", shallow=False)


def crowd(folder: Path, millions: str) -> None:
    """Small posts, of which two in five have a new author, and one author has the most."""
    for posts in (int(millions) * 100_000, int(millions) * 1_000_000):
        author = f"if(range % 1000 = 0, 0, range * 7919 % {posts * 2 // 5})"
        duckdb.sql(f"""
            copy (
                select (1412000000000000000 + range * 4099)::varchar as id,
                    (1000000000 + {author})::varchar as author_id, 'hello' as text
                from range({posts})
            ) to '{folder / "crowd.json"}'""")
        shutil.rmtree(folder / "store", ignore_errors=True)
        target = "under 1.5 GB; 12 times the tenth"
        run(folder, f"ingest, {posts:,}", target, "ingest", "crowd.json", "--store=store", *TIGHT)
        for source in ("store", "crowd.json"):
            question = "authors", source, "--top=1", "--format=json", *TIGHT
            run(folder, f"authors on {source}, {posts:,}", target, *question)
            [leader] = json.loads((folder / "stdout").read_bytes())
            assert (leader["author_id"], leader["posts"]) == ("1000000000", posts // 1000)


def related(folder: Path, small: str, large: str) -> None:
    for path in (small, large):
        question = "related", path, "--top=15", "--format=csv", *TIGHT
        run(folder, f"related, {Path(path).name}", "under 1.5 GB; 12 times the tenth", *question)
    postcrunch.open(small).ingest(folder / "store")
    store = postcrunch.open(folder / "store")
    tag = store.tags(top=1)["tag"][0].as_py()
    in_process("the most used tag, on a store", "under 50 ms", lambda: store.related(tag))


def trends(folder: Path, month: str, *files: str) -> None:
    question = "trends", *files, "--all", "--month", month, "--out", "reports"
    run(folder, "every handle's report", "under 4 GB; a hundredth of spaCy's time", *question)
    print((folder / "stderr").read_text().splitlines()[-1])
    with (folder / "reports" / "trends.jsonl").open() as lines:
        sizes = sorted(((x["posts"], x["handle"]) for x in map(json.loads, lines)), reverse=True)
    run(folder, "ingest --topics", "none", "ingest", *files, "--store=store", "--topics")
    store = postcrunch.open(folder / "store")
    for rank, target in ((0, "under 500 ms"), (100, "under 100 ms"), (-1000, "under 100 ms")):
        posts, handle = sizes[rank]
        assert store.trends(handle, month)["posts"][0].as_py() == posts
        in_process(
            f"a handle with {posts:,} posts",
            target,
            lambda handle=handle: store.trends(handle, month, tz="Asia/Kathmandu"),
        )


def tones(folder: Path, older: str, month: str, *files: str) -> None:
    """Every handle's report, beside that of 0.1, which has no tones or typical posts."""
    question, costs, counts = ("trends", *files, "--all", "--month", month, "--out=out"), [], []
    for label, command in ("0.1", older), ("with tones", POSTCRUNCH):
        costs.append(run(folder, label, "under 4 GB", *question, program=[command]))
        with (folder / "out" / "trends.jsonl").open() as lines:
            reports = map(json.loads, lines)
            counts.append(
                [(x["handle"], x["posts"], [y["posts"] for y in x["days"]]) for x in reports]
            )
    assert counts[0] == counts[1]
    print(f"| their ratio | {costs[1].seconds / costs[0].seconds:.2f} | at most 1.3 |")


if __name__ == "__main__":
    cases = {x.__name__: x for x in (start, memory, export, crowd, related, trends, tones)}
    name, *given = sys.argv[1:] or [""]
    if name not in cases:
        sys.exit(__doc__)
    absolute = [str(Path(x).resolve()) if Path(x).exists() else x for x in given]
    with tempfile.TemporaryDirectory() as scratch:
        cases[name](Path(scratch), *absolute)
