"""The race of a short listing of whole posts against a count of the same file."""

from dataclasses import replace

from benchmarks import answers
from benchmarks.inputs import Inputs
from benchmarks.race import Race, vouched_by
from benchmarks.races import asking, ours, peer


def most_reposted(inputs: Inputs) -> Race:
    """`authors` has another answer, so DuckDB, untimed, confirms ours."""
    source, compared = inputs.dump("lines"), answers.columns("id", "author_handle", "reposts")
    expected = vouched_by(peer("duckdb", compared, "posts", "lines", source), inputs.scratch)
    listing = ours(compared, "posts", source, "--top=10", "--sort=reposts", "--format=csv")
    counting = replace(asking(inputs, "authors", source), name="authors")
    return Race(source, listing, [replace(counting, answer=expected)])
