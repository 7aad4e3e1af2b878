"""The options that every command shares. The library's keywords and the CLI's flags are these."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from postcrunch.dialects import Hints
from postcrunch.dialects.column_names import check_fields
from postcrunch.errors import InputError

Names = str | Sequence[str]
MIN_MEMORY, MAX_MEMORY, MAX_CHUNK, MAX_WORKERS = 200_000_000, 10**15, 1 << 30, 1024


@dataclass(frozen=True)
class Options:
    # How to run
    workers: int | None = None
    memory: int | str | None = None
    chunk_size: int | str | None = None
    temp_dir: str | None = None
    scheduler: Any = None  # a Dask address or Client
    profile: str | None = None
    progress: Callable[[int, int | None], None] | None = None  # bytes read, and in all
    strict: bool = False
    time_limit_seconds: float | None = None
    # How to read
    column: Mapping[str, str] = field(default_factory=dict)
    date_format: str | None = None
    account: str | None = None
    relation: str | None = None
    tag_rule: str = "entities"
    tz: str = "UTC"
    # Which posts
    since: str | date | None = None
    until: str | date | None = None
    lang: Names = ()
    author: Names = ()
    with_tag: Names = ()
    match: str | None = None
    no_reposts: bool = False
    keep_deleted: bool = False
    include_private: bool = True
    # How to answer
    pseudonymise: bool = False
    key_file: str | None = None

    def __post_init__(self) -> None:
        check_fields(self.hints.column)
        one_of("tag rule", self.tag_rule, "entities", "text", "spaced")
        if self.relation:
            one_of("relation", self.relation, "followers", "following")
        if (self.account or self.relation) and not re.fullmatch("[0-9]+", str(self.account)):
            raise InputError("--account is an account's numeric id, and --relation needs one")
        if self.workers is not None and not 1 <= self.workers <= MAX_WORKERS:
            raise InputError(f"--workers is from 1 to {MAX_WORKERS}")
        if self.memory is not None and not MIN_MEMORY <= size_in_bytes(self.memory) <= MAX_MEMORY:
            raise InputError("--memory is at least 200MB, and at most 1000TB")
        if self.chunk_size is not None and not 1 <= size_in_bytes(self.chunk_size) <= MAX_CHUNK:
            raise InputError("--chunk-size is from 1 byte to 1GiB")
        if self.time_limit_seconds is not None and not 0 < self.time_limit_seconds < 1e9:
            raise InputError("--time-limit-seconds is above 0")
        if self.key_file and not self.pseudonymise:
            raise InputError("--key-file is for --pseudonymise")
        since, until = self.period()
        if since and until and since > until:
            raise InputError("--since is after --until")

    @property
    def hints(self) -> Hints:
        account = None if self.account is None else str(self.account)
        return Hints(tuple(self.column.items()), self.date_format, account, self.relation)

    def choice_of_posts(self) -> tuple[Any, ...]:
        """All that decides which posts count and what their tags are, for telling runs apart."""
        names = map(names_in, (self.lang, self.author, self.with_tag))
        flags = self.no_reposts, self.keep_deleted, self.include_private
        return *map(str, self.period()), *names, self.match, *flags, self.tag_rule

    def period(self) -> tuple[datetime | None, datetime | None]:
        """From `since` up to, and not including, `until`."""
        try:
            zone = ZoneInfo(self.tz)
        except (KeyError, ValueError, OSError):
            zone = None
        if not zone or self.tz in ("localtime", "Factory"):
            raise InputError(f'"{self.tz}" is no IANA time zone, such as Australia/Melbourne')
        return _moment(self.since, zone), _moment(self.until, zone)


def _moment(given: str | date | None, zone: ZoneInfo) -> datetime | None:
    if given is None:
        return None
    try:
        moment = datetime.fromisoformat(re.sub(r"^\d{4}-\d\d$", r"\g<0>-01", str(given)))
    except ValueError:
        raise InputError(f'"{given}" is no date like 2021-06-21 or 2021-06-21T09:30') from None
    return moment.replace(tzinfo=moment.tzinfo or zone)


def size_in_bytes(size: int | str) -> int:
    """`997`, `64MB` or `2GiB`."""
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?", str(size).strip().lower())
    if not match:
        raise InputError(f'"{size}" is no size like 500MB or 2GB')
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " "))


def one_of(what: str, value: Any, *choices: str) -> None:
    if value not in choices:
        raise InputError(f"the {what} is {', '.join(choices[:-1])} or {choices[-1]}, not {value}")


def names_in(given: Names) -> list[str]:
    return [str(name) for name in ([given] if isinstance(given, str | int) else given)]
