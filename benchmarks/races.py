"""Who runs against whom, with which command, in each kind of case."""

import functools
import json
import math
import os
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from benchmarks import answers
from benchmarks.answers import Reader, columns
from benchmarks.inputs import POSTCRUNCH, PROGRAMS, ZSTD, Inputs
from benchmarks.measure import peer_command
from benchmarks.peers.job import COPY, FIELDS, RELATED_TAGS, SUBREDDITS
from benchmarks.race import Entrant, Race

ENGINES = ("duckdb", "msgspec", "chdb", "polars")
COMPARED_COLUMNS = {
    "authors": ("author_id", "posts"),
    "communities": ("community", "posts", "authors"),
    "tags": ("tag", "posts"),
    "timeline": ("period", "posts"),
    "places": ("region", "posts"),
    "grid": ("cell", "tag", "posts"),
    "related": ("tag", "related", "count"),
}
COMPARED = {question: columns(*names) for question, names in COMPARED_COLUMNS.items()}
# The most that some cases read, whatever size is asked for.
FORMAT_GIGABYTES, BOOKMARK_GIGABYTES, TWARC_GIGABYTES, LOOP_GIGABYTES = 4, 0.17, 0.1, 1
PROFILED = ("--profile", "profile.json")


def ours(answer: Reader, *arguments: str | Path) -> Entrant:
    return Entrant("postcrunch", [POSTCRUNCH, *arguments], answer)


def peer(name: str, answer: Reader, *job: str | Path) -> Entrant:
    return Entrant(name, peer_command(name, *job), answer)


def asking(inputs: Inputs, question: str, source: Path, *options: str) -> Entrant:
    if question == "grid":
        return gridded(answers.cells_and_tags, source, inputs.grid)
    return ours(COMPARED[question], question, source, "--format", "csv", *options)


def gridded(answer: Reader, source: Path, grid: Path) -> Entrant:
    return ours(answer, "grid", source, "--grid", grid, "--format", "json")


def engines(inputs: Inputs, question: str, shape: str, source: Path) -> list[Entrant]:
    job = [question, shape, source, *([inputs.grid] if question == "grid" else [])]
    names = ENGINES[:1] if shape == "store" else ENGINES
    return [peer(name, COMPARED[question], *job) for name in names]


def phase(name: str) -> Callable[[Path], float]:
    def slowest_rank(folder: Path) -> float:
        ranks = json.loads((folder / PROFILED[1]).read_bytes())["ranks"]
        return max(rank["phases"][name] for rank in ranks)

    return slowest_rank


def own_clock(folder: Path) -> float:
    return float((folder / "seconds").read_text())


def scan(
    inputs: Inputs, question: str, shape: str, most_gigabytes: float = math.inf, cold: bool = False
) -> Race:
    source = inputs.dump(shape, most_gigabytes)
    peers = engines(inputs, question, shape, source)
    return Race(source, asking(inputs, question, source), peers, cold)


def odd_shape(inputs: Inputs, name: str, most_gigabytes: float = math.inf) -> Race:
    source = inputs.derived(name, most_gigabytes)
    peers = engines(inputs, "authors", name if name in FIELDS else "lines", source)
    return Race(source, asking(inputs, "authors", source), peers)


def captures(inputs: Inputs) -> Race:
    source = inputs.dump("captures")
    typed = peer("msgspec", COMPARED["authors"], "authors", "captures", source)
    return Race(source, asking(inputs, "authors", source), [typed])


def ask_reddit(inputs: Inputs, question: str) -> Race:
    source = inputs.dump("reddit", FORMAT_GIGABYTES)
    theirs, names = COMPARED[question], ("duckdb", "msgspec", "polars")
    own = columns("handle", "posts") if question == "authors" else theirs
    peers = [peer(name, theirs, question, "reddit", source) for name in names]
    return Race(source, replace(asking(inputs, question, source), answer=own), peers)


def cutting(source: Path, answer: Reader, *options: str) -> Entrant:
    return ours(answer, "posts", source, *(f"--community={x}" for x in SUBREDDITS), *options)


def cut_beside_script(inputs: Inputs) -> Race:
    source, same_bytes = inputs.packed("reddit", FORMAT_GIGABYTES), answers.lines_in_order
    script = peer("zstandard_loop", same_bytes, "cut", "reddit", source)
    return Race(source, cutting(source, same_bytes, "--raw"), [script])


def cut_beside_zstd(inputs: Inputs) -> Race:
    """Unpacking has no answer, so the plain file, cut by DuckDB and untimed, confirms ours."""
    plain, source = (x("reddit", FORMAT_GIGABYTES) for x in (inputs.dump, inputs.packed))
    expected = functools.cache(lambda: answers.comments_in(inputs.scratch, "reddit", plain))
    unpack = Entrant("zstd -dc", [*ZSTD, "-qdf", source, "-o", os.devnull], lambda _: expected())

    def written(folder: Path) -> answers.Answer:
        return answers.comments_in(folder, "parquet", folder / COPY)

    return Race(source, cutting(source, written, "--out", COPY), [unpack])


