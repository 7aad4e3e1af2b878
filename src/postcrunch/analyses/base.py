"""What an analysis is, and the pieces of SQL that several share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import pyarrow as pa

from postcrunch.engine.options import Options
from postcrunch.engine.ordering import Ordered
from postcrunch.engine.recipe import Needs
from postcrunch.engine.run import Run
from postcrunch.errors import InputError

USUAL = -1  # as `top`: all rows of a listing, and ten of a ranking
ROWS_PER_BATCH = 16_384
POSTS = "count(*)"
SENTIMENT = "sum(exactly(sentiment))"  # in decimals, so that the order of adding cannot matter
BY_MOOD = {"happiest": "sentiment desc", "saddest": "sentiment"}


class Analysis(ABC):
    """A dataclass whose fields are its command's options."""

    name: ClassVar[str]
    single = False  # the answer is one object, not a list of rows

    def narrow(self, options: Options) -> Options:
        """The run's options, for a question that sets some of its own."""
        return options

    @abstractmethod
    def needs(self) -> Needs: ...

    def query(self, run: Run) -> str | Ordered:
        """Runs on every rank. On the first, the query that it returns is the ordered answer.

        A listing returns it as `Ordered`, which can be sorted whatever its size.
        """
        raise NotImplementedError

    def answer(self, run: Run) -> pa.RecordBatchReader:
        """For an analysis that is no query. Every rank reads it to its end."""
        return run.stream(self.query(run), ROWS_PER_BATCH)


@dataclass
class Ranking(Analysis):
    top: int = 10  # 0 for all

    def __post_init__(self) -> None:
        check_count("top", self.top)


def of_posts(*columns: str) -> Needs:
    return {"posts": frozenset(columns)}


def check_count(option: str, count: int) -> None:
    if not isinstance(count, int) or not 0 <= count < 1 << 31:
        raise InputError(f"--{option} is a whole number from 0 up, not {count}")


def limit(top: int) -> str:
    return f"limit {top}" if top else ""


def best(run: Run, source: str, order: str, top: int, alias: str = "best") -> str:
    """The first rows of all ranks, of which no rank sends more than could be among them."""
    return run.first(source, alias, order, top)


def counted(run: Run, column: str, key: str, top: int) -> str:
    """The values of a list column, by how many posts have each."""
    counts = run.tally(f"(select unnest({column}) as {key} from posts)", key, posts=POSTS)
    return best(run, counts, f"posts desc, {key}", top)
