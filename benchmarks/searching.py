"""The races of queries, groups and word counts, on posts with real texts.

`python -m benchmarks.searching STORE` prints the answer to a query of two words that this process
has not asked for, and leaves its time in the file `seconds`.
"""

import shutil
import sys
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.answers import Answer, columns, unordered
from benchmarks.inputs import POSTCRUNCH, Inputs, make
from benchmarks.peers.texts import BOTH, FIRST_ASKED, GROUPS, TOP_WORDS
from benchmarks.race import Entrant, Race
from benchmarks.races import ours, own_clock, peer

MOST_GIGABYTES = 4  # ten million posts
# The peers cut a word at its apostrophe, and do not decode &amp;.
_STOP_WORDS = """import json, pathlib, sys
from postcrunch.text.stop_words import stop_lists
fragments = {x.partition("'")[0] for x in stop_lists()["en"]}
pathlib.Path(sys.argv[1]).write_text(json.dumps(sorted({"rt", "amp", *fragments})))"""


def _counting(source: Path, count: int) -> Entrant:
    groups = (f"--group={name}={' OR '.join(words)}" for name, words in GROUPS.items())
    answer = columns("group", "posts", "authors")
    return ours(answer, "count", source, *list(groups)[:count], "--format=csv")


def five_groups(inputs: Inputs) -> Race:
    counting = _counting(source := inputs.dump("mentions", MOST_GIGABYTES), 5)
    return Race(source, counting, [peer("duckdb_text", counting.answer, "groups", source)])


def ten_groups(inputs: Inputs) -> Race:
    """Against the first of them alone, whose row is compared."""
    source = inputs.dump("mentions", MOST_GIGABYTES)

    def first_row(folder: Path) -> Answer:
        return unordered((folder / "stdout").read_text().splitlines()[1:2])

    ten, one = (replace(_counting(source, x), answer=first_row) for x in (10, 1))
    return Race(source, ten, [replace(one, name="one group")])


def words(inputs: Inputs, against: str) -> Race:
    source, answer = inputs.dump("mentions", MOST_GIGABYTES), columns("word", "posts")
    make(stop_words := inputs.scratch / "stop.json", sys.executable, "-c", _STOP_WORDS, stop_words)
    job = [*["words"] * (against == "duckdb_text"), source, stop_words]
    counting = ours(answer, "words", source, f"--top={TOP_WORDS}", "--format=csv")
    return Race(source, counting, [peer(against, answer, *job)])


def stored_query(inputs: Inputs) -> Race:
    store, answer = inputs.scratch / "searched-store", columns("posts", "authors")
    make(store, POSTCRUNCH, "ingest", inputs.dump("mentions", MOST_GIGABYTES), "--store", store)
    make(store, POSTCRUNCH, "count", store, "--query", " ".join(FIRST_ASKED))  # which indexes it

    def forget_answers(_: Path) -> None:
        shutil.rmtree(store / "cache" / "answers", ignore_errors=True)

    command = [sys.executable, "-m", "benchmarks.searching", store]
    asking = Entrant("postcrunch", command, answer, own_clock, forget_answers)
    return Race(store, asking, [peer("duckdb_text", answer, "both", store)])


def main(store: str) -> None:
    import postcrunch

    postcrunch.open(store).count(query=" ".join(FIRST_ASKED))
    began = time.perf_counter()
    [row] = postcrunch.open(store).count(query=" ".join(BOTH)).to_pylist()
    Path("seconds").write_text(str(time.perf_counter() - began))
    print(f"posts,authors\n{row['posts']},{row['authors']}")


if __name__ == "__main__":
    main(sys.argv[1])
