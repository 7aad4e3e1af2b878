"""What a run is to do, as a plain value. Making one reads nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

import pyarrow as pa

from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.residence import Residence
from postcrunch.options.shared import Options
from postcrunch.sources.urls import name_of

Source: TypeAlias = str | pa.Table


def source_name(source: Source) -> str:
    return name_of(source) if isinstance(source, str) else f"a table of {len(source):,} rows"


class Question(Protocol):
    """What the engine must know of an analysis."""

    @property
    def looks_back(self) -> bool:
        """Whether it also reads posts from before the period."""

    @property
    def looks_past_filters(self) -> bool: ...

    @property
    def looks_past_query(self) -> bool:
        """Whether it also reads posts that `--query` rules out."""

    @property
    def tally(self) -> str:
        """The name of a store's tally that it can be answered from, or nothing."""

    @property
    def is_grouped(self) -> bool: ...

    def all_needs(self) -> Needs: ...

    def seldom_needs(self) -> frozenset[str]: ...

    def shortlist(self) -> tuple[int, frozenset[str]]: ...

    def inputs(self) -> list[str]: ...


class Serving(NamedTuple):
    """What a server adds to a question."""

    residence: Residence
    is_wanted: Callable[[], bool]  # the run is stopped once it is not
    is_preparing: bool = False  # for later questions like this one, which has no filter


@dataclass(frozen=True)
class Plan:
    sources: tuple[Source, ...]
    options: Options  # the filters are among them
    analyses: tuple[Question, ...] = ()
    writes: tuple[str, ...] = ()  # files that the answers will replace
    has_record: bool = False  # it is known by other means that those are earlier answers
    serving: Serving | None = None

    @property
    def needs(self) -> Needs:
        """The columns that the analyses read."""
        return combined(*(analysis.all_needs() for analysis in self.analyses))

    @property
    def inputs(self) -> list[str]:
        """Files that are read beside the sources."""
        return self.options.inputs() + [path for x in self.analyses for path in x.inputs()]

    @property
    def outputs(self) -> list[str]:
        return [*self.writes, *filter(None, [self.options.profile])]