def ask_table(inputs: Inputs, question: str, shape: str) -> Race:
    source = inputs.table if shape == "csv" else inputs.parquet
    names = ("duckdb_table", "polars_table") if shape == "csv" else ("duckdb_table",)
    peers = [peer(name, COMPARED[question], question, shape, source) for name in names]
    return Race(source, asking(inputs, question, source), peers)


def ingest_table(inputs: Inputs) -> Race:
    source, stored = inputs.table, answers.copied_rows("store", "store/posts/*.parquet")
    copy = peer("duckdb_table", answers.copied_rows("parquet", COPY), "copy", "csv", source)
    return Race(source, replace(ingesting(source), answer=stored), [copy])


def report(inputs: Inputs) -> Race:
    source = inputs.dump("pretty")
    leaders = columns("Author Id", "Number of Tweets Made", file="report/task1.csv")
    options = ("--only", "authors,places,travellers", "--format", "course", "--out", "report")
    tables = ours(leaders, "report", source, "--gazetteer", inputs.gazetteer, *options)
    return Race(source, tables, [replace(asking(inputs, "authors", source), name="authors alone")])


def many_polygons(inputs: Inputs) -> Race:
    source = inputs.dump("rows")
    fine, coarse = (
        gridded(answers.whole_cells, source, x) for x in (inputs.fine_grid, inputs.grid)
    )
    return Race(source, fine, [replace(coarse, name="undivided cells")])


def posts_csv(inputs: Inputs) -> Race:
    small, large, ids = inputs.dump("pages", TWARC_GIGABYTES), inputs.dump("pages"), columns("id")
    on_small, on_large = (ours(ids, "posts", x, "--format", "csv") for x in (small, large))
    twarc = peer("twarc_csv", ids, "posts", "pages", small)
    return Race(small, on_small, [twarc], at_scale=Race(large, on_large, []))


def flatten(inputs: Inputs) -> Race:
    source, same_bytes = inputs.dump("lines", LOOP_GIGABYTES), answers.lines_in_order
    loop = peer("json_loop", same_bytes, "flatten", "lines", source)
    return Race(source, ours(same_bytes, "flatten", source), [loop])


def ingesting(*sources: Path) -> Entrant:
    return ours(answers.stored_posts, "ingest", *sources, "--store", "store")


def ingest(inputs: Inputs, shape: str) -> Race:
    source = inputs.dump(shape)
    copy = peer("duckdb_copy", answers.stored_posts, "copy", shape, source)
    return Race(source, ingesting(source), [copy])


def add_to_store(inputs: Inputs) -> Race:
    """The first ingest takes the addition too, so that both end with the same posts."""
    store, source, addition = inputs.store, inputs.derived("slim"), inputs.derived("addition")
    adding = replace(ingesting(addition), prepare=lambda x: shutil.copytree(store, x / "store"))
    return Race(source, adding, [replace(ingesting(source, addition), name="first ingest")])


def ask_store(inputs: Inputs, question: str) -> Race:
    store = inputs.store
    if question == "places":  # no peer can name places, so the raw file confirms the answer
        peers = [replace(asking(inputs, question, inputs.derived("slim")), name="raw file")]
    else:
        peers = engines(inputs, question, "store", store)
    return Race(store, asking(inputs, question, store), peers)


def on_ranks(entrant: Entrant, ranks: int) -> Entrant:
    launch = [PROGRAMS / "mpiexec", "-launcher", "fork", "-hosts", "127.0.0.1", "-n", str(ranks)]
    command = [*launch, *entrant.command, "--workers", "1"]
    return replace(entrant, name=f"{ranks} rank{'s' * (ranks > 1)}", command=command)


def ranks_and_threads(inputs: Inputs) -> Race:
    source = inputs.dump("pretty")
    threads = replace(asking(inputs, "authors", source, "--workers", "2"), name="2 threads")
    return Race(source, on_ranks(asking(inputs, "authors", source), 2), [threads])


def read_scaling(inputs: Inputs) -> Race:
    source = inputs.dump("pretty")
    reading = replace(asking(inputs, "authors", source, *PROFILED), clock=phase("read"))
    return Race(source, on_ranks(reading, 2), [on_ranks(reading, 1)])


def related(inputs: Inputs) -> Race:
    source = inputs.dump("bookmarks", BOOKMARK_GIGABYTES)
    self_join = peer("duckdb", COMPARED["related"], "related", "bookmarks", source)
    return Race(source, asking(inputs, "related", source, "--top", str(RELATED_TAGS)), [self_join])


def related_count(inputs: Inputs) -> Race:
    whole, counts = related(inputs), columns("tag", "count")
    counting = Entrant("postcrunch", [*whole.ours.command, *PROFILED], counts, phase("count"))
    product = peer("sparse_dot_topn", counts, "related", "bookmarks", whole.source)
    return Race(whole.source, counting, [replace(product, clock=own_clock)])
