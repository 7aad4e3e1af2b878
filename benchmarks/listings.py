"""The race of a short listing of whole posts against a count of the same file."""

import functools
import subprocess
import sys
from dataclasses import replace

from benchmarks import answers
from benchmarks.inputs import Inputs
from benchmarks.measure import environment
from benchmarks.race import Race
from benchmarks.races import asking, ours


def most_reposted(inputs: Inputs) -> Race:
    """`authors` has another answer, so DuckDB, untimed, confirms ours."""
    source, compared = inputs.dump("lines"), answers.columns("id", "author_handle", "reposts")

    @functools.cache
    def expected() -> answers.Answer:
        command = [sys.executable, "-m", "benchmarks.peers.with_duckdb", "posts", "lines", source]
        with (inputs.scratch / "stdout").open("wb") as out:
            subprocess.run(command, stdout=out, env=environment(), check=True)
        return compared(inputs.scratch)

    listing = ours(compared, "posts", source, "--top=10", "--sort=reposts", "--format=csv")
    counting = replace(asking(inputs, "authors", source), name="authors")
    return Race(source, listing, [replace(counting, answer=lambda _: expected())])
