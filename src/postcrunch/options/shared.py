"""The options that every analysis shares, in the groups that other commands take them in."""

import functools
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from postcrunch.dialects import Hints
from postcrunch.dialects.tables.layout import check_fields, load_checked
from postcrunch.errors import InputError
from postcrunch.model import kept
from postcrunch.options.conditions import Condition
from postcrunch.options.declaration import Declaration, Names, Option
from postcrunch.options.filters import Filters
from postcrunch.options.periods import Period
from postcrunch.sources.encodings import check_encoding

MIN_MEMORY, MAX_MEMORY, MAX_CHUNK = 200_000_000, 10**15, 1 << 30
MAX_KEPT = 100
Progress = Callable[[int, int | None], None]


@dataclass(frozen=True, kw_only=True)
class RunOptions(Declaration):
    """How to run. None of these changes an answer."""

    strict: Annotated[bool, Option("Fail if any input is damaged.")] = False
    workers: Annotated[
        int | None, Option("Threads. Default: the cores allowed.", "N", least=1, most=1024)
    ] = None
    memory: Annotated[
        int | str | None,
        Option("For each process, such as 2GB. Beyond it, work goes to disk.", "SIZE"),
    ] = None
    temp_dir: Annotated[str | None, Option("Where work goes past the memory limit.", "DIR")] = None
    chunk_size: Annotated[int | str | None, Option("Bytes in one task.", "BYTES")] = None
    scheduler: Annotated[Any, Option("Read on this Dask cluster.", "ADDRESS")] = None
    profile: Annotated[str | None, Option("Record what each worker did, as JSON.", "FILE")] = None
    time_limit_seconds: Annotated[float | None, Option("Give up after this long.", "N")] = None
    progress: Annotated[
        Progress | None, Option("Called with the bytes read, and the bytes in all.", in_cli=False)
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.memory is not None and not MIN_MEMORY <= size_in_bytes(self.memory) <= MAX_MEMORY:
            raise InputError("--memory is at least 200MB, and at most 1000TB")
        if self.chunk_size is not None and not 1 <= size_in_bytes(self.chunk_size) <= MAX_CHUNK:
            raise InputError("--chunk-size is from 1 byte to 1GiB")
        if self.time_limit_seconds is not None and not 0 < self.time_limit_seconds < 1e9:
            raise InputError("--time-limit-seconds is above 0")


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Declaration):
    """What the files do not say for themselves."""

    column: Annotated[
        Mapping[str, str], Option("Which column or key holds a field.", "FIELD=NAME")
    ] = field(default_factory=dict)
    columns: Annotated[
        str | None, Option("The fields of a table with no header, with - to skip one.", "A,B,-,C")
    ] = None
    layout: Annotated[
        str | None,
        Option("Read tables as this file says they are laid out.", "FILE", is_input=True),
    ] = None
    keep: Annotated[
        Names,
        Option("Carry this column, or dotted JSON path, into posts, sql and a store.", "NAME"),
    ] = ()
    date_format: Annotated[
        str | None, Option("For unusual dates, such as '%d/%m/%Y %H:%M'.", "FORMAT")
    ] = None
    encoding: Annotated[
        str | None, Option("Of text that is not UTF-8 or UTF-16, such as cp1252.", "NAME")
    ] = None
    account: Annotated[
        str | int | None, Option("Whose follower lists or archive these are.", "ID")
    ] = None
    relation: Annotated[
        Literal["followers", "following"] | None,
        Option("What the listed accounts are to that account."),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_fields(dict(self.hints.column), "posts", "--column")
        usual = (x for x in self.hints.columns if x != "-" and x not in self.keep)
        check_fields(usual, "posts", "--columns")
        if self.encoding is not None:
            check_encoding(self.encoding)
        if len(self.keep) > MAX_KEPT or not all(map(kept.is_name, self.keep)):
            each = f"each of 1 to {kept.LONGEST_NAME} characters"
            raise InputError(f"--keep takes up to {MAX_KEPT} names, {each}")
        if (self.account or self.relation) and not re.fullmatch("[0-9]+", str(self.account)):
            raise InputError("--account is an account's numeric id, and --relation needs one")

    @functools.cached_property
    def hints(self) -> Hints:
        listed = self.columns.split(",") if isinstance(self.columns, str) else self.columns or ()
        return Hints(
            column=tuple(dict(self.column or {}).items()),
            date_format=self.date_format,
            account=None if self.account is None else str(self.account),
            relation=self.relation,
            encoding=self.encoding,
            columns=tuple(map(str.strip, listed)),
            layout=load_checked(self.layout) if self.layout else None,
        )


@dataclass(frozen=True, kw_only=True)
class CountOptions(Declaration):
    keep_deleted: Annotated[bool, Option("Count posts that have a delete notice.")] = False
    tag_rule: Annotated[Literal["entities", "text", "spaced"], Option("Where tags come from.")] = (
        "entities"
    )
    score_text: Annotated[
        bool, Option("Where the data gives no sentiment, take the score of the text's tone.")
    ] = False


@dataclass(frozen=True, kw_only=True)
class PseudonymOptions(Declaration):
    pseudonymise: Annotated[bool, Option("Replace ids and handles with keyed hashes.")] = False
    key_file: Annotated[
        str | None, Option("Their secret key. Default: new for each run.", "FILE", is_input=True)
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.key_file and not self.pseudonymise:
            raise InputError("--key-file is for --pseudonymise")


@dataclass(frozen=True, kw_only=True)
class Options(PseudonymOptions, RunOptions, ReadOptions, CountOptions, Filters):
    include_private: Annotated[
        bool, Option("Count what was not public. A report does not, unless told.", in_cli=False)
    ] = True
    narrowed_by: tuple[Filters, ...] = ()  # each `where` of a dataset; all must hold

    def active(self) -> list[Condition]:
        return super().active() + [x for layer in self.narrowed_by for x in layer.active()]

    def resources_only(self) -> "Options":
        """For a follow-up run over a whole store, with the same threads, memory and disk."""
        return Options(workers=self.workers, memory=self.memory, temp_dir=self.temp_dir)

    def active_but_query(self) -> list[Condition]:
        return replace(self, query=None, query_file=None).active()

    def period(self) -> Period:
        periods = (layer.period() for layer in self.narrowed_by)
        return functools.reduce(operator.and_, periods, super().period())

    @property
    def is_filtered(self) -> bool:
        return bool(self.active() or any(self.period()))


def size_in_bytes(size: int | str) -> int:
    """`997`, `64MB` or `2GiB`."""
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?", str(size).strip().lower())
    if not match:
        raise InputError(f'"{size}" is no size like 500MB or 2GB')
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " "))
