"""The races of `network`, on a million tweets for each gigabyte that is asked for."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.answers import Answer, csv_rows, unordered
from benchmarks.inputs import Inputs
from benchmarks.race import Entrant, Race
from benchmarks.races import ours, peer


def _camps(folder: Path) -> Answer:
    """A row for each cluster that has a hundredth of the accounts."""
    sizes = Counter(csv_rows(folder / "stdout", "cluster"))
    return unordered(range(sum(100 * x > sizes.total() for x in sizes.values())))


def _accounts(folder: Path) -> Answer:
    """Two ways of clustering agree on the number of camps, but not on every account."""

    def rows() -> Iterator[object]:
        names = "pagerank", "id", "handle", "in_degree", "out_degree"
        yield from ((f"{float(x):.7f}", *y) for x, *y in csv_rows(folder / "stdout", *names))
        yield _camps(folder)

    return unordered(rows())


def _ranking(source: Path) -> Entrant:
    return ours(_accounts, "network", source, "--top=0", "--format=csv")


def beside_networkx(inputs: Inputs) -> Race:
    source = inputs.made_by("camps")
    return Race(source, _ranking(source), [peer("networkx", _accounts, source)])


def tenfold(inputs: Inputs) -> Race:
    large, small = (replace(_ranking(inputs.made_by("camps", x)), answer=_camps) for x in (1, 0.1))
    return Race(inputs.made_by("camps"), large, [replace(small, name="a tenth of the posts")])
